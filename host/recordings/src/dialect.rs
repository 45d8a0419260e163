//! Tells a body's dialect from its shape, for records that don't name one.

use toolrail_json::{Kind, Value, parse};
use toolrail_wire::{Dialect, is_event_stream};

use crate::json::{member, pick};

const UNKNOWN: &str =
    "`dialect` must be openai-chat, openai-responses, anthropic, gemini, gemini-interactions or mcp";

/// The dialect that a record names, if it names one.
pub(crate) fn named(dialect: Value<'_>) -> Result<Option<Dialect>, String> {
    serde_json::from_str(dialect.raw_or("null")).map_err(|_| UNKNOWN.to_owned())
}

pub(crate) fn of_exchange(request: &str, response: Option<&str>) -> Result<Dialect, String> {
    let root = parse(request).map_err(|cause| format!("`request` is {cause}"))?;
    response.and_then(of_response).or_else(|| of_request(root)).ok_or_else(|| {
        "can't tell the dialect: expected `dialect`, or `messages`, `input`, `contents` or `jsonrpc` in `request`"
            .to_owned()
    })
}

pub(crate) fn of_request(request: Value<'_>) -> Option<Dialect> {
    let [messages, tools, system, contents, input, previous, jsonrpc, method] = pick(
        request.items().next().unwrap_or(request),
        ["messages", "tools", "system", "contents", "input", "previous_response_id", "jsonrpc", "method"],
    );
    if !messages.is_null() {
        return Some(of_messages(messages, tools, system));
    }
    let is_step =
        |item| matches!(member(item, "type").literal(), "user_input" | "model_output" | "function_result");
    if input.items().any(is_step) || !member(request, "previous_interaction_id").is_null() {
        return Some(Dialect::GeminiInteractions);
    }
    [
        (contents, Dialect::Gemini),
        (input.or(previous), Dialect::OpenaiResponses),
        (jsonrpc.or(method), Dialect::Mcp),
    ]
    .into_iter()
    .find_map(|(sign, dialect)| (!sign.is_null()).then_some(dialect))
}

/// Chat and Anthropic both have `messages`. The first call or result settles it.
pub(crate) fn of_messages(messages: Value<'_>, tools: Value<'_>, system: Value<'_>) -> Dialect {
    let by_tools = || {
        let [function, schema] = pick(tools.items().next()?, ["function", "input_schema"]);
        (!function.or(schema).is_null()).then(|| function.is_null())
    };
    let is_anthropic = || by_tools().unwrap_or(!system.is_null());
    by_tool_traffic(messages)
        .unwrap_or_else(|| if is_anthropic() { Dialect::Anthropic } else { Dialect::OpenaiChat })
}

/// The dialect that the first call or result in a list of messages is written in.
pub(crate) fn by_tool_traffic(messages: Value<'_>) -> Option<Dialect> {
    messages.items().find_map(|message| {
        let [role, content, calls, call, kind, parts] =
            pick(message, ["role", "content", "tool_calls", "function_call", "type", "parts"]);
        let is_tool_block = |block| {
            let kind = member(block, "type").literal();
            kind.ends_with("tool_use") || kind.ends_with("tool_result")
        };
        if matches!(role.literal(), "tool" | "function") || !calls.is_empty() || !call.is_empty() {
            Some(Dialect::OpenaiChat)
        } else if content.items().any(is_tool_block) {
            Some(Dialect::Anthropic)
        } else if kind.literal().contains("_call") {
            Some(Dialect::OpenaiResponses)
        } else {
            (content.is_null() && parts.kind() == Kind::Array).then_some(Dialect::Gemini)
        }
    })
}

pub(crate) fn of_response(response: &str) -> Option<Dialect> {
    if is_event_stream(response) {
        return response.lines().find_map(|line| of_reply(parse(line.strip_prefix("data:")?).ok()?));
    }
    let root = parse(response).ok()?;
    of_reply(root.items().next().unwrap_or(root))
}

fn of_reply(reply: Value<'_>) -> Option<Dialect> {
    let [choices, candidates, output, content, kind, jsonrpc] =
        pick(reply, ["choices", "candidates", "output", "content", "type", "jsonrpc"]);
    let is_list = |value: Value<'_>| value.kind() == Kind::Array;
    let kind = kind.literal();
    [
        (is_list(choices), Dialect::OpenaiChat),
        (is_list(candidates), Dialect::Gemini),
        (is_list(output) || kind.starts_with("response."), Dialect::OpenaiResponses),
        (is_list(content) || matches!(kind, "message_start" | "content_block_start"), Dialect::Anthropic),
        (
            is_list(member(reply, "steps")) || !member(reply, "event_type").is_null(),
            Dialect::GeminiInteractions,
        ),
        (!jsonrpc.is_null(), Dialect::Mcp),
    ]
    .into_iter()
    .find_map(|(fits, dialect)| fits.then_some(dialect))
}
