//! Finds the texts that hold a value without reading them all, so that time stays linear in the history.

use std::cell::{Cell, RefCell};
use std::hash::BuildHasher;
use std::ops::Range;

use crate::facts::normal::{Needle, words};

const BUCKETS: usize = 1 << 13;
/// A few texts are quicker to search than to index.
const UNINDEXED_SEARCHES: usize = 8;

/// Texts in searchable form, numbered as the caller's own list is.
#[derive(Debug, Default)]
pub(super) struct Index {
    text: String,
    spans: Vec<Range<usize>>,
    searches: Cell<usize>,
    buckets: RefCell<Buckets>,
}

#[derive(Debug, Default)]
struct Buckets {
    indexed: usize,
    /// By a word's hash, the texts that have it.
    texts: Vec<Vec<u32>>,
}

fn bucket(word: &str) -> usize {
    foldhash::fast::FixedState::default().hash_one(word) as usize % BUCKETS
}

impl Index {
    pub fn len(&self) -> usize {
        self.spans.len()
    }

    /// Adds one text, which `write` appends in searchable form.
    pub fn push(&mut self, write: impl FnOnce(&mut String)) {
        let start = self.text.len();
        write(&mut self.text);
        self.spans.push(start..self.text.len());
    }

    pub fn text(&self, number: usize) -> &str {
        self.spans.get(number).and_then(|span| self.text.get(span.clone())).unwrap_or_default()
    }

    /// The latest text that holds the value and that `accept` takes.
    pub fn find(&self, needle: &Needle, mut accept: impl FnMut(usize) -> bool) -> Option<usize> {
        self.searches.set(self.searches.get() + 1);
        if self.searches.get() <= UNINDEXED_SEARCHES {
            return (0..self.len()).rev().find(|&number| needle.is_in(self.text(number)) && accept(number));
        }
        self.index_new_texts();
        let buckets = self.buckets.try_borrow().ok()?;
        needle.spellings().find_map(|spelling| {
            let rarest = words(spelling)
                .filter_map(|word| buckets.texts.get(bucket(word)))
                .min_by_key(|texts| texts.len())?;
            rarest
                .iter()
                .rev()
                .map(|&number| number as usize)
                .find(|&number| needle.is_in(self.text(number)) && accept(number))
        })
    }

    fn index_new_texts(&self) {
        // In a search inside another, the outer one has indexed everything.
        let Ok(mut buckets) = self.buckets.try_borrow_mut() else { return };
        buckets.texts.resize(BUCKETS, Vec::new());
        for (number, span) in (0..).zip(&self.spans).skip(buckets.indexed) {
            for word in words(self.text.get(span.clone()).unwrap_or_default()) {
                if let Some(texts) = buckets.texts.get_mut(bucket(word))
                    && texts.last() != Some(&number)
                {
                    texts.push(number);
                }
            }
        }
        buckets.indexed = self.len();
    }
}
