tools:
  - tool: [pay, refund]
    policy: {amount: {type: decimal, max: 900}}
    limits: [{sum: amount, max: 1000, within: 24h, per: principal}]
  - {tool: round_up, limits: [{sum: amount, max: 0.3, within: 24h, per: principal}]}
  - {tool: order, limits: [{sum: "items[*].price", max: 100, within: 24h, per: principal}]}
  - {tool: nudge, limits: [{count: 2, within: 1h, per: [principal, args.to], action: review}]}
  - {tool: draw, limits: [{sum: amount, max: 100, within: 24h, per: args.fund}]}
  - {tool: book, limits: [{count: 1, within: 24h, per: claims.team_id}]}
  - {tool: retry, message: Try a new chat., limits: [{count: 1, within: 24h, per: session}]}
  - tool: exchange
    when: args.currency != "TWD"
    limits: [{sum: amount, max: 100, within: 24h, per: principal}]
  - {tool: payroll, limits: [{sum: "rows[*].amount", max: 100, within: 24h, per: [principal, "args.rows[*].to"]}]}
  - tool: remit
    limits:
      - {name: out, sum: amount, max: 100, within: 24h, per: principal}
      - {name: out, sum: fee, max: 100, within: 24h, per: principal}
