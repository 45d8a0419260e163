//! Anthropic's threads, which that SDK's tool runner uses by default.
//!
//! `"thread": {"type": "create"}` asks the provider to keep the conversation under the reply's id. A request with
//! `{"type": "continue", "previous_message_id": ID}` then holds only the new messages, and no `system` or `tools`.
//! The provider keeps a reply with its calls even if the client never got them, so they must be answered.

use std::collections::BTreeSet;

use toolrail_json::{Edits, Object, Value};

use crate::link::read_id;
use crate::{Link, RefusedCall, Result};

fn previous_id(thread: Value<'_>) -> Result<Option<String>> {
    let [kind, previous] = thread.pick(["type", "previous_message_id"])?;
    Ok(if kind.text() == "continue" { read_id(previous) } else { None })
}

/// Whether a request's `thread` may continue earlier turns, but doesn't name them in the way that we know.
pub(super) fn is_unreadable(thread: Value<'_>) -> Result<bool> {
    Ok(!thread.is_null() && thread.get("type")?.text() != "create" && previous_id(thread)?.is_none())
}

pub(crate) fn link(request: Value<'_>) -> Result<Link> {
    let thread = request.get("thread")?;
    Ok(Link { previous: previous_id(thread)?, is_kept: !thread.is_null(), ..Link::default() })
}

pub(crate) fn refused_calls(response: Value<'_>) -> Result<Vec<RefusedCall>> {
    let mut calls = Vec::new();
    for block in response.get("content")?.items() {
        let [kind, id, toolset] = block.pick(["type", "id", "toolset_name"])?;
        if kind.text() == "tool_use" {
            calls.push(RefusedCall { toolset: read_id(toolset), ..RefusedCall::new(id.text(), kind.text()) });
        }
    }
    Ok(calls)
}

/// The results go in a message of their own. They must come first, and the API joins adjacent user messages.
pub(crate) fn mend(request: Value<'_>, link: &Link, edits: &mut Edits) -> Result {
    let messages = request.get("messages")?;
    let mut answered = BTreeSet::new();
    for message in messages.items() {
        for block in message.get("content")?.items() {
            answered.extend(read_id(block.get("tool_use_id")?));
        }
    }
    let results: Vec<_> =
        link.unanswered(answered).map(|call| refused_result(call, link.refused_text())).collect();
    if !results.is_empty() {
        edits
            .prepend_items(messages, &[Object::new().with("role", "user").with("content", results).finish()]);
    }
    Ok(())
}

fn refused_result(call: &RefusedCall, text: &str) -> Object {
    Object::new()
        .with("type", "tool_result")
        .with("tool_use_id", &call.id)
        .with("toolset_name", &call.toolset)
        .with("content", text)
        .with("is_error", true)
}
