//! Reads a Gemini request.
//!
//! Function responses travel in the user's contents. Only a `text` part of the user or the system counts as a
//! prompt, and a part of an unknown kind is scanned as outside data.

use toolrail_json::{Kind, Value};

use super::{
    DESCRIPTIONS, MEDIA, PLAIN_MEMBERS, SERVER_CALLS, SERVER_RESULTS, either_spelling, one_or_many, read_call,
};
use crate::content::{attachment, note_said, read_other_members, unknown_input};
use crate::extras::read_extras;
use crate::media::first_member;
use crate::{Error, Item, Result, Role, Sink, ToolResult};

/// Members of a tool that the client runs.
const CLIENT_TOOLS: &[&str] =
    &["functionDeclarations", "function_declarations", "computerUse", "computer_use"];

#[derive(Clone, Copy)]
enum Author {
    Prompter(Role),
    Model,
    /// Such as `function`, whose text is outside data.
    Other,
}

pub(crate) fn read_request<'a>(body: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    // A count of tokens may wrap a whole request.
    let wrapped = either_spelling(body, "generateContentRequest", "generate_content_request")?;
    let body = if body.get("contents")?.is_null() { wrapped.or(body) } else { body };
    let [contents, tools] = body.pick(["contents", "tools"])?;
    if contents.is_null() {
        return Err(Error::MissingContents);
    }
    for tool in one_or_many(tools) {
        read_tool(tool, sink)?;
    }
    read_extras(body, &["contents", "tools", "systemInstruction", "system_instruction"], sink);
    let system = either_spelling(body, "systemInstruction", "system_instruction")?;
    read_content(Author::Prompter(Role::System), system, sink)?;
    for content in one_or_many(contents) {
        let author = match &*content.get("role")?.text().to_ascii_lowercase() {
            "" | "user" => Author::Prompter(Role::User),
            "system" => Author::Prompter(Role::System),
            "model" => Author::Model,
            _ => Author::Other,
        };
        read_content(author, content, sink)?;
        read_other_members(content, content.get("parts")?, sink)?;
    }
    Ok(())
}

/// The client may go on from any of the candidates, so all of them are read.
pub(crate) fn read_reply_as_history<'a>(response: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    for chunk in one_or_many(response) {
        for candidate in one_or_many(chunk.get("candidates")?) {
            let content = candidate.get("content")?;
            read_content(Author::Model, content, sink)?;
            read_other_members(content, content.get("parts")?, sink)?;
        }
    }
    Ok(())
}

fn read_tool<'a>(tool: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    for (key, value) in tool.members() {
        if !value.is_null() && !CLIENT_TOOLS.contains(&&*key.text()) {
            sink(Item::ProviderTool(key.text()));
        }
    }
    for definition in one_or_many(either_spelling(tool, "functionDeclarations", "function_declarations")?) {
        sink(Item::Tool { name: definition.get("name")?.text(), definition });
    }
    Ok(())
}

fn read_content<'a>(author: Author, content: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    if let (Author::Prompter(role), Kind::String) = (author, content.kind()) {
        sink(Item::Prompt(role, content));
    }
    one_or_many(content.get("parts")?).try_for_each(|part| read_part(author, part, sink))
}

fn read_part<'a>(author: Author, part: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    let is_thought = first_member(part, "thought").is_true();
    for (key, value) in part.members() {
        if value.is_null() {
            continue;
        }
        let key = key.text();
        match (&*key, author) {
            ("text", Author::Prompter(role)) => sink(Item::Prompt(role, value)),
            ("text", Author::Model) if !is_thought => note_said(value, sink),
            ("text", Author::Other) => sink(unknown_input(key, value)),
            ("functionCall" | "function_call", _) => sink(Item::Call(read_call(value)?)),
            ("functionResponse" | "function_response", _) => sink(Item::Result(read_result(value)?)),
            (name, Author::Model) if MEDIA.contains(&name) => sink(Item::Skipped(key)),
            (name, _) if MEDIA.contains(&name) => sink(attachment(key, value)),
            (name, _) if PLAIN_MEMBERS.contains(&name) || SERVER_CALLS.contains(&name) => {}
            (name, Author::Model) if DESCRIPTIONS.contains(&name) => {}
            (name, Author::Model) if !SERVER_RESULTS.contains(&name) && value.kind() == Kind::Object => {
                // Its text is scanned, but if it is a call, no rule has read it.
                sink(Item::Skipped(key.clone()));
                sink(unknown_input(key, value));
            }
            _ => sink(unknown_input(key, value)),
        }
    }
    Ok(())
}

fn read_result(function_response: Value<'_>) -> Result<ToolResult<'_>> {
    let [id, name, response, parts] = function_response.pick(["id", "name", "response", "parts"])?;
    let mut result = ToolResult::new(id, name).with_data(response);
    for (key, part) in one_or_many(parts).flat_map(Value::members) {
        if MEDIA.contains(&&*key.text()) {
            result = result.with_media(key.text(), part);
        } else {
            result = result.with_data(part);
        }
    }
    Ok(result)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::Dialect::Gemini;
    use crate::Error;
    use crate::testing::request;

    #[test]
    fn both_spellings_and_a_single_object_are_read() {
        for key in ["functionResponse", "function_response"] {
            let body = json!({"contents": {"role": "user", "parts": {key: {"name": "read", "response": "A page."}}}});
            assert_eq!(request(Gemini, body).unwrap(), [r#"result read "A page.""#]);
        }
    }

    #[test]
    fn a_key_in_both_spellings_is_an_error() {
        let body = json!({"contents": [], "systemInstruction": "a", "system_instruction": "b"});
        assert!(matches!(request(Gemini, body), Err(Error::KeyInBothSpellings { .. })));
    }
}
