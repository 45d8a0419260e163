//! As much of a JSON-RPC message as it takes to route it, and to answer it.

use toolrail_json::{Json, Kind, Object, Value, parse};

/// JSON-RPC's code for a request that is not valid.
const INVALID_REQUEST: i32 = -32600;

pub struct Message {
    pub bytes: Vec<u8>,
    /// As JSON. A notification has none, nor has a line that can't be read.
    pub id: Option<String>,
    /// An answer has none.
    pub method: Option<String>,
    /// The id of the request that it cancels.
    pub cancels: Option<String>,
    pub tool: Option<String>,
}

fn member<'v>(object: Value<'v>, name: &str) -> Value<'v> {
    object.get(name).unwrap_or_default()
}

/// One spelling for an id, since a server may escape a string in another way than its client did.
fn id_of(value: Value<'_>) -> Option<String> {
    match value.kind() {
        Kind::String => Some(toolrail_json::quote(&value.text())),
        Kind::Number => Some(value.raw().to_owned()),
        _ => None,
    }
}

impl Message {
    /// A batch is taken apart, so that one refusal or one wait doesn't hold up its other messages.
    pub fn all_in(line: Vec<u8>) -> Vec<Self> {
        let value = str::from_utf8(&line).ok().and_then(|text| parse(text).ok()).unwrap_or_default();
        if value.items().next().is_some() {
            return value.items().map(|item| Self::of(item, item.raw().into())).collect();
        }
        vec![Self::of(value, line.clone())]
    }

    fn of(value: Value<'_>, bytes: Vec<u8>) -> Self {
        let text = |value: Value<'_>| (value.kind() == Kind::String).then(|| value.text().into_owned());
        let (method, params) = (text(member(value, "method")), member(value, "params"));
        let cancels = id_of(member(params, "requestId"))
            .filter(|_| method.as_deref() == Some("notifications/cancelled"));
        let tool = text(member(params, "name")).filter(|_| method.as_deref() == Some("tools/call"));
        Self { bytes, id: id_of(member(value, "id")), method, cancels, tool }
    }

    /// Its start, if it is a log's line and was never meant for a message.
    pub fn as_noise(&self) -> Option<String> {
        let text = String::from_utf8_lossy(self.bytes.get(..4096).unwrap_or(&self.bytes));
        let has = |key: &str| text.starts_with('{') && text.contains(&format!("\"{key}\""));
        let is_meant =
            self.method.is_some() || has("jsonrpc") || has("result") || (has("error") && self.id.is_some());
        (!is_meant).then(|| text.into_owned())
    }

    /// The id that its sender waits to see in an answer.
    pub fn awaited_id(&self) -> Option<&String> {
        self.id.as_ref().filter(|_| self.method.is_some())
    }

    /// The id of the request that it answers.
    pub fn answered_id(&self) -> Option<&String> {
        self.id.as_ref().filter(|_| self.method.is_none())
    }
}

/// The words of the guard's reply to a refused message.
pub fn reason_in(reply: &str) -> String {
    let reply = parse(reply).unwrap_or_default();
    let as_result = member(member(reply, "result"), "content").items().next().unwrap_or_default();
    member(member(reply, "error"), "message").or(member(as_result, "text")).text().into_owned()
}

/// A model gets to read a tool's error, and can act on it. Some clients end the turn at any other.
pub fn refusal(id: Option<&String>, is_for_a_call: bool, reason: &str) -> Vec<u8> {
    let id = id.map_or_else(Json::null, |id| Json::from_raw(id.clone()));
    let answer = Object::new().with("jsonrpc", "2.0").with("id", id);
    let answer = if is_for_a_call {
        let text = Object::new().with("type", "text").with("text", reason);
        answer.with(
            "result",
            Object::new().with("content", [text]).with("isError", true).with("resultType", "complete"),
        )
    } else {
        answer.with("error", Object::new().with("code", INVALID_REQUEST).with("message", reason))
    };
    answer.into_string().into_bytes()
}
