//! MCP's JSON-RPC. Here the call is in the request, and its result in the response.

mod failure;
mod headers;
mod oauth;
mod refusal;
mod request;
mod response;
mod stream;

use toolrail_json::{Kind, Value};

pub use failure::{failure_as_error, is_foreign_failure};
pub use headers::ArgumentHeaders;
pub use oauth::is_oauth_request;
pub use refusal::error_for_server;
pub(crate) use refusal::refuse;
pub use request::McpRequest;
pub(crate) use request::read_request;
pub(crate) use response::read_response;
pub use stream::MessageStream;

/// It is null where a message has no id, or none that can be read.
fn id_of(message: Value<'_>) -> Value<'_> {
    message.get("id").unwrap_or_default()
}

/// The items of a list, such as a batch of messages, or the one value that stands in its place.
fn one_or_many(value: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    let is_one = value.kind() != Kind::Array;
    value.items().chain(is_one.then_some(value))
}
