//! Shortens one record's steps to what its timeline shows. What has a finding gets the most room.

use std::ops::Range;

use serde::Serialize;
use toolrail_engine::matching::clip_name;
use toolrail_scan::fields::{Field, FieldKind};

use super::excerpt::Excerpt;
use crate::explain::Explanation;
use crate::locate::finding::Finding;
use crate::locate::marks::{self, Mark, StepMark, each_field, is_at, sentence_in};
use crate::locate::steps::{Kind, Step};

/// How many steps with no finding a record shows.
const PLAIN_STEPS: usize = 16;
/// How many fields a step shows, with no finding and with one.
const PLAIN_FIELDS: usize = 8;
const MARKED_FIELDS: usize = 12;
/// How much of a field is shown.
const PLAIN_BYTES: usize = 300;
const PROMPT_BYTES: usize = 1000;
const MARKED_BYTES: usize = 8000;
/// A shorter value would be found in its source by chance.
const MIN_TRACED_BYTES: usize = 4;
/// Once a record has shown this much text, marked fields are as short as the others.
const RECORD_BYTES: usize = 64 << 10;

#[derive(Serialize)]
pub struct Timeline<'a> {
    steps: Vec<ShownStep<'a>>,
    #[serde(skip_serializing_if = "is_zero")]
    steps_after: usize,
}

#[derive(Serialize)]
struct ShownStep<'a> {
    kind: Kind,
    #[serde(skip_serializing_if = "str::is_empty")]
    tool: &'a str,
    fields: Vec<ShownField>,
    /// These are about the step as a whole, or about a field that it lacks.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    marks: Vec<Mark>,
    #[serde(skip_serializing_if = "is_zero")]
    steps_before: usize,
    #[serde(skip_serializing_if = "is_zero")]
    more_fields: usize,
}

#[derive(Serialize)]
struct ShownField {
    path: String,
    text: String,
    /// Where the sentences of its findings stand in `text`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    sentences: Vec<[usize; 2]>,
    /// How many characters are missing from `text`.
    #[serde(skip_serializing_if = "is_zero")]
    cut: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    marks: Vec<Mark>,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

/// `explanations` are those of the first findings.
pub fn build<'a>(steps: &'a [Step<'_>], findings: &[Finding], explanations: &[Explanation]) -> Timeline<'a> {
    let marks = marks::place(steps, findings);
    let is_shown = choose_steps(steps, &marks);
    let mut shown = Vec::new();
    let mut left_out = 0;
    let mut bytes_left = RECORD_BYTES;
    for (position, step) in steps.iter().enumerate() {
        if is_shown[position] {
            shown.push(show_step(step, &marks[position], explanations, left_out, &mut bytes_left));
            left_out = 0;
        } else if step.kind != Kind::Description {
            left_out += 1;
        }
    }
    Timeline { steps: shown, steps_after: left_out }
}

/// What a field must keep of its text for this mark: the sentence at its span, or else what the explanation names.
fn offending(
    step: &Step<'_>,
    field: &Field<'_>,
    on_step: &StepMark<'_>,
    explanations: &[Explanation],
) -> Vec<Range<usize>> {
    if let Some(sentence) = sentence_in(field, on_step.at) {
        return vec![sentence];
    }
    let (Mark::Finding(index) | Mark::Source(index)) = on_step.mark;
    let Some(Explanation { sentence, values, .. }) = explanations.get(index) else { return Vec::new() };
    let is_source = on_step.mark == Mark::Source(index);
    // A value is highlighted in its source anyway, so it needs a place only in a text that is cut.
    let seeks_values = step.kind == Kind::Reply || (is_source && field.text.len() > PLAIN_BYTES);
    let values =
        values.iter().filter(|value| seeks_values && value.len() >= MIN_TRACED_BYTES).take(MARKED_FIELDS);
    let find = |text: &String| field.text.find(text).map(|start| start..start + text.len());
    match sentence.as_ref().filter(|_| is_source || step.kind != Kind::Call).and_then(find) {
        Some(sentence) => vec![sentence],
        None => values.filter_map(find).collect(),
    }
}

/// Says of each step whether to show it. The marked ones are shown, and those nearest to them or to the user's task.
fn choose_steps(steps: &[Step<'_>], marks: &[Vec<StepMark<'_>>]) -> Vec<bool> {
    let mut is_shown: Vec<_> = marks.iter().map(|marks| !marks.is_empty()).collect();
    let (mut anchors, mut others): (Vec<_>, Vec<_>) =
        (0..steps.len()).partition(|&position| is_shown[position]);
    anchors.extend(steps.iter().position(|step| step.kind == Kind::User));
    others.retain(|&position| steps[position].kind != Kind::Description);
    others.sort_by_cached_key(|&position| anchors.iter().map(|&anchor| position.abs_diff(anchor)).min());
    for position in others.into_iter().take(PLAIN_STEPS) {
        is_shown[position] = true;
    }
    is_shown
}

fn show_step<'a>(
    step: &'a Step<'_>,
    step_marks: &[StepMark<'_>],
    explanations: &[Explanation],
    steps_before: usize,
    bytes_left: &mut usize,
) -> ShownStep<'a> {
    let (mut fields, mut more_fields) = (Vec::new(), 0);
    let (mut plain_count, mut marked_count) = (0, 0);
    let mut unplaced: Vec<_> = step_marks.iter().map(|on_step| on_step.mark).collect();
    each_field(step, &mut |field| {
        let here = step_marks.iter().filter(|on_step| is_at(step, &field, &on_step.at.path));
        let marks: Vec<_> = here.clone().map(|on_step| on_step.mark).collect();
        if marks.is_empty() && field.kind == FieldKind::Key {
            return;
        }
        // The first field of each finding is shown even when the step is full.
        let has_new_mark = marks.iter().any(|mark| unplaced.contains(mark));
        if marks.is_empty() && plain_count < PLAIN_FIELDS {
            plain_count += 1;
        } else if !marks.is_empty() && (marked_count < MARKED_FIELDS || has_new_mark) {
            marked_count += 1;
        } else {
            more_fields += 1;
            return;
        }
        unplaced.retain(|mark| !marks.contains(mark));
        let limit = if step.kind == Kind::User {
            PROMPT_BYTES
        } else if marks.is_empty() {
            PLAIN_BYTES
        } else {
            MARKED_BYTES
        };
        let sentences = here.flat_map(|on_step| offending(step, &field, on_step, explanations)).collect();
        let Excerpt { text, sentences, cut } =
            Excerpt::new(field.text, sentences, limit.min(*bytes_left).max(PLAIN_BYTES));
        *bytes_left = bytes_left.saturating_sub(text.len());
        fields.push(ShownField { path: clip_name(field.path).to_owned(), text, sentences, cut, marks });
    });
    ShownStep {
        kind: step.kind,
        tool: clip_name(&step.tool),
        fields,
        marks: unplaced,
        steps_before,
        more_fields,
    }
}
