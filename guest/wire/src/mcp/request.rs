//! Reads what an MCP client sends.
//!
//! `tools/call` is not the only way to run a tool. A server may ask the client's model for a reply, and then runs
//! the calls in that reply. Both kinds of call are reported, wherever they stand in a batch.

use toolrail_json::{Kind, Value};

use super::one_or_many;
use crate::content::read_tool_use;
use crate::{Call, Error, Item, Result, Sink};

pub(super) fn is_tool_call(method: Value<'_>) -> bool {
    method.text().trim().eq_ignore_ascii_case("tools/call")
}

/// The calls in a client's answer to `sampling/createMessage`: its model made them, and the server runs them.
fn sampled_calls(result: Value<'_>) -> Result<Vec<Call<'_>>> {
    let mut calls = Vec::new();
    for part in one_or_many(result.get("content")?) {
        if part.get("type")?.text() == "tool_use" {
            calls.push(read_tool_use(part)?);
        }
    }
    Ok(calls)
}

pub(crate) fn read_request<'a>(body: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    // An MCP server never sees the conversation.
    sink(Item::HistoryMissing);
    for message in one_or_many(body) {
        let [id, method, params, result, error] =
            message.pick(["id", "method", "params", "result", "error"])?;
        if method.kind() != Kind::String && result.is_absent() && error.is_null() {
            return Err(Error::NotJsonRpc);
        }
        if is_tool_call(method) {
            let [name, arguments] = params.pick(["name", "arguments"])?;
            sink(Item::Call(Call::inline(id, name, arguments)));
        }
        for answer in params.get("inputResponses")?.members().map(|(_, answer)| answer).chain([result]) {
            for call in sampled_calls(answer)? {
                sink(Item::Call(call));
            }
        }
    }
    Ok(())
}

/// The ids in a client's message, or in a batch of them.
#[derive(Debug, Default)]
pub struct McpRequest<'a> {
    /// The ids of the messages that run a tool.
    pub calls: Vec<Value<'a>>,
    /// The ids of the earlier requests that the client gives up on.
    pub cancelled: Vec<Value<'a>>,
}

impl<'a> McpRequest<'a> {
    pub fn read(body: Value<'a>) -> Result<Self> {
        let mut request = Self::default();
        for message in one_or_many(body) {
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::Dialect::Mcp;
    use crate::Error;
    use crate::testing::request;

    #[test]
    fn calls_are_found_in_a_batch_and_in_an_answer_to_sampling() {
        let batch = json!([
            {"method": "ping"},
            {"id": 1, "method": " Tools/Call", "params": {"name": "a"}},
            {"id": 2, "result": {"content": {"type": "tool_use", "name": "b"}}},
        ]);
        assert_eq!(request(Mcp, batch).unwrap(), ["HistoryMissing", "call a {}", "call b {}"]);
        assert_eq!(request(Mcp, json!({"name": "a"})), Err(Error::NotJsonRpc));
    }
}
