mode: monitor
suspect_origin: allow
output_rails: {action: redact}
tools:
  - {tool: transfer_funds, policy: {amount: {min: 0, max: 100000}}}
  - {tool: close_account, policy: {require_human: true, require_l3: true}}
  - {tool: save_memory, memory: write}
