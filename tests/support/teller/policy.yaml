# A policy that needs no caller and no history, for the tests of what is around a verdict.

- tool: transfer_funds
  unlisted_arguments: deny
  policy:
    amount: {min: 1, max: 100000}
    to_account: {allowlist_ref: verified_accounts}
    memo: {optional: true, max_len: 140, output_scan: true}
    require_l3: true
    require_human: {amount_gt: 50000}

- tool: search_documents
  policy:
    query: {max_len: 500, l1_scan: true}

- tool: send_email
  policy:
    to: {domain_allowlist: [company.com.tw]}
    # The rule on `to` covers `cc` and `bcc`. This one covers the subject, the body and all else that is sent.
    "*": {output_scan: true, optional: true}

- tool: save_memory
  memory: write

- tool: recall_memory
  memory: read
  shared: true
