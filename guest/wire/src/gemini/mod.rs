//! Gemini's `generateContent`. The API takes each key in camel case or snake case, and a single
//! object where it documents a list.

mod stream;

use toolrail_json::{Kind, Value, array, object, quote};

use crate::content::{attachment, read_beside, unknown_input};
use crate::extras::read_extras;
use crate::reply::after_text;
use crate::{Call, Error, Item, Result, Role, Sink, ToolResult};

pub(crate) use stream::Held;

/// Members of a part that are neither a call nor outside data.
const INERT: &[&str] = &[
    "text",
    "thought",
    "thoughtSignature",
    "thought_signature",
    "videoMetadata",
    "video_metadata",
    "partMetadata",
    "part_metadata",
    "mediaResolution",
    "media_resolution",
];
/// Members that describe a part. No client runs them, but their text may come from outside.
const DESCRIPTIONS: &[&str] = &[
    "audioTranscription",
    "audio_transcription",
    "mediaProcessing",
    "media_processing",
    "speechMetadata",
    "speech_metadata",
    "documentMetadata",
    "document_metadata",
    "spreadsheetMetadata",
    "spreadsheet_metadata",
    "audioMetadata",
    "audio_metadata",
    "imageMetadata",
    "image_metadata",
];
/// Members of a candidate that can spell out a call, whichever chunk they come in.
const NO_TOKENS: [(&str, &str); 4] =
    [("logprobsResult", ""), ("logprobs_result", ""), ("finishMessage", ""), ("finish_message", "")];
const MEDIA: &[&str] = &["inlineData", "inline_data", "fileData", "file_data"];
/// Tools that the provider ran before the reply reached us.
const SERVER_CALLS: &[&str] = &["executableCode", "executable_code", "toolCall", "tool_call"];
const SERVER_RESULTS: &[&str] = &[
    "codeExecutionResult",
    "code_execution_result",
    "toolResponse",
    "tool_response",
    "functionResponse",
    "function_response",
];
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

fn either<'a>(value: Value<'a>, camel: &str, snake: &str) -> Result<Value<'a>> {
    match value.pick([camel, snake])? {
        [first, second] if first.is_null() || second.is_null() => Ok(first.or(second)),
        _ => Err(Error(format!("the key `{camel}` is repeated as `{snake}`"))),
    }
}

fn each(value: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    value.items().chain((!matches!(value.kind(), Kind::Array | Kind::Null)).then_some(value))
}

fn function_call(call: Value<'_>) -> Result<Call<'_>> {
    let [id, name, arguments] = call.pick(["id", "name", "args"])?;
    if !either(call, "partialArgs", "partial_args")?.is_empty()
        || either(call, "willContinue", "will_continue")?.is_true()
    {
        return Err("a function call comes in pieces; turn `streamFunctionCallArguments` off".into());
    }
    Ok(Call::inline(id, name, arguments))
}

pub(crate) fn read_request<'a>(body: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    let [contents, tools] = body.pick(["contents", "tools"])?;
    if contents.is_null() {
        return Err("it has no `contents`".into());
    }
    for tool in each(tools) {
        for (key, value) in tool.members() {
            if !value.is_null() && !CLIENT_TOOLS.contains(&&*key.text()) {
                sink(Item::ProviderTool(key.text()));
            }
        }
        for definition in each(either(tool, "functionDeclarations", "function_declarations")?) {
            sink(Item::Tool { name: definition.get("name")?.text(), definition });
        }
    }
    read_extras(body, &["contents", "tools", "systemInstruction", "system_instruction"], sink);
    read_content(
        Author::Prompter(Role::System),
        either(body, "systemInstruction", "system_instruction")?,
        sink,
    )?;
    for content in each(contents) {
        let author = match &*content.get("role")?.text().to_ascii_lowercase() {
            "" | "user" => Author::Prompter(Role::User),
            "system" => Author::Prompter(Role::System),
            "model" => Author::Model,
            _ => Author::Other,
        };
        read_content(author, content, sink)?;
        read_beside(content, content.get("parts")?, sink)?;
    }
    Ok(())
}

fn read_content<'a>(author: Author, content: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    if let (Author::Prompter(role), Kind::String) = (author, content.kind()) {
        sink(Item::Prompt(role, content));
    }
    for (key, value) in
        each(content.get("parts")?).flat_map(Value::members).filter(|(_, value)| !value.is_null())
    {
        match (&*key.text(), author) {
            ("text", Author::Prompter(role)) => sink(Item::Prompt(role, value)),
            ("text", Author::Other) => sink(unknown_input(key.text(), value)),
            ("functionCall" | "function_call", _) => sink(Item::Call(function_call(value)?)),
            ("functionResponse" | "function_response", _) => {
                let [id, name, response, parts] = value.pick(["id", "name", "response", "parts"])?;
                let mut result = ToolResult::new(id, name).with_data(response);
                for (key, part) in each(parts).flat_map(Value::members) {
                    if MEDIA.contains(&&*key.text()) {
                        result = result.with_media(key.text(), part);
                    } else {
                        result = result.with_data(part);
                    }
                }
                sink(Item::Result(result));
            }
            (name, Author::Model) if MEDIA.contains(&name) => sink(Item::Skipped(key.text())),
            (name, _) if MEDIA.contains(&name) => sink(attachment(key.text(), value)),
            (name, _) if INERT.contains(&name) || SERVER_CALLS.contains(&name) => {}
            (name, Author::Model) if DESCRIPTIONS.contains(&name) => {}
            (name, Author::Model) if !SERVER_RESULTS.contains(&name) && value.kind() == Kind::Object => {
                // Its text is scanned, but if it is a call, no rule has read it.
                sink(Item::Skipped(key.text()));
                sink(unknown_input(key.text(), value));
            }
            _ => sink(unknown_input(key.text(), value)),
        }
    }
    Ok(())
}

/// Without `alt=sse`, a streamed reply is a JSON array of these bodies.
pub(crate) fn read_response<'a>(body: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    for chunk in each(body) {
        let candidates = chunk.get("candidates")?;
        let known = [
            "promptFeedback",
            "prompt_feedback",
            "usageMetadata",
            "usage_metadata",
            "error",
            "responseId",
            "modelVersion",
        ];
        if candidates.is_null() && chunk.pick(known)?.iter().all(|value| value.is_null()) {
            return Err("it has no `candidates` list".into());
        }
        for candidate in each(candidates) {
            let sources =
                ["groundingMetadata", "grounding_metadata", "urlContextMetadata", "url_context_metadata"];
            if candidate.pick(sources)?.iter().any(|sources| !sources.is_empty()) {
                sink(Item::ProviderTool("grounding".into()));
            }
            each(candidate.get("content")?.get("parts")?)
                .try_for_each(|part| read_output_part(part, sink))?;
        }
    }
    Ok(())
}

fn read_output_part<'a>(part: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    either(part, "functionCall", "function_call")?;
    for (key, value) in part.members().filter(|(_, value)| !value.is_null()) {
        match &*key.text() {
            "functionCall" | "function_call" => sink(Item::Call(function_call(value)?)),
            name if MEDIA.contains(&name) => sink(Item::Skipped(key.text())),
            name if SERVER_CALLS.contains(&name) || SERVER_RESULTS.contains(&name) => {
                sink(Item::Skipped(key.text()));
                sink(Item::ProviderTool(key.text()));
            }
            name if INERT.contains(&name) || DESCRIPTIONS.contains(&name) || value.kind() != Kind::Object => {
            }
            _ => sink(Item::Call(Call::inline(
                Value::default(),
                value.get("name")?.or(key),
                value.get("args")?.or(value),
            ))),
        }
    }
    Ok(())
}

fn is_call(part: Value<'_>) -> Result<bool> {
    let mut found = false;
    read_output_part(part, &mut |item| found |= matches!(item, Item::Call(_)))?;
    Ok(found)
}

/// The reply with `explanation` in place of its calls. The whole batch goes, as only its first call is signed.
pub(crate) fn explain(body: Value<'_>, explanation: &str) -> Result<String> {
    let mut explained = std::collections::BTreeSet::new();
    let mut chunks = Vec::new();
    for chunk in each(body) {
        let mut candidates = Vec::new();
        for candidate in each(chunk.get("candidates")?) {
            let [content, index] = candidate.pick(["content", "index"])?;
            let (mut parts, mut had_calls) = (Vec::new(), false);
            for part in each(content.get("parts")?) {
                if is_call(part)? {
                    had_calls = true;
                } else {
                    parts.push(part.raw().to_owned());
                }
            }
            if !had_calls {
                candidates.push(candidate.with(&NO_TOKENS));
                continue;
            }
            let text = if explained.insert(index.as_u64().unwrap_or(0)) {
                after_text(!parts.is_empty(), explanation)
            } else {
                String::new()
            };
            parts.push(object(&[("text", &quote(&text))]));
            let content = content.with(&[("parts", &array(parts))]);
            candidates.push(candidate.with(&[&NO_TOKENS[..], &[("content", &content)]].concat()));
        }
        chunks.push(if candidates.is_empty() {
            chunk.raw().to_owned()
        } else {
            chunk.with(&[("candidates", &array(candidates))])
        });
    }
    match (explained.is_empty(), body.kind()) {
        (true, _) => Err("there is no reply to explain in".into()),
        (false, Kind::Array) => Ok(array(chunks)),
        (false, _) => Ok(chunks.concat()),
    }
}
