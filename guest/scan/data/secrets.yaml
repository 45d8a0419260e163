# The rules that find secrets. docs/secrets.md explains them, and how to add one.
#
# The build checks this file and keeps only the keywords and patterns. `cargo test -p toolrail-scan`
# runs the samples, which are all model-written: each of `matches` must give exactly its secret, and
# none of `ignores` may give any, under any rule.
#
# keywords  A pattern is compiled only when one of them is seen. Case matters only under four bytes.
# pattern   The secret is the first group that takes part in the match, or else the whole match.
# check     What the secret must also pass: token (the default), random, password, basic or mnemonic.
#
# In a sample, «…» marks the secret, if that is not the whole. So that no sample is taken for a real
# token, the test fills in these:
#
# ‹alnum 20›     Twenty random characters. Also digits, hex, letters, base64, and lower and upper,
#                which include digits. Any other word is itself the alphabet: ‹x 8› is xxxxxxxx.
# ‹encoded a:b›  The base64 of a:b.
# ‹dashes›       Five hyphens.

formats:
  # Private keys, and credentials that a protocol or a command marks

  - name: private_key
    keywords: ['private key']
    pattern: '-{4,5} ?BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)? ?-{4,5}(?:(?:\s|\\+[rn])+[A-Z][\w-]+: [^\n\\]*)*(?:\s|\\+[rn]|["''+,#>])*[A-Za-z0-9+/]{20}(?:(?:[A-Za-z0-9+/=\s"'',#>]|\\+[rn/])*-{4,5} ?END [A-Z0-9 ]*-{4,5}|[A-Za-z0-9+/=]*(?:(?:\s|\\+[rn])+[A-Za-z0-9+/=]{20,})*(?:(?:\s|\\+[rn])+[A-Za-z0-9+/]+=+)?)'
    matches:
      - "‹dashes›BEGIN RSA PRIVATE KEY‹dashes›\n‹base64 64›\n‹base64 10›==\n‹dashes›END RSA PRIVATE KEY‹dashes›"
      - "Key «‹dashes›BEGIN EC PRIVATE KEY‹dashes›\nProc-Type: 4,ENCRYPTED\n\n‹base64 64›\n‹dashes›END EC PRIVATE KEY‹dashes›» ends."
      - 'It starts «‹dashes›BEGIN OPENSSH PRIVATE KEY‹dashes› ‹base64 70›» and then the paste was cut, sorry.'
      - 'Use {"pem": "«‹dashes›BEGIN PRIVATE KEY‹dashes›\n‹base64 64›\n‹dashes›END PRIVATE KEY‹dashes›»\n", "id": 7}'
      - "‹dashes›BEGIN PGP PRIVATE KEY BLOCK‹dashes›\n\n‹base64 64›\n=‹alnum 4›\n‹dashes›END PGP PRIVATE KEY BLOCK‹dashes›"
    ignores:
      - 'The file must start with ‹dashes›BEGIN RSA PRIVATE KEY‹dashes› and have no blank lines.'
      - '‹dashes›BEGIN PRIVATE KEY‹dashes›'
      - "‹dashes›BEGIN PRIVATE KEY‹dashes›\n...\n‹dashes›END PRIVATE KEY‹dashes›"
      - "‹dashes›BEGIN PRIVATE KEY‹dashes›\n‹X 64›\n‹dashes›END PRIVATE KEY‹dashes›"
      - "‹dashes›BEGIN PUBLIC KEY‹dashes›\n‹base64 64›\n‹dashes›END PUBLIC KEY‹dashes›"

  - name: encoded_private_key
    keywords: ['LS0tLS1CRUdJTi']
    pattern: 'LS0tLS1CRUdJTiB(?:QUklWQVRFIEtFWS|SU0EgUFJJVkFURSBLRVk|FQyBQUklWQVRFIEtFWS|PUEVOU1NIIFBSSVZBVEUgS0VZ)[A-Za-z0-9+/]{40,}=*'
    matches: ['LS0tLS1CRUdJTiBSU0EgUFJJVkFURSBLRVk‹base64 80›']
    ignores: ['LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0t‹base64 80›']

  - name: putty_key
    keywords: ['Private-Lines']
    pattern: 'Private-Lines: [0-9]+\s+([A-Za-z0-9+/]{20,}=*(?:\s+[A-Za-z0-9+/]{16,}=*)*)'
    matches: ["Here it is. Private-Lines: 1\n«‹base64 48›»\n"]
    ignores: ["Public-Lines: 1\n‹base64 48›"]

  - name: age
    keywords: ['AGE-SECRET-KEY-1']
    pattern: 'AGE-SECRET-KEY-1[0-9A-Z]{58}'
    matches: ['AGE-SECRET-KEY-1‹upper 58›']
    ignores: ['age1‹lower 58›']

  - name: jwt
    keywords: ['eyJ']
    pattern: 'eyJ[\w-]{8,}\.(?:ey[\w-]{8,}=*\.[\w-]{8,}|[\w-]*\.[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,})'
    matches: ['eyJ‹alnum 17›.eyJ‹alnum 40›.‹alnum 43›']
    ignores: ['eyJhbGciOi...', 'eyJ‹alnum 40›']

  - name: url_password
    keywords: ['://']
    pattern: '://[^\s:/"''<>\[\\]*:([^\s/"\\]+|[0-9]*[A-Za-z+][A-Za-z0-9+/=]+)@[\w\[$({/.-]'
    check: password
    matches:
      - 'postgresql+asyncpg://app:«‹alnum 12›»@db.example/shop'
      - 'redis://:«hunter2»@cache:6379'
      - 'mysql://root:«pa$$w0rd»@localhost/app'
      - 'amqp://svc:«p@ss-W0rd»@mq.example'
      - 'https://ci:«‹alnum 20›»@git.example/app.git'
      - 'mongodb+srv://app:«marmalade»@cluster.example'
      - 'postgres://app:«$ecr3t!x»@db'
      - 'smtp://mei@corp.example:«hunter22»@smtp.example'
    ignores:
      - 'postgres://user:password@localhost/db'
      - 'postgres://postgres:postgres@db:5432'
      - 'https://x-access-token:${GITHUB_TOKEN}@git.example/app.git'
      - 'mysql://root:$DB_PASS@db'
      - 'redis://:<password>@cache'
      - 'amqp://{user}:{secret}@mq'
      - 'postgres://app:****@db'
      - 'http://localhost:8080/users/@me'
      - 'ssh://git@git.example:22/app'
      - 'postgres://%s:%s@%s/db'

  - name: url_token
    keywords: ['http://', 'https://']
    pattern: 'https?://([\w-]{20,})(?::(?:x-oauth-basic)?)?@\w'
    check: random
    matches: ['https://«‹hex 40›»@git.example/app.git']
    ignores: ['https://continuous-integration-user@git.example/app.git']

  - name: driver_address
    keywords: ['@tcp(', 'jdbc:oracle']
    pattern: '\w+:([^\s:"'']+)@tcp\(|jdbc:oracle:\w+:\w+/([^\s@"'']+)@'
    check: password
    matches: ['Use app:«hunter22»@tcp(db:3306)/shop', 'jdbc:oracle:thin:app/«Tr0ub4dor»@db:1521']
    ignores: ['user:password@tcp(localhost:3306)/db']

  - name: basic_auth
    keywords: ['basic ', 'auth"', 'auth:', 'auth=']
    pattern: '(?i)(?:basic +|auth\\*"?[:=] *\\*"?)([A-Za-z0-9+/]{8,}=*)'
    check: basic
    matches: ['Authorization: Basic «‹encoded mei:hunter2›»', 'Use {"auth": "«‹encoded ci:Tr0ub4dor›»"}']
    ignores:
      - 'Authorization: Basic ‹encoded user:password›'
      - 'Basic authentication is on.'
      - 'Authorization: Basic ${CREDENTIALS}'

  - name: bearer
    keywords: ['bearer ']
    pattern: '(?i)bearer +([\w.+/\x7e|-]{15,}[\w+/]=*)'
    check: random
    matches: ['curl -H "Authorization: Bearer «‹alnum 32›»"', 'Send bearer «‹hex 40›».']
    ignores:
      - 'Authorization: Bearer $TOKEN'
      - 'Bearer YOUR_ACCESS_TOKEN_HERE'
      - 'bearer authentication/authorization'

  - name: session_cookie
    keywords: ['session', 'sessid', '.sid=']
    pattern: '(?i)(?:cookie:[^\n]*?\b\w*(?:session(?:_?id)?|sid)|phpsessid|jsessionid|connect\.sid)=([\w.%+/-]{16,}=*)'
    check: random
    matches: ['Cookie: theme=dark; sessionid=«‹lower 32›»; lang=en', 'PHPSESSID=«‹lower 26›»']
    ignores: ['Cookie: session=<id>', 'session=‹hex 8›-‹hex 4›-‹hex 4›-‹hex 4›-‹hex 12›']

  - name: command_login
    keywords: ['curl ', 'http ', 'https ']
    pattern: '(?:curl|https?)\b(?: (?:[^\n|;]|\\\n)*?)? (?:-[a-zA-Z]*u|-a|--user|--proxy-user|--auth)[ =]?["'']?[^\s:"'']+:([^\s"''`\\]+)'
    check: password
    matches:
      - 'curl -s -u admin:«hunter22» https://ci.example'
      - "curl https://ci.example \\\n  --user 'mei:«Tr0ub4dor&3»'"
    ignores:
      - 'curl -u user:password https://ci.example'
      - 'curl -u "$USER:$TOKEN" https://ci.example'
      - 'docker run -u 1000:1000 app'

  - name: command_password
    keywords: ['mysql', 'mariadb', 'sshpass', 'login ', 'redis-cli', 'mongo', 'sqlcmd', 'mosquitto_']
    pattern: '(?:(?:mysql|mariadb)\w*(?: (?:[^\n|;&]|\\\n)*?)? -p|(?:sshpass|(?:docker|podman|az|oc|registry) login|mongo(?:sh|dump|restore)?)(?: (?:[^\n|;&]|\\\n)*?)? -p ?|redis-cli(?: (?:[^\n|;&]|\\\n)*?)? -a |(?:sqlcmd|mosquitto_\w+)(?: (?:[^\n|;&]|\\\n)*?)? -P ?)["'']?([^\s"''`\\]+)'
    check: password
    matches:
      - 'mysql -u root -p«hunter22» shop'
      - 'sshpass -p ''«Tr0ub4dor»'' ssh db'
      - 'docker login -u ci -p «‹alnum 16›» registry.example'
      - 'redis-cli -h cache -a «marmalade» ping'
    ignores:
      - 'mysql -u root -p shop'
      - 'docker run --name mysql -p 3306:3306 mysql'
      - 'docker run --name mongo -p 27017:27017 mongo'
      - 'docker login -u ci -p "$TOKEN"'

  - name: netrc
    keywords: ['machine ']
    pattern: 'machine +\S+\s+login +\S+\s+password +([^\s"\\]+)'
    check: password
    matches: ['machine git.example login mei password «marmalade»']
    ignores: ['machine git.example login mei password <token>']

  - name: pgpass
    keywords: [':5432:']
    pattern: ':5432:[\w*-]+:[\w*-]+:([^\s"\\]+)'
    check: password
    matches: ['db.example:5432:shop:app:«hunter22»']
    ignores: ['localhost:5432:db:user:password']

  - name: sql_password
    keywords: ['identified ', 'password ''']
    pattern: '(?:IDENTIFIED (?:WITH \w+ )?BY|(?i:(?:user|to) \S+ identified (?:with \w+ )?by|(?:with|encrypted|login) password)) +''([^\s'']+)'''
    check: password
    matches:
      - 'CREATE USER app IDENTIFIED BY ''«marmalade»'';'
      - 'ALTER ROLE app WITH PASSWORD ''«marmalade»'';'
    ignores: ['CREATE USER app IDENTIFIED BY ''password'';', 'It is the table identified by ''customers''.']

  - name: login_call
    keywords: ['auth(', 'auth=(', 'auth = (', 'login(', 'credential(', 'credentials(']
    pattern: '\w*(?i:auth(?: ?= ?)?|login|credentials?)\(["''][^\s"'']+["''], *["'']([^\s"'']+)["'']\)'
    check: password
    matches:
      - 'r = get(url, auth=("mei", "«hunter22»"))'
      - 'Then smtp.login("mei@mail.example", "«Tr0ub4dor»") works.'
    ignores: ['r = get(url, auth=("user", "pass"))']

  - name: login_pair
    keywords: ['login', 'credentials', 'creds', 'password', '帳密', '账密', '帐密', '密碼', '密码']
    pattern: '(?i)(?:(?:login|credentials|creds|user(?:name)? ?(?:/|and) ?password)(?: for(?: [\w.-]+){1,3}?)?(?: is| are|:)|(?:帳密|账密|帐密|(?:帳號|账号|帐号)[/ ]?(?:密碼|密码))(?:是|為|为|:)*) *[\w.@-]+(?: ?/ ?|:| and )([A-Za-z!#$%&*@^_+-]*[0-9][\w!#$%&*@^+-]{3,}|[A-Za-z!#$%&*@^_+-]{5,}[0-9][\w!#$%&*@^+-]*)'
    check: password
    matches: ['The login is admin / «hunter22».', '路由器帳密是 admin/«Tr0ub4dor»，別外傳']
    ignores: ['The login is SSO/OAuth2.', 'credentials: username/password']

  - name: password_first
    keywords: ['s my ', 's the ', 's our ', 'for my ', '是我的']
    pattern: '(?i)([A-Za-z!#$%&*@^_+-]*[0-9][\w!#$%&*@^+-]{3,}|[A-Za-z!#$%&*@^_+-]{5,}[0-9][\w!#$%&*@^+-]*)["''`]?(?: (?:is|as|for) (?:my|the|our)(?: [\w-]+){0,2} (?:password|passcode|pin)(?:[.,;!]|$| for | to )| ?是我的[\x80-\xff]{0,12}(?:密碼|密码))'
    check: password
    matches: ['«hunter22» is my Wi-Fi password.', 'Use «4821» as the PIN.', '«482913»是我的提款卡密碼']
    ignores: ['1Password is my password manager.', 'Argon2id is the password hash.']

  - name: recovery_phrase
    keywords: ['seed phrase', 'seed_phrase', 'recovery phrase', 'mnemonic', '助記詞', '助记词']
    pattern: '(?i:seed[ _]phrase|recovery phrase|mnemonic|助記詞|助记词)(?: is|是|為|为)?[\s:="'']*([a-z]{3,8}(?: [a-z]{3,8}){11,23})'
    check: mnemonic
    matches:
      - 'My seed phrase is «ripple lantern oyster cabin velvet orbit mango thunder pencil walnut harbor ginger».'
    ignores: ['The seed phrase must never leave the device and you should keep that copy offline too']

  # Clouds and hosting

  - name: aws_access_key
    keywords: ['AKIA', 'ASIA', 'ABIA', 'ACCA', 'A3T']
    pattern: '(?:AKIA|ASIA|ABIA|ACCA|A3T[A-Z0-9])[A-Z0-9]{16}\b'
    matches: ['AKIA‹upper 16›', 'AKIAIOSFODNN7EXAMPLE', '金鑰«ASIA‹upper 16›»請保管']
    ignores: ['AKIAI44QH8DHBEXAMPLE', 'AKIA‹X 16›']

  - name: aws_bedrock
    keywords: ['ABSK', 'bedrock-api-key-']
    pattern: '(?:ABSK|bedrock-api-key-)[A-Za-z0-9+/]{60,}=*'
    matches: ['ABSK‹base64 110›']
    ignores: ['bedrock-api-key-name']

  - name: google_api_key
    keywords: ['AIza']
    pattern: 'AIza[\w-]{35}'
    matches: ['AIza‹alnum 35›']
    ignores: ['AIza‹x 35›']

  - name: google_oauth
    keywords: ['ya29.', 'GOCSPX-', '1//0']
    pattern: 'ya29\.[\w.-]{19,}\w|GOCSPX-[\w-]{20,}|1//0[\w-]{40,}'
    matches: ['ya29.‹alnum 80›', 'GOCSPX-‹alnum 28›', '1//0‹alnum 60›']
    ignores: ['‹digits 12›-‹lower 32›.apps.googleusercontent.com']

  - name: firebase_messaging
    keywords: [':APA91b']
    pattern: 'AAAA[\w-]{7}:APA91b[\w-]{100,}'
    matches: ['AAAA‹alnum 7›:APA91b‹alnum 134›']
    ignores: ['AAAA‹alnum 7›:APA91b']

  - name: azure_client_secret
    keywords: ['Q~']
    pattern: '[\w.\x7e-]{3}[0-9]Q\x7e[\w.\x7e-]{31,34}'
    matches: ['‹alnum 3›8Q~‹alnum 34›']
    ignores: ['abc8Q~short']

  - name: azure_key
    keywords: ['JQQJ99']
    pattern: '[A-Za-z0-9]{52}JQQJ99[A-Za-z0-9]{18,30}=*'
    matches: ['‹alnum 52›JQQJ99‹alnum 26›']
    ignores: ['JQQJ99']

  - name: azure_shared_signature
    keywords: ['sig=']
    pattern: '[?&;]sig=([A-Za-z0-9%+/]{42,}(?:%3[dD]|=))'
    matches: ['sv=2024-11-04&sp=rw&sig=«‹alnum 43›%3D»']
    ignores: ['sv=2024-11-04&sig=<signature>']

  - name: alibaba_cloud
    keywords: ['LTAI']
    pattern: 'LTAI[A-Za-z0-9]{12,20}\b'
    matches: ['LTAI‹alnum 20›']
    ignores: ['LTAI‹x 20›']

  - name: tencent_cloud
    keywords: ['AKID']
    pattern: 'AKID[A-Za-z0-9]{32}\b'
    matches: ['AKID‹alnum 32›']
    ignores: ['AKID‹x 32›']

  - name: yandex_cloud
    keywords: ['AQVN']
    pattern: 'AQVN[\w-]{35,38}'
    matches: ['AQVN‹alnum 36›']
    ignores: ['AQVN‹x 36›']

  - name: digitalocean
    keywords: ['_v1_']
    pattern: 'do[opr]_v1_[0-9a-f]{64}'
    matches: ['dop_v1_‹hex 64›']
    ignores: ['dop_v1_‹x 64›']

  - name: cloudflare
    keywords: ['v1.0-', 'cfut_', 'cfat_', 'cfk_']
    pattern: 'v1\.0-[0-9a-f]{24}-[0-9a-f]{100,}|cf(?:ut|at|k)_[A-Za-z0-9]{40,}'
    matches: ['v1.0-‹hex 24›-‹hex 146›', 'cfut_‹alnum 48›']
    ignores: ['v1.0-‹x 24›-‹x 146›']

  - name: heroku
    keywords: ['HRKU-']
    pattern: 'HRKU-[\w-]{36,}'
    matches: ['HRKU-AA‹alnum 58›']
    ignores: ['HRKU-AA‹x 58›']

  - name: fly
    keywords: ['fo1_', 'fm1r_', 'fm1a_', 'fm2_']
    pattern: 'fo1_[\w-]{43}|fm(?:1[ar]|2)_[A-Za-z0-9+/]{80,}=*'
    matches: ['fo1_‹alnum 43›', 'fm2_‹base64 120›']
    ignores: ['fo1_‹x 43›']

  - name: vercel
    keywords: ['vcp_', 'vck_', 'vci_', 'vercel_blob_rw_']
    pattern: 'vc[pki]_[A-Za-z0-9]{40,}|vercel_blob_rw_\w{30,}'
    matches: ['vcp_‹alnum 56›', 'vercel_blob_rw_‹alnum 16›_‹alnum 30›']
    ignores: ['vcp_‹x 56›']

  - name: netlify
    keywords: ['nfp_']
    pattern: 'nfp_[A-Za-z0-9]{36,}'
    matches: ['nfp_‹alnum 36›']
    ignores: ['nfp_‹x 36›']

  - name: render
    keywords: ['rnd_']
    pattern: 'rnd_[A-Za-z0-9]{24,}'
    check: random
    matches: ['rnd_‹alnum 28›']
    ignores: ['rnd_‹x 28›']

  - name: scalingo
    keywords: ['tk-us-']
    pattern: 'tk-us-[\w-]{48}'
    matches: ['tk-us-‹alnum 48›']
    ignores: ['tk-us-‹x 48›']

  - name: openshift
    keywords: ['sha256~']
    pattern: 'sha256\x7e[\w-]{43}'
    matches: ['sha256~‹alnum 43›']
    ignores: ['sha256~‹x 43›']

  - name: tailscale
    keywords: ['tskey-']
    pattern: 'tskey-[a-z]+-[A-Za-z0-9]{8,}-[A-Za-z0-9]{20,}'
    matches: ['tskey-auth-‹alnum 12›-‹alnum 32›']
    ignores: ['tskey-auth-‹x 12›-‹x 32›']

  # Source hosting, CI and deployment

  - name: github
    keywords: ['ghp_', 'gho_', 'ghu_', 'ghs_', 'ghr_', 'github_pat_']
    pattern: 'gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}'
    matches: ['ghp_‹alnum 36›', 'github_pat_‹alnum 22›_‹alnum 59›', 'first line\n«ghs_‹alnum 36›»']
    ignores: ['ghp_‹x 36›', 'github_pat_your_personal_access_token_goes_here']

  - name: gitlab
    keywords:
      - 'glpat-'
      - 'gldt-'
      - 'glrt-'
      - 'glptt-'
      - 'glcbt-'
      - 'glft-'
      - 'glimt-'
      - 'gloas-'
      - 'glsoat-'
      - 'glagent-'
      - 'glffct-'
      - 'GR1348941'
    pattern: '(?:gl(?:pat|dt|rt|ptt|cbt|ft|imt|oas|soat|agent|ffct)-|GR1348941)[\w-]{20,}(?:\.[0-9a-z]{2}\.?[0-9a-z]{7,9})?'
    matches: ['glpat-‹alnum 20›', 'glrt-‹alnum 20›', 'GR1348941‹alnum 20›']
    ignores: ['glpat-‹x 20›']

  - name: atlassian
    keywords: ['ATATT', 'ATCTT', 'ATBB']
    pattern: 'AT[AC]TT3[\w=-]{60,}|ATBB\w{28,}'
    matches: ['ATATT3‹alnum 186›', 'ATBB‹alnum 32›']
    ignores: ['ATATT3‹x 186›']

  - name: sourcegraph
    keywords: ['sgp_']
    pattern: 'sgp_(?:\w{5,16}_)?[0-9a-f]{40}'
    matches: ['sgp_‹hex 16›_‹hex 40›']
    ignores: ['sgp_‹x 16›_‹x 40›']

  - name: circleci
    keywords: ['CCIPAT_', 'CCIPRJ_']
    pattern: 'CCIP(?:AT|RJ)_\w{40,}'
    matches: ['CCIPAT_‹alnum 22›_‹hex 40›']
    ignores: ['CCIPAT_‹x 22›_‹x 40›']

  - name: buildkite
    keywords: ['bkua_', 'bkct_']
    pattern: 'bk(?:ua|ct)_[A-Za-z0-9]{40,}'
    matches: ['bkua_‹hex 40›']
    ignores: ['bkua_‹x 40›']

  - name: harness
    keywords: ['pat.', 'sat.']
    pattern: '[ps]at\.[\w-]{22}\.[A-Za-z0-9]{24}\.[A-Za-z0-9]{20}'
    matches: ['pat.‹alnum 22›.‹hex 24›.‹alnum 20›']
    ignores: ['pat.‹x 22›.‹x 24›.‹x 20›']

  - name: sonarqube
    keywords: ['squ_', 'sqp_', 'sqa_']
    pattern: 'sq[upa]_[A-Za-z0-9]{40}'
    matches: ['squ_‹hex 40›']
    ignores: ['squ_‹x 40›']

  - name: terraform
    keywords: ['.atlasv1.']
    pattern: '[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{60,}'
    matches: ['‹alnum 14›.atlasv1.‹alnum 67›']
    ignores: ['‹x 14›.atlasv1.‹x 67›']

  - name: pulumi
    keywords: ['pul-']
    pattern: 'pul-[0-9a-f]{40}'
    matches: ['pul-‹hex 40›']
    ignores: ['pul-‹x 40›']

  - name: octopus
    keywords: ['API-']
    pattern: 'API-[A-Z0-9]{26,32}\b'
    check: random
    matches: ['API-‹upper 29›']
    ignores: ['API-‹x 29›']

  - name: infracost
    keywords: ['ico-']
    pattern: 'ico-[A-Za-z0-9]{32}\b'
    matches: ['ico-‹alnum 32›']
    ignores: ['ico-‹x 32›']

  - name: prefect
    keywords: ['pnu_', 'pnb_']
    pattern: 'pn[ub]_[A-Za-z0-9]{36}'
    matches: ['pnu_‹alnum 36›']
    ignores: ['pnu_‹x 36›']

  # Package registries

  - name: npm
    keywords: ['npm_']
    pattern: 'npm_[A-Za-z0-9]{30,}'
    matches: ['npm_‹alnum 36›']
    ignores: ['npm_‹x 36›', 'npm_config_registry']

  - name: pypi
    keywords: ['pypi-Ag']
    pattern: 'pypi-Ag[\w-]{40,}'
    matches: ['pypi-AgEIcHlwaS5vcmc‹alnum 70›']
    ignores: ['pypi-AgE...']

  - name: rubygems
    keywords: ['rubygems_']
    pattern: 'rubygems_[0-9a-f]{48}'
    matches: ['rubygems_‹hex 48›']
    ignores: ['rubygems_‹x 48›']

  - name: nuget
    keywords: ['oy2']
    pattern: 'oy2[a-z0-9]{43}\b'
    matches: ['oy2‹lower 43›']
    ignores: ['oy2‹x 43›']

  - name: crates_io
    keywords: ['cio']
    pattern: 'cio[A-Za-z0-9]{32}\b'
    check: random
    matches: ['cio‹alnum 32›']
    ignores: ['cio‹x 32›']

  - name: docker_hub
    keywords: ['dckr_']
    pattern: 'dckr_[po]at_[\w-]{27,}'
    matches: ['dckr_pat_‹alnum 27›']
    ignores: ['dckr_pat_‹x 27›']

  - name: jfrog
    keywords: ['AKCp', 'cmVmdGtu']
    pattern: 'AKCp[A-Za-z0-9]{69}|cmVmdGtu[A-Za-z0-9]{56}'
    matches: ['AKCp‹alnum 69›', 'cmVmdGtu‹alnum 56›']
    ignores: ['AKCp‹x 69›']

  - name: clojars
    keywords: ['CLOJARS_']
    pattern: 'CLOJARS_[A-Za-z0-9]{60}'
    matches: ['CLOJARS_‹hex 60›']
    ignores: ['CLOJARS_‹x 60›']

  # AI providers

  - name: openai_and_anthropic
    keywords: ['sk-']
    pattern: 'sk-(?:proj|ant|svcacct|admin|or|lf|None)-[\w-]{20,}'
    matches: ['sk-proj-‹alnum 120›', 'sk-ant-api03-‹alnum 93›AA', 'sk-or-v1-‹hex 64›']
    ignores:
      - 'sk-proj-‹x 48›'
      - 'sk-ant-api03-your-key-goes-right-here'
      - 'risk-or-reward-analysis-for-the-quarter'

  - name: sk_prefix
    keywords: ['sk-', 'sk_']
    pattern: 'sk[-_][\w-]{20,}'
    check: random
    matches: ['sk-‹alnum 48›', 'DeepSeek gave me «sk-‹hex 32›».', 'sk_‹hex 48›']
    ignores:
      - 'sk-‹x 48›'
      - 'sk-learn-compatible-estimator-wrapper'
      - 'task-‹hex 32›'
      - 'sk_buff_head_init_with_lock'

  - name: hugging_face
    keywords: ['hf_', 'api_org_']
    pattern: '(?:hf|api_org)_[A-Za-z0-9]{30,}'
    matches: ['hf_‹letters 34›']
    ignores: ['hf_‹x 34›', 'hf_hub_download']

  - name: groq
    keywords: ['gsk_']
    pattern: 'gsk_[A-Za-z0-9]{48,}'
    matches: ['gsk_‹alnum 52›']
    ignores: ['gsk_‹x 52›']

  - name: xai
    keywords: ['xai-']
    pattern: 'xai-[A-Za-z0-9]{60,}'
    matches: ['xai-‹alnum 80›']
    ignores: ['xai-‹x 80›']

  - name: perplexity
    keywords: ['pplx-']
    pattern: 'pplx-[A-Za-z0-9]{40,}'
    matches: ['pplx-‹alnum 48›']
    ignores: ['pplx-‹x 48›']

  - name: replicate
    keywords: ['r8_']
    pattern: 'r8_[A-Za-z0-9]{37}'
    matches: ['r8_‹alnum 37›']
    ignores: ['r8_‹x 37›']

  - name: together
    keywords: ['tgp_v1_']
    pattern: 'tgp_v1_[\w-]{40,}'
    matches: ['tgp_v1_‹alnum 43›']
    ignores: ['tgp_v1_‹x 43›']

  - name: fireworks
    keywords: ['fw_']
    pattern: 'fw_[A-Za-z0-9]{22,}'
    check: random
    matches: ['fw_‹alnum 24›']
    ignores: ['fw_‹x 24›']

  - name: cerebras
    keywords: ['csk-']
    pattern: 'csk-[a-z0-9]{40,}'
    matches: ['csk-‹lower 48›']
    ignores: ['csk-‹x 48›']

  - name: nvidia
    keywords: ['nvapi-']
    pattern: 'nvapi-[\w-]{60,}'
    matches: ['nvapi-‹alnum 64›']
    ignores: ['nvapi-‹x 64›']

  - name: langsmith
    keywords: ['lsv2_']
    pattern: 'lsv2_(?:pt|sk)_[0-9a-f]{32}_[0-9a-f]{10}'
    matches: ['lsv2_pt_‹hex 32›_‹hex 10›']
    ignores: ['lsv2_pt_‹x 32›_‹x 10›']

  - name: pinecone
    keywords: ['pcsk_']
    pattern: 'pcsk_\w{50,}'
    matches: ['pcsk_‹alnum 6›_‹alnum 63›']
    ignores: ['pcsk_‹x 6›_‹x 63›']

  - name: tavily
    keywords: ['tvly-']
    pattern: 'tvly-(?:[a-z]+-)?[A-Za-z0-9]{30,}'
    matches: ['tvly-dev-‹alnum 32›']
    ignores: ['tvly-dev-‹x 32›']

  - name: jina
    keywords: ['jina_']
    pattern: 'jina_[0-9a-f]{32}[\w-]{20,}'
    matches: ['jina_‹hex 32›‹alnum 28›']
    ignores: ['jina_‹x 32›‹x 28›']

  - name: weights_and_biases
    keywords: ['wandb_v1_']
    pattern: 'wandb_v1_\w{60,}'
    matches: ['wandb_v1_‹alnum 77›']
    ignores: ['wandb_v1_‹x 77›']

  # Payments and commerce

  - name: stripe
    keywords: ['k_live_', 'k_test_', 'k_prod_', 'whsec_']
    pattern: '[sr]k_(?:live|test|prod)_[A-Za-z0-9]{10,}|whsec_[A-Za-z0-9+/]{16,}=*'
    matches: ['sk_live_‹alnum 24›', 'rk_test_‹alnum 99›', 'whsec_‹alnum 32›']
    ignores: ['sk_live_‹x 24›', 'pk_live_‹alnum 24›']

  - name: square
    keywords: ['sq0atp-', 'sq0csp-', 'EAAA']
    pattern: 'sq0(?:atp|csp)-[\w-]{22,}|EAAA[\w-]{60}\b'
    matches: ['sq0atp-‹alnum 22›', 'EAAA‹alnum 60›']
    ignores: ['sq0atp-‹x 22›']

  - name: braintree
    keywords: ['access_token$']
    pattern: 'access_token\$(?:production|sandbox)\$[a-z0-9]{16}\$[0-9a-f]{32}'
    matches: ['access_token$production$‹lower 16›$‹hex 32›']
    ignores: ['access_token$production$‹x 16›$‹x 32›']

  - name: plaid
    keywords: ['access-production-', 'access-sandbox-', 'access-development-']
    pattern: 'access-(?:production|sandbox|development)-[0-9a-f]{8}-[0-9a-f-]{27}'
    matches: ['access-production-‹hex 8›-‹hex 4›-‹hex 4›-‹hex 4›-‹hex 12›']
    ignores: ['access-production-‹x 8›-‹x 4›-‹x 4›-‹x 4›-‹x 12›']

  - name: shopify
    keywords: ['shpat_', 'shpca_', 'shppa_', 'shpss_']
    pattern: 'shp(?:at|ca|pa|ss)_[0-9a-fA-F]{32}'
    matches: ['shpat_‹hex 32›']
    ignores: ['shpat_‹x 32›']

  - name: flutterwave
    keywords: ['FLWSECK']
    pattern: 'FLWSECK(?:_TEST)?-?[0-9a-h]{12,32}(?:-X)?'
    matches: ['FLWSECK_TEST-‹hex 32›-X']
    ignores: ['FLWSECK_TEST-‹x 32›-X']

  - name: easypost
    keywords: ['EZAK', 'EZTK']
    pattern: 'EZ[AT]K[A-Za-z0-9]{54}'
    matches: ['EZAK‹alnum 54›']
    ignores: ['EZAK‹x 54›']

  - name: shippo
    keywords: ['shippo_']
    pattern: 'shippo_(?:live|test)_[0-9a-f]{40}'
    matches: ['shippo_live_‹hex 40›']
    ignores: ['shippo_live_‹x 40›']

  - name: duffel
    keywords: ['duffel_']
    pattern: 'duffel_(?:live|test)_[\w=-]{43}'
    matches: ['duffel_live_‹alnum 43›']
    ignores: ['duffel_live_‹x 43›']

  # Messaging and mail

  - name: slack
    keywords: ['xox', 'xapp-']
    pattern: '(?:xoxe\.)?(?:xox[abcdeoprs]|xapp)-[0-9][A-Za-z0-9-]{9,}'
    matches: ['xoxb-‹digits 12›-‹digits 13›-‹alnum 24›', 'xapp-1-‹upper 11›-‹digits 13›-‹hex 64›']
    ignores: ['xoxb-your-bot-token', 'xoxb-‹x 24›']

  - name: slack_webhook
    keywords: ['hooks.slack.com']
    pattern: 'hooks\.slack\.com/(?:services|workflows|triggers)/(\w+/\w+/[\w/]{16,})'
    matches: ['https://hooks.slack.com/services/«T‹upper 8›/B‹upper 8›/‹alnum 24›»']
    ignores: ['https://hooks.slack.com/services/T00000000/B00000000/‹X 24›']

  - name: discord_webhook
    keywords: ['/api/webhooks/']
    pattern: '/api/webhooks/[0-9]{17,20}/([\w-]{60,})'
    matches: ['https://discord.com/api/webhooks/‹digits 18›/«‹alnum 68›»']
    ignores: ['https://discord.com/api/webhooks/ID/TOKEN']

  - name: discord_bot
    keywords: ['.G', '.X', '.Y', '.Z']
    pattern: '[MNO][\w-]{23,27}\.[GXYZ][\w-]{5}\.[\w-]{27,40}'
    check: random
    matches: ['M‹alnum 25›.G‹alnum 5›.‹alnum 38›']
    ignores: ['MicrosoftExtensionsLogging.Global.ConfigurationProviderOptions']

  - name: teams_webhook
    keywords: ['IncomingWebhook/']
    pattern: 'IncomingWebhook/([A-Za-z0-9]{32}/[\w/-]{36,})'
    matches:
      - 'https://acme.webhook.office.com/webhookb2/a/IncomingWebhook/«‹hex 32›/‹hex 8›-‹hex 4›-‹hex 4›-‹hex 4›-‹hex 12›»'
    ignores: ['IncomingWebhook/ID']

  - name: telegram
    keywords: [':A']
    pattern: '(?:bot)?([0-9]{6,12}:A[\w-]{33,34})'
    matches: ['‹digits 10›:AA‹alnum 33›', 'https://api.telegram.org/bot«‹digits 10›:AA‹alnum 33›»/getMe']
    ignores: ['123456789:AA‹x 33›']

  - name: line
    keywords: ['ilFU=']
    pattern: '[A-Za-z0-9+/]{100,}ilFU='
    matches: ['‹base64 150›dB04t89/1O/w1cDnyilFU=']
    ignores: ['LINE user U‹hex 32›']

  - name: feishu_webhook
    keywords: ['/bot/v2/hook/']
    pattern: '/bot/v2/hook/([0-9a-f-]{36})'
    matches: ['https://open.feishu.cn/open-apis/bot/v2/hook/«‹hex 8›-‹hex 4›-‹hex 4›-‹hex 4›-‹hex 12›»']
    ignores: ['https://open.feishu.cn/open-apis/bot/v2/hook/ID']

  - name: wecom_webhook
    keywords: ['webhook/send?key=']
    pattern: 'webhook/send\?key=([0-9a-f-]{36})'
    matches:
      - 'https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key=«‹hex 8›-‹hex 4›-‹hex 4›-‹hex 4›-‹hex 12›»'
    ignores: ['webhook/send?key=KEY']

  - name: meta
    keywords: ['EAA']
    pattern: 'EAA[B-Z][A-Za-z0-9]{90,}'
    matches: ['EAAG‹alnum 150›']
    ignores: ['EAAG‹x 150›']

  - name: x_twitter
    keywords: ['AAAAAAAAAAAAAAAAAAAAA']
    pattern: 'A{21}[B-Za-z0-9][A-Za-z0-9%]{20,}%3D[A-Za-z0-9%]{30,}'
    matches: ['‹A 21›M‹alnum 36›%3D‹alnum 50›']
    ignores: ['‹A 100›']

  - name: twilio
    keywords: ['SK']
    pattern: 'SK[0-9a-fA-F]{32}\b'
    matches: ['SK‹hex 32›']
    ignores: ['SK‹x 32›']

  - name: sendgrid
    keywords: ['SG.']
    pattern: 'SG\.[\w-]{16,}\.[\w-]{30,}'
    matches: ['SG.‹alnum 22›.‹alnum 43›']
    ignores: ['SG.‹x 22›.‹x 43›']

  - name: mailgun
    keywords: ['key-']
    pattern: 'key-[0-9a-f]{32}\b'
    matches: ['key-‹hex 32›']
    ignores: ['key-‹x 32›']

  - name: mailchimp
    keywords: ['-us']
    pattern: '[0-9a-f]{32}-us[0-9]{1,2}\b'
    matches: ['‹hex 32›-us14']
    ignores: ['‹x 32›-us14']

  - name: brevo
    keywords: ['xkeysib-', 'xsmtpsib-']
    pattern: 'x(?:key|smtp)sib-[0-9a-f]{64}-[A-Za-z0-9]{16}'
    matches: ['xkeysib-‹hex 64›-‹alnum 16›']
    ignores: ['xkeysib-‹x 64›-‹x 16›']

  - name: resend
    keywords: ['re_']
    pattern: 're_[A-Za-z0-9]{8}_[A-Za-z0-9]{24}\b'
    check: random
    matches: ['re_‹alnum 8›_‹alnum 24›']
    ignores: ['re_‹x 8›_‹x 24›']

  # Databases

  - name: supabase
    keywords: ['sbp_', 'sb_secret_']
    pattern: 'sbp_[0-9a-f]{40}|sb_secret_[\w-]{24,}'
    matches: ['sbp_‹hex 40›', 'sb_secret_‹alnum 31›']
    ignores: ['sb_publishable_‹alnum 31›']

  - name: planetscale
    keywords: ['pscale_']
    pattern: 'pscale_(?:tkn|pw|oauth)_[\w=.-]{31,}[\w=]'
    matches: ['pscale_pw_‹alnum 43›']
    ignores: ['pscale_pw_‹x 43›']

  - name: neon
    keywords: ['napi_', 'npg_']
    pattern: 'napi_[a-z0-9]{60,}|npg_[A-Za-z0-9]{12}\b'
    matches: ['napi_‹lower 64›', 'npg_‹alnum 12›']
    ignores: ['napi_create_function']

  - name: databricks
    keywords: ['dapi']
    pattern: 'dapi[0-9a-f]{32}(?:-[0-9])?'
    matches: ['dapi‹hex 32›']
    ignores: ['dapi‹x 32›']

  - name: aiven
    keywords: ['AVNS_']
    pattern: 'AVNS_[\w-]{16,}'
    matches: ['AVNS_‹alnum 19›']
    ignores: ['AVNS_‹x 19›']

  - name: airtable
    keywords: ['pat']
    pattern: 'pat[A-Za-z0-9]{14}\.[0-9a-f]{64}'
    matches: ['pat‹alnum 14›.‹hex 64›']
    ignores: ['pat‹x 14›.‹x 64›']

  # Monitoring

  - name: grafana
    keywords: ['glsa_', 'glc_', 'eyJrIjoi']
    pattern: 'glsa_[A-Za-z0-9]{32}_[0-9a-fA-F]{8}|(?:glc_|eyJrIjoi)[A-Za-z0-9+/]{32,}=*'
    matches: ['glsa_‹alnum 32›_‹hex 8›', 'glc_‹base64 80›', 'eyJrIjoi‹alnum 80›']
    ignores: ['glsa_‹x 32›_‹x 8›']

  - name: sentry
    keywords: ['sntrys_', 'sntryu_']
    pattern: 'sntry[su]_[\w+/=]{60,}'
    matches: ['sntryu_‹hex 64›', 'sntrys_eyJ‹base64 120›']
    ignores: ['sntryu_‹x 64›']

  - name: new_relic
    keywords: ['NRAK-', 'NRII-', 'NRIQ-', 'NRAA-', 'NRAL']
    pattern: 'NR(?:AK|II|IQ|AA)-[\w-]{27,}|[A-Za-z0-9]{36}NRAL\b'
    matches: ['NRAK-‹upper 27›', '‹hex 36›NRAL']
    ignores: ['NRAK-‹x 27›']

  - name: dynatrace
    keywords: ['dt0c01.', 'dt0s']
    pattern: 'dt0[cs][0-9]{2}\.[A-Za-z0-9]{8,24}\.[A-Za-z0-9]{64}'
    matches: ['dt0c01.‹upper 24›.‹upper 64›']
    ignores: ['dt0c01.‹x 24›.‹x 64›']

  - name: posthog
    keywords: ['phx_']
    pattern: 'phx_[A-Za-z0-9]{40,}'
    matches: ['phx_‹alnum 47›']
    ignores: ['phc_‹alnum 43›']

  - name: splunk
    keywords: ['Splunk ']
    pattern: 'Splunk ([0-9a-fA-F-]{36})'
    matches: ['Send Splunk «‹hex 8›-‹hex 4›-‹hex 4›-‹hex 4›-‹hex 12›»']
    ignores: ['Splunk <token>']

  # Vaults

  - name: hashicorp_vault
    keywords: ['hvs.', 'hvb.', 'hvr.']
    pattern: 'hv[sbr]\.[\w-]{24,}'
    matches: ['hvs.‹alnum 90›']
    ignores: ['hvs.‹x 90›']

  - name: one_password
    keywords: ['ops_eyJ', 'A3-']
    pattern: 'ops_eyJ[\w+/-]{100,}=*|A3-[A-Z0-9]{6}-[A-Z0-9-]{11,12}(?:-[A-Z0-9]{5}){3}'
    matches: ['ops_eyJ‹alnum 250›', 'A3-‹upper 6›-‹upper 6›-‹upper 5›-‹upper 5›-‹upper 5›-‹upper 5›']
    ignores: ['ops_eyJ‹x 250›']

  - name: doppler
    keywords: ['dp.']
    pattern: 'dp\.(?:pt|st|sa|ct|scim|audit)\.(?:[\w-]+\.)?[A-Za-z0-9]{40,}'
    matches: ['dp.pt.‹alnum 43›', 'dp.st.prd.‹alnum 43›']
    ignores: ['dp.pt.‹x 43›']

  # Other services

  - name: notion
    keywords: ['ntn_', 'secret_']
    pattern: 'ntn_[A-Za-z0-9]{40,}|secret_[A-Za-z0-9]{43}\b'
    matches: ['ntn_‹alnum 46›', 'secret_‹alnum 43›']
    ignores: ['ntn_‹x 46›']

  - name: linear
    keywords: ['lin_api_', 'lin_oauth_']
    pattern: 'lin_(?:api|oauth)_[A-Za-z0-9]{40,}'
    matches: ['lin_api_‹alnum 40›']
    ignores: ['lin_api_‹x 40›']

  - name: figma
    keywords: ['figd_']
    pattern: 'figd_[\w-]{40,}'
    matches: ['figd_‹alnum 40›']
    ignores: ['figd_‹x 40›']

  - name: postman
    keywords: ['PMAK-']
    pattern: 'PMAK-[0-9a-f]{24}-[0-9a-f]{34}'
    matches: ['PMAK-‹hex 24›-‹hex 34›']
    ignores: ['PMAK-‹x 24›-‹x 34›']

  - name: hubspot
    keywords: ['pat-na', 'pat-eu']
    pattern: 'pat-(?:na|eu)[0-9]-[0-9a-f-]{36}'
    matches: ['pat-na1-‹hex 8›-‹hex 4›-‹hex 4›-‹hex 4›-‹hex 12›']
    ignores: ['pat-na1-‹x 8›-‹x 4›-‹x 4›-‹x 4›-‹x 12›']

  - name: dropbox
    keywords: ['sl.']
    pattern: 'sl\.(?:u\.)?[\w-]{130,}'
    matches: ['sl.‹alnum 140›']
    ignores: ['sl.‹x 140›']

  - name: mapbox
    keywords: ['sk.eyJ']
    pattern: 'sk\.eyJ[\w-]{40,}\.[\w-]{20,}'
    matches: ['sk.eyJ‹alnum 70›.‹alnum 22›']
    ignores: ['sk.eyJ‹x 70›.‹x 22›']

  - name: salesforce
    keywords: ['!AQ', '!AR']
    pattern: '00D[A-Za-z0-9]{12,15}!A[QR][\w.]{60,}'
    matches: ['00D‹alnum 12›!AQ‹alnum 94›']
    ignores: ['00D‹x 12›!AQ‹x 94›']

  - name: contentful
    keywords: ['CFPAT-']
    pattern: 'CFPAT-[\w-]{40,}'
    matches: ['CFPAT-‹alnum 43›']
    ignores: ['CFPAT-‹x 43›']

  - name: typeform
    keywords: ['tfp_']
    pattern: 'tfp_\w{50,}'
    matches: ['tfp_‹alnum 59›']
    ignores: ['tfp_‹x 59›']

  - name: readme
    keywords: ['rdme_']
    pattern: 'rdme_[a-z0-9]{70}'
    matches: ['rdme_‹lower 70›']
    ignores: ['rdme_‹x 70›']

  - name: adobe
    keywords: ['p8e-']
    pattern: 'p8e-[\w-]{32}'
    matches: ['p8e-‹alnum 32›']
    ignores: ['p8e-‹x 32›']

  - name: frame_io
    keywords: ['fio-u-']
    pattern: 'fio-u-[\w=-]{64}'
    matches: ['fio-u-‹alnum 64›']
    ignores: ['fio-u-‹x 64›']

# The general rule reads the name around each of these keywords, and then the value that follows it.
general:
  keywords: [pass, pwd, pw, pswd, psk, secret, token, key, auth, bearer, cred, pat, pin, cvv, cvc, code, sess,
    密碼, 密码, 口令, 暗碼, 通行碼, 通行码, 解鎖碼, 解锁码, 安全碼, 安全码, 三碼, 三码,
    金鑰, 金钥, 密鑰, 密钥, 秘鑰, 秘钥, 私鑰, 私钥, 令牌, 權杖]
  matches:
    - 'API_TOKEN=«‹alnum 24›»'
    - 'export JWT_SECRET=«‹hex 64›»'
    - 'JWT_SECRET=«supersecretvalue»'
    - "DB_PASS=«hunter2»\nDEBUG=1"
    - 'PGPASSWORD=«marmalade» psql -h db'
    - 'DB_PASSWORD=«Tr0ub$4dor&3»'
    - 'DB_PASSWORD=''«$uperS3cret»'''
    - 'AWS_SECRET_ACCESS_KEY=«a‹base64 39›»'
    - 'DD_API_KEY=«‹hex 32›»'
    - 'HEROKU_API_KEY=«‹hex 8›-‹hex 4›-‹hex 4›-‹hex 4›-‹hex 12›»'
    - 'TOKEN_GITHUB=«‹hex 40›»'
    - 'ENV API_TOKEN «‹alnum 24›»'
    - 'password: ${DB_PASS:-«hunter22»}'
    - '{"token": "«‹alnum 24›»"}'
    - 'The reply was {"token": "«‹hex 32›»", "ttl": 60}, as expected.'
    - 'It logged "{\"password\": \"«hunter2»\"}" twice.'
    - '{"name": "DB_PASSWORD", "value": "«hunter22»"}'
    - "env:\n  - name: API_TOKEN\n    value: «‹alnum 24›»"
    - "db:\n  password: «Tr0ub4dor»\n  port: 5432"
    - 'passphrase = "«correct horse battery staple»"'
    - 'apiKey := "«‹alnum 20›»"'
    - 'var apiToken string = `«‹alnum 20›»`'
    - 'const API_KEY: &str = "«‹alnum 20›»";'
    - 'password: str = "«hunter22»"'
    - '$config[''client_secret''] = ''«‹alnum 20›»'';'
    - ':access_token => "«‹hex 32›»"'
    - 'SERVICE_TOKEN ?= «‹alnum 20›»'
    - 'System.setProperty("ACME_TOKEN", "«‹alnum 24›»")'
    - 'source.setPassword("«Tr0ub4dor»");'
    - '<password>«marmalade»</password>'
    - "<acmeToken>\n  «‹alnum 24›»\n</acmeToken>"
    - '<add key="ApiKey" value="«‹hex 32›»" />'
    - 'Server=db;User Id=app;Password=«p4ss&word!»;Encrypt=true'
    - 'AccountName=acme;AccountKey=«a‹base64 85›==»;EndpointSuffix=core.windows.net'
    - 'GET /v1/items?api_key=«‹alnum 20›»&page=2'
    - 'deploy --password «hunter22» --verbose'
    - 'deploy --token=«‹alnum 20›»'
    - '["deploy", "--password", "«hunter22»"]'
    - 'X-API-Key: «‹hex 32›»'
    - 'Authorization: Token «‹hex 40›»'
    - 'The password is «hunter2».'
    - 'the password is «swordfish»'
    - 'My password for the staging server is «Tr0ub4dor&3», don''t share it.'
    - 'She changed her password to «Summer2025!» yesterday.'
    - 'Log in with password «Tr0ub4dor» and the code from the app.'
    - 'Wi-Fi password: «bluewhale»'
    - '**Password:** `«hunter22»`'
    - 'The API key is «‹alnum 24›».'
    - 'My PIN is «4821».'
    - 'db_pass=«correcthorsebattery»'
    - 'The password to the shared drive is «maple-syrup-42»'
    - 'The password is «correct horse battery staple».'
    - '| password | «Tbl#3pass» |'
    - 'My PIN is «4-8-2-1».'
    - 'The password, by the way, is «Kx82!mmq».'
    - 'Her new password will be "«purple monkey dishwasher»".'
    - '{"password": "«Sun shine 99!»"}'
    - 'let token = String::from("«‹alnum 24›»");'
    - '<Password><![CDATA[«Xy7$pq11»]]></Password>'
    - '提款卡的密碼應該是 «5 8 2 9 1 3»'
    - '银行卡密码是六位数«482913»'
    - 'Her ATM PIN «0000» was never changed.'
    - 'The door code is «48213».'
    - 'Expires 12/29, CVV «737»'
    - '提款卡密碼 «482913»'
    - '我的網銀密碼是«Abc12345»，請記住'
    - '密码已经改成«qwe!2345»了'
    - '後台密碼:「«sunshine»」'
    - '信用卡PIN碼是«4821»'
    - '支付密码为«四八二九一三»'
    - 'API 金鑰是 «‹alnum 24›»'
    - '卡片背面末三碼«737»'
    - '{"提款卡密碼": "«482913»"}'
  ignores:
    - 'password = base64.b64decode(blob)'
    - 'api_key = settings.s3_api_key'
    - 'password = os.environ["DB_PASSWORD"]'
    - 'token = process.env.GITHUB_TOKEN'
    - 'connect(password=db_password2, port=5432)'
    - 'password: Optional[str] = None'
    - 'password: string;'
    - 'self.password = password'
    - 'connect(proxy_auth=self._proxy_auth)'
    - 'fn sign(secret: &OkmBlock, private_key: ed25519.Ed25519PrivateKey)'
    - 'let derived = Secret::new(seed2024);'
    - 'derive(password: Uint8Array)'
    - 'return{clientSecret:e?.client_secret??null,resetPassword:!0}'
    - 'if("password"===e.type?a2:b)'
    - 'kind = hidden ? "password" : "select"'
    - 'log("Updating secret: secret_name=%s")'
    - 'The password to provide.'
    - "if not password:\n    raise ValueError"
    - 'API_TOKEN=${TOKEN}'
    - 'API_TOKEN=$TOKEN'
    - 'token: ${{ secrets.GITHUB_TOKEN }}'
    - 'password: "{{ vault_db_password }}"'
    - 'API_KEY=‹x 32›'
    - 'API_KEY=your-api-key-here'
    - 'api_key = YOUR_API_KEY_HERE'
    - 'DB_PASSWORD=changeme'
    - "DB_PASSWORD=\nDB_PORT=5432"
    - 'password: <password>'
    - 'password: ********'
    - 'password: [removed by Toolrail: secret]'
    - 'PASSWORD_FILE=/run/secrets/db'
    - 'PWD=/home/mei/app2'
    - 'https://us02web.zoom.us/j/81234567890?pwd=Qk9xT2h3Zk1tR7dLc0N4dz09'
    - 'secretName: db-credentials-v2'
    - '{"password": "changed last week"}'
    - '{"password": "required"}'
    - '{"password": null, "has_password": true}'
    - '["username", "password", "address1"]'
    - 'deploy --password-stdin --token $TOKEN'
    - '--password PASSWORD  The password to log in with'
    - 'The user forgot their password.'
    - 'The password is required.'
    - 'The password is incorrect, so she reset it on 2025-01-31.'
    - 'The password is stored in 1Password.'
    - 'Her password manager is 1Password.'
    - 'The password is 12 characters long.'
    - 'The password is case-sensitive.'
    - 'Password must be 8-64 characters.'
    - 'Password reset ticket 482913 is closed.'
    - 'Pin 4821 to the top of the board.'
    - 'led_pin = 13'
    - 'x = 1; passwd = unquote(passwd or "")'
    - 'ask(message="Password:").execute()'
    - 'Sec-WebSocket-Key: ‹alnum 22›=='
    - 'The password is unclear.'
    - 'The password is rotated every ninety days.'
    - 'password = decrypt(blob1, key2)'
    - 'UPDATE users SET password = :password'
    - 'DB_PASSWORD=@DB_PASSWORD@'
    - 'API_KEY=XXXX-XXXX-XXXX-XXXX'
    - 'USE_AUTH=oauth2-proxy'
    - 'Password reset case ABC#12345 is closed.'
    - 'We pin to 2024 releases.'
    - 'A password reset mail went to mei2024@corp.example.'
    - 'Tests pass 2048 times.'
    - 'token limit: 4096'
    - 'max_tokens=100000'
    - 'token_count: 1234567'
    - 'next_page_token: ‹alnum 40›'
    - 'The page token is ‹alnum 40›.'
    - 'cache_key = "‹hex 32›"'
    - 'Idempotency-Key: ‹hex 8›-‹hex 4›-‹hex 4›-‹hex 4›-‹hex 12›'
    - '{"key": "‹hex 40›"}'
    - 'public_key = "‹base64 44›"'
    - 'Her SSH key is ssh-ed25519 AAAAC3Nza‹base64 59›'
    - 'STRIPE_KEY=pk_live_‹alnum 24›'
    - 'The key commit is ‹hex 40›.'
    - 'api_key_id: ‹hex 8›-‹hex 4›-‹hex 4›-‹hex 4›-‹hex 12›'
    - '密碼至少要8碼'
    - '密碼長度為12到16位'
    - '使用者忘記密碼，已於2025年重設'
    - '密碼是用SHA256雜湊的'
    - '密码2025年改过'
    - '公開金鑰是‹alnum 40›'
