# Refusals and notices are English, whatever the user writes.
language: en
tools:
  - {tool: transfer_funds, policy: {amount: {max: 100000}}}
