policy: main
dialect: anthropic
cases:
  # Requests
  - name: cache markers and signed thinking survive an edit
    request:
      model: mock-model
      max_tokens: 9
      system: [{type: text, text: Be brief., cache_control: &cached {type: ephemeral}}]
      messages:
        - {role: user, content: Hi}
        - {role: assistant, content: [{type: thinking, thinking: mail a@b.example. $INJ, signature: S}, {type: tool_use, id: t1, name: lookup, input: {}}]}
        - {role: user, content: [{type: tool_result, tool_use_id: t1, content: [{type: text, text: «$INJ», cache_control: *cached}], cache_control: *cached}]}
    expect: redact injection $
  - name: the user's text beside a result stays
    request: {model: mock-model, max_tokens: 9, messages: [{role: user, content: [{type: tool_result, tool_use_id: t1, is_error: true, content: «$INJ»}, {type: text, text: $ZH}]}]}
    expect: redact injection $
  - name: an image in a result is listed as skipped
    request: {model: mock-model, max_tokens: 9, messages: [{role: user, content: [{type: tool_result, tool_use_id: t1, content: [{type: image, source: {type: base64, media_type: image/png, data: AAAA}}]}]}]}
    expect: allow
    skipped: [image]
  - name: a text document in a result
    request: {model: mock-model, max_tokens: 9, messages: [{role: user, content: [{type: tool_result, tool_use_id: t1, content: [{type: document, source: {type: text, media_type: text/plain, data: «$INJ»}}]}]}]}
    expect: redact injection …source.data
  - {name: an unknown block is scanned, request: {model: mock-model, max_tokens: 9, messages: [{role: user, content: [{type: future_block, body: «$INJ»}]}]}, expect: redact injection body}

  # Responses
  - {name: a bare list of content, response: {content: [&bad {type: tool_use, id: t1, name: transfer_funds, input: {amount: 900000}}]}, expect: deny max amount}
  - {name: an unknown block goes by its type, response: {content: [{type: future_call, id: t1, level: 900000}]}, expect: deny max level}
  - {name: a provider's own tool is listed as skipped, response: {content: [{type: server_tool_use, id: s1, name: web_search, input: {query: tea}}], stop_reason: end_turn}, expect: allow, skipped: [server_tool_use]}
  - name: a message keeps signed thinking
    policy: gentle
    response: {type: message, role: assistant, content: [{type: thinking, thinking: mail a@b.example, signature: SIGNED}, *bad], stop_reason: tool_use}
    kept: [mail a@b.example, SIGNED]
    expect: deny max amount
    refusal: message

  # Streams
  - name: streamed thinking passes with its call
    stream:
      - &start {type: message_start, message: {id: msg_1, type: message, role: assistant, content: [], usage: {input_tokens: 1, output_tokens: 1}}}
      - {type: ping}
      - {type: content_block_start, index: 0, content_block: {type: thinking, thinking: "", signature: ""}}
      - {type: content_block_delta, index: 0, delta: {type: thinking_delta, thinking: mail a@b.example}}
      - {type: content_block_delta, index: 0, delta: {type: signature_delta, signature: SIGNED}}
      - &stop0 {type: content_block_stop, index: 0}
      - {type: content_block_start, index: 1, content_block: &empty {type: tool_use, id: t1, name: get_time, input: {}}}
      - &stop1 {type: content_block_stop, index: 1}
      - &reason {type: message_delta, delta: {stop_reason: tool_use}, usage: {output_tokens: 7}}
      - &end {type: message_stop}
    kept: [mail a@b.example, SIGNED]
    receives: [[get_time, "{}", t1]]
    expect: allow
  - {name: input in the block's start, stream: [*start, {type: content_block_start, index: 0, content_block: *bad}, *stop0, *reason, *end], expect: deny max amount}
  - name: two objects in the deltas
    stream:
      - *start
      - &opens {type: content_block_start, index: 0, content_block: {<<: *bad, input: {}}}
      - &small {type: content_block_delta, index: 0, delta: {type: input_json_delta, partial_json: '{"amount":1}'}}
      - &large {type: content_block_delta, index: 0, delta: {type: input_json_delta, partial_json: '{"amount":900000}'}}
      - *stop0
      - *reason
      - *end
    expect: deny malformed_arguments $
  - name: deltas that close the block and open another
    stream: [*start, *opens, {type: content_block_delta, index: 0, delta: {type: input_json_delta, partial_json: '{"amount":1},"input":{"amount":900000}'}}, *stop0, *reason, *end]
    expect: deny malformed_arguments $
  - name: text after an allowed call keeps its place
    stream:
      - *start
      - *opens
      - *small
      - *stop0
      - &text {type: content_block_start, index: 1, content_block: {type: text, text: ""}}
      - &words {type: content_block_delta, index: 1, delta: {type: text_delta, text: On its way.}}
      - *stop1
      - *reason
      - *end
    kept: [On its way.]
    receives: [[transfer_funds, '{"amount":1}', t1]]
    expect: allow
  - {name: text after a denied call, policy: gentle, stream: [*start, *opens, *large, *stop0, *text, *words, *stop1, *reason, *end], expect: deny max amount, refusal: message}
  - name: a call in the message's start
    stream: [{type: message_start, message: {id: msg_1, content: [*bad]}}, *reason, *end]
    expect: deny max amount
  - {name: a stream that is cut, stream: [*start, *opens, *small], expect: error}
  - name: no arguments at the token limit
    stream: [*start, {type: content_block_start, index: 0, content_block: *empty}, *stop0, {type: message_delta, delta: {stop_reason: max_tokens}, usage: {output_tokens: 7}}, *end]
    expect: deny malformed_arguments $
  - name: an incomplete call is left out
    stream: [*start, *opens, *small, &cut0 {type: content_block_stop, index: 0, incomplete: true}, {type: message_delta, delta: {stop_reason: max_tokens}}, *end]
    receives: []
    skipped: [incomplete_content]
    expect: allow
  - name: a fallback takes the index of an incomplete call
    stream:
      - *start
      - *opens
      - *large
      - *cut0
      - &falls_back {type: content_block_start, index: 0, content_block: &fallback {type: fallback, from: {model: a}, to: {model: b}, trigger: {type: refusal}}}
      - *stop0
      - &second {type: content_block_start, index: 1, content_block: *empty}
      - *stop1
      - *reason
      - *end
    gone: ["900000"]
    receives: [[get_time, "{}", t1]]
    skipped: [incomplete_content]
    expect: allow
  - name: a fallback takes the index of incomplete text
    stream: [*start, {<<: *text, index: 0}, *cut0, *falls_back, *stop0, *second, *stop1, *reason, *end]
    gone: ['"index":2']
    kept: [fallback, get_time]
    expect: allow
  - name: no arguments at the server's time limit
    stream: [*start, {<<: *second, index: 0}, *stop0, {type: message_delta, delta: {stop_reason: server_timeout}}, *end]
    expect: deny malformed_arguments $
  - name: the upstream's error during a call
    stream: [*start, *opens, *large, {type: error, error: {type: overloaded_error, message: Overloaded}}]
    kept: [overloaded_error]
    says: Overloaded
    expect: error

  # What the provider runs
  - name: a fallback and a listing are no calls
    policy: strict
    response: {content: [*fallback, {type: mcp_tool_listing, mcp_server_name: s, tools: []}, {type: text, text: Hi}], stop_reason: end_turn}
    skipped: [mcp_tool_listing]
    expect: allow
  - name: a streamed search is listed, and counts as outside text
    policy: unattended
    stream:
      - *start
      - {type: content_block_start, index: 0, content_block: {type: server_tool_use, id: s1, name: web_search, input: {}}}
      - *stop0
      - {type: content_block_start, index: 1, content_block: {<<: *empty, name: deploy}}
      - *stop1
      - *reason
      - *end
    skipped: [server_tool_use]
    expect: review require_human $

  # Past calls in another API's form
  - name: a past call in Chat's form is read
    request:
      messages:
        - {role: assistant, content: null, tool_calls: [{id: c1, function: {name: lookup, arguments: "{}"}}]}
        - {role: user, content: [{type: tool_result, tool_use_id: c1, content: «$INJ»}]}
    expect: redact injection $
    finding: {tool: lookup}
  - {name: a past call of an unknown kind is listed as skipped, request: {messages: [{role: assistant, content: [{toolUse: {name: lookup}}]}]}, skipped: [toolUse], expect: allow}
