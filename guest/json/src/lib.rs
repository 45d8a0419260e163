//! A view of JSON text as spans.
//!
//! `serde_json::Value` costs up to sixty times the text and silently keeps one of two duplicate
//! keys, so serde only validates here. Values are then slices of the text, found on demand.

mod block;
mod edit;
mod string;
mod value;

pub use edit::{Edits, array, object};
pub use string::{closing_quote, has_lone_surrogate, push_start, quote, unescape};
pub use value::{Error, Kind, Value, parse};
