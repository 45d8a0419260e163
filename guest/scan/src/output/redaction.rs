//! Puts a note in place of each leak.

use std::ops::Range;

use super::Leak;

/// `text` with each leak replaced by a note of its kind. The leaks must be in order.
pub fn redact(text: &str, leaks: &[Leak]) -> Option<String> {
    let mut edits = toolrail_json::TextEdits::default();
    let mut json = JsonPosition::default();
    let mut covered = 0;
    for leak in leaks {
        if leak.range.end > covered {
            let range = leak.range.start.max(covered)..leak.range.end;
            let quote = json.quote_for(text, &range);
            edits.replace(range, format!("{quote}[removed by Toolrail: {}]{quote}", leak.rule));
            covered = leak.range.end;
        }
    }
    edits.apply(text)
}

/// Follows the brackets and strings of any JSON in a text. A note in place of a bare number needs
/// quotes, or the JSON would no longer parse.
#[derive(Default)]
struct JsonPosition {
    read: usize,
    depth: usize,
    in_string: bool,
    is_escaped: bool,
}

impl JsonPosition {
    /// The quote to put around the note for `range`. It is empty unless the range is a number in JSON.
    fn quote_for(&mut self, text: &str, range: &Range<usize>) -> &'static str {
        self.advance(text, range.start);
        let before = text.get(..range.start).unwrap_or_default().trim_end();
        let after = text.get(range.end..).unwrap_or_default().trim_start();
        let is_number =
            text.get(range.clone()).is_some_and(|it| it.bytes().all(|byte| byte.is_ascii_digit()));
        if !is_number || !(after.starts_with([',', '}', ']']) || after.starts_with("\\n")) {
            ""
        } else if before.ends_with("\\\":") {
            "\\\""
        } else if before.ends_with("\":")
            || (self.depth > 0 && !self.in_string && before.ends_with([':', '[', ',']))
        {
            "\""
        } else {
            ""
        }
    }

    fn advance(&mut self, text: &str, to: usize) {
        for byte in text.as_bytes().get(self.read..to).unwrap_or_default() {
            match byte {
                _ if self.is_escaped => self.is_escaped = false,
                b'\\' => self.is_escaped = true,
                b'"' if self.depth > 0 => self.in_string = !self.in_string,
                b'{' | b'[' if !self.in_string => self.depth += 1,
                b'}' | b']' if !self.in_string => self.depth = self.depth.saturating_sub(1),
                _ => {}
            }
        }
        self.read = to;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::output::{OutputRails, Pii};

    fn redacted(text: &str) -> Option<String> {
        redact(text, &OutputRails { pii: vec![Pii::Card], url_allowlist: None }.find(text))
    }

    #[test]
    fn a_note_in_place_of_a_json_number_is_quoted() {
        assert_eq!(redacted("[4111111111111111]").unwrap(), r#"["[removed by Toolrail: card]"]"#);
        assert_eq!(redacted("Use 4111111111111111, Ann").unwrap(), "Use [removed by Toolrail: card], Ann");
    }
}
