//! `mask`: personal data that the model doesn't get to see.
//!
//! A value that was masked once must not come back by another way. The client resends the call that it was restored
//! into, and other tools echo it. So from its first result on, it is masked in every text of the conversation.

mod contents;
mod restore;

use std::ops::Range;

use toolrail_json::{Edits, Json, Value};
use toolrail_messages::scans;
use toolrail_scan::fields::walk_json;
use toolrail_wire::{EventKind, TextFile, ToolResult};

use self::contents::Contents;
pub(super) use self::contents::RecentContents;
pub(super) use self::restore::Restoration;
use super::finding::{Finding, Severity};
use super::report::Report;
use super::scan::Scanner;
use crate::facts::{History, Masks, Subject};

const MASK: &str = "mask";
/// How many of one text's paths are reported.
const LISTED_PATHS: usize = 20;

/// Learns the values of one text, and gives its turn. `None` if the policy masks nothing.
fn learn(scanner: &mut Scanner<'_>, masks: &mut Masks, subject: &Subject, value: Value<'_>) -> Option<usize> {
    let (policy, masking) = (scanner.policy, scanner.policy.masking.as_ref()?);
    let contents = Contents::remembered(value, &masking.rails, &mut scanner.cache.masked);
    let turn = masks.begin_text(matches!(subject.stage, EventKind::ToolCall | EventKind::AssistantMessage));
    let is_result = matches!(subject.stage, EventKind::ToolResult | EventKind::MemoryRead);
    let kinds = if is_result { masking.of_tool(&policy.tools, &subject.tool) } else { Vec::new() };
    for (kind, text) in &contents.values {
        // A call has a value that the model never saw if it was restored, and its result has since been trimmed.
        let was_restored = subject.stage == EventKind::ToolCall && !masks.was_shown(text);
        if kinds.contains(kind) || was_restored || masks.has(text) {
            masks.add(*kind, text, &masking.salt, subject);
        } else {
            masks.note_shown(text);
        }
    }
    for written in &contents.stand_ins {
        if subject.stage == EventKind::ToolCall {
            masks.note_handed_on(written);
        } else if is_result {
            let (rules, is_of_agent) =
                (policy.tools.for_result(&subject.tool), restore::starts_an_agent(&subject.tool));
            if !rules.is_unscanned() && !masks.may_be_repeated(written, is_of_agent) {
                // A sub-agent and a memory only repeat what some model wrote.
                masks.make_void(written, !rules.is_memory && !is_of_agent);
            }
        }
    }
    Some(turn)
}

/// Learns the values of the turns that a session has supplied.
pub(super) fn learn_earlier_turns(scanner: &mut Scanner<'_>, history: &mut History) {
    if scanner.policy.masking.is_none() || !history.masks.has_read_nothing() {
        return;
    }
    let mut masks = std::mem::take(&mut history.masks);
    for prompt in history.prompts() {
        learn(scanner, &mut masks, &Subject::new(EventKind::UserMessage, "", ""), prompt.text.value());
    }
    for result in history.results() {
        for part in &result.parts {
            learn(scanner, &mut masks, &result.subject, part.value());
        }
    }
    history.masks = masks;
}

struct Text {
    turn: usize,
    subject: Subject,
    file: Option<TextFile>,
}

/// The texts of one body that the model will read.
#[derive(Default)]
pub(super) struct ShownTexts(Vec<(Range<usize>, Text)>);

impl ShownTexts {
    pub fn add(&mut self, scanner: &mut Scanner<'_>, masks: &mut Masks, subject: &Subject, value: Value<'_>) {
        if let Some(turn) = learn(scanner, masks, subject, value).filter(|_| !value.is_null()) {
            self.0.push((value.span(), Text { turn, subject: subject.clone(), file: None }));
        }
    }

    pub fn add_result(
        &mut self,
        scanner: &mut Scanner<'_>,
        masks: &mut Masks,
        subject: &Subject,
        result: &ToolResult<'_>,
    ) {
        for &part in &result.parts {
            self.add(scanner, masks, subject, part);
        }
        for file in &result.files {
            if let Some(turn) = learn(scanner, masks, subject, Value::at(&file.text, 0..file.text.len())) {
                self.0.push((
                    file.span.clone(),
                    Text { turn, subject: subject.clone(), file: Some(file.clone()) },
                ));
            }
        }
    }

    /// Puts the stand-ins into `body`, on top of its other edits.
    pub fn hide(self, masks: &Masks, body: &str, edits: &mut Edits, report: &mut Report) {
        if masks.is_empty() {
            return;
        }
        edits.revise(body, self.0, |value, Text { turn, subject, file }| {
            let decoded = file.as_ref().and_then(|file| file.decode(value)).map(Json::of);
            let value = decoded.as_ref().map_or(value, Json::value);
            let hidden = Json::from_raw(masks.hide(value, turn)?);
            report.add_all(findings(masks, &subject, value, turn));
            Some(match file {
                Some(file) => file.encode(&hidden.value().text()),
                None => hidden,
            })
        });
    }
}

fn findings(masks: &Masks, subject: &Subject, value: Value<'_>, turn: usize) -> Vec<Finding> {
    let mut findings = Vec::new();
    walk_json(value, "", &mut |field| {
        if findings.len() >= LISTED_PATHS || masks.find(field.text, turn).is_empty() {
            return None;
        }
        let message = scans::holds(super::finding::place(field.path), scans::masked_data());
        findings.push(Finding::new(subject, Severity::Redact, MASK, field.path, message));
        // A key that is replaced stays out of the paths below it.
        Some(String::new())
    });
    findings
}
