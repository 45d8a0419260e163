tools:
  - tool: transfer_funds
    policy:
      amount: {max: 100000}
      to_account: {origin: [user, "list_payees:payees[*].account"]}
  - tool: send_email
    policy:
      to: {domain_allowlist: [company.example]}
      body: {output_scan: true}
