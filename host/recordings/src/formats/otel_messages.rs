//! The GenAI conventions' messages, restated as a Chat request and response.

use toolrail_json::{Kind, Value, array, object, parse};

use crate::json::{member, pick};

/// `output` is read for the results of tools that the provider ran, which the model saw before it answered.
pub(super) fn request(system: Value<'_>, input: Value<'_>, output: Value<'_>, tools: Value<'_>) -> String {
    let mut messages = Vec::new();
    if system.kind() == Kind::String {
        messages.push(object(&[("role", "\"system\""), ("content", system.raw())]));
    }
    // The instructions are a list of parts; LiteLLM writes a list of messages.
    for item in system.items() {
        let parts = member(item, "parts");
        let content = if parts.is_null() {
            array([content_part(item)])
        } else {
            array(parts.items().map(content_part))
        };
        messages.push(object(&[("role", "\"system\""), ("content", &content)]));
    }
    for message in input.items() {
        let (results, rest) = restate(message);
        messages.extend(results.into_iter().chain(rest));
    }
    for message in output.items() {
        messages.extend(restate(message).0);
    }
    object(&[("messages", &array(messages)), ("tools", tools.raw_or(""))])
}

/// `other_calls` were recorded beside the messages. They count if the messages hold none.
pub(super) fn response(output: Value<'_>, other_calls: &[String]) -> String {
    let mut replies: Vec<_> = output
        .items()
        .filter_map(|message| Some((restate(message).1?, member(message, "finish_reason").raw())))
        .collect();
    let has_calls = |reply: &str| parse(reply).is_ok_and(|reply| !member(reply, "tool_calls").is_null());
    if !other_calls.is_empty() && !replies.iter().any(|(reply, _)| has_calls(reply)) {
        replies.push((object(&[("role", "\"assistant\""), ("tool_calls", &array(other_calls))]), ""));
    }
    let choices =
        replies.iter().map(|(reply, reason)| object(&[("message", reply), ("finish_reason", reason)]));
    object(&[("choices", &array(choices))])
}

/// A message's tool results, each a message of its own, and what else it holds.
fn restate(message: Value<'_>) -> (Vec<String>, Option<String>) {
    // LiteLLM keeps Chat's own members beside `parts`.
    let [role, parts, chat_content, chat_calls, call_id] =
        pick(message, ["role", "parts", "content", "tool_calls", "tool_call_id"]);
    let (mut results, mut content) = (Vec::new(), Vec::new());
    let mut calls: Vec<_> = chat_calls.items().map(|call| call.raw().to_owned()).collect();
    for part in parts.items() {
        let [kind, id, name, arguments, response, result] =
            pick(part, ["type", "id", "name", "arguments", "response", "result"]);
        match kind.literal() {
            "tool_call" => {
                let function = object(&[("name", name.raw()), ("arguments", arguments.raw())]);
                calls.push(object(&[("id", id.raw()), ("type", "\"function\""), ("function", &function)]));
            }
            "tool_call_response" => results.push(object(&[
                ("role", "\"tool\""),
                ("tool_call_id", id.raw()),
                ("name", name.raw()),
                ("content", response.or(result).raw()),
            ])),
            "server_tool_call_response" => results.push(object(&[
                ("role", "\"tool\""),
                ("tool_call_id", id.raw()),
                ("content", member(part, "server_tool_call_response").or(response).or(result).or(part).raw()),
            ])),
            _ => content.push(content_part(part)),
        }
    }
    if content.is_empty() && calls.is_empty() && chat_content.is_null() {
        return (results, None);
    }
    let role = if role.literal() == "model" || !calls.is_empty() { "\"assistant\"" } else { role.raw() };
    let calls = if calls.is_empty() { String::new() } else { array(calls) };
    let content = if content.is_empty() { chat_content.raw().to_owned() } else { array(content) };
    let rest = object(&[
        ("role", role),
        ("content", &content),
        ("tool_calls", &calls),
        ("tool_call_id", call_id.raw()),
    ]);
    (results, Some(rest))
}

fn content_part(part: Value<'_>) -> String {
    let [kind, content] = pick(part, ["type", "content"]);
    match kind.literal() {
        "text" | "reasoning" if !content.is_null() => {
            object(&[("type", "\"text\""), ("text", content.raw())])
        }
        "blob" | "uri" | "file" | "file_data" => object(&[("type", "\"file\""), ("file", part.raw())]),
        _ => part.raw().to_owned(),
    }
}
