//! The APIs that Toolrail reads, and the dispatch to each one's module.

use serde::{Deserialize, Serialize};
use toolrail_json::{Kind, Value};

use crate::{Item, Refusal, Reply, Result, anthropic, chat, gemini, mcp, responses};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Dialect {
    OpenaiChat,
    OpenaiResponses,
    Anthropic,
    Gemini,
    Mcp,
    /// One call, result or memory access on its own: see [`crate::Event`].
    Event,
}

impl Dialect {
    /// Reports each item of a request. Except in MCP, its calls are past ones.
    pub fn read_request<'a>(self, body: Value<'a>, sink: &mut dyn FnMut(Item<'a>)) -> Result {
        if self != Self::Mcp && body.kind() != Kind::Object {
            return Err("it is not a JSON object".into());
        }
        match self {
            Self::OpenaiChat => chat::read_request(body, sink),
            Self::OpenaiResponses => responses::read_request(body, sink),
            Self::Anthropic => anthropic::read_request(body, sink),
            Self::Gemini => gemini::read_request(body, sink),
            Self::Mcp => mcp::read_request(body, sink),
            Self::Event => Err("an event is not a conversation".into()),
        }
    }

    /// Reports each item of a response.
    pub fn read_response<'a>(self, body: Value<'a>, sink: &mut dyn FnMut(Item<'a>)) -> Result {
        match self {
            Self::OpenaiChat => chat::read_response(body, sink),
            Self::OpenaiResponses => responses::read_response(body, sink),
            Self::Anthropic => anthropic::read_response(body, sink),
            Self::Gemini => gemini::read_response(body, sink),
            Self::Mcp => mcp::read_response(body, sink),
            Self::Event => Err("an event has no response".into()),
        }
    }

    /// What to send in place of `body`, a request or a response that was refused.
    pub fn refuse(self, body: Value<'_>, refusal: &Refusal) -> Reply {
        if self == Self::Mcp {
            return mcp::refuse(body, refusal);
        }
        let explained = match self {
            _ if !refusal.as_message => None,
            Self::OpenaiChat => chat::explain(body, &refusal.message).ok(),
            Self::OpenaiResponses => responses::explain(body, &refusal.message).ok(),
            Self::Anthropic => anthropic::explain(body, &refusal.message).ok(),
            Self::Gemini => gemini::explain(body, &refusal.message).ok(),
            Self::Mcp | Self::Event => None,
        };
        explained.map_or_else(
            || Reply::json(refusal.status, refusal.error_body(self)),
            |body| Reply::json(200, body),
        )
    }

    /// Bytes that keep a stream from looking idle, and that this dialect's clients pass over.
    pub fn keep_alive(self) -> &'static str {
        match self {
            Self::Anthropic => "event: ping\ndata: {\"type\":\"ping\"}\n\n",
            // Google's SDK reads a comment line as the start of an error body.
            Self::Gemini => "\n",
            _ => ": keep-alive\n\n",
        }
    }
}

/// An error body holds no calls. Any other body without the expected list is some other API's.
pub(crate) fn require_shape(body: Value<'_>, list: Value<'_>, name: &str) -> Result {
    if list.kind() == Kind::Array || (list.is_null() && !body.get("error")?.is_null()) {
        return Ok(());
    }
    Err(crate::Error(format!("it has no `{name}` list")))
}
