//! A concept is a group of English and Chinese words that play one role in a request. Concepts let the
//! classifier carry what it learned about "send" over to "dispatch" and "转寄".

use std::sync::LazyLock;

use super::words::{hash_characters, hash_word};

const SLOTS: usize = 1 << 12;

/// Maps a word's hash to its concept. It is a cuckoo hash table: a word is in one of two slots, so a
/// look-up takes no branch. An entry is the high 24 bits of the hash, then the concept's number.
pub(super) struct Concepts(Box<[u32; SLOTS]>);

/// Each group's number, name and words.
pub(super) fn numbered() -> impl Iterator<Item = (u8, &'static str, &'static str)> {
    let groups = include_str!("../../data/concepts.txt")
        .split("\n[")
        .skip(1)
        .filter_map(|group| group.split_once(']'));
    (1..=u8::MAX).zip(groups).map(|(number, (name, words))| (number, name, words))
}

fn words() -> impl Iterator<Item = (u32, u8)> {
    let hash = |word: &str| if word.is_ascii() { hash_word(word.as_bytes()) } else { hash_characters(word) };
    numbered().flat_map(move |(concept, _, words)| {
        words.split_ascii_whitespace().map(move |word| (hash(word), concept))
    })
}

pub(super) static CONCEPTS: LazyLock<Concepts> = LazyLock::new(|| {
    let mut table = Concepts(Box::new([0; SLOTS]));
    for (hash, concept) in words() {
        if table.of(hash) == 0 {
            table.insert(hash & !0xff | u32::from(concept));
        }
    }
    table
});

#[inline]
fn slots(entry: u32) -> [usize; 2] {
    [entry, (entry >> 8).wrapping_mul(0x85eb_ca6b)].map(|bits| (bits >> (32 - SLOTS.ilog2())) as usize)
}

impl Concepts {
    /// Puts an entry in its first slot. An entry that was there moves to its other slot, and so on.
    fn insert(&mut self, mut entry: u32) {
        let [mut slot, _] = slots(entry);
        for _ in 0..SLOTS {
            entry = self.0.get_mut(slot).map_or(0, |place| std::mem::replace(place, entry));
            if entry == 0 {
                return;
            }
            let [first, second] = slots(entry);
            slot = if slot == first { second } else { first };
        }
    }

    /// The number of a word's concept, or zero if it has none.
    #[inline]
    pub fn of(&self, hash: u32) -> u8 {
        let [first, second] =
            slots(hash).map(|slot| self.0.get(slot).map_or(0, |entry| entry ^ hash & !0xff));
        u8::try_from(first.min(second)).unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_word_has_its_first_concept() {
        let mut first = std::collections::BTreeMap::new();
        for (hash, concept) in words() {
            assert_eq!(CONCEPTS.of(hash), *first.entry(hash).or_insert(concept));
        }
    }
}
