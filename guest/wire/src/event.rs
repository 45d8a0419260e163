//! Toolrail's own dialect: one call, result or memory access, for hosts that sit inside an agent.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use toolrail_json::Value;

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
}

#[derive(Debug)]
pub struct Event<'a> {
    pub kind: EventKind,
    pub tool: Cow<'a, str>,
    /// The event as a call. For other kinds only its id means anything.
    pub call: Call<'a>,
    pub content: Value<'a>,
    pub shared: bool,
    /// The request that led to a call, as evidence of the user's task and of where values came from.
    pub history: Option<(Dialect, Value<'a>)>,
}

impl<'a> Event<'a> {
    pub const MEMBERS: [&'static str; 9] =
        ["event", "tool", "namespace", "call_id", "arguments", "content", "shared", "dialect", "request"];

    pub fn read(body: Value<'a>) -> Result<Self> {
        let [event, tool, namespace, call_id, arguments, content, shared, dialect, request] =
            body.pick(Self::MEMBERS)?;
        let kind = serde_json::from_str(event.raw()).map_err(
            |_| "`event` must be tool_call, tool_result, tool_description, memory_write or memory_read",
        )?;
        if kind == EventKind::ToolCall && tool.text().is_empty() {
            return Err("a tool_call event needs `tool`".into());
        }
        if kind != EventKind::ToolCall && content.raw().is_empty() {
            return Err(Error(format!("a {} event needs `content`", event.literal())));
        }
        let dialect =
            serde_json::from_str(dialect.raw_or("\"openai-chat\"")).map_err(|_| "`dialect` is unknown")?;
        let call = Call::encoded(call_id, tool, arguments).in_namespace(&namespace.text());
        Ok(Self {
            kind,
            tool: call.tool.clone(),
            call,
            content,
            shared: serde_json::from_str(shared.raw_or("false"))
                .map_err(|_| "`shared` must be true or false")?,
            history: (!request.is_null()).then_some((dialect, request)),
        })
    }
}
