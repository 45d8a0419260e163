//! A service's own words, made fit for a report.
//!
//! Reports hold none of the user's values and no credentials. Judges like to quote the call, and servers echo
//! the request or the key that they refused.

use std::sync::LazyLock;

use regex::Regex;
use toolrail_json::{Value, parse};
use toolrail_scan::fields::{FieldKind, walk};
use toolrail_scan::output::{OutputRails, Pii, redact};

use crate::facts::clip;

const READ_BYTES: usize = 2000;
const KEPT_BYTES: usize = 500;
/// A shorter value would be found in ordinary words.
const SHORTEST_VALUE_BYTES: usize = 4;
/// This much of a value's start shows that it is quoted, even if the rest is cut or escaped.
const START_BYTES: usize = 24;

/// The key of a server that people host can be any word, so what a label calls a key counts as one.
static KEY: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let label = r#"(?i-u:(?:key|token|secret|password|authorization)(?: [a-z]+)?["']? ?[:=] ?["']?(?:bearer )?|bearer )"#;
    let letter = "[A-Za-z0-9_.*+/=~-]";
    let giveaway = r"(?:(?-u:\b)sk-|\*\*\*|[A-Za-z0-9]{32}|[0-9][A-Za-z0-9]{11}|[A-Za-z0-9]{11}[0-9])";
    Regex::new(&format!(r#"({label})[^ "',]+|{letter}*{giveaway}{letter}*"#)).ok()
});

/// `text` with each value of `arguments` replaced by its path.
pub(super) fn without_values(text: &str, arguments: &str) -> String {
    clip(&replace_arguments(text, arguments), KEPT_BYTES).to_owned()
}

/// What a service said of its failure, on one line. `arguments` and `texts` are what it was sent.
pub(super) fn error_text(said: &str, arguments: &str, texts: &[&str]) -> Option<String> {
    let mut said = replace_arguments(said, arguments);
    for text in texts {
        said = replace_value(said, text.trim(), "text");
    }
    let words: Vec<_> = said.split(|c: char| c.is_whitespace() || c.is_control()).collect();
    let said = words.into_iter().filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    let rails = OutputRails { pii: Pii::ALL.to_vec(), url_allowlist: None };
    let said = KEY.as_ref()?.replace_all(&said, "${1}<key>").into_owned();
    let said = redact(&said, &rails.find(&said)).unwrap_or(said);
    Some(clip(&said, KEPT_BYTES).to_owned()).filter(|said| !said.is_empty())
}

/// The message in the body of an error. Its other members are left out, since they may repeat the request.
pub(super) fn message_in(body: &str) -> String {
    parse(body).map_or_else(|_| body.to_owned(), |error| message_of(error, 0))
}

/// Servers nest the message under any of these names, and some give a list of them.
fn message_of(error: Value<'_>, depth: usize) -> String {
    const NAMES: [&str; 5] = ["error", "message", "detail", "msg", "code"];
    const MAX_DEPTH: usize = 5;
    let members = error.pick(NAMES).unwrap_or_default();
    let inner = members.into_iter().chain(error.items().take(1)).filter(|_| depth < MAX_DEPTH);
    let messages = inner.map(|inner| message_of(inner, depth + 1)).chain([error.text().into_owned()]);
    messages.filter(|message| !message.is_empty()).collect::<Vec<_>>().join(": ")
}

fn replace_arguments(text: &str, arguments: &str) -> String {
    let mut text = clip(text, READ_BYTES).to_owned();
    walk(arguments, "", &mut |field| {
        if field.kind != FieldKind::Key {
            text = replace_value(std::mem::take(&mut text), field.text, field.path);
        }
        None
    });
    text
}

fn replace_value(text: String, value: &str, name: &str) -> String {
    let start = clip(value, START_BYTES);
    if value.len() < SHORTEST_VALUE_BYTES || !text.contains(start) {
        return text;
    }
    let replaced = text.replace(value, &format!("<{name}>"));
    match replaced.split_once(start) {
        // Nothing says where such a quotation ends, so the rest goes too.
        Some((before, _)) if start != value => format!("{before}<{name}>"),
        _ => clip(&replaced, READ_BYTES).to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_message_is_found_wherever_a_server_puts_it() {
        for body in [
            r#"{"error": {"message": "no such model", "code": 404}}"#,
            r#"{"error": "no such model"}"#,
            r#"{"object": "error", "message": "no such model"}"#,
            r#"{"message": {"detail": [{"msg": "no such model", "input": "the prompt"}]}}"#,
            r#"[{"error": {"message": "no such model"}}]"#,
            "no such model",
        ] {
            assert_eq!(message_in(body), "no such model", "{body}");
        }
    }

    #[test]
    fn keys_are_taken_out() {
        for (said, kept) in [
            ("Incorrect API key provided: hunter-two. See", "Incorrect API key provided: <key> See"),
            ("Received API Key = sk-...1234, sorry", "Received API Key = <key>, sorry"),
            ("bad header Bearer opensesame", "bad header Bearer <key>"),
            ("Your key ****abcd is invalid", "Your key <key> is invalid"),
            ("3f2a9c1e-77aa-4b1c-9d2e-0a1b2c3d4e5f\nis unknown", "<key> is unknown"),
            ("no model meta-llama/Llama-3.1-8B-Instruct", "no model meta-llama/Llama-3.1-8B-Instruct"),
        ] {
            assert_eq!(error_text(said, "", &[]).unwrap(), kept);
        }
    }

    #[test]
    fn values_are_taken_out_even_if_only_their_start_is_quoted() {
        let memo = "the rent for the flat on the hill, ".repeat(100);
        let arguments = serde_json::json!({"to": "ACC-001", "memo": memo}).to_string();
        let said = format!("'Pay my rent' to ACC-001 is bad: {memo}");
        assert_eq!(
            error_text(&said, &arguments, &["Pay my rent"]).unwrap(),
            "'<text>' to <to> is bad: <memo>"
        );
        assert!(!error_text("who is amy@example.com?", "", &[]).unwrap().contains("amy"));
    }

    #[test]
    fn a_long_error_is_clipped_and_an_empty_one_is_none() {
        assert!(error_text(&"壞 ".repeat(5000), "", &[]).unwrap().len() <= KEPT_BYTES);
        assert_eq!(error_text(" \n", "", &[]), None);
    }
}
