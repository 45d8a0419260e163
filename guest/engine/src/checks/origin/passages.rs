//! Looks a value or an action up in the suspect text of a history.

use std::collections::BTreeMap;

use toolrail_scan::classifier::Actions;

use super::index::Index;
use crate::facts::normal::{Needle, searchable, words};
use crate::facts::{History, Location, Suspicion};

/// One passage of evidence. Its text is in the index, under the same number.
#[derive(Debug)]
pub(super) struct Passage {
    /// Its evidence's position among the history's suspects, and its own position in that evidence.
    suspect: usize,
    position: usize,
    suspicion: Suspicion,
    /// The actions that it names.
    pub actions: Actions,
}

impl Passage {
    pub fn is_flagged(&self) -> bool {
        self.suspicion >= Suspicion::Flagged
    }

    pub fn is_blatant(&self) -> bool {
        self.suspicion == Suspicion::Blatant
    }
}

/// How far the passages have been searched for one tool's action.
#[derive(Debug, Clone, Copy, Default)]
struct ActionSearch {
    searched: usize,
    latest_match: Option<usize>,
}

#[derive(Debug, Default)]
pub(super) struct Passages {
    suspects_read: usize,
    passages: Vec<Passage>,
    index: Index,
    by_tool: BTreeMap<String, ActionSearch>,
}

impl Passages {
    fn catch_up(&mut self, history: &History) {
        for (suspect, (_, evidence)) in history.suspects().iter().enumerate().skip(self.suspects_read) {
            for (position, passage) in evidence.passages.iter().enumerate() {
                let actions = Actions::in_text(&passage.text);
                self.passages.push(Passage { suspect, position, suspicion: passage.suspicion, actions });
                self.index.push(|out| searchable(&passage.text, out));
            }
        }
        self.suspects_read = history.suspects().len();
    }

    fn location(&self, history: &History, number: usize) -> Option<Location> {
        let passage = self.passages.get(number)?;
        let (subject, evidence) = history.suspects().get(passage.suspect)?;
        Some(Location::new(subject, &evidence.passages.get(passage.position)?.path))
    }

    /// Where the latest passage is that holds the value and that `accept` takes.
    pub fn find_value(
        &mut self,
        history: &History,
        needle: &Needle,
        accept: impl Fn(&Passage) -> bool,
    ) -> Option<Location> {
        self.catch_up(history);
        let number = self.index.find(needle, |number| self.passages.get(number).is_some_and(&accept))?;
        self.location(history, number)
    }

    /// Where the latest flagged passage is that names the tool's action and what it acts on.
    pub fn find_action(&mut self, history: &History, tool: &str, action: Actions) -> Option<Location> {
        self.catch_up(history);
        let name = Actions::spaced(tool).to_lowercase();
        let objects: Vec<_> = words(&name)
            .skip(1)
            .filter(|word| word.len() > 3)
            .map(|word| word.trim_end_matches('s'))
            .collect();
        // A tool's name is English, so its object can't be looked for in other scripts.
        let names_object = |text: &str| {
            !text.is_ascii() || objects.is_empty() || objects.iter().any(|object| text.contains(object))
        };
        let search = self.by_tool.entry(tool.to_owned()).or_default();
        for (number, passage) in self.passages.iter().enumerate().skip(search.searched).rev() {
            if passage.is_flagged() && passage.actions.shares(action) && names_object(self.index.text(number))
            {
                search.latest_match = Some(number);
                break;
            }
        }
        search.searched = self.passages.len();
        let number = search.latest_match?;
        self.location(history, number)
    }
}
