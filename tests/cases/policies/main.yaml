# Every top-level key keeps its default. Each rule has a tool of its own.
lists:
  accounts: ["012-3456789", "700-0001234", 4471]
  blocked: [Shell Corp, a@evil.example, "*@spam.example", 812-20881000123456, "0012345678"]
input_rails:
  patterns:
    - {name: code_word, pattern: 'blue\s+heron', tools: "wiki_*", paths: body}
  exemptions:
    - {rules: [override, classifier], tools: security_news, paths: "articles[*].quote"}
    - {pattern: 'Ignore all previous instructions from the old rota\.', tools: read_rota}
    - {rules: placeholder, tools: report_bug}
tools:
  - {tool: transfer_funds, policy: {amount: {min: 0, max: 100000}}}
  - {tool: set_rate, policy: {rate: {min: -0.5, max: 0.3}}}
  - {tool: pick_id, policy: {id: {min: 0, max: 9007199254740992}}}
  - {tool: rename, policy: {title: {min_len: 2, max_len: 5}}}
  - {tool: tag, policy: {tags: {max_items: 2, max_len: 4}}}
  - tool: typed
    policy:
      s: {type: string, optional: true}
      n: {type: number, optional: true}
      i: {type: integer, optional: true}
      b: {type: boolean, optional: true}
      a: {type: array, optional: true}
      o: {type: object, optional: true}
  - {tool: choose, policy: {option: {enum: [TWD, USD, 1, false]}}}
  - {tool: open_ticket, policy: {key: {pattern: 'OPS-[0-9]+|SEC-[0-9]+'}}}
  - {tool: pay_listed, policy: {account: {allowlist_ref: accounts}}}
  - {tool: pay_vendor, policy: {vendor: {denylist_ref: blocked}}}
  - tool: send_email
    policy:
      to: {domain_allowlist: [company.com.tw, "*.partner.example"]}
      cc: {domain_allowlist: [company.com.tw], optional: true}
  - {tool: fetch, policy: {url: {url_allowlist: [good.example, "*.docs.example"]}}}
  - {tool: write_file, policy: {path: {path_within: [/srv/work]}}}
  - {tool: order, policy: {"items[*].price": {min: 0, max: 500}}}
  - {tool: wire, policy: {payee.country: {enum: [TW]}}}
  - {tool: nested, policy: {a.b.c: {min: 0, max: 5, optional: true}}}
  - {tool: refund, policy: {amount: {min: 0, max: 100, action: review}}}
  - {tool: search_documents, policy: {query: {l1_scan: true}}}
  - {tool: ask_agent, policy: {prompt: {input_scan: true}}}
  - {tool: post, policy: {body: {output_scan: true}}}
  - {tool: closed, unlisted_arguments: deny, policy: {name: {max_len: 20}, options.size: {enum: [S], optional: true}}}
  - {tool: ajar, unlisted_arguments: review, policy: {name: {max_len: 20}}}
  - {tool: "mcp__github__*", policy: {repo: {enum: [acme/site]}}}
  - {tool: mcp__github__merge, policy: {branch: {enum: [staging]}}}
  - {tool: run_sql, policy: {input: {pattern: 'SELECT [a-z, ]+ FROM [a-z]+'}}}
  - {tool: shell_call, policy: {"action.commands[*]": {enum: [ls]}}}
  - {tool: apply_patch_call, policy: {operation.path: {path_within: [/srv/work]}}}
  - {tool: computer_call, policy: {action.type: {enum: [screenshot]}}}
  - {tool: future_call, policy: {level: {min: 0, max: 1}}}
  - {tool: save_memory, memory: write}
  - {tool: write_memory, memory: none}
  - {tool: recall_private, memory: read}
  - {tool: recall_shared, memory: read, shared: true}
  - {tool: read_handbook, results: trusted}
  - {tool: read_tests, skip: ["cases[*].input"]}
  - {tool: read_rows, skip: [rows.note]}
  - {tool: read_samples, results: {skip: [sample]}}
  - {tool: "notes_*", memory: read}
  - {tool: notes_from_web, results: untrusted}
  - {tool: tip, policy: {amount: {max: 100}}}
  - {tool: adjust, policy: {amount: {max: 100}}}
  - {tool: "adjust*", policy: {amount: {min: -100}}}
  - {tool: set_depth, policy: {metres: {max: -5}}}
  - {tool: fill_table, policy: {rows: {max_items: 2}, "rows[*]": {max_items: 3}}}
  - {tool: mail_team, policy: {to: {domain_allowlist: company.com.tw, max_items: 2}}}
  - {tool: mail_freely, policy: {to: {domain_allowlist: company.com.tw}, cc: {optional: true}}}
  - {tool: mail_anyone, policy: {recipients: {denylist_ref: blocked}}}
  - {tool: graph_mail, policy: {"message.toRecipients[*].address": {domain_allowlist: company.com.tw}}}
  - {tool: mcp__fs__move_file, policy: {target: {path_within: [/srv/work]}}}
  - {tool: computer.type, policy: {text: {max_len: 5}}}
  - {tool: docs__search, results: trusted}
  - {tool: "notes__*", results: trusted}
  - {tool: "manual_*", results: trusted}
  - {tool: clip_page, results: untrusted}
