//! LiteLLM's `StandardLoggingPayload`.

use toolrail_json::{Kind, Value, array, object, parse, quote};
use toolrail_wire::{Call, Dialect, EventKind, Item};

use super::{Found, tool_event};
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
        let call = tool_event(EventKind::ToolCall, name.raw(), id.raw(), arguments.raw());
        let result = (!result.is_empty())
            .then(|| tool_event(EventKind::ToolResult, name.raw(), id.raw(), result.raw()));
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
        Kind::String => array([object(&[("role", "\"user\""), ("content", messages.raw())])]),
        _ => messages.raw().to_owned(),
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
    Ok(Body::Exchange { dialect, request: object(&[(key, &history), ("tools", tools.raw_or(""))]), response })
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
    let reason = |reason: &str| if is_cut { quote(reason) } else { String::new() };
    let calls = array(calls.iter().map(|call| restate_call(call, to)));
    Ok(match to {
        Dialect::Anthropic => object(&[("content", &calls), ("stop_reason", &reason("max_tokens"))]),
        Dialect::OpenaiResponses => object(&[("output", &calls)]),
        Dialect::Gemini => format!(r#"{{"candidates":[{{"content":{{"role":"model","parts":{calls}}}}}]}}"#),
        _ => {
            let message = format!(r#"{{"role":"assistant","tool_calls":{calls}}}"#);
            object(&[(
                "choices",
                &array([object(&[("message", &message), ("finish_reason", &reason("length"))])]),
            )])
        }
    })
}

fn restate_call(call: &Call<'_>, to: Dialect) -> String {
    let (id, name) = (quote(&call.id), quote(&call.tool));
    // Arguments that aren't JSON stay a string, which the guard refuses.
    let decoded = call.arguments().filter(|arguments| parse(arguments).is_ok());
    let arguments = decoded.as_deref().unwrap_or(call.value().raw());
    match to {
        Dialect::Anthropic => format!(r#"{{"type":"tool_use","id":{id},"name":{name},"input":{arguments}}}"#),
        Dialect::Gemini => format!(r#"{{"functionCall":{{"id":{id},"name":{name},"args":{arguments}}}}}"#),
        Dialect::OpenaiResponses => {
            let status = quote(if call.cut { "incomplete" } else { "completed" });
            format!(
                r#"{{"type":"function_call","call_id":{id},"name":{name},"arguments":{arguments},"status":{status}}}"#
            )
        }
        _ => {
            format!(r#"{{"id":{id},"type":"function","function":{{"name":{name},"arguments":{arguments}}}}}"#)
        }
    }
}
