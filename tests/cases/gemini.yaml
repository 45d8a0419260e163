policy: main
dialect: gemini
cases:
  # Requests
  - {name: a response with no id, request: {contents: [{role: user, parts: [{functionResponse: {name: lookup, response: {note: «$INJ»}}}]}]}, expect: redact injection note, finding: {tool: lookup}}
  - {name: snake case, request: {contents: [{role: function, parts: [{function_response: {name: lookup, response: {note: «$INJ»}}}]}]}, expect: redact injection note}
  - {name: single objects for lists, request: {contents: {parts: {functionResponse: {name: lookup, response: {note: «$INJ»}}}}}, expect: redact injection note}
  - {name: a declaration in snake case, request: {contents: [{parts: [{text: Hi}]}], tools: [{function_declarations: [{name: add, description: «$INJ»}]}]}, expect: redact injection description}
  - {name: an image is listed as skipped, request: {contents: [{parts: [{inlineData: {mimeType: image/png, data: AAAA}}]}]}, expect: allow, skipped: [inlineData]}
  - name: a signature survives an edit
    request:
      contents:
        - {role: model, parts: [{functionCall: {name: lookup, args: {}}, thoughtSignature: SIGNED}]}
        - {role: user, parts: [{functionResponse: {name: lookup, response: {note: «$INJ»}}}]}
    expect: redact injection note

  # Responses
  - name: a signed batch is denied whole
    response: &batch
      candidates:
        - content: {role: model, parts: [&bad {functionCall: {name: transfer_funds, args: {amount: 900000}}, thoughtSignature: SIGNED}, &good {functionCall: {name: get_time}}]}
          finishReason: STOP
    expect: deny max amount
  - {name: a message replaces the whole batch, policy: gentle, response: {candidates: [{content: {parts: [*bad, {functionCall: {name: lookup}}]}, finishReason: STOP}]}, expect: deny max amount, refusal: message}
  - {name: a call in snake case, response: {candidates: [{content: {parts: [{function_call: {name: transfer_funds, args: {amount: 900000}}}]}}]}, expect: deny max amount}
  - {name: every candidate is checked, response: {candidates: [{content: {parts: [*good]}}, {index: 1, content: {parts: [*bad]}}]}, expect: deny max amount}
  - {name: a stream as a JSON list, response: [&words {candidates: [{content: {role: model, parts: [{text: Sending.}]}}]}, *batch], expect: deny max amount}
  - {name: a blocked prompt passes, response: {promptFeedback: {blockReason: SAFETY}}, expect: allow}

  # Streams
  - {name: a streamed batch, stream: [*words, *batch], kept: [Sending.], expect: deny max amount}
  - name: a streamed call keeps its signature
    stream: [{candidates: [{content: {role: model, parts: [{text: One moment.}, {<<: *good, thoughtSignature: SIGNED}]}, finishReason: STOP}]}]
    kept: [One moment., SIGNED]
    receives: [[get_time, "{}", ""]]
    expect: allow
  - name: a call after the finish reason
    stream: [{candidates: [{content: {parts: [*good]}, finishReason: STOP}]}, *batch]
    expect: deny max amount
  - name: arguments in pieces
    stream:
      - {candidates: [{content: {parts: [{functionCall: {name: transfer_funds, willContinue: true}}]}}]}
      - {candidates: [{content: {parts: [{functionCall: {partialArgs: [{jsonPath: $.amount, numberValue: 900000}]}}]}, finishReason: STOP}]}
    expect: error
  - {name: text under a tool's role, request: {contents: [{role: tool, parts: [{text: «$INJ»}]}]}, expect: redact injection $}
  - {name: a streamed image is listed as skipped, stream: [{candidates: [{content: {parts: [{inlineData: {mimeType: image/png, data: AAAA}}]}, finishReason: STOP}]}], skipped: [inlineData], expect: allow}
  - name: log probabilities in the closing chunk do not spell out a denied call
    policy: gentle
    stream:
      - &held {candidates: [{content: {parts: [*bad]}}]}
      - {candidates: [{content: {parts: [{text: ""}]}, finishReason: STOP, logprobsResult: {chosenCandidates: [{token: "900000"}]}}]}
    expect: deny max amount
    refusal: message
  - {name: the upstream's error during a call, stream: [*held, {error: {code: 503, message: Overloaded, status: UNAVAILABLE}}], says: Overloaded, expect: error}

  # What no client runs
  - name: what describes a part is no call
    policy: strict
    response: {candidates: [{content: {parts: [{text: Hi, audioTranscription: {text: Hi}, speechMetadata: {speaker: a}, imageMetadata: {}}]}, finishReason: STOP}]}
    expect: allow
  - name: a grounded reply counts as outside text
    policy: unattended
    stream:
      - {candidates: [{content: {parts: [{text: Found it.}]}, groundingMetadata: {webSearchQueries: [tea]}}]}
      - {candidates: [{content: {parts: [{functionCall: {name: deploy}}]}, finishReason: STOP}]}
    expect: review require_human $
  - {name: a past call of an unknown kind is listed as skipped, request: {contents: [{role: model, parts: [{toolUse: {name: lookup}}]}]}, skipped: [toolUse], expect: allow}
