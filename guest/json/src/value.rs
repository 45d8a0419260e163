//! Read-only navigation of validated JSON.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use serde::de::IgnoredAny;

use crate::block::{BLOCK, escaped_places, places_of};
use crate::string::{closing_quote, unescape};

/// Why a text can't be read. It never quotes the user's values.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error(pub String);

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

impl From<&str> for Error {
    fn from(cause: &str) -> Self {
        Self(cause.to_owned())
    }
}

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
    raw: &'a str,
    start: usize,
}

/// Validates `text`, at any depth and without recursion. A byte-order mark is passed over.
pub fn parse(text: &str) -> Result<Value<'_>, Error> {
    let body = text.strip_prefix('\u{feff}').unwrap_or(text);
    serde_json::from_str::<IgnoredAny>(body).map_err(|cause| Error(format!("invalid JSON: {cause}")))?;
    let raw = body.trim_ascii_start();
    Ok(Value { raw: raw.trim_ascii_end(), start: text.len() - raw.len() })
}

impl<'a> Value<'a> {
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

    pub fn is_null(self) -> bool {
        self.kind() == Kind::Null
    }

    pub fn is_true(self) -> bool {
        self.raw == "true"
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

    /// The named members, in one pass. A name that is there twice, or in another case, is an error:
    /// Go's decoder ignores case, and parsers disagree on which duplicate counts.
    pub fn pick<const N: usize>(self, names: [&str; N]) -> Result<[Value<'a>; N], Error> {
        self.pick_and_visit(names, &mut |_, _| {})
    }

    /// As [`Value::pick`], and gives each other member to `other` in the same pass.
    pub fn pick_and_visit<const N: usize>(
        self,
        names: [&str; N],
        other: &mut dyn FnMut(Cow<'a, str>, Value<'a>),
    ) -> Result<[Value<'a>; N], Error> {
        let mut picked = [Value::default(); N];
        for (key, value) in self.members() {
            let key = key.text();
            let (is_ascii, mut is_picked) = (key.is_ascii(), false);
            for (name, slot) in names.iter().zip(&mut picked) {
                if !key.eq_ignore_ascii_case(name) && (is_ascii || !same_in_unicode(&key, name)) {
                    continue;
                }
                if key != *name || !slot.raw.is_empty() {
                    return Err(Error(format!("the key `{name}` is repeated or written in another case")));
                }
                (*slot, is_picked) = (value, true);
            }
            if !is_picked {
                other(key, value);
            }
        }
        Ok(picked)
    }

    /// One member, on the terms of [`Value::pick`].
    pub fn get(self, name: &str) -> Result<Value<'a>, Error> {
        self.pick([name]).map(|[value]| value)
    }

    /// The elements of a member that must be an array if it is there at all.
    pub fn list(self, name: &str) -> Result<impl Iterator<Item = Value<'a>> + Clone, Error> {
        match self.kind() {
            Kind::Array | Kind::Null => Ok(self.items()),
            _ => Err(Error(format!("`{name}` is not a list"))),
        }
    }

    #[inline]
    fn inner(self) -> &'a str {
        self.raw.get(1..self.raw.len().saturating_sub(1)).unwrap_or_default()
    }

    #[inline]
    fn children(self, of: Kind) -> Children<'a> {
        let text = if self.kind() == of { self.inner() } else { "" };
        Children { text, at: 0, start: self.start + 1 }
    }
}

/// Such as the Kelvin sign for `k`.
fn same_in_unicode(key: &str, name: &str) -> bool {
    key.len() > name.len() && key.to_uppercase().to_lowercase() == name.to_lowercase()
}

#[derive(Clone)]
struct Children<'a> {
    text: &'a str,
    at: usize,
    start: usize,
}

impl<'a> Iterator for Children<'a> {
    type Item = Value<'a>;

    fn next(&mut self) -> Option<Value<'a>> {
        let bytes = self.text.as_bytes();
        let is_separator = |byte: u8| byte <= b' ' || byte == b',' || byte == b':';
        let from = self.at + bytes.get(self.at..)?.iter().position(|&byte| !is_separator(byte))?;
        self.at = match bytes.get(from)? {
            b'"' => closing_quote(bytes, from + 1, b'"')? + 1,
            b'[' | b'{' => container_end(bytes, from)?,
            _ => from + bytes.get(from..)?.iter().take_while(|&&byte| !is_separator(byte)).count(),
        };
        Some(Value { raw: self.text.get(from..self.at)?, start: self.start + from })
    }
}

/// Where the array or the object at `at` ends.
fn container_end(bytes: &[u8], mut at: usize) -> Option<usize> {
    let (mut depth, mut is_escaped, mut in_string) = (0, 0, 0);
    loop {
        let rest = bytes.get(at..).filter(|rest| !rest.is_empty())?;
        let padded = || std::array::from_fn(|at| rest.get(at).copied().unwrap_or(b' '));
        let block = &rest.first_chunk().copied().unwrap_or_else(padded);
        let escaped = escaped_places(places_of(b'\\', block), is_escaped);
        let quotes = places_of(b'"', block) & !escaped;
        if quotes != 0 || in_string == 0 {
            // Each place gets the parity of the quotes up to it.
            let quoted = [1, 2, 4, 8].iter().fold(quotes ^ in_string, |bits, shift| bits ^ bits << shift);
            let opens = places_of(b'[', block) | places_of(b'{', block);
            let mut brackets = (opens | places_of(b']', block) | places_of(b'}', block)) & !quoted;
            while brackets != 0 {
                let place = brackets.trailing_zeros();
                depth += 2 * (opens >> place & 1).cast_signed() - 1;
                if depth == 0 {
                    return Some(at + place as usize + 1);
                }
                brackets &= brackets - 1;
            }
            in_string = quoted >> (BLOCK - 1) & 1;
        }
        (at, is_escaped) = (at + BLOCK, escaped >> BLOCK & 1);
    }
}
