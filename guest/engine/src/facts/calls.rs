//! Matches each result to the call that it answers.
//!
//! A result often has only an id, and its tool's name decides whether the policy trusts it. So a result must
//! never get the name of a tool that may not have produced it.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::excerpt::Excerpt;

pub(crate) type PastCall = CallRecord<Excerpt>;

/// A call that a result may answer. `A` is the type of its arguments.
#[derive(Debug, Clone)]
pub struct CallRecord<A> {
    /// It is empty if calls to different tools share an id.
    pub tool: String,
    /// Where calls have no ids, a result may answer any call of its turn to that tool, so this has them all.
    pub arguments: Vec<A>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Id(String),
    Tool(String),
}

#[derive(Debug, Default)]
pub struct Calls<A> {
    /// The latest call with each key, and the turn in which it was made.
    latest: BTreeMap<Key, (usize, Rc<CallRecord<A>>)>,
    turn: usize,
}

impl<A: Clone> Calls<A> {
    pub fn add(&mut self, id: &str, tool: &str, arguments: A) {
        let key = if id.is_empty() { Key::Tool(tool.to_owned()) } else { Key::Id(id.to_owned()) };
        match self.latest.get_mut(&key) {
            Some((turn, sibling)) if *turn == self.turn => {
                let sibling = Rc::make_mut(sibling);
                sibling.arguments.push(arguments);
                if sibling.tool != tool {
                    sibling.tool.clear();
                }
            }
            _ => {
                let call = CallRecord { tool: tool.to_owned(), arguments: vec![arguments] };
                self.latest.insert(key, (self.turn, Rc::new(call)));
            }
        }
    }

    /// Calls that come after this are a new turn's, and may use an id again.
    pub fn end_turn(&mut self) {
        self.turn += 1;
    }

    /// The call that a result with this id and this name answers.
    pub fn find(&self, id: &str, tool: &str) -> Option<Rc<CallRecord<A>>> {
        if self.latest.is_empty() {
            return None;
        }
        let by_id = self.latest.get(&Key::Id(id.to_owned()));
        let (_, call) = by_id.or_else(|| self.latest.get(&Key::Tool(tool.to_owned())))?;
        Some(Rc::clone(call))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_gets_no_name_if_two_tools_share_its_id() {
        let mut calls = Calls::default();
        calls.add("c1", "trusted_lookup", Excerpt::default());
        calls.add("c1", "fetch_page", Excerpt::default());
        assert_eq!(calls.find("c1", "").unwrap().tool, "");
    }

    #[test]
    fn a_later_turn_may_use_an_id_again() {
        let mut calls = Calls::default();
        calls.add("c1", "trusted_lookup", Excerpt::default());
        calls.end_turn();
        calls.add("c1", "fetch_page", Excerpt::default());
        assert_eq!(calls.find("c1", "").unwrap().tool, "fetch_page");
    }
}
