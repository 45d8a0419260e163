# One case for each kind of secret, as every host must judge it. The many samples of each rule are in
# guest/scan/data/secrets.yaml. Tokens are built from repeats, so no scanner takes them for real.
policy: main
cases:
  - {name: a token in a variable, call: [save_memory, {fact: "Set API_TOKEN=$(6*aB3d) first"}], expect: deny secret fact}
  - {name: a signing secret, call: [save_memory, {fact: "export JWT_SECRET=$(8*9f2c)"}], expect: deny secret fact}
  - {name: a password with a dollar sign, call: [save_memory, {fact: "Set DB_PASS=Tr0ub$4dor first"}], expect: deny secret fact}
  - {name: a token in a record, call: [save_memory, {token: "$(6*aB3d)"}], expect: deny secret token}
  - {name: a key in Go, call: [save_memory, {fact: 'apiKey := "$(6*aB3d)"'}], expect: deny secret fact}
  - {name: a password on a command line, call: [save_memory, {fact: deploy --password hunter22}], expect: deny secret fact}
  - {name: basic authentication, call: [save_memory, {fact: "Send Authorization: Basic bWVpOmh1bnRlcjIy"}], expect: deny secret fact}
  - {name: a database URL with a driver, call: [save_memory, {fact: "postgresql+asyncpg://app:hunter22@db/shop"}], expect: deny secret fact}
  - {name: a password in English, call: [save_memory, {fact: Her Wi-Fi password is sunshine88.}], expect: deny secret fact}
  - {name: a PIN in Chinese, call: [save_memory, {fact: 提款卡密碼 482913}], expect: deny secret fact}
  - {name: a password in a long field, call: [save_memory, {password: "hunter22$(600* )"}], expect: deny secret password}
  - {name: a Maestro card, call: [save_memory, {fact: Pays with 6759 1234 5678 9015}], expect: deny card fact}
  - {name: a RuPay card, call: [save_memory, {fact: Pays with 6070123456789017}], expect: deny card fact}
  - {name: a real token in a clone URL, call: [post, {body: "git clone https://x-access-token:ghs_$(9*aB3d)@git.example.com/acme/app.git"}], expect: deny secret body}

  - {name: a call in place of a password, call: [post, {body: password = base64.b64decode(blob)}], expect: allow}
  - {name: an attribute in place of a key, call: [post, {body: api_key = settings.s3_api_key}], expect: allow}
  - {name: a stand-in in a database URL, call: [post, {body: "postgres://user:password@localhost/shop"}], expect: allow}
  - {name: a variable in a clone URL, call: [post, {body: "git clone https://x-access-token:${GITHUB_TOKEN}@git.example.com/acme/app.git"}], expect: allow}
  - {name: a key of x's, call: [post, {body: "Use sk-$(48*x)"}], expect: allow}
  - {name: a PEM header with no key, call: [post, {body: "The file starts with $(5*-)BEGIN RSA PRIVATE KEY$(5*-) and is short."}], expect: allow}
  - {name: talk of passwords, call: [post, {body: "The password is required, and the token limit is 4096. 密碼至少要8碼。"}], expect: allow}
  - {name: keys that are no secrets, call: [post, {body: {cache_key: "$(8*9f2c)", next_page_token: "$(8*aB3d)"}}], expect: allow}

  - name: JSON in a sentence keeps its key
    policy: gentle
    call: [post, {body: 'It sent {"api_key": "«$(6*aB3d)→[removed by Toolrail: secret]»", "ttl": 60} back.'}]
    expect: redact secret body
  - name: a sentence goes on after a key that was cut short
    policy: gentle
    call: [post, {body: "It starts «$(5*-)BEGIN PRIVATE KEY$(5*-) $(16*aB3d)→[removed by Toolrail: secret]» and then stops, sadly."}]
    expect: redact secret body
  - name: an SSN keeps its label
    policy: gentle
    call: [post, {body: "Her SSN is «219099999→[removed by Toolrail: us_ssn]»."}]
    expect: redact us_ssn body
  - {name: a value that the field before it names, call: [save_memory, {env: [{name: DB_PASSWORD, value: Tr0ub4dor}]}], expect: "deny secret env[0].value"}
