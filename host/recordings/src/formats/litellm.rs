//! LiteLLM's `StandardLoggingPayload`.

use toolrail_json::{Json, Kind, Object, Value, parse};
use toolrail_wire::{Call, Dialect, EventKind, Item};

use super::{Found, tool_event, unless_null};
use crate::json::{member, pick};
use crate::{Body, dialect};

const REDACTED: &str = "redacted-by-litellm";
/// Each also has an asynchronous form, with an `a` in front.
const MODEL_CALLS: [&str; 5] =
    ["completion", "responses", "anthropic_messages", "generate_content", "generate_content_stream"];

/// Nothing for embeddings, images and other calls that have no tools.
pub(super) fn read(payload: Value<'_>) -> Vec<Found> {
    let [id, call_type, messages, response, parameters, metadata] =
        pick(payload, ["id", "call_type", "messages", "response", "model_parameters", "metadata"]);
    let call_type = call_type.literal();
    if call_type == "call_mcp_tool" {
        let [name, arguments, result] =
            pick(member(metadata, "mcp_tool_call_metadata"), ["name", "arguments", "result"]);
        let result = result.or(response);
        let call = tool_event(EventKind::ToolCall, name, id, arguments);
        let result = (!result.is_empty()).then(|| tool_event(EventKind::ToolResult, name, id, result));
        return [call].into_iter().chain(result).map(|event| Found::new(id, Ok(event))).collect();
    }
    let is_model_call =
        MODEL_CALLS.iter().any(|&name| call_type == name || call_type.strip_prefix('a') == Some(name));
    let replied_in = dialect::of_response(response.raw());
    let is_passed_through = call_type.contains("pass") && messages.kind() == Kind::Array;
    if !(is_model_call || (is_passed_through && replied_in.is_some())) {
        return Vec::new();
    }
    vec![Found::new(id, exchange(messages, member(parameters, "tools"), response, replied_in))]
}

fn exchange(
    messages: Value<'_>,
    tools: Value<'_>,
    response: Value<'_>,
    replied_in: Option<Dialect>,
) -> Result<Body, String> {
    if messages.is_null() || messages.items().any(|message| member(message, "content").literal() == REDACTED)
    {
        return Err("LiteLLM logged no messages: unset `turn_off_message_logging`".to_owned());
    }
    let dialect = dialect::by_tool_traffic(messages).or(replied_in).unwrap_or(Dialect::OpenaiChat);
    let history = match messages.kind() {
        Kind::String => Json::array([Object::new().with("role", "user").with("content", messages)]),
        _ => Json::of(messages),
    };
    let key = match dialect {
        Dialect::OpenaiResponses => "input",
        Dialect::Gemini => "contents",
        _ => "messages",
    };
    let response = match replied_in {
        Some(other) if other != dialect => Some(restate(response, other, dialect)?),
        Some(_) => Some(response.raw().to_owned()),
        None if response.is_empty() => None,
        None => return Err("the payload's `response` is not a model's reply".to_owned()),
    };
    let request = Object::new().with(key, history).with("tools", unless_null(tools)).into_string();
    Ok(Body::Exchange { dialect, request, response })
}

/// LiteLLM logs the messages as the client sent them, but most replies in Chat's form.
fn restate(response: Value<'_>, from: Dialect, to: Dialect) -> Result<String, String> {
    let mut calls = Vec::new();
    let mut sink = |item| {
        if let Item::Call(call) = item {
            calls.push(call);
        }
    };
    from.read_response(response, &mut sink).map_err(|cause| format!("can't read `response`: {cause}"))?;
    let is_cut = calls.iter().any(|call| call.cut);
    let calls = Json::array(calls.iter().map(|call| restate_call(call, to)));
    let reply = match to {
        Dialect::Anthropic => {
            Object::new().with("content", calls).with("stop_reason", is_cut.then_some("max_tokens"))
        }
        Dialect::OpenaiResponses => Object::new().with("output", calls),
        Dialect::Gemini => {
            let content = Object::new().with("role", "model").with("parts", calls);
            Object::new().with("candidates", [Object::new().with("content", content)])
        }
        _ => {
            let message = Object::new().with("role", "assistant").with("tool_calls", calls);
            let choice =
                Object::new().with("message", message).with("finish_reason", is_cut.then_some("length"));
            Object::new().with("choices", [choice])
        }
    };
    Ok(reply.into_string())
}

fn restate_call(call: &Call<'_>, to: Dialect) -> Object {
    let (id, name) = (&call.id, &call.tool);
    // Arguments that aren't JSON stay a string, which the guard refuses.
    let arguments = match call.arguments() {
        Some(decoded) if parse(&decoded).is_ok() => Json::from_raw(decoded.into_owned()),
        _ => Json::of(call.value()),
    };
    match to {
        Dialect::Anthropic => {
            Object::new().with("type", "tool_use").with("id", id).with("name", name).with("input", arguments)
        }
        Dialect::Gemini => Object::new()
            .with("functionCall", Object::new().with("id", id).with("name", name).with("args", arguments)),
        Dialect::OpenaiResponses => Object::new()
            .with("type", "function_call")
            .with("call_id", id)
            .with("name", name)
            .with("arguments", arguments)
            .with("status", if call.cut { "incomplete" } else { "completed" }),
        _ => {
            let function = Object::new().with("name", name).with("arguments", arguments);
            Object::new().with("id", id).with("type", "function").with("function", function)
        }
    }
}
