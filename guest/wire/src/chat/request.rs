//! Reads a Chat request.
//!
//! Compatible servers and logs have their own names for a tool's role. If an unknown role were passed over, its
//! text would reach the model unscanned. So a message of any role but the known authors' is a tool result.

use toolrail_json::{Kind, Value};

use crate::content::{note_streamed, read_assistant_parts, read_other_members, read_prompt};
use crate::dialect::require_list;
use crate::extras::read_extra;
use crate::tools::{note_search_model, read_tools};
use crate::{Error, Item, Result, Role, Sink, ToolResult};

pub(crate) fn read_request<'a>(body: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    let known = ["messages", "tools", "functions", "stream", "model"];
    let [messages, tools, functions, stream, model] =
        body.pick_and_visit(known, &mut |key, value| read_extra(key, value, sink))?;
    if messages.kind() != Kind::Array {
        return Err(Error::MissingList("messages"));
    }
    note_streamed(stream, sink);
    note_search_model(model, sink);
    read_tools(tools, sink)?;
    read_tools(functions, sink)?;
    messages.items().try_for_each(|message| read_message(message, sink))
}

/// The client may go on from any of the choices, so all of them are read.
pub(crate) fn read_reply_as_history<'a>(response: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    let choices = response.get("choices")?;
    require_list(response, choices, "choices")?;
    for choice in choices.items() {
        let message = choice.get("message")?;
        let content = message.get("content")?;
        read_assistant_parts(content, sink)?;
        read_other_members(message, content, sink)?;
    }
    Ok(())
}

fn read_message<'a>(message: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    if message.kind() != Kind::Object {
        return Err(Error::MessageNotAnObject);
    }
    let mut has_other_members = false;
    let known = ["role", "content", "tool_call_id", "name"];
    let [role, content, call_id, name] =
        message.pick_and_visit(known, &mut |_, _| has_other_members = true)?;
    match &*role.text() {
        "system" | "developer" => read_prompt(Role::System, content, sink)?,
        "user" => read_prompt(Role::User, content, sink)?,
        "assistant" => read_assistant_parts(content, sink)?,
        _ => sink(Item::Result(ToolResult::new(call_id, name).with_content(content))),
    }
    if has_other_members {
        read_other_members(message, content, sink)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::Dialect::OpenaiChat;
    use crate::testing::request;

    #[test]
    fn a_message_of_an_unknown_role_is_a_result() {
        let messages = json!([{"role": "developer", "content": "a"}, {"role": "ipython", "name": "run", "content": "b"}]);
        assert_eq!(
            request(OpenaiChat, json!({"messages": messages})).unwrap(),
            ["System a", r#"result run "b""#]
        );
    }
}
