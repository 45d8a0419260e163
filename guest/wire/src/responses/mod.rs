//! OpenAI Responses.
//!
//! The API has many kinds of output item, and a client runs several that are not function calls, such as shell
//! commands and patches. So an item of a type that is not listed here counts as a call, and is checked as one.

mod chain;
mod events;
mod indexes;
mod request;
mod response;
mod stream;
pub(crate) mod text;
mod transcript;

use toolrail_json::Value;

use crate::tools::{is_hosted, runs_in_client};
use crate::{Call, Result};

pub(crate) use chain::{decode_id, link, mend, refused_calls};
pub(crate) use request::{read_reply_as_history, read_request};
pub(crate) use response::{explain, read_response};
pub(crate) use stream::ResponsesStream;

/// What an output item is to the guard.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum OutputKind {
    /// The model's own text, or the provider's notes about the turn.
    Text,
    /// The provider ran the tool before the reply reached us.
    ServerTool,
    /// A function call, and any type that we don't know.
    Call,
}

impl OutputKind {
    fn of(item: Value<'_>) -> Result<Self> {
        Ok(match &*item.get("type")?.text() {
            "message"
            | "reasoning"
            | "compaction"
            | "reasoning_deadline"
            | "current_time_reminder"
            | "configuration_update"
            | "additional_tools"
            | "mcp_approval_response" => Self::Text,
            "web_search_call"
            | "file_search_call"
            | "code_interpreter_call"
            | "image_generation_call"
            | "clock_call"
            | "program"
            | "multi_agent_call"
            | "agent_message"
            | "mcp_call"
            | "mcp_list_tools" => Self::ServerTool,
            "tool_search_call" | "video_read_call" | "video_metadata_call" | "shell_call"
                if is_hosted(item)? =>
            {
                Self::ServerTool
            }
            kind if kind.ends_with("_output") => Self::ServerTool,
            kind if kind.strip_prefix("openrouter:").is_some_and(|tool| !runs_in_client(tool)) => {
                Self::ServerTool
            }
            _ => Self::Call,
        })
    }
}

/// Whether it is the reply of `/responses/compact`, whose output is a history to go on from.
fn is_compaction(response: Value<'_>) -> Result<bool> {
    Ok(response.get("object")?.text() == "response.compaction")
}

fn is_call(item: Value<'_>) -> Result<bool> {
    Ok(OutputKind::of(item)? == OutputKind::Call)
}

/// A shell, patch or computer call has no name or arguments. Its type and the whole item then stand in for them.
fn read_call(item: Value<'_>) -> Result<Call<'_>> {
    let [kind, call_id, id, name, arguments, input] =
        item.pick(["type", "call_id", "id", "name", "arguments", "input"])?;
    let id = call_id.or(id);
    let call = match &*kind.text() {
        "function_call" => Call::json_string(id, name, arguments),
        "custom_tool_call" => Call::free_text(id, name, input),
        _ if !name.is_null() && !arguments.is_null() => Call::json_string(id, name, arguments),
        _ => Call::inline(id, kind, item),
    };
    call.in_namespace_of(item)
}

/// A response's output items, sorted into calls and the rest.
#[derive(Default)]
struct Output<'a> {
    calls: Vec<Value<'a>>,
    others: Vec<Value<'a>>,
}

impl<'a> Output<'a> {
    fn of(response: Value<'a>) -> Result<Self> {
        let mut output = Self::default();
        for item in response.get("output")?.list("output")? {
            if is_call(item)? {
                output.calls.push(item);
            } else {
                output.others.push(item);
            }
        }
        Ok(output)
    }
}
