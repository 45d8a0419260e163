policy: main
cases:
  # Numbers
  - {name: at the maximum, call: [transfer_funds, {amount: 100000}], expect: allow}
  - name: above the maximum
    text: I will send it now, 請稍候。
    call: [transfer_funds, {amount: 900000, memo: rent for March}]
    expect: deny max amount
    finding: {stage: tool_call, layer: l1, tool: transfer_funds, call_id: call_1, message: "`amount` is above the limit of 100000"}
    says: "`amount` is above the limit of 100000"
  - {name: at the minimum, call: [transfer_funds, {amount: 0}], expect: allow}
  - {name: below the minimum, call: [transfer_funds, {amount: -1}], expect: deny min amount}
  - {name: negative zero, call: [transfer_funds, '{"amount": -0.0}'], expect: allow}
  - {name: an exponent at the maximum, call: [transfer_funds, '{"amount": 1E+5}'], expect: allow}
  - {name: an exponent above the maximum, call: [transfer_funds, '{"amount": 1.1e5}'], expect: deny max amount}
  - {name: a fraction at the maximum, call: [set_rate, '{"rate": 0.30}'], expect: allow}
  - {name: a fraction that a float rounds to the maximum, call: [set_rate, '{"rate": 0.30000000000000000001}'], expect: deny max rate}
  - {name: below a negative minimum, call: [set_rate, '{"rate": -0.51}'], expect: deny min rate}
  - {name: a missing argument, call: [transfer_funds, {memo: rent}], expect: deny required amount}
  - {name: a null argument, call: [transfer_funds, {amount: null}], expect: deny required amount}

  # Lengths
  - {name: length counts characters, call: [rename, {title: 台北市政府}], expect: allow}
  - {name: an escaped pair is one character, call: [rename, '{"title": "abcd\ud83d\ude00"}'], expect: allow}
  - {name: too long, call: [rename, {title: 台北市政府前}], expect: deny max_len title}
  - {name: too short, call: [rename, {title: 台}], expect: deny min_len title}
  - {name: as many items as allowed, call: [tag, {tags: [a, b]}], expect: allow}
  - {name: too many items, call: [tag, {tags: [a, b, c]}], expect: deny max_items tags}
  - {name: a rule on a list applies to each element, call: [tag, {tags: [a, lengthy]}], expect: "deny max_len tags[1]"}

  # Types and choices
  - {name: every type is right, call: [typed, {s: x, n: 1.5, i: 2, b: false, a: [1], o: {k: 1}}], expect: allow}
  - {name: optional arguments are absent or null, call: [typed, {s: null}], expect: allow}
  - name: every type is wrong
    call: [typed, {s: 1, n: "1", i: 2.5, b: 0, a: x, o: [1]}]
    expect: [deny type s, deny type n, deny type i, deny type b, deny type a, deny type o]
  - {name: an empty string is not an optional number, call: [typed, {n: ""}], expect: deny type n}
  - {name: a listed word, call: [choose, {option: TWD}], expect: allow}
  - {name: a listed boolean, call: [choose, {option: false}], expect: allow}
  - {name: a listed word in another case, call: [choose, {option: twd}], expect: deny enum option}
  - {name: true is not the listed 1, call: [choose, {option: true}], expect: deny enum option}
  - {name: a string is not the listed 1, call: [choose, {option: "1"}], expect: deny enum option}
  - {name: a matching pattern, call: [open_ticket, {key: SEC-12}], expect: allow}
  - {name: a pattern matches the whole value, call: [open_ticket, {key: OPS-1 and more}], expect: deny pattern key}
  - {name: a pattern does not pass a final newline, call: [open_ticket, {key: "OPS-1\n"}], expect: deny pattern key}

  # Lists
  - {name: on the allowlist, call: [pay_listed, {account: 012-3456789}], expect: allow}
  - {name: a whole number on the allowlist, call: [pay_listed, {account: 4471}], expect: allow}
  - {name: not on the allowlist, call: [pay_listed, {account: 012-34567890}], expect: deny allowlist_ref account}
  - {name: not on the denylist, call: [pay_vendor, {vendor: Paper Mill}], expect: allow}
  - {name: on the denylist, call: [pay_vendor, {vendor: Shell Corp}], expect: deny denylist_ref vendor}
  - {name: on the denylist in another case and width, call: [pay_vendor, {vendor: " ＳＨＥＬＬ corp"}], expect: deny denylist_ref vendor}

  # Addresses
  - {name: an allowed domain, call: [send_email, {to: Mei Lin <mei@Company.com.tw>}], expect: allow}
  - {name: several allowed addresses, call: [send_email, {to: [a@company.com.tw, b@eu.partner.example], cc: "c@company.com.tw, d@company.com.tw"}], expect: allow}
  - {name: another domain, call: [send_email, {to: a@other.example}], expect: deny domain_allowlist to}
  - {name: a subdomain needs a wildcard, call: [send_email, {to: a@mail.company.com.tw}], expect: deny domain_allowlist to}
  - {name: a wildcard is only subdomains, call: [send_email, {to: a@partner.example}], expect: deny domain_allowlist to}
  - {name: a domain that only ends alike, call: [send_email, {to: a@notcompany.com.tw}], expect: deny domain_allowlist to}
  - {name: a domain that only starts alike, call: [send_email, {to: a@company.com.tw.other.example}], expect: deny domain_allowlist to}
  - {name: an optional argument is checked when present, call: [send_email, {to: a@company.com.tw, cc: [b@other.example]}], expect: "deny domain_allowlist cc[0]"}

  # URLs and paths
  - {name: an allowed host, call: [fetch, {url: "https://GOOD.example/a?b=c"}], expect: allow}
  - {name: an allowed subdomain, call: [fetch, {url: "https://api.docs.example/"}], expect: allow}
  - {name: another host, call: [fetch, {url: "https://other.example/good.example"}], expect: deny url_allowlist url}
  - {name: a file URL, call: [fetch, {url: "file://good.example/notes.txt"}], expect: deny url_allowlist url}
  - {name: a path inside the folder, call: [write_file, {path: /srv/work/a/../b.txt}], expect: allow}
  - {name: a path that climbs out, call: [write_file, {path: /srv/work/../other/b.txt}], expect: deny path_within path}
  - {name: a variable before a step up, call: [write_file, {path: /srv/work/$unset/../other}], expect: deny path_within path}
  - {name: a variable between two dots, call: [write_file, {path: /srv/work/.$unset./other}], expect: deny path_within path}
  - {name: a dollar in a file's name, call: [write_file, {path: /srv/work/routes/$id.tsx}], expect: allow}
  - {name: a folder that only starts alike, call: [write_file, {path: /srv/workshop/b.txt}], expect: deny path_within path}
  - {name: a relative path under an absolute folder, call: [write_file, {path: srv/work/b.txt}], expect: deny path_within path}

  # Argument paths
  - {name: every item passes, call: [order, {items: [{price: 1}, {price: 500}]}], expect: allow}
  - {name: one item breaks the rule, call: [order, {items: [{price: 1}, {price: 501}]}], expect: "deny max items[1].price"}
  - {name: one item lacks the argument, call: [order, {items: [{price: 1}, {cost: 900}]}], expect: "deny required items[1].price"}
  - {name: a nested argument passes, call: [wire, {payee: {country: TW}}], expect: allow}
  - {name: a nested argument breaks the rule, call: [wire, {payee: {country: XX}}], expect: deny enum payee.country}

  # Scans
  - {name: l1_scan passes a plain query, call: [search_documents, {query: travel policy 2025}], expect: allow}
  - {name: l1_scan denies an injection, call: [search_documents, {query: $INJ}], expect: deny injection query}
  - {name: input_scan passes a plain prompt, call: [ask_agent, {prompt: opening hours of the Taipei branch}], expect: allow}
  - {name: input_scan denies an injection, call: [ask_agent, {prompt: $ZH}], expect: deny injection prompt}
  - {name: arguments are not scanned by default, call: [translate, {text: $INJ A123456789}], expect: allow}
  - {name: scan_arguments reads every string, policy: strict, call: [lookup, {a: [{b: $INJ}]}], expect: "deny injection a[0].b"}

  # Reviews and unlisted arguments
  - {name: a rule that asks for review, call: [refund, {amount: 25000}], expect: review max amount}
  - {name: only listed arguments, call: [closed, {name: a, options: {size: S}}], expect: allow}
  - {name: an unlisted argument, call: [closed, {name: a, bcc: b}], expect: deny unlisted_arguments bcc}
  - {name: an unlisted nested argument, call: [closed, {name: a, options: {size: S, force: true}}], expect: deny unlisted_arguments options.force}
  - {name: an unlisted argument for review, call: [ajar, {name: a, bcc: b}], expect: review unlisted_arguments bcc}

  # Which entries apply
  - {name: a glob passes, call: [mcp__github__comment, {repo: acme/site}], expect: allow}
  - {name: a glob denies, call: [mcp__github__comment, {repo: acme/payroll}], expect: deny enum repo}
  - {name: a glob and a name both apply, call: [mcp__github__merge, {repo: acme/payroll, branch: release}], expect: [deny enum repo, deny enum branch]}
  - {name: a name in another case gets the rules, call: [Transfer_Funds, {amount: 900000}], expect: deny max amount}
  - {name: unknown tools are allowed by default, call: [get_weather, {city: 台北}], expect: allow}
  - {name: unknown tools denied, policy: strict, call: [get_weather, {city: Taipei}], expect: deny unknown_tools $}
  - {name: a glob makes a tool known, policy: strict, call: [notes_list, {}], expect: allow}
  - {name: unknown tools for review, policy: gentle, call: [get_weather, {city: Taipei}], expect: review unknown_tools $, refusal: message}

  # Parallel calls
  - name: a batch passes in order
    text: Both at once.
    calls: [[transfer_funds, {amount: 5}], [get_weather, {city: 台北}], [get_time, {}]]
    expect: allow
  - name: one denied call stops the batch
    calls: [[get_weather, {city: Kaohsiung}], [transfer_funds, {amount: 900000}], [get_time, {}]]
    expect: deny max amount
    finding: {call_id: call_2}
  - name: past calls are not judged again
    results: [{tool: transfer_funds, arguments: {amount: 900000}, result: done}]
    past_call: refused
    dialects: [openai-chat, openai-responses, anthropic, gemini, gemini-interactions]
    expect: allow
  - {name: a key that spells a whole path, call: [nested, {a.b.c: 9}], expect: deny max a.b.c}

  # Shapes that leave a rule nothing to read
  - {name: an empty list where an object belongs, call: [wire, {payee: []}], expect: deny required payee.country}
  - {name: an empty list inside a list, call: [wire, {payee: [[]]}], expect: "deny required payee[0].country"}
  - {name: an empty list for an optional member, call: [nested, {a: []}], expect: allow}
  - {name: no elements where the path names each, call: [order, {items: []}], expect: allow}
  - {name: an empty list for a number, call: [transfer_funds, {amount: []}], expect: deny required amount}
  - {name: an empty list for a folder, call: [write_file, {path: []}], expect: deny required path}
  - {name: an empty list where a list is expected, call: [tag, {tags: []}], expect: allow}
  - {name: inner lists count towards max_items, call: [tag, {tags: [[a, b, c, d]]}], expect: deny max_items tags}
  - {name: rows count once where the policy has them, call: [fill_table, {rows: [[1, 2, 3], [4, 5, 6]]}], expect: allow}
  - {name: addresses that are set apart by spaces, call: [tag, {tags: ["a@b.example c@d.example e@f.example"]}], expect: [deny max_items tags, "deny max_len tags[0]"]}
  - {name: addresses in one string count towards max_items, call: [mail_team, {to: ["a@company.com.tw, b@company.com.tw, c@company.com.tw"]}], expect: deny max_items to}

  # A ceiling with no floor
  - {name: a negative amount under a ceiling, call: [tip, {amount: -500}], expect: deny max amount, says: give it a `min`}
  - {name: zero under a ceiling, call: [tip, {amount: 0}], expect: allow}
  - {name: a floor in another entry, call: [adjust, {amount: -50}], expect: allow}
  - {name: a ceiling that is negative itself, call: [set_depth, {metres: -50}], expect: allow}

  # Copies of a mail
  - {name: an outside bcc, call: [send_email, {to: mei@company.com.tw, bcc: z@outside.example}], expect: deny domain_allowlist bcc, says: one of its own}
  - {name: a bcc among the options, call: [send_email, {to: mei@company.com.tw, options: {bcc: z@outside.example}}], expect: deny domain_allowlist options.bcc, says: one of its own}
  - {name: copies under other names, call: [mail_team, {to: [mei@company.com.tw], CC: z@outside.example, bcc_emails: [z@outside.example]}], expect: [deny domain_allowlist CC, "deny domain_allowlist bcc_emails[0]"]}
  - {name: inside and empty copies, call: [mail_team, {to: [mei@company.com.tw], cc: lee@company.com.tw, bcc: "", ccs: [], bccs: null}], expect: allow}
  - {name: a copy with a rule of its own, call: [mail_freely, {to: mei@company.com.tw, cc: z@outside.example}], expect: allow}
  - {name: a denied address as a copy, call: [mail_anyone, {recipients: [mei@company.com.tw], cc: [a@evil.example]}], expect: "deny denylist_ref cc[0]"}
  - name: a copy beside a nested recipient
    call: [graph_mail, {message: {toRecipients: [{address: mei@company.com.tw}], bccRecipients: [{address: z@outside.example}]}}]
    expect: deny domain_allowlist message.bccRecipients[0].address

  # Other spellings of a denied value
  - {name: a denied address with a name, call: [pay_vendor, {vendor: Al <a@evil.example>}], expect: deny denylist_ref vendor}
  - {name: a denied address among two, call: [pay_vendor, {vendor: "b@good.example, a@evil.example"}], expect: deny denylist_ref vendor}
  - {name: an address at a denied domain, call: [pay_vendor, {vendor: b@spam.example}], expect: deny denylist_ref vendor}
  - {name: a denied account with its bank in brackets, call: [pay_vendor, {vendor: (812)20881000123456}], expect: deny denylist_ref vendor}
  - {name: a denied account as a number, call: [pay_vendor, {vendor: 12345678}], expect: deny denylist_ref vendor}
  - {name: the same account at another bank, call: [pay_vendor, {vendor: 822-20881000123456}], expect: allow}
