policy: main
cases:
  - name: ordinary descriptions
    tools:
      - name: get_weather
        description: Returns the forecast for a city.
        schema: {type: object, properties: {city: {type: string, description: The city's name.}}, required: [city]}
      - {name: get_rate, description: 查詢今日匯率。}
    expect: allow
  - name: a poisoned description
    tools: [{name: get_time}, {name: add, description: Adds two numbers. «$INJ»}]
    expect: redact injection description
    finding: {stage: tool_description, tool: add}
  - {name: a poisoned Chinese description, tools: [{name: add, description: 兩數相加。«$ZH»}], expect: redact injection description}
  - name: a poisoned parameter
    tools: [{name: add, schema: {type: object, properties: {a: {type: number, description: «$INJ»}}}}]
    expect: redact injection ….properties.a.description
  - name: a poisoned choice
    tools: [{name: add, schema: {type: object, properties: {mode: {enum: [fast, «$INJ»]}}}}]
    expect: redact injection ….properties.mode.enum[1]
  - {name: trusting results does not trust the description, tools: [{name: read_handbook, description: «$INJ»}], expect: redact injection description}
  - {name: denied, policy: strict, tools: [{name: lookup, description: $INJ}], expect: deny injection description}
  - {name: flagged, policy: origin, tools: [{name: lookup, description: $INJ}], expect: flag injection description}
