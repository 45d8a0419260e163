//! The APIs that Toolrail reads, and the dispatch to each one's module.

use serde::{Deserialize, Serialize};
use toolrail_json::{Json, Kind, Value};

use crate::{Error, Item, Refusal, Reply, Result, anthropic, chat, gemini, interactions, mcp, responses};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Dialect {
    OpenaiChat,
    OpenaiResponses,
    Anthropic,
    Gemini,
    GeminiInteractions,
    Mcp,
    /// One call, result or memory access on its own: see [`crate::Event`].
    Event,
}

impl Dialect {
    /// Reports each item of a request. Except in MCP, its calls are past ones.
    pub fn read_request<'a>(self, body: Value<'a>, sink: &mut dyn FnMut(Item<'a>)) -> Result {
        if self != Self::Mcp && body.kind() != Kind::Object {
            return Err(Error::NotAnObject);
        }
        // A server of MCP may answer on any path, and would run this as a call.
        if self != Self::Mcp && !body.get("jsonrpc")?.is_null() {
            return Err(Error::JsonRpcForModel);
        }
        match self {
            Self::OpenaiChat => chat::read_request(body, sink),
            Self::OpenaiResponses => responses::read_request(body, sink),
            Self::Anthropic => anthropic::read_request(body, sink),
            Self::Gemini => gemini::read_request(body, sink),
            Self::GeminiInteractions => interactions::read_request(body, sink),
            Self::Mcp => mcp::read_request(body, sink),
            Self::Event => Err(Error::EventAsConversation),
        }
    }

    /// Reports each item of a response.
    pub fn read_response<'a>(self, body: Value<'a>, sink: &mut dyn FnMut(Item<'a>)) -> Result {
        match self {
            Self::OpenaiChat => chat::read_response(body, sink),
            Self::OpenaiResponses => responses::read_response(body, sink),
            Self::Anthropic => anthropic::read_response(body, sink),
            Self::Gemini => gemini::read_response(body, sink),
            Self::GeminiInteractions => interactions::read_response(body, sink),
            Self::Mcp => mcp::read_response(body, sink),
            Self::Event => Err(Error::EventAsResponse),
        }
    }

    /// Reports the items that [`Self::read_request`] would, if a client sent this reply back as history.
    pub fn read_reply_as_history<'a>(self, response: Value<'a>, sink: &mut dyn FnMut(Item<'a>)) -> Result {
        match self {
            Self::OpenaiChat => chat::read_reply_as_history(response, sink),
            Self::OpenaiResponses => responses::read_reply_as_history(response, sink),
            Self::Anthropic => anthropic::read_reply_as_history(response, sink),
            Self::Gemini => gemini::read_reply_as_history(response, sink),
            Self::GeminiInteractions => interactions::read_reply_as_history(response, sink),
            Self::Mcp | Self::Event => self.read_response(response, sink),
        }
    }

    /// What to send in place of `body`, which is the `request` or a response to it.
    pub fn refuse(self, body: Value<'_>, request: Value<'_>, refusal: &Refusal) -> Reply {
        if self == Self::Mcp {
            return mcp::refuse(request, refusal);
        }
        if refusal.as_message
            && let Ok(explained) = self.explain(body, refusal.explanation())
        {
            return Reply::json(200, explained);
        }
        Reply::json(refusal.status, refusal.error_body(self))
    }

    /// The refusal's notice, unless the client gets an error in the place of this reply.
    pub fn shown_notice<'r>(self, response: Value<'_>, refusal: &'r Refusal) -> Option<&'r str> {
        refusal
            .notice
            .as_deref()
            .filter(|notice| refusal.as_message && self.explain(response, notice).is_ok())
    }

    /// A model's reply with `explanation` in place of its calls.
    fn explain(self, response: Value<'_>, explanation: &str) -> Result<Json> {
        match self {
            Self::OpenaiChat => chat::explain(response, explanation),
            Self::OpenaiResponses => responses::explain(response, explanation),
            Self::Anthropic => anthropic::explain(response, explanation),
            Self::Gemini => gemini::explain(response, explanation),
            Self::GeminiInteractions => interactions::explain(response, explanation),
            Self::Mcp | Self::Event => Err(Error::NoReplyToExplain),
        }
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

/// A reply must have its list, unless it is an error. Any other body is another API's, and may hide calls.
pub(crate) fn require_list(body: Value<'_>, list: Value<'_>, name: &'static str) -> Result {
    if list.kind() == Kind::Array || (list.is_null() && !body.get("error")?.is_null()) {
        return Ok(());
    }
    Err(Error::MissingList(name))
}
