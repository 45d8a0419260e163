//! The words that a refused client gets.
//!
//! A model may read them, so they name rules and paths, and never repeat a value or an injection's text.
//! Only a notice, which asks the user about a held call, shows values.

use toolrail_format::file::OnDeny;
use toolrail_messages::{Language, origin, refusals};
use toolrail_wire::{EventKind, Refusal};

use crate::checks::{Finding, Report, SUSPECT_ORIGIN, Severity};
use crate::facts::{History, tool_label};

const MAX_REASONS: usize = 5;

fn sentence(finding: &Finding, language: Language) -> String {
    let (tool, is_named) = (tool_label(&finding.subject.tool), !finding.subject.tool.is_empty());
    let what = match finding.subject.stage {
        EventKind::ToolCall if is_named => refusals::call_to(tool),
        EventKind::ToolCall | EventKind::Restore => refusals::a_call(),
        EventKind::ToolResult if is_named => origin::result_of(tool),
        EventKind::ToolResult => refusals::a_result(),
        EventKind::ToolDescription => origin::description_of(tool),
        EventKind::MemoryWrite => refusals::a_memory_write(),
        EventKind::MemoryRead => refusals::a_memory_read(),
        EventKind::UserMessage | EventKind::AssistantMessage | EventKind::Skipped => refusals::a_message(),
    };
    let stopped = if finding.action == Severity::Deny { refusals::blocked } else { refusals::held };
    let mut sentence = stopped(what, finding.message.clone()).text(language);
    // An operator's message may end its own sentence.
    if !sentence.ends_with(['.', '!', '?', '。', '！', '？']) {
        sentence += &refusals::full_stop().text(language);
    }
    sentence
}

/// A full-width stop needs no space after it.
fn paragraph(sentences: Vec<String>, language: Language) -> String {
    let mut text = String::new();
    for sentence in sentences {
        if text.ends_with(|last: char| language == Language::English || last.is_ascii()) {
            text.push(' ');
        }
        text += &sentence;
    }
    text
}

/// With `may_explain`, the refusal can stand in the assistant's or the tool's place.
pub(super) fn refusal(
    report: &Report,
    history: &History,
    on_deny: OnDeny,
    may_explain: bool,
    language: Language,
) -> Refusal {
    let strongest = report.findings().iter().map(|finding| finding.action).max();
    let causes: Vec<_> =
        report.findings().iter().filter(|finding| Some(finding.action) == strongest).collect();
    let mut sentences: Vec<_> =
        causes.iter().take(MAX_REASONS).map(|finding| sentence(finding, language)).collect();
    let is_only_suspect =
        strongest == Some(Severity::Review) && causes.iter().all(|finding| finding.rule == SUSPECT_ORIGIN);
    if is_only_suspect && history.shows_the_user() {
        sentences.push(refusals::how_to_clear().text(language));
    }
    let as_message = may_explain && (on_deny == OnDeny::Message || is_only_suspect);
    Refusal { as_message, ..Refusal::denial(paragraph(sentences, language)) }
}

#[cfg(test)]
mod tests {
    use toolrail_messages::Message;

    use super::*;
    use crate::facts::{Gap, Subject};

    #[test]
    fn the_user_is_told_how_to_clear_a_hold_only_where_their_words_count() {
        let mut report = Report::default();
        let subject = Subject::new(EventKind::ToolCall, "send", "");
        report.add(Finding::new(&subject, Severity::Review, SUSPECT_ORIGIN, "to", Message::verbatim("why")));
        let message = |history| refusal(&report, &history, OnDeny::Error, true, Language::English).message;
        assert!(message(History::default()).ends_with("in your next message."));
        let mut of_mcp = History::default();
        of_mcp.note_gap(Gap::Partial);
        assert_eq!(message(of_mcp), "Toolrail held the call to `send`: why.");
    }
}
