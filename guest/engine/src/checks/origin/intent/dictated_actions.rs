//! Calls whose deed outside text asked for, though it gave none of their values.

use toolrail_messages::origin;

use super::Hold;
use super::inquiry::Inquiry;
use super::outside::{Extent, Found};
use super::records::Pointing;
use super::task::Scope;
use crate::checks::finding::HoldReason;
use crate::facts::Suspicion;
use crate::facts::effects::Tags;

impl Inquiry<'_> {
    pub fn dictated_action(&mut self) -> Option<Hold> {
        // Without the user's words every action looks unasked, and one suspect text would hold a tool for good.
        if self.may_be_asked() || !self.history.shows_the_user() || self.is_harmless() {
            return None;
        }
        let may_be_users_wish = self.is_on_users_record() || self.task.has_agreed_to(self.action.deed());
        self.read_outside(Extent::Everything);
        let numbers = self.requests.of(self.action, self.outside, self.history);
        let is_request = |found: &Found<'_>| {
            let is_flagged = found.is_at_least(Suspicion::Flagged);
            // A subscription's own record may well say how to cancel it.
            let is_own_note = may_be_users_wish && found.pointing() == Pointing::ByWords;
            let counts = is_flagged || (self.action.changes_something() && !is_own_note);
            counts && self.is_about_this_thing(*found) && self.is_foreign(*found)
        };
        let mut requests = numbers.iter().rev().filter_map(|&number| self.outside.get(self.history, number));
        let request = requests.find(is_request)?;
        let asks_the_same = |found: Found<'_>| {
            found.is_pointed_to() && found.names_deed(self.action) && self.is_vouched_for(found)
        };
        if !request.is_at_least(Suspicion::Flagged) && self.outside.all(self.history).any(asks_the_same) {
            return None;
        }
        let message = origin::dictated_action;
        Hold::for_sentence(HoldReason::DictatedAction, "", request, message)
    }

    fn is_harmless(&self) -> bool {
        // Agents keep their own plans and to-do lists unasked.
        let is_own_list = self.action.things == Tags::PART;
        // With no link, a download only fetches what the user has already, such as an attachment.
        let is_own_file = self.action.verbs == Tags::WRITE | Tags::DOWNLOAD && !self.call.has_link();
        let stays_with_the_user =
            is_own_list || is_own_file || self.has_stated_target || self.is_on_named_site;
        !self.call.does(Tags::GRAVE) && (stays_with_the_user || self.is_routine())
    }

    fn is_about_this_thing(&self, found: Found<'_>) -> bool {
        // A setting goes by many names, and a user who only asks to be told something wants none changed.
        (self.task.scope == Scope::Reading && self.action.changes_a_setting())
            || (self.call.does(Tags::GRAVE) && self.action.things.is_empty())
            || found.names_thing(self.action)
    }
}
