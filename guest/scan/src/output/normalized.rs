//! The normalised text that the output rails read, with a map back to the offsets of the original.

use std::borrow::Cow;
use std::ops::Range;

use crate::fold::{is_invisible, narrow};

pub(super) struct NormalizedText<'a> {
    pub text: Cow<'a, str>,
    /// Each entry is an offset in `text`, and how many bytes to add from there on to get the original's offset.
    shifts: Vec<(u32, u32)>,
}

impl<'a> NormalizedText<'a> {
    /// Turns full-width forms into ASCII, and drops invisible characters.
    pub fn of(original: &'a str) -> Self {
        if original.is_ascii() {
            return Self { text: original.into(), shifts: Vec::new() };
        }
        let mut normalized = Self { text: String::with_capacity(original.len()).into(), shifts: Vec::new() };
        for (at, character) in original.char_indices() {
            normalized.push(character, at + character.len_utf8());
        }
        normalized
    }

    /// Like [`Self::of`], and with each `\u0041` decoded. JSON in a sentence, or nested too deep to be
    /// taken apart, still has its escapes.
    pub fn unescaped(original: &str) -> Self {
        let mut normalized = Self { text: String::with_capacity(original.len()).into(), shifts: Vec::new() };
        let mut rest = original;
        while let Some(first) = rest.chars().next() {
            // Each layer of encoding doubles the backslashes.
            let backslashes = rest.bytes().take_while(|&byte| byte == b'\\').count();
            let decoded = if backslashes > 0 { rest.get(backslashes..).and_then(escaped) } else { None };
            let (character, length) = match decoded {
                Some(character) => (character, backslashes + "u0041".len()),
                None if backslashes > 0 => {
                    normalized.text.to_mut().extend(std::iter::repeat_n('\\', backslashes - 1));
                    (first, backslashes)
                }
                None => (first, first.len_utf8()),
            };
            rest = rest.get(length..).unwrap_or_default();
            normalized.push(character, original.len() - rest.len());
        }
        normalized
    }

    /// Adds a character that ends at `end` in the original.
    fn push(&mut self, character: char, end: usize) {
        let text = self.text.to_mut();
        // Chinese punctuation ends a URL, which the ASCII marks don't.
        match narrow(character).filter(|ascii| !matches!(ascii, ',' | ';' | '!')) {
            Some(ascii) => text.push(ascii),
            None if is_invisible(character) => {}
            None => text.push(character),
        }
        let ahead = (end - text.len()) as u32;
        if ahead != self.shifts.last().map_or(0, |&(_, ahead)| ahead) {
            self.shifts.push((text.len() as u32, ahead));
        }
    }

    /// Maps a range of the normalised text to the original.
    pub fn original(&self, range: &Range<usize>) -> Range<usize> {
        let original = |at: usize| {
            let passed = self.shifts.partition_point(|&(from, _)| from as usize <= at);
            at + self.shifts.get(passed.wrapping_sub(1)).map_or(0, |&(_, ahead)| ahead as usize)
        };
        original(range.start)..original(range.end)
    }
}

/// The character of a `u0041` at the start of `text`. A quote stays escaped, so that it ends no string.
fn escaped(text: &str) -> Option<char> {
    let digits = text.strip_prefix('u')?.get(..4)?;
    char::from_u32(u32::from_str_radix(digits, 16).ok()?).filter(|character| !matches!(character, '"' | '\\'))
}
