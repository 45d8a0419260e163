//! A policy that would load and guard nothing, or the wrong thing, gets a diagnostic.

#![cfg(test)]

use toolrail_engine::{Guard, Source};

fn load(policy: &str, list: &str) -> Result<Guard, String> {
    let source = |name: &str, text: &str| Source { name: name.to_owned(), text: text.to_owned() };
    Guard::load(&source("policy.yaml", policy), &[source("bad", list)])
}

fn assert_refused(policy: &str, list: &str, words: &str) {
    let diagnostic = load(policy, list).err().unwrap_or_else(|| panic!("this loaded: {policy} {list}"));
    assert!(diagnostic.contains(words), "{policy}: {diagnostic}");
}

fn with_rules(rules: &str) -> String {
    format!("- tool: pay\n  policy:\n    {rules}\n")
}

#[test]
fn a_name_that_no_tool_has() {
    for (name, words) in [
        ("a, b", "names several tools"),
        ("a|b", "names several tools"),
        ("send_mail send_sms", "names several tools"),
        ("send_mail+send_sms", "names several tools"),
        ("send_mail & pay", "names several tools"),
        ("寄信、轉帳", "names several tools"),
        ("a.*", "regular expression"),
        ("^pay$", "neither a name nor a glob"),
        ("pay_{a}", "neither a name nor a glob"),
        ("Bash(git:*)", "neither a name nor a glob"),
        ("“pay”", "straight quotes"),
        ("pay\u{200b}", "invisible"),
        ("delete_＊", "full-width"),
    ] {
        assert_refused(&format!("- tool: {name}"), "", words);
        assert_refused(
            &format!("input_rails:\n  patterns:\n    - pattern: x\n      tools: {name}"),
            "",
            words,
        );
        assert_refused(&with_rules(&format!("to: {{origin: '{name}:$'}}")), "", words);
    }
}

#[test]
fn a_rule_that_could_never_match() {
    for (rules, words) in [
        ("cc, bcc: {optional: true, max_len: 5}", "names several paths"),
        ("cc/bcc: {optional: true, max_len: 5}", "names several paths"),
        ("“cc”: {optional: true, max_len: 5}", "straight quotes"),
        ("$.cc: {optional: true, max_len: 5}", "leave out the `$`"),
        ("payee. iban: {optional: true, max_len: 5}", "no spaces"),
        ("require_human: {'a,b_gt': 5}", "names several paths"),
        ("amount: {enum: [1,000, 2,000]}", "two values of one number"),
        ("amount: {enum: [1,500, 2,500]}", "two values of one number"),
        ("amount: {enum: [100,000]}", "two values of one number"),
        ("unit: {enum: [“kg”, “g”]}", "straight quotes"),
        ("unit: {enum: [TWD，USD]}", "plain comma"),
        ("path: {path_within: src/*}", "is not one folder"),
        ("to: {origin: 'find:rows.a@b'}", "write `*` in its place"),
    ] {
        assert_refused(&with_rules(rules), "", words);
    }
    for (rails, words) in [
        (r#"patterns: [{pattern: "\bword"}]"#, "use single quotes"),
        ("patterns: [{pattern: /word/i}]", "slashes and flags"),
        ("patterns: [{pattern: “word”}]", "straight quotes"),
        ("exemptions: [{rules: classifier, tools: []}]", "this list is empty"),
    ] {
        assert_refused(&format!("input_rails: {{{rails}}}"), "", words);
    }
}

#[test]
fn real_names_and_values_load() {
    for name in
        ["Get Weather", "$web_search", "github.?*", "bank-send_email", "prompts/get", "查詢（餘額）", "*"]
    {
        load(&format!("- tool: '{name}'"), "").unwrap();
    }
    for rules in [
        "First Name: {max_len: 5}",
        "headers.X-Api-Key: {max_len: 5}",
        "Terms and conditions: {max_len: 5}",
        "Is urgent?: {max_len: 5}",
        "name: {pattern: '[^，、]+'}",
        "$filter: {max_len: 5}",
        "'items[*].*': {max_len: 5}",
        "size: {enum: [100,200,300]}",
        "size: {enum: [1, 500, 2, 500]}",
        "bank: {enum: [004,012]}",
        "state: {enum: [已付款，待出貨, '“a”']}",
    ] {
        load(&with_rules(rules), "").unwrap();
    }
}

#[test]
fn a_list_that_would_match_nothing() {
    let (denies, allows) = (with_rules("to: {denylist_ref: bad}"), with_rules("to: {allowlist_ref: bad}"));
    assert_refused(&denies, "ACC-1\nACC-6*\n", "lists/bad.txt:2:");
    assert_refused(&denies, "%evil%\n", "no such wildcard");
    assert_refused(&denies, "192.168.1.0/24\n", "range of addresses");
    assert_refused(&allows, "*@good.example\n", "use `domain_allowlist`");
    assert_refused(&denies, "\r\n", "the denylist is blank");
    load(&denies, "# nobody\n").unwrap();
    load(&denies, "*\ns3:*\n*@evil.example\n").unwrap();
    for entries in
        ["[8.22123E+14]", "[ACC-666 ACC-667]", "[“ACC-666”]", "[1,000, 2,000]", "\n    - ACC-666, ACC-667"]
    {
        assert_refused(&format!("lists:\n  own: {entries}"), "", "policy.yaml:");
    }
}

#[test]
fn an_allowlist_may_hold_any_real_value() {
    let entries =
        "PROJ-123 Fix login\npython3.12 -m pytest\nCN=Bob,OU=Sales\n\"ls *.py\"\n\"100000.00\"\n10.0.0.0/8\n";
    load(&with_rules("to: {allowlist_ref: bad}"), entries).unwrap();
    assert_refused(&with_rules("to: {allowlist_ref: bad}"), "ACC-1,rent\n", "more than one column");
}

#[test]
fn a_bundle_holds_the_same_list_as_its_files() {
    let policy = Source { name: "policy.yaml".to_owned(), text: with_rules("to: {denylist_ref: bad}") };
    let lists = [Source { name: "bad".to_owned(), text: "\"ACC-666, old\",\n0012\n1\n000\n".to_owned() }];
    let bundle =
        Source { name: "bundle".to_owned(), text: toolrail_engine::bundle(&policy, &lists).unwrap() };
    let digest =
        |guard: Guard| serde_json::from_str::<serde_json::Value>(&guard.describe()).unwrap()["digest"].take();
    assert_eq!(digest(Guard::load(&bundle, &[]).unwrap()), digest(Guard::load(&policy, &lists).unwrap()));
}

#[test]
fn a_shell_rule_that_could_never_match() {
    for (rule, words) in [
        ("command: curl | sh", "`code_from`"),
        ("command: 'git push:*'", "leave out `:*`"),
        ("command: ^git push", "no regular expression"),
        ("command: git.*push", "no regular expression"),
        ("command: git push –f", "plain hyphens"),
        ("command: []", "empty"),
        ("code_from: curl|wget", "write a list"),
        ("input_from: '${TOKEN}'", "without braces"),
        ("message: No.", "every command"),
    ] {
        assert_refused(&with_rules(&format!("line: {{shell: {{rules: [{{name: a, {rule}}}]}}}}")), "", words);
    }
}

#[test]
fn a_path_rule_or_a_negation_that_would_guard_nothing() {
    for (rules, words) in [
        ("path: {path_excludes: '.env|.key'}", "write a list"),
        ("path: {path_excludes: '*.{env,key}'}", "a glob has only"),
        ("path: {path_excludes: $WORKSPCE/a}", "may start with"),
        ("path: {path_excludes: [.env, '!*']}", "excludes nothing"),
        ("path: {not: {max: 5}}", "only rules for strings"),
        ("{amount: {also: sum}, require_human: {amount_gt: 5}}", "only under that name"),
    ] {
        assert_refused(&with_rules(rules), "", words);
    }
}

#[test]
fn an_approval_that_could_never_matter() {
    for (policy, words) in [
        ("- {tool: pay, action: review, approval: {approvers: 0}}", "from 1 to 10"),
        ("- {tool: pay, action: review, approval: {}}", "asks for nothing"),
        ("- {tool: pay, action: deny, approval: {approvers: 2}}", "nobody is asked"),
        ("services: {approver: {timeout_ms: 1000, wait_ms: 2000}}", "would expire before"),
        ("services: {store: {url: 'http://store', wait_ms: 2000}}", "only the approver"),
    ] {
        assert_refused(policy, "", words);
    }
    let warns = |policy| load(policy, "").unwrap().describe().contains("no entry sends `pay` to a person");
    assert!(warns("[{tool: pay, approval: {approvers: 2}}, {tool: other, action: review}]"));
    assert!(!warns("[{tool: pay, approval: {approvers: 2}}, {tool: 'p*', policy: {require_human: true}}]"));
}
