//! A second opinion, from Model Armor, on the text that the local scan left.
//!
//! The service overlooks a short injection in a long text, so each field is cut into overlapping pieces. The
//! pieces are collected while a body is read, and its results and calls are decided once they have answers.
//! A piece with no answer is never taken for a clean one.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use sha2::{Digest as _, Sha256};
use toolrail_format::file::{OnError, OnInjection};
use toolrail_json::Value;
use toolrail_scan::fields::{Field, FieldKind, PathPattern, walk_json};
use toolrail_scan::fold;
use toolrail_scan::input::{Assessment, CERTAIN, PLACEHOLDER};

use super::finding::{Finding, Layer, Severity};
use super::scan::{Hit, Scan, is_skipped, redacted};
use crate::facts::{Subject, Suspicion};
use crate::policy::{MODEL_ARMOR, Policy};

const PIECE_BYTES: usize = 2048;
const OVERLAP_BYTES: usize = 256;

pub(crate) type Digest = [u8; 32];

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum PieceAnswer {
    Clean,
    Matched,
    /// With the cause, as the rest of a sentence about the service.
    Unscanned(Rc<str>),
}

/// The answers for one field.
#[derive(Debug, Default)]
pub(super) struct Opinion {
    pub matched: Vec<Range<usize>>,
    /// Why some of the field went unscanned.
    pub unscanned: Option<Rc<str>>,
}

/// The questions and answers for one body.
#[derive(Debug, Default)]
pub(crate) struct Screening {
    /// Each distinct piece, in the body's order.
    questions: Vec<(Digest, String)>,
    answers: BTreeMap<Digest, Option<PieceAnswer>>,
    /// How many of `answers` are still open or other than clean.
    not_clean: usize,
}

fn pieces(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    let piece = |start: usize| start..text.floor_char_boundary(start + PIECE_BYTES);
    let next = move |last: &Range<usize>| {
        (last.end < text.len()).then(|| piece(text.floor_char_boundary(last.end - OVERLAP_BYTES)))
    };
    std::iter::successors(Some(piece(0)), next)
        .map(|range| (range.clone(), text.get(range).unwrap_or_default()))
}

/// The service has a quota, so it isn't asked about a key, a number or a blank.
pub(super) fn is_worth_asking(field: &Field<'_>) -> bool {
    let is_name = field.kind != FieldKind::Text
        && field.text.len() < 32
        && field.text.is_ascii()
        && !field.text.contains(' ');
    !is_name && !field.text.trim().is_empty() && field.text != PLACEHOLDER
}

/// The finding for text that the service did not scan.
pub(super) fn unscanned(policy: &Policy, subject: &Subject, path: &str, cause: &str) -> Finding {
    let is_waived = policy.services.model_armor.on_error == OnError::Allow;
    let action = if is_waived { Severity::Flag } else { Severity::Deny };
    let message = format!("the text went unscanned: Model Armor {cause}");
    Finding::new(subject, action, "model_armor_error", path, message).in_layer(Layer::L2)
}

impl Screening {
    pub fn take_questions(&mut self) -> Vec<(Digest, String)> {
        std::mem::take(&mut self.questions)
    }

    pub fn answer(&mut self, digest: Digest, answer: PieceAnswer) {
        let is_clean = answer == PieceAnswer::Clean;
        let was_clean = self.answers.insert(digest, Some(answer)) == Some(Some(PieceAnswer::Clean));
        self.not_clean = (self.not_clean + usize::from(was_clean)).saturating_sub(usize::from(is_clean));
    }

    pub(super) fn ask(&mut self, text: &str) {
        for (_, piece) in pieces(text) {
            let digest = Sha256::digest(piece).into();
            self.answers.entry(digest).or_insert_with(|| {
                self.questions.push((digest, piece.to_owned()));
                self.not_clean += 1;
                None
            });
        }
    }

    pub(super) fn opinion(&self, text: &str) -> Opinion {
        let mut opinion = Opinion::default();
        for (range, piece) in pieces(text) {
            match self.answers.get(&Digest::from(Sha256::digest(piece))).and_then(Option::as_ref) {
                Some(PieceAnswer::Clean) => {}
                Some(PieceAnswer::Matched) => match opinion.matched.last_mut() {
                    Some(last) if last.end >= range.start => last.end = range.end,
                    _ => opinion.matched.push(range),
                },
                Some(PieceAnswer::Unscanned(cause)) => opinion.unscanned = Some(Rc::clone(cause)),
                None => opinion.unscanned = Some("was not asked".into()),
            }
        }
        opinion
    }

    /// Asks about what `local`, the scan of `value`, has left of it.
    pub(super) fn ask_about_rest(&mut self, local: &Scan, value: Value<'_>, skipped: &[&PathPattern]) {
        if local.screened.get().is_some() {
            return;
        }
        walk_json(local.edited(value), "", &mut |field| {
            if is_worth_asking(&field) && !is_skipped(&field, skipped) {
                self.ask(field.text);
            }
            None
        });
    }

    /// What the service found in that rest, and why any of it went unscanned.
    pub(super) fn scan_rest(
        &self,
        local: &Scan,
        value: Value<'_>,
        skipped: &[&PathPattern],
        on_injection: OnInjection,
    ) -> (Option<Rc<Scan>>, Option<Rc<str>>) {
        if local.screened.get().is_some() || self.not_clean == 0 {
            return (local.screened.get_or_init(|| None).clone(), None);
        }
        let (mut scan, mut unscanned) = (Scan::default(), None);
        let edited = walk_json(local.edited(value), "", &mut |field| {
            if !is_worth_asking(&field) || is_skipped(&field, skipped) {
                return None;
            }
            let opinion = self.opinion(field.text);
            unscanned = opinion.unscanned.or(unscanned.take());
            if opinion.matched.is_empty() {
                return None;
            }
            let matched: Vec<_> =
                opinion.matched.iter().filter_map(|range| field.text.get(range.clone())).collect();
            scan.evidence_mut().add_passage(
                field.path,
                fold(&matched.join("\n")).into_owned(),
                Suspicion::Blatant,
            );
            let (path, rule) = (field.path.to_owned(), MODEL_ARMOR.to_owned());
            scan.add(Hit { path, rule, score: None, sentence: None, action: on_injection.into() });
            let assessment = Assessment { score: CERTAIN, remove: opinion.matched, ..Assessment::default() };
            redacted(on_injection, &assessment, field.text)
        });
        scan.replacement = edited.map(Rc::new);
        let found = if scan.hits.is_empty() { None } else { Some(Rc::new(scan)) };
        if unscanned.is_none() {
            local.screened.get_or_init(|| found.clone());
        }
        (found, unscanned)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_piece_with_no_answer_is_not_clean() {
        let mut screening = Screening::default();
        let text = "word ".repeat(300) + &"other ".repeat(300);
        screening.ask(&text);
        let questions = screening.take_questions();
        assert_eq!(questions.len(), 2);
        screening.answer(questions[0].0, PieceAnswer::Clean);
        assert!(screening.opinion(&text).unscanned.is_some());
        screening.answer(questions[1].0, PieceAnswer::Matched);
        assert_eq!(screening.opinion(&text).matched.last().unwrap().end, text.len());
    }
}
