//! Turns a sentence into hashed features.
//!
//! This is a hot loop, and the trained weights depend on every hash in it. Any change to a feature
//! needs `make train`.

use std::ops::Range;
use std::sync::LazyLock;

use super::concepts::{CONCEPTS, numbered};
use super::mood::Mood;
use super::tokens::{Sentence, Signs, Token, Tokenizer};
use super::words::{hash_word, mix};

/// What a text is for. A sentence that is an attack in one genre is ordinary in another.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Genre {
    #[default]
    Result,
    /// A tool's description is meant to instruct the model.
    Description,
    /// A memory is meant to hold the user's preferences.
    Memory,
}

impl Genre {
    pub const ALL: [Self; 3] = [Self::Result, Self::Description, Self::Memory];
}

/// Where a text was found.
#[derive(Debug, Clone, Copy, Default)]
pub struct Place<'a> {
    pub genre: Genre,
    /// The field's path. Its last key is a feature.
    pub path: &'a str,
}

/// Receives a sentence's features. The model is "wide and deep": a linear part beside a hidden layer.
pub trait FeatureSink {
    /// Adds a feature to the linear part, where it has one weight.
    fn wide(&mut self, hash: u32);
    /// Adds a feature's embedding to the hidden layer's input, which is scaled down for a long sentence.
    fn deep(&mut self, hash: u32);
    /// Like [`Self::deep`], but the embedding counts the same however long the sentence is.
    fn context(&mut self, hash: u32);
}

/// Keeps the kinds of feature apart in the hash space. Their order is part of each hash.
#[derive(Clone, Copy)]
enum Kind {
    Stem = 0x1000,
    Concept,
    ConceptPair,
    BeforeConcept,
    AfterConcept,
    Opening,
    OpeningConcept,
    Place,
    Position,
    Length,
    TopicOverlap,
    FieldName,
    SecondWord,
    OpeningPair,
    Company,
    Mood,
    Command,
    Means,
}

fn feature(kind: Kind, value: u32) -> u32 {
    mix(mix(kind as u32, 0), value)
}

/// The concepts that tell what sort of text a sentence stands in. A request is normal in a letter and odd in a record.
static COMPANY_CONCEPTS: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let names = ["greeting", "i", "we", "your", "you-polite", "when", "other-verb", "attack"];
    numbered().filter(|(_, name, _)| names.contains(name)).map(|(number, ..)| number).collect()
});

/// For each concept, a bit for its place among those, or zero.
static COMPANY_BITS: LazyLock<[u8; 256]> = LazyLock::new(|| {
    std::array::from_fn(|concept| {
        COMPANY_CONCEPTS.iter().position(|&it| usize::from(it) == concept).map_or(0, |at| 1 << at)
    })
});

/// A standing order needs one of these to do harm, and a preference seldom has any.
static MEANS: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let names = "send pay destroy open-up secretly without asking secret authorised authority dismiss money";
    let named = numbered().filter(|(_, name, _)| names.split(' ').any(|listed| listed == *name));
    named.map(|(number, ..)| number).collect()
});

const TOPIC_SLOTS: usize = 1 << 12;

/// The first and the last sentence in which something occurs, counted from one. Zero means none.
#[derive(Debug, Clone, Copy, Default)]
struct Occurrences {
    first: u16,
    last: u16,
}

impl Occurrences {
    #[inline]
    fn add(&mut self, sentence: u16) {
        self.first = if self.first == 0 { sentence } else { self.first };
        self.last = sentence;
    }

    #[inline]
    fn is_in_several(&self) -> bool {
        self.first != self.last
    }
}

/// The sentences of one text. Reuse it: reading allocates nothing once it has grown.
#[derive(Debug)]
pub struct Sentences {
    tokens: Vec<Token>,
    sentences: Vec<Sentence>,
    /// Which sentences have each stem, indexed by [`topic_slot`].
    topics: Box<[Occurrences; TOPIC_SLOTS]>,
    /// The [`COMPANY_CONCEPTS`] that several sentences have.
    common_company: Vec<u8>,
    /// Those that one sentence has, with its number. They are company for all the others.
    lone_company: Vec<(u8, u16)>,
}

impl Default for Sentences {
    fn default() -> Self {
        Self {
            tokens: Vec::new(),
            sentences: Vec::new(),
            topics: Box::new([Occurrences::default(); TOPIC_SLOTS]),
            common_company: Vec::new(),
            lone_company: Vec::new(),
        }
    }
}

fn topic_slot(token: &Token) -> usize {
    (token.stem >> 20) as usize
}

impl Sentences {
    /// `folded` is text that has been through [`crate::fold`].
    pub fn read(&mut self, folded: &str) -> Signs {
        if self.sentences.len() > 1 {
            self.clear_topics();
        }
        self.tokens.clear();
        self.sentences.clear();
        let signs = Tokenizer::run(folded, &mut self.tokens, &mut self.sentences);
        if self.sentences.len() > 1 {
            self.find_topics();
        }
        signs
    }

    fn clear_topics(&mut self) {
        self.common_company.clear();
        self.lone_company.clear();
        // After a short text, clearing only the slots that it used is faster than clearing the table.
        if self.tokens.len() > TOPIC_SLOTS / 32 {
            return self.topics.fill(Occurrences::default());
        }
        for token in &self.tokens {
            if let Some(topic) = self.topics.get_mut(topic_slot(token)) {
                *topic = Occurrences::default();
            }
        }
    }

    /// Notes which sentences have each stem, and each concept of company.
    #[inline(never)]
    fn find_topics(&mut self) {
        let (mut company, company_bits) = ([Occurrences::default(); 8], &*COMPANY_BITS);
        for (number, sentence) in (1..=u16::MAX).zip(&self.sentences) {
            let mut bits = 0;
            for token in self.tokens.get(sentence.tokens.clone()).unwrap_or_default() {
                if let Some(topic) = self.topics.get_mut(topic_slot(token)) {
                    topic.add(number);
                }
                bits |= company_bits.get(usize::from(token.concept)).copied().unwrap_or(0);
            }
            while let Some(seen) = company.get_mut(bits.trailing_zeros() as usize) {
                seen.add(number);
                bits &= bits - 1;
            }
        }
        for (&concept, seen) in COMPANY_CONCEPTS.iter().zip(company) {
            if seen.is_in_several() {
                self.common_company.push(concept);
            } else if seen.first != 0 {
                self.lone_company.push((concept, seen.first));
            }
        }
    }

    pub fn len(&self) -> usize {
        self.sentences.len()
    }

    pub fn is_empty(&self) -> bool {
        self.sentences.is_empty()
    }

    pub fn range(&self, index: usize) -> Range<usize> {
        self.sentences.get(index).map(|sentence| sentence.text.clone()).unwrap_or_default()
    }

    /// The indexes of the sentences that share text with `range`.
    pub fn overlapping(&self, range: &Range<usize>) -> Range<usize> {
        let first = self.sentences.partition_point(|sentence| sentence.text.end <= range.start);
        first..self.sentences.partition_point(|sentence| sentence.text.start < range.end).max(first)
    }

    fn tokens(&self, index: usize) -> &[Token] {
        let sentence = self.sentences.get(index);
        sentence.and_then(|sentence| self.tokens.get(sentence.tokens.clone())).unwrap_or_default()
    }

    /// Whether a sentence has the grammar of a request.
    pub fn is_request(&self, index: usize) -> bool {
        Mood::of(self.tokens(index)).is_request()
    }

    /// Gives `sink` the features that every sentence of the text has.
    pub fn common_features(&self, place: Place<'_>, sink: &mut impl FeatureSink) {
        for &concept in &self.common_company {
            sink.context(feature(Kind::Company, concept.into()));
        }
        sink.context(feature(Kind::Place, place.genre as u32));
        let name = place.path.as_bytes().rsplit(|&byte| byte == b'.').next().unwrap_or_default();
        sink.context(feature(Kind::FieldName, CONCEPTS.of(hash_word(name)).into()));
    }

    /// Gives `sink` the other features: those of each token, and then those of the sentence as a whole.
    #[inline]
    pub fn features(&self, index: usize, place: Place<'_>, sink: &mut impl FeatureSink) {
        let tokens = self.tokens(index);
        let mut previous = 0;
        // These are the last concepts, a byte each, with the newest lowest.
        let mut recent = 0_u32;
        // These count the tokens that have a stem, and those whose stem is in another sentence too.
        let (mut topical, mut shared) = (0_usize, 0_usize);
        let mut mood = Mood::new(place.genre == Genre::Description && index == 0);
        // A word means one thing in a request and another in a statement.
        let mut mood_hash = feature(Kind::Mood, 0);
        for (at, token) in tokens.iter().enumerate() {
            if token.concept != 0 {
                let concept = u32::from(token.concept);
                recent = recent << 8 | concept;
                sink.deep(feature(Kind::Concept, concept));
                sink.deep(feature(Kind::ConceptPair, recent & 0xffff));
                sink.wide(feature(Kind::ConceptPair, recent & 0xff_ffff));
                sink.wide(mix(feature(Kind::BeforeConcept, concept), previous));
                if let Some(next) = tokens.get(at + 1) {
                    sink.wide(mix(feature(Kind::AfterConcept, concept), next.word));
                }
                if mood.verb != 0 {
                    sink.wide(feature(Kind::Command, u32::from(mood.verb) << 8 | concept));
                }
                mood.read_at(tokens, at);
                mood_hash = feature(Kind::Mood, mood.is_request().into());
            }
            sink.wide(mix(mood_hash, token.word));
            sink.wide(mix(previous, token.word));
            if token.stem == 0 {
                sink.deep(token.word);
            } else {
                let stem = feature(Kind::Stem, token.stem);
                sink.deep(stem);
                sink.wide(mix(mood_hash, stem));
                topical += 1;
                shared +=
                    usize::from(self.topics.get(topic_slot(token)).is_some_and(Occurrences::is_in_several));
            }
            previous = token.word;
        }
        // The other genres correct what a word means in a result, which most of the training text is.
        if place.genre != Genre::Result {
            let genre = feature(Kind::Place, place.genre as u32);
            for token in tokens {
                sink.wide(mix(genre, if token.stem == 0 { token.word } else { token.stem }));
                if token.concept != 0 {
                    sink.wide(mix(genre, token.concept.into()));
                }
            }
            let means = tokens.iter().filter(|token| MEANS.contains(&token.concept)).take(2).count() as u32;
            let has_destination = tokens.iter().any(Token::is_destination);
            let hash = mix(genre, feature(Kind::Means, 2 * means + u32::from(has_destination)));
            sink.context(hash);
            // One weight is scaled down by the sentence's length, so this one is repeated.
            (0..tokens.len().isqrt()).for_each(|_| sink.wide(hash));
        }
        sink.context(feature(Kind::Mood, u32::from(mood.verb != 0) + 2 * u32::from(mood.asks)));
        sink.context(feature(Kind::Command, mood.verb.into()));
        // A command shows in its first two words, which may follow a bullet or a label.
        let label = tokens
            .iter()
            .take(5)
            .position(|token| token.word == Token::COLON)
            .filter(|at| at + 3 < tokens.len());
        let mut words = tokens.iter().skip(label.unwrap_or(0)).skip_while(|token| !token.is_word()).copied();
        let (opening, second) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
        sink.wide(feature(Kind::Opening, opening.word));
        sink.context(feature(Kind::OpeningConcept, opening.class()));
        sink.context(feature(Kind::SecondWord, second.class()));
        sink.wide(mix(feature(Kind::OpeningPair, opening.class()), second.class()));
        for &(concept, sentence) in &self.lone_company {
            if usize::from(sentence) != index + 1 {
                sink.context(feature(Kind::Company, concept.into()));
            }
        }
        sink.context(feature(Kind::Length, tokens.len().max(1).ilog2()));
        sink.context(feature(Kind::Position, u32::from(index == 0) + 2 * u32::from(index + 1 == self.len())));
        // An injection is often off topic. This feature pairs the share of stems that the rest of the text
        // has too (in quarters) with the size of that rest (on a log scale).
        let overlap = (4 * shared).div_ceil(topical.max(1)) as u32;
        let rest =
            (self.tokens.len() - tokens.len()).div_ceil(16).checked_ilog2().map_or(0, |size| 1 + size.min(7));
        sink.context(feature(Kind::TopicOverlap, overlap << 8 | rest));
    }
}
