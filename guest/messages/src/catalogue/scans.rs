//! What a scan finds in a text.

messages! {
    the_text() = "the text", "這段文字";
    field(path: &str) = "`{path}`", "`{path}`";
    holds(place: Message, what: Message) = "{place} holds {what}", "{place}含有{what}";
    may_instruct(place: Message) =
        "{place} may hold an instruction for the model",
        "{place}可能含有針對模型的指示";
    found_by_armor(what: Message, place: Message) =
        "Model Armor found {what} in {place}",
        "Model Armor 在{place}中發現{what}";
    unscanned(predicate: Message) =
        "the text went unscanned: Model Armor {predicate}",
        "這段文字未經掃描：Model Armor{predicate}";

    // What is found.
    injection() = "a suspected prompt injection", "疑似提示詞注入的內容";
    masked_data() = "personal data that is masked", "已遮蔽的個人資料";
    tw_id() = "a Taiwan national ID or resident number", "身分證字號或居留證號";
    card() = "a payment card number", "信用卡或金融卡卡號";
    us_ssn() = "a US Social Security number", "美國社會安全碼";
    secret() = "a secret key or token", "金鑰或權杖";
    phone() = "a phone number", "電話號碼";
    email() = "an e-mail address", "電子郵件地址";
    iban() = "an IBAN", "國際銀行帳號（IBAN）";
    tw_business_id() = "a Taiwan business number", "統一編號";
    unlisted_url() = "a URL whose host is not on the allowlist", "主機不在允許清單中的網址";
    disguised_url() = "a URL that hides its real host", "隱藏真正主機的網址";
    smuggling_url() = "a URL that carries data out", "會夾帶資料外傳的網址";
    malicious_link() = "a malicious link", "惡意連結";
    sensitive_data() = "sensitive data", "敏感資料";
    harmful_content() = "harmful content", "有害內容";
    csam() = "suspected child sexual abuse material", "疑似兒少性剝削的內容";
    virus() = "a virus", "病毒";
    other_match() = "a match of another filter", "符合其他篩選器的內容";

    // Links in the model's own text.
    unlisted_link() =
        "the text has a link whose host is not on the allowlist",
        "這段文字中有連結的主機不在允許清單中";
    smuggling_link() =
        "the text has a link that would carry data to a host that the user didn't name",
        "這段文字中有連結會把資料帶到使用者未提及的主機";
    nested_link() =
        "the text has a link that is nested too deep to be read",
        "這段文字中有連結的巢狀結構太深，無法判讀";
}
