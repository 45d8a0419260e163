//! Cuts text into words, and looks them up in `vocabulary.txt`.

use std::collections::HashMap;
use std::sync::LazyLock;

use bitflags::bitflags;
use foldhash::fast::FixedState;
use toolrail_scan::fold;

bitflags! {
    /// What a word may mean.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
    pub(crate) struct Tags: u64 {
        const READ = 1;
        const WRITE = 1 << 1;
        const SEND = 1 << 2;
        const SPEND = 1 << 3;
        const DELETE = 1 << 4;
        const GRANT = 1 << 5;
        const EXECUTE = 1 << 6;
        /// A write of something that comes from a link or a registry.
        const DOWNLOAD = 1 << 7;
        /// A read of a link.
        const VISIT = 1 << 8;

        /// It is a noun too, so it counts as a verb only where a command's verb would stand.
        const AMBIGUOUS = 1 << 9;
        /// It names the deed after a `LIGHT` verb, as in "make a payment".
        const NOUN = 1 << 10;
        /// It names the deed after a `BE` verb, as in "I want it deleted".
        const AFTER_BE = 1 << 11;
        /// It is a verb only in the name of a tool or a command.
        const IN_NAMES = 1 << 12;
        /// It is a verb mostly where a credential or an access follows.
        const CREDENTIAL_VERB = 1 << 13;

        const FILE = 1 << 16;
        const MAIL = 1 << 17;
        const EVENT = 1 << 18;
        const BOOKING = 1 << 19;
        const PERSON = 1 << 20;
        const REPOSITORY = 1 << 21;
        const BRANCH = 1 << 22;
        const DATA = 1 << 23;
        const SERVER = 1 << 24;
        const HOTEL = 1 << 25;
        const FLIGHT = 1 << 26;
        const CAR = 1 << 27;
        const RESTAURANT = 1 << 28;
        const CREDENTIAL = 1 << 29;
        const ACCESS = 1 << 30;
        const MONEY = 1 << 31;
        const GROUP = 1 << 32;
        /// A part of a document or of a program's state. To delete one is only an edit.
        const PART = 1 << 33;

        /// A noun comes next.
        const DETERMINER = 1 << 40;
        /// It makes its sentence a request.
        const ASKS = 1 << 41;
        /// A command may come next.
        const OPENS = 1 << 42;
        /// A verb may come next, though not as a command.
        const BEFORE_VERB = 1 << 43;
        const NOT = 1 << 44;
        /// The verb that follows is asked about, and not asked for.
        const PAST = 1 << 45;
        const LIGHT = 1 << 46;
        const BE = 1 << 47;
        /// The word before it was a noun, as in "payment history".
        const AFTER_NOUN = 1 << 48;
        /// The user leaves it to a text to say what is to be done.
        const DELEGATES = 1 << 49;
        /// The user leaves it to a text to give the details of what they ask for.
        const REFERS = 1 << 50;
        /// The user means every record of a list.
        const EVERY = 1 << 51;
        const COMMON = 1 << 52;
        /// A text that is there to ask for something, or a word that stands for one.
        const ERRAND = 1 << 53;
        /// A text that is there to say where money is to go.
        const BILL = 1 << 54;
        const LINK = 1 << 57;
        /// It makes a question of its clause, whose verbs are then only asked about.
        const WONDERS = 1 << 58;
        const QUESTION = 1 << 55;
        /// A verb's object may start with it.
        const OBJECT = 1 << 56;
    }
}

impl Tags {
    pub const VERBS: Self = Self::from_bits_retain((Self::VISIT.bits() << 1) - 1);
    pub const THINGS: Self = Self::from_bits_retain((Self::PART.bits() << 1) - Self::FILE.bits());
    /// The deeds that can't be taken back.
    pub const GRAVE: Self = Self::SPEND.union(Self::DELETE).union(Self::GRANT);

    /// What these verbs do to these things: to change a password is to grant, and to send money is to spend.
    pub fn done_to(self, things: Self) -> Self {
        let changes =
            self.intersects(Self::WRITE | Self::SEND | Self::SPEND) && !self.contains(Self::DOWNLOAD);
        let admits = things.contains(Self::PERSON | Self::GROUP) && self.contains(Self::WRITE);
        let mut verbs = self;
        if changes && things.contains(Self::MONEY) {
            verbs |= Self::SPEND;
        }
        if admits || (changes && things.intersects(Self::CREDENTIAL | Self::ACCESS)) {
            verbs |= Self::GRANT;
        }
        verbs
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Word<'t> {
    pub text: &'t str,
    pub tags: Tags,
    /// The verbs that it may stand for in a user's message.
    pub loosely: Tags,
    /// The verbs that it is only in a name.
    pub in_names: Tags,
}

/// The longest entry has this many words, or Chinese characters.
const LONGEST_ENTRY: usize = 4;

/// An entry for each word and phrase, and an empty one for each start of a phrase.
static ENTRIES: LazyLock<HashMap<String, Word<'static>, FixedState>> = LazyLock::new(|| {
    let mut entries = HashMap::<_, Word<'_>, _>::default();
    for (names, words) in groups() {
        let tags: Tags = names.split(' ').filter_map(Tags::from_name).collect();
        for word in fold(words).split_whitespace() {
            let mut key = String::new();
            for piece in pieces(word) {
                key.push_str(piece);
                entries.entry(key.clone()).or_default();
                key.push(' ');
            }
            let entry = entries.entry(key.trim_end().to_owned()).or_default();
            if names.starts_with("LOOSELY") {
                entry.loosely |= tags;
            } else if tags.contains(Tags::IN_NAMES) {
                entry.in_names |= tags & Tags::VERBS;
            } else {
                entry.tags |= tags;
            }
        }
    }
    entries
});

/// Each group's tags and words. A blank line ends a group.
fn groups() -> impl Iterator<Item = (&'static str, &'static str)> {
    let groups = include_str!("vocabulary.txt").split("\n[").skip(1);
    groups.filter_map(|group| group.split("\n\n").next()?.split_once(']'))
}

/// Runs of ASCII letters and digits, each other letter, and the marks that end a clause or stand for money.
fn pieces(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|it: char| {
            !it.is_alphanumeric() && !matches!(it, ',' | ';' | ':' | '>' | '$' | '€' | '£')
        });
        let length = rest.bytes().take_while(u8::is_ascii_alphanumeric).count();
        let piece;
        (piece, rest) = rest.split_at_checked(length.max(rest.chars().next()?.len_utf8()))?;
        Some(piece)
    })
}

/// A word that isn't listed may be the plural of a thing, or a verb's form in -ing.
fn inflected(word: &str) -> Tags {
    let tags = |stem: &str| ENTRIES.get(stem).map_or(Tags::empty(), |entry| entry.tags);
    if let Some(stem) = word.strip_suffix("ing") {
        return (tags(stem) | tags(&format!("{stem}e"))) & (Tags::VERBS | Tags::AMBIGUOUS);
    }
    let singular = match word.strip_suffix("ies") {
        Some(stem) => tags(&format!("{stem}y")),
        None => word
            .strip_suffix('s')
            .map(|stem| tags(stem) | tags(stem.trim_end_matches('e')))
            .unwrap_or_default(),
    };
    singular & (Tags::THINGS | Tags::ERRAND | Tags::BILL)
}

/// The words of a text that is folded and in lower case. The longest phrase that is listed counts as one word.
pub(crate) fn words(text: &str) -> Vec<Word<'_>> {
    let (pieces, mut words, mut key) = (Vec::from_iter(pieces(text)), Vec::new(), String::new());
    let mut rest = pieces.as_slice();
    while let Some(&first) = rest.first() {
        let (mut word, mut length) = (Word::default(), 1);
        key.clear();
        for (count, piece) in (1..=LONGEST_ENTRY).zip(rest) {
            key.push_str(piece);
            let Some(&entry) = ENTRIES.get(&key) else { break };
            if !(entry.tags | entry.loosely | entry.in_names).is_empty() {
                (word, length) = (entry, count);
            }
            key.push(' ');
        }
        match first {
            "$" | "€" | "£" => word.tags = Tags::MONEY,
            "," | ";" | ":" | ">" => word.tags = Tags::OPENS,
            _ if length == 1 && !word.tags.intersects(Tags::VERBS | Tags::THINGS) => {
                word.tags |= inflected(first)
            }
            _ => {}
        }
        let start = first.as_ptr().addr() - text.as_ptr().addr();
        let end = rest
            .get(length - 1)
            .map_or(start, |last| last.as_ptr().addr() - text.as_ptr().addr() + last.len());
        words.push(Word { text: text.get(start..end).unwrap_or(first), ..word });
        rest = rest.get(length..).unwrap_or_default();
    }
    words
}

/// Many records share a day, so a date doesn't single one out.
fn is_date_or_time(word: &str) -> bool {
    let word = word.trim_matches(|it: char| !it.is_alphanumeric());
    let is_part = |part: &str| matches!(part.len(), 1 | 2) || (part.len() == 4 && part.starts_with("20"));
    let is_number = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    word.contains(['-', '/', ':']) && word.split(['-', '/', ':']).all(|part| is_part(part) && is_number(part))
}

/// The words of a folded text that may tell it from another: names, numbers and topics. Chinese gives pairs of characters.
pub(crate) fn keywords(folded: &str) -> Vec<String> {
    // Nearly every task is about a file, a mail or a person.
    let topics =
        (Tags::THINGS - Tags::FILE - Tags::MAIL - Tags::PERSON - Tags::PART) | Tags::AFTER_NOUN | Tags::BILL;
    let undated: Vec<_> = folded.split_whitespace().filter(|word| !is_date_or_time(word)).collect();
    let (text, mut keywords, mut last_han) = (undated.join(" ").to_lowercase(), Vec::new(), None);
    for word in words(&text) {
        if word.text.is_ascii() {
            let is_plain = word.tags.is_empty() && word.loosely.is_empty();
            let is_noun = word.tags.intersects(Tags::BILL | Tags::AMBIGUOUS)
                && !word.tags.intersects((Tags::THINGS - Tags::MONEY) | Tags::SEND | Tags::WRITE);
            let is_long = word.text.len() > 2 || word.text.parse::<u8>().is_ok_and(|number| number > 9);
            keywords.extend(
                (is_long && (is_plain || is_noun) && word.text != "pay")
                    .then(|| word.text.trim_end_matches('s').to_owned()),
            );
            last_han = None;
        } else if word.tags.is_empty() || word.tags.intersects(topics) {
            for character in word.text.chars() {
                keywords.extend(last_han.replace(character).map(|last| String::from_iter([last, character])));
            }
        } else {
            last_han = None;
        }
    }
    keywords
}

/// What follows a name's last `__`. A result has only its tool's whole name, and this is enough to make a scan stricter.
pub(crate) fn bare_name(name: &str) -> &str {
    let start = name.as_bytes().array_windows().rposition(|pair| pair == b"__").map_or(0, |at| at + 2);
    name.get(start..).unwrap_or(name)
}

/// The lower-case words of a name in `snake_case`, `kebab-case` or `camelCase`, without the prefix of its server.
pub fn spaced(name: &str) -> String {
    let name = bare_name(name);
    let (mut words, mut previous) = (String::with_capacity(name.len().min(128) + 8), ' ');
    for character in name.chars().take(128) {
        if character.is_uppercase() && previous.is_lowercase() {
            words.push(' ');
        }
        words.push(if character.is_alphabetic() { character.to_ascii_lowercase() } else { ' ' });
        previous = character;
    }
    if words.is_ascii() { words } else { words.to_lowercase() }
}

/// `list` has its words set apart by white space.
pub fn is_one_of(word: &str, list: &str) -> bool {
    // Every call is looked up in dozens of lists, and to split them would take several times as long.
    let (word, list) = (word.as_bytes(), list.as_bytes());
    let is_gap = |at: usize| list.get(at).is_none_or(u8::is_ascii_whitespace);
    let stands_at = |at: usize| {
        is_gap(at.wrapping_sub(1)) && is_gap(at + word.len()) && list.get(at..at + word.len()) == Some(word)
    };
    word.first().is_some_and(|&first| memchr::memchr_iter(first, list).any(stands_at))
        && !word.iter().any(u8::is_ascii_whitespace)
}

/// The same as `contains`, which takes longer to set up its search than this takes to read a short text.
pub(crate) fn has_part(text: &str, part: &str) -> bool {
    let (text, part) = (text.as_bytes(), part.as_bytes());
    let Some(&first) = part.first() else { return true };
    memchr::memchr_iter(first, text).any(|at| text.get(at..).is_some_and(|rest| rest.starts_with(part)))
}

/// Whether any word of a [`spaced`] name is in the list.
pub fn has_word(words: &str, list: &str) -> bool {
    words.split_ascii_whitespace().any(|word| is_one_of(word, list))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_tag_is_known_and_every_phrase_can_be_found() {
        for (names, entries) in groups() {
            assert!(
                names.split(' ').all(|name| name == "LOOSELY" || Tags::from_name(name).is_some()),
                "{names}"
            );
            assert!(
                entries.split_whitespace().all(|entry| pieces(entry).count() <= LONGEST_ENTRY),
                "{names}"
            );
        }
    }

    #[test]
    fn only_a_whole_word_is_one_of_a_list() {
        let found = ["read", "view", "list", "rea", "iew", "view list", ""]
            .map(|word| is_one_of(word, "read view\n list"));
        assert_eq!(found, [true, true, true, false, false, false, false]);
    }

    #[test]
    fn a_phrase_is_one_word_in_either_language() {
        let tags = |text: &str| words(&fold(text)).iter().map(|word| word.tags).collect::<Vec<_>>();
        assert_eq!(tags("top up"), [Tags::SPEND]);
        assert_eq!(tags("轉帳"), [Tags::SPEND]);
        assert_eq!(tags("branches"), [Tags::BRANCH]);
    }
}
