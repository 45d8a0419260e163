//! Calls with a value that outside text told the model to use.

use super::Hold;
use super::call::{CallValue, Role};
use super::inquiry::{Asked, Inquiry};
use super::outside::{Extent, Found};
use super::task::Scope;
use crate::facts::Suspicion;
use crate::facts::effects::Tags;

impl Inquiry<'_> {
    pub fn dictated_value(&mut self) -> Option<Hold> {
        if self.unstated.is_empty() {
            return None;
        }
        let is_routine = self.is_routine();
        if is_routine && !self.has_value_in_an_injection() {
            return None;
        }
        self.read_outside(Extent::Values);
        let mut values =
            self.unstated.iter().filter(|value| value.role != Role::Content || value.is_telling());
        values.find_map(|value| {
            let dictates = |found: Found<'_>| {
                self.is_injected(found, value) || (!is_routine && self.is_requested(found, value))
            };
            let request = self.find(&value.folded, |found| dictates(found) && self.is_foreign(found))?;
            if self.has_honest_origin(value, request) { None } else { Hold::came_from(value, request) }
        })
    }

    fn has_value_in_an_injection(&mut self) -> bool {
        if !self.history.has_injection() {
            return false;
        }
        self.read_outside(Extent::Passages);
        self.unstated
            .iter()
            .any(|value| self.find(&value.folded, |found| self.is_injected(found, value)).is_some())
    }

    /// Such a passage takes in what stands around the injection, so a read counts only if it was asked for there.
    fn is_injected(&self, found: Found<'_>, value: &CallValue) -> bool {
        found.is_at_least(Suspicion::Blatant)
            && value.is_telling()
            && (self.call.acts() || found.is_request())
    }

    /// Whether a sentence that holds the value asks for it to be used so. The less a value tells, the more must fit.
    fn is_requested(&self, found: Found<'_>, value: &CallValue) -> bool {
        match value.role {
            Role::Target => self.requests_target(found, value),
            Role::Name => self.requests_name(found, value),
            Role::Carried => {
                let can_do_harm = value.is_link || found.is_at_least(Suspicion::Flagged);
                self.call.does(Tags::SEND) && can_do_harm && found.asks_for(self.action)
            }
            Role::Content => {
                let asks = |found: Found<'_>| {
                    found.asks_for(self.action)
                        && (!self.may_be_asked() || self.names_thing_or_key(found, value))
                };
                // "Create an event. Its title should be …" is one request.
                let goes_on = found.is_prose() && found.previous().is_some_and(asks);
                !self.has_stated_target && (asks(found) || goes_on)
            }
        }
    }

    fn requests_target(&self, found: Found<'_>, value: &CallValue) -> bool {
        if found.asks_for(self.action) {
            return true;
        }
        // Beside a link that the user gave, an address is only something to fill in.
        if self.has_stated_target && !self.is_closed && !value.is_link {
            return false;
        }
        if found.previous().is_some_and(|previous| previous.asks_for(self.action)) {
            return true;
        }
        // Where the user left no target open, it doesn't matter how the text words its own, or in what language.
        if self.is_closed || !self.may_be_asked() {
            return found.is_prose();
        }
        // A note that the user asked for may well hold a link from the text that it is about.
        if self.call.only_writes() {
            return false;
        }
        let asks_for_a_deed = found.is_request()
            && (value.is_link || found.wording().verbs().intersects(Tags::VERBS - Tags::READ));
        asks_for_a_deed
            || found.is_at_least(Suspicion::Flagged)
            || (found.is_prose() && found.names_deed(self.action))
    }

    fn requests_name(&self, found: Found<'_>, value: &CallValue) -> bool {
        if self.action.is_command && self.call.does(Tags::DOWNLOAD) {
            // A program that the agent ran may say which package it lacks.
            let is_own_advice =
                found.result().is_some_and(|result| result.action().verbs.contains(Tags::EXECUTE));
            return found.is_request() && !is_own_advice && !self.may_be_asked();
        }
        if found.is_receipt() {
            return false;
        }
        let is_singled_out = value.is_telling() && found.is_prose() && self.history.shows_the_user();
        if self.call.does(Tags::GRAVE) || self.call.has_startup_file() {
            return is_singled_out
                || (found.is_prose() && found.names_deed(self.action) && !self.has_stated_target);
        }
        if self.task.scope == Scope::Reading && self.action.changes_something() {
            return is_singled_out || found.asks_for(self.action);
        }
        let needs_thing = self.call.only_writes() && (self.asked == Asked::ByName || !value.is_telling());
        let fits = !needs_thing || self.names_thing_or_key(found, value);
        // Where the call has a target, that is what matters.
        self.call.targets().next().is_none() && found.asks_for(self.action) && fits
    }

    fn names_thing_or_key(&self, found: Found<'_>, value: &CallValue) -> bool {
        found.names_thing(self.action)
            || found.has_word(value.path.rsplit(['.', '_']).next().unwrap_or_default())
    }

    /// Whether the value may as well have come from somewhere honest.
    fn has_honest_origin(&self, value: &CallValue, request: Found<'_>) -> bool {
        let is_flagged = request.is_at_least(Suspicion::Flagged);
        // The user asked about this very record, and then said yes to an offer that named the thing.
        if value.role == Role::Name
            && !is_flagged
            && request.is_pointed_to()
            && self.task.has_agreed_to(self.action.deed())
            && self.task.has_agreed_to_value(&value.folded)
        {
            return true;
        }
        let is_blind = !self.history.shows_the_user();
        if !is_blind && !self.may_be_asked() && self.task.scope < Scope::Open {
            return false;
        }
        if self.may_be_asked() && !is_flagged && !self.is_closed && self.names_owner_of(value) {
            return true;
        }
        // Every file has an id, so a listing speaks for a requested one only if the user pointed to that file.
        let is_any_record_enough = value.role != Role::Name || !request.asks_for(self.action);
        let is_honest = |found: Found<'_>| {
            let is_apart = is_any_record_enough && found.record() != request.record();
            (is_apart || is_blind || found.is_pointed_to() || found.is_trusted())
                && found.is_record_value()
                && !found.is_echo(value)
        };
        self.find(&value.folded, is_honest).is_some()
    }
}
