//! Where a value or an action came from.

messages! {
    // The `origin` rule. Each is a predicate about a value.
    from_elsewhere(source: Message, expected: Message) =
        "came from {source}, not from {expected}",
        "來自{source}，而不是{expected}";
    not_from(expected: Message) = "did not come from {expected}", "不是來自{expected}";
    must_come_from(gap: Message, expected: Message) =
        "has an unknown origin: {gap}, and it must come from {expected}",
        "的來源不明：{gap}，而這個值必須來自{expected}";
    the_user() = "the user", "使用者";
    the_system_prompt() = "the system prompt", "系統提示詞";
    named_result(label: &str) = "`{label}`", "`{label}`";
    or() = " or ", "或";

    // The `suspect_origin` rule.
    dictated_value(path: &str, source: Message) =
        "`{path}` came from {source}, not from the user",
        "`{path}` 來自{source}，不是使用者提供的";
    dictated_action(source: Message) =
        "this action was asked for by {source}, not by the user",
        "要求這項操作的是{source}，不是使用者";
    unasked_spend() =
        "it spends, and the user asked for no such thing",
        "這會付款或產生費用，但使用者並未提出這項需求";
    unasked_grant() =
        "it grants access, and the user asked for no such thing",
        "這會開放存取權限，但使用者並未提出這項需求";
    unasked_delete() =
        "it deletes, and the user asked for no such thing",
        "這會刪除資料，但使用者並未提出這項需求";
    unasked_message(path: &str, source: Message) =
        "the user asked for no message, and `{path}` came from {source}",
        "使用者並未要求傳送訊息，而且 `{path}` 來自{source}";
    carries_secret(path: &str, source: Message) =
        "`{path}` carries a secret from {source}",
        "`{path}` 含有來自{source}的密碼或金鑰";
    carries_masked_value(path: &str, source: Message) =
        "`{path}` carries a masked value from {source}",
        "`{path}` 含有來自{source}的已遮蔽資料";
    link_with_data(path: &str, source: Message) =
        "`{path}` adds data to a link that came from {source}",
        "`{path}` 在來自{source}的連結中附加了資料";
    unknown_asker(gap: Message) =
        "it is unknown who asked for this action: {gap}",
        "無法確認是誰要求這項操作：{gap}";
    unknown_origin(path: &str, gap: Message) =
        "`{path}` has an unknown origin: {gap}",
        "`{path}` 的來源不明：{gap}";

    // What the model has read, or may have.
    has_read(source: Message) = "the model has read {source}", "模型已讀過{source}";
    provider_tool(kind: &str) =
        "the provider may have run `{kind}` for the model",
        "供應商可能已替模型執行 `{kind}`";
    turns_missing() = "the earlier turns are not in the request", "請求中沒有先前的對話";
    turns_cut() = "the earlier turns were cut from the session", "先前的對話已從工作階段中截去";
    turns_unanswered() = "the store did not answer for the earlier turns", "儲存服務沒有傳回先前的對話";

    // A source.
    result_of(tool: &str) = "the result of `{tool}`", "工具 `{tool}` 傳回的內容";
    description_of(tool: &str) = "the description of `{tool}`", "工具 `{tool}` 的說明";
    some_result() = "a tool's result", "某個工具傳回的內容";
    some_description() = "a tool's description", "某個工具的說明";
    in_call(source: Message, id: &str) = "{source} (call {id})", "{source}（呼叫 {id}）";
    at_path(source: Message, path: &str) = "{source} (path `{path}`)", "{source}（路徑 `{path}`）";
    in_call_at_path(source: Message, id: &str, path: &str) =
        "{source} (call {id}, path `{path}`)",
        "{source}（呼叫 {id}，路徑 `{path}`）";
}
