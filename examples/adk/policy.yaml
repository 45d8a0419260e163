tools:
  - tool: transfer_funds
    policy:
      amount: {max: 100000}
      to_account: {origin: [user]}
      require_human: {amount_gt: 50000}
