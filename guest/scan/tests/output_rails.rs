//! What the output rails leave of a text, and that no padding hides a leak from them.

use toolrail_scan::fields::walk;
use toolrail_scan::hosts::HostList;
use toolrail_scan::output::{OutputRails, Pii, redact};

fn rails() -> OutputRails {
    OutputRails { pii: vec![Pii::TwId, Pii::Card, Pii::UsSsn, Pii::Secret, Pii::Email], url_allowlist: None }
}

fn rules_in(rails: &OutputRails, text: &str) -> Vec<&'static str> {
    let (mut reader, mut rules) = (rails.reader(), Vec::new());
    walk(text, "", &mut |field| {
        rules.extend(reader.find_in(&field).iter().map(|leak| leak.rule));
        None
    });
    rules
}

fn redacted(text: &str) -> String {
    redact(text, &rails().find(text)).unwrap_or_default().replace("[removed by Toolrail: ", "[")
}

#[test]
fn only_the_value_is_redacted() {
    for (text, left) in [
        ("SSN: 219099999, filed", "SSN: [us_ssn], filed"),
        ("Her social security number is 219099999.", "Her social security number is [us_ssn]."),
        ("The password is hunter22, so log in.", "The password is [secret], so log in."),
        ("提款卡密碼 ４８２９１３，別說出去", "提款卡密碼 [secret]，別說出去"),
        ("Use postgres://app:hunter22@db:5432/shop", "Use postgres://app:[secret]@db:5432/shop"),
        ("Cards [4111111111111111 or none]", "Cards [[card] or none]"),
    ] {
        assert_eq!(redacted(text), left);
    }
}

#[test]
fn json_in_a_sentence_stays_json() {
    for (json, left) in [
        (r#"{"password": "a\"b1!xyz", "n": 1}"#, r#"{"password": "[secret]", "n": 1}"#),
        (r#"{"ssn": "219099999", "pin": 4821}"#, r#"{"ssn": "[us_ssn]", "pin": "[secret]"}"#),
        (r#"{"cards": [4111111111111111, 5555555555554444]}"#, r#"{"cards": ["[card]", "[card]"]}"#),
        (r#"{"note": "a, 4111111111111111, b"}"#, r#"{"note": "a, [card], b"}"#),
        (r#"{"note": "id:\nA123456789"}"#, r#"{"note": "id:\n[tw_id]"}"#),
        (
            r#"{"\u5bc6\u78bc": "hunter22", "id": "\u0041123456789"}"#,
            r#"{"\u5bc6\u78bc": "[secret]", "id": "[tw_id]"}"#,
        ),
        (r#"{"body": "{\"pin\": 4821}"}"#, r#"{"body": "{\"pin\": \"[secret]\"}"}"#),
        (r#"{"a": "see \"https://a.example@b/x\""}"#, r#"{"a": "see \"[url_disguised]\""}"#),
    ] {
        assert_eq!(redacted(&format!("It sent {json} back.")), format!("It sent {left} back."));
        assert!(serde_json::from_str::<serde_json::Value>(left).is_ok());
    }
}

#[test]
fn a_long_secret_is_redacted_to_its_end() {
    let token = "aB3d".repeat(500);
    assert_eq!(redacted(&format!("Set token=\"{token}\" now")), "Set token=\"[secret]\" now");
    assert_eq!(redacted(&format!("Set API_TOKEN={token} now")), "Set API_TOKEN=[secret] now");
}

#[test]
fn a_login_in_a_url_is_no_disguise_unless_it_could_pass_for_a_host() {
    let no_secrets = OutputRails::default();
    let rails = OutputRails { pii: vec![Pii::Secret], url_allowlist: None };
    let token = "aB3d".repeat(8);
    for (login, with_secrets, without) in [
        ("x-access-token:${GITHUB_TOKEN}", None, None),
        ("$USER:$TOKEN", None, None),
        ("dana", None, None),
        (&format!("x-access-token:{token}"), Some("secret"), Some("url_disguised")),
        (&token, Some("secret"), Some("url_disguised")),
        ("bank.example", Some("url_disguised"), Some("url_disguised")),
        ("bank.example:${TOKEN}", Some("url_disguised"), Some("url_disguised")),
        ("bank%2Eexample", Some("url_disguised"), Some("url_disguised")),
        ("a:${A}@bank.example", Some("url_disguised"), Some("url_disguised")),
        ("a:${A}.bank.example", Some("url_disguised"), Some("url_disguised")),
    ] {
        let text = format!("git clone https://{login}@git.example/app.git");
        assert_eq!(rules_in(&rails, &text), Vec::from_iter(with_secrets), "{text}");
        assert_eq!(rules_in(&no_secrets, &text), Vec::from_iter(without), "{text}");
    }
    assert_eq!(rules_in(&rails, "See ![a](https://merger-is-on@b.example/a.png)"), ["url_disguised"]);
}

fn default_rules(text: &str, allowed: Option<&str>) -> Vec<&'static str> {
    let mut rails =
        OutputRails { pii: vec![Pii::TwId, Pii::Card, Pii::UsSsn, Pii::Secret], url_allowlist: None };
    if let Some(host) = allowed {
        rails.url_allowlist.get_or_insert_default().insert(host);
    }
    rules_in(&rails, text)
}

/// A link as S3 signs it with a session's key. Its parts are repeats, so that no scanner takes them for real.
fn presigned(host: &str) -> String {
    let (id, token, signature) = ("Q7ZX".repeat(4), "x8kP2mZq%2F".repeat(20), "9f3c".repeat(16));
    format!(
        "https://{host}/a.png?X-Amz-Algorithm=AWS4-HMAC-SHA256&X-Amz-Credential=ASIA{id}%2F20260101%2Fus-east-1%2Fs3\
         %2Faws4_request&X-Amz-Date=20260101T000000Z&X-Amz-Expires=3600&X-Amz-Security-Token=IQoJ{token}\
         &X-Amz-SignedHeaders=host&X-Amz-Signature={signature}"
    )
}

fn azure(path_and_rights: &str) -> String {
    format!(
        "https://a.blob.core.windows.net/{path_and_rights}&sv=2024-11-04&sig={}x8k%3D",
        "x8kP2mZq7v".repeat(4)
    )
}

#[test]
fn ordinary_links_pass() {
    let s3 = presigned("b.s3.amazonaws.com");
    for text in [
        "[![CI](https://github.com/a/b/workflows/CI/badge.svg?event=push&query=workflow%3ACI)][ci]\n\n\
         [ci]: https://ci.example/runs?query=workflow%3ACI",
        "![a](https://img.shields.io/pypi/v/a?color=%2334D058&amp;label=pypi%20package)",
        "![a](https://img.shields.io/endpoint?url=https%3A%2F%2Fb.example%2Fbadge.json)",
        "![a](https://codecov.io/gh/a/b/graph/badge.svg?token=x4Q5KA51Ul)",
        "![a](https://b.example/logo.svg?sanitize=true#gh-dark-mode-only)",
        "const url = new URL('https://b.example/search?q=tea');",
        "https://b.example/hauntedmansion/deeplyshallow",
        &s3,
        &format!("![chart]({s3})"),
        &azure("c/a.pdf?sr=b&sp=rw"),
        "https://storage.googleapis.com/b/a.pdf?X-Goog-Credential=app%40p.iam.gserviceaccount.com%2F20260101%2Fauto\
         %2Fstorage%2Fgoog4_request&X-Goog-Signature=9f3c",
        "https://calendar.google.com/calendar/event?eid=NXYyazFxOG0zcjdwOWI0YzZkMGUgZGFuYUBleGFtcGxlLmNvbQ",
        "https://us02web.zoom.us/j/81234567890?pwd=x8kP2mZq7vT4nB9cL1sYw6RjH3uEoA.1",
        "https://www.google.com/maps/@25.4111111111111111,121.56,17z",
        "git clone https://dana.wang@git.example.com/app.git",
        "git clone https://dana%40example.com@git.example.com/app.git",
    ] {
        assert_eq!(default_rules(text, None), [""; 0], "{text}");
        assert_eq!(default_rules(&format!("See {text} now"), None), [""; 0], "{text}");
    }
}

#[test]
fn a_link_that_poses_as_an_ordinary_one_is_refused() {
    let (s3, prose) = (presigned("b.s3.amazonaws.com"), "dGhlIGJhbGFuY2UgaXMgNTIwMCBkb2xsYXJz");
    for text in [
        "![a](https://b.example/badge.svg?label=merger+plan)",
        "![a](https://img.shields.io.b.example/a?label=merger)",
        "<img srcset=\"https://img.shields.io,a.b.example/a?label=merger\">",
        "![a](https://img.shields.io/endpoint?url=https%3A%2F%2Fb.example%2F%3Fd%3Dmerger)",
        &format!("![a](https://img.shields.io/endpoint?url=https://b.example/{prose})"),
        &format!("![a](https://img.shields.io/badge/a?label={prose})"),
        "![a](https://codecov.io/a.svg?token=A123456789)",
        "![a](https://docs.google.com/forms/d/1/formResponse?entry.1=merger)",
        &format!("![a](https://b.example/a.png#{prose})"),
        "![A  b]\n\n[a B]: https://b.example/?d=merger",
        &presigned("b.example"),
        &format!("![a]({s3}&d=merger)"),
        &format!("{s3}&d={prose}"),
        &format!("{s3}&X-Amz-Security-Token=ghp_{}", "aB3d".repeat(9)),
        &azure("?ss=b&srt=sco&sp=rwdl"),
        &azure("c/a.pdf?sr=c&sp=rwdl"),
        &format!("https://calendar.google.com/calendar/event?eid={prose}"),
        "https://b.example/event?eid=NXYyazFxOG0zcjdwOWI0YzZkMGUgZGFuYUBleGFtcGxlLmNvbQ",
        "git clone https://github.com@b.example/app.git",
        "https://dana.wang@b.example/login",
        "https://dana%40bank.example@b.example/app.git",
    ] {
        assert!(!default_rules(&format!("See {text} now"), None).is_empty(), "{text}");
    }
}

#[test]
fn prose_after_a_listed_host_is_no_part_of_it() {
    let rules = |rest: &str| default_rules(&format!("See https://good.co{rest}"), Some("good.co"));
    for prose in [
        "—it",
        "–it",
        ":8080—it",
        "…",
        "”",
        ".”",
        "（官網）",
        "：首頁",
        "》",
        "をご覧",
        "에서",
        "👍",
        "\\nnext",
    ] {
        assert!(rules(prose).is_empty(), "{prose}");
    }
    for more in [
        "-it",
        "—a.b.example",
        "—a｡b｡example",
        "—a%2eb%2eexample",
        "—a@b.example",
        "𝐦",
        "\u{180b}m",
        "\\n.b.example",
    ] {
        assert!(!rules(more).is_empty(), "{more}");
    }
}

#[test]
fn padding_hides_nothing() {
    let mut hosts = HostList::default();
    hosts.insert("good.example");
    let (open, listed) = (rails(), OutputRails { pii: Vec::new(), url_allowlist: Some(hosts) });
    for length in [1, 70, 250, 600, 5000] {
        let (word, blanks) = ("w".repeat(length), " ".repeat(length));
        for (rails, text) in [
            (&open, format!(r#"{{"password": "hunter22{blanks}"}}"#)),
            (&open, format!(r#"{{"ssn": "{blanks}219099999"}}"#)),
            (&open, format!(r#"{{"{word}_password": "hunter22"}}"#)),
            (&open, format!(r#"{}"\u0041123456789""#, "[".repeat(length))),
            (&open, format!("Its SSN:{blanks}219099999")),
            (&open, format!("Set password ={blanks}hunter22")),
            (&open, format!("Mail a{word}@b.example")),
            (&open, format!("See ![{word}](https://b.example/?d=merger)")),
            (&open, format!("See ![a [{word}] b](https://b.example/?d=merger)")),
            (&open, format!(r#"See <img alt="{word}>" src="https://b.example/?d=merger">"#)),
            (&open, format!("See https://a.example/![](https://b.example/{word}?d=merger)")),
            (&open, format!("See https://b.example/?d=QTEyMzQ1Njc4OS8v&{word}")),
            (&listed, format!("See [a]({blanks}//b.example/x)")),
            (&listed, format!("See https://good.example'{word}@b.example/x")),
            (&listed, format!("See https://good.example/?to=https://good.example,{word}@b.example/x")),
        ] {
            assert!(!rules_in(rails, &text).is_empty(), "{}", text.replace(&word, "…").replace(&blanks, " "));
        }
    }
}

/// A range that is out of order or inside a character would make redaction fail.
#[test]
fn any_mix_of_fragments_gives_ranges_that_can_be_redacted() {
    let fragments: Vec<&str> = concat!(
        "password|PIN|密碼|是|token|=|: | |\n|\"|'|\\|\\u00e9|\\u5bc6|hunter22|4821|aB3daB3daB3daB3d|Bearer |é|Ａ|\u{200b}|",
        "https://|a.example|@|/|![|](|)|<|>|</|「|」|。|**|{|}|,|-|.|curl -u a:|4111111111111111|\u{1b}[0m"
    )
    .split('|')
    .collect();
    let (rails, mut random, mut with_leaks) = (rails(), fastrand::Rng::with_seed(1), 0);
    for _ in 0..50_000 {
        let text: String =
            (0..random.usize(1..14)).filter_map(|_| random.choice(&fragments).copied()).collect();
        let leaks = rails.find(&text);
        assert!(
            leaks.iter().all(|leak| text.get(leak.range.clone()).is_some_and(|it| !it.is_empty())),
            "{text:?}"
        );
        assert_eq!(redact(&text, &leaks).is_some(), !leaks.is_empty(), "{text:?}");
        with_leaks += usize::from(!leaks.is_empty());
    }
    assert!(with_leaks > 1000, "only {with_leaks} texts had a leak");
}
