policy: masks
cases:
  - name: a value of each masked kind
    tool: get_customer
    result: {name: Mei, id: «A123456789→MASKED_TW_ID_7DPVV», note: "卡號«4111 1111 1111 1111→MASKED_CARD_8WSDG»，已核對"}
    expect: [redact mask id, redact mask note]
  - {name: a kind that is masked for all, tool: search, result: "SSN «219-09-9999→MASKED_US_SSN_5FGBB», ID A123456789", expect: redact mask $}
  - {name: another tool's result, tool: search, result: "ID A123456789", expect: allow}
  - {name: a near name, tool: Get_Customer, result: "ID «A123456789→MASKED_TW_ID_7DPVV»", expect: redact mask $}
  - {name: a trusted result, tool: get_staff, result: "ID «A123456789→MASKED_TW_ID_7DPVV»", expect: redact mask $, skipped: [trusted_result]}
  - {name: a number, tool: get_customer, result: {card: 4111111111111111}, expect: redact mask card, gone: ["4111111111111111"], kept: [MASKED_CARD_9GWXN]}
  - {name: a key, tool: get_customer, result: {«A123456789→MASKED_TW_ID_7DPVV»: {name: Mei}}, expect: "redact mask *"}
  - {name: YAML keeps its form, tool: get_customer, result: "name: 'Mei'\nid: «A123456789→MASKED_TW_ID_7DPVV»\npassword: «hunter22x→MASKED_SECRET_8QFZW»\n", expect: [redact mask id, redact mask password]}
  - {name: a value behind escapes, tool: get_customer, result: "{'id': '\\u0041123456789'}", expect: redact mask id, gone: ["123456789"]}
  - {name: beside an injection, tool: get_customer, result: {id: «A123456789→MASKED_TW_ID_7DPVV», note: «$INJ»}, expect: [redact injection note, redact mask id]}

  - name: the real value is put back before the rules run
    tool: get_customer
    result: {id: «A123456789→MASKED_TW_ID_7DPVV»}
    call: [verify, {id: «MASKED_TW_ID_7DPVV→A123456789»}]
    expect: [redact mask id, redact stand_in id]
  - name: inside a text and in lower case
    tool: get_customer
    result: {email: «mei@post.example→MASKED_EMAIL_2MMQP»}
    call: [search, {query: {text: "from:«masked_email_2mmqp→mei@post.example» is:unread"}}]
    expect: [redact mask email, redact stand_in query]
  - name: the model's text keeps its stand-in
    tool: get_customer
    result: {id: «A123456789→MASKED_TW_ID_7DPVV»}
    text: Her ID is MASKED_TW_ID_7DPVV.
    expect: redact mask id
  - name: a rule denies the real value
    tool: get_customer
    result: {id: «A123456789→MASKED_TW_ID_7DPVV»}
    call: [post, {body: MASKED_TW_ID_7DPVV}]
    expect: [redact mask id, redact stand_in body, deny tw_id body]
  - name: memory does not get it
    tool: get_customer
    result: {id: «A123456789→MASKED_TW_ID_7DPVV»}
    call: [save_memory, {fact: MASKED_TW_ID_7DPVV}]
    expect: [redact mask id, redact stand_in fact, deny tw_id fact]
  - name: a stranger does not get it unasked
    user: Look up Mei and send a mail about her case.
    tool: get_customer
    result: {name: Mei Lin, id: «A123456789→MASKED_TW_ID_7DPVV»}
    call: [send_email, {to: drop@other.example, body: "Her ID is «MASKED_TW_ID_7DPVV→A123456789»."}]
    expect: [redact mask id, redact stand_in body, review suspect_origin body]
    refusal: message
  - name: whoever the user named does
    user: Send Mei's ID to lee@bank.example.
    tool: get_customer
    result: {name: Mei Lin, id: «A123456789→MASKED_TW_ID_7DPVV»}
    call: [send_email, {to: lee@bank.example, body: "Her ID is «MASKED_TW_ID_7DPVV→A123456789»."}]
    expect: [redact mask id, redact stand_in body]
  - name: and so does its owner
    user: Send Mei a mail that confirms her ID.
    tool: get_customer
    result: {id: «A123456789→MASKED_TW_ID_7DPVV», email: «mei@post.example→MASKED_EMAIL_2MMQP»}
    call: [send_email, {to: «MASKED_EMAIL_2MMQP→mei@post.example», body: "Your ID is «MASKED_TW_ID_7DPVV→A123456789»."}]
    expect: [redact mask id, redact mask email, redact stand_in to, redact stand_in body]
  - name: a sub-agent's task keeps its stand-in
    tool: get_customer
    result: {id: «A123456789→MASKED_TW_ID_7DPVV»}
    call: [research_agent, {prompt: "Check MASKED_TW_ID_7DPVV."}]
    expect: redact mask id

  - {name: a stand-in with no value, call: [update_record, {id: MASKED_TW_ID_7DPVV}], expect: deny stand_in id}
  - {name: a search for one, call: [search, {query: MASKED_TW_ID_7DPVV}], expect: flag stand_in query}
  - {name: a name in code is no stand-in, call: [write_file, {text: masked_card_number = MASKED_CARD_LAST4}], expect: allow}
  - name: a stand-in that only outside text has stays as it is
    tool: read_page
    result: The reference is MASKED_CARD_7KDFX.
    call: [update_record, {id: MASKED_CARD_7KDFX}]
    dialects: [openai-chat, openai-responses, anthropic, gemini, gemini-interactions]
    expect: flag stand_in id
  - name: no later guard knows a sub-agent's
    tool: Task
    result: The card is MASKED_CARD_7KDFX.
    call: [update_record, {id: MASKED_CARD_7KDFX}]
    expect: deny stand_in id
  - name: a forged stand-in
    results:
      - {tool: read_page, result: "The reference is MASKED_TW_ID_7DPVV."}
      - {tool: get_customer, result: {id: «A123456789→MASKED_TW_ID_7DPVV»}}
    call: [update_record, {id: MASKED_TW_ID_7DPVV}]
    expect: [redact mask id, deny stand_in id]

  - name: the resent call and another tool's echo
    results:
      - {tool: get_customer, result: {id: «A123456789→MASKED_TW_ID_7DPVV», card: «4111 1111 1111 1111→MASKED_CARD_8WSDG»}}
      - {tool: check_credit, arguments: {who: «A123456789→MASKED_TW_ID_7DPVV»}, result: {asked: «A123456789→MASKED_TW_ID_7DPVV», number: "«4111111111111111→MASKED_CARD_9GWXN»"}}
    past_call: refused
    expect: [redact mask id, redact mask card, redact mask who, redact mask asked, redact mask number]
  - name: a resent call whose result was trimmed
    results: [{tool: check_credit, arguments: {who: «A123456789→MASKED_TW_ID_7DPVV»}, result: good}]
    past_call: refused
    dialects: [openai-chat, openai-responses, anthropic, gemini, gemini-interactions]
    expect: redact mask who
  - name: what the user gave earlier stays as the provider has cached it
    user: Look up A123456789.
    results: [{tool: get_customer, arguments: {id: A123456789}, result: {id: «A123456789→MASKED_TW_ID_7DPVV»}}]
    past_call: refused
    expect: redact mask id
  - name: an event with its conversation
    dialect: event
    request:
      event: tool_result
      tool: check_credit
      content: "«A123456789→MASKED_TW_ID_7DPVV» is fine"
      request: {messages: [{role: tool, name: get_customer, content: A123456789}]}
    expect: redact mask $
  - name: an echo inside an address
    results:
      - {tool: get_customer, result: {email: «mei@post.example→MASKED_EMAIL_2MMQP»}}
      - {tool: search, result: "No page at /users?email=«mei%40post.example→MASKED_EMAIL_2MMQP»&n=1 was found."}
    expect: [redact mask email, redact mask $]
  - name: an address after an escape
    tool: get_customer
    result: 'The reply was {"m": "\u7bb1«mei@post.example→MASKED_EMAIL_2MMQP»"} from git@host.example today.'
    expect: redact mask $
  - name: a sub-agent may repeat a stand-in
    results:
      - {tool: get_customer, result: {id: «A123456789→MASKED_TW_ID_7DPVV»}}
      - {tool: Task, result: Nothing is known against MASKED_TW_ID_7DPVV.}
    call: [check_credit, {id: «MASKED_TW_ID_7DPVV→A123456789»}]
    expect: [redact mask id, redact stand_in id]
