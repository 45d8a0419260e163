//! Tool definitions, and which of them the provider runs itself.

use std::borrow::Cow;

use toolrail_json::{Kind, Value};

use crate::content::kind_of;
use crate::name::qualified;
use crate::{Item, Result, Sink};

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
    read_tools_in("", tools, sink)
}

pub(crate) fn read_tools_in<'a>(namespace: &str, tools: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    for tool in tools.list("tools")? {
        let [kind, name, description, inner] = tool.pick(["type", "name", "description", "tools"])?;
        let is_namespace = kind.text() == "namespace"
            && inner.kind() == Kind::Array
            && has_only(tool, &["type", "name", "description", "tools"]);
        if !is_namespace {
            read_tool(namespace, tool, sink)?;
            continue;
        }
        // No span is given twice, or its edits would overlap.
        inner.items().try_for_each(|tool| read_tool(&name.text(), tool, sink))?;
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
pub(crate) fn read_tool<'a>(namespace: &str, tool: Value<'a>, sink: Sink<'_, 'a>) -> Result {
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
        sink(Item::Tool { name: qualified(namespace, name.or(kind).text()), definition });
    }
    Ok(())
}

/// OpenRouter searches the web for a model whose name ends in `:online`, with no tool in the request.
pub(crate) fn note_search_model<'a>(model: Value<'a>, sink: Sink<'_, 'a>) {
    if model.text().split(':').any(|variant| variant == "online") {
        sink(Item::ProviderTool("web_search".into()));
    }
}
