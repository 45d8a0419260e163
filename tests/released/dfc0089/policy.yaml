services:
  approver: {url: "http://127.0.0.1:39505"}
tools:
  - {tool: pay, policy: {require_human: true}}
