//! Verdicts, and the words that a refused client gets. They name rules and paths, never values.

use toolrail_wire::{EventKind, Refusal, Reply};

use crate::report::{Finding, Outcome, Report, Severity, tool_label};
use toolrail_format::file::OnDeny;

const MAX_REASONS: usize = 5;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Action {
    Forward,
    /// Forward this in the body's place. For an event it is the new content, or the new arguments.
    Replace(String),
    Respond(Reply),
}

#[derive(Debug)]
pub struct Verdict {
    /// Of this phase alone.
    pub outcome: Outcome,
    pub action: Action,
    /// The audit record of the exchange so far, as JSON.
    pub report: String,
}

pub(super) fn failure(status: u16, message: String) -> Refusal {
    Refusal::error(status, "guard_error", message)
}

fn sentence(finding: &Finding) -> String {
    let verb = if finding.action == Severity::Deny { "blocked" } else { "held" };
    let tool = tool_label(&finding.subject.tool);
    let what = match (finding.subject.stage, finding.subject.tool.is_empty()) {
        (EventKind::ToolCall, true) => "a tool call".to_owned(),
        (EventKind::ToolCall, false) => format!("the call to `{tool}`"),
        (EventKind::ToolResult, true) => "a tool result".to_owned(),
        (EventKind::ToolResult, false) => format!("the result of `{tool}`"),
        (EventKind::ToolDescription, _) => format!("the description of `{tool}`"),
        (EventKind::MemoryWrite, _) => "a memory write".to_owned(),
        (EventKind::MemoryRead, _) => "a memory read".to_owned(),
    };
    format!("Toolrail {verb} {what}: {}.", finding.message)
}

pub(super) fn refusal(report: &Report, on_deny: OnDeny, may_explain: bool) -> Refusal {
    let strongest = report.findings.iter().map(|finding| finding.action).max();
    let causes = || report.findings.iter().filter(|finding| Some(finding.action) == strongest);
    let mut sentences: Vec<_> = causes().take(MAX_REASONS).map(sentence).collect();
    let user_can_clear_it =
        causes().all(|finding| finding.action == Severity::Review && finding.rule == "suspect_origin");
    if user_can_clear_it {
        sentences
            .push("If you do want this, state the action and the value in your next message.".to_owned());
    }
    let as_message = may_explain && (on_deny == OnDeny::Message || user_can_clear_it);
    Refusal { status: 400, code: "blocked_by_policy", message: sentences.join(" "), as_message }
}
