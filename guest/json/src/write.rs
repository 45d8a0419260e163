//! Writing JSON values.
//!
//! Much of what Toolrail writes holds text from a model or a tool. If such text went out unquoted, it could add
//! members of its own. So a Rust string is always written as a JSON string, and only the types of this crate
//! are copied as they are.

use std::borrow::Cow;
use std::fmt;
use std::rc::Rc;

use crate::{Value, quote, unescape};

/// Something that can be written as a JSON value.
pub trait ToJson {
    /// Appends the value. An absent one is written as `null`.
    fn write_json(&self, out: &mut String);

    /// Whether an object should leave out a member with this value.
    fn is_absent(&self) -> bool {
        false
    }
}

/// The text of one JSON value. It can be as long as a body, so a clone copies no text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Json(Rc<String>);

impl Json {
    pub fn of(value: impl ToJson) -> Self {
        let mut text = String::new();
        value.write_json(&mut text);
        Self::from_raw(text)
    }

    /// Takes text that is JSON already. It is not validated again.
    pub fn from_raw(text: impl Into<Rc<String>>) -> Self {
        Self(text.into())
    }

    pub fn array(items: impl IntoIterator<Item: ToJson>) -> Self {
        let mut text = String::new();
        write_array(items, &mut text);
        Self::from_raw(text)
    }

    pub fn empty_array() -> Self {
        Self::from_raw("[]".to_owned())
    }

    pub fn null() -> Self {
        Self::of(Value::default())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn value(&self) -> Value<'_> {
        Value::of_valid(&self.0)
    }

    pub fn into_string(self) -> String {
        Rc::unwrap_or_clone(self.0)
    }

    pub(crate) fn into_shared(self) -> Rc<String> {
        self.0
    }
}

impl fmt::Display for Json {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// A string that arrives in pieces. They stay escaped, since a surrogate pair may be cut between two of them.
#[derive(Debug, Clone, Default)]
pub struct JoinedString(String);

impl JoinedString {
    /// Adds a JSON string. Any other kind of value adds nothing.
    pub fn push(&mut self, piece: Value<'_>) {
        self.0.push_str(piece.literal());
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The text so far, escapes and all.
    pub fn literal(&self) -> &str {
        &self.0
    }

    /// The text so far, decoded.
    pub fn text(&self) -> Cow<'_, str> {
        unescape(&self.0)
    }
}

fn write_array(items: impl IntoIterator<Item: ToJson>, out: &mut String) {
    out.push('[');
    for (position, item) in items.into_iter().enumerate() {
        if position > 0 {
            out.push(',');
        }
        item.write_json(out);
    }
    out.push(']');
}

impl ToJson for Json {
    fn write_json(&self, out: &mut String) {
        out.push_str(&self.0);
    }
}

impl ToJson for Value<'_> {
    fn write_json(&self, out: &mut String) {
        out.push_str(self.raw_or("null"));
    }

    fn is_absent(&self) -> bool {
        Value::is_absent(*self)
    }
}

impl ToJson for JoinedString {
    fn write_json(&self, out: &mut String) {
        out.extend(["\"", &self.0, "\""]);
    }
}

impl ToJson for str {
    fn write_json(&self, out: &mut String) {
        // A long text is moved and not copied where it can be, and a name usually needs no escape.
        if out.is_empty() {
            *out = quote(self);
        } else if self.bytes().any(|byte| byte < b' ' || byte == b'"' || byte == b'\\') {
            out.push_str(&quote(self));
        } else {
            out.extend(["\"", self, "\""]);
        }
    }
}

impl ToJson for String {
    fn write_json(&self, out: &mut String) {
        self.as_str().write_json(out);
    }
}

impl ToJson for Cow<'_, str> {
    fn write_json(&self, out: &mut String) {
        str::write_json(self, out);
    }
}

macro_rules! write_as_displayed {
    ($($type:ty),*) => {$(
        impl ToJson for $type {
            fn write_json(&self, out: &mut String) {
                out.push_str(&self.to_string());
            }
        }
    )*};
}

write_as_displayed!(bool, u16, u32, u64, usize, i32, i64);

impl<T: ToJson> ToJson for Option<T> {
    fn write_json(&self, out: &mut String) {
        match self {
            Some(value) => value.write_json(out),
            None => out.push_str("null"),
        }
    }

    fn is_absent(&self) -> bool {
        self.as_ref().is_none_or(ToJson::is_absent)
    }
}

impl<T: ToJson + ?Sized> ToJson for &T {
    fn write_json(&self, out: &mut String) {
        T::write_json(self, out);
    }

    fn is_absent(&self) -> bool {
        T::is_absent(self)
    }
}

impl<T: ToJson> ToJson for [T] {
    fn write_json(&self, out: &mut String) {
        write_array(self, out);
    }
}

impl<T: ToJson, const N: usize> ToJson for [T; N] {
    fn write_json(&self, out: &mut String) {
        write_array(self, out);
    }
}

impl<T: ToJson> ToJson for Vec<T> {
    fn write_json(&self, out: &mut String) {
        write_array(self, out);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Object, parse};

    #[test]
    fn no_text_can_add_a_member() {
        for text in [r#"","admin":true,"x":""#, "\\", "line\nbreak\u{1}", "plain", "漢"] {
            let written = Object::new().with(text, [text]).into_string();
            assert_eq!(written, serde_json::json!({text: [text]}).to_string());
        }
    }

    #[test]
    fn a_surrogate_pair_survives_being_cut() {
        let mut joined = JoinedString::default();
        parse(r#"["\ud83d", null, "\ude00"]"#).unwrap().items().for_each(|piece| joined.push(piece));
        assert_eq!(Json::of(&joined).value().text(), "😀");
    }
}
