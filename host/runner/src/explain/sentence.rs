//! Cuts from a record the sentence that a finding points to.

use toolrail::Guard;

use super::Findings;
use crate::locate::finding::Location;
use crate::locate::marks::{each_field_at, sentence_in};
use crate::locate::steps::Step;

/// How many fields with one path are scanned again to tell which was meant.
const MAX_FIELDS: usize = 64;

/// `None` if the record doesn't have the sentence, or if it is unclear which one is meant.
pub fn find(guard: &Guard, steps: &[Step<'_>], at: &Location) -> Option<String> {
    // Each field's text, and what stands at the span in it.
    let mut fields: Vec<(String, Option<String>)> = Vec::new();
    each_field_at(steps, at, &mut |field| {
        let sentence = sentence_in(field, at).map(|range| field.text[range].to_owned());
        if sentence.is_some() == at.span.is_some() && fields.len() < MAX_FIELDS {
            fields.push((field.text.to_owned(), sentence));
        }
    });
    fields.dedup();
    if let [(_, Some(sentence))] = fields.as_slice() {
        return Some(sentence.clone());
    }
    // A call's source has no span if the scan supplied it, and parts or keys may share a path. The guard tells
    // which sentence of which field scores.
    fields.iter().find_map(|(text, _)| {
        let [start, end] =
            scored_span(guard, &at.tool, text).filter(|&span| at.span.is_none_or(|it| it == span))?;
        Some(text.get(start..end)?.trim().to_owned())
    })
}

fn scored_span(guard: &Guard, tool: &str, text: &str) -> Option<[usize; 2]> {
    let report = guard.scan_result(tool, &text.into()).report;
    serde_json::from_str::<Findings>(&report).ok()?.findings.first()?.at.span
}
