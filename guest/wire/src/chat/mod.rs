//! OpenAI Chat Completions.
//!
//! Many servers copy this API, and each puts calls in slightly different places. A client runs a call wherever
//! it finds one, so every known place is read: `tool_calls` with a `function`, a `custom` or neither, and the
//! older `function_call`.

mod deltas;
mod request;
mod response;
mod stream;
pub(crate) mod text;

use toolrail_json::Value;

use crate::{Call, Item, Result, Sink};

pub(crate) use request::{read_reply_as_history, read_request};
pub(crate) use response::{explain, read_response};
pub(crate) use stream::ChatStream;

/// Reports a message's calls. `is_cut` says that its turn was stopped early.
pub(crate) fn read_calls<'a>(message: Value<'a>, is_cut: bool, sink: Sink<'_, 'a>) -> Result {
    let [tool_calls, function_call] = message.pick(["tool_calls", "function_call"])?;
    let mut report = |call: Call<'a>| sink(Item::Call(call.cut_if(is_cut)));
    for entry in tool_calls.list("tool_calls")? {
        let [id, function, custom] = entry.pick(["id", "function", "custom"])?;
        if !custom.is_null() {
            let [name, input] = custom.pick(["name", "input"])?;
            report(with_namespace(Call::free_text(id, name, input), entry, custom)?);
        }
        if !function.is_null() || custom.is_null() {
            let [name, arguments] = function.or(entry).pick(["name", "arguments"])?;
            report(with_namespace(Call::json_string(id, name, arguments), entry, function)?);
        }
    }
    if !function_call.is_empty() {
        let [name, arguments] = function_call.pick(["name", "arguments"])?;
        report(Call::json_string(Value::default(), name, arguments));
    }
    Ok(())
}

/// Chat has no namespaces. A gateway that translates from Responses keeps one beside the id or the name.
fn with_namespace<'a>(call: Call<'a>, entry: Value<'a>, function: Value<'a>) -> Result<Call<'a>> {
    call.in_namespace_of(if entry.get("namespace")?.is_empty() { function } else { entry })
}

fn has_calls(message: Value<'_>) -> Result<bool> {
    let [tool_calls, function_call] = message.pick(["tool_calls", "function_call"])?;
    Ok(!tool_calls.is_empty() || !function_call.is_empty())
}
