//! String literals.
//!
//! Text that failed to decode would go unscanned, so decoding never fails. Real tool results hold lone surrogates
//! and stray backslashes, and Python's `repr` adds `\x` and `\U` escapes to JSON's. Where a loss matters, as in a
//! call's arguments, [`has_lone_surrogate`] tells of it.

use std::borrow::Cow;

use crate::block::{BLOCK, escaped_places, length_without, places_of};

/// Encodes `text` as a JSON string.
pub fn quote(text: &str) -> String {
    // The length is worked out first, because a buffer that had to grow would double in size.
    let encoded_length = |byte| match byte {
        b'"' | b'\\' | b'\n' | b'\r' | b'\t' => 2,
        ..b' ' => 6,
        _ => 1,
    };
    let mut quoted = Vec::with_capacity(2 + text.bytes().map(encoded_length).sum::<usize>());
    serde_json::to_writer(&mut quoted, text)
        .ok()
        .and_then(|()| String::from_utf8(quoted).ok())
        .unwrap_or_default()
}

/// The index of the first unescaped `quote` at or after `from`.
#[inline]
pub fn closing_quote(bytes: &[u8], from: usize, quote: u8) -> Option<usize> {
    let (mut at, mut is_escaped) = (from, 0);
    while let Some(block) = bytes.get(at..)?.first_chunk() {
        let quotes = places_of(quote, block);
        if quotes == 0
            && let Some(length) = length_without(quote, bytes.get(at..)?)
        {
            (at, is_escaped) = (at + length, 0);
            continue;
        }
        let escaped = escaped_places(places_of(b'\\', block), is_escaped);
        let quotes = quotes & !escaped;
        if quotes != 0 {
            return Some(at + quotes.trailing_zeros() as usize);
        }
        (at, is_escaped) = (at + BLOCK, escaped >> BLOCK & 1);
    }
    at += is_escaped as usize;
    loop {
        match *bytes.get(at)? {
            b'\\' => at += 2,
            byte if byte == quote => return Some(at),
            _ => at += 1,
        }
    }
}

#[inline]
fn first_backslash(text: &str) -> Option<usize> {
    let (blocks, tail) = text.as_bytes().as_chunks();
    for (number, block) in blocks.iter().enumerate() {
        let places = places_of(b'\\', block);
        if places != 0 {
            return Some(number * BLOCK + places.trailing_zeros() as usize);
        }
    }
    Some(blocks.len() * BLOCK + tail.iter().position(|&byte| byte == b'\\')?)
}

/// Appends the first `length` bytes of `text`. In WebAssembly a copy of unknown length is a call to the
/// host, so a short one copies a whole block and cuts it back.
#[inline]
pub fn push_start(target: &mut String, text: &str, length: usize) {
    match text.get(..BLOCK).filter(|block| block.is_char_boundary(length)) {
        Some(block) => {
            target.push_str(block);
            target.truncate(target.len() - BLOCK + length);
        }
        None => target.push_str(text.get(..length).unwrap_or_default()),
    }
}

/// Decodes the text between a literal's quotes. A lone surrogate becomes U+FFFD.
#[inline]
pub fn unescape(literal: &str) -> Cow<'_, str> {
    if first_backslash(literal).is_none() { literal.into() } else { decode(literal).0.into() }
}

/// Whether the text holds half of an escaped surrogate pair, which parsers read differently.
pub fn has_lone_surrogate(literal: &str) -> bool {
    first_backslash(literal).is_some()
        && (literal.contains("\\ud") || literal.contains("\\uD"))
        && decode(literal).1
}

/// The decoded text, and whether some escape had to become U+FFFD.
fn decode(literal: &str) -> (String, bool) {
    let mut decoded = String::with_capacity(literal.len() + BLOCK);
    let mut is_lossy = false;
    let mut rest = literal;
    while let Some(plain) = first_backslash(rest) {
        push_start(&mut decoded, rest, plain);
        let escaped = rest.get(plain..).unwrap_or_default();
        let (code, length) = read_escape(escaped).unwrap_or((u32::from('\\'), 1));
        let character = char::from_u32(code);
        is_lossy |= character.is_none();
        decoded.push(character.unwrap_or(char::REPLACEMENT_CHARACTER));
        rest = escaped.get(length..).unwrap_or_default();
    }
    decoded.push_str(rest);
    (decoded, is_lossy)
}

/// The code point and the length of the escape that `text` starts with.
#[inline]
fn read_escape(text: &str) -> Option<(u32, usize)> {
    let hex = |from: usize, to: usize| u32::from_str_radix(text.get(from..to)?, 16).ok();
    let simple = match text.as_bytes().get(1)? {
        b'n' => b'\n',
        b't' => b'\t',
        b'r' => b'\r',
        b'b' => 0x08,
        b'f' => 0x0c,
        &same @ (b'"' | b'\'' | b'\\' | b'/' | b' ') => same,
        b'x' => return Some((hex(2, 4)?, 4)),
        b'U' => return Some((hex(2, 10)?, 10)),
        b'u' => {
            let high = hex(2, 6)?;
            if (0xd800..0xdc00).contains(&high)
                && text.get(6..8) == Some("\\u")
                && let Some(low @ 0xdc00..0xe000) = hex(8, 12)
            {
                return Some((0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00), 12));
            }
            return Some((high, 6));
        }
        _ => return None,
    };
    Some((u32::from(simple), 2))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_escape_decodes_to_something() {
        assert_eq!(unescape(r"\u0041\x42\U0001f600\ud83d\ude00\n"), "AB😀😀\n");
        assert_eq!(unescape(r"C:\dir \u12 \ud83d!\"), "C:\\dir \\u12 \u{fffd}!\\");
    }

    #[test]
    fn only_half_of_a_pair_is_a_lone_surrogate() {
        assert!(has_lone_surrogate(r"\ud83d") && has_lone_surrogate(r"\uDE00\uD83D"));
        assert!(!has_lone_surrogate(r"\ud83d\ude00") && !has_lone_surrogate(r"\\ud83d"));
    }
}
