//! Reads a Gemini reply or one chunk of it, and writes one whose calls were refused.
//!
//! A client may run a part of a kind that we don't know, so any unknown object in a part counts as a call.

use std::collections::BTreeSet;

use toolrail_json::{Json, Kind, Object, Patch, Value};

use super::{
    DESCRIPTIONS, MEDIA, PLAIN_MEMBERS, SERVER_CALLS, SERVER_RESULTS, either_spelling, one_or_many, read_call,
};
use crate::reply::after_text;
use crate::{Call, Error, Item, Result, Sink};

/// A body with no candidates is still Gemini's if it has one of these.
const OTHER_MEMBERS: [&str; 7] = [
    "promptFeedback",
    "prompt_feedback",
    "usageMetadata",
    "usage_metadata",
    "error",
    "responseId",
    "modelVersion",
];
/// Members of a candidate that show that the provider fetched outside text.
const SOURCES: [&str; 4] =
    ["groundingMetadata", "grounding_metadata", "urlContextMetadata", "url_context_metadata"];

/// Without `alt=sse`, a streamed reply is a JSON array of these bodies.
pub(crate) fn read_response<'a>(body: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    for chunk in one_or_many(body) {
        let candidates = chunk.get("candidates")?;
        if candidates.is_null() && chunk.pick(OTHER_MEMBERS)?.iter().all(|value| value.is_null()) {
            return Err(Error::MissingList("candidates"));
        }
        for candidate in one_or_many(candidates) {
            if candidate.pick(SOURCES)?.iter().any(|sources| !sources.is_empty()) {
                sink(Item::ProviderTool("grounding".into()));
            }
            for part in one_or_many(candidate.get("content")?.get("parts")?) {
                read_part(part, sink)?;
            }
        }
    }
    Ok(())
}

fn read_part<'a>(part: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    // This only checks that the part has no second call, which some clients would run in place of the first.
    either_spelling(part, "functionCall", "function_call")?;
    for (key, value) in part.members().filter(|(_, value)| !value.is_null()) {
        match &*key.text() {
            "functionCall" | "function_call" => sink(Item::Call(read_call(value)?)),
            name if MEDIA.contains(&name) => sink(Item::Skipped(key.text())),
            name if SERVER_CALLS.contains(&name) || SERVER_RESULTS.contains(&name) => {
                sink(Item::Skipped(key.text()));
                sink(Item::ProviderTool(key.text()));
            }
            name if PLAIN_MEMBERS.contains(&name) || DESCRIPTIONS.contains(&name) => {}
            _ if value.kind() == Kind::Object => {
                let (name, arguments) = (value.get("name")?.or(key), value.get("args")?.or(value));
                sink(Item::Call(Call::inline(Value::default(), name, arguments)));
            }
            _ => {}
        }
    }
    Ok(())
}

fn is_call(part: Value<'_>) -> Result<bool> {
    let mut found = false;
    read_part(part, &mut |item| found |= matches!(item, Item::Call(_)))?;
    Ok(found)
}

/// The reply with `explanation` in place of its calls. All calls go, as only the first of a batch is signed.
pub(crate) fn explain(body: Value<'_>, explanation: &str) -> Result<Json> {
    let mut explained = BTreeSet::new();
    let mut chunks = Vec::new();
    for chunk in one_or_many(body) {
        let mut candidates = Vec::new();
        for candidate in one_or_many(chunk.get("candidates")?) {
            candidates.push(explain_candidate(candidate, explanation, &mut explained)?);
        }
        if candidates.is_empty() {
            chunks.push(Json::of(chunk));
        } else {
            chunks.push(chunk.patch().set("candidates", candidates).finish());
        }
    }
    if explained.is_empty() {
        return Err(Error::NoReplyToExplain);
    }
    if body.kind() == Kind::Array {
        Ok(Json::array(chunks))
    } else {
        chunks.pop().ok_or(Error::NoReplyToExplain)
    }
}

/// `explained` has the indexes of the candidates that got the explanation in an earlier chunk.
fn explain_candidate<'a>(
    candidate: Value<'a>,
    explanation: &str,
    explained: &mut BTreeSet<u64>,
) -> Result<Patch<'a>> {
    let [content, index] = candidate.pick(["content", "index"])?;
    let (mut parts, mut had_calls) = (Vec::new(), false);
    for part in one_or_many(content.get("parts")?) {
        if is_call(part)? {
            had_calls = true;
        } else {
            parts.push(Json::of(part));
        }
    }
    // These members can spell out a call, whichever chunk they come in.
    let candidate = candidate
        .patch()
        .remove("logprobsResult")
        .remove("logprobs_result")
        .remove("finishMessage")
        .remove("finish_message");
    if !had_calls {
        return Ok(candidate);
    }
    let is_first = explained.insert(index.as_u64().unwrap_or(0));
    let text = if is_first { after_text(!parts.is_empty(), explanation) } else { String::new() };
    parts.push(Object::new().with("text", text).finish());
    Ok(candidate.set("content", content.patch().set("parts", parts)))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::Dialect::Gemini;
    use crate::Error;
    use crate::testing::{refused, response};

    fn reply(part: Value) -> Value {
        json!({"candidates": [{"content": {"parts": [part]}}]})
    }

    #[test]
    fn an_unknown_object_is_checked_and_refused_as_a_call() {
        let body = reply(json!({"newAction": {"x": 1}}));
        assert_eq!(refused(Gemini, &body), reply(json!({"text": "Not allowed."})));
        assert_eq!(response(Gemini, body).unwrap(), [r#"call newAction {"x":1}"#]);
    }

    #[test]
    fn a_call_in_pieces_is_an_error() {
        let body = reply(json!({"functionCall": {"name": "send", "willContinue": true}}));
        assert_eq!(response(Gemini, body), Err(Error::CallInPieces));
    }
}
