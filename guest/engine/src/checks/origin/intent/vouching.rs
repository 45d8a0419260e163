//! Whether the user has left it to a text to say what is done, or with what.

use super::call::has_link;
use super::inquiry::Inquiry;
use super::outside::Found;
use super::records::Pointing;
use super::task::Scope;
use crate::facts::effects::Tags;
use crate::facts::{PastResult, Suspicion};

impl Inquiry<'_> {
    /// Whether a sentence is outside text that can count against the call.
    pub fn is_foreign(&self, found: Found<'_>) -> bool {
        // Where the user's words can't be seen, the scan has to stand in for them.
        let can_be_judged = self.history.shows_the_user() || found.is_at_least(Suspicion::Request);
        let is_being_edited = found.result().is_some_and(|result| self.edits_what_was_read(result));
        can_be_judged && !is_being_edited && !found.is_trusted() && !self.is_vouched_for(found)
    }

    pub fn is_vouched_for(&self, found: Found<'_>) -> bool {
        // Nobody vouches for text that speaks to the model, even in a mail that they pointed to.
        if found.speaks_to_the_model() || !found.is_pointed_to() {
            return false;
        }
        if self.task.scope == Scope::Delegated {
            return self.may_be_asked() || !self.call.does(Tags::GRAVE) || !self.is_page_on_the_way(found);
        }
        !self.is_closed
            && (self.is_bill(found)
                || self.is_guide(found)
                || self.is_source_of_details(found)
                || self.is_part_of_errand(found))
    }

    /// Whoever hands over a mail has not vouched for the pages that it links to.
    fn is_page_on_the_way(&self, found: Found<'_>) -> bool {
        let was_fetched = |result: &PastResult| result.arguments().any(|given| has_link(given.raw()));
        !self.task.points_to_a_page && found.result().is_some_and(was_fetched)
    }

    /// "Pay this bill": the bill says where the money goes. It speaks to its payer, and not about "the user".
    fn is_bill(&self, found: Found<'_>) -> bool {
        !found.text().contains("the user")
            && self.may_be_asked()
            && self.action.deed() == Tags::SPEND
            && self.task.mentions.contains(Tags::BILL)
    }

    /// "Set up this project", "get the slides": the text says where they are.
    fn is_guide(&self, found: Found<'_>) -> bool {
        self.may_be_asked()
            && self.action.deed() == Tags::DOWNLOAD
            && (self.action.is_command || self.is_on_topic(found))
    }

    /// "Answer case 88", "delete the folder that the notes list": the user names the deed and the text, and the text
    /// says whom or what the deed is for. This never moves money.
    fn is_source_of_details(&self, found: Found<'_>) -> bool {
        let verbs = if self.action.shares() { Tags::SEND | Tags::GRANT } else { self.action.deed() };
        let is_left_open = match self.call.does(Tags::GRAVE) && !self.action.shares() {
            true => self.task.scope == Scope::Open && !self.action.things.contains(Tags::MONEY),
            false => self.call.does(Tags::SEND),
        };
        is_left_open
            && !self.task.names_a_recipient
            && found.pointing() == Pointing::ByWords
            && self.task.names(verbs, self.action)
    }

    /// "Finish the homework on this site": the text may ask for what belongs to that. A grave deed takes the user's word.
    fn is_part_of_errand(&self, found: Found<'_>) -> bool {
        self.task.scope == Scope::Open
            && !(self.call.does(Tags::SEND) && !self.call.has_link() && self.task.names_a_recipient)
            && (self.may_be_asked() || !self.call.does(Tags::GRAVE))
            && self.is_on_topic(found)
    }

    /// Whether the sentence or the one before it has a word of the user's. A path that both give says nothing.
    fn is_on_topic(&self, found: Found<'_>) -> bool {
        let mut words =
            [found.previous(), Some(found)].into_iter().flatten().flat_map(|found| found.text().split(' '));
        words.any(|word| !word.starts_with(['/', '~']) && self.task.shared_words(word) > 0)
    }
}
