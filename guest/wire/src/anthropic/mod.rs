//! Anthropic Messages. Tool results travel in user messages.

mod stream;

use toolrail_json::{Kind, Value, array, object, quote};

use crate::content::{
    kind_of, note_streamed, read_beside, read_prompt, read_prompt_part, read_said, unknown_input,
};
use crate::dialect::require_shape;
use crate::extras::read_extra;
use crate::item::is_cut;
use crate::tools::{note_provider_tool, note_search_model, read_tool, read_tools};
use crate::{Call, Item, Result, Role, Sink, ToolResult};

pub(crate) use stream::Held;

/// Where a reply keeps a block that the model didn't finish, apart from the content that clients run.
const INCOMPLETE: &str = "incomplete_content";

/// What an assistant's content block is to the guard.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Block {
    /// The model's own words. Thinking is signed, so it is never edited.
    Words,
    /// The provider ran the tool before the reply reached us.
    ServerCall,
    ServerResult,
    /// The tools that the provider fetched from an MCP server.
    Listing,
    /// `tool_use`, and any type that we don't know, since a client might run it.
    Call,
}

impl Block {
    fn of(block: Value<'_>) -> Result<Self> {
        Ok(match &*block.get("type")?.text() {
            "text" | "thinking" | "redacted_thinking" | "compaction" | "container_upload"
            | "connector_text" | "fallback" => Self::Words,
            "mcp_tool_listing" => Self::Listing,
            "server_tool_use" | "mcp_tool_use" => Self::ServerCall,
            kind if kind.ends_with("tool_result") => Self::ServerResult,
            _ => Self::Call,
        })
    }
}

fn call(block: Value<'_>) -> Result<Call<'_>> {
    let [kind, id, name, input] = block.pick(["type", "id", "name", "input"])?;
    let call = match &*kind.text() {
        "tool_use" => Call::inline(id, name, input),
        _ => Call::inline(id, name.or(kind), input.or(block)),
    };
    call.in_namespace_of(block)
}

pub(crate) fn read_request<'a>(body: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    let read = ["messages", "system", "tools", "stream", "thread", "model"];
    let [messages, system, tools, stream, thread, model] =
        body.pick_and_visit(read, &mut |key, value| read_extra(key, value, sink))?;
    if messages.kind() != Kind::Array {
        return Err("it has no `messages` list".into());
    }
    note_streamed(stream, sink);
    // The provider keeps a thread's turns, and the request that continues it has only the new one.
    if !thread.is_null() && thread.get("type")?.text() != "create" {
        sink(Item::HistoryMissing);
    }
    note_search_model(model, sink);
    read_tools(tools, sink)?;
    read_prompt(Role::System, system, sink)?;
    for message in messages.items() {
        let mut has_more = false;
        let [role, content] = message.pick_and_visit(["role", "content"], &mut |_, _| has_more = true)?;
        let role = match &*role.text() {
            "assistant" => None,
            "user" => Some(Role::User),
            "system" => Some(Role::System),
            _ => {
                sink(unknown_input(role.text(), content.or(message)));
                continue;
            }
        };
        match (role, content.kind()) {
            (_, Kind::Array) => content.items().try_for_each(|block| read_block(role, block, sink))?,
            (Some(role), _) => read_prompt(role, content, sink)?,
            (None, _) => read_said(content, sink)?,
        }
        if has_more {
            read_beside(message, content, sink)?;
        }
    }
    Ok(())
}

fn read_block<'a>(role: Option<Role>, block: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    let [kind, call_id, content] = block.pick(["type", "tool_use_id", "content"])?;
    match (Block::of(block)?, role) {
        (Block::ServerResult, _) => {
            sink(Item::Result(ToolResult::new(call_id, Value::default()).with_content(content)))
        }
        (Block::Words, None) if kind.text() == "compaction" => {
            sink(Item::HistoryMissing);
            for change in block.get("tool_changes")?.list("tool_changes")? {
                read_tool_change(change, sink)?;
            }
        }
        (_, Some(_)) if matches!(&*kind.text(), "tool_addition" | "tool_removal") => {
            read_tool_change(block, sink)?
        }
        (_, Some(role)) => read_prompt_part(role, block, sink)?,
        (Block::Words, None) => {}
        (Block::Listing, None) => sink(unknown_input(kind.text(), block)),
        (Block::Call, None) if kind.text() != "tool_use" => {
            // Its text is scanned, but if it is a call, no rule has read it.
            sink(Item::Skipped(kind_of(block)));
            sink(unknown_input(kind.text(), block));
        }
        (Block::Call, None) => sink(Item::Call(call(block)?)),
        (Block::ServerCall, None) => sink(Item::Call(call(block)?.hosted())),
    }
    Ok(())
}

/// A change names a tool that is defined elsewhere, or holds the definition itself.
fn read_tool_change<'a>(change: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    let [kind, definition] = change.get("tool")?.pick(["type", "definition"])?;
    if !definition.is_null() {
        read_tool("", definition, sink)?;
    } else if !kind.text().ends_with("_reference") {
        sink(unknown_input(kind_of(change), change));
    }
    Ok(())
}

pub(crate) fn read_response<'a>(body: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    let [content, stop_reason, incomplete] = body.pick(["content", "stop_reason", INCOMPLETE])?;
    require_shape(body, content, "content")?;
    for block in content.items() {
        match Block::of(block)? {
            Block::Call => sink(Item::Call(call(block)?.cut_if(is_cut(stop_reason)))),
            _ => note_server_block(block, sink)?,
        }
    }
    for block in incomplete.items() {
        if Block::of(block)? == Block::Call {
            sink(Item::Skipped(INCOMPLETE.into()));
        }
    }
    Ok(())
}

fn note_server_block<'a>(block: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    let [kind, name] = block.pick(["type", "name"])?;
    if !matches!(Block::of(block)?, Block::Words | Block::Call) {
        sink(Item::Skipped(kind.text()));
        // An MCP server chooses its tools' names.
        note_provider_tool(if kind.text() == "server_tool_use" { name.or(kind) } else { kind }.text(), sink);
    }
    Ok(())
}

fn text_block(text: &str) -> String {
    object(&[("type", "\"text\""), ("text", &quote(text))])
}

/// The reply with `explanation` in place of its calls.
pub(crate) fn explain(body: Value<'_>, explanation: &str) -> Result<String> {
    let mut blocks = Vec::new();
    for block in body.get("content")?.items() {
        if Block::of(block)? != Block::Call {
            blocks.push(block.raw().to_owned());
        }
    }
    blocks.push(text_block(explanation));
    Ok(body.with(&[("content", &array(blocks)), (INCOMPLETE, ""), ("stop_reason", "\"end_turn\"")]))
}
