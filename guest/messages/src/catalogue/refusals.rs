//! The sentences that a refused client gets around the findings.

messages! {
    blocked(what: Message, finding: Message) =
        "Toolrail blocked {what}: {finding}",
        "Toolrail 已封鎖{what}：{finding}";
    held(what: Message, finding: Message) =
        "Toolrail held {what}: {finding}",
        "Toolrail 已暫停{what}：{finding}";
    full_stop() = ".", "。";
    how_to_clear() =
        "If you do want this, state the action and the value in your next message.",
        "如果您確實要執行，請在下一則訊息中寫明要執行的操作與對象。";

    // What was stopped.
    call_to(tool: &str) = "the call to `{tool}`", "呼叫 `{tool}`";
    a_call() = "a tool call", "一次工具呼叫";
    a_result() = "a tool result", "一筆工具傳回的內容";
    a_memory_write() = "a memory write", "一次記憶寫入";
    a_memory_read() = "a memory read", "一次記憶讀取";
    a_message() = "a message", "一則訊息";
}

/// Whether `text` has the start of a denial, in either language.
pub fn has_denial(text: &str) -> bool {
    has_start_of(&entries::blocked, text)
}

/// Whether `text` has the start of a hold, in either language. Each call of a notice starts in the same way.
pub fn has_hold(text: &str) -> bool {
    has_start_of(&entries::held, text)
}

fn has_start_of(entry: &Entry, text: &str) -> bool {
    [entry.english, entry.chinese]
        .iter()
        .filter_map(|it| it.split('{').next())
        .any(|start| text.contains(start))
}
