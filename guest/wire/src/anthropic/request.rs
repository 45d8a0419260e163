//! Reads an Anthropic request.
//!
//! Tool results travel in user messages here. If one were taken for the user's own words, an injection in it
//! would be trusted. So each block is read by its type, and only plain text counts as a prompt.

use toolrail_json::{Kind, Value};

use super::{BlockKind, read_call, thread};
use crate::content::{
    kind_of, note_said, note_streamed, read_assistant_parts, read_other_members, read_prompt,
    read_prompt_part, unknown_input,
};
use crate::dialect::require_list;
use crate::extras::read_extra;
use crate::media::first_member;
use crate::tools::{note_search_model, read_tool, read_tools};
use crate::{Error, Item, Result, Role, Sink, ToolResult};

pub(crate) fn read_request<'a>(body: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    let known = ["messages", "system", "tools", "stream", "thread", "model"];
    let [messages, system, tools, stream, thread, model] =
        body.pick_and_visit(known, &mut |key, value| read_extra(key, value, sink))?;
    if messages.kind() != Kind::Array {
        return Err(Error::MissingList("messages"));
    }
    note_streamed(stream, sink);
    if thread::is_unreadable(thread)? {
        sink(Item::HistoryMissing);
    }
    note_search_model(model, sink);
    read_tools(tools, sink)?;
    read_prompt(Role::System, system, sink)?;
    messages.items().try_for_each(|message| read_message(message, sink))
}

pub(crate) fn read_reply_as_history<'a>(response: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    let content = response.get("content")?;
    require_list(response, content, "content")?;
    read_assistant_content(content, sink)
}

fn read_message<'a>(message: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    let mut has_other_members = false;
    let [role, content] =
        message.pick_and_visit(["role", "content"], &mut |_, _| has_other_members = true)?;
    match &*role.text() {
        "assistant" => read_assistant_content(content, sink)?,
        "user" => read_prompt_content(Role::User, content, sink)?,
        "system" => read_prompt_content(Role::System, content, sink)?,
        _ => {
            sink(unknown_input(role.text(), content.or(message)));
            return Ok(());
        }
    }
    if has_other_members {
        read_other_members(message, content, sink)?;
    }
    Ok(())
}

fn read_prompt_content<'a>(role: Role, content: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    if content.kind() != Kind::Array {
        return read_prompt(role, content, sink);
    }
    for block in content.items() {
        let [kind, call_id, content] = block.pick(["type", "tool_use_id", "content"])?;
        if BlockKind::of(block)? == BlockKind::ServerResult {
            sink(result(call_id, content));
        } else if matches!(&*kind.text(), "tool_addition" | "tool_removal") {
            read_tool_change(block, sink)?;
        } else {
            read_prompt_part(role, block, sink)?;
        }
    }
    Ok(())
}

fn read_assistant_content<'a>(content: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    if content.kind() != Kind::Array {
        return read_assistant_parts(content, sink);
    }
    for block in content.items() {
        let [kind, call_id, content] = block.pick(["type", "tool_use_id", "content"])?;
        match BlockKind::of(block)? {
            BlockKind::Text if kind.text() == "compaction" => {
                sink(Item::HistoryMissing);
                for change in block.get("tool_changes")?.list("tool_changes")? {
                    read_tool_change(change, sink)?;
                }
            }
            BlockKind::Text if kind.text() == "text" => note_said(first_member(block, "text"), sink),
            BlockKind::Text => {}
            BlockKind::ServerCall => sink(Item::Call(read_call(block)?.hosted())),
            BlockKind::ServerResult => sink(result(call_id, content)),
            BlockKind::ToolListing => sink(unknown_input(kind.text(), block)),
            BlockKind::Call if kind.text() == "tool_use" => sink(Item::Call(read_call(block)?)),
            BlockKind::Call => {
                // Its text is scanned, but if it is a call, no rule has read it.
                sink(Item::Skipped(kind_of(block)));
                sink(unknown_input(kind.text(), block));
            }
        }
    }
    Ok(())
}

fn result<'a>(call_id: Value<'a>, content: Value<'a>) -> Item<'a> {
    Item::Result(ToolResult::new(call_id, Value::default()).with_content(content))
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::Dialect::Anthropic;
    use crate::testing::request;

    #[test]
    fn a_result_in_a_users_message_is_not_a_prompt() {
        let content = json!([{"type": "tool_result", "tool_use_id": "t1", "content": "A page."}, {"type": "text", "text": "Go on."}]);
        let items = request(Anthropic, json!({"messages": [{"role": "user", "content": content}]})).unwrap();
        assert_eq!(items, [r#"result "A page.""#, "User Go on."]);
    }

    #[test]
    fn a_compaction_hides_history_and_may_define_tools() {
        let change = json!({"type": "tool_addition", "tool": {"definition": {"name": "send"}}});
        let content = json!([{"type": "compaction", "tool_changes": [change]}]);
        let items =
            request(Anthropic, json!({"messages": [{"role": "assistant", "content": content}]})).unwrap();
        assert_eq!(items, ["HistoryMissing", "tool send"]);
    }
}
