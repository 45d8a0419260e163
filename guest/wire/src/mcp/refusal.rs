//! What takes the place of a refused MCP message. Whoever waits for an answer gets one, under their own id.

use std::collections::BTreeSet;

use toolrail_json::{Json, Kind, Object, Value};

use super::request::is_tool_call;
use super::{id_of, one_or_many};
use crate::media::first_member;
use crate::{Dialect, Refusal, Reply};

/// No client has this method.
const REFUSED_METHOD: &str = "toolrail/refused";

/// Answers each of the client's requests. SDKs treat an HTTP error as a broken session.
pub(crate) fn refuse(request: Value<'_>, refusal: &Refusal) -> Reply {
    // A client's answer has the server's id, which the client could take for that of a request of its own.
    let answers: Vec<_> = one_or_many(request)
        .filter(|&message| !is_answer(message) && !id_of(message).is_null())
        .map(|message| {
            refusing_answer(id_of(message), is_tool_call(first_member(message, "method")), refusal)
        })
        .collect();
    match answers.first() {
        None => Reply::json(refusal.status, refusal.error_body(Dialect::Mcp)),
        Some(_) if request.kind() == Kind::Array => Reply::json(200, Json::array(&answers)),
        Some(only) => Reply::json(200, only.clone()),
    }
}

/// What the server gets in the place of a client's answer that was refused. `None` for any other body.
pub fn error_for_server(request: Value<'_>, refusal: &Refusal) -> Option<String> {
    let id = id_of(request);
    (is_answer(request) && !id.is_null()).then(|| refusing_answer(id, false, refusal).into_string())
}

/// What the client gets in the place of a `message` in the server's stream, which is a reply to `request`.
pub(super) fn refuse_streamed(message: Value<'_>, request: Value<'_>, refusal: &Refusal) -> Vec<Json> {
    let calls: BTreeSet<_> = one_or_many(request)
        .filter(|&message| is_tool_call(first_member(message, "method")))
        .map(|call| id_of(call).raw())
        .collect();
    let mut replacements = Vec::new();
    for message in one_or_many(message).filter(|&message| !id_of(message).is_null()) {
        let id = id_of(message);
        if first_member(message, "method").is_null() {
            replacements.push(refusing_answer(id, calls.contains(&id.raw()), refusal));
            continue;
        }
        // Only the client can reach the server. It is asked for what it doesn't have, and so sends the error.
        let unknown = Object::new().with("jsonrpc", "2.0").with("id", id).with("method", REFUSED_METHOD);
        replacements.push(unknown.finish());
    }
    replacements
}

fn is_answer(message: Value<'_>) -> bool {
    let has = |name| !first_member(message, name).is_absent();
    !has("method") && (has("result") || has("error"))
}

/// Only a tool's result can say that it failed. Any other method's has a shape of its own.
fn refusing_answer(id: Value<'_>, is_for_a_call: bool, refusal: &Refusal) -> Json {
    let answer = Object::new().with("jsonrpc", "2.0").with("id", id);
    if !(refusal.as_message && is_for_a_call) {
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
    fn only_the_clients_own_ids_are_answered_and_only_a_call_with_a_result() {
        let batch = json!([
            {"id": "a", "method": "tools/call"},
            {"method": "notifications/initialized"},
            {"id": 1, "result": {}},
            {"id": "b", "method": "tools/list"},
        ]);
        let result = json!({"content": [{"type": "text", "text": "Not allowed."}], "isError": true, "resultType": "complete"});
        let [call, list] = serde_json::from_value::<[serde_json::Value; 2]>(refused(Mcp, &batch)).unwrap();
        assert_eq!(call, json!({"jsonrpc": "2.0", "id": "a", "result": result}));
        assert_eq!((&list["id"], &list["error"]["message"]), (&json!("b"), &json!("Not allowed.")));
    }
}
