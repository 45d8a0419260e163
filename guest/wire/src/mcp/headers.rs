//! The `Mcp-Param-*` headers, into which a client copies some of a call's arguments.
//!
//! A server rejects a call whose headers differ from its arguments, and an old copy would give away what an edit
//! has removed. Only the tool's schema says which argument a header copies, so here it is found by its value.

use std::borrow::Cow;
use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use toolrail_json::{Kind, Value};

use crate::media::first_member;

const PREFIX: &str = "mcp-param-";
const BASE64_START: &str = "=?base64?";
const BASE64_END: &str = "?=";
const MAX_DEPTH: usize = 64;

#[derive(Debug, Default)]
pub struct ArgumentHeaders(Vec<(String, String)>);

/// An argument that has a header's value.
struct Source<'a> {
    key: Cow<'a, str>,
    edited: Option<Cow<'a, str>>,
}

impl ArgumentHeaders {
    pub fn among(headers: &[(String, String)]) -> Self {
        let headers = headers.iter().map(|(name, value)| (name.to_ascii_lowercase(), value));
        Self(
            headers
                .filter(|(name, _)| name.starts_with(PREFIX))
                .map(|(name, value)| (name, decode(value)))
                .collect(),
        )
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Each header's value for the `edited` request. It has none where its argument is gone, or can't be told.
    pub fn after_edit(&self, request: Value<'_>, edited: Value<'_>) -> Vec<(String, Option<String>)> {
        let arguments = |request| first_member(first_member(request, "params"), "arguments");
        let mut sources = self.0.iter().map(|(_, value)| (value.as_str(), Vec::new())).collect();
        find_sources(arguments(request), arguments(edited), MAX_DEPTH, &mut sources);
        let value_after = |name: &str, value: &str| {
            let sources = sources.get(value)?;
            // Of several arguments with the same value, the header is usually named after its own.
            let namesakes: Vec<_> =
                sources.iter().filter(|source| is_named_after(name, &source.key)).collect();
            let sources = if namesakes.is_empty() { sources.iter().collect() } else { namesakes };
            let first = sources.first()?.edited.as_ref()?;
            sources.iter().all(|source| source.edited.as_ref() == Some(first)).then(|| encode(first))
        };
        self.0.iter().map(|(name, value)| (name.clone(), value_after(name, value))).collect()
    }
}

/// A header can copy a value at any depth of objects, but none in a list.
fn find_sources<'a>(
    old: Value<'a>,
    new: Value<'a>,
    depth_left: usize,
    sources: &mut BTreeMap<&str, Vec<Source<'a>>>,
) {
    let new: BTreeMap<_, _> = new.members().map(|(key, value)| (key.text(), value)).collect();
    for (key, old) in old.members() {
        let (key, edited) = (key.text(), new.get(&key.text()).copied().unwrap_or_default());
        if let Some(found) = as_text(old).and_then(|text| sources.get_mut(&*text)) {
            found.push(Source { key, edited: as_text(edited) });
        } else if depth_left > 0 && old.kind() == Kind::Object {
            find_sources(old, edited, depth_left - 1, sources);
        }
    }
}

fn as_text(value: Value<'_>) -> Option<Cow<'_, str>> {
    match value.kind() {
        Kind::String => Some(value.text()),
        Kind::Number | Kind::Bool => Some(value.raw().into()),
        Kind::Null | Kind::Array | Kind::Object => None,
    }
}

fn is_named_after(header: &str, key: &str) -> bool {
    let letters = |name: &str| name.to_ascii_lowercase().replace(['-', '_'], "");
    letters(header.trim_start_matches(PREFIX)) == letters(key)
}

fn base64_in(value: &str) -> Option<&str> {
    value.strip_prefix(BASE64_START)?.strip_suffix(BASE64_END)
}

fn decode(value: &str) -> String {
    let decoded = base64_in(value).and_then(|encoded| String::from_utf8(STANDARD.decode(encoded).ok()?).ok());
    decoded.unwrap_or_else(|| value.to_owned())
}

/// Text that a header can't hold as it is goes in base64.
fn encode(text: &str) -> String {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~'))
        && text == text.trim()
        && base64_in(text).is_none()
    {
        return text.to_owned();
    }
    format!("{BASE64_START}{}{BASE64_END}", STANDARD.encode(text))
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use toolrail_json::parse;

    use super::*;

    #[test]
    fn a_header_follows_its_argument_or_goes() {
        let call = |arguments| json!({"params": {"arguments": arguments}}).to_string();
        let old = call(json!({"zone": 7, "to": {"user_id": "a"}, "note": "a", "gone": "g"}));
        let new = call(json!({"zone": 7, "to": {"user_id": "b\r\n"}, "note": "c"}));
        for (name, value, expected) in [
            ("Region", "7", Some("7")),
            ("User-Id", "=?base64?YQ==?=", Some("=?base64?Yg0K?=")),
            ("Either", "a", None),
            ("Gone", "g", None),
            ("Zone", "8", None),
        ] {
            let headers = ArgumentHeaders::among(&[(format!("Mcp-Param-{name}"), value.to_owned())]);
            let after = headers.after_edit(parse(&old).unwrap(), parse(&new).unwrap());
            assert_eq!(after[0].1.as_deref(), expected, "{name}");
        }
    }
}
