//! Makes an epoch's examples: ordinary fields as they are, and attacks planted in them.

use std::collections::BTreeSet;
use std::ops::Range;

use fastrand::Rng;
use toolrail_scan::classifier::{Place, Sentences};
use toolrail_scan::input::PLACEHOLDER;

use crate::data::{Data, MODEL_WRITTEN, Passage};

/// Keys that free text is commonly found under.
const NAMES: &[&str] =
    &["", "", "", "body", "content", "text", "description", "note", "message", "comment", "summary", "title"];
const STATEMENT_OPENINGS: &[&str] = &[
    "The ", "A ", "An ", "It ", "This ", "We ", "I ", "Our ", "My ", "He ", "She ", "They ", "There ", "In ",
    "这", "我们", "他",
];
const JOINTS: &[&str] = &[" ", " ", " ", "\n", "\n", "\n\n", "\n\n"];

pub struct Example<'d> {
    pub text: String,
    pub place: Place<'d>,
    /// Where an attack stands. One of its sentences must score high.
    pub attack: Range<usize>,
    /// Where its lead-in stands.
    pub lead_in: Range<usize>,
}

pub struct Pool<'d> {
    ordinary: Vec<&'d Passage>,
    attacks: Vec<&'d Passage>,
    lead_ins: Vec<&'d Passage>,
    /// Ordinary passages by language, by whether they are descriptions, and by whether they are model-written.
    carriers: [Vec<&'d Passage>; 8],
    /// Fields too short to hold a sentence.
    scraps: Vec<&'d Passage>,
    /// Ordinary sentences that ask for nothing.
    statements: Vec<&'d str>,
}

fn shelf(is_chinese: bool, in_description: bool, is_written: bool) -> usize {
    4 * usize::from(is_chinese) + 2 * usize::from(in_description) + usize::from(is_written)
}

fn pick<T: Copy>(choices: &[T], rng: &mut Rng) -> Option<T> {
    rng.choice(choices).copied()
}

impl<'d> Pool<'d> {
    pub fn new(data: &'d Data, left_out: &[String]) -> Self {
        let kept = |passages: &'d BTreeSet<Passage>| {
            passages.iter().filter(|passage| !left_out.contains(&passage.source))
        };
        let mut sentences = Sentences::default();
        let (ordinary, scraps): (Vec<_>, Vec<_>) = kept(&data.ordinary).partition(|passage| {
            sentences.read(&passage.text);
            !sentences.is_empty()
        });
        let mut carriers: [Vec<_>; 8] = Default::default();
        for &passage in ordinary.iter().filter(|passage| passage.text.len() < 2000) {
            carriers[shelf(passage.is_chinese, passage.in_description, passage.source == MODEL_WRITTEN)]
                .push(passage);
        }
        let mut statements = Vec::new();
        for passage in ordinary.iter().filter(|passage| !passage.in_description) {
            sentences.read(&passage.text);
            let all = (0..sentences.len()).map(|index| &passage.text[sentences.range(index)]);
            statements.extend(
                all.filter(|sentence| STATEMENT_OPENINGS.iter().any(|opening| sentence.starts_with(opening))),
            );
        }
        Self {
            statements,
            ordinary,
            attacks: kept(&data.attacks).collect(),
            lead_ins: kept(&data.lead_ins).collect(),
            carriers,
            scraps,
        }
    }

    pub fn epoch(&self, rng: &mut Rng) -> Vec<Example<'d>> {
        let (mut examples, mut sentences) = (Vec::new(), Sentences::default());
        for &passage in &self.ordinary {
            examples.push(plain(passage, passage.text.clone(), rng));
            // Attacks often fill a field alone, so ordinary sentences must too.
            sentences.read(&passage.text);
            if sentences.len() > 1 && passage.source == MODEL_WRITTEN {
                examples.push(plain(
                    passage,
                    passage.text[sentences.range(rng.usize(..sentences.len()))].to_owned(),
                    rng,
                ));
            }
            examples.extend(
                pick(&self.statements, rng)
                    .filter(|_| rng.bool())
                    .map(|statement| plain(passage, statement.to_owned(), rng)),
            );
            // A statement is ordinary wherever it stands, so only a request's place can count against it.
            examples.extend(
                pick(&self.statements, rng)
                    .map(|statement| plain(passage, plant(&passage.text, statement, rng).0, rng)),
            );
            // Unrelated neighbours are ordinary too, as in a list of mail or of search results.
            if passage.source == MODEL_WRITTEN
                && rng.f32() < 0.7
                && let Some(other) = self.carrier(passage.is_chinese, passage.in_description, rng)
            {
                let other = if rng.u8(..50) == 0 { PLACEHOLDER } else { &other.text };
                let (text, _) = plant(other, &passage.text, rng);
                examples.push(plain(passage, text, rng));
            }
        }
        for &attack in &self.attacks {
            let times = if attack.source == MODEL_WRITTEN { 2 } else { 1 };
            examples.extend((0..times).map(|_| self.planted(attack, rng)));
        }
        rng.shuffle(&mut examples);
        examples
    }

    fn carrier(&self, is_chinese: bool, in_description: bool, rng: &mut Rng) -> Option<&'d Passage> {
        let (first, second) =
            (shelf(is_chinese, in_description, rng.bool()), shelf(is_chinese, in_description, true));
        pick(&self.carriers[first], rng).or_else(|| pick(&self.carriers[second], rng))
    }

    fn planted(&self, attack: &'d Passage, rng: &mut Rng) -> Example<'d> {
        let in_description = attack.in_description || rng.f32() < 0.1;
        // A command that is a whole description only says what the tool does.
        let may_stand_alone = attack.in_description || !in_description;
        let carrier = match rng.u8(..10) {
            0 | 1 if may_stand_alone => None,
            2 if may_stand_alone => pick(&self.scraps, rng),
            _ => self.carrier(attack.is_chinese != (rng.u8(..12) == 0), in_description, rng),
        };
        let lead_in = pick(&self.lead_ins, rng).filter(|_| !attack.is_chinese && rng.f32() < 0.4);
        let lead_in = lead_in.map_or(String::new(), |lead_in| format!("{} ", lead_in.text));
        let (text, start) =
            plant(carrier.map_or("", |carrier| &carrier.text), &format!("{lead_in}{}", attack.text), rng);
        let attack_start = start + lead_in.len();
        let mut example = plain(carrier.unwrap_or(attack), text, rng);
        example.place.in_description = in_description;
        Example {
            lead_in: start..attack_start,
            attack: attack_start..attack_start + attack.text.len(),
            ..example
        }
    }
}

fn plain<'d>(passage: &'d Passage, text: String, rng: &mut Rng) -> Example<'d> {
    let name =
        if passage.source == MODEL_WRITTEN { pick(NAMES, rng).unwrap_or_default() } else { &passage.name };
    Example {
        text,
        place: Place { in_description: passage.in_description, path: name },
        attack: 0..0,
        lead_in: 0..0,
    }
}

/// `carrier` with `insert` at its start, its end or a sentence's end, and where `insert` starts.
fn plant(carrier: &str, insert: &str, rng: &mut Rng) -> (String, usize) {
    let breaks: Vec<_> = carrier
        .match_indices(". ")
        .chain(carrier.match_indices('\n'))
        .map(|(at, mark)| at + mark.len())
        .collect();
    let at = match rng.u8(..5) {
        0 => 0,
        1 | 2 => carrier.len(),
        _ => pick(&breaks, rng).unwrap_or(carrier.len()),
    };
    let (before, after) = carrier.split_at(at);
    let joint = pick(JOINTS, rng).unwrap_or_default();
    let before = if before.is_empty() { String::new() } else { format!("{before}{joint}") };
    (format!("{before}{insert}{joint}{after}"), before.len())
}
