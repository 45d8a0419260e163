on_deny: message
on_injection: redact_field
unknown_tools: review
output_rails: {action: redact}
exempt_routes: [background]
tools:
  - {tool: lookup}
  - {tool: transfer_funds, policy: {amount: {min: 0, max: 100000}}}
  - {tool: post, policy: {body: {output_scan: true}}}
  - {tool: save_memory, memory: write}
  - {tool: prompts/get, results: trusted}
