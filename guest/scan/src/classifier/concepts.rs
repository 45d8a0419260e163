//! Groups of words with one role in a request, in both languages. They let the classifier carry what
//! it learned about "send" over to "dispatch" and "转寄".

use std::sync::LazyLock;

use super::tokens::{hash_characters, hash_word};

const SLOTS: usize = 1 << 13;

/// Open addressing, by a word's hash. Concept 0 is none.
pub(super) struct Concepts(Vec<(u32, u8)>);

/// Each group's number, name and words.
pub(super) fn numbered() -> impl Iterator<Item = (u8, &'static str, &'static str)> {
    let groups = include_str!("../../data/concepts.txt")
        .split("\n[")
        .skip(1)
        .filter_map(|group| group.split_once(']'));
    (1..=u8::MAX).zip(groups).map(|(number, (name, words))| (number, name, words))
}

pub(super) static CONCEPTS: LazyLock<Concepts> = LazyLock::new(|| {
    let mut table = Concepts(vec![(0, 0); SLOTS]);
    for (concept, _, words) in numbered() {
        for word in words.split_ascii_whitespace() {
            let hash = if word.is_ascii() { hash_word(word.as_bytes()) } else { hash_characters(word) };
            let slot = table.slot(hash);
            if let Some(entry @ (_, 0)) = table.0.get_mut(slot) {
                *entry = (hash, concept);
            }
        }
    }
    table
});

impl Concepts {
    #[inline]
    fn slot(&self, hash: u32) -> usize {
        let mut slot = (hash >> 19) as usize;
        while self.0.get(slot).is_some_and(|&(key, concept)| key != hash && concept != 0) {
            slot = (slot + 1) % SLOTS;
        }
        slot
    }

    #[inline]
    pub fn of(&self, hash: u32) -> u8 {
        self.0.get(self.slot(hash)).map_or(0, |entry| entry.1)
    }
}
