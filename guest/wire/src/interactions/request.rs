//! Reads an Interactions request.
//!
//! Its `input` is a string, or one or many steps or pieces of content. Only text that stands alone or in an input
//! step counts as a prompt, and whatever has an unknown type is scanned as outside data.

use toolrail_json::{Kind, Value};

use super::{FUNCTION_CALL, FUNCTION_RESULT, MEDIA, StepKind, chain, read_call};
use crate::content::{attachment, note_said, note_streamed, read_other_members, unknown_input};
use crate::extras::{note_retrieval, read_extras};
use crate::gemini::{either_spelling, one_or_many};
use crate::tools::{note_provider_tool, read_tools};
use crate::{Error, Item, Result, Role, Sink, ToolResult};

const KNOWN_MEMBERS: [&str; 5] = ["input", "tools", "system_instruction", "systemInstruction", "model"];

pub(crate) fn read_request<'a>(body: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    let [input, tools, stream, background, agent, environment, messages, contents] = body.pick([
        "input",
        "tools",
        "stream",
        "background",
        "agent",
        "environment",
        "messages",
        "contents",
    ])?;
    if !messages.or(contents).is_null() {
        return Err(Error::HistoryOfAnotherApi);
    }
    note_streamed(stream, sink);
    if !background.is_null() && !background.is_false() {
        sink(Item::Background);
    }
    if chain::is_unreadable(body)? {
        sink(Item::HistoryMissing);
    }
    // The provider's agents search and browse with tools that the request doesn't list.
    if !agent.or(environment).is_null() {
        sink(Item::ProviderTool("agent".into()));
    }
    read_tools(tools, sink)?;
    read_extras(body, &KNOWN_MEMBERS, sink);
    let system = either_spelling(body, "systemInstruction", "system_instruction")?;
    read_prompt(Role::System, system, sink)?;
    one_or_many(input).try_for_each(|step| read_step(step, sink))
}

pub(crate) fn read_reply_as_history<'a>(response: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    for step in response.get("steps")?.list("steps")? {
        // The provider may repeat the input. Only the request says what the user wrote.
        if StepKind::of(step)? != StepKind::Input {
            read_step(step, sink)?;
        }
    }
    Ok(())
}

fn read_step<'a>(step: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    let [kind, role, content, added_tools] = step.pick(["type", "role", "content", "added_tools"])?;
    match (&*kind.text(), &*role.text()) {
        // The API's first version had turns with a role, in the place of steps.
        ("user_input", _) | ("", "user") => read_prompt(Role::User, content, sink)?,
        ("system_input", _) => {
            read_tools(added_tools, sink)?;
            return read_prompt(Role::System, content, sink);
        }
        ("model_output", _) | ("", "model") => read_output(content, sink)?,
        _ => return read_prompt(Role::User, step, sink),
    }
    read_other_members(step, content, sink)
}

fn read_prompt<'a>(role: Role, content: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    for part in one_or_many(content) {
        let [kind, text] = part.pick(["type", "text"])?;
        match &*kind.text() {
            _ if part.kind() == Kind::String => sink(Item::Prompt(role, part)),
            "text" => sink(Item::Prompt(role, text)),
            name if MEDIA.contains(&name) => sink(attachment(kind.text(), part)),
            _ => read_tool_step(part, sink)?,
        }
    }
    Ok(())
}

fn read_output<'a>(content: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    for part in one_or_many(content) {
        let [kind, text] = part.pick(["type", "text"])?;
        match &*kind.text() {
            _ if part.kind() == Kind::String => note_said(part, sink),
            "text" => {
                note_retrieval(part, sink);
                note_said(text, sink);
            }
            name if MEDIA.contains(&name) => sink(Item::Skipped(kind.text())),
            _ => read_tool_step(part, sink)?,
        }
    }
    Ok(())
}

/// Reads whatever is neither a message nor its content.
fn read_tool_step<'a>(step: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    let [kind, name, result] = step.pick(["type", "name", "result"])?;
    let kind = kind.text();
    match StepKind::of(step)? {
        StepKind::Thought => {}
        StepKind::Call if kind == FUNCTION_CALL => sink(Item::Call(read_call(step)?)),
        StepKind::ServerCall => {
            sink(Item::Call(read_call(step)?.hosted()));
            note_provider_tool(kind, sink);
        }
        StepKind::Result if kind == "tool_search_result" => read_tools(result, sink)?,
        StepKind::Result if kind == FUNCTION_RESULT || !result.is_null() => {
            let call_id = either_spelling(step, "callId", "call_id")?;
            sink(Item::Result(ToolResult::new(call_id, name).in_namespace_of(step)?.with_content(result)));
        }
        _ => {
            // Its text is scanned, but if it is a call, no rule has read it.
            if kind.ends_with("call") {
                sink(Item::Skipped(kind.clone()));
            }
            sink(unknown_input(kind, step));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::Dialect::GeminiInteractions;
    use crate::testing::request;

    #[test]
    fn each_form_of_input_holds_the_same_prompt() {
        let text = json!({"type": "text", "text": "Hi"});
        let step = json!({"type": "user_input", "content": [text]});
        let turn = json!({"role": "user", "content": "Hi"});
        for input in [json!("Hi"), text.clone(), json!([text]), step.clone(), json!([step]), json!([turn])] {
            assert_eq!(request(GeminiInteractions, json!({"input": input})).unwrap(), ["User Hi"], "{input}");
        }
    }

    #[test]
    fn a_result_is_no_prompt_wherever_it_stands() {
        let result = json!({"type": "function_result", "name": "read", "result": "A page."});
        let wrapped = json!({"type": "user_input", "content": [result]});
        for input in [result.clone(), json!([result]), json!([wrapped])] {
            let items = request(GeminiInteractions, json!({"input": input})).unwrap();
            assert_eq!(items, [r#"result read "A page.""#]);
        }
    }
}
