//! Gemini's Interactions API.
//!
//! A turn is a list of steps. The API gains new kinds of step often, and a client may run one as a tool. So a step
//! of a type that is not listed here counts as a call, and is checked as one.

mod chain;
mod events;
mod request;
mod response;
mod stream;
pub(crate) mod text;
mod transcript;

use toolrail_json::Value;

use crate::{Call, Result};

pub(crate) use chain::{link, mend, refused_calls};
pub(crate) use request::{read_reply_as_history, read_request};
pub(crate) use response::{explain, read_response};
pub(crate) use stream::InteractionsStream;

const FUNCTION_CALL: &str = "function_call";
const FUNCTION_RESULT: &str = "function_result";
const MODEL_OUTPUT: &str = "model_output";
pub(crate) const MEDIA: [&str; 4] = ["image", "audio", "video", "document"];
/// The provider runs these itself. Each has a step that ends in `_call`, and one that ends in `_result`.
const SERVER_TOOLS: [&str; 9] = [
    "code_execution",
    "file_search",
    "google_maps",
    "google_search",
    "mcp_server_tool",
    "processing",
    "retrieval",
    "tool_search",
    "url_context",
];

/// What a step is to the guard.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum StepKind {
    /// The user's or the operator's words.
    Input,
    Output,
    /// Thoughts are signed, so they are never edited.
    Thought,
    /// The provider ran the tool before the reply reached us.
    ServerCall,
    Result,
    /// `function_call`, and any type that we don't know.
    Call,
}

impl StepKind {
    fn of(step: Value<'_>) -> Result<Self> {
        Ok(match &*step.get("type")?.text() {
            "user_input" | "system_input" => Self::Input,
            MODEL_OUTPUT => Self::Output,
            "thought" => Self::Thought,
            kind if kind.strip_suffix("_call").is_some_and(|tool| SERVER_TOOLS.contains(&tool)) => {
                Self::ServerCall
            }
            kind if kind.ends_with("_result") => Self::Result,
            _ => Self::Call,
        })
    }
}

fn is_call(step: Value<'_>) -> Result<bool> {
    Ok(StepKind::of(step)? == StepKind::Call)
}

/// A step of an unknown type may have no name or arguments. Its type and the whole step then stand in for them.
fn read_call(step: Value<'_>) -> Result<Call<'_>> {
    let [kind, id, name, arguments] = step.pick(["type", "id", "name", "arguments"])?;
    let call = match &*kind.text() {
        FUNCTION_CALL => Call::json_string(id, name, arguments),
        _ => Call::json_string(id, name.or(kind), arguments.or(step)),
    };
    call.in_namespace_of(step)
}
