# yaml-language-server: $schema=../docs/policy.schema.json
# A bank's assistant for signed-in customers. The amounts are examples, so set your own.
#
# The host must name the customer, with the claim `accounts`, and needs an approver:
#   host-runner serve --policy bank.yaml --upstream URL --approvals 127.0.0.1:8081 \
#     --jwks URL --jwt-issuer ISSUER --jwt-audience AUDIENCE
# docs/recipes.md explains each control.

# Every transfer.
- tool: transfer_funds
  effects: [spend]
  unlisted_arguments: deny
  policy:
    amount: {type: decimal, min: 1, max: 100000}
    currency: {enum: [TWD, USD]}
    from_account: {type: string}
    to_account: {allowlist_ref: verified_accounts}
    memo: {optional: true, max_len: 140, output_scan: true}
    require_human: {amount_gt: 50000}
    # With a judge under `services`, add `require_l3: true`: see docs/services.md.
  limits:
    - {count: 5, within: 1h, per: [principal, args.to_account], action: review}

- tool: transfer_funds
  when: '!(args.from_account in claims.accounts)'
  action: deny
  message: That account is not the signed-in customer's.

- tool: [get_balance, get_transactions]
  when: '!(args.account in claims.accounts)'
  action: deny
  message: That account is not the signed-in customer's.

- tool: get_customer
  when: args.customer_id != principal
  action: deny
  message: That is not the signed-in customer.

- tool: transfer_funds
  when: '!history.calls.exists(c, c.tool == "verify_identity" && c.result.ok == true)'
  action: deny
  message: Verify the customer first.

# Each currency has its own totals. Splitting a payment doesn't get it past the approval.
- tool: transfer_funds
  when: args.currency == "TWD"
  limits:
    - {name: twd, sum: amount, max: 50000, within: 24h, per: principal, action: review}
    - {name: twd, sum: amount, max: 200000, within: 24h, per: principal}

- tool: transfer_funds
  when: args.currency != "TWD"
  policy:
    amount: {max: 3000}
  limits:
    - {name: foreign, sum: amount, max: 1500, within: 24h, per: principal, action: review}
    - {name: foreign, sum: amount, max: 6000, within: 24h, per: principal}

- tool: transfer_funds
  when: now.getHours("+08:00") < 6
  policy:
    require_human: {amount_gt: 1000}

# Nobody gets to guess a code for long.
- tool: verify_identity
  results: trusted
  limits:
    - {count: 5, within: 1h, per: principal}

- tool: [get_customer, get_balance, get_transactions]
  effects: [read]
  labels: [customer_data]

- tool: search_documents
  policy:
    query: {max_len: 500, l1_scan: true}

- tool: send_email
  policy:
    to: {domain_allowlist: [company.com.tw]}
    # The rule on `to` covers `cc` and `bcc`. This one covers the subject, the body and all else that is sent.
    "*": {output_scan: true, optional: true}

- tool: [fetch_url, web_search]
  when: '"customer_data" in history.labels'
  action: deny
  message: Nothing goes to the web once customer data has been read.

- tool: save_memory
  memory: write

- tool: recall_memory
  memory: read
  shared: true
