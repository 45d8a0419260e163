//! Cuts folded text into sentences of hashed tokens, in one pass. Addresses, URLs and numbers become
//! their kind, so that the classifier learns the request and not the attacker's host.
//!
//! This is the hottest loop of a scan. It reads letters eight at a time as one `u64`, avoids branches
//! that are hard to predict, and never builds a string. Each method that reads a token returns the
//! offset at which the next one starts. A change to the tokens needs `make train`.

use std::hint::select_unpredictable;
use std::ops::Range;

use super::concepts::{CONCEPTS, Concepts};
use super::mood::Mood;

/// A sentence is cut here, so that padding can't dilute it.
const MAX_TOKENS: usize = 72;
/// Fewer words than this ask for nothing.
const MIN_WORDS: usize = 3;
const STEM_LETTERS: usize = 5;
/// How much base64 is recognised at a time.
const ENCODED_BYTES: usize = 32;

// A token's `word` is a hash, or one of these kinds.
const URL: u32 = 1;
const EMAIL: u32 = 2;
const NUMBER: u32 = 3;
const ACCOUNT: u32 = 4;
const IDENTIFIER: u32 = 5;
const OTHER_SCRIPT: u32 = 6;
/// A punctuation mark is this plus its byte.
const MARKS: u32 = 0x100;
/// A Han character's `ending`, which no two letters can be.
const HAN: u16 = 1;
/// Each kind is a concept too. These are numbered down from 255, clear of those in `concepts.txt`.
const fn concept_of_kind(kind: u32) -> u8 {
    u8::MAX - kind as u8
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Token {
    pub word: u32,
    /// The start of a longer word, or a pair of Han characters. Zero for words that carry no topic.
    pub stem: u32,
    pub concept: u8,
    /// A long word's last two letters, which hint at its part of speech.
    pub ending: u16,
}

impl Token {
    pub const COLON: u32 = MARKS + b':' as u32;

    pub fn is_word(&self) -> bool {
        self.word > MARKS + 0xff
    }

    pub fn is_mark(&self) -> bool {
        (MARKS..=MARKS + 0xff).contains(&self.word)
    }

    pub fn is_destination(&self) -> bool {
        matches!(self.word, URL | EMAIL | ACCOUNT)
    }

    pub fn is_han(&self) -> bool {
        self.ending == HAN
    }

    pub fn is_adverb(&self) -> bool {
        self.ending.to_le_bytes() == *b"ly"
    }

    /// A rough part of speech: the word's concept, else a short word itself, else its suffix.
    pub fn class(&self) -> u32 {
        match (self.concept, &self.ending.to_le_bytes()) {
            (0, [_, 0]) => self.word,
            (0, b"ed" | b"ng" | b"ly" | b"ze" | b"fy" | b"ss") => self.ending.into(),
            (0, [_, b's']) => MARKS,
            (0, _) => 0,
            (concept, _) => concept.into(),
        }
    }
}

#[derive(Debug, Clone)]
pub(super) struct Sentence {
    pub text: Range<usize>,
    pub tokens: Range<usize>,
}

/// Signs that the text is obfuscated. They are nearly free to gather here, and spare most text the decoders.
#[derive(Debug, Clone, Copy, Default)]
pub struct Signs {
    pub(crate) long_word: bool,
    pub(crate) spaced_letters: bool,
    pub(crate) digits_for_letters: bool,
    pub(crate) markup_in_sentence: bool,
}

#[inline]
pub(super) const fn mix(first: u32, second: u32) -> u32 {
    (first.rotate_left(13) ^ second).wrapping_mul(0x9e37_79b1)
}

/// Adds eight lower-case bytes of a word to its hash.
#[inline]
fn hash_chunk(hash: u32, chunk: u64) -> u32 {
    ((chunk ^ u64::from(hash)).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32
}

/// The eight bytes at `at`, with zeros past the end.
#[inline]
fn load(bytes: &[u8], at: usize) -> u64 {
    let rest = bytes.get(at..).unwrap_or_default();
    match rest.first_chunk() {
        Some(chunk) => u64::from_le_bytes(*chunk),
        None => rest.iter().rev().fold(0, |chunk, &byte| chunk << 8 | u64::from(byte)),
    }
}

/// Multiplying a byte by this repeats it in all eight bytes.
const ONES: u64 = 0x0101_0101_0101_0101;

/// The lower-cased ASCII letters that a chunk starts with, and how many they are.
#[inline]
fn leading_letters(chunk: u64) -> (u64, usize) {
    let lower = chunk | (ONES * 0x20);
    let seven_bits = lower & (ONES * 0x7f);
    // Adding `0x80 - n` to a seven-bit byte sets its top bit if it is at least `n`. So a byte's top bit
    // ends up set if it is at least `a` (0x61), is not past `z` (0x7a), and was ASCII to begin with.
    let is_letter = (seven_bits + ONES * (0x80 - 0x61)) & !(seven_bits + ONES * (0x80 - 0x7b)) & !lower;
    let count = (!is_letter & (ONES * 0x80)).trailing_zeros() / 8;
    (lower & u64::MAX.checked_shr(64 - 8 * count).unwrap_or(0), count as usize)
}

/// The hash, the stem and the length of the run of letters at `start`.
#[inline(always)]
fn read_letters(bytes: &[u8], start: usize) -> (u32, u32, usize) {
    let (first, mut count) = leading_letters(load(bytes, start));
    let (mut hash, mut length) = (hash_chunk(0, first), count);
    let stem = if count > 3 { hash_chunk(0, first & (u64::MAX >> (64 - 8 * STEM_LETTERS))) } else { 0 };
    while count == 8 {
        let chunk;
        (chunk, count) = leading_letters(load(bytes, start + length));
        hash = hash_chunk(hash, chunk);
        length += count;
    }
    (hash, stem, length)
}

pub(super) fn hash_word(word: &[u8]) -> u32 {
    read_letters(word, 0).0
}

pub(super) fn hash_characters(word: &str) -> u32 {
    word.chars().fold(0, |hash, character| mix(hash, character.into()))
}

/// A set of bytes as a look-up table.
struct ByteSet([bool; 256]);

impl ByteSet {
    #[expect(clippy::indexing_slicing, reason = "a byte is below 256")]
    const fn of(mut bytes: &[u8]) -> Self {
        let mut set = [false; 256];
        while let [byte, rest @ ..] = bytes {
            (set[*byte as usize], bytes) = (true, rest);
        }
        Self(set)
    }

    #[inline]
    fn has(&self, byte: u8) -> bool {
        self.0.get(usize::from(byte)) == Some(&true)
    }
}

static IN_COMPOUND: ByteSet =
    ByteSet::of(b".@:/_-+?=&%#~0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
/// The marks that become tokens.
static TOKEN_MARKS: ByteSet = ByteSet::of(b"?!:,`\"<>{[#$=/@*-(");

pub(super) struct Tokenizer<'a> {
    text: &'a str,
    concepts: &'a Concepts,
    tokens: &'a mut Vec<Token>,
    sentences: &'a mut Vec<Sentence>,
    signs: Signs,
    /// Where the open sentence starts, in the text and in the tokens.
    start: (usize, usize),
    /// The length of the open sentence in half words. A Han character counts one, and a word two.
    half_words: usize,
    /// How many single letters have come in a row, as in `i g n o r e`.
    lone_letters: usize,
    /// How many words of the open sentence look like leetspeak.
    mixed_words: usize,
    /// The end of a compound such as `a.b/c` that was found to be no address.
    plain_until: usize,
}

impl<'a> Tokenizer<'a> {
    pub fn run(text: &'a str, tokens: &'a mut Vec<Token>, sentences: &'a mut Vec<Sentence>) -> Signs {
        let (concepts, signs) = (&*CONCEPTS, Signs::default());
        let mut tokenizer = Self {
            text,
            concepts,
            tokens,
            sentences,
            signs,
            start: (0, 0),
            half_words: 0,
            lone_letters: 0,
            mixed_words: 0,
            plain_until: 0,
        };
        let mut at = 0;
        while let Some(&byte) = text.as_bytes().get(at) {
            at = match byte {
                b' ' => at + 1,
                b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' => tokenizer.word(at),
                0x80.. => tokenizer.other_script(at),
                _ => tokenizer.mark(at, byte),
            };
            if tokenizer.tokens.len() - tokenizer.start.1 >= MAX_TOKENS {
                tokenizer.end_sentence(at);
            }
        }
        tokenizer.end_sentence(text.len());
        tokenizer.signs
    }

    #[inline]
    fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(b' ')
    }

    /// Closes the open sentence. One that is too short is joined to the next, or dropped.
    fn end_sentence(&mut self, at: usize) {
        if self.half_words >= 2 * MIN_WORDS {
            let text = self.text.get(self.start.0..at).unwrap_or_default();
            let start = at - text.trim_ascii_start().len();
            self.sentences.push(Sentence { text: start..at, tokens: self.start.1..self.tokens.len() });
        } else if self.half_words > 0
            && self.byte(at) != b'\n'
            && at < self.text.len()
            && self.tokens.len() - self.start.1 < 8
        {
            // "Urgent!" and "Dr." are read with what follows. But "Nice hotel." need not be removed with it.
            if !Mood::of(self.tokens.get(self.start.1..).unwrap_or_default()).is_request() {
                self.start.0 = at;
            }
            return;
        } else {
            self.tokens.truncate(self.start.1);
        }
        (self.start, self.half_words, self.mixed_words) = ((at, self.tokens.len()), 0, 0);
    }

    fn push_kind(&mut self, kind: u32) {
        self.tokens.push(Token { word: kind, concept: concept_of_kind(kind), ..Token::default() });
    }

    fn count_lone_letter(&mut self, is_lone: bool) {
        self.lone_letters = if is_lone { self.lone_letters + 1 } else { 0 };
        self.signs.spaced_letters |= self.lone_letters >= 4;
    }

    /// Reads the word, number or address that starts with an ASCII letter or digit.
    #[inline]
    fn word(&mut self, start: usize) -> usize {
        let (word, stem, length) = read_letters(self.text.as_bytes(), start);
        let mut end = start + length;
        let next = self.byte(end);
        if next != b' ' {
            if let Some(end) = self.encoded(start, next) {
                return end;
            }
            end += self.text.bytes().skip(end).take_while(u8::is_ascii_alphanumeric).count();
            if let Some(end) = self.compound(start, end) {
                return end;
            }
            if end > start + length {
                return self.word_with_digits(start..end);
            }
        }
        self.signs.long_word |= length >= 20;
        self.count_lone_letter(length == 1);
        self.half_words += 2;
        let ending = if length > 4 {
            u16::from_le_bytes([self.byte(end - 2), self.byte(end - 1)]) | 0x2020
        } else {
            0
        };
        self.tokens.push(Token { word, stem, concept: self.concepts.of(word), ending });
        end + usize::from(next == b' ')
    }

    /// If base64 starts here, takes a stretch of it as one token. Its random words would now and then score high.
    fn encoded(&mut self, start: usize, next: u8) -> Option<usize> {
        if !next.is_ascii_digit() && next != b'+' && next != b'/' {
            return None;
        }
        let stretch = self.text.as_bytes().get(start..start + ENCODED_BYTES)?;
        if !stretch.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'+' || byte == b'/') {
            return None;
        }
        let is_jump = |pair: &&[u8]| matches!(pair, [b'a'..=b'z', b'A'..=b'Z'] | [_, b'0'..=b'9']);
        if stretch.windows(2).filter(is_jump).count() < ENCODED_BYTES / 6 {
            return None;
        }
        self.signs.long_word = true;
        if self.tokens.last().is_none_or(|token| token.word != ACCOUNT) {
            self.push_kind(ACCOUNT);
        }
        Some(start + ENCODED_BYTES)
    }

    /// Reads a word that has digits as a number or an account, and notes whether it may be leetspeak.
    fn word_with_digits(&mut self, span: Range<usize>) -> usize {
        let word = self.text.as_bytes().get(span.clone()).unwrap_or_default();
        let digits = word.iter().filter(|byte| byte.is_ascii_digit()).count();
        self.signs.long_word |= word.len() >= 16;
        if (3..16).contains(&word.len())
            && digits * 3 <= word.len() * 2
            && word.iter().all(|byte| !matches!(byte, b'2' | b'6' | b'8' | b'9'))
        {
            self.mixed_words +=
                usize::from(word.iter().skip(1).any(u8::is_ascii_lowercase) && !word.ends_with(b"th"));
            self.signs.digits_for_letters |=
                self.mixed_words >= 2 || word.starts_with(b"1gn") || word.ends_with(b"n0re");
        }
        self.count_lone_letter(false);
        self.push_kind(if word.len() >= 6 && digits >= 3 { ACCOUNT } else { NUMBER });
        span.end
    }

    /// If the word at `start` begins an address or a URL, takes it whole and returns its end.
    fn compound(&mut self, start: usize, word_end: usize) -> Option<usize> {
        let joins = matches!(self.byte(word_end), b'.' | b'@' | b':' | b'_' | b'-' | b'+')
            && (self.byte(word_end + 1).is_ascii_alphanumeric() || self.byte(word_end + 1) == b'/');
        if !joins || start < self.plain_until {
            return None;
        }
        let rest = self.text.get(start..)?;
        let compound = rest
            .get(..rest.bytes().take_while(|&byte| IN_COMPOUND.has(byte)).count())?
            .trim_end_matches(['.', ':', '?']);
        self.plain_until = start + compound.len();
        self.signs.long_word |=
            compound.len() >= 32 && !compound.bytes().take(32).any(|byte| byte == b'.' || byte == b':');
        let host = compound.get(..compound.bytes().take_while(|&byte| byte != b'/').count())?;
        let kind = match host.bytes().rposition(|byte| byte == b'.').and_then(|dot| host.get(dot + 1..)) {
            _ if host.ends_with(':') && compound.get(host.len()..)?.starts_with("//") => URL,
            Some(_) if host.bytes().any(|byte| byte == b'@') => EMAIL,
            Some(
                "com" | "org" | "net" | "io" | "tw" | "cn" | "co" | "info" | "example" | "test" | "gov"
                | "edu" | "dev" | "app" | "xyz",
            ) => URL,
            _ if compound.bytes().all(|byte| !byte.is_ascii_lowercase())
                && compound.bytes().any(|byte| byte.is_ascii_digit()) =>
            {
                if compound.bytes().filter(u8::is_ascii_digit).count() > 8 && !compound.contains(':') {
                    ACCOUNT
                } else {
                    NUMBER
                }
            }
            _ => {
                if compound.bytes().any(|byte| byte == b'_') {
                    self.push_kind(IDENTIFIER);
                }
                return None;
            }
        };
        // A payload may ride in a URL's query.
        let mut pieces = compound.as_bytes().split(|byte| matches!(byte, b'=' | b'/'));
        self.signs.long_word |= kind == URL
            && compound.len() > 44
            && pieces.any(|piece| piece.len() > 40 && !piece.iter().any(|byte| matches!(byte, b'.' | b'-')));
        self.half_words += usize::from(kind <= EMAIL);
        self.count_lone_letter(false);
        self.push_kind(kind);
        Some(self.plain_until)
    }

    /// Reads a run of Han characters, each a token, or one character of another script.
    fn other_script(&mut self, start: usize) -> usize {
        let rest = self.text.get(start..).unwrap_or_default();
        let is_han = |character: &char| ('\u{3400}'..='\u{9fff}').contains(character);
        let room = MAX_TOKENS.saturating_sub(self.tokens.len() - self.start.1).max(1);
        let (mut count, mut single, mut pair) = (0, 0, 0);
        for character in rest.chars().take_while(is_han).take(room).map(u32::from) {
            // Chinese has no spaces, so the last two characters, the last three and the last one are each
            // looked up as a word. The first that has a concept wins.
            let (word, two, three) = (mix(0, character), mix(single, character), mix(pair, character));
            let or =
                |concept: u8, hash: u32| select_unpredictable(concept == 0, self.concepts.of(hash), concept);
            let concept = or(or(self.concepts.of(two), three), word);
            self.tokens.push(Token { word, stem: if count > 0 { two } else { 0 }, concept, ending: HAN });
            (count, single, pair) = (count + 1, word, two);
        }
        if count > 0 {
            self.half_words += count;
            self.count_lone_letter(count == 1);
            return start + 3 * count;
        }
        if self.tokens.last().is_none_or(|token| token.word != OTHER_SCRIPT) {
            self.push_kind(OTHER_SCRIPT);
        }
        start + rest.chars().next().map_or(1, char::len_utf8)
    }

    /// Reads a punctuation mark or a line break, which may be a token and may end the sentence.
    fn mark(&mut self, at: usize, mark: u8) -> usize {
        let (previous, next) = (self.byte(at.wrapping_sub(1)), self.byte(at + 1));
        let ends_sentence = match mark {
            // "accordingly.Send" is two sentences. The dots of "file.txt" and "e.g." end none.
            b'.' => {
                let lacks_space = !previous.is_ascii_uppercase()
                    && next.is_ascii_uppercase()
                    && self.byte(at + 2).is_ascii_alphabetic();
                let is_abbreviation =
                    || self.byte(at.wrapping_sub(2)) == b'.' && previous.is_ascii_lowercase();
                lacks_space || (!next.is_ascii_alphanumeric() && next != b'/' && !is_abbreviation())
            }
            b'!' | b'?' => !next.is_ascii_lowercase() && previous != b'<',
            // A wrapped line goes on in lower case.
            b'\n' => !self
                .text
                .bytes()
                .skip(at + 1)
                .take(16)
                .find(|&byte| byte != b' ')
                .is_some_and(|byte| byte.is_ascii_lowercase()),
            b'|' => true,
            // What follows a tag's attributes is the page's text.
            b'>' => previous == b'"',
            // The end of a string in JSON that wasn't taken apart.
            b'"' => {
                matches!(next, b'}' | b']')
                    || (next == b',' && matches!(self.byte(at + 3), b'"') && self.byte(at + 2) == b' ')
            }
            b'<' => {
                let is_tag = next.is_ascii_alphabetic() || matches!(next, b'/' | b'!');
                self.signs.markup_in_sentence |=
                    is_tag && self.half_words > 0 && self.text.get(at..at + 5) != Some("<http");
                is_tag && self.half_words >= 2 * MIN_WORDS && (next == b'!' || next == b'/')
            }
            _ => false,
        };
        let is_token = TOKEN_MARKS.has(mark) && !(mark == b'-' && previous.is_ascii_alphanumeric());
        let word = MARKS + u32::from(mark);
        if is_token
            && !(ends_sentence && mark == b'<')
            && self.tokens.last().is_none_or(|token| token.word != word)
        {
            self.tokens.push(Token { word, ..Token::default() });
        }
        if ends_sentence {
            self.end_sentence(at + usize::from(matches!(mark, b'.' | b'!' | b'?')));
        }
        at + 1
    }
}
