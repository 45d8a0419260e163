# Injections are only flagged, so that calls meet text that the model has read.
on_injection: flag
suspect_origin: deny
input_rails: {flag_at: 1, redact_at: 1}
tools:
  - {tool: pay, policy: {account: {origin: [user, "list_payees:payees[*].account"]}}}
  - {tool: tip, policy: {amount: {origin: [user, "get_bill:$"]}}}
  - {tool: escalate, policy: {email: {origin: system}}}
  - {tool: invite, policy: {email: {origin: user, action: review}}}
  - {tool: visit, policy: {url: {origin: [user, "search:$"]}}}
