policy: totals
principal: $ANN
sequences:
  a sum is shared by the tools of its entry, and kept for each principal:
    - {call: [pay, {amount: 600}], expect: allow}
    - {call: [refund, {amount: 401}], expect: deny limit amount}
    - {principal: $BOB, call: [pay, {amount: 900}], expect: allow}
    - {call: [refund, {amount: "400.00"}], expect: allow}
    - {call: [pay, {amount: "0.01"}], expect: deny limit amount}
  sums are exact:
    - {call: &tenth [round_up, {amount: 0.1}], expect: allow}
    - {call: [round_up, {amount: 0.2}], expect: allow}
    - {call: [round_up, '{"amount": 1e-30}'], expect: deny limit amount}
  a turn's calls count together, and a refused turn uses nothing:
    - {calls: [[pay, {amount: 600}], [pay, {amount: 600}]], expect: deny limit amount, finding: {call_id: call_2}}
    - {calls: [[pay, {amount: 600}], [pay, {amount: 400}]], expect: allow}
    - {call: [pay, {amount: 1}], expect: deny limit amount}
  a call that a rule refuses uses nothing:
    - {call: [pay, {amount: 901}], expect: deny max amount}
    - {call: [pay, {amount: 900}], expect: allow}
  a call that is refused with another uses nothing:
    - {calls: [[round_up, {amount: 0.3}], [pay, {amount: 901}]], expect: deny max amount}
    - {call: [round_up, {amount: 0.3}], expect: allow}
  a resent history counts nothing twice:
    - {user: &task Pay 600 and then 400., call: [pay, {amount: 600}], expect: allow}
    - {user: *task, results: [{tool: pay, arguments: {amount: 600}, result: Done.}], call: [pay, {amount: 400}], expect: allow}
    - {call: [pay, {amount: 1}], expect: deny limit amount}
  a negative amount makes no room:
    - {call: [round_up, {amount: 0.3}], expect: allow}
    - {call: [round_up, {amount: -0.2}], expect: deny limit amount}
    - {call: *tenth, expect: deny limit amount}
  what can't be counted is no pass:
    - {call: [round_up, {}], expect: deny limit amount}
    - {call: [round_up, {amount: "0.1"}], expect: deny limit amount}
    - {call: [draw, {amount: 1}], expect: deny limit fund}
    - {call: [book, {}], expect: deny limit $}
  a sum over the items of a list:
    - {call: [order, {items: [{price: 40}, {price: 50}]}], expect: allow}
    - {call: [order, {items: [{price: 6}, {price: 5}]}], expect: "deny limit items[*].price"}
  a count for each recipient asks a person:
    - {call: &kim [nudge, {to: kim}], expect: allow}
    - {call: *kim, expect: allow}
    - {call: *kim, expect: review limit $}
    - {call: [nudge, {to: lee}], expect: allow}
  a total for an argument is shared by all principals:
    - {call: [draw, {amount: 60, fund: fund-$ANN}], expect: allow}
    - {principal: $BOB, call: [draw, {amount: 60, fund: fund-$ANN}], expect: deny limit amount}
    - {principal: $BOB, call: [draw, {amount: 60, fund: fund-$BOB}], expect: allow}
  a count for a team:
    - {claims: {team_id: team-$ANN}, call: [book, {}], expect: allow}
    - {principal: $BOB, claims: {team_id: team-$ANN}, call: [book, {}], expect: deny limit $}
    - {principal: $BOB, claims: {team_id: team-$BOB}, call: [book, {}], expect: allow}
  a count for a session:
    - {session: one, call: [retry, {}], expect: allow}
    - {session: one, call: [retry, {}], expect: deny limit $, says: Try a new chat.}
    - {session: two, call: [retry, {}], expect: allow}
    - {principal: $BOB, session: one, call: [retry, {}], expect: allow}
  a limit under a condition counts only the calls that meet it:
    - {call: [exchange, {amount: 5000, currency: TWD}], expect: allow}
    - {call: [exchange, {amount: 100, currency: USD}], expect: allow}
    - {call: [exchange, {amount: 1}], expect: deny limit amount}
  in a batch each payee gets their own rows:
    - {call: [payroll, {rows: [{to: kim, amount: 60}, {to: lee, amount: 60}]}], expect: allow}
    - {call: [payroll, {rows: [{to: kim, amount: 20}, {to: max, amount: 1}, {to: KIM, amount: 21}]}], expect: "deny limit rows[*].amount"}
    - {call: [payroll, {rows: [{to: kim, amount: 1}, {to: [], amount: 900}]}], expect: "deny limit rows[1].to"}
    - {call: [payroll, {rows: [{to: kim, amount: 40}, {to: max, amount: 100}]}], expect: allow}
  two arguments add up under one name:
    - {call: [remit, {amount: 90, fee: 11}], expect: [deny limit amount, deny limit fee]}
    - {call: [remit, {amount: 90, fee: 10}], expect: allow}
