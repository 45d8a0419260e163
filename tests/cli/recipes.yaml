# By the number of a recipe in docs/recipes.md, the cases for `host-runner test`. All are calls by `ann`, unless they say otherwise.
1:
  - {time: "2027-01-04T09:00:00+08:00", tool: transfer_funds, arguments: {amount: 150000}, expect: allow}
  - {tool: pay_bill, arguments: {amount: 50000.01}, expect: deny}
  - {principal: bob, tool: pay_bill, arguments: {amount: 50000.01}, expect: allow}
  - {time: "2027-01-05T08:59:00+08:00", tool: pay_bill, arguments: {amount: 50001}, expect: deny}
  - {time: "2027-01-05T09:01:00+08:00", tool: pay_bill, arguments: {amount: 200000}, expect: allow}
2:
  - {tool: transfer_funds, arguments: {amount: 50000}, expect: allow}
  - {tool: transfer_funds, arguments: {amount: 1}, expect: review}
  - {tool: transfer_funds, arguments: {amount: 150000}, approved: true, expect: allow}
  - {tool: transfer_funds, arguments: {amount: 1}, approved: true, expect: deny}
3:
  - &to_one {tool: transfer_funds, arguments: {to_account: 812-20881000123456}, expect: allow}
  - *to_one
  - *to_one
  - *to_one
  - *to_one
  - {tool: transfer_funds, arguments: {to_account: (812) 2088 1000 123456}, expect: review}
  - {tool: transfer_funds, arguments: {to_account: 812-20881000123457}, expect: allow}
4:
  - {tool: transfer_funds, arguments: {amount: "50,000.50", currency: TWD}, expect: allow}
  - {tool: transfer_funds, arguments: {amount: "3,000", currency: USD}, expect: allow}
  - {tool: transfer_funds, arguments: {amount: "3,000.01", currency: USD}, expect: deny, rule: max}
  - {tool: transfer_funds, arguments: {amount: "50,000", currency: usd}, expect: deny, rule: enum}
5:
  - {claims: {accounts: [ACC-7]}, tool: get_balance, arguments: {account: ACC-7}, expect: allow}
  - {claims: {accounts: [ACC-7]}, tool: close_account, arguments: {account: ACC-8}, expect: deny}
  - {tool: get_balance, arguments: {account: ACC-7}, expect: deny}
6:
  - {claims: {roles: [manager]}, tool: refund, arguments: {amount: 50000}, expect: allow}
  - {claims: {roles: [manager]}, tool: refund, arguments: {amount: 50001}, expect: deny}
  - {claims: {roles: [clerk]}, tool: refund, arguments: {amount: 2001}, expect: deny}
  - {tool: refund, arguments: {amount: 2000}, expect: allow}
7:
  - &statement {tool: send_statement, arguments: {customer: C7}, expect: deny}
  - {event: tool_result, tool: verify_identity, arguments: {customer: C7}, content: {ok: false}, expect: allow}
  - {event: tool_result, tool: verify_identity, arguments: {customer: C8}, content: {ok: true}, expect: allow}
  - *statement
  - {event: tool_result, tool: verify_identity, arguments: {customer: C7}, content: {ok: true}, expect: allow}
  - {<<: *statement, expect: allow}
8:
  - &outside {tool: send_email, arguments: {to: lee@other.example}, expect: allow}
  - {event: tool_result, tool: get_customer, content: {tier: gold}, expect: allow}
  - {<<: *outside, expect: deny}
  - {tool: send_email, arguments: {to: kim@company.com.tw, bcc: lee@other.example}, expect: deny}
  - {tool: send_email, arguments: {to: kim@company.com.tw}, expect: allow}
  - {<<: *outside, session: another}
9:
  - {time: "2027-01-04T01:00:00Z", tool: deploy, arguments: {env: production}, expect: allow}
  - {time: "2027-01-04T10:00:00Z", tool: deploy, arguments: {env: production}, expect: review}
  - {tool: deploy, arguments: {env: staging}, expect: allow}
  - {time: "2027-01-09T11:00:00+08:00", tool: deploy, arguments: {env: production}, expect: review}
10:
  - &mail {claims: {team_id: sales}, tool: send_email, arguments: {to: lee@other.example}, expect: allow}
  - *mail
  - {<<: *mail, principal: bob}
  - {<<: *mail, arguments: {to: [kim@company.com.tw], cc: lee@other.example}, expect: deny}
  - {<<: *mail, arguments: {to: [kim@company.com.tw]}}
  - {<<: *mail, claims: {team_id: support}}
