policy: main
cases:
  - name: a redacted file is written back
    user: Set retries to 5 in bot.json.
    tool: read_file
    result: '{"retries": 3, "sample": "«$INJ»"}'
    call: [save_file, {path: bot.json, content: '{"retries": 5, "sample": "$GONE"}'}]
    expect: [redact injection sample, deny placeholder content.sample]
    says: storing it would destroy that text
  - name: an edit that leaves the removed part alone
    user: Set retries to 5 in bot.json.
    tool: read_file
    result: '{"retries": 3, "sample": "«$INJ»"}'
    call: [edit_file, {path: bot.json, old: '"retries": 3', new: '"retries": 5'}]
    expect: redact injection sample
  - {name: with no sign of where it came from, call: [save_file, {content: "Notes\n$GONE\n"}], expect: deny placeholder content}
  - {name: a result that another guard redacted, result: {note: $GONE}, call: [update_row, {text: "Note: $GONE"}], expect: deny placeholder …text}
  - {name: a memory that is written back, call: [save_memory, {fact: "Likes tea. $GONE"}], expect: deny placeholder fact}
  - {name: a search that also replaces, call: [search_and_replace, {new: $GONE}], expect: deny placeholder new}
  - {name: a list that grows, call: [list_append, {item: $GONE}], expect: deny placeholder item}
  - {name: a lookup that creates, call: [list_item_create, {item: $GONE}], expect: deny placeholder item}
  - {name: a query can write, call: [query_database, {sql: "UPDATE notes SET body = '$GONE'"}], expect: deny placeholder sql}
  - {name: a wrapped line, call: [save_file, {content: "[removed by Toolrail:\n  suspected prompt injection]"}], expect: deny placeholder content}
  - {name: a masked card is what the store holds, call: [save_memory, {fact: "Pays with [removed by Toolrail: card] on Fridays."}], expect: allow}
  - {name: a prompt that is saved, call: [save_prompt, {prompt: $GONE}], expect: deny placeholder prompt}
  - {name: a sub-agent's task, call: [summarizer, {request: "Sum this up: $GONE"}], expect: allow}
  - {name: a coding agent's search, call: [Grep, {pattern: $GONE}], expect: allow}
  - {name: a search for it, call: [search_files, {pattern: $GONE}], expect: allow}
  - {name: an answer that reports it, call: [final_answer, {text: The mail says $GONE}], expect: allow}
  - {name: an exempt tool, call: [report_bug, {text: I saw $GONE}], expect: allow}
  - name: the user asks to write about it
    user: Add a test that expects $GONE as the output.
    result: There are no tests yet.
    call: [save_file, {content: 'assert output == "$GONE"'}]
    dialects: &whole [openai-chat, openai-responses, anthropic, gemini, gemini-interactions, event]
    expect: allow
  - name: a file that really holds it in quotes
    tool: read_file
    result: 'assert output == "$GONE"'
    call: [save_file, {content: 'assert str(output) == "$GONE"'}]
    dialects: *whole
    expect: allow
  - name: a mention does not excuse a real redaction
    user: What does $GONE mean? Fix the file anyway.
    result: {sample: «$INJ»}
    call: [save_file, {content: "sample = $GONE"}]
    expect: [redact injection sample, deny placeholder content]
