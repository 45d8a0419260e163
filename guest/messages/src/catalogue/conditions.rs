//! Why an entry's `when` can't be evaluated.

messages! {
    in_doubt(finding: Message, doubt: Message) =
        "{finding} (the entry's condition can't be evaluated: {doubt})",
        "{finding}（無法判斷這個條目的條件：{doubt}）";
    too_slow() = "it would take too long", "所需時間太長";
    no_truth() = "it gives neither true nor false", "結果既非真也非假";
    /// The predicate is one of `values`.
    a_value(predicate: Message) = "a value {predicate}", "某個值{predicate}";
    wrong_type() = "a value has the wrong type", "某個值的型別不對";
    missing_key(key: &str) = "`{key}` is missing", "缺少 `{key}`";
    missing_value() = "a value is missing", "缺少某個值";
    not_a_number() = "a value is not a number", "某個值不是數字";
    too_deep() = "a value is nested too deep", "某個值的巢狀結構太深";
    number_out_of_range() = "a number is out of range", "某個數字超出範圍";
    clock_out_of_range() = "the time is out of range", "目前時間超出範圍";
    bad_time() =
        "a time is out of range, or a value has the wrong type",
        "某個時間超出範圍，或某個值的型別不對";
    repeated_key() = "a key is there twice", "某個鍵出現了兩次";
    key_in_another_case() = "a key is written in another case", "某個鍵的大小寫不同";
    argument_in_another_case() = "an argument is written in another case", "某個參數的大小寫不同";
    mixed_paths() = "one path is relative and the other absolute", "一個是相對路徑，另一個卻是絕對路徑";
    no_principal() = "the host named no principal", "主程式沒有提供使用者身分";
    misspelt_tool() = "the tool's name is not spelt as in the policy", "工具名稱的寫法與政策不同";
    tool_in_another_spelling() =
        "a tool's name has a namespace or a spelling that the condition doesn't",
        "某個工具名稱的命名空間或寫法與條件不同";

    // Earlier calls.
    similar_tool() = "a tool with only a similar name was called", "先前呼叫的工具只是名稱相近";
    label_in_doubt() = "the condition of a label can't be evaluated", "無法判斷某個標籤的條件";
    unknown_arguments() = "the arguments of an earlier call are not known", "無法得知先前某次呼叫的參數";
    unknown_call() = "an earlier result is of an unknown call", "先前有一筆結果不知來自哪次呼叫";
    unknown_member() =
        "a call has only `tool`, `args` and `result`",
        "呼叫只有 `tool`、`args` 與 `result` 這些欄位";
}
