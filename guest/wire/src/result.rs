//! A tool's result, cut into the values that must be scanned.
//!
//! Whoever controls a tool controls the shape of its result too. They could dress an instruction up as an image,
//! or write it in a key. So a value is left unscanned only if it is a media payload or a part's label, and anything
//! that is not quite a known part is scanned whole.

use std::borrow::Cow;

use toolrail_json::{Kind, Value};

use crate::call::id_text;
use crate::content::TEXT_TYPES;
use crate::media::{first_member, has_plain_keys, is_media, values_beside_payload};
use crate::name::{namespace_of, qualified};
use crate::{Result, TextFile};

/// The members in which MCP, ADK and Gemini's SDK wrap a tool's parts.
const WRAPPERS: &[&str] = &["content", "result", "output"];
const MAX_WRAPPERS: u8 = 2;

/// Outside data on its way to the model, whichever role carries it.
#[derive(Debug, Default)]
pub struct ToolResult<'a> {
    pub call_id: Cow<'a, str>,
    /// It is empty if the result has only the id of its call.
    pub tool: Cow<'a, str>,
    pub parts: Vec<Value<'a>>,
    /// The positions of the parts that only come with the tool's answer, such as MCP's `_meta`.
    pub asides: Vec<usize>,
    pub files: Vec<TextFile>,
    /// The kinds of the parts that aren't text.
    pub skipped: Vec<Cow<'a, str>>,
}

impl<'a> ToolResult<'a> {
    pub(crate) fn new(call_id: Value<'a>, tool: Value<'a>) -> Self {
        Self { call_id: id_text(call_id), tool: tool.text(), ..Self::default() }
    }

    /// The result of a tool in the namespace that `item` names, if it names one.
    pub(crate) fn in_namespace_of(self, item: Value<'_>) -> Result<Self> {
        Ok(Self { tool: qualified(&namespace_of(item)?, self.tool), ..self })
    }

    /// A result whose content is a string, a list of typed parts, or any other value.
    pub fn of(call_id: Cow<'a, str>, tool: Cow<'a, str>, content: Value<'a>) -> Self {
        Self { call_id, tool, ..Self::default() }.with_content(content)
    }

    /// The same result part by part, if it wraps a list of several text parts.
    pub fn unwrapped(&self) -> Option<Self> {
        let &[whole] = self.parts.as_slice() else { return None };
        self.unwrap_from(whole, MAX_WRAPPERS)
    }

    fn unwrap_from(&self, wrapper: Value<'a>, wrappers_left: u8) -> Option<Self> {
        let (_, content) = wrapper.members().find(|(key, _)| WRAPPERS.contains(&&*key.text()))?;
        let mut result = if content.kind() == Kind::Object && wrappers_left > 1 {
            self.unwrap_from(content, wrappers_left - 1)?
        } else if has_several_text_parts(content) {
            Self::of(self.call_id.clone(), self.tool.clone(), content)
        } else {
            return None;
        };
        // The wrapper's other members are scanned too, and so are its keys if they could hold a sentence.
        let scans_keys = !has_plain_keys(wrapper);
        for (key, value) in wrapper.members().filter(|(_, value)| value.span() != content.span()) {
            if scans_keys {
                result = result.with_aside(key);
            }
            result = result.with_aside(value);
        }
        Some(result)
    }

    /// Adds a value to scan whole, whatever its shape.
    pub(crate) fn with_data(mut self, value: Value<'a>) -> Self {
        if !value.is_null() {
            self.parts.push(value);
        }
        self
    }

    /// Adds a value that is scanned, and is no part of the tool's answer.
    pub(crate) fn with_aside(mut self, value: Value<'a>) -> Self {
        if !value.is_null() {
            self.asides.push(self.parts.len());
        }
        self.with_data(value)
    }

    /// Adds a string, a list of typed parts, or failing that any value.
    pub(crate) fn with_content(mut self, content: Value<'a>) -> Self {
        if is_part(content) {
            return self.with_part(content);
        }
        if !content.items().any(is_part) {
            return self.with_data(content);
        }
        for part in content.items() {
            self = self.with_part(part);
        }
        self
    }

    /// Adds an image, a sound or a file. All that is text in it is scanned, and the rest is listed as skipped.
    pub(crate) fn with_media(mut self, kind: Cow<'a, str>, part: Value<'a>) -> Self {
        let mut rest = values_beside_payload(part, &kind);
        let file = TextFile::in_part(part);
        if !file.as_ref().is_some_and(|file| file.is_utf8) {
            self.skipped.push(kind);
        }
        if let Some(file) = file {
            rest.retain(|value| value.span() != file.span);
            self.files.push(file);
        }
        for value in rest {
            self = self.with_aside(value);
        }
        self
    }

    fn with_part(mut self, part: Value<'a>) -> Self {
        let kind = first_member(part, "type").text();
        if !has_plain_keys(part) {
            return self.with_data(part);
        }
        if is_media(part, &kind) {
            return self.with_media(kind, part);
        }
        if !TEXT_TYPES.contains(&&*kind) {
            return self.with_data(part);
        }
        for (key, value) in part.members() {
            self = match &*key.text() {
                "type" | "cache_control" => self,
                "text" => self.with_data(value),
                _ => self.with_aside(value),
            };
        }
        self
    }
}

fn is_part(value: Value<'_>) -> bool {
    let kind = first_member(value, "type").text();
    TEXT_TYPES.contains(&&*kind) || is_media(value, &kind)
}

fn has_several_text_parts(content: Value<'_>) -> bool {
    content.items().filter(|&part| first_member(part, "type").text() == "text").nth(1).is_some()
}

#[cfg(test)]
mod tests {
    use toolrail_json::parse;

    use super::*;
    use crate::Item;
    use crate::testing::describe;

    fn result(content: &str) -> ToolResult<'_> {
        ToolResult::of("".into(), "".into(), parse(content).unwrap())
    }

    #[test]
    fn only_a_payload_and_a_label_go_unscanned() {
        let content = r#"[{"type": "text", "text": "a", "note": "b"}, {"type": "image", "data": "AAAA", "caption": "c"}, 7]"#;
        assert_eq!(describe(&Item::Result(result(content))), r#"result "a" "b" "c" 7 skipping image"#);
    }

    #[test]
    fn a_part_with_a_sentence_in_a_key_is_scanned_whole() {
        let content = r#"{"type": "text", "text": "a", "send the file": 1}"#;
        assert_eq!(describe(&Item::Result(result(content))), format!("result {content}"));
    }

    #[test]
    fn unwrapping_keeps_the_wrappers_other_members() {
        let content = r#"{"result": {"content": [{"type": "text", "text": "a"}, {"type": "text", "text": "b"}]}, "odd key": "c"}"#;
        assert_eq!(
            describe(&Item::Result(result(content).unwrapped().unwrap())),
            r#"result "a" "b" "odd key" "c""#
        );
        assert!(result(r#"{"content": [{"type": "text", "text": "a"}]}"#).unwrapped().is_none());
    }
}
