//! A decision in the form that each agent obeys. docs/agents.md says what they do with other forms.

use toolrail_json::{Edits, Json, Kind, Object, Value};
use toolrail_messages::{Language, hook};

use super::agent::{Agent, Moment};
use super::event::{Event, member};

/// Claude Code ignores a replacement unless these still have one of their own values.
const LABELS: [&str; 4] = ["type", "mode", "status", "mimeType"];
const TEXT_KEYS: [&str; 5] = ["", "stdout", "content", "text", "result"];

pub enum Decision {
    Pass,
    /// The new arguments, or the new result, as JSON, and the language in which to explain that.
    Replace(String, Language),
    /// With the new arguments, if the call was edited too.
    Ask {
        reason: String,
        arguments: Option<String>,
    },
    Refuse(String),
}

pub fn to_json(agent: Agent, event: &Event, decision: &Decision) -> String {
    let answer = match (event.moment, decision) {
        // To block a reply would make the agent go on. To say "allow" would skip the user's own prompt.
        (None | Some(Moment::Reply), _) | (_, Decision::Pass) if agent != Agent::Gemini => {
            return String::new();
        }
        (None | Some(Moment::Reply), _) | (_, Decision::Pass) => Object::new(),
        (Some(Moment::Prompt), Decision::Replace(_, language)) => {
            block(agent, &hook::in_prompt().text(*language))
        }
        (Some(Moment::BeforeTool), Decision::Replace(arguments, language)) => {
            new_arguments(agent, event, arguments, *language)
        }
        (Some(Moment::BeforeTool), Decision::Ask { reason, arguments }) => {
            permission(agent, event, "ask", reason, arguments.as_deref())
        }
        (Some(Moment::BeforeTool), Decision::Refuse(reason)) => {
            permission(agent, event, "deny", reason, None)
        }
        (Some(Moment::AfterTool), Decision::Replace(content, language)) => {
            new_result(agent, event, Json::from_raw(content.clone()).value(), *language)
        }
        (Some(Moment::AfterTool), Decision::Refuse(reason)) if agent == Agent::ClaudeCode => {
            let emptied =
                specific(event).with("updatedToolOutput", without_text(event.get("tool_response"), reason));
            block(agent, reason).with("hookSpecificOutput", emptied)
        }
        (Some(Moment::AfterFailure), Decision::Replace(_, language)) => {
            block(agent, &hook::unremovable().text(*language))
        }
        (_, Decision::Ask { reason, .. } | Decision::Refuse(reason)) => block(agent, reason),
    };
    answer.into_string() + "\n"
}

fn specific(event: &Event) -> Object {
    Object::new().with("hookEventName", event.get("hook_event_name"))
}

fn block(agent: Agent, reason: &str) -> Object {
    Object::new()
        .with("decision", if agent == Agent::Gemini { "deny" } else { "block" })
        .with("reason", reason)
}

fn permission(agent: Agent, event: &Event, decision: &str, reason: &str, arguments: Option<&str>) -> Object {
    let output = arguments.map(|arguments| with_arguments(agent, event, arguments));
    if agent == Agent::Gemini {
        // Its dialog shows the second, and its model reads the first.
        let answer =
            Object::new().with("decision", decision).with("reason", reason).with("systemMessage", reason);
        return answer.with("hookSpecificOutput", output);
    }
    let output = output.unwrap_or_else(|| specific(event));
    let output = output.with("permissionDecision", decision).with("permissionDecisionReason", reason);
    Object::new().with("hookSpecificOutput", output)
}

fn with_arguments(agent: Agent, event: &Event, arguments: &str) -> Object {
    let key = if agent == Agent::Gemini { "tool_input" } else { "updatedInput" };
    specific(event).with(key, Json::from_raw(arguments.to_owned()))
}

fn new_arguments(agent: Agent, event: &Event, arguments: &str, language: Language) -> Object {
    // Codex takes new arguments only together with a permission to run them.
    if agent == Agent::Codex {
        return permission(agent, event, "deny", &hook::private_arguments().text(language), None);
    }
    Object::new().with("hookSpecificOutput", with_arguments(agent, event, arguments))
}

fn new_result(agent: Agent, event: &Event, content: Value<'_>, language: Language) -> Object {
    if agent == Agent::ClaudeCode {
        let output = without_saved_copy(content);
        return Object::new().with("hookSpecificOutput", specific(event).with("updatedToolOutput", output));
    }
    let parts: Vec<_> =
        content.items().chain(member(content, "content").items()).map(|part| member(part, "text")).collect();
    let text = match content.kind() {
        Kind::String => content.text().into_owned(),
        _ if !parts.is_empty() && parts.iter().all(|text| text.kind() == Kind::String) => {
            parts.iter().map(|text| text.text()).collect::<Vec<_>>().join("\n")
        }
        _ => content.raw().to_owned(),
    };
    block(agent, &format!("{}\n{text}", hook::changed().text(language)))
}

/// With these members, Claude Code would show its model the start of a file that has the original.
fn without_saved_copy(response: Value<'_>) -> Json {
    if response.kind() != Kind::Object {
        return Json::of(response);
    }
    response.patch().remove("persistedOutputPath").remove("persistedOutputSize").finish()
}

/// A result of the same shape, with `message` for its text.
fn without_text(response: Value<'_>, message: &str) -> Json {
    // An MCP tool gives a list of blocks, and an image among them can't be emptied.
    if response.kind() == Kind::Array {
        return Json::of([Object::new().with("type", "text").with("text", message)]);
    }
    let response = without_saved_copy(response);
    let (mut edits, mut waiting) = (Edits::default(), vec![(String::new(), response.value())]);
    while let Some((key, value)) = waiting.pop() {
        if value.kind() == Kind::String && !LABELS.contains(&key.as_str()) {
            edits.replace(
                value.span(),
                Json::of(if TEXT_KEYS.contains(&key.as_str()) { message } else { "" }),
            );
        }
        waiting.extend(value.items().map(|item| ("item".to_owned(), item)));
        waiting.extend(value.members().map(|(key, member)| (key.text().into_owned(), member)));
    }
    edits.apply(response.as_str()).map_or(response, Json::from_raw)
}
