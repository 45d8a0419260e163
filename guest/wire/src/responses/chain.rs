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

/// The provider's id, and each refused call's id with its type. Ids that clients hold may have `false` for
/// `function_call` and `true` for `custom_tool_call`.
type Chain = (String, Vec<(String, serde_json::Value)>);

/// The input item that says that a call was refused. A computer call has none: it takes only a screenshot.
fn refused_output(call_id: &str, kind: &serde_json::Value) -> Option<serde_json::Value> {
    let older = kind.as_bool().map(|is_custom| if is_custom { "custom_tool_call" } else { "function_call" });
    Some(match kind.as_str().or(older)? {
        kind @ ("function_call" | "custom_tool_call") => {
            json!({"type": format!("{kind}_output"), "call_id": call_id, "output": OUTPUT})
        }
        "shell_call" => {
            let output = json!({"stdout": "", "stderr": OUTPUT, "outcome": {"type": "exit", "exit_code": 1}});
            json!({"type": "shell_call_output", "call_id": call_id, "output": [output]})
        }
        "apply_patch_call" => {
            json!({"type": "apply_patch_call_output", "call_id": call_id, "status": "failed", "output": OUTPUT})
        }
        "mcp_approval_request" => {
            json!({"type": "mcp_approval_response", "approval_request_id": call_id, "approve": false})
        }
        _ => return None,
    })
}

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
    for &item in calls {
        let (call_id, kind) = (super::call(item)?.id.into_owned(), json!(item.get("type")?.text()));
        refused_output(&call_id, &kind).ok_or("this kind of call has no output that says it was refused")?;
        chain.1.push((call_id, kind));
    }
    Ok(format!("{PREFIX}{}", URL_SAFE_NO_PAD.encode(json!(chain).to_string())))
}

pub(super) fn repair<'a>(body: Value<'a>, previous: Value<'a>, input: Value<'a>, sink: Sink<'_, 'a>) {
    let encoded =
        previous.literal().strip_prefix(PREFIX).and_then(|encoded| URL_SAFE_NO_PAD.decode(encoded).ok());
    let Some((id, calls)) = encoded.and_then(|bytes| serde_json::from_slice::<Chain>(&bytes).ok()) else {
        return;
    };
    let outputs: Vec<_> =
        calls.iter().filter_map(|(call_id, kind)| Some(refused_output(call_id, kind)?.to_string())).collect();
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
