//! The policy file as it is written, and its diagnostics. What the keys mean is the engine's business.
//!
//! It is a crate of its own because it runs once and is large: it is compiled for size.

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

    fn content(&self) -> &str {
        self.text.trim_start_matches('\u{feff}')
    }
}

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

/// The keys that are set, as JSON.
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
