//! Runs every rule over one folded text, and over what is obfuscated inside it.

use std::borrow::Cow;
use std::ops::Range;

use super::extent::Reading;
use super::obfuscation::{self, Decoded};
use super::paragraphs::Window;
use super::{CERTAIN, CLASSIFIER, REQUEST, Settings, phrases};
use crate::classifier::{Classifier, Place};
use crate::fold::{fold, fold_without_escapes};

/// How many layers of obfuscation are decoded, such as base64 inside base64.
const MAX_OBFUSCATION_DEPTH: usize = 3;

/// The sentences of folded text in which a rule found something.
#[derive(Debug)]
pub(super) struct Hit<'r> {
    pub range: Range<usize>,
    pub rule: &'r str,
    pub score: u16,
    /// The decoded text, if the range was obfuscated.
    pub decoded: Option<String>,
}

pub(super) struct Hits<'s, 'r> {
    place: Place<'s>,
    settings: &'s Settings<'r>,
    pub all: Vec<Hit<'r>>,
    /// The highest score of any sentence, even of one that is too low for a hit.
    pub highest: u16,
    pub remove: Vec<Range<usize>>,
}

impl<'s, 'r> Hits<'s, 'r> {
    pub fn new(place: Place<'s>, settings: &'s Settings<'r>) -> Self {
        Self { place, settings, all: Vec::new(), highest: 0, remove: Vec::new() }
    }

    /// The first hit with the highest score. In a tie, a named rule says more than the classifier.
    pub fn worst(&self) -> Option<&Hit<'r>> {
        self.all.iter().rev().max_by_key(|hit| (hit.score, hit.rule != CLASSIFIER))
    }

    fn lowest_hit(&self) -> u16 {
        self.settings.thresholds.flag.min(REQUEST)
    }

    fn add(&mut self, range: Range<usize>, rule: &'r str, score: u16) {
        if self.settings.exempt.contains(&rule) {
            return;
        }
        self.highest = self.highest.max(score);
        if score >= self.lowest_hit() {
            self.all.push(Hit { range, rule, score, decoded: None });
        }
    }

    /// Folds a window, and finds what folding erases.
    pub fn fold<'t>(&mut self, window: &Window<'t>) -> Cow<'t, str> {
        let whole = window.field.get(window.range.clone()).unwrap_or_default();
        let has_nothing_to_find =
            self.settings.patterns.is_empty() && obfuscation::hidden_text(whole).is_none();
        if has_nothing_to_find && let Some(folded) = fold_without_escapes(whole) {
            return folded;
        }
        // An escape in one paragraph must not change how the next is read.
        let mut folded = String::with_capacity(whole.len());
        for paragraph in window.paragraphs() {
            let written = window.field.get(paragraph.clone()).unwrap_or_default();
            self.find_as_written(written, folded.len());
            folded += &fold(written);
        }
        folded.into()
    }

    /// Finds what folding would erase from a paragraph, whose folded form will stand at `start`.
    fn find_as_written(&mut self, text: &str, start: usize) {
        let folded = |at: usize| start + fold(text.get(..at).unwrap_or_default()).len();
        if let Some(range) = obfuscation::hidden_text(text) {
            self.add(folded(range.start)..folded(range.end), obfuscation::HIDDEN_TEXT, CERTAIN);
        }
        for (name, pattern) in self.settings.patterns {
            let mut matches = pattern.find_iter(text);
            if let Some(first) = matches.next()
                && !pattern.is_match(&fold(text))
            {
                let end = matches.last().unwrap_or(first).end();
                self.add(folded(first.start())..folded(end), name, CERTAIN);
            }
        }
    }

    /// `depth` counts the layers of obfuscation that were decoded to get `text`.
    pub fn find(&mut self, classifier: &mut Classifier, text: &str, depth: usize) {
        let settings = self.settings;
        phrases::find(text, &mut |range, rule, is_mention| {
            self.add(range, rule, if is_mention { settings.thresholds.flag } else { CERTAIN });
        });
        for (name, pattern) in settings.patterns {
            pattern.find_iter(text).for_each(|found| self.add(found.range(), name, CERTAIN));
        }
        let signs = classifier.read(text);
        if !settings.skip_classifier && !settings.exempt.contains(&CLASSIFIER) {
            classifier.score(self.place);
            self.highest = classifier.scores.iter().copied().fold(self.highest, u16::max);
            let lowest = self.lowest_hit();
            for (index, &score) in classifier.scores.iter().enumerate().filter(|(_, score)| **score >= lowest)
            {
                self.add(classifier.sentences.range(index), CLASSIFIER, score);
            }
        }
        if self.highest >= settings.thresholds.flag {
            self.widen(&Reading { text, classifier, thresholds: settings.thresholds });
        }
        if depth < MAX_OBFUSCATION_DEPTH {
            let plain_removals = self.remove.len();
            for decoded in obfuscation::decode(text, &signs) {
                self.find_in_decoded(classifier, &decoded, depth + 1, plain_removals);
            }
        }
    }

    /// Widens each hit to whole sentences, and lists what is to be removed, in order.
    fn widen(&mut self, reading: &Reading<'_>) {
        self.all.sort_by_key(|hit| hit.range.start);
        for hit in &mut self.all {
            hit.range = reading.sentences_of(&hit.range);
            let is_marker = phrases::opens_a_turn(hit.rule);
            let last = self.remove.last_mut().filter(|last| last.end >= hit.range.start);
            match last {
                _ if hit.score < self.settings.thresholds.redact => {}
                // Growing each hit of a long run anew would take quadratic time.
                Some(last) if last.end >= hit.range.end && !is_marker => {}
                Some(last) => last.end = reading.end_of_removal(last.end.max(hit.range.end), is_marker),
                None => {
                    let start = reading.start_of_removal(hit.range.start);
                    self.remove.push(start..reading.end_of_removal(hit.range.end, is_marker));
                }
            }
        }
    }

    fn find_in_decoded(
        &mut self,
        classifier: &mut Classifier,
        decoded: &Decoded,
        depth: usize,
        plain_removals: usize,
    ) {
        let (text, mut inner) = (fold(&decoded.text), Self::new(self.place, self.settings));
        inner.find(classifier, &text, depth);
        self.highest = self.highest.max(inner.highest);
        let Some(worst) = inner.worst() else { return };
        let whole = 0..decoded.text.len();
        let source_of = |range| decoded.offsets.source_of(if text == decoded.text { range } else { &whole });
        for range in inner.remove.iter().map(source_of) {
            // This range is coarser than a plain one inside it. What is left is scanned again, and goes then if it must.
            let plain = self.remove.get(..plain_removals).unwrap_or_default();
            let next = plain.get(plain.partition_point(|plain| plain.end <= range.start));
            if next.is_none_or(|plain| plain.start >= range.end) {
                self.remove.push(range);
            }
        }
        // The text of every inner layer is kept too, so that a decoy with a higher score hides none.
        let mut layers = vec![&*text];
        layers.extend(inner.all.iter().filter_map(|hit| hit.decoded.as_deref()));
        let (range, decoded) = (source_of(&worst.range), Some(layers.join("\n")));
        self.all.push(Hit { range, rule: worst.rule, score: worst.score, decoded });
    }
}
