//! What is wrong with one value of a call.
//!
//! Most of these are a predicate with no subject, since [`at`] names the value by its path, and a condition can't.

messages! {
    at(path: &str, predicate: Message) = "`{path}` {predicate}", "`{path}` {predicate}";
    in_patch(finding: Message) = "{finding} (a file of the patch)", "{finding}（指修補內容中的檔案）";
    shares_rule(finding: Message, recipient: &str) =
        "{finding}; it shares the rule of `{recipient}` unless it has one of its own",
        "{finding}；這個參數沒有自己的規則時，會沿用 `{recipient}` 的規則";

    // Presence and shape.
    missing() = "is missing", "沒有提供";
    empty() = "is empty", "是空的";
    empty_list() = "is an empty list", "是空的清單";
    names_no_value() = "names no value", "沒有對應到任何值";
    unlisted() = "is not an argument that the policy lists", "不是政策列出的參數";
    in_another_case() = "is written in another case", "的大小寫與政策不同";
    must_be(wanted: Message) = "must be {wanted}", "必須是{wanted}";
    wrong_type(wanted: Message, found: Message) =
        "must be {wanted}, and is {found}",
        "必須是{wanted}，實際上卻是{found}";
    null() = "null", "空值";
    a_boolean() = "a boolean", "布林值";
    a_number() = "a number", "數字";
    a_whole_number() = "a whole number", "整數";
    a_decimal() = "a number that is written as 1,000.50 or 1000.50", "格式如 1,000.50 或 1000.50 的數字";
    a_string() = "a string", "字串";
    a_string_or_number() = "a string or a number", "字串或數字";
    a_list() = "a list", "清單";
    an_object() = "an object", "物件";
    of_enum_type() = "of the type of its `enum`", "與其 `enum` 相同的型別";

    // Amounts and lengths.
    too_many_items(limit: usize) = "has more than {limit} items", "的項目超過 {limit} 個";
    below_minimum(limit: &str) = "is below the minimum of {limit}", "低於下限 {limit}";
    above_maximum(limit: &str) = "is above the limit of {limit}", "超過上限 {limit}";
    negative() = "is negative", "是負數";
    negative_without_min() =
        "is negative; to allow that, give it a `min` beside its `max`",
        "是負數；政策在 `max` 之外另設 `min` 時才接受負數";
    too_large() = "is too large", "的數值太大";
    not_an_amount() = "is no amount", "不是金額";
    too_short(limit: usize) = "is shorter than {limit} characters", "少於 {limit} 個字元";
    too_long(limit: usize) = "is longer than {limit} characters", "超過 {limit} 個字元";
    above(bound: &str) = "is above {bound}", "大於 {bound}";
    at_or_above(bound: &str) = "is at or above {bound}", "大於或等於 {bound}";
    below(bound: &str) = "is below {bound}", "小於 {bound}";
    at_or_below(bound: &str) = "is at or below {bound}", "小於或等於 {bound}";
    without_sign(predicate: Message) = "without its sign {predicate}", "的絕對值{predicate}";

    // Lists and patterns.
    not_one_of() = "is not one of the allowed values", "不是允許的值";
    breaks_pattern() = "does not match its pattern", "不符合規定的格式";
    not_in_list(name: &str) = "is not in the list `{name}`", "不在清單 `{name}` 中";
    in_denylist(name: &str) = "is in the denylist `{name}`", "在封鎖清單 `{name}` 中";
    matches_forbidden(rule: &str) = "matches the `{rule}` that it must not", "符合了不得符合的 `{rule}` 規則";

    // Addresses and URLs.
    outside_domains() = "has an address outside the allowed domains", "含有允許網域以外的電子郵件地址";
    unclear_addresses() =
        "is not a plain list of e-mail addresses, so mail servers might read it differently",
        "不是單純的電子郵件地址清單，各郵件伺服器的解讀可能不同";
    no_address() = "holds no e-mail address", "不含任何電子郵件地址";
    host_not_allowed() = "has a host that is not allowed", "的主機不在允許範圍內";
    url_with_odd_character() =
        "has a backslash, a space or a control character, which parsers read differently",
        "含有反斜線、空白或控制字元，各剖析器的解讀並不一致";
    url_not_absolute() = "is not an absolute http or https URL", "不是完整的 http 或 https 網址";
    url_with_user() = "has a user name before its host", "的主機名稱前面帶有使用者名稱";
    url_invalid() = "is not a valid URL", "不是有效的網址";
    url_without_host() = "has no valid host", "沒有有效的主機名稱";
    url_with_encoded_host() =
        "has a host that is encoded, which parsers read differently",
        "的主機名稱經過編碼，各剖析器的解讀並不一致";

    // Paths.
    outside_folders() = "is outside the allowed folders", "不在允許的資料夾內";
    no_workspace() =
        "may be outside the workspace, which the host has not named",
        "可能不在工作區內（主程式沒有指定工作區）";
    excluded(glob: &str) = "matches `{glob}`, which is excluded", "符合排除項目 `{glob}`";
    too_many_alternatives() = "has too many alternatives", "展開後的路徑太多";
    path_encoded() =
        "has an encoded dot or slash, which a tool might decode",
        "含有經過編碼的句點或斜線，工具可能會將其解碼";
    path_expands() =
        "has a home folder, a variable, a drive or a scheme, which a tool might expand",
        "含有家目錄、變數、磁碟機代號或通訊協定，工具可能會將其展開";
    path_blank() = "is empty, or has white space at an end", "是空的，或頭尾帶有空白";
    path_with_odd_character() =
        "has a backslash or a control character, which systems read differently",
        "含有反斜線或控制字元，各系統的解讀並不一致";

    // Times.
    out_of_range() = "is out of range", "超出範圍";
    not_a_time() = "is not a time with an offset", "不是帶有時差的時間";
    not_a_duration() = "is not a duration in hours, minutes or seconds", "不是以時、分、秒表示的時間長度";
    not_an_offset() = "is not an offset from UTC", "不是與 UTC 的時差";
}
