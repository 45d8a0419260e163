//! LLM API bodies and streams, read as spans and edited in place. It knows no policy.
//!
//! Whatever could hide a tool call or a tool result and can't be read is an [`Error`], never a pass.

mod anthropic;
mod chat;
mod content;
mod dialect;
mod event;
mod extras;
mod failure;
mod gemini;
mod headers;
mod item;
mod mcp;
mod media;
mod name;
mod reply;
mod responses;
mod route;
mod sse;
mod stream;
mod text_file;
mod tools;

pub use dialect::Dialect;
pub use event::{Event, EventKind};
pub use failure::is_foreign_failure;
pub use headers::{ARGUMENT_HEADERS, BYTE_HEADERS, REROUTING_HEADERS};
pub use item::{Call, Item, Role, ToolResult};
pub use mcp::McpRequest;
pub use reply::{Refusal, Reply};
pub use route::{Route, route};
pub use sse::is_event_stream;
pub use stream::{MessageStream, TurnStream};
pub use text_file::TextFile;
pub use toolrail_json::Error;

/// The largest body, and the most that a stream may hold back.
pub const MAX_BODY_BYTES: usize = 32 << 20;

type Result<T = ()> = std::result::Result<T, Error>;
type Sink<'s, 'a> = &'s mut dyn FnMut(Item<'a>);
