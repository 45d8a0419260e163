//! A JSON value that outlives the call in which its text arrived.

use std::ops::Range;
use std::rc::Rc;

use toolrail_json::{Error, Value, parse};

/// A span of a text that has been validated as JSON. Cloning it copies no text.
#[derive(Debug, Clone, Default)]
pub(crate) struct Excerpt {
    text: Rc<String>,
    span: Range<usize>,
}

impl Excerpt {
    /// The value that `text` holds.
    pub fn parse(text: impl Into<Rc<String>>) -> Result<Self, Error> {
        let text = text.into();
        let span = parse(&text)?.span();
        Ok(Self { text, span })
    }

    /// `slice` must be a JSON value that was borrowed from `text`.
    pub fn of_slice(text: &Rc<String>, slice: &str) -> Self {
        let start = slice.as_ptr().addr().saturating_sub(text.as_ptr().addr());
        Self { text: Rc::clone(text), span: start..start.saturating_add(slice.len()) }
    }

    /// `inner` must have been read from this excerpt's value.
    pub fn part(&self, inner: Value<'_>) -> Self {
        Self { text: Rc::clone(&self.text), span: inner.span() }
    }

    pub fn value(&self) -> Value<'_> {
        Value::at(&self.text, self.span.clone())
    }

    /// The text that it is a part of, which is what edits apply to.
    pub fn whole_text(&self) -> &str {
        &self.text
    }
}
