//! Finds many short keywords in one pass, without regard to ASCII case. A rule's regular expression
//! runs only where one of its keywords triggers it.
//!
//! `aho-corasick` has no vector search for WebAssembly, and each step of its automaton depends on the
//! memory load of the step before. Here each window of four bytes is hashed and looked up
//! independently of the others, which takes a quarter of the time.

use std::array::from_fn;
use std::ops::Range;

use memchr::memmem::Finder;

const SLOTS: usize = 1 << 14;

struct Word {
    bytes: &'static [u8],
    rule: usize,
    /// The number of the next word in the same slot, or zero.
    next: u8,
}

pub(crate) struct Triggers {
    /// Maps the hash of a word's last four bytes to the word's number. Numbers start at one; zero is an empty slot.
    slots: Box<[u8; SLOTS]>,
    words: Vec<Word>,
    /// Words of under four bytes. They match only in the case in which they are written.
    short: Vec<(Finder<'static>, usize)>,
}

#[inline]
fn slot(ending: &[u8; 4]) -> usize {
    ((u32::from_le_bytes(*ending) | 0x2020_2020).wrapping_mul(0x9e37_79b1) >> (32 - SLOTS.ilog2())) as usize
}

impl Triggers {
    pub const MOST_WORDS: usize = u8::MAX as usize;

    /// Takes up to [`Self::MOST_WORDS`] words, each with the number of its rule.
    pub fn new(words: impl Iterator<Item = (&'static str, usize)>) -> Self {
        let mut triggers = Self { slots: Box::new([0; SLOTS]), words: Vec::new(), short: Vec::new() };
        for (word, rule) in words {
            let bytes = word.as_bytes();
            match bytes.last_chunk().and_then(|ending| triggers.slots.get_mut(slot(ending))) {
                Some(first) => {
                    triggers.words.push(Word { bytes, rule, next: *first });
                    *first = triggers.words.len() as u8;
                }
                None => triggers.short.push((Finder::new(bytes), rule)),
            }
        }
        triggers
    }

    /// Reports each occurrence and its rule: those of short words first, then the others in order.
    pub fn find(&self, text: &[u8], found: &mut dyn FnMut(Range<usize>, usize)) {
        for (finder, rule) in &self.short {
            for at in finder.find_iter(text) {
                found(at..at + finder.needle().len(), *rule);
            }
        }
        let first_at = |ending: &[u8; 4]| self.slots.get(slot(ending)).copied().unwrap_or(0);
        let mut rest = text;
        // Eleven bytes hold eight windows. Nearly always none ends a word, and one branch skips them all.
        while let Some(eight) = rest.first_chunk::<11>() {
            let numbers: [u8; 8] =
                from_fn(|at| eight.get(at..).and_then(<[u8]>::first_chunk).map_or(0, first_at));
            if numbers.iter().fold(0, |any, number| any | number) != 0 {
                self.confirm_each(text, text.len() - rest.len(), u64::from_le_bytes(numbers), found);
            }
            rest = rest.get(8..).unwrap_or_default();
        }
        let numbers =
            rest.array_windows().rev().fold(0, |numbers, ending| numbers << 8 | u64::from(first_at(ending)));
        self.confirm_each(text, text.len() - rest.len(), numbers, found);
    }

    /// `numbers` has a byte for each of the eight windows from `start` on.
    #[inline(never)]
    fn confirm_each(
        &self,
        text: &[u8],
        start: usize,
        mut numbers: u64,
        found: &mut dyn FnMut(Range<usize>, usize),
    ) {
        while numbers != 0 {
            let offset = numbers.trailing_zeros() as usize / 8;
            self.confirm(
                text.get(..start + offset + 4).unwrap_or_default(),
                (numbers >> (8 * offset)) as u8,
                found,
            );
            numbers &= !(0xff << (8 * offset));
        }
    }

    /// Reports the words that `text` ends with, from word `number` on.
    #[inline]
    fn confirm(&self, text: &[u8], mut number: u8, found: &mut dyn FnMut(Range<usize>, usize)) {
        while let Some(word) = self.words.get(usize::from(number).wrapping_sub(1)) {
            let start = text.len().saturating_sub(word.bytes.len());
            if text.get(start..).is_some_and(|tail| tail.eq_ignore_ascii_case(word.bytes)) {
                found(start..text.len(), word.rule);
            }
            number = word.next;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_every_word_at_every_offset() {
        let triggers = Triggers::new([("attention", 0), ("mention", 1), ("<|", 2), ("忽略", 3)].into_iter());
        for (word, rule) in [("ATTENTION", 0), ("Mention", 1), ("<|", 2), ("忽略", 3)] {
            for (before, after) in (0..20).flat_map(|before| (0..20).map(move |after| (before, after))) {
                let text = format!("{}{word}{}", "x".repeat(before), "y".repeat(after));
                let mut all = Vec::new();
                triggers.find(text.as_bytes(), &mut |range, rule| all.push((range, rule)));
                assert_eq!(all, [(before..before + word.len(), rule)]);
            }
        }
    }
}
