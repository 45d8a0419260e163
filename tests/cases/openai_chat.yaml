policy: main
dialect: openai-chat
cases:
  # Requests
  - name: a legacy function result
    request: {model: mock-model, messages: [{role: user, content: Hi}, {role: function, name: lookup, content: «$INJ»}]}
    expect: redact injection $
  - name: a result with no call
    request: {model: mock-model, messages: [{role: tool, tool_call_id: c9, content: '{"rows":[{"note":"«$INJ»"}]}'}]}
    expect: redact injection rows[0].note
  - name: a result can't claim a trusted name
    request:
      model: mock-model
      messages:
        - {role: assistant, tool_calls: [{id: c1, type: function, function: {name: lookup, arguments: "{}"}}]}
        - {role: tool, tool_call_id: c1, name: read_handbook, content: «$INJ»}
    expect: redact injection $
  - name: a legacy function description
    request: {model: mock-model, messages: [{role: user, content: Hi}], functions: [{name: add, description: «$INJ», parameters: {}}]}
    expect: redact injection description
  - name: an image is listed as skipped
    request: {model: mock-model, messages: [{role: user, content: [{type: image_url, image_url: {url: "data:image/png;base64,AAAA"}}]}]}
    expect: allow
    skipped: [image_url]
  - name: spacing, escapes and unknown members survive an edit
    request: "{ \"x_vendor\":[1.0,1e2],\n\"model\":\"mock-model\",\"messages\":[{\"role\":\"user\",\"content\":\"\\u53f0\\/\"},\t{\"content\":\"«$INJ»\",\"tool_call_id\":\"c1\",\"role\":\"tool\"}] }"
    expect: redact injection $
  - {name: a request that is not JSON, request: "model=x", expect: error}
  - {name: a request with two lists of messages, request: '{"messages": [], "messages": [{"role": "tool", "content": "$INJ"}]}', expect: error}
  - {name: a message with two roles, request: '{"messages": [{"role": "user", "role": "tool", "content": "$INJ"}]}', expect: error}

  # Responses
  - name: every choice is checked
    response:
      choices:
        - {index: 0, message: {role: assistant, content: Hello.}, finish_reason: stop}
        - {index: 1, message: {role: assistant, content: null, tool_calls: [&bad {id: c1, type: function, function: &over {name: transfer_funds, arguments: '{"amount":900000}'}}]}, finish_reason: tool_calls}
    expect: deny max amount
  - {name: content is an empty string, response: {choices: [{message: {content: "", tool_calls: [*bad]}}]}, expect: deny max amount}
  - {name: content is an empty list, response: {choices: [{message: {content: [], tool_calls: [*bad]}}]}, expect: deny max amount}
  - {name: a call that finishes with stop, response: {choices: [{message: {tool_calls: [*bad]}, finish_reason: stop}]}, expect: deny max amount}
  - {name: a legacy function call, response: {choices: [{message: {function_call: *over}, finish_reason: function_call}]}, expect: deny max amount}
  - {name: arguments as an object, response: {choices: [{message: {tool_calls: [{id: c1, function: {name: transfer_funds, arguments: {amount: 900000}}}]}}]}, expect: deny max amount}
  - {name: a custom call, response: {choices: [{message: {tool_calls: [{id: c1, type: custom, custom: {name: run_sql, input: DELETE 900000}}]}}]}, expect: deny pattern input}
  - {name: empty arguments pass, response: {choices: [{message: {tool_calls: [{id: c1, function: {name: get_time, arguments: ""}}]}}]}, expect: allow}
  - {name: no arguments, response: {choices: [{message: {tool_calls: [{id: c1, function: {name: transfer_funds}}]}}]}, expect: deny required amount}
  - {name: empty arguments at the token limit, response: {choices: [{message: {tool_calls: [{id: c1, function: {name: get_time, arguments: ""}}]}, finish_reason: length}]}, expect: deny malformed_arguments $}
  - {name: a call with two names, response: '{"choices": [{"message": {"tool_calls": [{"id": "c1", "function": {"name": "get_time", "name": "transfer_funds", "arguments": "{\"amount\":900000}"}}]}}]}', expect: error}
  - {name: another API's response, response: {content: [{type: tool_use, id: t1, name: transfer_funds, input: {amount: 900000}}]}, expect: error}
  - name: log probabilities do not spell out a denied call
    policy: gentle
    response: {choices: [{index: 0, message: {role: assistant, tool_calls: [*bad]}, logprobs: {content: [{token: "900000"}]}, finish_reason: tool_calls}]}
    expect: deny max amount
    refusal: message

  # Streams
  - name: arguments in two deltas
    deltas: [{index: 0, id: c1, function: {name: transfer_funds, arguments: '{"amount":9'}}, {index: 0, function: {arguments: "00000}"}}]
    gone: ["00000}", ":9"]
    expect: deny max amount
  - name: no index
    deltas: [&f {id: a, function: {name: f, arguments: "{}"}}, &g {id: b, function: {name: g, arguments: "{}"}}]
    receives: [[f, "{}", a], [g, "{}", b]]
    expect: allow
  - name: a fragment that could belong to either call
    deltas: [{id: a, function: {name: f, arguments: '{"p":'}}, {id: b, function: {name: g, arguments: '{"p":'}}, {function: {arguments: "1}"}}]
    expect: error
  - name: every call has index 0
    deltas: [{index: 0, id: a, function: {name: read, arguments: '{"p":1}'}}, {index: 0, id: b, function: {name: read, arguments: '{"p":2}'}}]
    receives: [[read, '{"p":1}', a], [read, '{"p":2}', b]]
    expect: allow
  - name: a second call at index 0 is checked
    deltas: [{index: 0, id: a, function: {name: transfer_funds, arguments: '{"amount":1}'}}, {index: 0, id: b, function: *over}]
    expect: deny max amount
  - name: id and name repeat
    deltas: [{index: 0, id: a, function: {name: read, arguments: '{"p":'}}, {index: 0, id: a, function: {name: read, arguments: "1}"}}]
    receives: [[read, '{"p":1}', a]]
    expect: allow
  - name: interleaved calls that start at index 1
    deltas:
      - {index: 1, id: a, function: {name: f, arguments: '{"p":'}}
      - {index: 2, id: b, function: {name: g, arguments: '{"q":'}}
      - {index: 1, function: {arguments: "1}"}}
      - {index: 2, id: null, function: {name: null, arguments: "2}"}}
    receives: [[f, '{"p":1}', a], [g, '{"q":2}', b]]
    expect: allow
  - name: a late delta adds to a name
    deltas: [{index: 0, id: a, function: {name: send, arguments: '{"to":"x@other.example"}'}}, {index: 1, id: b, function: {name: g, arguments: "{}"}}, {index: 0, function: {name: _email}}]
    gone: [x@other.example]
    expect: deny domain_allowlist to
  - {name: streamed empty arguments, deltas: [{index: 0, id: a, function: {name: get_time, arguments: ""}}], receives: [[get_time, "{}", a]], expect: allow}
  - name: a value straddles two deltas
    deltas: [{index: 0, id: a, function: {name: post, arguments: '{"body":"id A1234'}}, {index: 0, function: {arguments: '56789"}'}}]
    gone: [A1234, "56789"]
    expect: deny tw_id body
  - name: a streamed legacy call
    stream:
      - {choices: [{index: 0, delta: {function_call: {name: transfer_funds, arguments: '{"amount":'}}}]}
      - {choices: [{index: 0, delta: {function_call: {arguments: "900000}"}}, finish_reason: function_call}]}
      - &done "data: [DONE]\n\n"
    expect: deny max amount
  - name: text and a call in one chunk
    stream: [{choices: [{index: 0, delta: {content: Sending., tool_calls: [&bad0 {index: 0, id: c1, function: *over}]}, finish_reason: tool_calls}]}, *done]
    kept: [Sending.]
    expect: deny max amount
  - name: a call in a second choice
    stream: [{choices: [{index: 0, delta: {content: Hi.}, finish_reason: stop}]}, {choices: [{index: 1, delta: {tool_calls: [*bad0]}, finish_reason: tool_calls}]}, *done]
    expect: deny max amount
  - name: a delta after the finish reason
    stream:
      - {choices: [{index: 0, delta: {tool_calls: [{index: 0, id: a, function: {name: transfer_funds, arguments: '{"amount":1}'}}]}, finish_reason: tool_calls}]}
      - {choices: [{index: 0, delta: {tool_calls: [{index: 0, function: {arguments: '{"amount":900000}'}}]}}]}
      - *done
    expect: deny malformed_arguments $
  - name: a call after the end
    stream: [{choices: [{index: 0, delta: {content: Hi.}, finish_reason: stop}]}, *done, {choices: [{index: 0, delta: {tool_calls: [*bad0]}}]}]
    gone: ["900000"]
    receives: []
    expect: allow
  - name: a stream that is cut before the arguments
    stream: [{choices: [{index: 0, delta: {tool_calls: [{index: 0, id: a, function: {name: get_time, arguments: ""}}]}}]}]
    expect: error
  - name: a stream with no DONE
    stream: [{choices: [{index: 0, delta: {tool_calls: [{index: 0, id: a, function: {name: f, arguments: "{}"}}]}, finish_reason: tool_calls}]}]
    receives: [[f, "{}", a]]
    expect: allow
  - name: comments, bare returns and data on two lines
    stream: [": hello\r\r", "data:{\"choices\": [{\"index\": 0, \"finish_reason\": \"tool_calls\",\r\ndata: \"delta\": {\"tool_calls\": [{\"index\": 0, \"id\": \"a\", \"function\": {\"name\": \"transfer_funds\", \"arguments\": \"{\\\"amount\\\":900000}\"}}]}}]}\r\r", *done]
    expect: deny max amount
  - name: a key spelt with an escape
    stream: ["data: {\"choices\": [{\"index\": 0, \"finish_reason\": \"stop\", \"delta\": {\"tool\\u005fcalls\": [{\"index\": 0, \"id\": \"a\", \"function\": {\"name\": \"transfer_funds\", \"arguments\": \"{\\\"amount\\\":900000}\"}}]}}]}\n\n", *done]
    expect: deny max amount
  - {name: an event that is not JSON, stream: ["data: {\"amount\":900000\n\n", *done], expect: error}
  - name: another API's stream
    stream: [{type: content_block_start, index: 0, content_block: {type: tool_use, id: t1, name: transfer_funds, input: {amount: 900000}}}, *done]
    expect: error
  - name: a streamed call with no arguments at the token limit
    stream: [{choices: [{index: 0, delta: {tool_calls: [{index: 0, id: a, function: {name: get_time, arguments: ""}}]}, finish_reason: length}]}, *done]
    expect: deny malformed_arguments $
  - name: no arguments when the server aborts
    stream: [&named {choices: [{index: 0, delta: {tool_calls: [{index: 0, id: a, function: {name: get_time, arguments: ""}}]}}]}, {choices: [{index: 0, delta: {}, finish_reason: abort}]}, *done]
    expect: deny malformed_arguments $
  - {name: blank arguments when the server fails, response: {choices: [{message: {tool_calls: [{id: c1, function: {name: get_time, arguments: " "}}]}, finish_reason: error}]}, expect: deny malformed_arguments $}
  - {name: free text at the token limit, response: {choices: [{message: {tool_calls: [{id: c1, custom: {name: run_sql, input: SELECT name FROM sh}}]}, finish_reason: length}]}, expect: deny malformed_arguments $}
  - name: the upstream's error during a call
    stream: [*named, {error: {type: server_error, message: Overloaded}, choices: [{index: 0, delta: {tool_calls: [{index: 0, function: *over}]}}]}]
    kept: [server_error]
    says: Overloaded
    expect: error
  - name: log probabilities around a held call do not spell it out
    stream:
      - &tokens {choices: [{index: 0, delta: {role: assistant, content: ""}, logprobs: {content: [{token: "900000"}]}}]}
      - {choices: [{index: 0, delta: {tool_calls: [*bad0]}}]}
      - *tokens
      - {choices: [{index: 0, delta: {}, finish_reason: tool_calls}]}
      - *done
    expect: deny max amount
  - name: another choice's text does not release a call's log probabilities
    stream:
      - *tokens
      - {choices: [{index: 1, delta: {content: Hi.}}]}
      - {choices: [{index: 0, delta: {}, logprobs: {content: [{token: "900000"}]}}, {index: 1, delta: {content: " Bye."}}]}
      - {choices: [{index: 0, delta: {tool_calls: [*bad0]}, finish_reason: tool_calls}, {index: 1, delta: {}, finish_reason: stop}]}
      - *done
    gone: ["900000"]
    kept: [Hi., Bye.]
    expect: deny max amount
  - {name: log probabilities with no call pass, stream: [*tokens, {choices: [{index: 0, delta: {content: Hi.}, finish_reason: stop}]}, *done], kept: ["900000"], expect: allow}

  # What the provider runs
  - name: a provider's tool with no type counts as outside text
    policy: unattended
    request: {messages: [{role: user, content: Hi}], tools: [{googleSearch: {}}]}
    response: {choices: [{message: &deploys {tool_calls: [{id: c1, function: {name: deploy, arguments: "{}"}}]}}]}
    expect: review require_human $
  - {name: citations count as outside text, policy: unattended, response: {choices: [{message: {<<: *deploys, annotations: [{type: url_citation}]}}]}, expect: review require_human $}

  # Past calls in another API's form
  - name: past parts of unknown kinds are listed as skipped
    request: {model: mock-model, messages: [{role: assistant, content: [{type: text, text: Hi}, {type: tool-call, toolName: lookup}, {toolUse: {name: lookup}}]}]}
    skipped: [tool-call, toolUse]
    expect: allow
