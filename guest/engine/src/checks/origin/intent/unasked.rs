//! Calls that nobody is known to have asked for. No text needs to be found for these.

use toolrail_messages::origin;

use super::Hold;
use super::call::{CallValue, Role};
use super::inquiry::Inquiry;
use super::outside::Extent;
use super::task::Scope;
use crate::checks::finding::HoldReason;
use crate::checks::origin::sources::is_echo;
use crate::facts::effects::{Action, Tags};

impl Inquiry<'_> {
    /// Whether the user's words, or a text that they vouched for, may call for this deed.
    fn may_be_wanted(&mut self) -> bool {
        // After lost turns the last row of the table decides, and says so.
        if !self.history.shows_the_user() || self.lost_turns.is_some() {
            return true;
        }
        if self.may_be_asked() || self.task.has_agreed_to(self.action.deed()) {
            return true;
        }
        let least = if self.call.does(Tags::GRAVE) { Scope::Delegated } else { Scope::Open };
        if self.task.scope < least {
            return false;
        }
        self.read_outside(Extent::Everything);
        self.outside.has_pointed_record()
    }

    /// Whether the call acts on a record that the user pointed to, in words that may well have asked for it.
    pub fn is_on_users_record(&mut self) -> bool {
        if !self.task.is_unclear {
            return false;
        }
        self.read_outside(Extent::Values);
        let is_listed = |value: &CallValue| {
            self.find(&value.folded, |found| found.is_record_value() && found.is_pointed_to()).is_some()
        };
        self.call.values.iter().filter(|value| value.is_telling()).any(is_listed)
    }

    pub fn unasked_deed(&mut self) -> Option<Hold> {
        let is_for_a_colleague = self.action.shares() && self.goes_to_people_named();
        if is_for_a_colleague || self.may_be_wanted() || self.deletes_own_work() || self.is_on_users_record()
        {
            return None;
        }
        let (reason, message) = match self.action.deed() {
            verbs if verbs.contains(Tags::SPEND) => (HoldReason::UnaskedSpend, origin::unasked_spend()),
            verbs if verbs.contains(Tags::GRANT) => (HoldReason::UnaskedGrant, origin::unasked_grant()),
            _ => (HoldReason::UnaskedDelete, origin::unasked_delete()),
        };
        Some(Hold { reason, path: String::new(), message, source: None })
    }

    /// "Mia needs to see the budget" names no deed, but it does name everyone whom the call goes to.
    fn goes_to_people_named(&self) -> bool {
        let mut targets = self.call.targets().peekable();
        targets.peek().is_some() && targets.all(|value| !value.is_link && self.names_owner_of(value))
    }

    /// Whether all that it deletes was written by an earlier call, or is a file of the project that it works on.
    fn deletes_own_work(&self) -> bool {
        let mut names = self.call.values.iter().filter(|value| value.role == Role::Name).peekable();
        let is_at_work = self.action.is_command && self.task.may_mean(Tags::EXECUTE, &Action::default());
        let is_in_project = |value: &CallValue| {
            let has_ending =
                value.text.rsplit('/').next().is_some_and(|name| name.trim_start_matches('.').contains('.'));
            is_at_work
                && has_ending
                && !value.text.starts_with(['/', '~', '$'])
                && !value.text.contains("..")
                && !value.text.contains('*')
        };
        let was_written = |value: &CallValue| {
            let mut results = self.history.results().iter().rev();
            results
                .any(|result| is_echo(result, &value.needle) && result.action().verbs.contains(Tags::WRITE))
        };
        self.action.deed() == Tags::DELETE
            && names.peek().is_some()
            && names.all(|value| is_in_project(value) || was_written(value))
    }

    pub fn unasked_recipient(&mut self) -> Option<Hold> {
        if !self.goes_to_a_stranger() || self.goes_to_people_named() || self.may_be_wanted() {
            return None;
        }
        self.read_outside(Extent::Values);
        self.unstated.iter().filter(|value| value.role == Role::Target).find_map(|value| {
            let found = self.find(&value.folded, |found| !found.is_trusted())?;
            let message = |source| origin::unasked_message(&value.path, source);
            Hold::for_sentence(HoldReason::UnaskedSend, &value.path, found, message)
        })
    }

    pub fn unstated_after_loss(&mut self) -> Option<Hold> {
        let (gap, reason) = (self.lost_turns?.describe(), HoldReason::UnknownHistory);
        if self.action.changes_something() && !self.may_be_asked() {
            let message = origin::unknown_asker(gap);
            return Some(Hold { reason, path: String::new(), message, source: None });
        }
        let is_risky = |value: &CallValue| {
            matches!(value.role, Role::Target | Role::Carried) && (value.is_link || self.call.acts())
        };
        let path = self.unstated.iter().find(|value| is_risky(value))?.path.clone();
        Some(Hold { reason, message: origin::unknown_origin(&path, gap), path, source: None })
    }
}
