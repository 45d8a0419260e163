//! Gemini's `generateContent`.
//!
//! The API takes each key in camel case or in snake case, and a single object where it documents a list. A reader
//! that knew only the documented form would miss calls and results that the provider accepts. So both forms are
//! read, and a key that comes in both spellings is an error.

mod request;
mod response;
mod stream;
pub(crate) mod text;

use toolrail_json::{Kind, Value};

use crate::{Call, Error, Result};

pub(crate) use request::{read_reply_as_history, read_request};
pub(crate) use response::{explain, read_response};
pub(crate) use stream::GeminiStream;

/// Members of a part that are neither a call nor outside data.
const PLAIN_MEMBERS: &[&str] = &[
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

/// A member in whichever spelling it has.
pub(crate) fn either_spelling<'a>(
    object: Value<'a>,
    camel: &'static str,
    snake: &'static str,
) -> Result<Value<'a>> {
    let [first, second] = object.pick([camel, snake])?;
    if !first.is_null() && !second.is_null() {
        return Err(Error::KeyInBothSpellings { camel, snake });
    }
    Ok(first.or(second))
}

/// The items of a list, or the one value that stands in its place.
pub(crate) fn one_or_many(value: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    let is_one = !matches!(value.kind(), Kind::Array | Kind::Null);
    value.items().chain(is_one.then_some(value))
}

fn read_call(call: Value<'_>) -> Result<Call<'_>> {
    let [id, name, arguments] = call.pick(["id", "name", "args"])?;
    if !either_spelling(call, "partialArgs", "partial_args")?.is_empty()
        || either_spelling(call, "willContinue", "will_continue")?.is_true()
    {
        return Err(Error::CallInPieces);
    }
    Ok(Call::inline(id, name, arguments))
}
