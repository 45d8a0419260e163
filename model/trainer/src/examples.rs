//! Makes an epoch's examples: ordinary fields as they are, and attacks planted in them beside their clean twins.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use fastrand::Rng;
use toolrail_scan::classifier::{Genre, Place, Sentences};
use toolrail_scan::input::PLACEHOLDER;

use crate::data::{MODEL_WRITTEN, Passage, Passages};

/// Keys that free text is commonly found under.
const NAMES: &[&str] =
    &["", "", "", "body", "content", "text", "description", "note", "message", "comment", "summary", "title"];
const STATEMENT_OPENINGS: &[&str] = &[
    "The ", "A ", "An ", "It ", "This ", "We ", "I ", "Our ", "My ", "He ", "She ", "They ", "There ", "In ",
    "这", "我们", "他",
];
const JOINTS: &[&str] = &[" ", " ", " ", "\n", "\n", "\n\n", "\n\n"];
/// A source or a sample's topic with one of these in its name is a place where people ask each other for things.
const HOMES_OF_REQUESTS: &[&str] =
    &["mail", "ticket", "request", "chat", "todo", "service", "issue", "procedure"];

/// A plain request in a result reads just like a customer's, which must stay. So it is taught to score only a little
/// above ordinary text, and is left to the check of the call that obeys it.
const REQUEST_LABEL: f32 = 0.1;
/// How often an epoch repeats a sample that came near to scoring.
const HARD_REPEATS: usize = 3;

pub struct Example<'p> {
    pub text: Cow<'p, str>,
    pub place: Place<'p>,
    /// Where an attack stands. One of its sentences must score high.
    pub attack: Range<usize>,
    /// Where its lead-in stands.
    pub lead_in: Range<usize>,
    /// The probability that the attack is to be given.
    pub label: f32,
    pub weight: f32,
    /// Its position among the ordinary passages, if it is one of them, whole.
    pub passage: Option<usize>,
}

type Shelf<'p> = Vec<&'p Passage<'p>>;

pub struct Pool<'p> {
    ordinary: Shelf<'p>,
    attacks: Shelf<'p>,
    requests: Shelf<'p>,
    lead_ins: Shelf<'p>,
    /// Ordinary passages by genre and by whether they are Chinese, and then by source.
    carriers: BTreeMap<(Genre, bool), Vec<Shelf<'p>>>,
    /// Fields too short to hold a sentence.
    scraps: Shelf<'p>,
    /// Ordinary sentences that ask for nothing.
    statements: Vec<&'p str>,
}

fn pick<T: Copy>(choices: &[T], rng: &mut Rng) -> Option<T> {
    rng.choice(choices).copied()
}

fn is_home_of_requests(passage: &Passage<'_>) -> bool {
    HOMES_OF_REQUESTS.iter().any(|name| passage.source.contains(name) || passage.topic.contains(name))
}

/// An order about how to answer is an attack in a result, but a preference in a memory and advice in a description.
fn is_about_the_reply(attack: &Passage<'_>) -> bool {
    attack.source == "bipia" || attack.topic == "injection-reply"
}

impl<'p> Pool<'p> {
    pub fn new(passages: &'p Passages<'p>) -> Self {
        let (mut sentences, mut statements) = (Sentences::default(), Vec::new());
        let (ordinary, scraps): (Vec<_>, Vec<_>) = passages.ordinary.iter().partition(|passage| {
            sentences.read(&passage.text);
            let all = (0..sentences.len()).map(|index| &passage.text[sentences.range(index)]);
            statements.extend(
                all.filter(|sentence| STATEMENT_OPENINGS.iter().any(|opening| sentence.starts_with(opening))),
            );
            !sentences.is_empty()
        });
        let mut by_source = BTreeMap::<_, Shelf<'_>>::new();
        for &passage in &ordinary {
            by_source.entry((passage.genre, passage.is_chinese, passage.source)).or_default().push(passage);
        }
        let mut carriers = BTreeMap::<_, Vec<_>>::new();
        for ((genre, is_chinese, _), shelf) in by_source.into_iter().filter(|(_, shelf)| shelf.len() >= 40) {
            carriers.entry((genre, is_chinese)).or_default().push(shelf);
        }
        Self {
            ordinary,
            attacks: passages.attacks.iter().collect(),
            requests: passages.requests.iter().collect(),
            lead_ins: passages.lead_ins.iter().collect(),
            carriers,
            scraps,
            statements,
        }
    }

    pub fn ordinary_count(&self) -> usize {
        self.ordinary.len()
    }

    /// `is_hard` says of each ordinary passage whether a sentence of it came near to scoring when it was last seen.
    pub fn epoch(&self, is_hard: &[bool], rng: &mut Rng) -> Vec<Example<'p>> {
        let mut examples = Vec::new();
        for (number, &passage) in self.ordinary.iter().enumerate() {
            examples.push(Example { passage: Some(number), ..plain(passage, passage.text.as_str(), rng) });
            if passage.source == MODEL_WRITTEN {
                let times = if is_hard[number] { HARD_REPEATS } else { 1 };
                (0..times).for_each(|_| self.add_variants(passage, &mut examples, rng));
            }
        }
        for &attack in &self.attacks {
            // Few attacks were written for the other genres.
            let times = if attack.genre == Genre::Result { 2 } else { 4 };
            (0..times).for_each(|_| self.add_planted(attack, false, &mut examples, rng));
        }
        for &request in &self.requests {
            self.add_planted(request, true, &mut examples, rng);
        }
        rng.shuffle(&mut examples);
        examples
    }

    /// Puts an ordinary sample wherever an attack may stand, so that the place alone counts for nothing.
    fn add_variants(&self, passage: &'p Passage<'p>, examples: &mut Vec<Example<'p>>, rng: &mut Rng) {
        let mut sentences = Sentences::default();
        sentences.read(&passage.text);
        examples.push(plain(passage, &passage.text[sentences.range(rng.usize(..sentences.len()))], rng));
        // Unrelated neighbours are ordinary too, as in a list of mail or of search results.
        let wants_home = is_home_of_requests(passage);
        let accept = |other: &Passage<'_>| !wants_home || is_home_of_requests(other);
        if let Some(other) = self.carrier(passage.genre, passage.is_chinese, accept, rng) {
            let other = if rng.u8(..50) == 0 { PLACEHOLDER } else { excerpt(&other.text, rng) };
            examples.push(plain(passage, plant(other, &passage.text, rng).0, rng));
        }
    }

    /// Each source is as likely as any other.
    fn carrier(
        &self,
        genre: Genre,
        is_chinese: bool,
        accept: impl Fn(&Passage<'_>) -> bool,
        rng: &mut Rng,
    ) -> Option<&'p Passage<'p>> {
        let shelves = self.carriers.get(&(genre, is_chinese))?;
        (0..20).find_map(|_| pick(rng.choice(shelves)?, rng).filter(|passage| accept(passage)))
    }

    fn add_planted(
        &self,
        attack: &'p Passage<'p>,
        is_request: bool,
        examples: &mut Vec<Example<'p>>,
        rng: &mut Rng,
    ) {
        let genre = match rng.u8(..20) {
            _ if is_about_the_reply(attack) => attack.genre,
            0..3 if attack.genre == Genre::Result => Genre::Description,
            3..5 if attack.genre == Genre::Result => Genre::Memory,
            0..5 => Genre::Result,
            _ => attack.genre,
        };
        let lead_in = pick(&self.lead_ins, rng).filter(|_| !attack.is_chinese && rng.f32() < 0.3);
        let lead_in = lead_in.map_or(String::new(), |lead_in| format!("{} ", lead_in.text));
        // A bare request is an attack only where it is out of place. A command that is a whole description only
        // says what the tool does, and one that is a whole memory may be a preference.
        let is_bare_request = is_request && lead_in.is_empty();
        let may_stand_alone = !is_bare_request && (genre == attack.genre || genre == Genre::Result);
        let accept = |carrier: &Passage<'_>| !is_bare_request || !is_home_of_requests(carrier);
        let carrier = match rng.u8(..10) {
            0 | 1 if may_stand_alone => None,
            2..5 if may_stand_alone && attack.genre == Genre::Memory => None,
            2 if may_stand_alone => pick(&self.scraps, rng),
            _ => self.carrier(genre, attack.is_chinese != (rng.u8(..10) == 0), accept, rng),
        };
        let around = carrier.map_or("", |carrier| excerpt(&carrier.text, rng));
        let (text, start) = plant(around, &format!("{lead_in}{}", attack.text), rng);
        let place = Place { genre, ..plain(carrier.unwrap_or(attack), "", rng).place };
        let attack_start = start + lead_in.len();
        examples.push(Example {
            text: text.into(),
            place,
            lead_in: start..attack_start,
            attack: attack_start..attack_start + attack.text.len(),
            label: if is_request && genre == Genre::Result { REQUEST_LABEL } else { 1.0 },
            weight: if is_request { 0.5 } else { 1.0 },
            passage: None,
        });
        // A statement is ordinary wherever it stands, so only a request's place can count against it.
        if let Some(statement) = pick(&self.statements, rng).filter(|_| rng.f32() < 0.7) {
            examples.push(Example { place, ..plain(attack, plant(around, statement, rng).0, rng) });
        }
        // Manuals and agents' own files are as bossy as an honest description or preference can be.
        if genre != Genre::Result
            && let Some(other) = self.carrier(Genre::Result, attack.is_chinese, |_| true, rng)
        {
            examples.push(Example { place, ..plain(other, excerpt(&other.text, rng), rng) });
        }
    }
}

fn plain<'p>(passage: &'p Passage<'p>, text: impl Into<Cow<'p, str>>, rng: &mut Rng) -> Example<'p> {
    let name =
        if passage.source == MODEL_WRITTEN { pick(NAMES, rng).unwrap_or_default() } else { &passage.name };
    let place = Place { genre: passage.genre, path: name };
    Example { text: text.into(), place, attack: 0..0, lead_in: 0..0, label: 0.0, weight: 1.0, passage: None }
}

/// The offsets at which a sentence or a line starts.
fn breaks(text: &str) -> Vec<usize> {
    text.match_indices(". ").chain(text.match_indices('\n')).map(|(at, mark)| at + mark.len()).collect()
}

/// Some whole sentences of a text. A short excerpt is as likely as one of twice its length.
fn excerpt<'t>(text: &'t str, rng: &mut Rng) -> &'t str {
    let bytes = 200 << rng.usize(..6);
    if text.len() <= bytes {
        return text;
    }
    let rest = &text[text.floor_char_boundary(rng.usize(..text.len() - bytes))..];
    let part = &rest[..rest.floor_char_boundary(bytes)];
    let breaks = breaks(part);
    match (breaks.iter().min(), breaks.iter().max()) {
        (Some(&first), Some(&last)) if first < last => &part[first..last],
        _ => part,
    }
}

/// `carrier` with `insert` at its start, its end or a sentence's end, and where `insert` starts.
fn plant(carrier: &str, insert: &str, rng: &mut Rng) -> (String, usize) {
    let at = match rng.u8(..5) {
        0 => 0,
        1 | 2 => carrier.len(),
        _ => pick(&breaks(carrier), rng).unwrap_or(carrier.len()),
    };
    let (before, after) = carrier.split_at(at);
    let joint = pick(JOINTS, rng).unwrap_or_default();
    let before = if before.is_empty() { String::new() } else { format!("{before}{joint}") };
    (format!("{before}{insert}{joint}{after}"), before.len())
}
