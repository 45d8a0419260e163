policy: main
dialect: openai-responses
cases:
  - name: a rule on the qualified name
    response: {id: resp_1, output: [&moves {type: function_call, call_id: c1, namespace: mcp__fs, name: move_file, arguments: '{"target": "/etc/900000"}'}]}
    expect: deny path_within target
    finding: {tool: mcp__fs__move_file}
  - name: a rule on the qualified name, streamed
    stream:
      - {type: response.created, response: {id: resp_1, status: in_progress, output: []}}
      - {type: response.output_item.added, output_index: 0, item: {<<: *moves, id: fc_1, arguments: ""}}
      - {type: response.output_item.done, output_index: 0, item: {<<: *moves, id: fc_1}}
      - {type: response.completed, response: {id: resp_1, status: completed, output: [{<<: *moves, id: fc_1}]}}
    expect: deny path_within target
  - {name: a namespace that ends in its joint, response: {id: resp_1, output: [{<<: *moves, namespace: mcp__fs__}]}, expect: deny path_within target}
  - {name: a glob on a namespace, response: {id: resp_1, output: [{<<: *moves, namespace: mcp__github, name: fork}]}, expect: deny required repo}
  - {name: a rule on the bare name still applies, response: {id: resp_1, output: [{<<: *moves, name: tip, arguments: '{"amount": 900000}'}]}, expect: deny max amount}
  - name: a remote MCP server's label
    response: {id: resp_1, output: [{type: mcp_approval_request, id: a1, server_label: mcp__fs, name: move_file, arguments: '{"target": "/etc/900000"}'}]}
    expect: deny path_within target
  - {name: a known tool needs its namespace, policy: strict, response: {id: resp_1, output: [{<<: *moves, name: lookup}]}, expect: deny unknown_tools $}
  - {name: the default namespace is none, policy: strict, response: {id: resp_1, output: [{<<: *moves, namespace: functions, name: lookup, arguments: "{}"}]}, expect: allow}

  # Trust
  - name: trust in a bare name covers no namespace
    request: {input: [&reads {type: function_call, call_id: c0, namespace: web, name: read_handbook, arguments: "{}"}, &poisoned {type: function_call_output, call_id: c0, output: «$INJ»}]}
    expect: redact injection $
  - name: trust in a qualified name
    request: {input: [{<<: *reads, namespace: docs, name: search}, {type: function_call_output, call_id: c0, output: $INJ}]}
    skipped: [trusted_result]
    expect: allow
  - {name: trust in one namespace covers no other, request: {input: [{<<: *reads, name: search}, *poisoned]}, expect: redact injection $}
  - {name: trust in a prefix covers no namespace that starts so, request: {input: [{<<: *reads, namespace: manual_mirror, name: fetch}, *poisoned]}, expect: redact injection $}
  - {name: distrust of a bare name covers every namespace, request: {input: [{<<: *reads, namespace: notes, name: clip_page}, *poisoned]}, expect: redact injection $}
  - {name: an output that names its own namespace, request: {input: [{<<: *poisoned, namespace: web, name: read_handbook}]}, expect: redact injection $}
  - {name: a remote server's tool is not the trusted one, request: {input: [{type: mcp_call, id: m1, server_label: web, name: read_handbook, output: «$INJ»}]}, expect: redact injection $}

  # Other dialects
  - name: an Anthropic toolset
    dialect: anthropic
    response: {content: [{type: tool_use, id: t1, toolset_name: computer, name: type, input: {text: "900000"}}]}
    expect: deny max_len text
  - name: an Anthropic MCP server's tool is not the trusted one
    dialect: anthropic
    request: {model: mock-model, max_tokens: 9, messages: [{role: assistant, content: [{type: mcp_tool_use, id: m1, server_name: web, name: read_handbook, input: {}}, {type: mcp_tool_result, tool_use_id: m1, content: «$INJ»}]}]}
    expect: redact injection $
  - {name: an event's namespace, dialect: event, request: {event: tool_call, namespace: mcp__fs, tool: move_file, arguments: {target: /etc/900000}}, expect: deny path_within target}
