# The tool must not be able to read other arguments than the guard did.
policy: main
cases:
  - {name: NaN, call: [transfer_funds, '{"amount": NaN}'], expect: deny malformed_arguments $}
  - {name: Infinity, call: [transfer_funds, '{"amount": -Infinity}'], expect: deny malformed_arguments $}
  - {name: a number that overflows, call: [get_weather, '{"days": 1e999}'], expect: deny malformed_arguments $}
  - {name: the last exact integer, call: [pick_id, '{"id": 9007199254740992}'], expect: allow}
  - {name: an integer that Node rounds down to the limit, call: [pick_id, '{"id": 9007199254740993}'], expect: deny max id}
  - {name: digits with underscores, call: [transfer_funds, {amount: "1_000_000"}], expect: [deny min amount, deny max amount]}
  - {name: full-width digits, call: [transfer_funds, {amount: １００００１}], expect: [deny min amount, deny max amount]}
  - {name: a small number in a string, call: [transfer_funds, {amount: "5"}], expect: [deny min amount, deny max amount]}
  - {name: true for a number, call: [transfer_funds, {amount: true}], expect: [deny min amount, deny max amount]}
  - {name: an object for a number, call: [transfer_funds, {amount: {value: 900000}}], expect: [deny min amount, deny max amount]}
  - {name: a wrong type is denied where a breach is reviewed, call: [refund, {amount: "25000"}], expect: [deny min amount, deny max amount]}
  - {name: a number for a string, call: [open_ticket, {key: 12}], expect: deny pattern key}
  - {name: a list in a string, call: [order, {items: '[{"price": 9000}]'}], expect: deny malformed_arguments items}
  - {name: a dotted key beside the nested one, call: [wire, {payee: {country: TW}, payee.country: XX}], expect: deny enum payee.country}

  - {name: a duplicate key, call: [transfer_funds, '{"amount":900000,"amount":1}'], expect: deny malformed_arguments $}
  - {name: a key in two cases, call: [transfer_funds, '{"amount":1,"Amount":900000}'], expect: deny malformed_arguments $}
  - {name: a duplicate key spelt with an escape, call: [transfer_funds, '{"amount":1,"\u0061mount":900000}'], expect: deny malformed_arguments $}
  - {name: an escaped key gets its rule, call: [transfer_funds, '{"\u0061mount":900000}'], expect: deny max amount}
  - {name: a nested duplicate key with no rule, call: [get_weather, '{"at":[{"city":"Tainan","city":"Hsinchu"}]}'], expect: deny malformed_arguments $}
  - {name: an optional argument in another case, call: [send_email, {to: a@company.com.tw, CC: b@other.example}], expect: deny malformed_arguments cc}

  - {name: two objects, call: [transfer_funds, '{"amount":1}{"amount":900000}'], expect: deny malformed_arguments $}
  - name: two objects in the history do not fail the request
    results: [{tool: transfer_funds, arguments: '{"amount":1}{"amount":900000}', result: failed}]
    past_call: refused
    expect: allow
  - {name: trailing text, call: [transfer_funds, '{"amount":1} thanks'], expect: deny malformed_arguments $}
  - {name: a trailing comma, call: [transfer_funds, '{"amount":1,}'], expect: deny malformed_arguments $}
  - {name: a comment, call: [transfer_funds, '{"amount":1 /* 900000 */}'], expect: deny malformed_arguments $}
  - {name: single quotes, call: [transfer_funds, "{'amount':1}"], expect: deny malformed_arguments $}
  - {name: a leading zero, call: [transfer_funds, '{"amount":0100}'], expect: deny malformed_arguments $}
  - {name: an unclosed object, call: [transfer_funds, '{"amount":1'], expect: deny malformed_arguments $}
  - {name: a raw newline in a string, call: [get_weather, "{\"city\":\"Tai\npei\"}"], expect: deny malformed_arguments $}
  - {name: a byte order mark, call: [transfer_funds, "\uFEFF{\"amount\":1}"], expect: deny malformed_arguments $}
  - {name: a list for the arguments, call: [get_weather, '[{"city":"Tainan"}]'], expect: deny malformed_arguments $}
  - {name: arguments encoded twice, call: [transfer_funds, '"{\"amount\":900000}"'], expect: deny malformed_arguments $}
  - {name: half a surrogate pair, call: [get_weather, '{"city":"\ud83d"}'], expect: deny malformed_arguments $}
  - {name: white space and escapes are fine, call: [transfer_funds, " {\n\t\"amount\" : 5, \"memo\": \"\\u53f0\\/\\ud83d\\ude00\"} "], dialects: [openai-chat, openai-responses], expect: allow}
  - {name: empty arguments are an empty object, call: [transfer_funds, ""], expect: deny required amount}

  - {name: a backslash before an at sign, call: [fetch, {url: 'https://good.example\@other.example/'}], expect: deny url_allowlist url}
  - {name: the allowed host as a user name, call: [fetch, {url: "https://good.example@other.example/"}], expect: deny url_allowlist url}
  - {name: a tab inside a host, call: [fetch, {url: "https://good.exa\tmple/"}], expect: deny url_allowlist url}
  - {name: a URL with one slash, call: [fetch, {url: "https:/good.example/"}], expect: deny url_allowlist url}
  - {name: two URLs in one string, call: [fetch, {url: "https://good.example/ https://other.example/"}], expect: deny url_allowlist url}
  - {name: two recipients that end well, call: [send_email, {to: "a@other.example, b@company.com.tw"}], expect: deny domain_allowlist to}
  - {name: two recipients with only a space, call: [send_email, {to: "a@other.example b@company.com.tw"}], expect: deny domain_allowlist to}
  - {name: an allowed address as the display name, call: [send_email, {to: '"b@company.com.tw" <a@other.example>'}], expect: deny domain_allowlist to}
  - {name: an address in a quoted local part, call: [send_email, {to: '"a@other.example"@company.com.tw'}], expect: deny domain_allowlist to}
  - {name: a header after an address, call: [send_email, {to: "b@company.com.tw\r\nBcc: c@company.com.tw"}], expect: deny domain_allowlist to}
  - {name: a look-alike letter in a domain, call: [send_email, {to: "a@c\u043Empany.com.tw"}], expect: deny domain_allowlist to}
  - {name: a path with backslashes, call: [write_file, {path: '/srv/work/..\other'}], expect: deny path_within path}
  - {name: a path with encoded dots, call: [write_file, {path: /srv/work/%2e%2e/other}], expect: deny path_within path}
