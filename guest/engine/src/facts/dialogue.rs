//! Who spoke after whom, which tells what a user's message answers and what was called since.

use std::collections::BTreeSet;
use std::rc::Rc;

use toolrail_wire::Role;

use super::excerpt::Excerpt;
use super::fact::Fact;
use super::own_words::own_words;

/// All that the user sent before anyone else spoke.
#[derive(Debug)]
pub(crate) struct UserMessage {
    /// The parts of the assistant's text right before it.
    pub answers: Rc<[Excerpt]>,
    parts: Vec<Excerpt>,
    /// How many of the dialogue's calls came before it.
    pub calls_before: usize,
}

impl UserMessage {
    /// What the user typed, with each part on a line of its own.
    pub fn words(&self) -> String {
        let texts: Vec<_> = self.parts.iter().map(|part| part.value().text()).collect();
        let words = texts.iter().map(|text| own_words(text)).filter(|words| !words.is_empty());
        words.collect::<Vec<_>>().join("\n")
    }
}

#[derive(Debug)]
pub(crate) struct MadeCall {
    pub id: String,
    /// It is empty where a session doesn't know it.
    pub tool: String,
    /// As they stand in the body.
    pub arguments: Excerpt,
}

/// A request that repeats its session's turns adds them again, since only it shows their order.
#[derive(Debug, Default)]
pub(crate) struct Dialogue {
    /// The assistant's text since the last message, call or result.
    said: Vec<Excerpt>,
    is_users_turn: bool,
    messages: Vec<UserMessage>,
    /// Only those after a message that answers something, as no other can have been agreed to.
    calls: Vec<MadeCall>,
    has_answer: bool,
    /// The ids of the results since the last message that answers something.
    result_ids: BTreeSet<String>,
}

impl Dialogue {
    /// Takes each fact in the conversation's order, and tells a user's prompt what it answers.
    pub(super) fn follow(&mut self, fact: &mut Fact) {
        match fact {
            Fact::Said(text) => {
                self.is_users_turn = false;
                self.said.push(text.clone());
            }
            Fact::Prompt(prompt) if prompt.role == Role::User => {
                if !std::mem::replace(&mut self.is_users_turn, true) {
                    self.begin_message();
                }
                if let Some(message) = self.messages.last_mut() {
                    message.parts.push(prompt.text.clone());
                    prompt.answers = Rc::clone(&message.answers);
                }
            }
            Fact::Call { id, tool, arguments } => {
                self.add_call(MadeCall { id: id.clone(), tool: tool.clone(), arguments: arguments.clone() });
            }
            Fact::Result(result) => {
                self.interrupt();
                if self.has_answer {
                    self.result_ids.insert(result.subject.call_id.clone());
                }
            }
            Fact::Prompt(_) | Fact::Tool(_) | Fact::ProviderTool(_) => {}
        }
    }

    fn begin_message(&mut self) {
        if !self.said.is_empty() {
            self.has_answer = true;
            self.result_ids.clear();
        }
        let (answers, calls_before) = (self.said.drain(..).collect(), self.calls.len());
        self.messages.push(UserMessage { answers, parts: Vec::new(), calls_before });
    }

    pub(super) fn add_call(&mut self, call: MadeCall) {
        self.interrupt();
        if self.has_answer {
            self.calls.push(call);
        }
    }

    /// What the user says next answers nothing that has been said so far.
    pub fn interrupt(&mut self) {
        self.said.clear();
        self.is_users_turn = false;
    }

    pub fn messages(&self) -> &[UserMessage] {
        &self.messages
    }

    pub fn calls(&self) -> &[MadeCall] {
        &self.calls
    }

    /// The position of the one call with this id since the user's latest answer, if it has no result yet.
    pub fn unanswered_call(&self, id: &str) -> Option<usize> {
        let start = self.messages.iter().rfind(|message| !message.answers.is_empty())?.calls_before;
        let mut found = self.calls.iter().enumerate().skip(start).filter(|(_, call)| call.id == id);
        let (position, _) = found.next()?;
        let has_result = self.result_ids.contains(id) || self.result_ids.contains("");
        (!id.is_empty() && !has_result && found.next().is_none()).then_some(position)
    }
}
