//! Reads a Responses request.
//!
//! An input item of an unknown type may hold what a tool fetched. Such an item is scanned as outside data, and
//! only messages count as the user's or the operator's words.

use toolrail_json::{Kind, Value};

use super::{chain, is_call, read_call};
use crate::content::{note_streamed, read_assistant_parts, read_other_members, read_prompt, unknown_input};
use crate::dialect::require_list;
use crate::extras::read_extra;
use crate::name::namespace_of;
use crate::tools::{note_provider_tool, note_search_model, read_tools, read_tools_in};
use crate::{Error, Item, Result, Role, Sink, ToolResult};

pub(crate) fn read_request<'a>(body: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    let known = [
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
        body.pick_and_visit(known, &mut |key, value| read_extra(key, value, sink))?;
    note_streamed(stream, sink);
    if !background.is_null() && !background.is_false() {
        sink(Item::Background);
    }
    if chain::is_unreadable(previous, conversation)? {
        sink(Item::HistoryMissing);
    }
    if !body.get("messages")?.is_null() {
        return Err(Error::HistoryOfAnotherApi);
    }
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

pub(crate) fn read_reply_as_history<'a>(response: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    let output = response.get("output")?;
    require_list(response, output, "output")?;
    output.items().try_for_each(|item| read_input_item(item, sink))
}

fn read_input_item<'a>(item: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    let [kind, role, content, call_id, output, name, tools] =
        item.pick(["type", "role", "content", "call_id", "output", "name", "tools"])?;
    let (kind, role) = (kind.text(), role.text());
    match &*kind {
        "message" | "" if matches!(&*role, "system" | "developer" | "user" | "assistant") => {
            match &*role {
                "assistant" => read_assistant_parts(content, sink)?,
                "user" => read_prompt(Role::User, content, sink)?,
                _ => read_prompt(Role::System, content, sink)?,
            }
            read_other_members(item, content, sink)?;
        }
        "reasoning" | "reasoning_deadline" | "current_time_reminder" | "compaction_trigger" => {}
        // These only steer the provider, and bring in no text.
        "configuration_update" | "mcp_approval_response" => {}
        "item_reference" | "compaction" => sink(Item::HistoryMissing),
        "mcp_list_tools" => {
            sink(Item::ProviderTool("mcp".into()));
            read_tools_in(&namespace_of(item)?, tools, sink)?;
        }
        "tool_search_output" | "additional_tools" => read_tools(tools, sink)?,
        "image_generation_call" => sink(Item::Skipped(kind)),
        "function_call_output" | "custom_tool_call_output" | "computer_call_output" | "mcp_call" => {
            let result = ToolResult::new(call_id, name).in_namespace_of(item)?;
            sink(Item::Result(result.with_content(output).with_data(item.get("error")?)));
        }
        "mcp_approval_request" => sink(Item::Call(read_call(item)?)),
        _ if kind.ends_with("_output") => {
            sink(Item::Result(ToolResult::new(call_id, Value::default()).with_data(item)));
        }
        _ if kind.ends_with("_call") && !call_id.is_null() && output.is_null() => {
            if is_call(item)? {
                sink(Item::Call(read_call(item)?));
            } else {
                read_hosted_call(item, sink)?;
            }
        }
        _ => {
            // Its text is scanned, but if it is a call, no rule has read it.
            if is_call(item)? && (kind.ends_with("call") || kind.ends_with("tool_use")) {
                sink(Item::Skipped(kind.clone()));
            }
            sink(unknown_input(kind, item));
        }
    }
    Ok(())
}

/// Some tools that the provider ran keep what they found in the call's own item.
fn read_hosted_call<'a>(item: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    let [kind, call_id, results, outputs] = item.pick(["type", "call_id", "results", "outputs"])?;
    sink(Item::Call(read_call(item)?.hosted()));
    note_provider_tool(kind.text(), sink);
    if !results.or(outputs).is_null() {
        sink(Item::Result(ToolResult::new(call_id, kind).with_data(results).with_data(outputs)));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::Dialect::OpenaiResponses;
    use crate::Error;
    use crate::testing::request;

    #[test]
    fn an_item_of_an_unknown_type_is_outside_data_whatever_its_role() {
        let item = json!({"type": "note", "role": "user", "content": "a"});
        assert_eq!(
            request(OpenaiResponses, json!({"input": [item]})).unwrap(),
            [format!("result note {item}")]
        );
    }

    #[test]
    fn history_under_chats_name_is_an_error() {
        assert_eq!(request(OpenaiResponses, json!({"messages": []})), Err(Error::HistoryOfAnotherApi));
    }
}
