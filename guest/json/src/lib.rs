//! Reads JSON text as spans, and writes it through types.
//!
//! `serde_json::Value` costs up to sixty times the text and silently keeps one of two duplicate
//! keys, so serde only validates here. A [`Value`] is then a slice of the text, found on demand.
//! [`Json`], [`Object`] and [`Patch`] write new text, and [`Edits`] puts it into the old.

mod block;
mod children;
mod edit;
mod error;
mod object;
mod pick;
mod string;
mod value;
mod write;

pub use edit::{Edits, TextEdits};
pub use error::Error;
pub use object::{Object, Patch};
pub use string::{closing_quote, has_lone_surrogate, push_start, quote, unescape};
pub use value::{Kind, Value, parse};
pub use write::{JoinedString, Json, ToJson};
