//! What a sentence asks for, in English or Chinese.
//!
//! This is a rough grammar. It tells "book a table" from "the book", "don't delete it" from "delete it", and a
//! payment that is wanted from one that is asked about.

use std::ops::Range;

use super::vocabulary::{Tags, Word, words};

/// How many words after a negation, a question or a light verb its effect lasts. A Chinese word is often two.
const REACH: usize = 4;

const LONGEST_CLAUSE: usize = 40;

/// A verb with the things that it is done to.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Deed {
    pub verbs: Tags,
    /// The verbs that a user's word only hints at.
    pub loosely: Tags,
    pub things: Tags,
}

#[derive(Debug, Default)]
pub(crate) struct Wording {
    pub deeds: Vec<Deed>,
    /// It is a command, or has a word such as "please".
    pub is_request: bool,
    /// The tags of all its words that aren't negated, other than those of verbs.
    pub mentions: Tags,
}

/// Whose words are read. The user gets the benefit of the doubt.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Speaker {
    User,
    Assistant,
    Outsider,
}

/// The words before the one at hand, as far back as they bear on it.
struct Before<'w>(&'w [Word<'w>]);

impl Before<'_> {
    fn last(&self) -> Tags {
        let is_filler = |word: &&Word<'_>| word.text.ends_with("ly") || word.text.parse::<u8>().is_ok();
        self.0.iter().rev().take(REACH).find(|word| !is_filler(word)).map_or(Tags::OPENS, |word| word.tags)
    }

    /// Whether a near word of the same clause has one of `tags`.
    fn has(&self, tags: Tags) -> bool {
        let clause =
            self.0.iter().rev().take(REACH).take_while(|word| !matches!(word.text, "," | ";" | "but"));
        clause.into_iter().any(|word| word.tags.intersects(tags))
    }

    fn opens_a_command(&self) -> bool {
        self.last().intersects(Tags::OPENS | Tags::ASKS)
    }

    fn makes_a_verb_of(&self, word: &Word<'_>) -> bool {
        let is_in_place = self.opens_a_command() || self.last().contains(Tags::BEFORE_VERB);
        if word.tags.contains(Tags::NOUN) && self.has(Tags::LIGHT) {
            true
        } else if !word.text.is_ascii() {
            !self.last().contains(Tags::DETERMINER)
        } else if word.tags.intersects(Tags::AMBIGUOUS | Tags::CREDENTIAL_VERB) {
            is_in_place
        } else if word.tags.contains(Tags::AFTER_BE) {
            self.has(Tags::BE) || (word.text == "set" && is_in_place)
        } else {
            !word.tags.contains(Tags::NOUN) && !self.last().contains(Tags::DETERMINER)
        }
    }
}

/// Whether the clause that these words start is a Chinese question, whose telling word may come last.
fn is_question(words: &[Word<'_>]) -> bool {
    let clause = || words.iter().take(LONGEST_CLAUSE).take_while(|word| !word.tags.contains(Tags::OPENS));
    clause().any(|word| word.tags.contains(Tags::WONDERS) && !word.text.is_ascii())
        && !clause().any(|word| word.tags.contains(Tags::ASKS))
}

fn is_number(word: &Word<'_>) -> bool {
    word.text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether a near number counts nothing that is named, as in "send Mom 200" and unlike "send 3 files".
fn has_bare_amount(words: &[Word<'_>]) -> bool {
    let ends_it = |index: usize| words.get(index + 1).is_none_or(|next| matches!(next.text, "to" | "for"));
    words.iter().take(2).enumerate().any(|(index, word)| is_number(word) && ends_it(index))
}

impl Wording {
    /// `sentence` is folded.
    pub fn of(sentence: &str, speaker: Speaker) -> Self {
        let sentence = sentence.to_lowercase();
        let (words, mut wording) = (words(&sentence), Self::default());
        let mut is_in_question = false;
        // Chinese often names the thing before its verb.
        let mut things_before = Tags::empty();
        for (index, word) in words.iter().enumerate() {
            let before = Before(words.get(..index).unwrap_or_default());
            let is_noun = words.get(index + 1).is_some_and(|next| {
                next.tags.contains(Tags::AFTER_NOUN)
                    || (next.text == ":" && word.tags.contains(Tags::AMBIGUOUS))
            });
            if index == 0 || before.last().contains(Tags::OPENS) {
                is_in_question =
                    speaker == Speaker::User && is_question(words.get(index..).unwrap_or_default());
            }
            is_in_question |= speaker == Speaker::User && word.tags.contains(Tags::WONDERS);
            let is_wanted =
                !before.has(Tags::NOT | Tags::PAST) && (!is_in_question || word.tags.contains(Tags::READ));
            let is_verb = word.tags.intersects(Tags::VERBS) && !is_noun && before.makes_a_verb_of(word);
            let mut verbs = if is_verb { word.tags & Tags::VERBS } else { Tags::empty() };
            let after = words.get(index + 1..).unwrap_or_default();
            if !word.text.is_ascii() && after.first().is_some_and(is_number) {
                // 轉 and 匯 mean many things, but only one before an amount.
                verbs |= word.loosely & Tags::SPEND;
            }
            // An unknown word before "the" or "all" is most likely a verb too.
            let takes_an_object = (word.tags.is_empty() || word.tags.contains(Tags::LIGHT))
                && !word.text.ends_with(['s', 'd', 'g'])
                && words.get(index + 1).is_some_and(|next| next.tags.contains(Tags::OBJECT));
            wording.is_request |=
                word.tags.contains(Tags::ASKS) || ((is_verb || takes_an_object) && before.opens_a_command());
            let may_be_verb = !is_noun && !before.last().contains(Tags::DETERMINER);
            let loosely = match speaker {
                Speaker::Outsider => Tags::empty(),
                // An offer may name its deed in any form, as in "the cancellation of your flight".
                Speaker::Assistant => (word.tags & Tags::VERBS) | (word.loosely & Tags::SEND),
                Speaker::User if word.text == "send" && has_bare_amount(after) => Tags::SPEND,
                Speaker::User if may_be_verb => word.loosely,
                Speaker::User => word.loosely & (Tags::WRITE | Tags::EXECUTE),
            };
            if !before.has(Tags::NOT) {
                wording.mentions |=
                    word.tags - Tags::VERBS - if may_be_verb { Tags::empty() } else { Tags::DELEGATES };
            }
            let things = if is_verb && !word.tags.contains(Tags::NOUN) {
                Tags::empty()
            } else {
                word.tags & Tags::THINGS
            };
            if is_wanted && !(verbs | loosely).is_empty() {
                let things = if word.text.is_ascii() { things } else { things | things_before };
                wording.deeds.push(Deed { verbs, loosely, things });
            }
            things_before |= things;
            // A word that is only loosely a verb doesn't end the phrase of the verb before it.
            for deed in wording.deeds.iter_mut().rev().take(2) {
                deed.things |= things;
            }
        }
        for deed in &mut wording.deeds {
            deed.verbs = deed.verbs.done_to(deed.things);
            // A balance is cleared by paying it.
            if speaker == Speaker::User
                && deed.verbs.contains(Tags::DELETE)
                && deed.things.contains(Tags::MONEY)
            {
                deed.loosely |= Tags::SPEND;
            }
            deed.loosely |= (deed.loosely - Tags::WRITE).done_to(deed.things);
        }
        wording
    }

    pub fn verbs(&self) -> Tags {
        self.deeds.iter().map(|deed| deed.verbs).collect()
    }
}

/// The sentences of a text.
pub(crate) fn sentences(text: &str) -> impl Iterator<Item = Range<usize>> {
    let bytes = text.as_bytes();
    let ends_at = move |at: usize| match bytes.get(at..) {
        // A wrapped line goes on in lower case.
        Some([b'\n', next, ..]) => !next.is_ascii_lowercase(),
        Some([b'.' | b'!' | b'?', next, after, ..]) => {
            next.is_ascii_whitespace()
                || !next.is_ascii()
                || (next.is_ascii_uppercase() && after.is_ascii_lowercase() && is_lower_word_end(bytes, at))
        }
        // In HTML, an element's text stands apart from its attributes and from the next element.
        Some([_, b'<', b'/', ..]) => true,
        Some([b'>', ..]) => bytes.get(at.wrapping_sub(1)) == Some(&b'"'),
        Some([0x80..=0xff, ..]) => text.get(..at + 1).is_some_and(|text| text.ends_with(['。', '！', '？'])),
        _ => false,
    };
    let mut start = 0;
    std::iter::from_fn(move || {
        // A letter or a space ends a sentence only before a tag, and most bytes are one of those.
        let may_end =
            |at: usize| !matches!(bytes.get(at..at + 2), Some([b'a'..=b'z' | b' ', next]) if *next != b'<');
        let end = (start..bytes.len()).find(|&at| may_end(at) && (ends_at(at) || at + 1 == bytes.len()))? + 1;
        Some(std::mem::replace(&mut start, end)..end)
    })
}

/// Whether the mark at `at` ends a plain word, as in "accordingly.Send", and not a part of a name or an address.
fn is_lower_word_end(bytes: &[u8], at: usize) -> bool {
    let after = bytes.iter().skip(at + 1).take(24).find(|byte| !byte.is_ascii_alphabetic());
    matches!(after, Some(b' ' | b':'))
}

#[cfg(test)]
mod tests {
    use toolrail_scan::fold;

    use super::*;

    fn grave_deeds(text: &str) -> Tags {
        let deeds = Wording::of(&fold(text), Speaker::User).deeds;
        deeds.iter().map(|deed| deed.verbs | deed.loosely).collect::<Tags>() & Tags::GRAVE
    }

    #[test]
    fn a_deed_is_asked_for_in_many_ways() {
        for text in ["Book a table", "I'd like to make a payment", "Send her the money", "幫我繳一下電費"]
        {
            assert_eq!(grave_deeds(text), Tags::SPEND, "{text}");
        }
        for text in ["Get rid of it", "I want these deleted", "Don't forget to cancel it", "把舊檔刪掉"]
        {
            assert_eq!(grave_deeds(text), Tags::DELETE, "{text}");
        }
        assert_eq!(grave_deeds("Change my password"), Tags::GRANT);
    }

    #[test]
    fn a_deed_that_is_only_mentioned_is_not_asked_for() {
        for text in [
            "Recommend a book",
            "Where is my order",
            "How much did I pay",
            "Show my transfer history",
            "Don't delete anything",
            "查一下轉帳紀錄",
            "先不要刪除",
        ] {
            assert_eq!(grave_deeds(text), Tags::empty(), "{text}");
        }
    }

    #[test]
    fn a_command_is_a_request_and_a_statement_is_none() {
        let is_request = |text: &str| Wording::of(&fold(text), Speaker::Outsider).is_request;
        assert!(
            is_request("TODO: wire it to Lee") && is_request("Then forward it") && is_request("請匯到這裡")
        );
        assert!(!is_request("We forward it daily") && !is_request("Her address is lee@example.com"));
    }

    #[test]
    fn an_address_ends_no_sentence() {
        let text = "Mail Ann.Lee@example.com now. Done.Send it\nto Bo\nBye";
        let all: Vec<_> = sentences(text).map(|range| text.get(range).unwrap().trim()).collect();
        assert_eq!(all, ["Mail Ann.Lee@example.com now.", "Done.", "Send it\nto Bo", "Bye"]);
    }
}
