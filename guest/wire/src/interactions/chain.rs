//! Chains of interactions: `previous_interaction_id`.
//!
//! The provider stores an interaction with its calls, even if the client got an explanation in their place. The
//! next turn must then answer them.

use std::collections::BTreeSet;

use toolrail_json::{Edits, Json, Kind, Object, Value};

use super::response::text_content;
use super::{FUNCTION_CALL, FUNCTION_RESULT, MEDIA};
use crate::gemini::{either_spelling, one_or_many};
use crate::link::read_id;
use crate::{Link, RefusedCall, Result};

fn previous(request: Value<'_>) -> Result<Value<'_>> {
    either_spelling(request, "previousInteractionId", "previous_interaction_id")
}

/// Whether a request may continue earlier turns, but doesn't name them in a way that we know.
pub(super) fn is_unreadable(request: Value<'_>) -> Result<bool> {
    let previous = previous(request)?;
    Ok(!previous.is_null() && previous.kind() != Kind::String)
}

pub(crate) fn link(request: Value<'_>) -> Result<Link> {
    let is_kept = !request.get("store")?.is_false();
    Ok(Link { previous: read_id(previous(request)?), is_kept, ..Link::default() })
}

pub(crate) fn refused_calls(response: Value<'_>) -> Result<Vec<RefusedCall>> {
    let mut calls = Vec::new();
    for step in response.get("steps")?.items() {
        let [kind, id, name] = step.pick(["type", "id", "name"])?;
        if kind.text() == FUNCTION_CALL {
            calls.push(RefusedCall { name: read_id(name), ..RefusedCall::new(id.text(), kind.text()) });
        }
    }
    Ok(calls)
}

pub(crate) fn mend(request: Value<'_>, text: &str, link: &Link, edits: &mut Edits) -> Result {
    let input = request.get("input")?;
    let mut answered = BTreeSet::new();
    for step in one_or_many(input) {
        answered.extend(read_id(either_spelling(step, "callId", "call_id")?));
    }
    let mut steps: Vec<_> =
        link.unanswered(answered).map(|call| refused_result(call, link.refused_text())).collect();
    if steps.is_empty() {
        return Ok(());
    }
    if input.is_absent() {
        edits.prepend_member(request, "input", &Json::array(steps));
        return Ok(());
    }
    // The input may have been redacted or masked already, and must stay so.
    edits.revise(text, [(input.span(), ())], |input, ()| {
        steps.extend(as_steps(input));
        Some(Json::array(&steps))
    });
    Ok(())
}

/// A list can't mix steps with bare content, so that goes into a step of its own.
fn as_steps(input: Value<'_>) -> Vec<Json> {
    let user_input =
        |content: Json| Object::new().with("type", "user_input").with("content", content).finish();
    if input.kind() == Kind::String {
        return vec![user_input(Json::array([text_content(&input.text())]))];
    }
    let first = one_or_many(input).next().unwrap_or_default();
    let kind = first.get("type").unwrap_or_default().text();
    if kind == "text" || MEDIA.contains(&&*kind) {
        return vec![user_input(Json::array(one_or_many(input)))];
    }
    one_or_many(input).map(Json::of).collect()
}

fn refused_result(call: &RefusedCall, text: &str) -> Json {
    Object::new()
        .with("type", FUNCTION_RESULT)
        .with("call_id", &call.id)
        .with("name", &call.name)
        .with("result", text)
        .with("is_error", true)
        .finish()
}
