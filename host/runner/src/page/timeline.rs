//! Shortens one record's steps to what its timeline shows. What has a finding gets the most room.

use std::borrow::Cow;

use serde::Serialize;
use toolrail_engine::matching::clip_name;
use toolrail_scan::fields::FieldKind;

use super::excerpt::{Excerpt, shorten};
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
/// Once a record has shown this much text, marked fields are as short as the others.
const RECORD_BYTES: usize = 64 << 10;

#[derive(Serialize)]
pub struct Timeline<'a> {
    steps: Vec<ShownStep<'a>>,
    #[serde(skip_serializing_if = "is_zero")]
    steps_after: usize,
    /// There is one for each finding, in the same order.
    remarks: Vec<Remark<'a>>,
}

#[derive(Serialize)]
struct Remark<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    score: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    effects: Option<&'a [String]>,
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

pub fn build<'a>(steps: &'a [Step<'_>], findings: &'a [Finding]) -> Timeline<'a> {
    let marks = marks::place(steps, findings);
    let is_shown = choose_steps(steps, &marks);
    let mut shown = Vec::new();
    let mut left_out = 0;
    let mut bytes_left = RECORD_BYTES;
    for (position, step) in steps.iter().enumerate() {
        if is_shown[position] {
            shown.push(show_step(step, &marks[position], left_out, &mut bytes_left));
            left_out = 0;
        } else if step.kind != Kind::Description {
            left_out += 1;
        }
    }
    let remarks = findings.iter().map(|finding| Remark {
        score: finding.score,
        reason: finding.reason.as_deref().map(|reason| shorten(reason, PROMPT_BYTES).0),
        effects: finding.effects.as_deref(),
    });
    Timeline { steps: shown, steps_after: left_out, remarks: remarks.collect() }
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
        let sentences = here.filter_map(|on_step| sentence_in(&field, on_step.at)).collect();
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
