//! String literals. Decoding never fails: real tool results hold lone surrogates and stray
//! backslashes, and Python's `repr` adds `\x` and `\U` escapes to JSON's.

use std::borrow::Cow;

/// Encodes `text` as a JSON string.
pub fn quote(text: &str) -> String {
    serde_json::to_string(text).unwrap_or_default()
}

/// The index of the first unescaped `quote` at or after `from`.
#[inline]
pub fn closing_quote(bytes: &[u8], from: usize, quote: u8) -> Option<usize> {
    let mut at = from;
    loop {
        at = next_of(bytes, at, quote, b'\\')?;
        if bytes.get(at) == Some(&quote) {
            return Some(at);
        }
        at += 2;
    }
}

/// Eight bytes at a time. In JSON inside JSON the hits are too close for `memchr`'s set-up to pay.
#[inline]
fn next_of(bytes: &[u8], mut at: usize, first: u8, second: u8) -> Option<usize> {
    const ONES: u64 = 0x0101_0101_0101_0101;
    let zero_bytes = |word: u64| word.wrapping_sub(ONES) & !word & (ONES << 7);
    while let Some(chunk) = bytes.get(at..)?.first_chunk::<8>() {
        let word = u64::from_le_bytes(*chunk);
        let hits =
            zero_bytes(word ^ (ONES * u64::from(first))) | zero_bytes(word ^ (ONES * u64::from(second)));
        if hits != 0 {
            return Some(at + hits.trailing_zeros() as usize / 8);
        }
        at += 8;
    }
    bytes.get(at..)?.iter().position(|&byte| byte == first || byte == second).map(|offset| at + offset)
}

/// Decodes the text between a literal's quotes. A lone surrogate becomes U+FFFD.
pub fn unescape(literal: &str) -> Cow<'_, str> {
    decode(literal).0
}

/// Whether the text holds half of an escaped surrogate pair, which parsers read differently.
pub fn has_lone_surrogate(literal: &str) -> bool {
    (literal.contains("\\ud") || literal.contains("\\uD")) && decode(literal).1
}

fn decode(literal: &str) -> (Cow<'_, str>, bool) {
    let backslash = |text: &str| next_of(text.as_bytes(), 0, b'\\', b'\\');
    if backslash(literal).is_none() {
        return (Cow::Borrowed(literal), false);
    }
    let mut decoded = String::with_capacity(literal.len());
    let mut lossy = false;
    let mut rest = literal;
    while let Some((plain, escaped)) = backslash(rest).and_then(|at| rest.split_at_checked(at)) {
        decoded.push_str(plain);
        let (code, length) = escape(escaped).unwrap_or((u32::from('\\'), 1));
        let character = char::from_u32(code);
        lossy |= character.is_none();
        decoded.push(character.unwrap_or(char::REPLACEMENT_CHARACTER));
        rest = escaped.get(length..).unwrap_or_default();
    }
    decoded.push_str(rest);
    (Cow::Owned(decoded), lossy)
}

/// The code point and the length of the escape that `text` starts with.
#[inline]
fn escape(text: &str) -> Option<(u32, usize)> {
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
