//! The GenAI conventions' messages, restated as a Chat request and response.

use toolrail_json::{Json, Kind, Object, Value};

use super::unless_null;
use crate::json::{member, pick};

/// `output` is read for the results of tools that the provider ran, which the model saw before it answered.
pub(super) fn request(system: Value<'_>, input: Value<'_>, output: Value<'_>, tools: Value<'_>) -> String {
    let mut messages = Vec::new();
    if system.kind() == Kind::String {
        messages.push(Object::new().with("role", "system").with("content", system).finish());
    }
    // The instructions are a list of parts; LiteLLM writes a list of messages.
    for item in system.items() {
        let parts = member(item, "parts");
        let content = if parts.is_null() {
            Json::array([content_part(item)])
        } else {
            Json::array(parts.items().map(content_part))
        };
        messages.push(Object::new().with("role", "system").with("content", content).finish());
    }
    for message in input.items() {
        let (results, rest) = restate(message);
        messages.extend(results.into_iter().chain(rest));
    }
    for message in output.items() {
        messages.extend(restate(message).0);
    }
    Object::new().with("messages", messages).with("tools", unless_null(tools)).into_string()
}

/// `other_calls` were recorded beside the messages. They count if the messages hold none.
pub(super) fn response(output: Value<'_>, other_calls: &[Json]) -> String {
    let mut replies: Vec<_> = output
        .items()
        .filter_map(|message| Some((restate(message).1?, member(message, "finish_reason"))))
        .collect();
    let has_calls = |reply: &Json| !member(reply.value(), "tool_calls").is_null();
    if !other_calls.is_empty() && !replies.iter().any(|(reply, _)| has_calls(reply)) {
        let reply = Object::new().with("role", "assistant").with("tool_calls", other_calls);
        replies.push((reply.finish(), Value::default()));
    }
    let choices = replies
        .iter()
        .map(|(reply, reason)| Object::new().with("message", reply).with("finish_reason", reason));
    Object::new().with("choices", Json::array(choices)).into_string()
}

/// A message's tool results, each a message of its own, and what else it holds.
fn restate(message: Value<'_>) -> (Vec<Json>, Option<Json>) {
    // LiteLLM keeps Chat's own members beside `parts`.
    let [role, parts, chat_content, chat_calls, call_id] =
        pick(message, ["role", "parts", "content", "tool_calls", "tool_call_id"]);
    let (mut results, mut content) = (Vec::new(), Vec::new());
    let mut calls: Vec<_> = chat_calls.items().map(Json::of).collect();
    for part in parts.items() {
        let [kind, id, name, arguments, response, result] =
            pick(part, ["type", "id", "name", "arguments", "response", "result"]);
        let tool_message = || Object::new().with("role", "tool").with("tool_call_id", id);
        match kind.literal() {
            "tool_call" => {
                let function = Object::new().with("name", name).with("arguments", arguments);
                calls.push(
                    Object::new().with("id", id).with("type", "function").with("function", function).finish(),
                );
            }
            "tool_call_response" => {
                results.push(tool_message().with("name", name).with("content", response.or(result)).finish());
            }
            "server_tool_call_response" => {
                let content = member(part, "server_tool_call_response").or(response).or(result).or(part);
                results.push(tool_message().with("content", content).finish());
            }
            _ => content.push(content_part(part)),
        }
    }
    if content.is_empty() && calls.is_empty() && chat_content.is_null() {
        return (results, None);
    }
    let is_assistant = role.literal() == "model" || !calls.is_empty();
    let rest =
        if is_assistant { Object::new().with("role", "assistant") } else { Object::new().with("role", role) };
    let rest =
        if content.is_empty() { rest.with("content", chat_content) } else { rest.with("content", content) };
    let rest = rest.with("tool_calls", (!calls.is_empty()).then_some(calls)).with("tool_call_id", call_id);
    (results, Some(rest.finish()))
}

fn content_part(part: Value<'_>) -> Json {
    let [kind, content] = pick(part, ["type", "content"]);
    match kind.literal() {
        "text" | "reasoning" if !content.is_null() => {
            Object::new().with("type", "text").with("text", content).finish()
        }
        "blob" | "uri" | "file" | "file_data" => {
            Object::new().with("type", "file").with("file", part).finish()
        }
        _ => Json::of(part),
    }
}
