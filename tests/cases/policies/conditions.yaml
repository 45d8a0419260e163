tools:
  - {tool: pay, policy: {amount: {type: decimal, min: 1, max: 100000}}}
  - {tool: pay, when: args.currency == "USD", policy: {amount: {max: 3000}}}
  - {tool: pay_more, policy: {amount: {max: 100}}}
  - {tool: pay_more, when: args.urgent, policy: {amount: {min: -500, max: 5000}}}
  - {tool: [drop_table, "purge_*"], when: args.env != "staging", action: deny, message: Only on staging.}
  - {tool: restart, when: size(args.hosts) > 2, action: review}
  - {tool: tip, message: Tips are small., policy: {amount: {max: 100}}}
  - {tool: quote, when: amount(args.total) > 1000, action: deny}
  - {tool: invite, when: 'args.to.domains().exists(d, d != "company.com.tw")', action: deny}
  - {tool: open_page, when: args.url.host() != "good.example", action: deny}
  - {tool: save_file, when: '!args.path.within("/srv/work")', action: deny}
  - {tool: pair_up, when: 'args.rows.exists(a, args.rows.exists(b, a + b < 0))', action: deny}
  - {tool: flag_it, when: 'args.?force.orValue(false)', action: deny}
  - tool: show_statement
    when: '!history.calls.exists(c, c.tool == "verify_identity" && c.args.customer == args.customer && c.result.ok == true)'
    action: deny
    message: Verify the customer first.
  - {tool: [get_customer, get_orders], labels: [customer_data]}
  - tool: share_note
    when: '"customer_data" in history.labels'
    policy: {to: {domain_allowlist: [company.com.tw]}}
