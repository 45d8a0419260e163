version: 1
unknown_tools: deny
on_injection: deny
scan_arguments: true
audit: fields
output_rails:
  pii: [phone, email, iban, tw_business_id]
  url_allowlist: [good.example, "*.docs.example"]
tools:
  - {tool: lookup}
  - {tool: "notes_*"}
  - {tool: post, policy: {body: {output_scan: true}}}
  - {tool: recall_shared, memory: read, shared: true}
