# Refusals and notices are Chinese, whatever the user writes.
language: zh-TW
on_deny: message
tools:
  - {tool: transfer_funds, policy: {amount: {max: 100000}}}
