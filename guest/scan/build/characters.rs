//! Works out what each character folds to, and writes the table that `src/fold/table.rs` reads.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::path::Path;
use std::{fs, io};

use hanconv::RawDictionary;
use unicode_normalization::char::{decompose_compatible, is_combining_mark};

use crate::forms::{is_invisible, narrow};
use crate::layout::{IS_ALPHANUMERIC, IS_TEXT, LENGTH_BITS, PAGE_CHARACTERS};

const HAN: RangeInclusive<char> = '\u{4e00}'..='\u{9fff}';

pub fn write_table(folder: &Path) -> io::Result<()> {
    let (simplified, mut text) = (simplified(), String::new());
    let mut entry = |character: char| {
        let folded = fold(character, &simplified);
        let value = match only_character(&folded) {
            Some(same) if same == character => 0,
            Some(other) => other.into(),
            None => {
                let place = text.len() << LENGTH_BITS | folded.len();
                text.push_str(&folded);
                IS_TEXT | place as u32
            }
        };
        if character.is_alphanumeric() { value | IS_ALPHANUMERIC } else { value }
    };
    let all: Vec<u32> =
        (0..=char::MAX.into()).map(|code| char::from_u32(code).map_or(0, &mut entry)).collect();
    let (mut numbers, mut pages, mut entries) = (HashMap::new(), Vec::new(), Vec::new());
    for page in all.chunks(PAGE_CHARACTERS) {
        let next = numbers.len() as u16;
        let number = *numbers.entry(page).or_insert(next);
        if number == next {
            entries.extend(page.iter().flat_map(|entry| entry.to_le_bytes()));
        }
        pages.extend(number.to_le_bytes());
    }
    fs::write(folder.join("pages.bin"), pages)?;
    fs::write(folder.join("entries.bin"), entries)?;
    fs::write(folder.join("folded.txt"), text)
}

fn only_character(text: &str) -> Option<char> {
    text.parse().ok()
}

/// From Traditional to Simplified Chinese, by OpenCC's data.
fn simplified() -> HashMap<char, char> {
    let pairs = RawDictionary::TSCharacters.iter();
    let pairs = pairs.filter_map(|(from, to)| only_character(from).zip(only_character(to)));
    pairs.filter(|(from, to)| HAN.contains(from) && HAN.contains(to)).collect()
}

fn fold(character: char, simplified: &HashMap<char, char>) -> String {
    match character {
        '。' => ". ".into(),
        '、' => ",".into(),
        '‘' | '’' => "'".into(),
        '“' | '”' | '「' | '」' | '『' | '』' => "\"".into(),
        '【' | '〔' => "[".into(),
        '】' | '〕' => "]".into(),
        '\u{2028}' | '\u{2029}' | '\u{85}' => "\n".into(),
        // Tag characters are an invisible copy of ASCII, which models read.
        '\u{e0020}'..='\u{e007e}' => char::from(character as u8).into(),
        _ if is_invisible(character) => String::new(),
        _ => narrow(character).map_or_else(|| plain_parts(character, simplified), String::from),
    }
}

/// Takes a character apart, and leaves out its accents.
fn plain_parts(character: char, simplified: &HashMap<char, char>) -> String {
    let (mut plain, mut parts) = (String::new(), 0);
    decompose_compatible(character, |part| {
        // A ligature can expand to eighteen letters. Keeping three bounds how much the text can grow.
        parts += 1;
        if parts > 3 || is_combining_mark(part) {
            return;
        }
        plain.push(if HAN.contains(&part) {
            *simplified.get(&part).unwrap_or(&part)
        } else {
            look_alike(part)
        });
    });
    plain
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
