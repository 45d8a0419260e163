use std::sync::OnceLock;

use serde_json::json;
use toolrail_messages::Message;

use super::*;

fn compile(text: &str) -> Result<Expression, String> {
    let source = Source { name: "policy".to_owned(), text: text.to_owned() };
    let written = At { value: text.to_owned(), span: 0..text.len() };
    Expression::compile(&written, &source).map_err(|mistake| mistake.as_error(&source))
}

fn evaluate_in(text: &str, inputs: &Inputs<'_>) -> Result<bool, String> {
    let expression = compile(text).unwrap_or_else(|error| panic!("{error}"));
    expression.evaluate(inputs, &mut Budget::default()).map_err(|cause| cause.to_string())
}

fn evaluate(text: &str, args: serde_json::Value) -> Result<bool, String> {
    let inputs = Inputs {
        tool: Some("pay"),
        args: Some(args.to_string().into()),
        principal: Some("ann"),
        claims: Some(r#"{"roles": ["teller"], "scope": "read pay", "auth_time": 1798761000}"#.into()),
        // 2027-01-01T08:00:00+08:00, a Friday.
        now_ms: 1_798_761_600_000,
        ..Inputs::default()
    };
    evaluate_in(text, &inputs)
}

#[test]
fn each_function_gives_what_its_example_says() {
    let args = json!({
        "n": 2, "price": 1.5, "total": "1,000.50", "name": " Ann ", "items": [{"n": 1}, {"n": 2}], "none": null,
        "to": ["Ann <Ann@Example.COM.>, b@銀行.tw", ""], "url": "https://API.example.com:8443/a", "path": "/srv/a/../b/c",
    });
    for text in [
        r#"tool == "pay" && principal == "ann" && "teller" in claims.roles && !has(claims.account)"#,
        r#"size(args.items) == 2 && args.items[1].n == 2.0 && args.items.map(i, i.n) == [1, 2]"#,
        r#"args.items.exists_one(i, i == {"n": 1}) && args.items.filter(i, i.n > 1)[0].n == 2"#,
        r#"type(args.to) == list && int(args.price) == 1 && double(args.n) * args.price == 3.0"#,
        r#"string(args.n) == "2" && args.n in [1, 2] && args.n != 3 && "n" in args && args.exists(k, k == "n")"#,
        r#"args.name.trim().lowerAscii() == "ann" && args.name.upperAscii().contains("ANN")"#,
        r#"args.url.startsWith("https") && args.url.endsWith("/a") && args.url.matches("(?i)^https://api")"#,
        r#"!has(args.none) && !("none" in args) && args.?none.orValue(true) && has(args.items) && args.n in ["2", 2]"#,
        r#"int(now) - claims.auth_time == 600 && tool in ["a", "pay"] && "a" != tool // a "comment"#,
        r#"host(args.url) in ["API.example.com."] && "銀行.tw" in domains([[args.to]]) && "ANN@Example.com" in addresses(args.to)"#,
        r#"domains(args.to).exists(d, d == "銀行.tw") && "證A123號".matches(r"\bA\d+\b") && !"１".matches(r"[\d_]")"#,
        r#"args.?cc.orValue([]) == [] && args.?items.hasValue() && args.?items[0].n.orValue(0) == 1"#,
        r#"args.none == null && args.n != null && "pay" in claims.scope.split(" ")"#,
        r#"amount(args.total) == 1000.5 && amount(args.n) == 2 && amount(args.price) < 2"#,
        r#"addresses(args.to)[0] == "ann@example.com" && domains(args.to) == ["example.com", "xn--jn2ax2s.tw"]"#,
        r#"host(args.url) == "api.example.com" && within(args.path, "/srv/b") && !within(args.path, "/srv/a")"#,
        r#"now.getHours("+08:00") == 8 && now.getHours("-03:30") == 20 && now.getMinutes("-03:30") == 30"#,
        r#"now.getDayOfWeek("+08:00") == 5 && now.getDate("UTC") == 1 && now == timestamp("2027-01-01T00:00:00Z")"#,
        r#"now - timestamp(claims.auth_time) == duration("10m") && now - duration("1h30m") < now + duration("1s")"#,
    ] {
        assert_eq!(evaluate(text, args.clone()), Ok(true), "{text}");
    }
}

#[test]
fn what_a_tool_could_read_another_way_is_not_false() {
    for (text, args, cause) in [
        (r#"args.currency == "USD""#, json!({}), "`currency` is missing"),
        (r#"args.currency == "USD""#, json!({"currency": ["USD"]}), "wrong type"),
        (r#"args.currency in ["USD"]"#, json!({"currency": 840}), "wrong type"),
        ("args.?force.orValue(false) == true", json!({"force": "true"}), "wrong type"),
        ("args.ids.exists(id, id == 7)", json!({"ids": ["7"]}), "wrong type"),
        (r#"args.currency == "USD""#, json!({"currency": null}), "wrong type"),
        (r#""812" in args.banks"#, json!({"banks": ["700", 812]}), "wrong type"),
        (r#"args.ids.filter(id, true).exists(id, id == 7)"#, json!({"ids": ["7"]}), "wrong type"),
        (r#"claims.roles == "teller""#, json!({}), "wrong type"),
        (r#""force" in args"#, json!({"Force": true}), "another case"),
        ("double(args.a) > 1.0", json!({"a": "NaN"}), "not a number"),
        ("args.a / args.a > 1.0", json!({"a": 0.0}), "not a number"),
        (r#"tool == "Pay""#, json!({}), "a spelling"),
        ("args.amount > 5", json!({"amount": "6"}), "wrong type"),
        ("has(args.bcc)", json!({"BCC": "a"}), "another case"),
        ("args.rows.exists(r, has(r.secret))", json!({"rows": [{"Secret": 1}]}), "another case"),
        ("has(args.mail.bcc)", json!({"mail": "{\"bcc\": 1}"}), "wrong type"),
        (
            r#""b.example" in domains(args.to)"#,
            json!({"to": "a@a.example <b@b.example>"}),
            "e-mail addresses",
        ),
        (r#"host(args.url) == "b.example""#, json!({"url": "https://a.example\\@b.example"}), "a value"),
        (r#"within(args.path, "/etc")"#, json!({"path": "/srv/%2e%2e/etc"}), "encoded"),
        (r#"within(args.path, "/etc")"#, json!({"path": "../etc/passwd"}), "relative"),
        ("amount(args.total) > 5", json!({"total": "1.000,50"}), "no amount"),
        ("args.n * args.n < 0", json!({"n": i64::MAX}), "out of range"),
        ("args.n", json!({"n": 1}), "neither true nor false"),
    ] {
        let found = evaluate(text, args).unwrap_err();
        assert!(found.contains(cause), "{text}: {found}");
    }
}

#[test]
fn an_error_holds_no_value() {
    let found = evaluate("claims[args.key] == 1", json!({"key": "A123456789"})).unwrap_err();
    assert_eq!(found, "a value is missing");
}

#[test]
fn the_known_turns_prove_what_they_can_and_no_more() {
    let (decoded, answer) =
        ([OnceLock::new(), OnceLock::new()], toolrail_json::parse(r#"{"ok": true}"#).unwrap());
    let inputs = Inputs {
        calls: &[PastCall { tool: "verify", arguments: None, answer: vec![answer], decoded: &decoded }],
        labels: &[
            Label { name: "read", doubt: None },
            Label { name: "maybe", doubt: Some(&Message::verbatim("doubt")) },
        ],
        unknown_history: Some(Message::verbatim("lost")),
        ..Inputs::default()
    };
    for text in
        [r#"history.calls.exists(c, c.tool == "verify" && c.result.ok)"#, r#""read" in history.labels"#]
    {
        assert_eq!(evaluate_in(text, &inputs), Ok(true));
    }
    for text in [
        r#"history.calls.exists(c, c.tool == "other")"#,
        r#"history.calls.all(c, c.tool == "verify")"#,
        r#"size(history.calls.filter(c, c.tool == "verify")) > 1"#,
        r#"history.calls[0].tool == "verify""#,
        "size(history.calls) > 5",
        r#""other" in history.labels"#,
    ] {
        assert_eq!(evaluate_in(text, &inputs), Err("lost".to_owned()), "{text}");
    }
    let whole = Inputs { unknown_history: None, ..inputs };
    assert_eq!(evaluate_in(r#""other" in history.labels"#, &whole), Ok(false));
    assert_eq!(evaluate_in(r#""maybe" in history.labels"#, &whole), Err("doubt".to_owned()));
    for (text, truth) in [
        (r#"history.calls.exists(c, c.tool == "other" && c.result.ok)"#, false),
        (r#"history.calls.exists(c, c.tool == "other" || c.result.ok)"#, true),
        (r#"history.calls.exists(c, c.tool == "other" && false || true)"#, true),
        (r#"history.calls.all(c, c.tool == "other" && true)"#, false),
    ] {
        assert_eq!(evaluate_in(text, &whole), Ok(truth), "{text}");
    }
    assert!(evaluate_in("history.calls.exists(c, has(c.args.id))", &whole).is_err());
}

#[test]
fn no_input_makes_it_run_long() {
    let args = json!({"rows": vec![0; 20_000], "text": "a".repeat(2_000_000)});
    for text in [
        "args.rows.all(a, args.rows.all(b, a == b))",
        r#"args.rows.exists(a, args.text.contains("b")) || true"#,
        r#"[args.text].all(t, args.rows.all(a, !t.contains("b")))"#,
        r#"[[args.text]].all(t, args.rows.all(a, t[?0].hasValue()))"#,
        r#"args.text.matches("[ab]*a[ab]{200}c")"#,
        r#"size(args.text.split("")) > 0"#,
        &format!(r#"size(["aa"]{}) > 0"#, ".map(x, x + x + x + x)".repeat(25)),
    ] {
        assert_eq!(evaluate(text, args.clone()), Err("it would take too long".to_owned()), "{text}");
    }
    assert_eq!(evaluate(r#"args.rows.all(a, a == 0) && !args.text.contains("b")"#, args), Ok(true));
}

#[test]
fn a_mistake_is_shown_where_it_is() {
    let deep = "args.a.exists(a, a.exists(b, b.exists(c, c == 1)))";
    for (text, words) in [
        ("args.a == 1 && claim.b", ["unknown variable `claim`", "policy:1:16", "did you mean `claims`?"]),
        ("args.a == 1 && args.b = 2", ["invalid expression", "policy:1:23", "write `==`"]),
        ("args.名稱 == 1", ["invalid expression", "policy:1:6", "^"]),
        (r#"args.a == "轉帳" and true"#, ["invalid expression", "policy:1:16", "write `&&`"]),
        ("history.call == []", ["`history` has no `call`", "policy:1:9", "`calls`?"]),
        ("history.calls.exists(c, c.reslt.ok)", ["a call has no `reslt`", "policy:1:27", "`result`?"]),
        (r#"args.a.startswith("b")"#, ["unknown function", "policy:1:8", "`startsWith`?"]),
        (r#"now.getHours("Asia/Taipei") > 9"#, ["not an offset", "policy:1:15", "+08:00"]),
        ("now.getHours() > 9", ["wrong number of arguments", "policy:1:5", "+08:00"]),
        ("now > 9", ["`>` needs a timestamp", "policy:1:5", "getHours"]),
        (r#"args.a.matches("(")"#, ["invalid regular expression", "policy:1:", "unclosed"]),
        ("args.a.matches(args.b)", ["must be written out", "policy:1:8", "^"]),
        (r#""a" in principal"#, ["needs a list", "policy:1:5", "`contains`"]),
        ("size(args.a) + 1", ["must be true or false", "a number", "policy:1:1"]),
        ("args.金額 > 1", ["invalid expression", "policy:1:6", "args[\"金額\"]"]),
        ("size（args.a) > 1", ["invalid expression", "policy:1:5", "full-width"]),
        (r#"args.a.matches("\d")"#, ["invalid expression", "policy:1:", "raw string"]),
        (r#"args.a.matches("\bDROP")"#, ["backspace", "policy:1:", "matches(r\""]),
        (r#"args.a.matches("/drop/i")"#, ["slashes", "policy:1:17", "(?i)"]),
        (r#"within(args.a, "/etc/*")"#, ["not one folder", "policy:1:17", "^"]),
        (r#"host(args.a) == "*.example.com""#, ["not one host", "policy:1:18", "endsWith"]),
        ("args.a in [1,000, 2,000]", ["two values of one number", "policy:1:12", "1000"]),
        ("args.a.all(i, v, v > 1)", ["takes one variable", "policy:1:8", "item"]),
        (r#"string(now) == """#, ["can't take a timestamp", "policy:1:1", "compare it"]),
        ("(now - now).getMinutes() > 1", ["can't take a duration", "policy:1:13", "5m"]),
        (deep, ["too costly", "fewer loops", "policy:1:1"]),
        (
            &format!("{}true{}", "[".repeat(2000), "]".repeat(2000)),
            ["invalid expression", "limit", "policy:1:"],
        ),
        (&format!("args{} == 1", ".a".repeat(1000)), ["error", "policy:1:", "^"]),
        (&format!("1{} == 1", "+1".repeat(900)), ["error", "policy:1:", "^"]),
        (&"a".repeat(5000), ["at most 4096 bytes", "policy:1:1", "split it"]),
        ("", ["invalid expression", "policy", "^"]),
    ] {
        let error = compile(text).err().unwrap_or_else(|| panic!("{text:.80} compiles"));
        assert!(words.iter().all(|word| error.contains(word)), "{error}");
    }
}

#[test]
fn yaml_drops_no_part_of_an_expression_unnoticed() {
    let load = |when: &str| {
        let text = format!("- tool: pay\n  action: deny\n  when: {when}\n");
        crate::policy::load(&Source { name: "policy".to_owned(), text }, &[]).err().unwrap_or_default()
    };
    for when in ["!claims.admin && args.a", "!has(args.b) && args.a", "!claims.admin args.a"] {
        assert!(load(when).contains("for a tag"), "{when}");
    }
    let commented = "\n    args.a == \"http://b\" // large\n    || args.c";
    assert!(load(&format!(">-{commented}")).contains("hides the lines after it"));
    assert_eq!(load(&format!("|{commented}")), "");
    assert_eq!(load("&shared args.a // \"large\""), "");
}
