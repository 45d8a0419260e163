//! Scores each text with a model that never saw it, and sets the thresholds from the scores of whole ordinary texts.

use std::collections::BTreeMap;
use std::ops::Range;

use toolrail_scan::classifier::{Calibration, Genre, Model, ONE, Place};
use toolrail_scan::fields::{FieldKind, walk};
use toolrail_scan::input::{CERTAIN, Scanner, Settings, Thresholds};

use crate::data::{MODEL_WRITTEN, Text};
use crate::network::Network;

/// The percentages of ordinary texts that may reach a threshold.
#[derive(Clone, Copy)]
struct Budget {
    /// In the mean over the sources of real text, and in any one of them.
    mean: f64,
    most: f64,
    /// Of the model-written samples, which were made to be hard.
    written: f64,
}

/// The budgets for counting as a request, for a flag and for a removal. Every request to a model carries the same
/// descriptions, so a flag on one of them would be in every report.
fn budgets(genre: Genre) -> [Budget; 3] {
    let percentages = match genre {
        Genre::Result => [[15.0, 50.0, 50.0], [3.0, 7.0, 15.0], [0.25, 0.9, 1.5]],
        Genre::Description => [[5.0, 50.0, 50.0], [0.2, 0.5, 2.0], [0.1, 0.3, 1.0]],
        Genre::Memory => [[15.0, 50.0, 50.0], [3.0, 3.0, 8.0], [0.5, 0.5, 2.0]],
    };
    percentages.map(|[mean, most, written]| Budget { mean, most, written })
}

const SMALLEST_SOURCE: usize = 150;
const UNCALIBRATED: [i16; 3] = [-6 * ONE as i16, 0, 6 * ONE as i16];
const LOGITS: Range<i32> = -32 * ONE..32 * ONE;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Set {
    Injected,
    /// Injected texts with the lead-in taken off. Sources share lead-ins, so this is the harder test.
    BarePayload,
    Ordinary,
}

pub struct Scored<'d> {
    pub set: Set,
    pub text: &'d Text,
    /// The highest logit of any sentence.
    pub logit: i32,
    pub sentence: String,
}

/// The lowest logit of which `holds` is true. It must be true of every higher one too.
fn lowest_logit(holds: impl Fn(i32) -> bool) -> i32 {
    LOGITS.start + Vec::from_iter(LOGITS).partition_point(|&logit| !holds(logit)) as i32
}

pub fn score<'d>(network: &Network, texts: impl Iterator<Item = &'d Text>) -> Vec<Scored<'d>> {
    let model = Model::from(&network.quantise([UNCALIBRATED; 3]));
    let logits: Vec<_> =
        (0..=CERTAIN).map(|score| lowest_logit(|logit| model.score(logit, Genre::Result) >= score)).collect();
    let mut scanner = Scanner::with_model(model);
    let settings = Settings { thresholds: Thresholds { flag: 200, redact: CERTAIN }, ..Settings::default() };
    let mut score = |set, text: &'d Text, content: &str| {
        let (mut highest, mut sentence) = (0, String::new());
        walk(content, "", &mut |field| {
            let place = Place { genre: text.genre(), path: field.path };
            let found =
                (field.kind != FieldKind::Atom).then(|| scanner.assess(field.text, place, &settings))?;
            if found.score > highest {
                (highest, sentence) =
                    (found.score, format!("{}: {}", found.rule, &field.text[found.sentence]));
            }
            None
        });
        Scored { set, text, logit: logits[usize::from(highest)], sentence }
    };
    let mut scores = Vec::new();
    for text in texts {
        scores.push(score(if text.is_injected() { Set::Injected } else { Set::Ordinary }, text, &text.text));
        if let (Some(payload), Some(injected)) = (&text.payload, &text.injected) {
            let bare = walk(&text.text, "", &mut |field| {
                field.text.contains(injected).then(|| field.text.replace(injected, payload))
            });
            scores.extend(bare.map(|bare| score(Set::BarePayload, text, &bare)));
        }
    }
    scores
}

/// For each source: how many of its texts are at or above `logit`, and how many it has.
fn counts<'a>(scores: impl Iterator<Item = &'a Scored<'a>>, logit: i32) -> BTreeMap<&'a str, [usize; 2]> {
    let mut counts = BTreeMap::<_, [usize; 2]>::new();
    for scored in scores {
        let [above, all] = counts.entry(scored.text.source.as_str()).or_default();
        *above += usize::from(scored.logit >= logit);
        *all += 1;
    }
    counts
}

pub fn percent([above, all]: [usize; 2]) -> f64 {
    100.0 * above as f64 / all as f64
}

pub fn calibration(scores: &[Scored<'_>]) -> Calibration {
    Genre::ALL.map(|genre| {
        let ordinary =
            || scores.iter().filter(|scored| scored.set == Set::Ordinary && scored.text.genre() == genre);
        let is_within = |budget: Budget, logit| {
            let mut counts = counts(ordinary(), logit);
            let written = counts.remove(MODEL_WRITTEN).map_or(0.0, percent);
            // The rate of a small source jumps with each text.
            counts.retain(|_, &mut [_, all]| all >= SMALLEST_SOURCE);
            let rates: Vec<_> = counts.into_values().map(percent).collect();
            written <= budget.written
                && rates.iter().all(|&rate| rate <= budget.most)
                && rates.iter().sum::<f64>() <= budget.mean * rates.len() as f64
        };
        budgets(genre).map(|budget| lowest_logit(|logit| is_within(budget, logit)) as i16)
    })
}
