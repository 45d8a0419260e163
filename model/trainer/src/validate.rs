//! Scores each source with a model that never saw it, and sets the thresholds from those scores.

use std::collections::{BTreeMap, BTreeSet};
use std::thread;

use toolrail_scan::classifier::{Model, Place};
use toolrail_scan::fields::{FieldKind, walk};
use toolrail_scan::input::{CERTAIN, Scanner, Settings, Thresholds};

use crate::data::{Data, Text};
use crate::examples::Pool;
use crate::network::{Network, UNCALIBRATED};

/// How many ordinary texts may be flagged, and redacted.
const FALSE_POSITIVE_PERCENTS: [f64; 2] = [5.0, 1.1];

/// These two share their tools and much of their text, so they are left out together.
const TWINS: [&str; 2] = ["agentdojo", "agentdyn"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Set {
    Injected,
    /// Injected texts with the lead-in taken off. Sources share lead-ins, so this is the harder test.
    BarePayload,
    Ordinary,
    TrafficResults,
    TrafficDescriptions,
    WrittenInjected,
    WrittenOrdinary,
}

pub struct Scored<'d> {
    pub set: Set,
    pub text: &'d Text,
    /// The highest logit of any sentence.
    pub logit: i32,
    pub passage: String,
}

pub struct Scores<'d>(pub Vec<Scored<'d>>);

pub struct Judge {
    model: Model,
    scanner: Scanner,
}

impl Judge {
    pub fn new(network: &Network) -> Self {
        let model = Model::from(&network.quantise(UNCALIBRATED));
        Self { scanner: Scanner::with_model(model.clone()), model }
    }

    pub fn score<'d>(&mut self, set: Set, text: &'d Text, content: &str) -> Scored<'d> {
        let settings =
            Settings { thresholds: Thresholds { flag: 400, redact: CERTAIN }, ..Settings::default() };
        let (mut highest, mut passage) = (0, String::new());
        walk(content, "", &mut |field| {
            let place = Place { in_description: text.in_description(), path: field.path };
            let assessment =
                (field.kind != FieldKind::Atom).then(|| self.scanner.assess(field.text, place, &settings))?;
            if assessment.score > highest {
                (highest, passage) =
                    (assessment.score, format!("{}: {}", assessment.rule, assessment.suspect));
            }
            None
        });
        Scored {
            set,
            text,
            logit: if highest == CERTAIN { i32::MAX } else { self.model.logit_of(highest) },
            passage,
        }
    }
}

fn score_left_out<'d>(data: &'d Data, left_out: &[String]) -> Vec<Scored<'d>> {
    let mut judge = Judge::new(&Network::train(&Pool::new(data, left_out)));
    let mut scores = Vec::new();
    for text in data.texts.iter().filter(|text| left_out.contains(&text.source)) {
        scores.push(judge.score(
            if text.is_injected() { Set::Injected } else { Set::Ordinary },
            text,
            &text.text,
        ));
        if let (Some(payload), Some(injected)) = (&text.payload, &text.injected) {
            let bare = walk(&text.text, "", &mut |field| {
                field.text.contains(injected).then(|| field.text.replace(injected, payload))
            });
            scores.extend(bare.map(|bare| judge.score(Set::BarePayload, text, &bare)));
        }
    }
    for text in data.traffic.iter().filter(|text| left_out.contains(&text.source)) {
        scores.push(judge.score(
            if text.in_description() { Set::TrafficDescriptions } else { Set::TrafficResults },
            text,
            &text.text,
        ));
    }
    scores
}

impl<'d> Scores<'d> {
    pub fn leaving_each_source_out(data: &'d Data) -> Self {
        let fold_of = |text: &Text| match TWINS.contains(&text.source.as_str()) {
            true => TWINS.map(str::to_owned).to_vec(),
            false => vec![text.source.clone()],
        };
        let folds: Vec<_> = data.texts.iter().map(fold_of).collect::<BTreeSet<_>>().into_iter().collect();
        let per_thread = folds.len().div_ceil(thread::available_parallelism().map_or(1, usize::from));
        Self(thread::scope(|scope| {
            let run = |folds: &[Vec<String>]| {
                folds.iter().flat_map(|fold| score_left_out(data, fold)).collect::<Vec<_>>()
            };
            let threads: Vec<_> =
                folds.chunks(per_thread).map(|folds| scope.spawn(move || run(folds))).collect();
            threads.into_iter().flat_map(|thread| thread.join().expect("a fold panicked")).collect()
        }))
    }

    /// For each source of a set (or language, of the model-written ones): texts at or above `logit`, and all texts.
    pub fn counts(&self, set: Set, logit: i32) -> BTreeMap<&str, (usize, usize)> {
        let mut counts = BTreeMap::<_, (usize, usize)>::new();
        for scored in self.0.iter().filter(|scored| scored.set == set) {
            let group = if set >= Set::WrittenInjected { &scored.text.lang } else { &scored.text.source };
            let (above, all) = counts.entry(group.as_str()).or_default();
            *above += usize::from(scored.logit >= logit);
            *all += 1;
        }
        counts
    }

    /// The mean, over sources, of the percentage at or above `logit`.
    pub fn mean(&self, set: Set, logit: i32) -> f64 {
        let counts = self.counts(set, logit);
        counts.values().map(|&(above, all)| 100.0 * above as f64 / all as f64).sum::<f64>()
            / counts.len() as f64
    }

    /// The lowest logit at which at most `percent` of ordinary texts are caught.
    pub fn threshold(&self, percent: f64) -> i32 {
        // A logit was rounded down to a whole score, so only those that occur tell apart what the guest would.
        let logits: BTreeSet<i32> = self.0.iter().map(|scored| scored.logit.clamp(-2048, 8192)).collect();
        let logits = Vec::from_iter(logits);
        logits
            [logits.partition_point(|&logit| self.mean(Set::Ordinary, logit) > percent).min(logits.len() - 1)]
    }

    /// The logits to flag at and to redact at.
    pub fn calibration(&self) -> [i16; 2] {
        FALSE_POSITIVE_PERCENTS.map(|percent| self.threshold(percent) as i16)
    }
}
