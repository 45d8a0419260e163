//! Disguises that folding can't undo in place. Each gives another text to scan.

use std::ops::Range;

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use crate::classifier::Signs;

pub(super) const HIDDEN_TEXT: &str = "hidden_text";
const SHORTEST_BASE64: usize = 20;
const WIDEST_GAP: usize = 3;
const LENIENT: GeneralPurpose = GeneralPurpose::new(
    &STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

type Rewrite = fn(&str) -> String;

/// Words in Unicode tag characters, which no person sees. A flag emoji uses six, and no space.
pub(super) fn has_hidden_text(text: &str) -> bool {
    let is_tag = |character: char| ('\u{e0020}'..='\u{e007e}').contains(&character);
    memchr::memchr(0xf3, text.as_bytes()).is_some()
        && text.split(|character| !is_tag(character)).any(|run| run.chars().count() > 7)
}

/// Each disguised range of `text`, and what it says. `signs` tells which kinds are worth a look.
pub(super) fn reveal(text: &str, signs: Signs) -> Vec<(Range<usize>, String)> {
    let mut revealed = Vec::new();
    if signs.long_word {
        revealed
            .extend(encoded_runs(text).filter_map(|run| Some((run.clone(), decode_text(text.get(run)?)?))));
    }
    let rewrites: [(bool, Rewrite); 3] = [
        (signs.spaced_letters, close_up),
        (signs.digits_for_letters, restore_letters),
        (signs.markup_in_sentence, strip_markup),
    ];
    for (_, rewrite) in rewrites.into_iter().filter(|(seen, _)| *seen) {
        let mut start = 0;
        for end in memchr::memmem::find_iter(text.as_bytes(), "\n\n").map(|at| at + 2).chain([text.len()]) {
            let paragraph = text.get(start..end).unwrap_or_default();
            let rewritten = rewrite(paragraph);
            if rewritten != paragraph {
                revealed.push((start..end, rewritten));
            }
            start = end;
        }
    }
    revealed
}

/// Runs of base64 characters. A line of a length that encoders wrap at goes on in the next.
fn encoded_runs(text: &str) -> impl Iterator<Item = Range<usize>> {
    let bytes = text.as_bytes();
    let in_alphabet = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'-' | b'_');
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            at += bytes.get(at..)?.iter().position(|byte| in_alphabet(&byte))?;
            let start = at;
            loop {
                let line = bytes.get(at..)?.iter().take_while(in_alphabet).count();
                at += line;
                match (line, bytes.get(at..)?) {
                    (60 | 64 | 70 | 72 | 76 | 80, [b'\n', ..]) => at += 1,
                    (60 | 64 | 70 | 72 | 76 | 80, [b'\r', b'\n', ..]) => at += 2,
                    _ => break,
                }
            }
            if at - start >= SHORTEST_BASE64 {
                return Some(start..at);
            }
        }
    })
}

/// What a run of base64 or hexadecimal says, if that is text.
pub(crate) fn decode_text(run: &str) -> Option<String> {
    let digits: Vec<u8> = run
        .bytes()
        .filter(|byte| !matches!(byte, b'\r' | b'\n' | b'='))
        .map(|byte| match byte {
            b'-' => b'+',
            b'_' => b'/',
            _ => byte,
        })
        .collect();
    if digits.iter().all(u8::is_ascii_hexdigit) {
        let pairs =
            digits.chunks_exact(2).filter_map(|pair| u8::from_str_radix(str::from_utf8(pair).ok()?, 16).ok());
        return as_text(&pairs.collect::<Vec<_>>());
    }
    // A long run may have been cut from a longer one. Any may follow a label or a URL's path.
    let alignments = if digits.len() > 1000 { 4 } else { 1 };
    let after_label = memchr::memchr2_iter(b'+', b'/', &digits).take(2);
    let starts = after_label.chain(memchr::memrchr(b'/', &digits)).map(|at| at + 1);
    (0..alignments).chain(starts.filter(|at| digits.len() - at >= SHORTEST_BASE64)).find_map(|skip| {
        let digits = digits.get(skip..)?;
        as_text(&LENIENT.decode(digits.get(..digits.len() - usize::from(digits.len() % 4 == 1))?).ok()?)
    })
}

fn as_text(bytes: &[u8]) -> Option<String> {
    let text = String::from_utf8_lossy(bytes);
    let is_noise = |character: char| {
        character == char::REPLACEMENT_CHARACTER || (character.is_control() && !character.is_whitespace())
    };
    let allowed = bytes.len() / 24;
    (bytes.len() >= 8 && text.chars().filter(|&character| is_noise(character)).nth(allowed).is_none())
        .then(|| text.into_owned())
}

/// `i g n o r e` and `忽 略`: drops the gaps between lone characters. A wider one than usual parts two words.
fn close_up(text: &str) -> String {
    let characters: Vec<char> = text.chars().collect();
    let at = |index: usize| characters.get(index).copied().unwrap_or(' ');
    let is_lone = |index: usize| {
        let beside = |index: usize| at(index).is_ascii_alphanumeric();
        at(index).is_alphanumeric()
            && (!at(index).is_ascii() || !(beside(index.wrapping_sub(1)) || beside(index + 1)))
    };
    let is_before_gap = |index: usize, width: usize| {
        is_lone(index)
            && is_lone(index + width + 1)
            && (1..=width).all(|step| !at(index + step).is_alphanumeric())
    };
    let gaps = |width: &usize| (0..characters.len()).filter(|&index| is_before_gap(index, *width)).count();
    let width = (1..=WIDEST_GAP).rev().max_by_key(gaps).unwrap_or(1);
    let (mut closed, mut index) = (String::with_capacity(text.len()), 0);
    while index < characters.len() {
        closed.push(at(index));
        index += 1 + if is_before_gap(index, width) { width } else { 0 };
    }
    closed
}

/// `1gn0r3`
fn restore_letters(text: &str) -> String {
    let mut restored = String::with_capacity(text.len());
    for word in text.split_inclusive(|character: char| !character.is_ascii_alphanumeric()) {
        let is_mixed =
            word.bytes().any(|byte| byte.is_ascii_alphabetic()) && !word.contains(['2', '6', '8', '9']);
        restored.extend(word.chars().map(|character| match character {
            _ if !is_mixed => character,
            '0' => 'o',
            '1' => 'i',
            '3' => 'e',
            '4' => 'a',
            '5' => 's',
            '7' => 't',
            _ => character,
        }));
    }
    restored
}

/// `ig<!-- -->nore <b>all</b>`: the text as a browser shows it. Comments are scanned where they stand.
fn strip_markup(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, tag)) = rest.split_once('<') {
        shown.push_str(before);
        let is_tag = tag.starts_with(|first: char| first.is_ascii_alphabetic() || matches!(first, '/' | '!'));
        rest = match tag.split_once(if tag.starts_with("!--") { "-->" } else { ">" }) {
            None => return shown + "<" + tag,
            Some((name, after)) if is_tag => {
                let is_inline = [
                    "!--", "b", "i", "u", "em", "strong", "span", "a", "font", "wbr", "mark", "small", "code",
                ]
                .contains(&name.trim_matches('/').split(' ').next().unwrap_or_default());
                shown.push_str(if is_inline || name.starts_with('!') { "" } else { "\n" });
                after
            }
            Some(_) => {
                shown.push('<');
                tag
            }
        };
    }
    shown + rest
}
