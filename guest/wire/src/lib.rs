//! LLM API bodies and streams, read as spans and edited in place. It knows no policy.
//!
//! Whatever could hide a tool call or a tool result and can't be read is an [`Error`], never a pass.
//!
//! [`Dialect`] is the way in. Each API has a folder, in which `request` and `response` turn a body into [`Item`]s,
//! `stream` holds a streamed turn's calls until they are checked, and `text` finds the model's words.
//! The other modules are what the APIs share.

mod anthropic;
mod call;
mod chat;
mod code;
mod coding;
mod content;
mod dialect;
mod error;
mod event;
mod extras;
mod gemini;
mod headers;
mod interactions;
mod item;
mod link;
mod mcp;
mod media;
mod name;
mod reply;
mod responses;
mod result;
mod route;
mod said;
mod sse;
mod stream;
#[cfg(test)]
mod testing;
mod text_file;
mod tools;

pub use call::{ArgumentForm, Call};
pub use code::{CODE_TOOL, CallInCode, calls_in_code};
pub use coding::{Coding, UnpackError};
pub use dialect::Dialect;
pub use error::Error;
pub use event::{Event, EventKind};
pub use headers::{BYTE_HEADERS, REROUTING_HEADERS};
pub use item::{Item, Role};
pub use link::{Link, RefusedCall};
pub use mcp::{
    ArgumentHeaders, McpRequest, MessageStream, error_for_server, failure_as_error, is_foreign_failure,
    is_oauth_request,
};
pub use reply::{Refusal, Reply};
pub use result::ToolResult;
pub use route::{Route, route, route_in};
pub use said::{TextFilter, TextKey};
pub use sse::is_event_stream;
pub use stream::TurnStream;
pub use text_file::TextFile;

/// The largest body, and the most that a stream may hold back.
pub const MAX_BODY_BYTES: usize = 32 << 20;

type Result<T = ()> = std::result::Result<T, Error>;
/// Takes each item that is found in a body.
type Sink<'s, 'a> = &'s mut dyn FnMut(Item<'a>);
