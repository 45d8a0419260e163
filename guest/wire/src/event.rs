//! Toolrail's own dialect: one call, result or memory access, for hosts that sit inside an agent.
//!
//! A host that misspelled a member would otherwise have an empty event checked, and take that for a pass. So an
//! event that lacks what its kind needs is an error.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use toolrail_json::{Kind, Value};

use crate::{Call, Dialect, Error, Result};

/// The places where an agent touches the world.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EventKind {
    ToolCall,
    ToolResult,
    ToolDescription,
    MemoryWrite,
    MemoryRead,
    /// A session keeps these two, since they say what the user wants.
    UserMessage,
    AssistantMessage,
    /// A call's arguments, which only get their masked values back. The call is still to be checked.
    Restore,
    /// The host could not hand something over. The content is its kind, for the report.
    Skipped,
}

#[derive(Debug)]
pub struct Event<'a> {
    pub kind: EventKind,
    pub tool: Cow<'a, str>,
    /// The event as a call. For other kinds only its id means anything.
    pub call: Call<'a>,
    pub content: Value<'a>,
    pub shared: bool,
    /// Of a memory write: the keys and the users' ids under which it is stored.
    pub ids: Value<'a>,
    /// Of a memory write: what it would overwrite, or `true` if that is unknown.
    pub replaces: Value<'a>,
    /// The request that led to a call, as evidence of the user's task and of where values came from.
    pub history: Option<(Dialect, Value<'a>)>,
}

impl<'a> Event<'a> {
    pub const MEMBERS: [&'static str; 9] =
        ["event", "tool", "namespace", "call_id", "arguments", "content", "shared", "dialect", "request"];

    pub fn read(body: Value<'a>) -> Result<Self> {
        let [event, tool, namespace, call_id, arguments, content, shared, dialect, request] =
            body.pick(Self::MEMBERS)?;
        let kind = serde_json::from_str(event.raw()).map_err(|_| Error::UnknownEventKind)?;
        if kind == EventKind::ToolCall && tool.text().is_empty() {
            return Err(Error::EventWithoutTool);
        }
        if kind != EventKind::ToolCall && content.is_absent() {
            return Err(Error::EventWithoutContent(event.literal().to_owned()));
        }
        if matches!(kind, EventKind::UserMessage | EventKind::AssistantMessage | EventKind::Skipped)
            && content.kind() != Kind::String
        {
            return Err(Error::MessageNotText);
        }
        let dialect = if dialect.is_null() {
            Dialect::OpenaiChat
        } else {
            serde_json::from_str(dialect.raw()).map_err(|_| Error::UnknownDialect)?
        };
        if !matches!(shared.kind(), Kind::Bool | Kind::Null) {
            return Err(Error::SharedNotBoolean);
        }
        let call = Call::json_string(call_id, tool, arguments).in_namespace(&namespace.text());
        let history = if request.is_null() { None } else { Some((dialect, request)) };
        let [ids, replaces] =
            if kind == EventKind::MemoryWrite { body.pick(["ids", "replaces"])? } else { Default::default() };
        Ok(Self {
            kind,
            tool: call.tool.clone(),
            call,
            content,
            shared: shared.is_true(),
            ids,
            replaces,
            history,
        })
    }
}

#[cfg(test)]
mod tests {
    use toolrail_json::parse;

    use super::*;

    #[test]
    fn an_event_that_lacks_what_its_kind_needs_is_an_error() {
        for (event, message) in [
            (r#"{"event": "tool_call", "name": "send"}"#, "a tool_call event needs `tool`"),
            (r#"{"event": "memory_write", "text": "a"}"#, "a memory_write event needs `content`"),
            (
                r#"{"event": "memory_read", "content": "a", "shared": "yes"}"#,
                "`shared` must be true or false",
            ),
            (r#"{"event": "tool_call", "tool": "send", "dialect": "chat"}"#, "`dialect` is unknown"),
        ] {
            assert_eq!(Event::read(parse(event).unwrap()).unwrap_err().to_string(), message);
        }
    }
}
