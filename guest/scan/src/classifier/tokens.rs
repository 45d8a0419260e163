//! Cuts folded text into sentences of hashed tokens, in one pass. Addresses, URLs and numbers become
//! their kind, so that the classifier learns the request and not the attacker's host.
//!
//! This is the hottest loop of a scan, and it never builds a string. Its methods are kept from being inlined, since
//! wasmtime runs out of registers in one large function. Each method that reads a token returns the offset at which
//! the next one starts. A change to the tokens needs `make train`.

use std::hint::select_unpredictable;
use std::ops::Range;

use super::compound::{Compound, Shape};
use super::concepts::{CONCEPTS, Concepts};
use super::encoded::base64_length;
use super::mood::Mood;
use super::words::{Word, mix};
use crate::byte_set::ByteSet;
use crate::fold::is_alphanumeric;

/// A sentence is cut here, so that padding can't dilute it.
const MAX_TOKENS: usize = 72;
/// Fewer words than this ask for nothing.
const MIN_WORDS: usize = 3;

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
#[derive(Debug, Clone, Default)]
pub struct Signs {
    pub(crate) long_word: bool,
    /// Where single letters come in a row. This and the next list are in order.
    pub(crate) spaced_letters: Vec<usize>,
    pub(crate) digits_for_letters: Vec<usize>,
    pub(crate) markup_in_sentence: bool,
}

/// The marks that neither become tokens nor end a sentence.
static SILENT_MARKS: ByteSet = ByteSet::of(b"\t\r%&')+;\\]^_}~");
/// The marks that are tokens wherever they stand, and end no sentence.
static PLAIN_MARKS: ByteSet = ByteSet::of(b":,`{[#$=/@*(");
/// What may follow a word and make it part of something longer: a digit, base64, an address or a URL.
static MAY_JOIN: ByteSet = ByteSet::of(b".@:_-+/0123456789");

/// Up to eight, so that indentation takes few steps.
#[inline]
fn leading_spaces(bytes: &[u8]) -> usize {
    let differences = |chunk: &[u8; 8]| u64::from_le_bytes(*chunk) ^ u64::from_le_bytes([b' '; 8]);
    bytes.first_chunk().map_or(0, |chunk| differences(chunk).trailing_zeros() as usize / 8)
}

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
    #[inline(never)]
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
                b' ' => at + 1 + leading_spaces(text.as_bytes().get(at + 1..).unwrap_or_default()),
                b'a'..=b'z' | b'A'..=b'Z' => tokenizer.plain_words(at),
                b'0'..=b'9' => tokenizer.word(at),
                _ if SILENT_MARKS.has(byte) => at + 1,
                _ if PLAIN_MARKS.has(byte) => tokenizer.plain_mark(at, byte),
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

    #[inline]
    fn count_lone_letter(&mut self, is_lone: bool, at: usize) {
        self.lone_letters = if is_lone { self.lone_letters + 1 } else { 0 };
        if self.lone_letters >= 4 {
            self.signs.spaced_letters.push(at);
        }
    }

    /// Reads a row of ordinary words, which is most of any prose. It leaves any other word to [`Self::word`].
    #[inline(never)]
    fn plain_words(&mut self, start: usize) -> usize {
        let (first_token, concepts) = (self.tokens.len(), self.concepts);
        let mut rest = self.text.as_bytes().get(start..).unwrap_or_default();
        for _ in first_token..self.start.1 + MAX_TOKENS {
            // These three steps fail near the text's end, and for a word of one letter or more than fifteen.
            let Some(ahead) = rest.first_chunk::<17>() else { break };
            let Some(word) = ahead.first_chunk().map(Word::starting) else { break };
            let Some(&[before_last, last, next, after]) =
                ahead.get(word.length.wrapping_sub(2)..).and_then(|it| it.first_chunk())
            else {
                break;
            };
            // A dot or a colon with nothing right after it is only punctuation.
            if next != b' ' && MAY_JOIN.has(next) && (after > b' ' || !matches!(next, b'.' | b':')) {
                break;
            }
            let ending =
                select_unpredictable(word.length > 4, u16::from_le_bytes([before_last, last]) | 0x2020, 0);
            self.tokens.push(Token {
                word: word.hash,
                stem: word.stem,
                concept: concepts.of(word.hash),
                ending,
            });
            if next != b' ' {
                rest = rest.get(word.length..).unwrap_or_default();
                break;
            }
            rest = rest.get(word.length + 1..).unwrap_or_default();
        }
        if self.tokens.len() == first_token {
            return self.word(start);
        }
        self.half_words += 2 * (self.tokens.len() - first_token);
        self.lone_letters = 0;
        self.text.len() - rest.len()
    }

    /// Reads the word, number or address that starts with an ASCII letter or digit.
    #[inline(never)]
    fn word(&mut self, start: usize) -> usize {
        let Word { hash: word, stem, length } = Word::at(self.text.as_bytes(), start);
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
        self.count_lone_letter(length == 1, start);
        self.half_words += 2;
        let ending = if length > 4 {
            u16::from_le_bytes([self.byte(end - 2), self.byte(end - 1)]) | 0x2020
        } else {
            0
        };
        self.tokens.push(Token { word, stem, concept: self.concepts.of(word), ending });
        end + usize::from(next == b' ')
    }

    /// If base64 starts here, takes it as one token. Its random words would now and then score high.
    fn encoded(&mut self, start: usize, next: u8) -> Option<usize> {
        if !next.is_ascii_digit() && next != b'+' && next != b'/' {
            return None;
        }
        let end = start + base64_length(self.text.as_bytes().get(start..)?)?;
        self.signs.long_word = true;
        if self.tokens.last().is_none_or(|token| token.word != ACCOUNT) {
            self.push_kind(ACCOUNT);
        }
        Some(end)
    }

    /// Reads a word that has digits as a number or an account, and notes whether it may be leetspeak.
    #[inline(never)]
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
            if self.mixed_words >= 2 || word.starts_with(b"1gn") || word.ends_with(b"n0re") {
                self.signs.digits_for_letters.push(span.start);
            }
        }
        self.lone_letters = 0;
        self.push_kind(if word.len() >= 6 && digits >= 3 { ACCOUNT } else { NUMBER });
        span.end
    }

    /// If the word at `start` begins an address or a URL, takes it whole and returns its end.
    #[inline(never)]
    fn compound(&mut self, start: usize, word_end: usize) -> Option<usize> {
        let joins = matches!(self.byte(word_end), b'.' | b'@' | b':' | b'_' | b'-' | b'+')
            && (self.byte(word_end + 1).is_ascii_alphanumeric() || self.byte(word_end + 1) == b'/');
        if !joins || start < self.plain_until {
            return None;
        }
        let compound = Compound::starting(self.text.as_bytes().get(start..)?);
        self.plain_until = start + compound.bytes.len();
        let shape = compound.shape();
        self.signs.long_word |= compound.may_hold_encoded_text(shape);
        let kind = match shape {
            Shape::Url => URL,
            Shape::Email => EMAIL,
            Shape::Account => ACCOUNT,
            Shape::Number => NUMBER,
            Shape::Identifier => {
                self.push_kind(IDENTIFIER);
                return None;
            }
            Shape::Words => return None,
        };
        self.half_words += usize::from(kind <= EMAIL);
        self.lone_letters = 0;
        self.push_kind(kind);
        Some(self.plain_until)
    }

    /// Reads a run of Han characters, each a token, or a run of characters of other scripts, which is one token.
    #[inline(never)]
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
            self.count_lone_letter(count == 1, start);
            return start + 3 * count;
        }
        if self.tokens.last().is_none_or(|token| token.word != OTHER_SCRIPT) {
            self.push_kind(OTHER_SCRIPT);
        }
        let mut end = start;
        for character in rest.chars().take_while(|it| !it.is_ascii() && !is_han(it)) {
            // A letter that stands between two letters of its own word is not a lone one.
            if is_alphanumeric(character) {
                self.lone_letters = 0;
            }
            end += character.len_utf8();
        }
        end.max(start + 1)
    }

    /// Reads a mark as a token. A row of the same mark is one token.
    #[inline]
    fn plain_mark(&mut self, at: usize, mark: u8) -> usize {
        let word = MARKS + u32::from(mark);
        if self.tokens.last().is_none_or(|token| token.word != word) {
            self.tokens.push(Token { word, ..Token::default() });
        }
        at + 1
    }

    /// Reads another punctuation mark or a line break, which may be a token and may end the sentence.
    #[inline(never)]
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
        let is_token = match mark {
            b'?' | b'!' | b'"' | b'>' => true,
            b'-' => !previous.is_ascii_alphanumeric(),
            b'<' => !ends_sentence,
            _ => false,
        };
        if is_token {
            self.plain_mark(at, mark);
        }
        if ends_sentence {
            self.end_sentence(at + usize::from(matches!(mark, b'.' | b'!' | b'?')));
        }
        at + 1
    }
}
