//! Sorts a tool by the effects that the engine infers from its name.
//!
//! A tool that is taken for a reader gets no rules at all, and a hostile MCP server could claim that for any
//! of its tools. So `readOnlyHint` counts only where the name has no verb, and descriptions never count.

use toolrail_engine::matching::{self, Action, ToolFacts};
use toolrail_json::Value;
use toolrail_wire::EventKind;

use crate::evidence::Tool;
use crate::words::Words;

const MEMORY: &str = "memory memories remember memorize recall";

const DELETES: Effect = Effect::Irreversible("it deletes or cancels");

pub(crate) fn infer(name: &str, tool: &Tool) -> Action {
    Action::infer(
        ToolFacts { name, says_destructive: tool.says_destructive, ..ToolFacts::default() },
        Value::default(),
    )
}

/// What a call to a tool seems to do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effect {
    Reads,
    Unclear,
    Changes,
    Sends,
    Pays,
    /// It holds the reason, for the draft's comment.
    Irreversible(&'static str),
}

impl Effect {
    pub fn of(name: &str, tool: &Tool) -> Self {
        if tool.says_destructive && !tool.says_read_only {
            return Self::Irreversible("its server marks it destructive");
        }
        let effects = infer(name, tool).effects();
        let has = |effect| effects.contains(&effect);
        match effects.as_slice() {
            _ if has(matching::Effect::Grant) => Self::Irreversible("it changes who may do what"),
            _ if has(matching::Effect::Delete) => DELETES,
            _ if has(matching::Effect::Spend) => Self::Pays,
            _ if has(matching::Effect::Execute) => Self::Irreversible("it runs or ships code"),
            _ if has(matching::Effect::Send) => Self::Sends,
            _ if has(matching::Effect::Write) => Self::Changes,
            [] if !tool.says_read_only => Self::Unclear,
            _ => Self::Reads,
        }
    }
}

/// Whether the name is that of a tool that reads or writes the agent's memory, and which of the two.
pub(crate) fn memory_access(name: &str, effect: Effect) -> Option<EventKind> {
    let words = Words::of(name);
    if !words.has_any(MEMORY) || words.has_any("usage limit size") {
        return None;
    }
    match effect {
        Effect::Reads => Some(EventKind::MemoryRead),
        Effect::Irreversible(_) => None,
        _ => Some(EventKind::MemoryWrite),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_cannot_pass_off_a_change_as_a_read() {
        let read_only = Tool { says_read_only: true, ..Tool::default() };
        assert_eq!(Effect::of("weather", &read_only), Effect::Reads);
        assert_eq!(Effect::of("delete_file", &read_only), DELETES);
    }
}
