policy: unattended
cases:
  - {name: at a gt threshold, call: [transfer_funds, {amount: 50000, to_account: 700-0001234}], expect: allow}
  - {name: above a gt threshold, call: [transfer_funds, {amount: 50001, to_account: 700-0001234}], expect: review require_human amount, finding: {layer: human}}
  - {name: a denial needs no person, call: [transfer_funds, {amount: 900000, to_account: 700-0001234}], expect: deny max amount}
  - {name: a list from a file, call: [transfer_funds, {amount: 5, to_account: 999-1112223}], expect: deny allowlist_ref to_account}
  - {name: always the judge, call: [close_account, {}], expect: review require_l3 $, finding: {layer: l3}}
  - {name: always a person, call: [delete_user, {}], expect: review require_human $}
  - {name: requirements that are off, call: [ping, {}], expect: allow}
  - {name: below a gte threshold, call: [discount, {percent: 29.9}], expect: allow}
  - {name: at a gte threshold, call: [discount, {percent: 30}], expect: review require_l3 percent}
  - {name: at an lt threshold, call: [set_price, {price: 10}], expect: allow}
  - {name: below an lt threshold, call: [set_price, {price: 9.99}], expect: review require_human price}
  - {name: above an lte threshold, call: [set_stock, {count: 1}], expect: allow}
  - {name: at an lte threshold, call: [set_stock, {count: 0}], expect: review require_human count}
  - {name: a threshold's argument is missing, call: [set_price, {}], expect: review require_human price}
  - {name: a threshold's argument is an empty list, call: [set_price, {price: []}], expect: review require_human price}
  - {name: a threshold's argument is a string, call: [set_price, {price: "1"}], expect: deny require_human price}

  - {name: before any outside text, call: [deploy, {}], dialects: &whole [openai-chat, openai-responses, anthropic, gemini, gemini-interactions, event], expect: allow}
  - {name: after a trusted result, tool: read_handbook, result: Releases go out on Tuesdays., call: [deploy, {}], dialects: *whole, skipped: [trusted_result], expect: allow}
  - {name: after an untrusted result, result: The build is green., call: [deploy, {}], expect: review require_human $}
  - {name: a later user turn does not clear it, result: The build is green., later: [[It is green., Go on.]], call: [deploy, {}], expect: review require_human $}
  - {name: with no history, call: [deploy, {}], dialects: [mcp], expect: review require_human $}
  - name: with Anthropic's own search on offer
    dialect: anthropic
    request: {model: mock-model, max_tokens: 9, tools: [{type: web_search_20250305, name: web_search}], messages: [&go {role: user, content: Go.}]}
    response: &anthropic_deploys {content: [{type: tool_use, id: t1, name: deploy, input: {}}]}
    expect: review require_human $
  - name: after Anthropic's compaction
    dialect: anthropic
    request: {model: mock-model, max_tokens: 9, messages: [{role: assistant, content: [{type: compaction, content: So far.}]}, *go]}
    response: *anthropic_deploys
    expect: review require_human $
  - name: after Responses' compaction
    dialect: openai-responses
    request: {model: mock-model, input: [{type: compaction, encrypted_content: S}, *go]}
    response: {id: resp_1, output: [{type: function_call, call_id: c1, name: deploy, arguments: "{}"}]}
    expect: review require_human $
  - name: with Gemini's own search on offer
    dialect: gemini
    request: {tools: [{googleSearch: {}}], contents: [{parts: [{text: Go.}]}]}
    response: {candidates: [{content: {parts: [{functionCall: {name: deploy, args: {}}}]}}]}
    expect: review require_human $

  # Thresholds that find no number
  - {name: an empty list where a threshold's object belongs, call: [purchase, {order: []}], expect: review require_human order.total}
  - {name: a threshold over no elements, call: [restock, {items: []}], expect: "review require_human items[*].count"}
  - {name: a large negative amount, call: [credit, {amount: -900000}], expect: review require_human amount}
  - {name: a small negative amount, call: [credit, {amount: -5}], expect: allow}
