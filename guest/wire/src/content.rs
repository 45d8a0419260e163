//! Typed content parts, which Chat, Responses, Anthropic and MCP write almost alike.

use std::borrow::Cow;

use toolrail_json::{Kind, Value};

use crate::item::id_text;
use crate::media::{beside_payload, has_plain_keys, is_media, member};
use crate::{Call, Item, Result, Role, Sink, ToolResult};

const TEXT: &[&str] = &["text", "input_text", "output_text"];
/// Where MCP, ADK and Gemini's SDK put a tool's parts.
const WRAPPERS: &[&str] = &["content", "result", "output"];
/// The other parts that hold only the model's own words.
const WORDS: &[&str] = &["refusal", "reasoning", "thinking", "redacted_thinking"];
/// How the types of tools start that the client runs. The provider may run any other.
const CLIENT_TOOLS: &[&str] = &[
    "function",
    "custom",
    "namespace",
    "computer",
    "browser_toolset",
    "shell",
    "local_shell",
    "bash_",
    "apply_patch",
    "text_editor_",
    "memory_",
];
/// How the names of a provider's tools start that bring in no outside text.
const CLOSED_TOOLS: &[&str] = &["clock", "wait", "image_generation", "program", "tool_search", "advisor"];

impl<'a> ToolResult<'a> {
    pub(crate) fn new(call_id: Value<'a>, tool: Value<'a>) -> Self {
        Self { call_id: id_text(call_id), tool: tool.text(), ..Self::default() }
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

/// Reads a past message of the model's. A log or a gateway may have put calls there in another API's form.
pub(crate) fn read_said<'a>(content: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    for part in content.items().chain([content]).filter(|part| part.kind() == Kind::Object) {
        match kind_of(part) {
            kind if kind == "tool_use" => sink(Item::Call(tool_use(part)?)),
            kind if kind.is_empty() || TEXT.contains(&&*kind) || WORDS.contains(&&*kind) => {}
            kind => sink(Item::Skipped(kind)),
        }
    }
    Ok(())
}

/// Reads the calls that stand beside a past message's `content`, as Chat's do, and lists those in other forms.
pub(crate) fn read_calls_beside<'a>(message: Value<'a>, content: &str, sink: Sink<'_, 'a>) -> Result {
    for (key, _) in message.members().filter(|(_, value)| !value.is_empty()) {
        let key = key.text();
        if key != content && matches!(&*key, "content" | "parts" | "toolCalls" | "toolInvocations") {
            sink(Item::Skipped(key));
        }
    }
    crate::chat::read_calls(message, false, sink)
}

pub(crate) fn tool_use(part: Value<'_>) -> Result<Call<'_>> {
    let [id, name, input] = part.pick(["id", "name", "input"])?;
    Ok(Call::inline(id, name, input))
}

/// A part's type. Gemini and Bedrock have none, and name the part's one member after it.
pub(crate) fn kind_of(part: Value<'_>) -> Cow<'_, str> {
    member(part, "type").or(part.members().next().unwrap_or_default().0).text()
}

/// Whether an item of Responses, or its tool, says that the provider runs it.
pub(crate) fn is_hosted(item: Value<'_>) -> Result<bool> {
    let [execution, environment] = item.pick(["execution", "environment"])?;
    Ok(execution.text() == "server" || environment.get("type")?.text().starts_with("container"))
}

/// Notes a tool that the provider runs, if it may bring in outside text.
pub(crate) fn note_provider_tool<'a>(name: Cow<'a, str>, sink: Sink<'_, 'a>) {
    if !CLOSED_TOOLS.iter().any(|start| name.starts_with(start)) {
        sink(Item::ProviderTool(name));
    }
}

/// Reads a list of tool definitions.
pub(crate) fn read_tools<'a>(tools: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    for tool in tools.list("tools")? {
        let [kind, name, description, inner] = tool.pick(["type", "name", "description", "tools"])?;
        let is_namespace = kind.text() == "namespace"
            && inner.kind() == Kind::Array
            && has_only(tool, &["type", "name", "description", "tools"]);
        if !is_namespace {
            read_tool(tool, sink)?;
            continue;
        }
        // A call names the inner tool. No span is given twice, or its edits would overlap.
        inner.items().try_for_each(|tool| read_tool(tool, sink))?;
        for definition in [name, description].into_iter().filter(|value| !value.is_null()) {
            sink(Item::Tool { name: name.text(), definition });
        }
    }
    Ok(())
}

fn has_only(value: Value<'_>, keys: &[&str]) -> bool {
    value.members().all(|(key, _)| keys.contains(&&*key.text()))
}

/// Chat wraps a definition in a member that is named after its type.
fn read_tool<'a>(tool: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    let [kind, name, function, custom, execution] =
        tool.pick(["type", "name", "function", "custom", "execution"])?;
    let is_plain_function = kind.is_null() && !name.or(function).or(custom).is_null();
    if !is_plain_function {
        let kind = kind_of(tool);
        let is_clients =
            execution.text() == "client" || CLIENT_TOOLS.iter().any(|start| kind.starts_with(start));
        if !is_clients || is_hosted(tool)? {
            note_provider_tool(kind, sink);
        }
    }
    let is_bare_wrapper = !function.or(custom).is_null() && has_only(tool, &["type", "function", "custom"]);
    let definitions = [function, custom].into_iter().chain((!is_bare_wrapper).then_some(tool));
    for definition in definitions.filter(|value| !value.is_null()) {
        let [name, kind] = definition.pick(["name", "type"])?;
        sink(Item::Tool { name: name.or(kind).text(), definition });
    }
    Ok(())
}

pub(crate) fn note_streamed<'a>(stream: Value<'a>, sink: Sink<'_, 'a>) {
    if !stream.is_null() && stream.raw() != "false" {
        sink(Item::Streamed);
    }
}
