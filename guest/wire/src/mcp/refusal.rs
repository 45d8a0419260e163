//! What an MCP client gets in place of a refused message.

use toolrail_json::{Json, Kind, Object, Value};

use super::one_or_many;
use super::request::sampled_calls;
use crate::media::first_member;
use crate::{Dialect, Refusal, Reply};

/// Answers each message of `body` under its own id. SDKs treat an HTTP error as a broken session.
pub(crate) fn refuse(body: Value<'_>, refusal: &Refusal) -> Reply {
    let mut answers = Vec::new();
    for message in one_or_many(body) {
        // A client's answer has the server's id, which the client could take for that of a request of its own.
        let answers_sampling =
            sampled_calls(first_member(message, "result")).is_ok_and(|calls| !calls.is_empty());
        let id = message.get("id").unwrap_or_default();
        if !answers_sampling && !id.is_null() {
            answers.push(refusing_answer(id, refusal));
        }
    }
    match answers.first() {
        None => Reply::json(refusal.status, refusal.error_body(Dialect::Mcp)),
        Some(_) if body.kind() == Kind::Array => Reply::json(200, Json::array(&answers)),
        Some(only) => Reply::json(200, only.clone()),
    }
}

fn refusing_answer(id: Value<'_>, refusal: &Refusal) -> Json {
    let answer = Object::new().with("jsonrpc", "2.0").with("id", id);
    if !refusal.as_message {
        return answer.with("error", refusal.rpc_error()).finish();
    }
    let text = Object::new().with("type", "text").with("text", &refusal.message);
    let result = Object::new().with("content", [text]).with("isError", true).with("resultType", "complete");
    answer.with("result", result).finish()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::Dialect::Mcp;
    use crate::testing::refused;

    #[test]
    fn only_the_clients_own_ids_are_answered() {
        let batch = json!([
            {"id": "a", "method": "tools/call"},
            {"method": "notifications/initialized"},
            {"id": 1, "result": {"content": {"type": "tool_use", "name": "send"}}},
        ]);
        let result = json!({"content": [{"type": "text", "text": "Not allowed."}], "isError": true, "resultType": "complete"});
        assert_eq!(refused(Mcp, &batch), json!([{"jsonrpc": "2.0", "id": "a", "result": result}]));
    }
}
