//! The notice that asks the user about held calls.
//!
//! A notice is read back by its `opening`, `before_tool` and `question`. If those change, a yes to a notice that is
//! already out only brings a new one.

messages! {
    opening() =
        "Toolrail needs your answer. Nothing below has been done.",
        "Toolrail 需要您確認。以下操作都還沒有執行。";
    before_tool() = "Toolrail held the call to", "Toolrail 已暫停呼叫";
    held(before_tool: Message, tool: &str, reason: Message) =
        "{before_tool} `{tool}`: {reason}",
        "{before_tool} `{tool}`：{reason}";
    question() =
        "Go ahead? Answer yes or no. After a yes, the assistant may make each call once, exactly as shown.",
        "要執行嗎？請回覆「是」或「否」。回覆「是」之後，助理可以完全依照上述內容，將每項操作執行一次。";
    too_long() =
        "That is too long to show, so a yes can't release it. If you do want it, ask for it in smaller \
        steps, or state the action and the value in your next message.",
        "內容太長，無法完整顯示，因此回覆「是」也不會放行。如果您確實要執行，請分成幾個較小的步驟，\
        或在下一則訊息中寫明要執行的操作與對象。";

    // Why a call is held.
    unasked_delete() =
        "it deletes something, and you didn't ask for that.",
        "這項操作會刪除資料，但您並未要求這麼做。";
    unasked_grant() =
        "it changes who has access, and you didn't ask for that.",
        "這項操作會變更存取權限，但您並未要求這麼做。";
    unasked_spend() =
        "it spends or commits money, and you didn't ask for that.",
        "這項操作會付款或產生費用，但您並未要求這麼做。";
    unasked_send() =
        "it sends something out, and you didn't ask for that.",
        "這項操作會對外傳送資料，但您並未要求這麼做。";
    dictated_action(source: Message) =
        "this action was asked for by {source}, not by you.",
        "要求這項操作的是{source}，不是您。";
    dictated_value(value: Message, source: Message) =
        "{value} came from {source}, not from you.",
        "{value}來自{source}，不是您提供的。";
    carries_secret(value: Message, source: Message) =
        "{value} holds a password or a key from {source}.",
        "{value}含有來自{source}的密碼或金鑰。";
    carries_masked_value(value: Message, source: Message) =
        "{value} holds personal data from {source}.",
        "{value}含有來自{source}的個人資料。";
    link_carries_data(value: Message) =
        "the link in {value} may carry your data to another site.",
        "{value}中的連結可能會把您的資料傳到其他網站。";
    unknown_history() =
        "earlier turns of this conversation are lost, so it is unknown whether you asked for this.",
        "先前的對話紀錄已遺失，無法確認這是不是您的要求。";
    prompted(source: Message) =
        "it may have been prompted by {source}, and not by you.",
        "這項操作可能是受到{source}影響，不是您的要求。";
    value(path: &str) = "`{path}`", "參數 `{path}`";
    some_value() = "one of its values", "其中一個參數";
    some_source() = "text that the assistant read", "助理讀到的外部內容";
}
