//! What the judge and the lock file decide, and how a service fails.

messages! {
    judge_blocked() = "the judge blocked the call", "評審模型否決了這次呼叫";
    judge_allowed(reason: Message) = "the judge allowed it: {reason}", "評審模型已同意：{reason}";

    // A service that failed, and the predicates that say how.
    the_judge(predicate: Message) = "the judge {predicate}", "評審模型{predicate}";
    the_approver(predicate: Message) = "the approver {predicate}", "核准服務{predicate}";
    the_store(predicate: Message) = "the store {predicate}", "儲存服務{predicate}";
    unreachable() = "could not be reached", "無法連線";
    timed_out(milliseconds: usize) = "timed out after {milliseconds} ms", "在 {milliseconds} 毫秒後逾時";
    failed(status: usize) = "failed with status {status}", "發生錯誤，狀態碼為 {status}";
    unreadable() = "gave an unreadable answer", "的回應無法判讀";
    skipped_filter() = "skipped its prompt injection filter", "沒有執行提示詞注入篩選器";
    not_asked() = "was not asked", "沒有收到掃描請求";

    // Pins.
    tool_changed() = "the tool has changed since it was pinned", "這個工具在釘選之後有所變更";
    tool_unpinned() = "the tool is not in the lock file", "這個工具不在鎖定檔中";
    instructions_changed() =
        "the server's instructions have changed since they were pinned",
        "伺服器的使用說明在釘選之後有所變更";
    pin_remedy() =
        "A person can review and accept it with `host-runner pins`",
        "管理人員可以用 `host-runner pins` 檢視並接受";

    // Predicates about the lock file.
    lock_damaged(line: usize, column: usize) =
        "is damaged at line {line}, column {column}",
        "在第 {line} 行第 {column} 欄損毀";
    lock_version(version: &str) = "has the unknown version {version}", "的版本 {version} 無法辨識";
    lock_incomparable(error: Message) =
        "can't be compared with the response, as {error}",
        "無法與回應比對（{error}）";
    lock_unfit() =
        "can't hold a tool's definition, which is not plain JSON",
        "無法存放某個工具的定義，因為它不是單純的 JSON";
    lock_keeps_changing() = "keeps changing", "不斷變動";
    lock_too_large() = "would be over the limit of 16 MiB", "會超過 16 MiB 的上限";
}
