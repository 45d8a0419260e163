//! Looks up what a character folds to.
//!
//! Unicode's own tables take microseconds for each character, so `build/characters.rs` asks them about every
//! character once.

use super::layout::{IS_ALPHANUMERIC, IS_TEXT, LENGTH_BITS, PAGE_CHARACTERS, VALUE};

/// For each page of characters, the number of its page of entries, as two little-endian bytes.
static PAGES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/pages.bin"));
static ENTRIES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/entries.bin"));
static TEXT: &str = include_str!(concat!(env!("OUT_DIR"), "/folded.txt"));

#[inline]
fn entry(character: char) -> u32 {
    let code = character as usize;
    let page = PAGES.as_chunks().0.get(code / PAGE_CHARACTERS).map_or(0, |page| u16::from_le_bytes(*page));
    let at = usize::from(page) * PAGE_CHARACTERS + code % PAGE_CHARACTERS;
    ENTRIES.as_chunks().0.get(at).map_or(0, |entry| u32::from_le_bytes(*entry))
}

/// The same as [`char::is_alphanumeric`], which is slow outside ASCII.
#[inline]
pub(crate) fn is_alphanumeric(character: char) -> bool {
    entry(character) & IS_ALPHANUMERIC != 0
}

#[inline]
pub(super) fn push_folded(character: char, folded: &mut String) {
    let entry = entry(character);
    let value = entry & VALUE;
    if entry & IS_TEXT == 0 {
        folded.push(char::from_u32(value).filter(|_| value != 0).unwrap_or(character));
    } else {
        let (start, length) = ((value >> LENGTH_BITS) as usize, (value % (1 << LENGTH_BITS)) as usize);
        TEXT.get(start..start + length).unwrap_or_default().chars().for_each(|part| folded.push(part));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_knows_every_letter_and_digit() {
        assert!(('\0'..=char::MAX).all(|it| is_alphanumeric(it) == it.is_alphanumeric()));
    }
}
