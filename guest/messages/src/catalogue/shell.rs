//! What is wrong with a shell command. Each is a predicate, which `values::at` gives the argument's path.

messages! {
    not_a_command() =
        "must be a string or a list of strings, with one folder to run in",
        "必須是字串或字串清單，且只能指定一個執行目錄";
    too_many_files(limit: usize) = "names more than {limit} files", "涉及的檔案超過 {limit} 個";
    matches_rule(rule: &str) = "matches the rule `{rule}`", "符合規則 `{rule}`";
    may_match_rule(rule: &str) =
        "has a computed word that may match the rule `{rule}`",
        "含有動態產生的內容，可能符合規則 `{rule}`";
    unlisted_command() = "runs a command that no rule allows", "會執行沒有任何規則允許的指令";

    // What it does with a file.
    excluded_path(verb: Message, glob: &str) =
        "{verb} a path that matches `{glob}`, which is excluded",
        "會{verb}符合排除項目 `{glob}` 的路徑";
    outside_folders(verb: Message) =
        "{verb} a path that is outside the allowed folders",
        "會{verb}允許的資料夾以外的路徑";
    no_workspace(verb: Message) =
        "{verb} a path that may be outside the workspace, which the host has not named",
        "會{verb}可能在工作區以外的路徑（主程式沒有指定工作區）";
    lists() = "lists", "列出";
    names() = "names", "用到";
    reads() = "reads", "讀取";
    writes() = "writes", "寫入";
    deletes() = "deletes", "刪除";

    // Why it may do more than was read from it.
    unknown(doubt: Message) = "{doubt}, so what it does can't be known", "{doubt}，因此無法得知它的作用";
    computed_path(verb: Message) = "{verb} a file whose path is computed", "會{verb}路徑為動態產生的檔案";
    not_bash() = "can't be parsed as Bash", "不符合 Bash 語法";
    too_large() = "is too long or too deeply nested to be read", "太長或巢狀結構太深，難以判讀";
    computed_program() = "runs a program whose name is computed", "會執行名稱為動態產生的程式";
    computed_code() = "gives an interpreter code that is computed", "會把動態產生的程式碼交給直譯器";
    interactive() = "starts an interpreter that gets its code later", "會啟動稍後才取得程式碼的直譯器";
    recursion() = "has a function that calls itself", "含有會呼叫自己的函式";
}
