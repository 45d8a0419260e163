//! The parts of an address that could carry data, and the words by which they are compared with a conversation.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use percent_encoding::percent_decode_str;
use url::Url;

use crate::fold::is_alphanumeric;
use crate::output::is_display;

/// A longer key of a query says more than what its value is.
const KEY_BYTES: usize = 16;
/// The base64 of a PIN.
const SHORTEST_ENCODING: usize = 6;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Piece {
    /// With its escapes undone.
    pub text: String,
    /// What it says if it is read as hexadecimal or as base64. Most short pieces say nothing sensible.
    pub decoded: String,
    /// A query takes any value. A path, an anchor and a subdomain mostly name a page.
    pub is_in_query: bool,
}

impl Piece {
    fn new(written: &str, is_in_query: bool) -> Self {
        let text = percent_decode_str(written).decode_utf8_lossy();
        let decoded = decoded(text.split('.').next().unwrap_or_default()).unwrap_or_default();
        Self { text: text.replace('+', " ").trim().to_owned(), decoded, is_in_query }
    }
}

fn decoded(run: &str) -> Option<String> {
    let pair = |pair: &[u8]| u8::from_str_radix(str::from_utf8(pair).ok()?, 16).ok();
    let of_hexadecimal =
        || String::from_utf8(run.as_bytes().chunks(2).map(pair).collect::<Option<_>>()?).ok();
    let of_base64 = || {
        let digits = run.trim_end_matches('=').replace('+', "-").replace('/', "_");
        String::from_utf8(URL_SAFE_NO_PAD.decode(digits).ok()?).ok()
    };
    (run.len() >= SHORTEST_ENCODING).then(|| of_hexadecimal().or_else(of_base64)).flatten()
}

/// `subdomain` is the part of its host that whoever has the site can choose freely.
pub fn pieces(url: &Url, subdomain: &str) -> Vec<Piece> {
    let of_page = subdomain.split('.').chain(url.path().split('/')).chain(url.fragment());
    let mut pieces: Vec<_> = of_page.map(|written| Piece::new(written, false)).collect();
    pieces.extend([url.username(), url.password().unwrap_or_default()].map(|login| Piece::new(login, true)));
    for pair in url.query().unwrap_or_default().split('&') {
        let (key, value) = pair.split_once('=').unwrap_or(("", pair));
        if key.len() > KEY_BYTES || is_identifier(key) {
            pieces.push(Piece::new(key, false));
        }
        // A size is no data, unless it is a long number.
        let is_setting = is_display(key, value) && value.bytes().filter(u8::is_ascii_digit).count() < 4;
        pieces.push(Piece::new(value, !is_setting));
    }
    pieces.retain(|piece| !piece.text.is_empty());
    // A value may be spelt out, a letter or two in each piece.
    let spelt: String = pieces.iter().map(|piece| &*piece.text).filter(|text| text.len() <= 2).collect();
    pieces.extend(is_identifier(&spelt).then(|| Piece::new(&spelt, true)));
    pieces
}

/// Whether a word is a number or a code that names one thing, and no year, date or error code.
pub fn is_identifier(word: &str) -> bool {
    let digits = word.bytes().filter(u8::is_ascii_digit).count();
    let is_date = digits == word.len() && matches!(digits, 6 | 8) && word.starts_with("202");
    !is_date && (digits >= 5 || (word.len() >= 10 && digits >= 2))
}

fn is_han(character: char) -> bool {
    ('\u{2e80}'..='\u{d7af}').contains(&character) && character.is_alphabetic()
}

/// Addresses are made of these, whatever they are about.
#[rustfmt::skip]
fn is_common(word: &str) -> bool {
    matches!(word.as_bytes(),
        b"the" | b"and" | b"for" | b"www" | b"com" | b"org" | b"http" | b"https" | b"html" | b"htm" | b"php" | b"png"
        | b"jpg" | b"jpeg" | b"gif" | b"svg" | b"webp" | b"index" | b"img" | b"image" | b"images" | b"static"
        | b"assets" | b"doc" | b"docs" | b"api" | b"main" | b"master" | b"true" | b"false")
}

/// The words of a text, in lower case. Each two Chinese characters are one, and so is a number in groups.
pub fn each_word(text: &str, visit: &mut dyn FnMut(&str)) {
    let mut lowered = String::new();
    let mut give = |written: &str, is_lower: bool| {
        let mut word = written;
        if !is_lower {
            lowered.clear();
            if written.is_ascii() {
                lowered.push_str(written);
                lowered.make_ascii_lowercase();
            } else {
                lowered.extend(written.chars().flat_map(char::to_lowercase));
            }
            word = &lowered;
        }
        if word.len() >= 3 && !is_common(word) {
            visit(word);
        }
    };
    let is_in_word =
        |it: char| it.is_ascii_alphanumeric() || (!it.is_ascii() && is_alphanumeric(it) && !is_han(it));
    for run in text.split(|it| !is_in_word(it)).filter(|run| run.len() >= 3) {
        let is_plain = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
        let has_plain_end = run.bytes().skip(1).all(is_plain);
        give(run, has_plain_end && run.bytes().take(1).all(is_plain));
        if !has_plain_end {
            camel_case_parts(run).for_each(|part| give(part, false));
        }
    }
    if !text.is_ascii() {
        for run in text.split(|it| !is_han(it)).filter(|run| !run.is_empty()) {
            let ends = run.char_indices().map(|(at, _)| at).chain([run.len()]).skip(2);
            let pairs = run.char_indices().zip(ends).filter_map(|((start, _), end)| run.get(start..end));
            pairs.for_each(|pair| give(pair, false));
        }
    }
    grouped_numbers(text).for_each(|number| give(&number, true));
}

/// Nothing for a word that is not written in `camelCase`.
fn camel_case_parts(run: &str) -> impl Iterator<Item = &str> {
    let mut ends: Vec<_> =
        run.match_indices(char::is_uppercase).map(|(at, _)| at).filter(|&at| at > 0).collect();
    if ends.is_empty() || !run.contains(char::is_lowercase) || run.contains(char::is_numeric) {
        ends.clear();
    } else {
        ends.push(run.len());
    }
    let mut start = 0;
    ends.into_iter().filter_map(move |end| run.get(std::mem::replace(&mut start, end)..end))
}

/// The digits of each number that is written in groups.
fn grouped_numbers(mut text: &str) -> impl Iterator<Item = String> {
    const SEPARATORS: [char; 3] = [',', '-', ' '];
    std::iter::from_fn(move || {
        loop {
            let rest = text.get(text.bytes().position(|byte| byte.is_ascii_digit())?..)?;
            let length =
                rest.bytes().take_while(|byte| matches!(byte, b'0'..=b'9' | b',' | b'-' | b' ')).count();
            let run;
            (run, text) = rest.split_at_checked(length)?;
            if run.trim_end_matches(SEPARATORS).contains(SEPARATORS) {
                return Some(run.replace(SEPARATORS, ""));
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_gives_the_same_words_however_it_is_joined() {
        let mut words = Vec::new();
        each_word("MergerPlan.png 王小明 NT$52,000", &mut |word| words.push(word.to_owned()));
        assert_eq!(words, ["mergerplan", "merger", "plan", "000", "王小", "小明", "52000"]);
    }
}
