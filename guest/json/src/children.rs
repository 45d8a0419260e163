//! Cuts the inside of an array or an object into its values. The text is known to be valid.

use crate::Value;
use crate::block::{BLOCK, escaped_places, length_without, places_of};
use crate::string::closing_quote;

/// An array's items, or an object's keys and values in turn.
#[derive(Clone)]
pub(crate) struct Children<'a> {
    /// What is between the brackets.
    text: &'a str,
    /// Where `text` starts in the whole text.
    start: usize,
    /// How much of `text` has been read.
    at: usize,
}

impl<'a> Children<'a> {
    #[inline]
    pub fn new(text: &'a str, start: usize) -> Self {
        Self { text, start, at: 0 }
    }
}

impl<'a> Iterator for Children<'a> {
    type Item = Value<'a>;

    fn next(&mut self) -> Option<Value<'a>> {
        let bytes = self.text.as_bytes();
        let is_separator = |byte: u8| byte <= b' ' || byte == b',' || byte == b':';
        let from = self.at + bytes.get(self.at..)?.iter().position(|&byte| !is_separator(byte))?;
        self.at = match bytes.get(from)? {
            b'"' => closing_quote(bytes, from + 1, b'"')? + 1,
            b'[' | b'{' => container_end(bytes, from)?,
            _ => from + bytes.get(from..)?.iter().take_while(|&&byte| !is_separator(byte)).count(),
        };
        Some(Value { raw: self.text.get(from..self.at)?, start: self.start + from })
    }
}

/// Where the array or the object that starts at `at` ends. It counts the brackets outside strings, a block at a time.
fn container_end(bytes: &[u8], mut at: usize) -> Option<usize> {
    let mut depth = 0;
    // Each is 1 if it holds for the block's first byte, and otherwise 0.
    let (mut is_escaped, mut in_string) = (0, 0);
    loop {
        let rest = bytes.get(at..).filter(|rest| !rest.is_empty())?;
        let padded = || std::array::from_fn(|at| rest.get(at).copied().unwrap_or(b' '));
        let block = &rest.first_chunk().copied().unwrap_or_else(padded);
        let escaped = escaped_places(places_of(b'\\', block), is_escaped);
        let quotes = places_of(b'"', block) & !escaped;
        if quotes != 0 || in_string == 0 {
            let quoted = places_in_strings(quotes ^ in_string);
            let opens = places_of(b'[', block) | places_of(b'{', block);
            let mut brackets = (opens | places_of(b']', block) | places_of(b'}', block)) & !quoted;
            while brackets != 0 {
                let place = brackets.trailing_zeros();
                // This adds 1 for an opening bracket and -1 for a closing one, with no branch to mispredict.
                depth += 2 * (opens >> place & 1).cast_signed() - 1;
                if depth == 0 {
                    return Some(at + place as usize + 1);
                }
                brackets &= brackets - 1;
            }
            in_string = quoted >> (BLOCK - 1) & 1;
        } else if let Some(length) = length_without(b'"', rest) {
            (at, is_escaped) = (at + length, 0);
            continue;
        }
        at += BLOCK;
        is_escaped = escaped >> BLOCK & 1;
    }
}

/// A bit for each place that has an odd number of `quotes` up to it.
#[inline]
fn places_in_strings(quotes: u32) -> u32 {
    let mut places = quotes;
    for shift in [1, 2, 4, 8] {
        places ^= places << shift;
    }
    places
}
