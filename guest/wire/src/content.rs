//! Typed content parts, which Chat, Responses, Anthropic and MCP write almost alike.

use std::borrow::Cow;

use toolrail_json::{Kind, Value};

use crate::extras::{note_retrieval, read_extra};
use crate::item::id_text;
use crate::media::{beside_payload, has_plain_keys, is_media, member};
use crate::name::{namespace_of, qualified};
use crate::{Call, Item, Result, Role, Sink, TextFile, ToolResult};

const TEXT: &[&str] = &["text", "input_text", "output_text"];
/// Where MCP, ADK and Gemini's SDK put a tool's parts.
const WRAPPERS: &[&str] = &["content", "result", "output"];
/// The other parts that hold only the model's own words.
const WORDS: &[&str] = &["refusal", "reasoning", "thinking", "redacted_thinking"];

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
        self.within(whole, 2)
    }

    fn within(&self, whole: Value<'a>, wrappers: u8) -> Option<Self> {
        let (_, content) = whole.members().find(|(key, _)| WRAPPERS.contains(&&*key.text()))?;
        let mut result = if content.kind() == Kind::Object && wrappers > 1 {
            self.within(content, wrappers - 1)?
        } else {
            content.items().filter(|&part| member(part, "type").text() == "text").nth(1)?;
            Self::of(self.call_id.clone(), self.tool.clone(), content)
        };
        let has_odd_keys = !has_plain_keys(whole);
        for (key, value) in whole.members().filter(|(_, value)| value.span() != content.span()) {
            result.parts.extend(has_odd_keys.then_some(key));
            result = result.with_data(value);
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

    /// Adds a string, a list of typed parts, or failing that any value.
    pub(crate) fn with_content(mut self, content: Value<'a>) -> Self {
        let is_part = |part: Value<'a>| {
            let kind = member(part, "type").text();
            TEXT.contains(&&*kind) || is_media(part, &kind)
        };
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
        let mut rest = beside_payload(part, &kind);
        let file = TextFile::in_part(part);
        if !file.as_ref().is_some_and(|file| file.is_utf8) {
            self.skipped.push(kind);
        }
        if let Some(file) = file {
            rest.retain(|value| value.span() != file.span);
            self.files.push(file);
        }
        rest.into_iter().fold(self, Self::with_data)
    }

    fn with_part(self, part: Value<'a>) -> Self {
        let kind = member(part, "type").text();
        if !has_plain_keys(part) {
            return self.with_data(part);
        }
        if is_media(part, &kind) {
            return self.with_media(kind, part);
        }
        if !TEXT.contains(&&*kind) {
            return self.with_data(part);
        }
        part.members()
            .filter(|(key, _)| !matches!(&*key.text(), "type" | "cache_control"))
            .fold(self, |result, (_, value)| result.with_data(value))
    }
}

/// Reads the content of a user's or the system's message.
pub(crate) fn read_prompt<'a>(role: Role, content: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    match content.kind() {
        Kind::Array => content.items().try_for_each(|part| read_prompt_part(role, part, sink)),
        Kind::Null => Ok(()),
        _ => read_prompt_part(role, content, sink),
    }
}

/// Only the text is the author's own. Anything that is attached may have come from outside.
pub(crate) fn read_prompt_part<'a>(role: Role, part: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    if part.kind() == Kind::String {
        sink(Item::Prompt(role, part));
        return Ok(());
    }
    let [kind, text] = part.pick(["type", "text"])?;
    let kind = kind.text();
    sink(match &*kind {
        name if TEXT.contains(&name) => Item::Prompt(role, text),
        name if is_media(part, name) => attachment(kind, part),
        _ => unknown_input(kind, part),
    });
    Ok(())
}

pub(crate) fn attachment<'a>(kind: Cow<'a, str>, part: Value<'a>) -> Item<'a> {
    Item::Result(ToolResult { tool: kind.clone(), ..ToolResult::default() }.with_media(kind, part))
}

pub(crate) fn unknown_input<'a>(kind: Cow<'a, str>, value: Value<'a>) -> Item<'a> {
    Item::Result(ToolResult { tool: kind, ..ToolResult::default() }.with_data(value))
}

/// Reads a past message of the model's. A log or a gateway may have put calls there in another API's form.
pub(crate) fn read_said<'a>(content: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    for part in content.items().chain([content]).filter(|part| part.kind() == Kind::Object) {
        match kind_of(part) {
            kind if kind == "tool_use" => sink(Item::Call(tool_use(part)?)),
            kind if TEXT.contains(&&*kind) => note_retrieval(part, sink),
            kind if kind.is_empty() || WORDS.contains(&&*kind) => {}
            kind => sink(Item::Skipped(kind)),
        }
    }
    Ok(())
}

/// Reads what stands beside a message's `content`: calls, as Chat writes them, and any other member.
pub(crate) fn read_beside<'a>(message: Value<'a>, content: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    let mut has_calls = false;
    for (key, value) in message.members() {
        if value.span() == content.span() {
            continue;
        }
        let key = key.text();
        match &*key.to_ascii_lowercase() {
            "role" | "type" | "id" | "tool_call_id" => {}
            "tool_calls" | "function_call" => has_calls = true,
            // These may hold calls in a form that no rule reads.
            "content" | "parts" | "toolcalls" | "toolinvocations" if !value.is_empty() => {
                sink(Item::Skipped(key))
            }
            _ => read_extra(key, value, sink),
        }
    }
    if has_calls {
        crate::chat::read_calls(message, false, sink)?;
    }
    Ok(())
}

pub(crate) fn tool_use(part: Value<'_>) -> Result<Call<'_>> {
    let [id, name, input] = part.pick(["id", "name", "input"])?;
    Call::inline(id, name, input).in_namespace_of(part)
}

/// A part's type. Gemini and Bedrock have none, and name the part's one member after it.
pub(crate) fn kind_of(part: Value<'_>) -> Cow<'_, str> {
    member(part, "type").or(part.members().next().unwrap_or_default().0).text()
}

pub(crate) fn note_streamed<'a>(stream: Value<'a>, sink: Sink<'_, 'a>) {
    if !stream.is_null() && stream.raw() != "false" {
        sink(Item::Streamed);
    }
}
