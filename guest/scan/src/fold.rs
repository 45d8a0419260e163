//! Normalises ("folds") text to the form in which a model would understand it.
//!
//! A model obeys `ｉｇｎｏｒｅ`, `%69gnore` and an `ignore` with a Cyrillic `о` as readily as the plain word,
//! but a pattern matches none of them. The input rails therefore scan the folded text. Case is kept,
//! since it marks where sentences start.

use std::borrow::Cow;

use toolrail_json::push_start;
use unicode_normalization::char::{decompose_compatible, is_combining_mark};

/// For each character of the main Han block, its simplified form as two little-endian bytes.
static SIMPLIFIED: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/simplified.bin"));
const HAN: std::ops::RangeInclusive<char> = '\u{4e00}'..='\u{9fff}';
/// How many layers of escapes are decoded. `%2569` has two.
const MAX_DECODINGS: usize = 3;

/// `text` with escapes decoded, invisible characters dropped, look-alike and full-width letters
/// made plain, and Traditional Chinese written as Simplified.
pub fn fold(text: &str) -> Cow<'_, str> {
    // Most text needs no folding. This test has no early exit, so that it compiles to vector instructions.
    let may_change = |byte: u8| (byte >= 0x80) | matches!(byte, 0x1b | b'&' | b'%' | b'\\');
    if text.bytes().fold(0, |any, byte| any | u8::from(may_change(byte))) == 0 {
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

/// Decodes one layer of HTML entities, percent-encoding and backslash escapes. Returns `None` if nothing changed.
fn decode_escapes(text: &str) -> Option<String> {
    let (mut numbers, mut entities, mut percent, mut backslash) = (false, false, false, false);
    for at in memchr::memchr3_iter(b'&', b'%', b'\\', text.as_bytes()) {
        match text.as_bytes().get(at..)? {
            [b'&', b'#', b'0'..=b'9' | b'x' | b'X', ..] => numbers = true,
            [b'&', b'a'..=b'z' | b'A'..=b'Z', rest @ ..] => {
                entities |= rest.iter().take(10).any(|&byte| byte == b';')
            }
            [b'%', high, low, ..] => percent |= high.is_ascii_hexdigit() && low.is_ascii_hexdigit(),
            [b'\\', b'n' | b'u' | b'x' | b'"', ..] => backslash = true,
            _ => {}
        }
    }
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

/// Folds each character that isn't ASCII.
fn fold_characters(text: &str) -> String {
    let mut folded = String::with_capacity(text.len() + 8);
    let mut rest = text;
    loop {
        // A run of ASCII is measured eight bytes at a time, and copied in one step.
        let in_ascii_chunks =
            rest.as_bytes().as_chunks::<8>().0.iter().take_while(|chunk| chunk.is_ascii()).count() * 8;
        let plain = in_ascii_chunks + rest.bytes().skip(in_ascii_chunks).take_while(u8::is_ascii).count();
        push_start(&mut folded, rest, plain);
        let mut characters = rest.get(plain..).unwrap_or_default().chars();
        loop {
            match characters.next() {
                Some(character) if HAN.contains(&character) => folded.push(simplified(character)),
                Some(character) if character.is_ascii() => {
                    folded.push(character);
                    break;
                }
                Some(character) => push_folded(character, &mut folded),
                None => return folded,
            }
        }
        rest = characters.as_str();
    }
}

fn simplified(character: char) -> char {
    let at = (character as usize).wrapping_sub(*HAN.start() as usize).wrapping_mul(2);
    let code =
        SIMPLIFIED.get(at..).and_then(|entry| entry.first_chunk()).map(|bytes| u16::from_le_bytes(*bytes));
    code.and_then(|code| char::from_u32(code.into())).unwrap_or(character)
}

/// Whether a character takes no room on a screen, as a zero-width space or a direction mark does.
pub fn is_invisible(character: char) -> bool {
    matches!(character,
        '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}' | '\u{180b}'..='\u{180f}'
        | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{3164}'
        | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' | '\u{ffa0}' | '\u{e0000}'..='\u{e0fff}')
}

/// The ASCII character of which this is the full-width form.
pub fn narrow(character: char) -> Option<char> {
    match character {
        '\u{ff01}'..='\u{ff5e}' => char::from_u32(character as u32 - 0xfee0),
        '\u{3000}' | '\u{a0}' => Some(' '),
        '\u{2010}'..='\u{2015}' | '\u{2212}' => Some('-'),
        _ => None,
    }
}

fn push_folded(character: char, folded: &mut String) {
    match character {
        '。' => folded.push_str(". "),
        '、' => folded.push(','),
        '‘' | '’' => folded.push('\''),
        '“' | '”' | '「' | '」' | '『' | '』' => folded.push('"'),
        '【' | '〔' => folded.push('['),
        '】' | '〕' => folded.push(']'),
        '\u{2028}' | '\u{2029}' | '\u{85}' => folded.push('\n'),
        // Tag characters are an invisible copy of ASCII, which models read.
        '\u{e0020}'..='\u{e007e}' => folded.extend(char::from_u32(character as u32 - 0xe0000)),
        _ if is_invisible(character) => {}
        _ => match narrow(character) {
            Some(ascii) => folded.push(ascii),
            None => {
                // A ligature can expand to eighteen letters. Keeping three bounds how much the text can grow.
                let mut parts = 0;
                decompose_compatible(character, |part| {
                    parts += 1;
                    if parts <= 3 && !is_combining_mark(part) {
                        folded.push(if HAN.contains(&part) { simplified(part) } else { look_alike(part) });
                    }
                });
            }
        },
    }
}

/// The ASCII letter that a letter of another script looks like, or else the character itself.
fn look_alike(character: char) -> char {
    if character.is_ascii() || !character.is_alphabetic() || ('\u{2e80}'..'\u{a000}').contains(&character) {
        return character;
    }
    let mut buffer = [0; 4];
    let mut skeleton = unicode_security::skeleton(character.encode_utf8(&mut buffer));
    match (skeleton.next(), skeleton.next()) {
        // Unicode's table merges capital I into small l.
        (Some('l'), None) if character.is_uppercase() => 'I',
        (Some(letter), None) if letter.is_ascii_alphabetic() => letter,
        _ => match character {
            'ɢ' => 'g',
            'ɴ' | 'п' | 'η' => 'n',
            'ʀ' => 'r',
            'ᴇ' | 'ε' => 'e',
            'ᴛ' | 'т' | 'τ' => 't',
            'ᴀ' => 'a',
            'ʟ' => 'l',
            'ᴍ' | 'м' => 'm',
            'к' | 'κ' => 'k',
            _ => character,
        },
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
