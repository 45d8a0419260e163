//! Looking into a recording's own wrapping. Unlike a body's keys, these are matched exactly.

use std::borrow::Cow;

use toolrail_json::{Kind, Value};

/// The named members, in one pass. Of a repeated key the last counts, as it does in most readers.
pub(crate) fn pick<'a, const N: usize>(object: Value<'a>, names: [&str; N]) -> [Value<'a>; N] {
    let mut picked = [Value::default(); N];
    for (key, value) in object.members() {
        let key = key.text();
        if let Some((_, slot)) = names.iter().zip(&mut picked).find(|(name, _)| **name == key) {
            *slot = value;
        }
    }
    picked
}

pub(crate) fn member<'a>(object: Value<'a>, name: &str) -> Value<'a> {
    let [value] = pick(object, [name]);
    value
}

/// A member that is written in camel case or in snake case.
pub(crate) fn either<'a>(object: Value<'a>, camel: &str, snake: &str) -> Value<'a> {
    let [first, second] = pick(object, [camel, snake]);
    first.or(second)
}

/// A body that is stored as JSON, or as a string that holds its text.
pub(crate) fn body_text(value: Value<'_>) -> Cow<'_, str> {
    if value.kind() == Kind::String { value.text() } else { value.raw().into() }
}
