//! Typed content parts, which Chat, Responses, Anthropic and MCP write almost alike.

use std::borrow::Cow;

use toolrail_json::{Kind, Value};

use crate::item::id_text;
use crate::media::{beside_payload, has_plain_keys, is_media, member};
use crate::{Item, Result, Role, Sink, ToolResult};

const TEXT: &[&str] = &["text", "input_text", "output_text"];
/// How the types of tools start that the provider runs, and that bring in outside text.
const PROVIDER_TOOLS: &[&str] = &["web_", "file_search", "mcp", "code_"];

impl<'a> ToolResult<'a> {
    pub(crate) fn new(call_id: Value<'a>, tool: Value<'a>) -> Self {
        Self { call_id: id_text(call_id), tool: tool.text(), ..Self::default() }
    }

    /// A result whose content is a string, a list of typed parts, or any other value.
    pub fn of(call_id: Cow<'a, str>, tool: Cow<'a, str>, content: Value<'a>) -> Self {
        Self { call_id, tool, ..Self::default() }.with_content(content)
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

    fn with_part(mut self, part: Value<'a>) -> Self {
        let kind = member(part, "type").text();
        if !has_plain_keys(part) {
            return self.with_data(part);
        }
        if is_media(part, &kind) {
            let rest = beside_payload(part, &kind);
            self.skipped.push(kind);
            return rest.into_iter().fold(self, Self::with_data);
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

/// A part that is neither text nor media, such as an attached document, is outside data.
pub(crate) fn read_prompt_part<'a>(role: Role, part: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    if part.kind() == Kind::String {
        sink(Item::Prompt(role, part));
        return Ok(());
    }
    let [kind, text] = part.pick(["type", "text"])?;
    let kind = kind.text();
    sink(match &*kind {
        name if TEXT.contains(&name) => Item::Prompt(role, text),
        name if is_media(part, name) => Item::Skipped(kind),
        _ => unknown_input(kind, part),
    });
    Ok(())
}

pub(crate) fn unknown_input<'a>(kind: Cow<'a, str>, value: Value<'a>) -> Item<'a> {
    Item::Result(ToolResult { tool: kind, ..ToolResult::default() }.with_data(value))
}

/// Reads a list of tool definitions. Chat wraps each in a member that is named after its type.
pub(crate) fn read_tools<'a>(tools: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    for tool in tools.list("tools")? {
        let [function, custom] = tool.pick(["function", "custom"])?;
        for definition in [function, custom, tool].into_iter().filter(|value| !value.is_null()) {
            let is_bare_wrapper = definition.span() == tool.span()
                && !function.or(custom).is_null()
                && tool.members().all(|(key, _)| matches!(&*key.text(), "type" | "function" | "custom"));
            if !is_bare_wrapper {
                let [name, kind] = definition.pick(["name", "type"])?;
                if PROVIDER_TOOLS.iter().any(|start| kind.literal().starts_with(start)) {
                    sink(Item::ProviderTool(kind.text()));
                }
                sink(Item::Tool { name: name.or(kind).text(), definition });
            }
        }
    }
    Ok(())
}

pub(crate) fn note_streamed<'a>(stream: Value<'a>, sink: Sink<'_, 'a>) {
    if !stream.is_null() && stream.raw() != "false" {
        sink(Item::Streamed);
    }
}
