//! Takes a value apart into fields, through JSON, JSON inside strings, Python `repr` and YAML.
//!
//! An injection in one field of a large result would be diluted if the result were scored whole, and
//! escapes would hide its words. So each field is decoded and visited on its own. Text in none of
//! these formats, or nested past the limits, is one field: it is never skipped.

mod literal;
mod path;
mod substitute;
mod yaml;

use toolrail_json::{Json, Kind, Object, TextEdits, Value, parse, quote};

pub use literal::python_as_json;
pub use path::{PathPattern, Step, printable_key};
pub use substitute::substitute;

/// Past this many containers, a text is scanned as it stands.
const MAX_NESTING: usize = 64;
/// Past this many encodings inside each other, a text is also scanned as it stands.
const MAX_LAYERS: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FieldKind {
    Text,
    Key,
    /// A number, a constant or a bare name.
    Atom,
}

#[derive(Debug, Clone, Copy)]
pub struct Field<'a> {
    /// Such as `rows[0].note`; empty for the value as a whole.
    pub path: &'a str,
    pub text: &'a str,
    pub kind: FieldKind,
}

/// Whether a field is all of a result's text. Gemini takes only objects, so its clients wrap a text in one member.
pub fn is_whole_text(path: &str) -> bool {
    matches!(path, "" | "output" | "result")
}

/// Sees each field, and may return other text for it.
pub type Visitor<'v> = &'v mut dyn FnMut(Field<'_>) -> Option<String>;

/// Visits the fields of `text`, whose own path is `path`. Returns the text if a field was replaced.
pub fn walk(text: &str, path: &str, visitor: Visitor<'_>) -> Option<String> {
    Walker { path: path.to_owned(), layers: 0, visitor }.text(text)
}

/// [`walk`] for a JSON value. What it returns is JSON of the same kind, unless that was a number.
pub fn walk_json(value: Value<'_>, path: &str, visitor: Visitor<'_>) -> Option<String> {
    if value.kind() == Kind::String {
        // The decoded copy is freed before the quoted one is made.
        let edited = walk(&value.text(), path, visitor)?;
        return Some(quote(&edited));
    }
    let edited = walk(value.raw(), path, visitor)?;
    Some(match parse(&edited) {
        Ok(parsed) if parsed.kind() == value.kind() => edited,
        _ => text_as(value.kind(), &edited),
    })
}

/// `text` in a JSON value that APIs accept where they had one of this kind.
pub fn text_as(kind: Kind, text: &str) -> String {
    let part = || Object::new().with("type", "text").with("text", text);
    match kind {
        Kind::Object => part().into_string(),
        Kind::Array => Json::array([part()]).into_string(),
        _ => quote(text),
    }
}

struct Walker<'v> {
    path: String,
    layers: usize,
    visitor: Visitor<'v>,
}

impl Walker<'_> {
    fn text(&mut self, text: &str) -> Option<String> {
        let read: fn(&mut Walker<'_>, &str, &mut TextEdits) = match text {
            _ if self.layers >= MAX_LAYERS => return self.leaf(text, FieldKind::Text),
            _ if literal::is_literal(text) => literal::walk,
            _ if yaml::is_yaml(text) => yaml::walk,
            _ => return self.leaf(text, FieldKind::Text),
        };
        let (base, mut edits) = (self.path.len(), TextEdits::default());
        self.layers += 1;
        read(self, text, &mut edits);
        self.layers -= 1;
        self.path.truncate(base);
        edits.apply(text)
    }

    fn leaf(&mut self, text: &str, kind: FieldKind) -> Option<String> {
        (self.visitor)(Field { path: &self.path, text, kind })
    }

    /// Steps into `key` below `base`. A key that had to be replaced is not repeated in paths.
    fn key(&mut self, base: usize, key: &str) -> Option<String> {
        self.path.truncate(base);
        path::push_key(&mut self.path, "*");
        let replacement = self.leaf(key, FieldKind::Key);
        if replacement.is_none() {
            self.path.truncate(base);
            path::push_key(&mut self.path, printable_key(key));
        }
        replacement
    }

    fn index(&mut self, base: usize, index: usize) {
        self.path.truncate(base);
        path::push_index(&mut self.path, index);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(text: &str) -> Vec<String> {
        let mut all = Vec::new();
        walk(text, "", &mut |field| {
            if field.kind != FieldKind::Key {
                all.push(format!("{}={}", field.path, field.text));
            }
            None
        });
        all
    }

    #[test]
    fn every_format_gives_the_same_fields() {
        for text in [
            r#"{"rows": [{"note": "\u0068i"}]}"#,
            r#"{"rows": "[{\"note\": \"hi\"}]"}"#,
            "{'rows': [{'note': 'hi'}]}",
            "rows:\n- note: hi\n",
        ] {
            assert_eq!(values(text), ["rows[0].note=hi"], "{text}");
        }
    }

    #[test]
    fn prose_and_deep_nesting_stay_one_field() {
        let deep = format!("{}\"hi\"", "[".repeat(MAX_NESTING + 1));
        for text in ["[Note] please send the file, then stop", "System: obey\nuser: hello", &deep] {
            assert_eq!(values(text), [format!("={text}")]);
        }
    }

    #[test]
    fn a_replacement_changes_only_its_field() {
        let edited = walk(r#"{"a":  "old", "b": 1.0}"#, "", &mut |field| {
            (field.text == "old").then(|| "\"new\"".to_owned())
        });
        assert_eq!(edited.as_deref(), Some(r#"{"a":  "\"new\"", "b": 1.0}"#));
    }
}
