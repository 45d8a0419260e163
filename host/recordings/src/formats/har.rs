//! HTTP Archive entries, as browsers and debugging proxies save them.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use toolrail_json::{Kind, Value};
use toolrail_wire::{Dialect, Route, route};
use url::Url;

use super::{Found, unless_null, with_caller};
use crate::Body;
use crate::json::{member, pick};

pub(super) fn is_entry(request: Value<'_>) -> bool {
    pick(request, ["method", "url"]).iter().all(|value| value.kind() == Kind::String)
}

/// Nothing for an entry that isn't a call to a model or an MCP server.
pub(super) fn read_entry(entry: Value<'_>) -> Vec<Found> {
    let found = |body| Found::new(Value::default(), body);
    let [request, response] = pick(entry, ["request", "response"]);
    let [method, url, post_data] = pick(request, ["method", "url", "postData"]);
    let url = Url::parse(&url.text());
    let Ok(Route::Inspect(dialect)) = url.map(|url| route(&method.text(), url.path())) else {
        return Vec::new();
    };
    let request = match text(post_data, "request") {
        // MCP's GET opens a stream and sends no message.
        Ok(None) if method.text() == "GET" => "[]".to_owned(),
        Ok(None) => return vec![found(Err(unsaved("request")))],
        Ok(Some(request)) => request,
        Err(cause) => return vec![found(Err(cause))],
    };
    let [status, content] = pick(response, ["status", "content"]);
    let response = match (status.as_u64(), text(content, "response")) {
        (Some(200), Ok(None)) if dialect != Dialect::Mcp || member(content, "size").as_u64() > Some(0) => {
            Err(unsaved("response"))
        }
        (Some(200..300), response) => response,
        _ => Ok(None),
    };
    // A request is worth checking even if its response is lost.
    let lost = response.as_ref().err().cloned();
    let exchange = Body::Exchange { dialect, request, response: response.unwrap_or_default() };
    let records = [Ok(exchange)].into_iter().chain(lost.map(Err)).map(found).collect();
    let time = unless_null(member(entry, "startedDateTime")).map(|time| time.text().into_owned());
    with_caller(records, time, Value::default())
}

fn unsaved(side: &str) -> String {
    format!("the HAR entry has no {side} body: save the file with content")
}

fn text(content: Value<'_>, side: &str) -> Result<Option<String>, String> {
    let [text, encoding] = pick(content, ["text", "encoding"]);
    match (text.text(), encoding.literal()) {
        (text, _) if text.is_empty() => Ok(None),
        (text, "") => Ok(Some(text.into_owned())),
        (text, "base64") => {
            let bytes =
                STANDARD.decode(&*text).map_err(|_| format!("the {side} body is not valid base64"))?;
            String::from_utf8(bytes).map(Some).map_err(|_| format!("the {side} body is not UTF-8"))
        }
        _ => Err(format!("the {side} body's `encoding` is not base64")),
    }
}
