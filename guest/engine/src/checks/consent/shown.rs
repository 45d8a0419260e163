//! A call as a notice shows it.
//!
//! Each argument is a member of a JSON object, so the model can repeat it exactly. JSON's own escapes stand in for
//! whatever could act or hide in a terminal, in Markdown or in HTML. Equal JSON values are written alike.

use std::fmt::Write;

use toolrail_json::{Kind, Value};
use toolrail_scan::is_invisible;

use crate::checks::HeldCall;
use crate::facts::Decimal;

/// The most that a notice shows of all its calls together.
pub(super) const MAX_SHOWN_BYTES: usize = 32 << 10;
/// A longer name may have been clipped.
const MAX_TOOL_BYTES: usize = 200;
const MAX_NESTING: usize = 64;
/// More spaces than this in a row could push the rest of a value out of sight.
const MAX_SPACES: usize = 16;
const BLANK_BRAILLE: char = '\u{2800}';

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ShownCall {
    pub tool: String,
    /// Each is `"KEY": VALUE`, on one line and with no backtick.
    pub arguments: Vec<String>,
}

impl ShownCall {
    /// `None` if the arguments are no object, or if the call is too large to show.
    pub fn new(tool: &str, arguments: Value<'_>) -> Option<Self> {
        if tool.len() > MAX_TOOL_BYTES || arguments.kind() != Kind::Object {
            return None;
        }
        let members = arguments.members().map(|member| show_member(member, MAX_NESTING));
        Some(Self { tool: escape(tool), arguments: within_limit(members)? })
    }

    pub fn of_held(call: &HeldCall) -> Option<Self> {
        Self::new(&call.subject.tool, toolrail_json::parse(&call.arguments).ok()?)
    }

    /// The form in which calls are compared. A person reads the arguments best in the model's order.
    pub fn sorted(mut self) -> Self {
        self.arguments.sort_unstable();
        self
    }

    pub fn bytes(&self) -> usize {
        self.arguments.iter().map(String::len).sum()
    }
}

fn within_limit(pieces: impl Iterator<Item = Option<String>>) -> Option<Vec<String>> {
    let mut room = MAX_SHOWN_BYTES;
    pieces
        .map(|piece| {
            room = room.checked_sub(piece.as_ref()?.len())?;
            piece
        })
        .collect()
}

fn show_member((key, value): (Value<'_>, Value<'_>), depth_left: usize) -> Option<String> {
    Some(format!("{}: {}", show(key, depth_left)?, show(value, depth_left)?))
}

fn show(value: Value<'_>, depth_left: usize) -> Option<String> {
    Some(match value.kind() {
        Kind::String => {
            let text = value.text();
            (text.len() <= MAX_SHOWN_BYTES).then(|| format!("\"{}\"", escape(&text)))?
        }
        Kind::Number => {
            Decimal::parse(value.raw()).map_or_else(|| value.raw().to_owned(), |it| it.to_string())
        }
        Kind::Array => {
            let depth_left = depth_left.checked_sub(1)?;
            format!("[{}]", within_limit(value.items().map(|item| show(item, depth_left)))?.join(", "))
        }
        Kind::Object => {
            let depth_left = depth_left.checked_sub(1)?;
            let mut members = within_limit(value.members().map(|member| show_member(member, depth_left)))?;
            members.sort_unstable();
            format!("{{{}}}", members.join(", "))
        }
        Kind::Bool | Kind::Null => value.raw().to_owned(),
    })
}

/// The inside of a JSON string that holds `text`, and that is safe between backticks.
pub(super) fn escape(text: &str) -> String {
    let (mut escaped, mut spaces) = (String::new(), 0);
    for character in text.chars() {
        spaces = if character == ' ' { spaces + 1 } else { 0 };
        // These would start a link's target or a character reference, in a client that has no code spans.
        let is_markup =
            (character == '(' && escaped.ends_with(']')) || (character == '#' && escaped.ends_with('&'));
        match character {
            '"' | '\\' => escaped.extend(['\\', character]),
            '\n' => escaped.push_str("\\n"),
            '\t' => escaped.push_str("\\t"),
            _ if is_plain(character) && !is_markup && spaces <= MAX_SPACES => escaped.push(character),
            _ => {
                for unit in character.encode_utf16(&mut [0; 2]) {
                    write!(escaped, "\\u{unit:04x}").ok();
                }
            }
        }
    }
    // A chat client fetches a link for its preview, which would send whatever the link carries.
    escaped.replace("://", ":\\/\\/")
}

fn is_plain(character: char) -> bool {
    match character {
        '`' | '<' | BLANK_BRAILLE => false,
        ' '..='~' => true,
        // Rust escapes what is unprintable, unassigned, a space or a combining mark.
        _ => character.escape_debug().len() == 1 && !is_invisible(character),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(arguments: &str) -> Option<ShownCall> {
        ShownCall::new("send", toolrail_json::parse(arguments).unwrap()).map(ShownCall::sorted)
    }

    #[test]
    fn equal_json_values_are_one_call() {
        let call = shown(r#"{"n": 100, "o": {"a": "é", "b": [0.5, null]}}"#).unwrap();
        assert_eq!(shown(r#"{"o":{"b":[5e-1,null],"a":"\u00e9"},"n":100.0}"#).unwrap(), call);
        assert_eq!(call.arguments, [r#""n": 100"#, r#""o": {"a": "é", "b": [0.5, null]}"#]);
        assert_ne!(shown(r#"{"n": 100}"#), shown(r#"{"n": "100"}"#));
        assert_ne!(shown(r#"{"n": 9007199254740992}"#), shown(r#"{"n": 9007199254740993}"#));
    }

    #[test]
    fn a_value_stays_text_and_reads_back_exactly() {
        let value = format!(
            "王小明 ` ![a](https://x.example) <img> &#8238; \"\\ \n\r\u{1b}[8m\u{202e}\u{200b}\u{2028}\u{3164}\u{e0041}\u{301}{}.",
            " ".repeat(40)
        );
        let escaped = escape(&value);
        assert_eq!(toolrail_json::unescape(&escaped), value);
        let rest = escaped.strip_prefix("王小明").unwrap();
        assert!(rest.bytes().all(|byte| (b' '..=b'~').contains(&byte)), "{rest}");
        for active in ["`", "<", "](", "://", "&#", &" ".repeat(MAX_SPACES + 1)] {
            assert!(!rest.contains(active), "{active}");
        }
    }

    #[test]
    fn a_call_is_shown_whole_or_not_at_all() {
        let with_body = |bytes| shown(&format!(r#"{{"body": "{}"}}"#, "a".repeat(bytes)));
        assert!(with_body(MAX_SHOWN_BYTES - 100).is_some());
        assert_eq!(with_body(MAX_SHOWN_BYTES), None);
    }
}
