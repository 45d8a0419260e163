//! The words that a refused client gets.
//!
//! A model may read them, so they name rules and paths, and never repeat a value or an injection's text.
//! Only a notice, which asks the user about a held call, shows values.

use toolrail_format::file::OnDeny;
use toolrail_wire::{EventKind, Refusal};

use crate::checks::{Finding, Report, SUSPECT_ORIGIN, Severity};
use crate::facts::{History, tool_label};

const MAX_REASONS: usize = 5;
const HOW_TO_CLEAR: &str = "If you do want this, state the action and the value in your next message.";

fn sentence(finding: &Finding) -> String {
    let verb = if finding.action == Severity::Deny { "blocked" } else { "held" };
    let (tool, is_named) = (tool_label(&finding.subject.tool), !finding.subject.tool.is_empty());
    let what = match finding.subject.stage {
        EventKind::ToolCall if is_named => format!("the call to `{tool}`"),
        EventKind::ToolCall | EventKind::Restore => "a tool call".to_owned(),
        EventKind::ToolResult if is_named => format!("the result of `{tool}`"),
        EventKind::ToolResult => "a tool result".to_owned(),
        EventKind::ToolDescription => format!("the description of `{tool}`"),
        EventKind::MemoryWrite => "a memory write".to_owned(),
        EventKind::MemoryRead => "a memory read".to_owned(),
        EventKind::UserMessage | EventKind::AssistantMessage | EventKind::Skipped => "a message".to_owned(),
    };
    // An operator's message may end its own sentence.
    let stop = if finding.message.ends_with(['.', '!', '?', '。', '！', '？']) { "" } else { "." };
    format!("Toolrail {verb} {what}: {}{stop}", finding.message)
}

/// With `may_explain`, the refusal can stand in the assistant's or the tool's place.
pub(super) fn refusal(report: &Report, history: &History, on_deny: OnDeny, may_explain: bool) -> Refusal {
    let strongest = report.findings().iter().map(|finding| finding.action).max();
    let causes: Vec<_> =
        report.findings().iter().filter(|finding| Some(finding.action) == strongest).collect();
    let mut sentences: Vec<_> = causes.iter().copied().take(MAX_REASONS).map(sentence).collect();
    let is_only_suspect =
        strongest == Some(Severity::Review) && causes.iter().all(|finding| finding.rule == SUSPECT_ORIGIN);
    if is_only_suspect && history.shows_the_user() {
        sentences.push(HOW_TO_CLEAR.to_owned());
    }
    let as_message = may_explain && (on_deny == OnDeny::Message || is_only_suspect);
    Refusal { as_message, ..Refusal::denial(sentences.join(" ")) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::facts::{Gap, Subject};

    #[test]
    fn the_user_is_told_how_to_clear_a_hold_only_where_their_words_count() {
        let mut report = Report::default();
        let subject = Subject::new(EventKind::ToolCall, "send", "");
        report.add(Finding::new(&subject, Severity::Review, SUSPECT_ORIGIN, "to", "why".to_owned()));
        let message = |history| refusal(&report, &history, OnDeny::Error, true).message;
        assert!(message(History::default()).ends_with(HOW_TO_CLEAR));
        let mut of_mcp = History::default();
        of_mcp.note_gap(Gap::Partial);
        assert_eq!(message(of_mcp), "Toolrail held the call to `send`: why.");
    }
}
