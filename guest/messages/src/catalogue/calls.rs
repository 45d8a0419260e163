//! Findings about a call as a whole.

messages! {
    unknown_tool(tool: &str) = "the policy has no entry for `{tool}`", "政策中沒有 `{tool}` 的條目";
    denied_here() = "the policy denies it in this case", "政策在這種情況下不允許這次呼叫";
    always_denied() = "the policy denies every call to this tool", "政策不允許呼叫這個工具";
    reviewed_here() = "the policy asks for a review in this case", "政策規定這種情況須經審查";
    always_reviewed() =
        "the policy asks for a review of every call to this tool",
        "政策規定這個工具的每次呼叫都須經審查";
    needs_judge() = "the judge must allow the call", "須經評審模型核可";
    needs_person() = "a person must approve the call", "須經人工核准";
    because(cause: Message, consequence: Message) = "{cause}, so {consequence}", "{cause}，因此{consequence}";
    /// The advice may be an operator's own.
    with_advice(finding: Message, advice: Message) = "{finding}. {advice}", "{finding}。{advice}";
    hidden_calls(form: &str) =
        "the calls that its code makes can't be read. Write each as `{form}`, with literal arguments and \
        no computed member",
        "無法判讀程式碼的內容。支援的格式為 `{form}`，參數與成員名稱都須是固定值";
    unredactable_in_code() =
        "it is inside code, where its arguments can't be redacted",
        "這次呼叫位於程式碼中，無法遮蔽其參數";
    changes_own_files() =
        "it would change the guard's own policy, settings or state, which only the user may do",
        "這項操作會變更防護機制本身的政策、設定或狀態，而這只有使用者本人才能做";
    may_change_own_files() =
        "it may change the guard's own policy, settings or state, which only the user may do",
        "這項操作可能變更防護機制本身的政策、設定或狀態，而這只有使用者本人才能做";

    // Arguments that not every parser reads alike.
    no_tool() = "the call names no tool", "這次呼叫沒有指定工具";
    unfinished() = "the model was stopped before it wrote the arguments", "模型還沒寫出參數就被中斷了";
    too_long() = "the arguments are over the limit of 4 MiB", "參數超過 4 MiB 的上限";
    /// The parser's error starts with "invalid JSON".
    not_json(error: Message) = "the arguments are {error}", "參數無法剖析（{error}）";
    no_object() = "the arguments are not one JSON object", "參數不是單一的 JSON 物件";
    too_deep() = "the arguments are nested deeper than the limit of 64", "參數的巢狀結構超過 64 層的上限";
    lone_surrogate() = "the arguments hold half of a surrogate pair", "參數含有不成對的 Unicode 代理字元";
    infinite() =
        "the arguments hold a number that parsers read as infinity",
        "參數含有會被剖析器視為無限大的數字";
    repeated_key() =
        "the arguments repeat a key, or have two that differ only in case",
        "參數中有重複的鍵，或有兩個鍵只差在大小寫";

    // Placeholders and stand-ins.
    stores_placeholder(path: &str) =
        "`{path}` holds the placeholder for text that Toolrail removed, and storing it would destroy \
        that text. Leave that part as it is, and change only the rest",
        "`{path}` 含有 Toolrail 移除文字後留下的標記，寫入後原文就會遺失。該部分須維持原樣，\
        只有其餘部分可以修改";
    overwrites_hidden_text() =
        "it holds the placeholder for text that was hidden from a read, and would replace that text for \
        good. Store what is new as a memory of its own",
        "內容含有讀取時隱藏文字所留下的標記，寫入後會永久取代原文。新的內容可以另存為一筆記憶";
    holds_placeholder() = "it holds the placeholder for removed text", "內容含有移除文字後留下的標記";
    restored(path: &str) = "a masked value was put back into `{path}`", "已將遮蔽的值還原到 `{path}`";
    restored_into_shell(path: &str) =
        "a masked value in `{path}` has characters that a shell would act on. Read it from its file instead",
        "`{path}` 中遮蔽的值含有 shell 會解譯的特殊字元。這個值可以改從原本的檔案讀取";
    unknown_stand_in(path: &str) =
        "`{path}` holds a stand-in that no value is known for. Use only those that a tool's own data gave",
        "`{path}` 含有查不到原始值的代號。代號須來自先前查到的資料";
    stand_in_without_history(path: &str) =
        "`{path}` holds a stand-in that no value is known for. The call came with no conversation and no \
        session, in which to look for it",
        "`{path}` 含有查不到原始值的代號。這次呼叫沒有附上對話或工作階段，因此無從查找";
}
