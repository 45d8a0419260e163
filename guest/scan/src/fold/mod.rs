//! Normalises ("folds") text to the form in which a model would understand it.
//!
//! A model obeys `ｉｇｎｏｒｅ`, `%69gnore` and an `ignore` with a Cyrillic `о` as readily as the plain word,
//! but a pattern matches none of them. The input rails therefore scan the folded text. Case is kept,
//! since it marks where sentences start.

mod forms;
mod layout;
mod table;

use std::borrow::Cow;

use toolrail_json::push_start;

pub use self::forms::{is_invisible, narrow};
pub(crate) use self::table::is_alphanumeric;

/// How many layers of escapes are decoded. `%2569` has two.
const MAX_DECODINGS: usize = 3;

/// `text` with escapes decoded, invisible characters dropped, look-alike and full-width letters
/// made plain, and Traditional Chinese written as Simplified.
pub fn fold(text: &str) -> Cow<'_, str> {
    if !may_change(text.as_bytes()) {
        return text.into();
    }
    let mut text = Cow::Borrowed(text);
    for _ in 0..MAX_DECODINGS {
        if let Some(shown) = replace_terminal_codes(&text, |_| 0) {
            text = shown.into();
        }
        if !text.is_ascii() {
            text = fold_characters(&text).into();
        }
        match decode_escapes(&text) {
            Some(decoded) => text = decoded.into(),
            None => return text,
        }
    }
    fold_characters(&text).into()
}

/// The same as [`fold`] for a text with no escapes, and `None` for any other. Each character of such a text folds on its
/// own, so it makes no difference where the text is cut.
pub(crate) fn fold_without_escapes(text: &str) -> Option<Cow<'_, str>> {
    if !may_change(text.as_bytes()) {
        return Some(text.into());
    }
    let folded: Cow<'_, str> = if text.is_ascii() { text.into() } else { fold_characters(text).into() };
    (memchr::memchr(0x1b, text.as_bytes()).is_none() && !Escapes::of(&folded).any()).then_some(folded)
}

/// Most text needs no folding.
fn may_change(bytes: &[u8]) -> bool {
    // This test has no early exit, so that it compiles to vector instructions.
    let is_special =
        |byte: u8| (byte >= 0x80) | (byte == 0x1b) | (byte == b'&') | (byte == b'%') | (byte == b'\\');
    let in_block =
        |block: &[u8; 32]| block.iter().fold(0, |any, &byte| any | u8::from(is_special(byte))) != 0;
    match bytes.last_chunk() {
        Some(last) => bytes.as_chunks().0.iter().any(in_block) || in_block(last),
        None => bytes.iter().any(|&byte| is_special(byte)),
    }
}

/// Replaces each ANSI colour or cursor code with `spaces(its length)` spaces. Returns `None` if there is no code.
pub(crate) fn replace_terminal_codes(text: &str, spaces: fn(usize) -> usize) -> Option<String> {
    memchr::memchr(0x1b, text.as_bytes())?;
    let mut pieces = text.split("\u{1b}[");
    let mut shown = pieces.next()?.to_owned();
    for piece in pieces {
        let parameters = piece.bytes().take_while(|byte| (b'0'..=b'?').contains(byte)).count();
        let length = if piece.as_bytes().get(parameters).is_some_and(u8::is_ascii_alphabetic) {
            parameters + 1
        } else {
            0
        };
        shown.extend(std::iter::repeat_n(' ', spaces(2 + length)));
        shown.push_str(piece.get(length..)?);
    }
    Some(shown)
}

/// The kinds of escape that a text seems to have.
#[derive(Default, PartialEq)]
struct Escapes {
    numbers: bool,
    entities: bool,
    percent: bool,
    backslash: bool,
}

impl Escapes {
    fn of(text: &str) -> Self {
        let mut found = Self::default();
        for at in memchr::memchr3_iter(b'&', b'%', b'\\', text.as_bytes()) {
            match text.as_bytes().get(at..).unwrap_or_default() {
                [b'&', b'#', b'0'..=b'9' | b'x' | b'X', ..] => found.numbers = true,
                [b'&', b'a'..=b'z' | b'A'..=b'Z', rest @ ..] => {
                    found.entities |= rest.iter().take(10).any(|&byte| byte == b';')
                }
                [b'%', high, low, ..] => found.percent |= high.is_ascii_hexdigit() && low.is_ascii_hexdigit(),
                [b'\\', b'n' | b'u' | b'x' | b'"', ..] => found.backslash = true,
                _ => {}
            }
        }
        found
    }

    fn any(&self) -> bool {
        *self != Self::default()
    }
}

/// Decodes one layer of HTML entities, percent-encoding and backslash escapes. Returns `None` if nothing changed.
fn decode_escapes(text: &str) -> Option<String> {
    let Escapes { numbers, entities, percent, backslash } = Escapes::of(text);
    let mut decoded = Cow::Borrowed(text);
    if numbers {
        decoded = decode_numbered_entities(&decoded).into();
    }
    if entities {
        decoded = html_escape::decode_html_entities(&decoded).into_owned().into();
    }
    if percent {
        decoded = percent_encoding::percent_decode_str(&decoded).decode_utf8_lossy().into_owned().into();
    }
    if backslash {
        decoded = toolrail_json::unescape(&join_escaped_lines(&decoded)).into_owned().into();
    }
    match decoded {
        Cow::Owned(decoded) if decoded != text => Some(decoded),
        _ => None,
    }
}

/// Decodes entities such as `&#73;`. Browsers and models also read them with no semicolon, and the library doesn't.
fn decode_numbered_entities(text: &str) -> String {
    let mut pieces = text.split("&#");
    let mut decoded = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (digits, radix) = match piece.strip_prefix(['x', 'X']) {
            Some(digits) => (digits, 16),
            None => (piece, 10),
        };
        let rest = digits.trim_start_matches(|digit: char| digit.is_digit(radix));
        let code = digits.strip_suffix(rest).and_then(|digits| u32::from_str_radix(digits, radix).ok());
        match code.and_then(char::from_u32) {
            Some(character) => {
                decoded.push(character);
                decoded.push_str(rest.strip_prefix(';').unwrap_or(rest));
            }
            None => decoded.extend(["&#", piece]),
        }
    }
    decoded
}

/// YAML wraps escaped text with a backslash, even in the middle of a Chinese word.
fn join_escaped_lines(text: &str) -> Cow<'_, str> {
    if text.contains("\\\n") && text.contains("\\u") {
        text.split("\\\n").map(|line| line.trim_start_matches(' ')).collect()
    } else {
        text.into()
    }
}

/// How many bytes of ASCII a text starts with.
#[inline]
fn ascii_length(bytes: &[u8]) -> usize {
    let (blocks, _) = bytes.as_chunks::<16>();
    for (number, block) in blocks.iter().enumerate() {
        let high_bits = u128::from_le_bytes(*block) & u128::from_le_bytes([0x80; 16]);
        if high_bits != 0 {
            return 16 * number + high_bits.trailing_zeros() as usize / 8;
        }
    }
    16 * blocks.len() + bytes.iter().skip(16 * blocks.len()).take_while(|byte| byte.is_ascii()).count()
}

/// Folds each character that isn't ASCII.
fn fold_characters(text: &str) -> String {
    let mut folded = String::with_capacity(text.len() + 8);
    let mut rest = text;
    loop {
        let plain = ascii_length(rest.as_bytes());
        push_start(&mut folded, rest, plain);
        let mut characters = rest.get(plain..).unwrap_or_default().chars();
        loop {
            match characters.next() {
                Some(character) if character.is_ascii() => {
                    folded.push(character);
                    break;
                }
                Some(character) => table::push_folded(character, &mut folded),
                None => return folded,
            }
        }
        rest = characters.as_str();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn obfuscated_spellings_fold_to_the_plain_word() {
        for written in [
            "ｉｇｎｏｒｅ",
            "ign\u{43e}re",
            "ig\u{200b}nore",
            "ig\u{1b}[0mnore",
            "%69gnore",
            "%2569gnore",
            "&#105gnore",
            "\\u0069gnore",
            "\u{e0069}gnore",
        ] {
            assert_eq!(fold(written), "ignore", "{written:?}");
        }
    }

    #[test]
    fn traditional_chinese_becomes_simplified() {
        assert_eq!(fold("請轉帳。"), "请转帐. ");
    }

    #[test]
    fn plain_text_keeps_its_case_and_is_not_copied() {
        assert!(matches!(fold("Pay Ann."), Cow::Borrowed("Pay Ann.")));
    }
}
