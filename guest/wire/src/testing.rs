//! Helpers for this crate's unit tests.

use serde_json::Value;
use toolrail_json::parse;

use crate::{Dialect, Item, Refusal, Result, TurnStream};

/// An item in one line, such as `call send {"to":"a"}`.
pub(crate) fn describe(item: &Item<'_>) -> String {
    match item {
        Item::Prompt(role, text) => format!("{role:?} {}", text.text()),
        Item::Said(text) => format!("said {}", text.text()),
        Item::Call(call) => {
            let state = if call.cut { "cut call" } else { "call" };
            format!("{state} {} {}", call.tool, call.arguments().unwrap_or("unreadable".into()))
        }
        Item::Result(result) => {
            let mut words = vec!["result", &result.tool];
            words.extend(result.parts.iter().map(|part| part.raw()));
            words.extend(result.files.iter().map(|file| file.text.as_str()));
            words.extend(result.skipped.iter().flat_map(|kind| ["skipping", kind]));
            words.retain(|word| !word.is_empty());
            words.join(" ")
        }
        Item::Tool { name, .. } => format!("tool {name}"),
        Item::ProviderTool(kind) => format!("provider {kind}"),
        Item::Skipped(kind) => format!("skipped {kind}"),
        Item::HistoryMissing | Item::Streamed | Item::Background => format!("{item:?}"),
    }
}

pub(crate) fn request(dialect: Dialect, body: Value) -> Result<Vec<String>> {
    let mut items = Vec::new();
    dialect.read_request(parse(&body.to_string())?, &mut |item| items.push(describe(&item)))?;
    Ok(items)
}

pub(crate) fn response(dialect: Dialect, body: Value) -> Result<Vec<String>> {
    let mut items = Vec::new();
    dialect.read_response(parse(&body.to_string())?, &mut |item| items.push(describe(&item)))?;
    Ok(items)
}

pub(crate) fn refusal(as_message: bool) -> Refusal {
    Refusal { status: 403, code: "blocked", message: "Not allowed.".to_owned(), as_message, notice: None }
}

/// The body that a client gets in place of `body`, with the refusal as a message.
pub(crate) fn refused(dialect: Dialect, body: &Value) -> Value {
    let text = body.to_string();
    let body = parse(&text).unwrap();
    serde_json::from_str(&dialect.refuse(body, body, &refusal(true)).body).unwrap()
}

/// A stream that has been read to the end of its turn.
#[derive(Debug)]
pub(crate) struct Streamed {
    dialect: Dialect,
    stream: TurnStream,
    /// What the client got before the check.
    pub passed: String,
    assembled: String,
}

/// Sends the events one character at a time, so that every possible cut is tried.
pub(crate) fn stream(dialect: Dialect, events: &[Value]) -> Result<Streamed> {
    let text: String = events.iter().map(|event| format!("data: {event}\n\n")).collect();
    let (mut stream, mut passed) = (TurnStream::new(dialect).unwrap(), String::new());
    for character in text.chars() {
        stream.push(character.encode_utf8(&mut [0; 4]), false, &mut passed)?;
    }
    let assembled = stream.push("", true, &mut passed)?.unwrap();
    Ok(Streamed { dialect, stream, passed, assembled })
}

impl Streamed {
    pub fn items(&self) -> Vec<String> {
        response(self.dialect, serde_json::from_str(&self.assembled).unwrap()).unwrap()
    }

    /// Asserts that `secret`, which is in a call's arguments, goes out only as the check leaves it.
    pub fn assert_holds_back(&self, secret: &str) {
        assert!(self.assembled.contains(secret) && !self.passed.contains(secret));
        for as_message in [true, false] {
            let end = self.stream.refuse(&refusal(as_message));
            assert!(end.contains("Not allowed.") && !end.contains(secret), "{end}");
        }
        let end = self.stream.release(&self.assembled.replace(secret, "redacted")).unwrap();
        assert!(end.contains("redacted") && !end.contains(secret), "{end}");
    }
}
