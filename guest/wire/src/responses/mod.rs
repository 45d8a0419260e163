//! OpenAI Responses.

mod chain;
mod stream;

use serde_json::json;
use toolrail_json::{Kind, Value, array, quote};

use crate::content::{note_streamed, read_beside, read_prompt, read_said, unknown_input};
use crate::dialect::require_shape;
use crate::extras::{note_retrieval, read_extra};
use crate::item::is_cut;
use crate::name::namespace_of;
use crate::tools::{is_hosted, note_provider_tool, note_search_model, read_tools, read_tools_in};
use crate::{Call, Item, Result, Role, Sink, ToolResult};

pub(crate) use stream::Held;

/// What an output item is to the guard.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Output {
    /// The model's words, or the provider's notes about the turn.
    Words,
    /// The provider ran the tool before the reply reached us.
    ServerTool,
    /// A function call, and any other type, since a client might run it.
    Call,
}

impl Output {
    fn of(item: Value<'_>) -> Result<Self> {
        Ok(match &*item.get("type")?.text() {
            "message"
            | "reasoning"
            | "compaction"
            | "reasoning_deadline"
            | "current_time_reminder"
            | "configuration_update"
            | "additional_tools"
            | "mcp_approval_response" => Self::Words,
            "web_search_call"
            | "file_search_call"
            | "code_interpreter_call"
            | "image_generation_call"
            | "clock_call"
            | "program"
            | "mcp_call"
            | "mcp_list_tools" => Self::ServerTool,
            "tool_search_call" | "video_read_call" | "video_metadata_call" | "shell_call"
                if is_hosted(item)? =>
            {
                Self::ServerTool
            }
            kind if kind.ends_with("_output") => Self::ServerTool,
            _ => Self::Call,
        })
    }
}

/// A shell, patch or computer call has no name or arguments: its type and the item itself stand in.
fn call(item: Value<'_>) -> Result<Call<'_>> {
    let [kind, call_id, id, name, arguments, input] =
        item.pick(["type", "call_id", "id", "name", "arguments", "input"])?;
    let id = call_id.or(id);
    let call = match &*kind.text() {
        "function_call" => Call::encoded(id, name, arguments),
        "custom_tool_call" => Call::free_text(id, name, input),
        _ if !name.is_null() && !arguments.is_null() => Call::encoded(id, name, arguments),
        _ => Call::inline(id, kind, item),
    };
    call.in_namespace_of(item)
}

pub(crate) fn read_request<'a>(body: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    let read = [
        "input",
        "instructions",
        "tools",
        "stream",
        "background",
        "previous_response_id",
        "conversation",
        "prompt",
        "model",
    ];
    let [input, instructions, tools, stream, background, previous, conversation, template, model] =
        body.pick_and_visit(read, &mut |key, value| read_extra(key, value, sink))?;
    note_streamed(stream, sink);
    if !background.is_null() && background.raw() != "false" {
        sink(Item::Background);
    }
    if !previous.or(conversation).is_null() {
        sink(Item::HistoryMissing);
    }
    if !body.get("messages")?.is_null() {
        return Err("it has `messages`, which this API doesn't take".into());
    }
    chain::repair(body, previous, input, sink);
    read_tools(tools, sink)?;
    note_search_model(model, sink);
    read_prompt(Role::System, instructions, sink)?;
    for (_, variable) in template.get("variables")?.members() {
        read_prompt(Role::System, variable, sink)?;
    }
    match input.kind() {
        Kind::Array => input.items().try_for_each(|item| read_input_item(item, sink)),
        _ => read_prompt(Role::User, input, sink),
    }
}

fn read_input_item<'a>(item: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    let [kind, role, content, call_id, output, name, tools] =
        item.pick(["type", "role", "content", "call_id", "output", "name", "tools"])?;
    match (&*kind.text(), &*role.text()) {
        ("message" | "", role @ ("system" | "developer" | "user" | "assistant")) => {
            match role {
                "assistant" => read_said(content, sink)?,
                "user" => read_prompt(Role::User, content, sink)?,
                _ => read_prompt(Role::System, content, sink)?,
            }
            read_beside(item, content, sink)?;
        }
        ("reasoning" | "reasoning_deadline" | "current_time_reminder" | "compaction_trigger", _) => {}
        ("item_reference" | "compaction", _) => sink(Item::HistoryMissing),
        ("mcp_list_tools", _) => {
            sink(Item::ProviderTool("mcp".into()));
            read_tools_in(&namespace_of(item)?, tools, sink)?;
        }
        ("tool_search_output" | "additional_tools", _) => read_tools(tools, sink)?,
        ("image_generation_call", _) => sink(Item::Skipped(kind.text())),
        ("function_call_output" | "custom_tool_call_output" | "computer_call_output" | "mcp_call", _) => {
            let result = ToolResult::new(call_id, name).in_namespace_of(item)?;
            sink(Item::Result(result.with_content(output).with_data(item.get("error")?)));
        }
        (name, _) if name.ends_with("_output") => {
            sink(Item::Result(ToolResult::new(call_id, Value::default()).with_data(item)));
        }
        (name, _) if name.ends_with("_call") && !call_id.is_null() && output.is_null() => {
            if Output::of(item)? == Output::Call {
                sink(Item::Call(call(item)?));
            } else {
                read_hosted_call(item, sink)?;
            }
        }
        ("mcp_approval_request", _) => sink(Item::Call(call(item)?)),
        (name, _) => {
            // Its text is scanned, but if it is a call, no rule has read it.
            if Output::of(item)? == Output::Call && (name.ends_with("call") || name.ends_with("tool_use")) {
                sink(Item::Skipped(kind.text()));
            }
            sink(unknown_input(kind.text(), item));
        }
    }
    Ok(())
}

/// Some tools that the provider ran keep what they found in the call's own item.
fn read_hosted_call<'a>(item: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    let [kind, call_id, results, outputs] = item.pick(["type", "call_id", "results", "outputs"])?;
    sink(Item::Call(call(item)?.hosted()));
    note_provider_tool(kind.text(), sink);
    if !results.or(outputs).is_null() {
        sink(Item::Result(ToolResult::new(call_id, kind).with_data(results).with_data(outputs)));
    }
    Ok(())
}

pub(crate) fn read_response<'a>(body: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    let [output, status] = body.pick(["output", "status"])?;
    require_shape(body, output, "output")?;
    for item in output.items() {
        if Output::of(item)? != Output::Call {
            note_server_tool(item, sink)?;
            continue;
        }
        let call = call(item)?;
        sink(Item::Call(match (&*item.get("status")?.text(), is_cut(status)) {
            ("completed", _) => call,
            ("incomplete", _) | ("in_progress", true) => call.unfinished(),
            // In a finished response, a shell or a patch call is in progress until the client has run it.
            (own, is_cut) => call.cut_if(is_cut || own == "in_progress"),
        }));
    }
    Ok(())
}

fn note_server_tool<'a>(item: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    if Output::of(item)? == Output::ServerTool {
        let kind = item.get("type")?;
        sink(Item::Skipped(kind.text()));
        note_provider_tool(kind.text(), sink);
    }
    item.get("content")?.items().for_each(|part| note_retrieval(part, sink));
    Ok(())
}

/// The output items that are calls, and those that aren't.
fn partition(response: Value<'_>) -> Result<(Vec<Value<'_>>, Vec<Value<'_>>)> {
    let (mut calls, mut others) = (Vec::new(), Vec::new());
    for item in response.get("output")?.list("output")? {
        if Output::of(item)? == Output::Call { &mut calls } else { &mut others }.push(item);
    }
    Ok((calls, others))
}

fn text_part(text: &str) -> serde_json::Value {
    json!({"type": "output_text", "text": text, "annotations": [], "logprobs": []})
}

fn message_item(response: Value<'_>, explanation: &str) -> Result<serde_json::Value> {
    let id = format!("msg_toolrail_{}", response.get("id")?.text().trim_start_matches("resp_"));
    Ok(
        json!({"id": id, "type": "message", "role": "assistant", "status": "completed", "content": [text_part(explanation)]}),
    )
}

/// The output with `explanation` in place of its calls.
fn explained_output(response: Value<'_>, explanation: &str) -> Result<String> {
    let message = message_item(response, explanation)?.to_string();
    Ok(array(partition(response)?.1.iter().map(|item| item.raw()).chain([message.as_str()])))
}

/// The reply with `explanation` in place of its calls.
pub(crate) fn explain(body: Value<'_>, explanation: &str) -> Result<String> {
    Ok(body.with(&[
        ("id", &quote(&chain::id_after_refusal(body, &partition(body)?.0)?)),
        ("output", &explained_output(body, explanation)?),
        ("output_text", ""),
    ]))
}
