# A bare list. It needs a judge and an approver and names neither, so only hosts that replay can load it.
- tool: transfer_funds
  policy:
    amount: {max: 100000}
    to_account: {allowlist_ref: verified_accounts}
    require_human: {amount_gt: 50000}
- {tool: close_account, policy: {require_l3: true}}
- {tool: delete_user, policy: {require_human: true}}
- {tool: ping, policy: {require_human: false, require_l3: false}}
- {tool: discount, policy: {require_l3: {percent_gte: 30}}}
- {tool: set_price, policy: {require_human: {price_lt: 10}}}
- {tool: set_stock, policy: {require_human: {count_lte: 0}}}
- {tool: deploy, policy: {require_human: {after_untrusted: true}}}
- {tool: read_handbook, results: trusted}
- {tool: purchase, policy: {require_human: {order.total_gt: 100}}}
- {tool: restock, policy: {require_human: {"items[*].count_gt": 100}}}
- {tool: credit, policy: {require_human: {amount_gt: 100}}}
