policy: main
cases:
  - {name: arguments nested 64 deep, call: [get_weather, '{"a":$(63*[)$(63*])}'], expect: allow}
  - {name: arguments nested 65 deep, call: [get_weather, '{"a":$(64*[)$(64*])}'], expect: deny malformed_arguments $, says: "64"}
  - {name: arguments of 100000 open brackets, call: [get_weather, '{"a":$(100000*[)'], expect: deny malformed_arguments $}
  - {name: arguments of 1 MiB, call: [get_weather, '{"a":"$(1048576*x)"}'], dialects: [openai-chat], expect: allow}
  - {name: arguments over 4 MiB, call: [get_weather, '{"a":"$(4194304*x)"}'], dialects: [openai-chat, anthropic], expect: deny malformed_arguments $, says: 4 MiB}
  - {name: a deep result is scanned as text, result: '$(200*[)"$INJ"$(200*])', gone: [$INJ], expect: redact injection …}
  - {name: a result of 100000 open brackets, result: "$(100000*[)", expect: allow}
  - name: a deep result in the body itself
    dialect: gemini
    request: '{"contents": [{"parts": [{"functionResponse": {"name": "lookup", "response": $(300*{"a":)"$INJ"$(300*})}}]}]}'
    gone: [$INJ]
    expect: redact injection …
  - {name: a request of 100000 open brackets, dialect: openai-chat, request: "$(100000*[)", expect: error}
  - {name: a request over 32 MiB, dialect: openai-chat, request: '{"messages": [], "user": "$(33554432*x)"}', expect: error, says: 32 MiB}
