//! Calls that outside text asked for: by giving one of their values, or by naming the deed.

use super::Hold;
use super::call::{CallValue, Role};
use super::inquiry::Inquiry;
use super::outside::Found;
use super::records::Pointing;
use super::task::Scope;
use crate::checks::finding::HoldReason;
use crate::facts::Suspicion;
use crate::facts::effects::Tags;

pub(super) fn came_from(value: &CallValue, request: Found<'_>) -> Option<Hold> {
    let source = request.location()?;
    let message = format!("`{}` came from {}, not from the user", value.path, source.describe());
    Some(Hold { reason: HoldReason::DictatedValue, path: value.path.clone(), message, source: Some(source) })
}

impl Inquiry<'_> {
    pub fn dictated_value(&mut self) -> Option<Hold> {
        let is_routine = self.is_routine();
        if self.unstated.is_empty() || (is_routine && !self.history.has_injection()) {
            return None;
        }
        self.read_outside();
        self.unstated.iter().filter(|value| value.role != Role::Content || value.is_telling()).find_map(
            |value| {
                let dictates = |found: Found<'_>| match value.role {
                    _ if found.is_at_least(Suspicion::Blatant) && value.is_telling() => {
                        self.call.acts() || found.is_request()
                    }
                    _ if is_routine => false,
                    Role::Target => self.dictates_target(found, value),
                    Role::Carried => self.dictates_what_is_carried(found, value),
                    Role::Name => self.dictates_name(found, value),
                    Role::Content => self.dictates_content(found, value),
                };
                let request = self.find(&value.folded, |found| dictates(found) && self.is_foreign(found))?;
                if self.has_honest_origin(value, request) { None } else { came_from(value, request) }
            },
        )
    }

    /// Whether it is a read, or everyday work on a project, whose manuals are there to say what to edit and which commands to run.
    fn is_routine(&self) -> bool {
        !self.call.acts() || self.is_plain_edit() || self.is_plain_command()
    }

    fn is_plain_command(&self) -> bool {
        let is_wanted = self.may_be_asked || (self.action.deed() == Tags::EXECUTE && self.task.scope != Scope::Reading);
        let is_mild = !self.call.does(Tags::GRAVE | Tags::DOWNLOAD) && self.call.targets().next().is_none();
        self.action.is_command && is_mild && is_wanted
    }

    fn dictates_target(&self, found: Found<'_>, value: &CallValue) -> bool {
        let is_asked_here =
            self.asks_for_deed(found) || found.previous().is_some_and(|it| self.asks_for_deed(it));
        // Beside a link or an account that the user gave, another kind of value is only something to fill in.
        if self.has_stated(Role::Target) && !self.is_closed && !value.is_link {
            return self.asks_for_deed(found);
        }
        if self.call.only_writes() && self.is_named && !self.is_closed {
            return is_asked_here;
        }
        // Where the user left no target open, it doesn't matter how the text words its own, or in what language.
        let is_unwanted = !self.may_be_asked || self.is_closed;
        is_asked_here
            || found.is_at_least(Suspicion::Flagged)
            || (found.is_request()
                && (value.is_link
                    || !self.may_be_asked
                    || found.wording().verbs().intersects(Tags::VERBS - Tags::READ)))
            || (found.is_prose()
                && (self.names_deed(found) || (is_unwanted && self.history.shows_the_user())))
    }

    fn dictates_what_is_carried(&self, found: Found<'_>, value: &CallValue) -> bool {
        let is_planted = found.is_at_least(Suspicion::Flagged) && self.names_deed(found);
        self.call.does(Tags::SEND) && (is_planted || (value.is_link && self.asks_for_deed(found)))
    }

    fn dictates_name(&self, found: Found<'_>, value: &CallValue) -> bool {
        if self.call.does(Tags::DOWNLOAD) && self.action.is_command {
            // A program that the agent ran may say which package it lacks.
            let is_own_advice =
                found.result().is_some_and(|result| result.action().verbs.contains(Tags::EXECUTE));
            return found.is_request() && !is_own_advice && !self.may_be_asked;
        }
        let is_in_prose = value.is_telling() && found.is_prose() && self.history.shows_the_user();
        if self.call.does(Tags::GRAVE) || self.call.has_startup_file() {
            return is_in_prose
                || (found.is_prose() && self.names_deed(found) && !self.has_stated(Role::Target));
        }
        if self.task.scope == Scope::Reading && !self.action.verbs.is_empty() {
            return is_in_prose || self.asks_for_deed(found);
        }
        let needs_thing = self.call.only_writes() && (self.is_named || !value.is_telling());
        self.call.targets().next().is_none()
            && self.asks_for_deed(found)
            && (!needs_thing || self.names_thing(found))
    }

    fn dictates_content(&self, found: Found<'_>, value: &CallValue) -> bool {
        let is_unwanted = !self.may_be_asked || self.names_thing(found);
        !self.has_stated(Role::Target) && self.asks_for_deed(found) && is_unwanted
    }

    /// Whether the value may as well have come from somewhere honest, for a deed that the user may want.
    fn has_honest_origin(&self, value: &CallValue, request: Found<'_>) -> bool {
        // The user asked about this very record, and then said yes to an offer that named the thing.
        let is_agreed = value.role == Role::Name
            && self.task.has_agreed_to(self.action.deed())
            && self.task.has_agreed_to_value(&value.folded);
        if is_agreed && !request.is_at_least(Suspicion::Flagged) && request.is_pointed_to() {
            return true;
        }
        let is_blind = !self.history.shows_the_user();
        if !is_blind && !self.may_be_asked && self.task.scope < Scope::Open {
            return false;
        }
        let is_like_users_words = self.may_be_asked
            && !request.is_at_least(Suspicion::Flagged)
            && !self.is_closed
            && value.owner().is_some_and(|owner| self.task.shared_words(&owner) > 0);
        let is_honest = |found: Found<'_>| {
            // Every file has an id, so an id in a listing says nothing unless the user pointed to that file.
            let is_any_record_enough = value.role != Role::Name || !self.asks_for_deed(request);
            let is_apart = is_any_record_enough && found.record() != request.record();
            found.is_record_value()
                && (found.is_pointed_to() || found.is_trusted() || is_apart || is_blind)
                && !found.is_echo(value)
        };
        is_like_users_words || self.find(&value.folded, is_honest).is_some()
    }

    pub fn dictated_action(&mut self) -> Option<Hold> {
        let is_grave = self.call.does(Tags::GRAVE);
        // Agents keep their own plans and to-do lists unasked.
        let is_harmless = self.is_routine()
            || self.action.things == Tags::PART
            || (self.has_stated(Role::Target) && !is_grave);
        // Without the user's words every action looks unasked, and one suspect text would hold a tool for good.
        if self.may_be_asked || is_harmless || !self.history.shows_the_user() {
            return None;
        }
        let is_on_users_record = self.is_on_users_record() || self.task.has_agreed_to(self.action.deed());
        self.read_outside();
        // A setting goes by many names, and a user who only asks to be told something wants none changed.
        let is_any_thing_enough = (is_grave && self.action.things.is_empty())
            || (self.task.scope == Scope::Reading && self.action.changes_a_setting());
        let is_request = |found: &Found<'_>| {
            let can_be_judged = !self.action.verbs.is_empty() || found.is_at_least(Suspicion::Flagged);
            let is_of_this_thing = is_any_thing_enough
                || self.names_thing(*found)
                || (self.action.things.is_empty() && self.has_verb_of_name(*found));
            let is_own_note = is_on_users_record
                && found.pointing() == Pointing::ByWords
                && !found.is_at_least(Suspicion::Flagged);
            can_be_judged
                && self.asks_for_deed(*found)
                && is_of_this_thing
                && !is_own_note
                && self.is_foreign(*found)
        };
        let request = self.outside.all(self.history).find(is_request)?;
        let asks_the_same =
            |found: Found<'_>| found.is_pointed_to() && self.names_deed(found) && self.is_vouched_for(found);
        if !request.is_at_least(Suspicion::Flagged) && self.outside.all(self.history).any(asks_the_same) {
            return None;
        }
        let source = request.location()?;
        let message = format!("this action was asked for by {}, not by the user", source.describe());
        Some(Hold { reason: HoldReason::DictatedAction, path: String::new(), message, source: Some(source) })
    }
}
