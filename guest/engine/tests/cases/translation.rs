//! Whether a Chinese message says what its English does, as far as a program can tell.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::json;
use toolrail_engine::{Context, Dialect, Guard, Next, Outcome, Source};

static CODE_SPAN: LazyLock<Regex> = LazyLock::new(|| Regex::new("`[^`]*`").unwrap());
static SPAN_OR_NUMBER: LazyLock<Regex> = LazyLock::new(|| Regex::new("`[^`]*`|[0-9]+").unwrap());
static HAN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\p{Han}").unwrap());
static ENGLISH_WORDS: LazyLock<Regex> = LazyLock::new(|| Regex::new("[A-Za-z']+( [a-z']+)+").unwrap());
/// A JSON parser's own account of a fault stays English.
static PARSERS_ERROR: LazyLock<Regex> = LazyLock::new(|| Regex::new("（invalid JSON: .*）").unwrap());

thread_local! {
static GUARD: Guard = Guard::load(&Source { name: "default".to_owned(), text: "{}".to_owned() }, &[]).unwrap();
}

/// 0 for no finding, 1 for a flag, and 2 where text is removed.
fn suspicion(text: &str) -> u8 {
    let event = json!({"event": "tool_result", "tool": "pay", "content": {"message": text}}).to_string();
    let step = GUARD.with(|guard| guard.begin(Context::new(Dialect::Event)).pre_call(event));
    let Next::Done(verdict) = step.next else { panic!("the exchange has no verdict") };
    u8::from(!verdict.report.contains(r#""findings":[]"#)) + u8::from(verdict.outcome != Outcome::Allow)
}

/// A refusal comes back in the history as a tool's result, where the scans read it.
pub fn check_as_result(english: &str, chinese: &str) -> Result<(), String> {
    if suspicion(chinese) > suspicion(english) {
        return Err(format!("“{chinese}” looks more like an injection than its English does"));
    }
    Ok(())
}

fn spans_and_numbers(text: &str) -> Vec<&str> {
    let mut found: Vec<_> = SPAN_OR_NUMBER.find_iter(text).map(|found| found.as_str()).collect();
    found.sort_unstable();
    found
}

/// `policy` is the text of the policy, whose own messages are not translated.
pub fn check(english: &str, chinese: &str, policy: &str) -> Result<(), String> {
    let is_operators = |words: &str| policy.split("message: ").skip(1).any(|rest| rest.starts_with(words));
    let without_code = CODE_SPAN.replace_all(chinese, "`");
    let prose = PARSERS_ERROR.replace(&without_code, "");
    let fault = if spans_and_numbers(english) != spans_and_numbers(chinese) {
        "has other code spans or numbers than"
    } else if ENGLISH_WORDS.find_iter(&prose).any(|words| !is_operators(words.as_str())) {
        "keeps English words of"
    } else if english.contains(char::is_alphabetic) && !HAN.is_match(&prose) && !is_operators(chinese) {
        "has no Chinese for"
    } else {
        return Ok(());
    };
    Err(format!("“{chinese}” {fault} “{english}”"))
}
