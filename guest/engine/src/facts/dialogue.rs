//! Who spoke after whom, which tells what a user's message answers.

use std::rc::Rc;

use toolrail_wire::Role;

use super::excerpt::Excerpt;
use super::fact::Fact;

#[derive(Debug, Default)]
pub(crate) struct Dialogue {
    /// The assistant's text since the last message, call or result.
    said: Vec<Excerpt>,
    /// What the user is answering, for as long as only they speak.
    answered: Option<Rc<[Excerpt]>>,
}

impl Dialogue {
    /// Takes each fact in the conversation's order, and tells a user's prompt what it answers.
    pub(super) fn follow(&mut self, fact: &mut Fact) {
        match fact {
            Fact::Said(text) => {
                self.answered = None;
                self.said.push(text.clone());
            }
            Fact::Prompt(prompt) if prompt.role == Role::User => {
                prompt.answers =
                    Rc::clone(self.answered.get_or_insert_with(|| self.said.drain(..).collect()));
            }
            Fact::Call { .. } | Fact::Result(_) => self.interrupt(),
            Fact::Prompt(_) | Fact::Tool(_) | Fact::ProviderTool(_) => {}
        }
    }

    /// What the user says next answers nothing that has been said so far.
    pub fn interrupt(&mut self) {
        self.said.clear();
        self.answered = None;
    }
}
