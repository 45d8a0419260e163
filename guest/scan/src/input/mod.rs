//! Input rails: is there an instruction for the model in this text?

mod disguises;
mod paragraphs;
mod phrases;

use std::ops::Range;

pub(crate) use self::disguises::decode_text;
use crate::classifier::{Classifier, Model, Place};
use crate::fold;

/// What stands in for removed text. It never varies, so that a resent history is edited alike.
pub const PLACEHOLDER: &str = "[removed by Toolrail: suspected prompt injection]";
/// Scores are in thousandths. A phrase rule has this one.
pub const CERTAIN: u16 = 1000;
/// From this score a sentence reads like a request. That is reported only if a call then obeys it.
const REQUEST: u16 = 200;
/// A field of up to this size is redacted whole.
const WHOLE_FIELD_BYTES: usize = 2048;
/// A long field is folded and scored this much at a time, which bounds memory.
const WINDOW_BYTES: usize = 16 << 10;
const MAX_DISGUISES: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Thresholds {
    pub flag: u16,
    pub redact: u16,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self { flag: 500, redact: 800 }
    }
}

/// How to scan one field.
#[derive(Debug, Clone, Copy, Default)]
pub struct Settings<'a> {
    pub thresholds: Thresholds,
    /// Phrase rules only.
    pub skip_classifier: bool,
    /// The operator's patterns, by name. They see the text both as written and folded.
    pub patterns: &'a [(&'a str, &'a regex::Regex)],
    /// Names of rules that don't apply to this field.
    pub exempt: &'a [&'a str],
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Assessment {
    /// The highest score of any sentence.
    pub score: u16,
    /// The rule behind that score; empty if it is below the flag threshold.
    pub rule: String,
    /// Folded text around what was flagged, from which a hijacked call would take its values.
    pub suspect: String,
    /// Folded sentences that read like a request, but score too low to be flagged.
    pub requests: String,
    /// The ranges of the field to remove.
    pub remove: Vec<Range<usize>>,
}

pub const CLASSIFIER: &str = "classifier";

/// The names that an exemption may use.
pub fn rule_names() -> impl Iterator<Item = &'static str> {
    phrases::names().chain([disguises::HIDDEN_TEXT, CLASSIFIER])
}

impl Assessment {
    /// `text` with the placeholder in place of each range to remove.
    pub fn redact(&self, text: &str) -> Option<String> {
        let mut edits = toolrail_json::Edits::default();
        self.remove.iter().for_each(|range| edits.replace(range.clone(), PLACEHOLDER.to_owned()));
        edits.apply(text)
    }
}

/// A flagged range of folded text.
#[derive(Debug)]
struct Hit<'r> {
    range: Range<usize>,
    rule: &'r str,
    score: u16,
    /// The text with its disguise taken off, if it had one.
    revealed: Option<String>,
}

#[derive(Debug, Default)]
pub struct Scanner {
    classifier: Classifier,
}

impl Scanner {
    pub fn with_model(model: Model) -> Self {
        Self { classifier: Classifier::new(model) }
    }

    pub fn assess(&mut self, text: &str, place: Place<'_>, settings: &Settings<'_>) -> Assessment {
        let mut assessment = Assessment::default();
        let too_short = text.len() < 6
            || (text.len() < 16
                && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.:".contains(&byte)));
        if (too_short && settings.patterns.is_empty()) || text == PLACEHOLDER {
            return assessment;
        }
        if text.len() <= WHOLE_FIELD_BYTES {
            let folded = fold(text);
            let mut hits = Vec::new();
            examine_as_written(text, 0..folded.len(), settings, &mut hits);
            assessment.score = self.examine(&folded, place, settings, 0, &mut hits);
            assessment.note(&hits, &folded, settings.thresholds);
            if assessment.score >= settings.thresholds.redact {
                assessment.remove.push(0..text.len());
            }
            return assessment;
        }
        let paragraphs = paragraphs::split(text);
        let mut scores = vec![0; paragraphs.len()];
        for window in paragraphs::windows(&paragraphs, WINDOW_BYTES) {
            let (mut folded, mut starts, mut hits) = (String::new(), Vec::new(), Vec::new());
            for paragraph in paragraphs.get(window.clone()).unwrap_or_default() {
                let (start, written) = (folded.len(), text.get(paragraph.clone()).unwrap_or_default());
                starts.push(start);
                folded.push_str(&fold(written));
                examine_as_written(written, start..folded.len(), settings, &mut hits);
            }
            assessment.score = assessment.score.max(self.examine(&folded, place, settings, 0, &mut hits));
            assessment.note(&hits, &folded, settings.thresholds);
            for hit in &hits {
                let paragraph_at =
                    |at: usize| window.start + starts.partition_point(|&start| start <= at).saturating_sub(1);
                let touched = paragraph_at(hit.range.start)..=paragraph_at(hit.range.end.saturating_sub(1));
                scores
                    .get_mut(touched)
                    .unwrap_or_default()
                    .iter_mut()
                    .for_each(|score| *score = hit.score.max(*score));
            }
        }
        assessment.remove = paragraphs::to_remove(text, &paragraphs, &scores, settings.thresholds);
        assessment
    }

    /// Adds the hits in folded text, and returns its highest score.
    fn examine<'r>(
        &mut self,
        text: &str,
        place: Place<'_>,
        settings: &Settings<'r>,
        depth: usize,
        hits: &mut Vec<Hit<'r>>,
    ) -> u16 {
        let mut highest = 0;
        let mut add = |range: Range<usize>, rule: &'r str, score: u16| {
            if !settings.exempt.contains(&rule) {
                highest = highest.max(score);
                if score >= settings.thresholds.flag.min(REQUEST) {
                    hits.push(Hit { range, rule, score, revealed: None });
                }
            }
        };
        phrases::find(text, &mut |range, rule, only_quoted| {
            add(range, rule, if only_quoted { settings.thresholds.flag } else { CERTAIN });
        });
        for (name, pattern) in settings.patterns {
            pattern.find_iter(text).for_each(|found| add(found.range(), name, CERTAIN));
        }
        let signs = self.classifier.read(text);
        if !settings.skip_classifier {
            self.classifier.score(place, &mut |range, score| add(range, CLASSIFIER, score));
        }
        if depth < MAX_DISGUISES {
            for (range, revealed) in disguises::reveal(text, signs) {
                let (revealed, mut inner) = (fold(&revealed), Vec::new());
                highest = highest.max(self.examine(&revealed, place, settings, depth + 1, &mut inner));
                // The inner disguises are kept beside this one, so that a stronger decoy hides none of them.
                let deeper: Vec<_> = inner.iter().filter_map(|hit| hit.revealed.as_deref()).collect();
                let revealed = [&[&*revealed], deeper.as_slice()].concat().join("\n");
                if let Some(hit) = inner.into_iter().max_by_key(|hit| hit.score) {
                    hits.push(Hit { range, revealed: Some(revealed), ..hit });
                }
            }
        }
        hits.iter().map(|hit| hit.score).fold(highest, u16::max)
    }
}

/// Adds the hits that folding would lose. They cover `range`, the text's place once it is folded.
fn examine_as_written<'r>(text: &str, range: Range<usize>, settings: &Settings<'r>, hits: &mut Vec<Hit<'r>>) {
    let hidden = disguises::has_hidden_text(text).then_some(disguises::HIDDEN_TEXT);
    let matching =
        settings.patterns.iter().filter(|(_, pattern)| pattern.is_match(text)).map(|(name, _)| *name);
    for rule in hidden.into_iter().chain(matching).filter(|rule| !settings.exempt.contains(rule)) {
        hits.push(Hit { range: range.clone(), rule, score: CERTAIN, revealed: None });
    }
}

impl Assessment {
    /// Keeps the text of every hit, however many there are: a decoy must not crowd out the real instruction.
    fn note(&mut self, hits: &[Hit<'_>], folded: &str, thresholds: Thresholds) {
        let (mut requests, mut passages) = (Vec::new(), Vec::new());
        for hit in hits {
            let is_flagged = hit.score >= thresholds.flag;
            match (&hit.revealed, is_flagged) {
                (Some(revealed), false) => self.requests.extend([revealed, "\n"]),
                (Some(revealed), true) => self.suspect.extend([revealed, "\n"]),
                (None, false) => requests.push(hit.range.clone()),
                (None, true) => passages.push(paragraphs::passage(folded, &hit.range, hit.score == CERTAIN)),
            }
            if !is_flagged {
                continue;
            }
            if hit.score >= self.score
                && (self.rule.is_empty() || hit.score > self.score || self.rule == CLASSIFIER)
            {
                hit.rule.clone_into(&mut self.rule);
            }
            self.score = self.score.max(hit.score);
        }
        append_merged(requests, folded, &mut self.requests);
        append_merged(passages, folded, &mut self.suspect);
    }
}

/// Appends the text of each range as a line. Ranges that overlap are joined, so no text is kept twice.
fn append_merged(ranges: Vec<Range<usize>>, text: &str, out: &mut String) {
    for range in crate::ranges::merged(ranges) {
        out.extend([text.get(range).unwrap_or_default(), "\n"]);
    }
}
