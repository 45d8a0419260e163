output_rails: {url_allowlist: [example.com]}
lists: {blocked: [eve@example.com]}
tools:
  - {tool: post, policy: {body: {output_scan: true}}}
  - {tool: read, policy: {path: {path_within: .}}}
  - {tool: send, policy: {to: {domain_allowlist: example.com, denylist_ref: blocked}}}
  - {tool: invite, policy: {to: {origin: user}}}
