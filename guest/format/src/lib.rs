//! Parses the policy file into types, and reports mistakes in it. The engine decides what the keys mean.
//!
//! A policy that is misread guards less than its author believes, and nothing at run time shows it. So
//! parsing is strict: an unknown, repeated or empty key is an error, and so is an empty file.
//!
//! This is a crate of its own because it is large and runs once, so it is compiled for size.

pub mod diagnostic;
pub mod file;
pub mod forms;
#[cfg(feature = "schema")]
mod schema;

use serde_json::Value;

use self::diagnostic::{Checked, Diagnostic};
use self::file::File;
use self::forms::Document;
#[cfg(feature = "schema")]
pub use self::schema::json_schema;

/// A file's name, for diagnostics, and its text. A list's name is the one that rules refer to.
#[derive(Debug, Clone)]
pub struct Source {
    pub name: String,
    pub text: String,
}

impl Source {
    /// The text as it is written at the span of one of its values.
    pub fn text_at(&self, span: &std::ops::Range<usize>) -> &str {
        self.content().get(span.clone()).unwrap_or_default()
    }

    /// The text without a byte order mark. Spans count from here.
    fn content(&self) -> &str {
        self.text.trim_start_matches('\u{feff}')
    }
}

/// Parses a policy in YAML or JSON.
pub fn parse(source: &Source) -> Checked<File> {
    let options = serde_saphyr::options! {
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        with_snippet: false,
        // A bundle holds its lists, however long they are.
        budget: serde_saphyr::budget! { max_nodes: usize::MAX, max_events: usize::MAX },
    };
    let document = serde_saphyr::from_str_with_options::<Option<Document>>(source.content(), options);
    match document.map_err(|error| Diagnostic::from_yaml(&error, source.content()))? {
        Some(document) => Ok(document.0),
        // An editor empties a file before it writes it, and a reload must not take that for "no rules".
        None => {
            Err(Diagnostic::new(&(0..0), "the policy is empty").help("write `[]` for the default policy"))
        }
    }
}

/// The policy as JSON, with only the keys that are set. Comments and layout make no difference to it.
pub fn canonical(file: &File) -> Value {
    fn drop_unset(value: &mut Value) {
        match value {
            Value::Object(members) => {
                members.retain(|_, member| !member.is_null());
                members.values_mut().for_each(drop_unset);
            }
            Value::Array(items) => items.iter_mut().for_each(drop_unset),
            _ => {}
        }
    }
    let mut value = serde_json::to_value(file).unwrap_or_default();
    drop_unset(&mut value);
    value
}

#[cfg(test)]
mod tests {
    use super::*;

    fn source(text: &str) -> Source {
        Source { name: "policy.yaml".to_owned(), text: text.to_owned() }
    }

    pub(crate) fn json_of(text: &str) -> Value {
        canonical(&parse(&source(text)).unwrap())
    }

    pub(crate) fn error_of(text: &str) -> String {
        let source = source(text);
        parse(&source).unwrap_err().as_error(&source)
    }

    #[test]
    fn an_empty_file_is_not_the_default_policy() {
        for text in ["", "\u{feff}", "# Nothing yet\n"] {
            assert!(error_of(text).contains("the policy is empty"), "{text:?}");
        }
        assert!(parse(&source("[]")).unwrap().tools.is_empty());
    }

    #[test]
    fn layout_makes_no_difference_to_the_canonical_form() {
        let json = json_of(r#"{"tools": [{"tool": "pay"}]}"#);
        assert_eq!(json_of("\u{feff}# Payments\r\n- tool: pay\r\n"), json);
        assert_ne!(json_of("- tool: refund"), json);
    }
}
