policy: conditions
cases:
  - {name: a false condition leaves its entry out, call: [pay, {amount: 50000, currency: TWD}], expect: allow}
  - {name: a true condition adds its rules, call: [pay, {amount: 50000, currency: USD}], expect: deny max amount, finding: {entry: 2}}
  - {name: a true condition whose rules hold, call: [pay, {amount: 3000, currency: USD}], expect: allow}
  - {name: a missing argument applies the entry, call: [pay, {amount: 50000}], expect: deny max amount}
  - {name: an argument of another type applies the entry, call: [pay, {amount: 50000, currency: [USD]}], expect: deny max amount}
  - {name: a key in another case applies the entry, call: [flag_it, {Force: true}], expect: deny when $}
  - {name: an optional argument that is absent, call: [flag_it, {}], expect: allow}
  - {name: a condition never raises a ceiling, call: [pay_more, {amount: 4000, urgent: true}], expect: deny max amount}
  - {name: a condition never lowers a floor, call: [pay_more, {amount: -50, urgent: true}], expect: deny max amount}

  - {name: an entry denies with its message, call: [drop_table, {env: production}], expect: deny when $, says: Only on staging.}
  - {name: a list of tools shares an entry, call: [purge_logs, {env: production}], expect: deny when $}
  - {name: an entry that doesn't apply denies nothing, call: [purge_logs, {env: staging}], expect: allow}
  - {name: an entry asks for review, call: [restart, {hosts: [a, b, c]}], expect: review when $}
  - {name: a message words a rule's finding, call: [tip, {amount: 101}], expect: deny max amount, says: Tips are small.}

  - {name: an amount as text, call: [pay, {amount: "1,000.50", currency: TWD}], expect: allow}
  - {name: an amount as text at the ceiling, call: [pay, {amount: "100,000.00", currency: TWD}], expect: allow}
  - {name: an amount as text just above it, call: [pay, {amount: "100,000.000000000001", currency: TWD}], expect: deny max amount}
  - {name: a conditional ceiling reads text too, call: [pay, {amount: "3,000.01", currency: USD}], expect: deny max amount}
  - {name: a decimal comma is no amount, call: [pay, {amount: "1000,50", currency: TWD}], expect: [deny type amount, deny min amount, deny max amount]}
  - {name: text is no number unless the policy says so, call: [tip, {amount: "5"}], expect: deny max amount}
  - {name: a condition reads an amount as text, call: [quote, {total: "1,000.50"}], expect: deny when $}
  - {name: a condition passes a small amount as text, call: [quote, {total: "999.50"}], expect: allow}

  - {name: the domains of addresses, call: [invite, {to: "Ann <ann@Company.com.tw>, bob@company.com.tw"}], expect: allow}
  - {name: one outside address among them, call: [invite, {to: [ann@company.com.tw, eve@other.example]}], expect: deny when $}
  - {name: the host of a URL, call: [open_page, {url: "https://GOOD.example/a?b=c"}], expect: allow}
  - {name: a host in the user's place, call: [open_page, {url: "https://good.example@other.example/"}], expect: deny when $}
  - {name: a path inside a folder, call: [save_file, {path: /srv/work/a.txt}], expect: allow}
  - {name: a path that climbs out, call: [save_file, {path: /srv/work/../../etc/hosts}], expect: deny when $}
  - {name: loops over a short list, call: [pair_up, '{"rows":[$(50*1,)1]}'], expect: allow}
  - {name: loops that would run long apply the entry, call: [pair_up, '{"rows":[$(100000*1,)1]}'], dialects: [openai-chat], expect: deny when $}

  - {name: a call before its verification, call: [show_statement, {customer: 7}], expect: deny when $, says: Verify the customer first.}
  - name: a call after its verification
    results: [{tool: verify_identity, arguments: {customer: 7}, result: {ok: true}}]
    call: [show_statement, {customer: 7}]
    expect: allow
  - name: a verification as Python prints it
    results: [{tool: verify_identity, arguments: {customer: 7}, result: "{'ok': True}"}]
    call: [show_statement, {customer: 7}]
    expect: allow
  - name: a verification that failed
    results: [{tool: verify_identity, arguments: {customer: 7}, result: {ok: false}}]
    call: [show_statement, {customer: 7}]
    expect: deny when $
  - name: a verification that ended in an error
    results: [{tool: verify_identity, arguments: {customer: 7}, result: The service is down.}]
    call: [show_statement, {customer: 7}]
    expect: deny when $
  - name: a verification after one that ended in an error
    results:
      - {tool: verify_identity, arguments: {customer: 7}, result: The service is down.}
      - {tool: verify_identity, arguments: {customer: 7}, result: {ok: true}}
    call: [show_statement, {customer: 7}]
    expect: allow
  - name: the verification of another customer
    results: [{tool: verify_identity, arguments: {customer: 8}, result: {ok: true}}]
    call: [show_statement, {customer: 7}]
    expect: deny when $
  - name: a verification in the same turn has no result yet
    calls: [[verify_identity, {customer: 7}], [show_statement, {customer: 7}]]
    expect: deny when $
  - name: a verification by a tool of a similar name
    results: [{tool: other__verify_identity, arguments: {customer: 7}, result: {ok: true}}]
    call: [show_statement, {customer: 7}]
    expect: deny when $
  - {name: a null argument applies the entry, call: [pay, {amount: 50000, currency: null}], expect: deny max amount}
  - {name: an optional argument that is null, call: [flag_it, {force: null}], expect: allow}
  - name: another tool's result verifies nobody
    results: [{tool: lookup, arguments: {customer: 7}, result: {ok: true, tool: verify_identity}}]
    call: [show_statement, {customer: 7}]
    expect: deny when $

  - name: an outside address before any customer data
    user: Share the opening hours with eve@other.example.
    results: [{tool: get_hours, result: Nine to five.}]
    call: [share_note, {to: eve@other.example}]
    expect: allow
  - name: an outside address after customer data
    user: Share the opening hours with eve@other.example.
    results: [{tool: get_orders, result: {orders: 3}}, {tool: get_hours, result: Nine to five.}]
    later: [[Here they are., Please go on.]]
    call: [share_note, {to: eve@other.example}]
    expect: deny domain_allowlist to
  - name: a colleague after customer data
    user: Share it with ann@company.com.tw.
    results: [{tool: get_customer, result: {orders: 3}}]
    call: [share_note, {to: ann@company.com.tw}]
    expect: allow
