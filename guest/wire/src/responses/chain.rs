//! Chaining from a reply whose calls were replaced by an explanation.
//!
//! The provider stored that reply with its calls, and rejects a next turn that doesn't answer them.
//! So the client gets an id that carries the calls' ids, and when it comes back as
//! `previous_response_id` the missing outputs are supplied. Nothing is stored, so any replica can.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::json;
use toolrail_json::{Kind, Value, quote};

use crate::{Item, Result, Sink};

const PREFIX: &str = "resp_toolrail_";
const OUTPUT: &str = r#"{"error":"blocked_by_policy"}"#;

/// The provider's id, and each refused call's id with whether it was a custom call.
type Chain = (String, Vec<(String, bool)>);

/// An error where the missing outputs couldn't be supplied later; the reply must then fail visibly.
pub(super) fn id_after_refusal(response: Value<'_>, calls: &[Value<'_>]) -> Result<String> {
    let [id, conversation, store] = response.pick(["id", "conversation", "store"])?;
    if calls.is_empty() || !conversation.is_null() {
        return Err("the provider keeps the refused calls in a conversation".into());
    }
    if store.raw() == "false" {
        return Ok(id.text().into_owned());
    }
    let mut chain: Chain = (id.text().into_owned(), Vec::new());
    for call in calls {
        let [kind, call_id] = call.pick(["type", "call_id"])?;
        chain.1.push(match &*kind.text() {
            "function_call" => (call_id.text().into_owned(), false),
            "custom_tool_call" => (call_id.text().into_owned(), true),
            _ => return Err("this kind of call has no output that says it was refused".into()),
        });
    }
    Ok(format!("{PREFIX}{}", URL_SAFE_NO_PAD.encode(json!(chain).to_string())))
}

pub(super) fn repair<'a>(body: Value<'a>, previous: Value<'a>, input: Value<'a>, sink: Sink<'_, 'a>) {
    let encoded =
        previous.literal().strip_prefix(PREFIX).and_then(|encoded| URL_SAFE_NO_PAD.decode(encoded).ok());
    let Some((id, calls)) = encoded.and_then(|bytes| serde_json::from_slice::<Chain>(&bytes).ok()) else {
        return;
    };
    let outputs: Vec<_> = calls
        .iter()
        .map(|(call_id, is_custom)| {
            let kind = if *is_custom { "custom_tool_call_output" } else { "function_call_output" };
            json!({"type": kind, "call_id": call_id, "output": OUTPUT}).to_string()
        })
        .collect();
    let outputs = outputs.join(",");
    let just_inside = |value: Value<'_>| value.span().start + 1..value.span().start + 1;
    sink(Item::Repair(previous.span(), quote(&id)));
    sink(match input.kind() {
        Kind::Array if input.is_empty() => Item::Repair(just_inside(input), outputs),
        Kind::Array => Item::Repair(just_inside(input), outputs + ","),
        Kind::String => {
            Item::Repair(input.span(), format!(r#"[{outputs},{{"role":"user","content":{}}}]"#, input.raw()))
        }
        _ if input.raw().is_empty() => Item::Repair(just_inside(body), format!(r#""input":[{outputs}],"#)),
        _ => Item::Repair(input.span(), format!("[{outputs}]")),
    });
}
