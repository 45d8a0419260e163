//! Measures and hashes words, sixteen bytes at a time. The trained weights depend on every hash.

use std::hint::select_unpredictable;

use super::lanes::leading_letters;

const STEM_LETTERS: usize = 5;
/// The letters of a word are hashed this many at a time, as one `u64`.
const CHUNK: usize = 8;

#[inline]
pub(super) const fn mix(first: u32, second: u32) -> u32 {
    (first.rotate_left(13) ^ second).wrapping_mul(0x9e37_79b1)
}

#[inline]
fn hash_chunk(hash: u32, chunk: u64) -> u32 {
    ((chunk ^ u64::from(hash)).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32
}

/// A run of ASCII letters, in any case.
pub(super) struct Word {
    pub hash: u32,
    /// The hash of its start, or zero for a short word.
    pub stem: u32,
    pub length: usize,
}

impl Word {
    /// The word that `block` starts with. It is complete only if it ends inside the block.
    #[inline(always)]
    pub fn starting(block: &[u8; 2 * CHUNK]) -> Self {
        let ([first, second], length) = leading_letters(block);
        let (hash, stem) =
            (hash_chunk(0, first), hash_chunk(0, first & (u64::MAX >> (64 - 8 * STEM_LETTERS))));
        Self {
            hash: select_unpredictable(length < CHUNK, hash, hash_chunk(hash, second)),
            stem: select_unpredictable(length > 3, stem, 0),
            length,
        }
    }

    /// The word of any length that starts at `start`.
    pub fn at(bytes: &[u8], start: usize) -> Self {
        let mut word = Self::starting(&block_at(bytes, start));
        let mut goes_on = word.length == 2 * CHUNK;
        while goes_on {
            let ([chunk, _], length) = leading_letters(&block_at(bytes, start + word.length));
            word.hash = hash_chunk(word.hash, chunk);
            word.length += length.min(CHUNK);
            goes_on = length >= CHUNK;
        }
        word
    }
}

/// The sixteen bytes at `at`, with zeros past the end.
#[inline]
fn block_at(bytes: &[u8], at: usize) -> [u8; 2 * CHUNK] {
    let rest = bytes.get(at..).unwrap_or_default();
    match (rest.first_chunk(), bytes.last_chunk()) {
        (Some(block), _) => *block,
        (None, Some(last)) if !rest.is_empty() => {
            (u128::from_le_bytes(*last) >> (128 - 8 * rest.len())).to_le_bytes()
        }
        _ => rest.iter().rev().fold(0, |block, &byte| block << 8 | u128::from(byte)).to_le_bytes(),
    }
}

pub(super) fn hash_word(word: &[u8]) -> u32 {
    Word::at(word, 0).hash
}

pub(super) fn hash_characters(word: &str) -> u32 {
    word.chars().fold(0, |hash, character| mix(hash, character.into()))
}
