//! Chains of responses: `previous_response_id` and `conversation`.
//!
//! The provider stores a reply with its calls even if the client got an explanation in their place, and it
//! rejects a next turn that doesn't answer them. So an unstreamed refusal gets an id of ours that also carries
//! the calls' ids. When that id comes back, any replica can supply the missing outputs without a store. A client
//! that forges such an id gains nothing: it could have sent the same outputs itself.

use std::collections::BTreeSet;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use toolrail_json::{Edits, Json, Kind, Object, Value};

use super::{Output, read_call};
use crate::link::read_id;
use crate::{Error, Link, RefusedCall, Result};

/// Our ids go on with `[PROVIDER_ID, [[CALL_ID, CALL_TYPE], ...]]` in base64.
const ID_PREFIX: &str = "resp_toolrail_";

fn encode_id(id: &str, calls: &[RefusedCall]) -> String {
    let calls = Json::array(calls.iter().map(|call| [&call.id, &call.kind]));
    format!("{ID_PREFIX}{}", URL_SAFE_NO_PAD.encode(Json::array([Json::of(id), calls]).as_str()))
}

/// The provider's id and the refused calls that one of our ids carries. Any other id is the provider's own.
pub(crate) fn decode_id(id: String) -> (String, Vec<RefusedCall>) {
    if let Some(encoded) = id.strip_prefix(ID_PREFIX)
        && let Ok(bytes) = URL_SAFE_NO_PAD.decode(encoded)
        && let Ok((providers_id, calls)) = serde_json::from_slice::<(String, Vec<(String, String)>)>(&bytes)
        && !calls.is_empty()
    {
        return (providers_id, calls.into_iter().map(|(id, kind)| RefusedCall::new(id, kind)).collect());
    }
    (id, Vec::new())
}

/// A conversation is named by its id, or by an object that holds it.
fn conversation_id(conversation: Value<'_>) -> Result<Option<String>> {
    Ok(read_id(conversation.get("id")?.or(conversation)))
}

/// Whether a request may continue earlier turns, but doesn't name them in a way that we know.
pub(super) fn is_unreadable(previous: Value<'_>, conversation: Value<'_>) -> Result<bool> {
    Ok((!previous.is_null() && read_id(previous).is_none())
        || (!conversation.is_null() && conversation_id(conversation)?.is_none()))
}

pub(crate) fn link(request: Value<'_>) -> Result<Link> {
    let [previous, conversation, store] = request.pick(["previous_response_id", "conversation", "store"])?;
    let conversation = conversation_id(conversation)?;
    // A conversation may gain the turn whatever `store` says, and a session must not miss one.
    let is_kept = !store.is_false() || conversation.is_some();
    let (previous, refused) = read_id(previous).map(decode_id).unzip();
    Ok(Link { previous, conversation, is_kept, refused: refused.unwrap_or_default(), ..Link::default() })
}

fn refused_call(item: Value<'_>) -> Result<RefusedCall> {
    Ok(RefusedCall::new(read_call(item)?.id, item.get("type")?.text()))
}

pub(crate) fn refused_calls(response: Value<'_>) -> Result<Vec<RefusedCall>> {
    Output::of(response)?.calls.into_iter().map(refused_call).collect()
}

/// The input item that says that a call was refused. A computer call has none: it takes only a screenshot.
fn refused_output(call: &RefusedCall, text: &str) -> Option<Json> {
    let answer = || Object::new().with("type", format!("{}_output", call.kind)).with("call_id", &call.id);
    let output = match &*call.kind {
        "function_call" | "custom_tool_call" => answer().with("output", text),
        "apply_patch_call" => answer().with("status", "failed").with("output", text),
        "shell_call" => {
            let outcome = Object::new().with("type", "exit").with("exit_code", 1);
            let output = Object::new().with("stdout", "").with("stderr", text).with("outcome", outcome);
            answer().with("output", [output])
        }
        "mcp_approval_request" => Object::new()
            .with("type", "mcp_approval_response")
            .with("approval_request_id", &call.id)
            .with("approve", false),
        _ => return None,
    };
    Some(output.finish())
}

/// The id for a reply whose `calls` are refused. It is an error if the next turn couldn't be mended, since the
/// refusal must then fail visibly and not pose as a reply that can be continued.
pub(super) fn id_after_refusal(response: Value<'_>, calls: &[Value<'_>]) -> Result<String> {
    let [id, conversation, store] = response.pick(["id", "conversation", "store"])?;
    if calls.is_empty() {
        return Err(Error::NoReplyToExplain);
    }
    if !conversation.is_null() {
        return Err(Error::CallsKeptInConversation);
    }
    if store.is_false() {
        return Ok(id.text().into_owned());
    }
    let calls = calls.iter().copied().map(refused_call).collect::<Result<Vec<_>>>()?;
    if calls.iter().any(|call| refused_output(call, "").is_none()) {
        return Err(Error::NoRefusedOutput);
    }
    Ok(encode_id(&id.text(), &calls))
}

pub(crate) fn mend(request: Value<'_>, text: &str, link: &Link, edits: &mut Edits) -> Result {
    let [previous, input] = request.pick(["previous_response_id", "input"])?;
    if let Some(id) = &link.previous
        && previous.kind() == Kind::String
        && previous.text() != *id
    {
        edits.replace(previous.span(), Json::of(id));
    }
    let mut outputs: Vec<_> = link
        .unanswered(answered_ids(input)?)
        .filter_map(|call| refused_output(call, link.refused_text()))
        .collect();
    if outputs.is_empty() {
        return Ok(());
    }
    match input.kind() {
        Kind::Array => edits.prepend_items(input, &outputs),
        Kind::Null if input.is_absent() => edits.prepend_member(request, "input", &Json::array(outputs)),
        Kind::Null => edits.replace(input.span(), Json::array(outputs)),
        // The prompt may have been masked already, and must stay so.
        Kind::String => edits.revise(text, [(input.span(), ())], |prompt, ()| {
            outputs.push(Object::new().with("role", "user").with("content", prompt).finish());
            Some(Json::array(&outputs))
        }),
        // The provider rejects any other input, and replacing it would lose what the client sent.
        Kind::Bool | Kind::Number | Kind::Object => {}
    }
    Ok(())
}

/// The ids of the calls that a request's own input answers.
fn answered_ids(input: Value<'_>) -> Result<BTreeSet<String>> {
    let mut ids = BTreeSet::new();
    for item in input.items() {
        let [kind, call_id, approval_id] = item.pick(["type", "call_id", "approval_request_id"])?;
        if kind.text().ends_with("_output") || kind.text() == "mcp_approval_response" {
            ids.extend(read_id(call_id.or(approval_id)));
        }
    }
    Ok(ids)
}
