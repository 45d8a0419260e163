//! Replaces words inside a JSON value, and leaves every other character as it is.
//!
//! A walk writes a changed field anew, in double quotes. An agent that read a YAML file in that form could no
//! longer name a line of it in an edit.

use toolrail_json::{Kind, TextEdits, Value, closing_quote, parse, quote, unescape};

use super::MAX_LAYERS;

type Change<'c> = &'c mut dyn FnMut(&str) -> Option<String>;

/// Lets `change` give other text for each string, key and number, also in JSON inside a string. A number that
/// changes becomes a string. Returns the new JSON text, if there is any change.
pub fn substitute(value: Value<'_>, change: Change<'_>) -> Option<String> {
    in_json(value.raw(), MAX_LAYERS, change)
}

fn in_json(json: &str, layers_left: usize, change: Change<'_>) -> Option<String> {
    let (bytes, mut edits, mut start) = (json.as_bytes(), TextEdits::default(), 0);
    while let Some(&first) = bytes.get(start) {
        let in_number = |byte: &&u8| byte.is_ascii_digit() || b"+-.eE".contains(byte);
        let (end, changed) = match first {
            b'"' => {
                let end = closing_quote(bytes, start + 1, b'"')?;
                (end + 1, in_string(&unescape(json.get(start + 1..end)?), layers_left, change))
            }
            b'-' | b'0'..=b'9' => {
                let end = start + bytes.iter().skip(start).take_while(in_number).count();
                (end, change(json.get(start..end)?))
            }
            _ => (start + 1, None),
        };
        if let Some(changed) = changed {
            edits.replace(start..end, quote(&changed));
        }
        start = end;
    }
    edits.apply(json)
}

fn in_string(text: &str, layers_left: usize, change: Change<'_>) -> Option<String> {
    let is_json = layers_left > 0
        && text.trim_ascii_start().starts_with(['{', '['])
        && parse(text).is_ok_and(|value| matches!(value.kind(), Kind::Object | Kind::Array));
    if is_json { in_json(text, layers_left - 1, change) } else { change(text) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_words_change_and_json_stays_json() {
        for (json, expected) in [
            (r#"{"a":  "id: 77\nb: 'x'", "n": 77}"#, r#"{"a":  "id: \"\nb: 'x'", "n": "\""}"#),
            (r#""[77, true]""#, r#""[\"\\\"\", true]""#),
        ] {
            let mut change = |text: &str| text.contains("77").then(|| text.replace("77", "\""));
            assert_eq!(substitute(parse(json).unwrap(), &mut change).unwrap(), expected);
        }
    }
}
