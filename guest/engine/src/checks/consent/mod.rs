//! A hold that the user can answer: a notice shows the calls, and a plain yes releases each of them once.
//!
//! Nothing is remembered beside the conversation, so any replica can read the answer. What is released is read
//! back from the notice's own text, and so is exactly what the user was shown.

mod hiding;
mod language;
mod notice;
mod shown;
mod wording;

use std::collections::BTreeMap;

use sha2::{Digest, Sha256};
use toolrail_json::Value;

use self::shown::ShownCall;
use super::call::HeldCall;
use super::finding::{Finding, Layer, Severity};
use super::origin::SUSPECT_ORIGIN;
use super::report::{Decision, Report};
use crate::facts::{History, MadeCall, UserMessage, is_plain_yes};

/// What the user has agreed to. It reads a history only when a call is held, and then catches up with it.
#[derive(Default)]
pub(crate) struct Consent {
    /// The user's latest request, and each yes since. A notice is sealed with these, so it fits nowhere else.
    /// Earlier messages are left out, since clients drop them.
    conversation: Sha256,
    /// The calls of the notice that the user's latest words said yes to, and whether each may still be made.
    agreed: BTreeMap<ShownCall, bool>,
    messages_read: usize,
    calls_read: usize,
    /// Where the history has the call that is being checked. Those from there on have not been made yet.
    own_position: Option<usize>,
}

impl Consent {
    pub fn of(history: &History) -> Self {
        let mut consent = Self::default();
        consent.catch_up(history);
        consent
    }

    /// For a call that is checked on its own, with a request that may already hold the turn that makes it.
    pub(super) fn for_event(history: &History, call_id: &str) -> Self {
        Self { own_position: history.dialogue.unanswered_call(call_id), ..Self::default() }
    }

    /// Whether the user's latest words are a yes to a notice.
    pub fn is_given(&self) -> bool {
        !self.agreed.is_empty()
    }

    /// Whether the assistant's text has a notice in it, sound or not. A yes to such text is no wider request.
    pub fn is_asked_in(said: &str) -> bool {
        wording::WORDINGS.iter().any(|wording| said.contains(wording.before_tool))
    }

    /// The words that ask the user about these calls.
    pub fn notice(history: &History, calls: &[HeldCall]) -> String {
        notice::write(calls, language::wording_for(history), Self::of(history).conversation)
    }

    /// Whether the user has agreed to this call. It is true only once.
    pub(super) fn take(&mut self, history: &History, call: &HeldCall) -> bool {
        if !call.is_for_the_user() {
            return false;
        }
        self.catch_up(history);
        let agreed = ShownCall::of_held(call).and_then(|shown| self.agreed.get_mut(&shown.sorted()));
        agreed.is_some_and(std::mem::take)
    }

    fn catch_up(&mut self, history: &History) {
        let calls = history.dialogue.calls();
        for message in history.dialogue.messages().iter().skip(self.messages_read) {
            self.read_message(message);
            self.messages_read += 1;
        }
        for call in calls.iter().take(self.own_position.unwrap_or(calls.len())).skip(self.calls_read) {
            self.read_call(call);
            self.calls_read += 1;
        }
    }

    fn read_message(&mut self, message: &UserMessage) {
        let words = message.words();
        // A coding agent sends notes of its own after a result, and the user has then said nothing new.
        if words.is_empty() {
            return;
        }
        self.calls_read = message.calls_before;
        if is_plain_yes(&words) {
            let said: String = message.answers.iter().map(|part| part.value().text()).collect();
            let calls = notice::read(&said, self.conversation.clone()).unwrap_or_default();
            self.agreed = calls.into_iter().map(|call| (call.sorted(), true)).collect();
        } else {
            self.agreed.clear();
            self.conversation.reset();
        }
        self.conversation.update(words);
        self.conversation.update([0xff]);
    }

    /// A client may rewrite the arguments of a call that it has run. So a call that is like none of those that
    /// were shown may be any of them that has its tool.
    fn read_call(&mut self, call: &MadeCall) {
        if self.agreed.is_empty() {
            return;
        }
        let made = as_made(&call.tool, call.arguments.value()).map(ShownCall::sorted);
        if let Some(is_open) = made.and_then(|made| self.agreed.get_mut(&made)) {
            *is_open = false;
            return;
        }
        let tool = shown::escape(&call.tool);
        for (shown, is_open) in &mut self.agreed {
            *is_open &= !tool.is_empty() && shown.tool != tool;
        }
    }
}

/// Some APIs carry the arguments as JSON in a string.
fn as_made(tool: &str, arguments: Value<'_>) -> Option<ShownCall> {
    ShownCall::new(tool, arguments)
        .or_else(|| ShownCall::new(tool, toolrail_json::parse(&arguments.text()).ok()?))
}

impl HeldCall {
    /// A review that the policy itself asks for is never the user's to decide.
    pub fn is_for_the_user(&self) -> bool {
        !self.quorum.needs_names() && self.reviews.iter().all(|review| review.rule == SUSPECT_ORIGIN)
    }

    /// Reports the user's yes. What held the call stays in the report, as a flag.
    pub fn release(self, report: &mut Report) {
        report.add_all(self.reviews.into_iter().map(|review| Finding { action: Severity::Flag, ..review }));
        let by = Some("user".to_owned());
        report.decisions.push(Decision {
            subject: self.subject,
            layer: Layer::Human,
            allowed: true,
            by,
            approved_by: Vec::new(),
            approval_id: None,
            reason: None,
        });
    }
}
