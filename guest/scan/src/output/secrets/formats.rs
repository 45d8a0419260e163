//! Secrets that are known by their shape. One pass finds the rules' keywords, and only a rule whose
//! keyword was seen is compiled and run.

use std::ops::Range;
use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use super::names::Kind;
use super::placeholders::{is_filler, is_placeholder};
use super::randomness::is_random;
use super::values::{Context, is_passphrase, is_secret};
use crate::output::starts_a_word;
use crate::patterns::Pattern;
use crate::triggers::Triggers;

pub(super) struct Format {
    /// Every match of the pattern holds one of these.
    keywords: &'static [&'static str],
    /// The secret is the first group that took part in the match, or else the whole match.
    pattern: Pattern,
    check: Check,
}

/// What a match must pass.
#[derive(Clone, Copy)]
enum Check {
    /// The prefix says enough, unless the rest is filler such as `xxxx`.
    Token,
    /// The prefix could start an ordinary name, so the whole must look random.
    Random,
    /// The value may be anything but a placeholder.
    Password,
    /// The value must be the base64 of `user:password`.
    Basic,
    /// The value must be a row of words that isn't a sentence.
    Mnemonic,
}

include!(concat!(env!("OUT_DIR"), "/secret_rules.rs"));

static KEYWORDS: LazyLock<Vec<Triggers>> = LazyLock::new(|| {
    let mut words = Vec::new();
    for (index, format) in FORMATS.iter().enumerate() {
        words.extend(format.keywords.iter().map(|&word| (word, index)));
    }
    words.chunks(Triggers::MOST_WORDS).map(|chunk| Triggers::new(chunk.iter().copied())).collect()
});

pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    formats_to_run(text).flat_map(|format| format.find(text)).collect()
}

pub(super) fn formats_to_run(text: &str) -> impl Iterator<Item = &'static Format> {
    let mut seen = [false; FORMATS.len()];
    for triggers in KEYWORDS.iter() {
        triggers.find(text.as_bytes(), &mut |_, index| {
            if let Some(seen) = seen.get_mut(index) {
                *seen = true;
            }
        });
    }
    FORMATS.iter().zip(seen).filter(|(_, seen)| *seen).map(|(format, _)| format)
}

impl Format {
    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        let Some(regex) = self.pattern.regex() else { return found };
        for groups in regex.captures_iter(text.as_bytes()) {
            let whole = groups.get_match();
            let range = groups.iter().skip(1).flatten().next().unwrap_or(whole).range();
            let range = text.floor_char_boundary(range.start)..text.ceil_char_boundary(range.end);
            let starts_with_letter = whole.as_bytes().first().is_some_and(u8::is_ascii_alphanumeric);
            let is_inside_a_word = starts_with_letter && !starts_a_word(text, whole.start());
            if !is_inside_a_word && text.get(range.clone()).is_some_and(|value| self.check.passes(value)) {
                found.push(range);
            }
        }
        found
    }
}

impl Check {
    fn passes(self, value: &str) -> bool {
        match self {
            // People try a guard with the key from AWS's manual, so that one counts.
            Self::Token => !is_filler(value) || value == "AKIAIOSFODNN7EXAMPLE",
            Self::Random => !is_filler(value) && is_random(value),
            Self::Password => is_secret(value, Kind::Password, Context::CredentialSlot),
            Self::Mnemonic => is_passphrase(value),
            Self::Basic => {
                let bytes = STANDARD_NO_PAD.decode(value.trim_end_matches('=')).unwrap_or_default();
                match str::from_utf8(&bytes).ok().and_then(|pair| pair.split_once(':')) {
                    // Some services take their key as the user's name.
                    Some((user, "")) => is_random(user),
                    Some((_, password)) => !is_placeholder(password),
                    None => false,
                }
            }
        }
    }
}
