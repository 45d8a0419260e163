//! A limit, a call that would exceed it, and why a call can't be counted.

messages! {
    passed(limit: Message) = "the call would exceed the limit of {limit}", "這次呼叫會超過限額（{limit}）";
    needs_person(limit: Message) =
        "the call would exceed the limit of {limit}, so a person must approve it",
        "這次呼叫會超過限額（{limit}），因此須經人工核准";
    used(amount: &str, limit: Message) =
        "before this call, {amount} is used of the limit of {limit}",
        "在這次呼叫之前，限額（{limit}）已使用 {amount}";
    uncountable(cause: Message, limit: Message) =
        "{cause}, so the call can't be counted against the limit of {limit}",
        "{cause}，因此無法計入限額（{limit}）";
    too_many_values(most: usize) =
        "it names more than {most} values to count for",
        "需要分別計算的值超過 {most} 個";
    too_many_totals(most: usize) =
        "the turn adds to more than {most} totals",
        "這一輪要累計的項目超過 {most} 個";
    no_session() = "the request belongs to no known session", "這個請求不屬於任何已知的工作階段";
    no_store() = "this host has no store", "這個主程式沒有儲存服務";

    // The limit itself.
    limit(amount: Message, window: &str) = "{amount} in {window}", "{window} 內{amount}";
    limit_per(amount: Message, window: &str, scopes: Message) =
        "{amount} in {window} per {scopes}",
        "{window} 內{amount}，依{scopes}分別計算";
    sum(max: &str, path: &str) = "{max} for `{path}`", "`{path}` 合計 {max}";
    one_call() = "1 call", "1 次呼叫";
    calls(max: &str) = "{max} calls", "{max} 次呼叫";
    principal() = "principal", "使用者";
    session() = "session", "工作階段";
    tool() = "tool", "工具";
    field(path: &str) = "`{path}`", "`{path}`";
    and() = " and ", "與";
}
