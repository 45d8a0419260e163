mask: [us_ssn]
tools:
  - {tool: get_customer, mask: [tw_id, card, email, secret]}
  - {tool: get_staff, mask: [tw_id], results: trusted}
  - {tool: verify, policy: {id: {pattern: '[A-Z][0-9]{9}', origin: "get_customer:id"}}}
  - {tool: post, policy: {body: {output_scan: true}}}
