//! Anthropic Messages.
//!
//! The API gains new kinds of content block often, and a client may run one as a tool. So a block of a type that
//! is not listed here counts as a call, and is checked as one.

mod request;
mod response;
mod stream;
pub(crate) mod text;
mod thread;
mod transcript;

use toolrail_json::Value;

use crate::{Call, Result};

pub(crate) use request::{read_reply_as_history, read_request};
pub(crate) use response::{explain, read_response};
pub(crate) use stream::AnthropicStream;
pub(crate) use thread::{link, mend, refused_calls};

/// Where a reply keeps a block that the model didn't finish, apart from the content that clients run.
const INCOMPLETE: &str = "incomplete_content";

/// What an assistant's content block is to the guard.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum BlockKind {
    /// The model's own text. Thinking is signed, so it is never edited.
    Text,
    /// The provider ran the tool before the reply reached us.
    ServerCall,
    ServerResult,
    /// The tools that the provider fetched from an MCP server.
    ToolListing,
    /// `tool_use`, and any type that we don't know.
    Call,
}

impl BlockKind {
    fn of(block: Value<'_>) -> Result<Self> {
        Ok(match &*block.get("type")?.text() {
            "text" | "thinking" | "redacted_thinking" | "compaction" | "container_upload"
            | "connector_text" | "fallback" => Self::Text,
            "mcp_tool_listing" => Self::ToolListing,
            "server_tool_use" | "mcp_tool_use" => Self::ServerCall,
            kind if kind.ends_with("tool_result") => Self::ServerResult,
            _ => Self::Call,
        })
    }
}

/// A block of an unknown type may have no name or input. Its type and the whole block then stand in for them.
fn read_call(block: Value<'_>) -> Result<Call<'_>> {
    let [kind, id, name, input] = block.pick(["type", "id", "name", "input"])?;
    let call = match &*kind.text() {
        "tool_use" => Call::inline(id, name, input),
        _ => Call::inline(id, name.or(kind), input.or(block)),
    };
    call.in_namespace_of(block)
}
