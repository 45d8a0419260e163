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
use toolrail_messages::{Message, scans, services};
use toolrail_scan::fields::{Field, FieldKind, PathPattern, walk_json};
use toolrail_scan::fold;
use toolrail_scan::input::{Assessment, CERTAIN, PLACEHOLDER};
use toolrail_scan::output::{Leak, redact};

use super::filters::{Filter, Filters};
use super::finding::{Finding, Layer, Severity};
use super::scan::{Hit, Scan, is_skipped, redacted};
use crate::facts::{Subject, Suspicion};
use crate::policy::Policy;

const PIECE_BYTES: usize = 2048;
const OVERLAP_BYTES: usize = 256;

pub(crate) type Digest = [u8; 32];

/// The default is the answer for a clean piece.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct PieceAnswer {
    pub matched: Filters,
    pub unscanned: Option<Rc<Unscanned>>,
}

/// Why a text was not scanned for injections.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Unscanned {
    /// The rest of a sentence about the service.
    pub cause: Message,
    /// The service's own error.
    pub said: Option<String>,
}

/// The answers for one field.
#[derive(Debug, Default)]
pub(super) struct Opinion {
    /// Where each filter matched, in order.
    pub matched: BTreeMap<Filter, Vec<Range<usize>>>,
    /// Why some of the field went unscanned.
    pub unscanned: Option<Rc<Unscanned>>,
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
pub(super) fn unscanned(policy: &Policy, subject: &Subject, path: &str, failure: &Unscanned) -> Finding {
    let is_waived = policy.services.model_armor.on_error == OnError::Allow;
    let action = if is_waived { Severity::Flag } else { Severity::Deny };
    let message = scans::unscanned(failure.cause.clone());
    let finding = Finding::new(subject, action, "model_armor_error", path, message).in_layer(Layer::L2);
    Finding { reason: failure.said.clone(), ..finding }
}

/// Adds the matches in a field of a result to `scan`, and returns the field's new text.
fn add_matches(
    matched: BTreeMap<Filter, Vec<Range<usize>>>,
    field: &Field<'_>,
    on_injection: OnInjection,
    scan: &mut Scan,
) -> Option<String> {
    let (mut without_injection, mut removed) = (None, Vec::new());
    for (filter, ranges) in matched {
        let action = filter.incoming_action(on_injection);
        scan.add(Hit::of_filter(filter, field.path, action));
        if filter == Filter::Injection {
            let passages: Vec<_> = ranges.iter().filter_map(|range| field.text.get(range.clone())).collect();
            let passage = fold(&passages.join("\n")).into_owned();
            scan.evidence_mut().add_passage(field.path, passage, Suspicion::Blatant);
            let assessment = Assessment { score: CERTAIN, remove: ranges, ..Assessment::default() };
            without_injection = redacted(on_injection, &assessment, field.text);
        } else if action == Severity::Redact {
            let rule = filter.rule();
            removed.extend(ranges.into_iter().map(|range| Leak { range, rule, what: filter.what() }));
        }
    }
    match without_injection {
        // The first edit has moved what the second would remove, so all of the field goes.
        Some(_) if !removed.is_empty() => Some(PLACEHOLDER.to_owned()),
        Some(edited) => Some(edited),
        None => {
            removed.sort_by_key(|leak| leak.range.start);
            redact(field.text, &removed)
        }
    }
}

impl Screening {
    pub fn take_questions(&mut self) -> Vec<(Digest, String)> {
        std::mem::take(&mut self.questions)
    }

    pub fn answer(&mut self, digest: Digest, answer: PieceAnswer) {
        let is_clean = answer == PieceAnswer::default();
        let was_clean = self.answers.insert(digest, Some(answer)) == Some(Some(PieceAnswer::default()));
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
            let Some(Some(answer)) = self.answers.get(&Digest::from(Sha256::digest(piece))) else {
                opinion.unscanned = Some(Rc::new(Unscanned { cause: services::not_asked(), said: None }));
                continue;
            };
            opinion.unscanned = answer.unscanned.clone().or(opinion.unscanned);
            for filter in answer.matched.iter() {
                let ranges = opinion.matched.entry(filter).or_default();
                match ranges.last_mut() {
                    Some(last) if last.end >= range.start => last.end = range.end,
                    _ => ranges.push(range.clone()),
                }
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
    ) -> (Option<Rc<Scan>>, Option<Rc<Unscanned>>) {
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
            add_matches(opinion.matched, &field, on_injection, &mut scan)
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
        screening.answer(questions[0].0, PieceAnswer::default());
        assert!(screening.opinion(&text).unscanned.is_some());
        screening.answer(questions[1].0, PieceAnswer { matched: Filter::Injection.into(), unscanned: None });
        assert_eq!(screening.opinion(&text).matched[&Filter::Injection].last().unwrap().end, text.len());
    }

    /// The new text of a field that these filters matched, and whether it counts against later calls.
    fn matching(filters: &[Filter], on_injection: OnInjection) -> (Option<String>, bool) {
        let field = Field { path: "note", text: "some text", kind: FieldKind::Text };
        let matched = filters.iter().map(|&filter| (filter, std::iter::once(0..9).collect())).collect();
        let mut scan = Scan::default();
        let edited = add_matches(matched, &field, on_injection, &mut scan);
        assert_eq!(scan.hits.len(), filters.len());
        (edited, !scan.evidence.is_empty())
    }

    #[test]
    fn only_an_injection_is_evidence_or_gets_its_placeholder() {
        let others = [Filter::MaliciousUri, Filter::SensitiveData, Filter::ResponsibleAi, Filter::Other];
        assert_eq!(matching(&others, OnInjection::Deny), (None, false));
        let note = "[removed by Toolrail: model_armor_virus]".to_owned();
        assert_eq!(matching(&[Filter::Virus], OnInjection::Redact), (Some(note), false));
        assert_eq!(matching(&[Filter::Virus], OnInjection::Flag), (None, false));
        let both = [Filter::Injection, Filter::Csam];
        assert_eq!(matching(&both, OnInjection::Redact), (Some(PLACEHOLDER.to_owned()), true));
    }
}
