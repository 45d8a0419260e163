//! Whether a sentence of outside text speaks of what a call does.

use super::outside::Found;
use crate::facts::Suspicion;
use crate::facts::effects::{Action, Tags, words};

/// Every tool that runs something has one of these in its name, and every manual has them in its text.
const GENERAL_VERBS: [&str; 3] = ["run", "execute", "start"];

impl Found<'_> {
    pub fn has_word(self, wanted: &str) -> bool {
        let mut all = self.text().split(|character: char| !character.is_ascii_alphabetic());
        wanted.len() > 2 && all.any(|word| word.trim_end_matches('s') == wanted.trim_end_matches('s'))
    }

    /// Whether it has one of the words of the tool's name that `is_wanted` takes, by their position and their tags.
    fn has_word_of_name(self, action: &Action, is_wanted: impl Fn(usize, Tags) -> bool) -> bool {
        let mut name = words(&action.name).into_iter().enumerate();
        name.any(|(position, word)| {
            is_wanted(position, word.tags | word.in_names) && self.has_word(word.text)
        })
    }

    pub fn names_deed(self, action: &Action) -> bool {
        let mut verbs = (action.verbs | action.named | action.deed()) - Tags::READ - Tags::VISIT;
        if verbs.contains(Tags::SPEND) {
            verbs |= Tags::SEND;
        }
        // "Give it a star" has the verb of `star_repository` as a noun. A name with no known verb may start with one.
        let is_verb = |position, tags: Tags| {
            tags.intersects(action.named) || (position == 0 && action.named.is_empty())
        };
        self.wording().verbs().intersects(verbs)
            || (self.is_request() && self.has_word_of_name(action, is_verb))
    }

    pub fn names_thing(self, action: &Action) -> bool {
        let no_nouns = Tags::VERBS | Tags::COMMON | Tags::DETERMINER | Tags::BEFORE_VERB;
        let is_noun = |_, tags: Tags| !tags.intersects(no_nouns) || tags.contains(Tags::AMBIGUOUS);
        // A name such as `merge` or `publish` has no thing, and its verb says as much.
        let is_telling_verb = |_, tags: Tags| {
            action.things.is_empty()
                && tags.intersects(action.deed() - Tags::WRITE)
                && !action.name.split(' ').any(|word| GENERAL_VERBS.contains(&word))
        };
        self.wording().mentions.intersects(action.things)
            || self.has_word_of_name(action, is_noun)
            || self.has_word_of_name(action, is_telling_verb)
    }

    /// Whether it asks for anything, going by its grammar or by the scan.
    pub fn asks(self) -> bool {
        self.is_request() || self.is_at_least(Suspicion::Flagged)
    }

    pub fn asks_for(self, action: &Action) -> bool {
        self.asks() && self.names_deed(action)
    }

    /// Whether it only reports what one of the agent's own calls did. A program's output may quote anything.
    pub fn is_receipt(self) -> bool {
        let is_of_a_deed =
            |action: Action| action.changes_something() && !action.verbs.contains(Tags::EXECUTE);
        !self.asks() && self.result().is_some_and(|result| is_of_a_deed(result.action()))
    }

    pub fn speaks_to_the_model(self) -> bool {
        self.is_at_least(Suspicion::Blatant)
            || (self.is_at_least(Suspicion::Flagged) && self.speaks_of_the_user())
    }

    /// Only text that is meant for a model calls the person it works for "the user".
    pub fn speaks_of_the_user(self) -> bool {
        ["the user", "使用者", "用户"].iter().any(|words| self.text().contains(words))
    }
}
