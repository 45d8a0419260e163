//! Read-only navigation of validated JSON.

use std::borrow::Cow;
use std::ops::Range;

use serde::de::IgnoredAny;

use crate::Error;
use crate::children::Children;
use crate::string::unescape;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Null,
    Bool,
    Number,
    String,
    Array,
    Object,
}

/// One value of a validated text. An absent member is a `null` with no text.
#[derive(Debug, Clone, Copy, Default)]
pub struct Value<'a> {
    pub(crate) raw: &'a str,
    /// Where `raw` starts in the whole text.
    pub(crate) start: usize,
}

/// Validates `text`, at any depth and without recursion. A byte-order mark is passed over.
pub fn parse(text: &str) -> Result<Value<'_>, Error> {
    let body = text.strip_prefix('\u{feff}').unwrap_or(text);
    serde_json::from_str::<IgnoredAny>(body).map_err(|cause| Error::Invalid(cause.to_string()))?;
    Ok(Value::of_valid(text))
}

impl<'a> Value<'a> {
    /// The value in a text that is known to be valid.
    pub(crate) fn of_valid(text: &'a str) -> Self {
        let raw = text.strip_prefix('\u{feff}').unwrap_or(text).trim_ascii_start();
        Self { raw: raw.trim_ascii_end(), start: text.len() - raw.len() }
    }

    /// The value at a span that an earlier parse of the same text gave.
    pub fn at(text: &'a str, span: Range<usize>) -> Self {
        Self { start: span.start, raw: text.get(span).unwrap_or_default() }
    }

    #[inline]
    pub fn kind(self) -> Kind {
        match self.raw.as_bytes().first() {
            Some(b'"') => Kind::String,
            Some(b'[') => Kind::Array,
            Some(b'{') => Kind::Object,
            Some(b't' | b'f') => Kind::Bool,
            Some(b'n') | None => Kind::Null,
            Some(_) => Kind::Number,
        }
    }

    /// The value as it was written; empty if it is absent.
    pub fn raw(self) -> &'a str {
        self.raw
    }

    /// The value as it was written, or `default` if it is null or absent.
    pub fn raw_or(self, default: &'a str) -> &'a str {
        if self.is_null() { default } else { self.raw }
    }

    pub fn span(self) -> Range<usize> {
        self.start..self.start + self.raw.len()
    }

    /// Whether this stands for a member that is not there.
    pub fn is_absent(self) -> bool {
        self.raw.is_empty()
    }

    /// Whether it is `null` or absent.
    pub fn is_null(self) -> bool {
        self.kind() == Kind::Null
    }

    pub fn is_true(self) -> bool {
        self.raw == "true"
    }

    pub fn is_false(self) -> bool {
        self.raw == "false"
    }

    /// Null, absent, `""`, `[]` or `{}`.
    pub fn is_empty(self) -> bool {
        match self.kind() {
            Kind::Null => true,
            Kind::String => self.raw.len() == 2,
            Kind::Array | Kind::Object => self.inner().trim_ascii_start().is_empty(),
            Kind::Bool | Kind::Number => false,
        }
    }

    /// This value, or `other` if this one is null or absent.
    pub fn or(self, other: Self) -> Self {
        if self.is_null() { other } else { self }
    }

    /// A string's text between its quotes, escapes and all; empty for other kinds.
    #[inline]
    pub fn literal(self) -> &'a str {
        if self.kind() == Kind::String { self.inner() } else { "" }
    }

    /// A string's decoded text; empty for other kinds.
    #[inline]
    pub fn text(self) -> Cow<'a, str> {
        unescape(self.literal())
    }

    pub fn as_u64(self) -> Option<u64> {
        self.raw.parse().ok()
    }

    /// An array's elements; nothing for other kinds.
    pub fn items(self) -> impl Iterator<Item = Value<'a>> + Clone {
        self.children(Kind::Array)
    }

    /// An object's keys and values in order, duplicates included; nothing for other kinds.
    pub fn members(self) -> impl Iterator<Item = (Value<'a>, Value<'a>)> {
        let mut children = self.children(Kind::Object);
        std::iter::from_fn(move || Some((children.next()?, children.next()?)))
    }

    /// The elements of a member that must be an array if it is there at all.
    pub fn list(self, name: &str) -> Result<impl Iterator<Item = Value<'a>> + Clone, Error> {
        match self.kind() {
            Kind::Array | Kind::Null => Ok(self.items()),
            _ => Err(Error::NotAList(name.to_owned())),
        }
    }

    /// The text between the quotes or the brackets.
    #[inline]
    fn inner(self) -> &'a str {
        self.raw.get(1..self.raw.len().saturating_sub(1)).unwrap_or_default()
    }

    #[inline]
    fn children(self, expected: Kind) -> Children<'a> {
        let text = if self.kind() == expected { self.inner() } else { "" };
        Children::new(text, self.start + 1)
    }
}
