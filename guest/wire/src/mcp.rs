//! MCP's JSON-RPC. Here the call is in the request, and its result in the response.

use serde_json::json;
use toolrail_json::{Kind, Value, array, object};

use crate::content::tool_use;
use crate::media::{has_plain_keys, member};
use crate::tools::read_tools;
use crate::{Call, Item, Refusal, Reply, Result, Sink, ToolResult};

fn messages(body: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    body.items().chain((body.kind() != Kind::Array).then_some(body))
}

/// The calls in a client's answer to `sampling/createMessage`: its model made them, and the server runs them.
fn sampled_calls(result: Value<'_>) -> Result<Vec<Call<'_>>> {
    let mut calls = Vec::new();
    for part in messages(result.get("content")?) {
        if part.get("type")?.text() == "tool_use" {
            calls.push(tool_use(part)?);
        }
    }
    Ok(calls)
}

pub(crate) fn read_request<'a>(body: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    sink(Item::HistoryMissing);
    for message in messages(body) {
        let [id, method, params, result, error] =
            message.pick(["id", "method", "params", "result", "error"])?;
        if method.kind() != Kind::String && result.raw().is_empty() && error.is_null() {
            return Err("it is not a JSON-RPC message".into());
        }
        if method.text().trim().eq_ignore_ascii_case("tools/call") {
            let [name, arguments] = params.pick(["name", "arguments"])?;
            sink(Item::Call(Call::inline(id, name, arguments)));
        }
        for answer in params.get("inputResponses")?.members().map(|(_, answer)| answer).chain([result]) {
            sampled_calls(answer)?.into_iter().for_each(|call| sink(Item::Call(call)));
        }
    }
    Ok(())
}

/// The ids in a client's message, or in a batch of them.
#[derive(Debug, Default)]
pub struct McpRequest<'a> {
    /// Of the messages that run a tool.
    pub calls: Vec<Value<'a>>,
    /// Of the earlier requests that the client gives up on.
    pub cancelled: Vec<Value<'a>>,
}

impl<'a> McpRequest<'a> {
    pub fn read(body: Value<'a>) -> Result<Self> {
        let mut request = Self::default();
        for message in messages(body) {
            let [id, method, params] = message.pick(["id", "method", "params"])?;
            let mut runs_a_tool = false;
            read_request(message, &mut |item| runs_a_tool |= matches!(item, Item::Call(_)))?;
            if runs_a_tool {
                request.calls.push(id);
            } else if method.text() == "notifications/cancelled" {
                request.cancelled.push(params.get("requestId")?);
            }
        }
        Ok(request)
    }
}

fn result_of<'a>(method: &'static str, id: Value<'a>, value: Value<'a>) -> Item<'a> {
    Item::Result(ToolResult { tool: method.into(), ..ToolResult::new(id, Value::default()) }.with_data(value))
}

/// Whether a resource that was read is a file in base64.
fn is_blob(resource: Value<'_>) -> bool {
    has_plain_keys(resource) && !member(resource, "blob").is_null()
}

/// A resumed stream has no request to go by, so everything that a server sends is read by its shape.
pub(crate) fn read_response<'a>(body: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    for message in messages(body) {
        let [id, result, error, params, method] =
            message.pick(["id", "result", "error", "params", "method"])?;
        if result.raw().is_empty() && error.or(method).is_null() {
            return Err("it is not a JSON-RPC message".into());
        }
        // A server numbers its own requests, so their ids name no call of the client's.
        let id = if method.is_null() { id } else { Value::default() };
        let mut data = ToolResult::new(id, Value::default()).with_data(error).with_data(params);
        if result.kind() != Kind::Object {
            data = data.with_data(result);
        }
        for (key, value) in result.members() {
            match (&*key.text(), value.kind()) {
                ("tools", Kind::Array) => read_tools(value, sink)?,
                ("content", _) => data = data.with_content(value),
                ("contents", Kind::Array) if value.items().any(is_blob) => {
                    for resource in value.items() {
                        data = if is_blob(resource) {
                            data.with_media("resource".into(), resource)
                        } else {
                            data.with_data(resource)
                        };
                    }
                }
                // These are meant to instruct. Under a name of their own, a policy can trust them.
                ("messages", Kind::Array) => sink(result_of("prompts/get", id, value)),
                ("instructions", Kind::String) => sink(result_of("initialize", id, value)),
                ("inputRequests", _) => sink(result_of("", Value::default(), value)),
                ("isError", Kind::Bool) => {}
                _ => data = data.with_data(value),
            }
        }
        sink(Item::Result(data));
    }
    Ok(())
}

/// Answers each message of `body` under its own id. SDKs treat an HTTP error as a broken session.
pub(crate) fn refuse(body: Value<'_>, refusal: &Refusal) -> Reply {
    // A client's answer has the server's id, which the client could take for that of a request of its own.
    let is_sampled = |message| sampled_calls(member(message, "result")).is_ok_and(|calls| !calls.is_empty());
    let ids = messages(body)
        .filter(|&message| !is_sampled(message))
        .filter_map(|message| message.get("id").ok())
        .filter(|id| !id.is_null());
    let (key, outcome) = match refusal.as_message {
        true => (
            "result",
            json!({"content": [{"type": "text", "text": refusal.message}], "isError": true, "resultType": "complete"}),
        ),
        false => ("error", refusal.rpc_error()),
    };
    let answers: Vec<_> = ids
        .map(|id| object(&[("jsonrpc", "\"2.0\""), ("id", id.raw()), (key, &outcome.to_string())]))
        .collect();
    match body.kind() {
        _ if answers.is_empty() => Reply::json(refusal.status, refusal.error_body(crate::Dialect::Mcp)),
        Kind::Array => Reply::json(200, array(answers)),
        _ => Reply::json(200, answers.concat()),
    }
}
