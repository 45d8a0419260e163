//! One exchange as `--record` writes it, for `replay` to read.

use axum::http::HeaderMap;
use axum::http::header::CONTENT_ENCODING;
use jiff::Timestamp;
use toolrail::{Context, Dialect};
use toolrail_json::{Json, Object, parse};
use toolrail_wire::{Coding, is_event_stream};

pub(super) struct Recorded {
    context: Context,
    limit: usize,
    coding: Option<Coding>,
    request: Vec<u8>,
    response: Option<Vec<u8>>,
}

impl Recorded {
    /// Little more than `limit` bytes of a stream are kept.
    pub fn new(context: &Context, headers: &HeaderMap, limit: usize) -> Self {
        // A recording has no headers, so an MCP session replays as a named one.
        let session =
            context.session.clone().or_else(|| headers.get("mcp-session-id").map(super::headers::text));
        let coding = headers.get(CONTENT_ENCODING).and_then(|name| Coding::named(name.to_str().ok()?));
        Self {
            context: Context { session, dialect: None, ..context.clone() },
            limit,
            coding,
            request: Vec::new(),
            response: None,
        }
    }

    pub fn add_request(&mut self, dialect: Option<Dialect>, request: &[u8]) {
        let request = match self.coding {
            _ if request.len() > self.limit => None,
            Some(coding) => tokio::task::block_in_place(|| coding.unpack(request).ok()),
            None => Some(request.to_owned()),
        };
        if let Some(request) = request {
            (self.context.dialect, self.request) = (dialect, request);
        }
    }

    pub fn add_response(&mut self, bytes: &[u8]) {
        let kept = self.response.get_or_insert_default();
        if kept.len() <= self.limit {
            kept.extend_from_slice(bytes);
        }
    }

    /// `None` if there is nothing to replay.
    pub fn line(self, has_client_left: bool) -> Option<String> {
        if has_client_left && self.response.is_none() {
            return None;
        }
        let mut response = self.response.as_deref();
        if self.context.dialect == Some(Dialect::Mcp) {
            // Other routes of the same server may carry a password or a token.
            if !self.request.is_empty() && !is_json_rpc(&self.request) {
                return None;
            }
            response = response.filter(|body| is_json_rpc(body) || is_event_stream(valid_start(body)));
        }
        let Context { dialect, request_id, principal, claims, session, now_ms, .. } = self.context;
        let record = Object::new()
            .with("id", request_id)
            .with("dialect", dialect?.name())
            .with("time", Timestamp::from_millisecond(now_ms as i64).ok()?.to_string())
            .with("principal", principal)
            .with("claims", claims.map(Json::from_raw))
            .with("session", session)
            .with("request", embedded(&self.request)?)
            .with("response", response.and_then(embedded));
        // Line breaks can only stand between a value's tokens.
        Some(record.into_string().replace(['\n', '\r'], " "))
    }
}

/// A stream may have been left inside a character.
fn valid_start(body: &[u8]) -> &str {
    body.utf8_chunks().next().map_or("", |chunk| chunk.valid())
}

/// Even a message that can't be parsed is worth keeping, so this only looks for its marks.
fn is_json_rpc(body: &[u8]) -> bool {
    let text = valid_start(body);
    ["\"jsonrpc\"", "\"method\"", "\"result\""].iter().any(|key| text.contains(key))
}

/// A body is itself if it is JSON, and else a string. An empty one is left out.
fn embedded(body: &[u8]) -> Option<Json> {
    let text = valid_start(body);
    (!body.is_empty()).then(|| parse(text).map_or_else(|_| Json::of(text), Json::of))
}
