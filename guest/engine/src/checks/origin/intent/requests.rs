//! Remembers which sentences ask for a tool's deed, so that a long run doesn't read all of them again for each call.

use std::collections::BTreeMap;

use super::outside::{Found, Outside};
use crate::facts::History;
use crate::facts::effects::Action;

#[derive(Debug, Default)]
struct OfDeed {
    sentences_read: usize,
    numbers: Vec<usize>,
}

/// By all that [`Found::asks_for`] reads of an action: its name and its verbs.
#[derive(Debug, Default)]
pub(super) struct Requests(BTreeMap<(String, [u64; 2]), OfDeed>);

impl Requests {
    /// The numbers of the sentences that ask for the action, in their order.
    pub fn of(&mut self, action: &Action, outside: &Outside, history: &History) -> Vec<usize> {
        let key = (action.name.clone(), [action.verbs.bits(), action.named.bits()]);
        let known = self.0.entry(key).or_default();
        let asks = |found: Found<'_>| found.asks_for(action);
        let unread = known.sentences_read..outside.len();
        known.numbers.extend(unread.filter(|&number| outside.get(history, number).is_some_and(asks)));
        known.sentences_read = outside.len();
        known.numbers.clone()
    }
}
