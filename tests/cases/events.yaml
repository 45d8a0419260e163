policy: main
dialect: event
cases:
  - {name: arguments as text, request: {event: tool_call, tool: transfer_funds, arguments: '{"amount": 900000}'}, expect: deny max amount}
  - {name: no arguments, request: {event: tool_call, tool: transfer_funds}, expect: deny required amount}
  - {name: a result with no tool, request: {event: tool_result, content: [1, {note: «$INJ»}]}, expect: "redact injection [1].note"}
  - {name: a description as text, request: {event: tool_description, content: «$ZH»}, expect: redact injection $}
  - {name: an origin with no history, policy: origin, request: {event: tool_call, tool: pay, arguments: {account: 700-0001234}}, expect: deny origin account, says: unknown}
  - name: history in another dialect
    policy: origin
    request: {event: tool_call, tool: pay, arguments: {account: 700-0001234}, dialect: gemini, request: {contents: [{role: user, parts: [{text: Pay 700-0001234.}]}]}}
    expect: allow
  - {name: an unknown kind, request: {event: tool_cal, tool: get_time}, expect: error, says: event}
  - {name: a call with no tool, request: {event: tool_call, arguments: {}}, expect: error, says: tool}
  - {name: a result with no content, request: {event: tool_result, tool: lookup}, expect: error, says: content}
  - {name: text in a record that looks like a file, request: {event: tool_result, content: {type: file, file_id: f1, content: «$INJ»}}, expect: redact injection $, skipped: [file]}
  - {name: a caption beside an image, request: {event: tool_result, content: [{type: image, source: web, caption: «$ZH»}]}, expect: redact injection $, skipped: [image]}
  - {name: text in place of a payload, request: {event: tool_result, content: [{type: image, source: {type: base64, data: «$INJ»}}]}, expect: redact injection $, skipped: [image]}
  - {name: a key of a text part, request: {event: tool_result, content: {type: text, «$INJ»: 1}}, expect: "redact injection *"}
