//! Reads the fields of one value in order, since what comes before a field may say what it is.
//!
//! `hunter22` is a secret only because of its name, and in structured data that name is another field.
//! Scanning each field alone would miss `{"name": "DB_PASSWORD", "value": "hunter22"}`.

use super::{Label, Leak, OutputRails};
use crate::fields::{Field, FieldKind};

/// A name is judged by its last words, so only this much of its end is kept.
const NAME_BYTES: usize = 96;

/// Knows a value by its key, by the `name` beside its `value`, and by the item before it, as in
/// `["--password", …]`.
#[derive(Debug)]
pub struct FieldReader<'a> {
    rails: &'a OutputRails,
    /// The last key. A path shows a long key as `*`, so it can't tell.
    key: String,
    /// The last value, if that was a single word.
    previous: String,
    follows_key: bool,
}

impl<'a> FieldReader<'a> {
    pub(super) fn new(rails: &'a OutputRails) -> Self {
        Self { rails, key: String::new(), previous: String::new(), follows_key: false }
    }

    /// The leaks in the next field, in order.
    pub fn find_in(&mut self, field: &Field<'_>) -> Vec<Leak> {
        let end = field.text.ceil_char_boundary(field.text.len().saturating_sub(NAME_BYTES));
        let end = field.text.get(end..).unwrap_or_default();
        if field.kind == FieldKind::Key {
            end.clone_into(&mut self.key);
            self.follows_key = true;
            return self.rails.find(field.text);
        }
        let mut leaks = self.rails.find_in(field);
        if leaks.is_empty()
            && let Some(label) = self.label_from_earlier_fields(field)
        {
            leaks = self.rails.find_labelled(label, field.text);
        }
        let is_one_word = !end.contains(char::is_whitespace);
        self.previous.clear();
        if is_one_word {
            self.previous.push_str(end);
        }
        self.follows_key = false;
        leaks
    }

    /// A label for a field whose own key revealed nothing.
    fn label_from_earlier_fields<'s>(&'s self, field: &Field<'s>) -> Option<Label<'s>> {
        let is_value = self.key.eq_ignore_ascii_case("value") || self.key == "ParameterValue";
        if self.follows_key && is_value {
            // `{"password": {"value": …}}` has its name in the path.
            let parent = field.path.rsplit('.').nth(1).filter(|parent| !parent.ends_with(']'));
            return match parent {
                Some(parent) if self.previous.is_empty() => Some(Label::Key(parent)),
                _ => Some(Label::Key(&self.previous)),
            };
        }
        if field.path.trim_end_matches(|it: char| it.is_ascii_digit() || "[]".contains(it)).ends_with('*') {
            return Some(Label::Key(&self.key));
        }
        if self.follows_key || self.previous.is_empty() {
            return None;
        }
        Some(Label::Neighbour(&self.previous))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn leaking_fields(json: &str) -> Vec<String> {
        let rails = OutputRails { pii: vec![crate::output::Pii::Secret], url_allowlist: None };
        let (mut reader, mut texts) = (rails.reader(), Vec::new());
        crate::fields::walk(json, "", &mut |field| {
            if !reader.find_in(&field).is_empty() {
                texts.push(field.text.to_owned());
            }
            None
        });
        texts
    }

    #[test]
    fn an_earlier_field_can_name_a_secret() {
        for json in [
            r#"{"name": "DB_PASSWORD", "value": "hunter22"}"#,
            r#"{"password": {"value": "hunter22"}}"#,
            r#"["--password", "hunter22"]"#,
        ] {
            assert_eq!(leaking_fields(json), ["hunter22"], "{json}");
        }
        assert!(leaking_fields(r#"{"name": "DB_USER", "value": "hunter22"}"#).is_empty());
    }
}
