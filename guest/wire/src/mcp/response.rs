//! Reads what an MCP server sends.
//!
//! An agent may show the model any of it: results, errors, notifications and the server's own requests. A resumed
//! stream has no request to go by either. So each message is read by its shape, and what is not known is scanned.

use toolrail_json::{Kind, Value};

use super::one_or_many;
use crate::media::{first_member, has_plain_keys};
use crate::tools::read_tools;
use crate::{Error, Item, Result, Sink, ToolResult};

pub(crate) fn read_response<'a>(body: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    one_or_many(body).try_for_each(|message| read_message(message, sink))
}

fn read_message<'a>(message: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    let [id, result, error, params, method] = message.pick(["id", "result", "error", "params", "method"])?;
    if result.is_absent() && error.is_null() && method.is_null() {
        return Err(Error::NotJsonRpc);
    }
    // A server numbers its own requests, so their ids name no call of the client's.
    let id = if method.is_null() { id } else { Value::default() };
    let mut data = ToolResult::new(id, Value::default()).with_aside(error).with_aside(params);
    if result.kind() != Kind::Object {
        data = data.with_aside(result);
    }
    for (key, value) in result.members() {
        match (&*key.text(), value.kind()) {
            ("tools", Kind::Array) => read_tools(value, sink)?,
            ("content", _) => data = data.with_content(value),
            ("contents", Kind::Array) if value.items().any(is_blob) => data = with_resources(data, value),
            // These two are meant to instruct. Each gets its method as a tool's name, so that a policy can trust it.
            ("messages", Kind::Array) => sink(result_of("prompts/get", id, value)),
            ("instructions", Kind::String) => sink(result_of("initialize", id, value)),
            ("inputRequests", _) => sink(result_of("", Value::default(), value)),
            ("isError", Kind::Bool) => {}
            ("structuredContent", _) => data = data.with_data(value),
            _ => data = data.with_aside(value),
        }
    }
    sink(Item::Result(data));
    Ok(())
}

fn with_resources<'a>(mut result: ToolResult<'a>, resources: Value<'a>) -> ToolResult<'a> {
    for resource in resources.items() {
        if is_blob(resource) {
            result = result.with_media("resource".into(), resource);
        } else {
            result = result.with_aside(resource);
        }
    }
    result
}

fn result_of<'a>(method: &'static str, id: Value<'a>, value: Value<'a>) -> Item<'a> {
    Item::Result(ToolResult { tool: method.into(), ..ToolResult::new(id, Value::default()) }.with_data(value))
}

/// Whether a resource that was read is a file in base64.
fn is_blob(resource: Value<'_>) -> bool {
    has_plain_keys(resource) && !first_member(resource, "blob").is_null()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::Dialect::Mcp;
    use crate::testing::response;

    #[test]
    fn whatever_a_server_sends_is_scanned() {
        let batch = json!([
            {"id": 1, "error": "a"},
            {"method": "notifications/message", "params": "b"},
            {"id": 2, "result": {"instructions": "c", "tools": [{"name": "d"}], "unheard_of": "e"}},
        ]);
        assert_eq!(
            response(Mcp, batch).unwrap(),
            [r#"result "a""#, r#"result "b""#, r#"result initialize "c""#, "tool d", r#"result "e""#]
        );
    }
}
