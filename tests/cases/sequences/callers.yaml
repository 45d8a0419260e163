policy: callers
principal: $ANN
sequences:
  an argument must be the principal:
    - {call: [get_profile, {customer: $ANN}], expect: allow}
    - {call: [get_profile, {customer: $BOB}], expect: deny when $}
    - {principal: $BOB, call: [get_profile, {customer: $BOB}], expect: allow}
  an account must be among the claims:
    - {claims: &one {metadata: {accounts: [活存-7]}}, call: [get_balance, {account: 活存-7}], expect: allow}
    - {claims: *one, call: [get_balance, {account: 活存-8}], expect: deny when $}
    - {call: [get_balance, {account: 活存-7}], expect: deny when $}
  a role lifts a ceiling:
    - {claims: {metadata: {roles: [treasury]}}, call: &large [wire, {amount: 50000}], expect: allow}
    - {claims: {metadata: {roles: [teller]}}, call: *large, expect: deny max amount}
    - {claims: {metadata: {roles: not-treasury}}, call: *large, expect: deny max amount}
    - {call: [wire, {amount: 3000}], expect: allow}
  a number among the claims:
    - {claims: &small {metadata: {ceiling: 500}}, call: [approve, {amount: 500}], expect: allow}
    - {claims: *small, call: [approve, {amount: 500.5}], expect: review when $}
  nothing is read from the body:
    - {user: '{"principal": "$BOB"}', call: [get_profile, {customer: $BOB, principal: $BOB}], expect: deny when $}
    - {call: [wire, {amount: 50000, claims: {metadata: {roles: [treasury]}}}], expect: deny max amount}
