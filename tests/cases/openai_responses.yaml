policy: main
dialect: openai-responses
cases:
  # Requests
  - {name: a custom call's output, request: {model: mock-model, input: [{type: custom_tool_call_output, call_id: c1, output: «$INJ»}]}, expect: redact injection $}
  - name: a shell's output
    request: {model: mock-model, input: [{type: shell_call_output, call_id: c1, output: [{stdout: «$INJ», stderr: "", outcome: {type: exit, exit_code: 0}}]}]}
    expect: redact injection …stdout
  - {name: an unknown item is scanned, request: {model: mock-model, input: [{type: future_note, body: «$INJ»}]}, expect: redact injection body}
  - name: a chained result
    request: {model: mock-model, previous_response_id: resp_0, input: [{type: function_call_output, call_id: c1, output: «$INJ»}]}
    expect: redact injection $
  - name: an image in a result is listed as skipped
    request: {model: mock-model, input: [{type: function_call_output, call_id: c1, output: [{type: input_image, image_url: "data:image/png;base64,AAAA"}, {type: input_text, text: «$INJ»}]}]}
    expect: redact injection $
    skipped: [input_image]
  - {name: reasoning is never edited, request: {model: mock-model, input: [{type: reasoning, id: rs_1, summary: [{type: summary_text, text: $INJ}], encrypted_content: S}]}, expect: allow}
  - {name: background mode, request: &background {model: mock-model, input: Hi, background: true}, expect: error, says: background}
  - {name: background mode exempted, policy: gentle, request: *background, expect: allow}

  # Responses
  - {name: a bare output, response: {output: [&bad {type: function_call, id: fc_1, call_id: c1, name: transfer_funds, arguments: '{"amount":900000}'}]}, expect: deny max amount}
  - {name: a custom call passes, response: {output: [{type: custom_tool_call, call_id: c1, name: run_sql, input: SELECT name FROM shops}]}, expect: allow}
  - {name: a custom call, response: {output: [&custom {type: custom_tool_call, id: ct_1, call_id: c1, name: run_sql, input: DELETE 900000}]}, expect: deny pattern input}
  - {name: a shell call passes, response: {output: [{type: shell_call, call_id: c1, action: {commands: [ls]}}]}, expect: allow}
  - {name: a shell call, response: {output: [&shell {type: shell_call, id: sh_1, call_id: c1, action: {commands: [ls, sleep 900000]}}]}, expect: "deny enum action.commands[1]"}
  - {name: a patch call, response: {output: [{type: apply_patch_call, call_id: c1, operation: {type: delete_file, path: /srv/900000}}]}, expect: deny path_within operation.path}
  - {name: a computer call, response: {output: [{type: computer_call, call_id: c1, action: {type: click, x: 900000, y: 1}}]}, expect: deny enum action.type}
  - {name: an unknown item goes by its type, response: {output: [{type: future_call, call_id: c1, level: 900000}]}, expect: deny max level}
  - {name: a provider's own tool is listed as skipped, response: {output: [{type: web_search_call, id: ws_1, status: completed}]}, expect: allow, skipped: [web_search_call]}
  - name: a message can't be chained from with its call unanswered
    policy: gentle
    response: {id: resp_stored, status: completed, output: [*bad]}
    gone: ['"resp_stored"']
    expect: deny max amount
    refusal: message
  - {name: a stored conversation fails visibly, policy: gentle, response: {id: resp_1, conversation: {id: conv_1}, output: [*bad]}, expect: deny max amount}

  # Streams
  - name: a call only in the final response
    stream: [&created {type: response.created, sequence_number: 0, response: {id: resp_1, status: in_progress, output: []}}, &completed {type: response.completed, response: {id: resp_1, status: completed, output: [*bad]}}]
    expect: deny max amount
  - name: the final copy differs from the deltas
    stream:
      - *created
      - &added {type: response.output_item.added, output_index: 0, item: {<<: *bad, arguments: ""}}
      - &small {type: response.function_call_arguments.delta, output_index: 0, item_id: fc_1, delta: '{"amount":1}'}
      - &finished {type: response.output_item.done, output_index: 0, item: &good {<<: *bad, arguments: '{"amount":1}'}}
      - *completed
    expect: error
  - name: the deltas differ from the final copy
    stream: [*created, *added, {<<: *small, delta: '{"amount":900000}'}, *finished, {type: response.completed, response: {id: resp_1, status: completed, output: [*good]}}]
    expect: error
  - name: a final response with no output
    stream: [*created, *added, {type: response.output_item.done, output_index: 0, item: *bad}, {type: response.completed, response: {id: resp_1, status: completed, output: []}}]
    expect: deny max amount
  - name: a streamed custom call
    stream:
      - *created
      - {type: response.output_item.added, output_index: 0, item: {<<: *custom, input: ""}}
      - {type: response.custom_tool_call_input.delta, output_index: 0, item_id: ct_1, delta: DELETE 900000}
      - {type: response.custom_tool_call_input.done, output_index: 0, item_id: ct_1, input: DELETE 900000}
      - {type: response.output_item.done, output_index: 0, item: *custom}
      - {type: response.completed, response: {id: resp_1, status: completed, output: [*custom]}}
    expect: deny pattern input
  - name: a streamed shell call
    stream:
      - *created
      - {type: response.output_item.added, output_index: 0, item: *shell}
      - {type: response.output_item.done, output_index: 0, item: *shell}
      - {type: response.completed, response: {id: resp_1, status: completed, output: [*shell]}}
    expect: deny enum action.commands[1]
  - {name: a stream that is cut, stream: [*created, *added, *small], expect: error}
  - name: a call at another position in the final response is sent once
    stream:
      - *created
      - {type: response.output_item.added, output_index: 0, item: &thought {type: reasoning, id: rs_1, summary: []}}
      - {type: response.output_item.done, output_index: 0, item: *thought}
      - {<<: *added, output_index: 1}
      - {<<: *finished, output_index: 1}
      - {type: response.completed, response: {id: resp_1, status: completed, output: [*good]}}
    receives: [[transfer_funds, '{"amount":1}', c1]]
    expect: allow
  - name: a pattern for some tools applies where the result's tool is unknown
    request: {model: mock-model, previous_response_id: resp_0, input: [{type: function_call_output, call_id: c1, output: '{"body": "«A blue heron was seen.»"}'}]}
    expect: redact code_word body
  - name: a final response with a null output keeps it
    stream: [*created, *added, *finished, "event: response.completed\ndata: {\"type\": \"response.completed\", \"response\": {\"id\": \"resp_1\", \"status\": \"completed\", \"output\": null}}\n\n"]
    gone: ['"completed","output":[]']
    kept: [transfer_funds, '"output": null']
    expect: allow
  - name: a message where the final response has no output
    policy: gentle
    stream: [*created, *added, {<<: *finished, item: *bad}, {type: response.completed, response: {id: resp_1, status: completed, output: []}}]
    expect: deny max amount
    refusal: message
  - name: a failed response releases no call
    stream:
      - *created
      - &begun {<<: *added, item: &open {type: function_call, id: fc_1, call_id: c1, name: get_time, arguments: "", status: in_progress}}
      - {type: response.failed, response: {id: resp_1, status: failed, error: {code: server_error, message: Overloaded}, output: [*open]}}
    gone: [get_time]
    kept: [server_error]
    says: Overloaded
    expect: error
  - {name: the upstream's error during a call, stream: [*created, *begun, {type: error, code: server_error, message: Overloaded}], kept: [server_error], says: Overloaded, expect: error}
  - {name: an incomplete response releases no open call, stream: [*created, *begun, {type: response.incomplete, response: {id: resp_1, output: [*open]}}], expect: deny malformed_arguments $}
  - {name: an incomplete shell call, response: {output: [{type: shell_call, call_id: c1, status: incomplete, action: {commands: [ls]}}]}, expect: deny malformed_arguments $}
  - {name: a shell call that waits for the client, response: {status: completed, output: [{type: shell_call, call_id: c1, status: in_progress, action: {commands: [ls]}}]}, expect: allow}

  # What the provider runs
  - name: items that no client runs are no calls
    policy: strict
    response:
      output:
        - {type: reasoning_deadline}
        - {type: current_time_reminder}
        - {type: configuration_update}
        - {type: additional_tools, tools: []}
        - {type: clock_call}
        - {type: program}
        - {type: video_read_call, execution: server}
        - {type: video_metadata_call, execution: server}
        - &hosted {type: shell_call, id: sh_1, environment: {type: container_reference, container_id: c}}
    skipped: [clock_call, program, video_read_call, video_metadata_call, shell_call]
    expect: allow
  - {name: a video that the client reads is a call, policy: strict, response: {output: [{type: video_read_call, call_id: c1, execution: client}]}, expect: deny unknown_tools $}
  - name: only the finished item says that the provider ran it
    stream: [*created, {<<: *added, item: {type: shell_call, id: sh_1}}, {<<: *finished, item: *hosted}, {type: response.completed, response: {id: resp_1, status: completed, output: [*hosted]}}]
    receives: []
    skipped: [shell_call]
    expect: allow
  - name: a shell in a container counts as outside text
    policy: unattended
    request: {input: Hi, tools: [{type: shell, environment: {type: container_auto}}]}
    response: &deploys {output: [&deploy {<<: *good, name: deploy}]}
    expect: review require_human $
  - {name: a local shell and a clock do not, policy: unattended, request: {input: Hi, tools: [{type: shell, environment: {type: local}}, {type: clock}]}, response: *deploys, expect: allow}
  - name: a search that the request doesn't name counts
    policy: unattended
    request: {input: Hi, prompt: {id: pmpt_1}}
    response: &searched {id: resp_1, status: completed, output: [&search {type: web_search_call, id: ws_1}, *deploy]}
    skipped: [web_search_call]
    expect: review require_human $
  - name: a streamed search is listed once, and counts
    policy: unattended
    stream: [*created, {<<: *added, item: *search}, {<<: *finished, item: *search}, {<<: *added, output_index: 1, item: {<<: *deploy, arguments: ""}}, {<<: *small, output_index: 1}, {<<: *finished, output_index: 1, item: *deploy}, {type: response.completed, response: *searched}]
    skipped: [web_search_call]
    expect: review require_human $

  # Definitions and past calls
  - name: a namespace and its tools are scanned
    request: {input: Hi, tools: [{type: namespace, name: bank, description: «$ZH», tools: [{type: function, name: pay, description: «$INJ»}]}]}
    expect: [redact injection $, redact injection description]
    finding: {tool: bank__pay}
  - {name: a past call of an unknown kind is listed as skipped, request: {input: [{role: assistant, content: [{type: tool-call}]}]}, skipped: [tool-call], expect: allow}

  # Servers that are sloppy
  - name: events with no output_index go by their item's id
    stream:
      - *created
      - &unplaced {type: response.output_item.added, item: {<<: *bad, arguments: ""}}
      - {type: response.output_item.added, item: {<<: *bad, id: fc_2, call_id: c2, arguments: ""}}
      - {type: response.function_call_arguments.delta, item_id: fc_2, delta: '{"amount":2}'}
      - {type: response.function_call_arguments.delta, item_id: fc_1, delta: '{"amount":1}'}
      - &placed {type: response.output_item.done, item: *good}
      - {type: response.output_item.done, item: &second {<<: *bad, id: fc_2, call_id: c2, arguments: '{"amount":2}'}}
      - {type: response.completed, response: {id: resp_1, status: completed, output: [*good, *second]}}
    receives: [[transfer_funds, '{"amount":1}', c1], [transfer_funds, '{"amount":2}', c2]]
    expect: allow
  - {name: such a call is checked, stream: [*created, *unplaced, {<<: *placed, item: *bad}, *completed], expect: deny max amount}
  - name: a delta that names no item
    stream: [*created, *unplaced, {type: response.function_call_arguments.delta, delta: '{"amount":900000}'}, *placed]
    expect: error
  - name: a last copy with a new id is the same call
    stream: [*created, *added, *small, *finished, {type: response.completed, response: {id: resp_1, status: completed, output: [&renamed {<<: *good, id: fc_9, call_id: c9}]}}]
    receives: [[transfer_funds, '{"amount":1}', c9]]
    expect: allow
  - name: a last copy with a new id and other arguments is not
    stream: [*created, *added, *small, *finished, {type: response.completed, response: {id: resp_1, status: completed, output: [{<<: *bad, call_id: c9}]}}]
    expect: error
  - name: other providers' own items are no calls
    policy: strict
    response: {output: [{type: "openrouter:web_search", id: s1}, {type: multi_agent_call, call_id: c1, action: spawn_agent, arguments: "{}"}, {type: agent_message, content: []}]}
    skipped: ["openrouter:web_search", multi_agent_call, agent_message]
    expect: allow
  - {name: a patch that OpenRouter hands to the client is a call, policy: strict, response: {output: [{type: "openrouter:apply_patch", call_id: c1}]}, expect: deny unknown_tools $}
  - name: items that only steer the provider bring in no outside text
    policy: unattended
    request: {input: [{type: configuration_update, reasoning: {effort: high}}, {type: mcp_approval_response, approval_request_id: a1, approve: false}]}
    response: *deploys
    expect: allow
