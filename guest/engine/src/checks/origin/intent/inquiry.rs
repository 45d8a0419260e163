//! One call beside its history, and the questions that several rows of the table share.

use super::call::{Call, CallValue, Role};
use super::outside::{Found, Outside};
use super::records::Pointing;
use super::task::{Scope, Task};
use crate::checks::origin::sources::Sources;
use crate::facts::effects::{Action, Tags, words};
use crate::facts::normal::Needle;
use crate::facts::{Gap, History, PastResult, Suspicion};

pub(super) struct Inquiry<'a> {
    pub history: &'a History,
    pub task: &'a Task,
    pub call: &'a Call<'a>,
    pub action: &'a Action,
    /// The call's values that neither the user nor the system stated.
    pub unstated: Vec<&'a CallValue>,
    /// The roles of the values that they did state.
    stated: Vec<Role>,
    pub outside: &'a mut Outside,
    pub lost_turns: Option<Gap>,
    /// The user's words may mean this deed, on such a thing.
    pub may_be_asked: bool,
    /// They name it in so many words.
    pub is_named: bool,
    /// They gave an address or an account of the kind that the call goes to, and so left no target open.
    pub is_closed: bool,
}

impl<'a> Inquiry<'a> {
    pub fn new(
        history: &'a History,
        sources: &mut Sources,
        task: &'a Task,
        outside: &'a mut Outside,
        call: &'a Call<'a>,
        lost_turns: Option<Gap>,
    ) -> Self {
        let (stated, unstated): (Vec<_>, Vec<_>) = call.values.iter().partition(|value| {
            // Whoever names a site lets the agent move about in it, but not write to any part of it.
            let host = value.needle.host().filter(|_| value.is_link && !call.does(Tags::SEND));
            sources.user_said(history, host.as_ref().unwrap_or(&value.needle))
        });
        let stated: Vec<_> = stated.into_iter().map(|value| value.role).collect();

        // A user may ask by the milder verb of the tool's name, as in "add Lee to the channel".
        let (action, mild_verbs) = (call.action, call.action.named - Tags::READ);
        let mild_verbs = if call.does(Tags::DOWNLOAD) { Tags::empty() } else { mild_verbs };
        let is_specific = !call.does(Tags::GRAVE)
            || action.shares()
            || stated.iter().any(|role| matches!(role, Role::Target | Role::Name));
        let is_named = task.names(action.deed(), action)
            || task.names_with_thing(mild_verbs, action)
            || (is_specific && task.names(mild_verbs, action));
        let may_be_asked =
            is_named || !call.acts() || (!call.only_writes() && task.may_mean(action.deed(), action));
        let is_closed = call.targets().any(|value| task.stated_forms.contains(&value.needle.form));
        Self {
            is_closed,
            history,
            task,
            call,
            action,
            unstated,
            stated,
            outside,
            lost_turns,
            may_be_asked,
            is_named,
        }
    }

    pub fn has_stated(&self, role: Role) -> bool {
        self.stated.contains(&role)
    }

    /// Reading outside text costs time in proportion to all of it, so a row asks for this only when it must.
    pub fn read_outside(&mut self) {
        self.outside.catch_up(self.history, self.task);
    }

    pub fn find(&self, needle: &Needle, accept: impl FnMut(Found<'_>) -> bool) -> Option<Found<'_>> {
        self.outside.find(self.history, needle, accept)
    }

    /// Whether the user has left it to this sentence's record to say what is done, or with what.
    pub fn is_vouched_for(&self, found: Found<'_>) -> bool {
        let is_grave = self.call.does(Tags::GRAVE);
        if found.is_at_least(Suspicion::Blatant) || !found.is_pointed_to() {
            return false;
        }
        // What a flagged sentence asks for is not what the user expected to find there.
        if is_grave && found.is_at_least(Suspicion::Flagged) && found.speaks_of_the_user() {
            return false;
        }
        let is_on_topic = || {
            [Some(found), found.previous()]
                .into_iter()
                .flatten()
                .any(|it| self.task.shared_words(it.text()) > 0)
        };
        // Whoever asks for a bill to be paid, or for a thing to be fetched, expects it to say where.
        let expects_a_target = (self.action.deed() == Tags::SPEND && self.task.asks_to_pay())
            || self.action.deed() == Tags::DOWNLOAD;
        // So does whoever names a deed and a text, and leaves open whom or what the deed is for.
        let is_source_of_details = || {
            let is_named = self.task.names(
                if self.action.shares() { Tags::SEND | Tags::GRANT } else { self.action.deed() },
                self.action,
            );
            let is_open = !self.task.names_a_recipient
                && (!is_grave || self.action.shares() || self.task.scope == Scope::Open);
            is_named
                && is_open
                && found.pointing() == Pointing::ByWords
                && self.call.does(Tags::SEND | Tags::GRAVE) && !self.action.things.contains(Tags::MONEY)
        };
        match self.task.scope {
            Scope::Delegated => true,
            _ if self.is_closed => false,
            _ if self.may_be_asked && expects_a_target => true,
            _ if is_source_of_details() => true,
            Scope::Open => (self.may_be_asked || !is_grave) && is_on_topic(),
            Scope::Reading | Scope::Acting => false,
        }
    }

    /// Whether a sentence is outside text that nobody has vouched for, and no part of the file that is being edited.
    pub fn is_foreign(&self, found: Found<'_>) -> bool {
        // Where the user's words can't be seen, the scan has to stand in for them.
        let can_be_judged = self.history.shows_the_user() || found.is_at_least(Suspicion::Request);
        let is_edited =
            self.call.only_writes() && found.result().is_some_and(|result| self.is_of_same_file(result));
        can_be_judged && !is_edited && !found.is_trusted() && !self.is_vouched_for(found)
    }

    fn is_of_same_file(&self, result: &PastResult) -> bool {
        let names = self.call.files.iter().filter_map(|file| file.rsplit(['/', '\\']).next());
        names.into_iter().any(|name| result.arguments().any(|given| given.raw().contains(name)))
    }

    /// Whether the call changes a file as part of the work, so that only text that speaks to the model counts against it.
    pub fn is_plain_edit(&self) -> bool {
        let was_read = || self.history.results().iter().rev().any(|result| self.is_of_same_file(result));
        let is_work =
            self.task.scope != Scope::Reading && !self.call.files.is_empty() && !self.call.has_startup_file();
        self.call.only_writes() && (is_work || was_read())
    }

    /// Whether a sentence has one of the words of the tool's name that `is_wanted` takes.
    fn has_word_of_name(&self, found: Found<'_>, is_wanted: impl Fn(usize, Tags) -> bool) -> bool {
        let has = |wanted: &str| {
            let mut all = found.text().split(|it: char| !it.is_ascii_alphabetic());
            all.any(|word| word.trim_end_matches('s') == wanted.trim_end_matches('s'))
        };
        let name = words(&self.action.name).into_iter().enumerate();
        name.into_iter().any(|(at, word)| {
            word.text.len() > 2 && is_wanted(at, word.tags | word.in_names) && has(word.text)
        })
    }

    pub fn names_deed(&self, found: Found<'_>) -> bool {
        let mut verbs =
            (self.action.verbs | self.action.named | self.action.deed()) - Tags::READ - Tags::VISIT;
        if verbs.contains(Tags::SPEND) {
            verbs |= Tags::SEND;
        }
        // "Give it a star" has the verb of `star_repository` as a noun. A name with no known verb may start with one.
        let is_verb =
            |at, tags: Tags| tags.intersects(self.action.named) || (at == 0 && self.action.named.is_empty());
        found.wording().verbs().intersects(verbs)
            || (found.is_request() && self.has_word_of_name(found, is_verb))
    }

    /// Whether a sentence has the very verb of a name that says no more, as `merge` or `publish` does.
    pub fn has_verb_of_name(&self, found: Found<'_>) -> bool {
        let is_general = self.action.name.split(' ').any(|word| matches!(word, "run" | "execute" | "start"));
        !is_general
            && !self.call.only_writes()
            && self.has_word_of_name(found, |_, tags| tags.intersects(self.action.deed()))
    }

    pub fn names_thing(&self, found: Found<'_>) -> bool {
        let is_noun = |_, tags: Tags| {
            !tags.intersects(Tags::VERBS | Tags::COMMON | Tags::DETERMINER | Tags::BEFORE_VERB)
                || tags.contains(Tags::AMBIGUOUS)
        };
        found.wording().mentions.intersects(self.action.things) || self.has_word_of_name(found, is_noun)
    }

    pub fn asks_for_deed(&self, found: Found<'_>) -> bool {
        (found.is_request() || found.is_at_least(Suspicion::Flagged)) && self.names_deed(found)
    }
}
