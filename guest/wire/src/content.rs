//! The content of a message, which Chat, Responses and Anthropic write almost alike.
//!
//! A prompt is trusted as its author's wish, so only plain text counts as one. A document that the user attached
//! was written by someone else, and is read as a tool's result. So is any part of an unknown type.

use std::borrow::Cow;

use toolrail_json::{Kind, Value};

use crate::extras::{note_retrieval, read_extra};
use crate::media::{first_member, is_media};
use crate::{Call, Item, Result, Role, Sink, ToolResult};

pub(crate) const TEXT_TYPES: &[&str] = &["text", "input_text", "output_text"];
/// The other types of part that hold only what the model wrote.
const MODEL_TEXT_TYPES: &[&str] = &["refusal", "reasoning", "thinking", "redacted_thinking"];

/// Reads the content of a user's or the system's message.
pub(crate) fn read_prompt<'a>(role: Role, content: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    match content.kind() {
        Kind::Array => content.items().try_for_each(|part| read_prompt_part(role, part, sink)),
        Kind::Null => Ok(()),
        _ => read_prompt_part(role, content, sink),
    }
}

pub(crate) fn read_prompt_part<'a>(role: Role, part: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    if part.kind() == Kind::String {
        sink(Item::Prompt(role, part));
        return Ok(());
    }
    let [kind, text] = part.pick(["type", "text"])?;
    let kind = kind.text();
    sink(match &*kind {
        name if TEXT_TYPES.contains(&name) => Item::Prompt(role, text),
        name if is_media(part, name) => attachment(kind, part),
        _ => unknown_input(kind, part),
    });
    Ok(())
}

/// An attached file, as the result of a tool that is named after its kind.
pub(crate) fn attachment<'a>(kind: Cow<'a, str>, part: Value<'a>) -> Item<'a> {
    Item::Result(ToolResult { tool: kind.clone(), ..ToolResult::default() }.with_media(kind, part))
}

/// A value of a kind that we don't know, as the result of a tool that is named after that kind.
pub(crate) fn unknown_input<'a>(kind: Cow<'a, str>, value: Value<'a>) -> Item<'a> {
    Item::Result(ToolResult { tool: kind, ..ToolResult::default() }.with_aside(value))
}

/// Reads a past message of the model's. A log or a gateway may have put calls there in another API's form.
pub(crate) fn read_assistant_parts<'a>(content: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    for part in content.items().chain([content]) {
        if part.kind() != Kind::Object {
            note_said(part, sink);
            continue;
        }
        match kind_of(part) {
            kind if kind == "tool_use" => sink(Item::Call(read_tool_use(part)?)),
            kind if TEXT_TYPES.contains(&&*kind) => {
                note_retrieval(part, sink);
                note_said(first_member(part, "text"), sink);
            }
            kind if kind.is_empty() || MODEL_TEXT_TYPES.contains(&&*kind) => {}
            kind => sink(Item::Skipped(kind)),
        }
    }
    Ok(())
}

pub(crate) fn note_said<'a>(text: Value<'a>, sink: Sink<'_, 'a>) {
    if text.kind() == Kind::String {
        sink(Item::Said(text));
    }
}

/// Reads a message's members other than `content`: calls, as Chat writes them, and whatever else it has.
pub(crate) fn read_other_members<'a>(message: Value<'a>, content: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    let mut has_calls = false;
    for (key, value) in message.members() {
        if value.span() == content.span() {
            continue;
        }
        let key = key.text();
        match &*key.to_ascii_lowercase() {
            "role" | "type" | "id" | "tool_call_id" => {}
            "tool_calls" | "function_call" => has_calls = true,
            // These may hold calls in a form that no rule reads.
            "content" | "parts" | "toolcalls" | "toolinvocations" if !value.is_empty() => {
                sink(Item::Skipped(key))
            }
            _ => read_extra(key, value, sink),
        }
    }
    if has_calls {
        crate::chat::read_calls(message, false, sink)?;
    }
    Ok(())
}

pub(crate) fn read_tool_use(part: Value<'_>) -> Result<Call<'_>> {
    let [id, name, input] = part.pick(["id", "name", "input"])?;
    Call::inline(id, name, input).in_namespace_of(part)
}

/// A part's type. Gemini and Bedrock have none, and name the part's one member after it.
pub(crate) fn kind_of(part: Value<'_>) -> Cow<'_, str> {
    let (first_key, _) = part.members().next().unwrap_or_default();
    first_member(part, "type").or(first_key).text()
}

pub(crate) fn note_streamed<'a>(stream: Value<'a>, sink: Sink<'_, 'a>) {
    if !stream.is_null() && !stream.is_false() {
        sink(Item::Streamed);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::Dialect::{Anthropic, Gemini, OpenaiChat, OpenaiResponses};
    use crate::testing::request;

    #[test]
    fn only_the_text_of_a_users_message_is_a_prompt() {
        let file = json!({"type": "file", "file": {"file_data": "data:text/plain;base64,SGk="}});
        let content = json!([{"type": "text", "text": "Read it."}, file, {"type": "new"}]);
        let items = request(OpenaiChat, json!({"messages": [{"role": "user", "content": content}]})).unwrap();
        assert_eq!(items, ["User Read it.", r#"result file "Hi""#, r#"result new {"type":"new"}"#]);
    }

    #[test]
    fn the_assistants_text_is_read_without_its_thinking() {
        let parts = json!([{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "Send it?"}]);
        let gemini = json!([{"text": "Hm.", "thought": true}, {"text": "Send it?"}]);
        for (dialect, body) in [
            (OpenaiChat, json!({"messages": [{"role": "assistant", "content": "Send it?"}]})),
            (OpenaiResponses, json!({"input": [{"role": "assistant", "content": parts}]})),
            (Anthropic, json!({"messages": [{"role": "assistant", "content": parts}]})),
            (Gemini, json!({"contents": [{"role": "model", "parts": gemini}]})),
        ] {
            assert_eq!(request(dialect, body).unwrap(), ["said Send it?"], "{dialect:?}");
        }
    }

    #[test]
    fn a_past_call_in_another_apis_form_is_read_or_listed() {
        let content = json!([{"type": "tool_use", "name": "send", "input": {}}, {"toolUse": {}}]);
        let message = json!({"role": "assistant", "content": content, "toolCalls": [{}]});
        let items = request(OpenaiChat, json!({"messages": [message]})).unwrap();
        assert_eq!(items, ["call send {}", "skipped toolUse", "skipped toolCalls"]);
    }
}
