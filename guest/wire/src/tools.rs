//! Tool definitions, and which of them the provider runs itself.
//!
//! A description can hold an injection, so each definition is reported for scanning. A tool that the provider runs
//! gives the model outside text that never passes the guard, so the conversation must not count as clean. Any type
//! of tool that is not known to run in the client is taken to be such a tool.

use std::borrow::Cow;

use toolrail_json::{Kind, Value};

use crate::content::kind_of;
use crate::name::qualified;
use crate::{Item, Result, Sink};

/// The client runs a tool whose type starts with one of these.
const CLIENT_TOOLS: &[&str] = &[
    "function",
    "custom",
    "namespace",
    "computer",
    "browser_toolset",
    "shell",
    "local_shell",
    "bash",
    "apply_patch",
    "text_editor_",
    "memory_",
];
/// A provider's tool brings in no outside text if its name starts with one of these.
const TOOLS_WITHOUT_OUTSIDE_TEXT: &[&str] = &[
    "clock",
    "wait",
    "image_generation",
    "program",
    "tool_search",
    "advisor",
    "multi_agent_call",
    "openrouter:datetime",
];

pub(crate) fn runs_in_client(kind: &str) -> bool {
    CLIENT_TOOLS.iter().any(|start| kind.starts_with(start))
}

/// Whether an item of Responses, or its tool, says that the provider runs it.
pub(crate) fn is_hosted(item: Value<'_>) -> Result<bool> {
    let [execution, environment] = item.pick(["execution", "environment"])?;
    Ok(execution.text() == "server" || environment.get("type")?.text().starts_with("container"))
}

/// Notes a tool that the provider runs, if it may bring in outside text.
pub(crate) fn note_provider_tool<'a>(name: Cow<'a, str>, sink: Sink<'_, 'a>) {
    if !TOOLS_WITHOUT_OUTSIDE_TEXT.iter().any(|start| name.starts_with(start)) {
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
        // The namespace is reported in pieces and not whole, so that no two edits can overlap.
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

pub(crate) fn read_tool<'a>(namespace: &str, tool: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    let [kind, name, function, custom, execution] =
        tool.pick(["type", "name", "function", "custom", "execution"])?;
    let is_plain_function = kind.is_null() && !name.or(function).or(custom).is_null();
    if !is_plain_function {
        let kind = kind_of(tool);
        let is_clients = execution.text() == "client" || runs_in_client(&kind);
        if !is_clients || is_hosted(tool)? {
            note_provider_tool(kind, sink);
        }
    }
    // Chat wraps a definition in a member that is named after its type. The wrapper is scanned only if it has more.
    let is_bare_wrapper = !function.or(custom).is_null() && has_only(tool, &["type", "function", "custom"]);
    let whole = if is_bare_wrapper { Value::default() } else { tool };
    for definition in [function, custom, whole].into_iter().filter(|value| !value.is_null()) {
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::Dialect::OpenaiResponses;
    use crate::testing::request;

    #[test]
    fn a_tool_is_the_providers_unless_it_is_known_to_be_the_clients() {
        for (tool, is_providers) in [
            (json!({"type": "function", "name": "f"}), false),
            (json!({"type": "shell"}), false),
            (json!({"type": "image_generation"}), false),
            (json!({"type": "shell", "environment": {"type": "container_auto"}}), true),
            (json!({"type": "unheard_of"}), true),
        ] {
            let items = request(OpenaiResponses, json!({"tools": [tool]})).unwrap();
            assert_eq!(items[0].starts_with("provider"), is_providers, "{tool}");
        }
    }

    #[test]
    fn a_namespace_names_its_tools_and_is_scanned_itself() {
        let namespace =
            json!({"type": "namespace", "name": "wiki", "description": "d", "tools": [{"name": "search"}]});
        let items = request(OpenaiResponses, json!({"tools": [namespace]})).unwrap();
        assert_eq!(items, ["tool wiki__search", "tool wiki", "tool wiki"]);
    }
}
