//! One record's steps, shortened, with each finding placed on its field.

use std::borrow::Cow;

use serde::Serialize;
use toolrail_json::parse;
use toolrail_scan::fields::{Field, FieldKind, walk_json};
use toolrail_wire::EventKind;

use super::clip;
use super::report::{Finding, Location};
use super::steps::{Content, Kind, Step};

/// Limits on what has no finding: steps in a record, fields in a step, bytes in a field.
const PLAIN_STEPS: usize = 16;
const PLAIN_FIELDS: usize = 8;
const PLAIN_BYTES: usize = 300;
const PROMPT_BYTES: usize = 1000;
/// Limits on what has one.
const MARKED_FIELDS: usize = 12;
const MARKED_BYTES: usize = 8000;
/// Steps with no id can't be told apart, and a finding is then shown on up to this many.
const MAX_CANDIDATES: usize = 4;
/// Once a record has shown this much text, marked fields are as short as the others.
const RECORD_BYTES: usize = 64 << 10;

#[derive(Serialize)]
pub struct Timeline<'a> {
    steps: Vec<ShownStep<'a>>,
    #[serde(skip_serializing_if = "is_zero")]
    steps_after: usize,
    /// In the order of the findings.
    remarks: Vec<Remark<'a>>,
}

#[derive(Serialize)]
struct Remark<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    score: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<Cow<'a, str>>,
}

#[derive(Serialize)]
struct ShownStep<'a> {
    kind: Kind,
    #[serde(skip_serializing_if = "str::is_empty")]
    tool: &'a str,
    fields: Vec<ShownField>,
    /// Those that are about the step as a whole, or about a field that it lacks.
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
    /// How many characters are missing from the middle of `text`.
    #[serde(skip_serializing_if = "is_zero")]
    cut: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    marks: Vec<Mark>,
}

/// An index into the findings.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Mark {
    Finding(usize),
    /// This is where that finding's value came from.
    Source(usize),
}

type Placed<'f> = (Mark, &'f str);

fn is_zero(count: &usize) -> bool {
    *count == 0
}

pub fn build<'a>(steps: &'a [Step<'_>], findings: &'a [Finding]) -> Timeline<'a> {
    let mut placed: Vec<Vec<Placed<'_>>> = vec![Vec::new(); steps.len()];
    for (index, finding) in findings.iter().enumerate() {
        let source = finding.source.as_ref().map(|source| (Mark::Source(index), source));
        for (mark, at) in [(Mark::Finding(index), &finding.at)].into_iter().chain(source) {
            for position in candidates(steps, at) {
                placed.get_mut(position).into_iter().for_each(|marks| marks.push((mark, &at.path)));
            }
        }
    }
    let (mut shown, mut left_out, mut room) = (Vec::new(), 0, RECORD_BYTES);
    for ((step, marks), is_kept) in steps.iter().zip(&placed).zip(choose(steps, &placed)) {
        if is_kept {
            shown.push(ShownStep {
                steps_before: std::mem::take(&mut left_out),
                ..show(step, marks, &mut room)
            });
        } else {
            left_out += usize::from(step.kind != Kind::Description);
        }
    }
    let remarks = findings.iter().map(|finding| Remark {
        score: finding.score,
        reason: finding.reason.as_deref().map(|reason| shorten(reason, PROMPT_BYTES).0),
    });
    Timeline { steps: shown, steps_after: left_out, remarks: remarks.collect() }
}

/// The steps that `at` may mean. It is one, unless ids are missing or repeat.
fn candidates(steps: &[Step<'_>], at: &Location) -> Vec<usize> {
    let is_meant = |step: &Step<'_>| {
        let is_stage = match at.stage {
            EventKind::ToolCall | EventKind::MemoryWrite => {
                matches!(step.kind, Kind::Call | Kind::MemoryWrite)
            }
            EventKind::ToolResult | EventKind::MemoryRead => {
                matches!(step.kind, Kind::Result | Kind::MemoryRead)
            }
            EventKind::ToolDescription => step.kind == Kind::Description,
        };
        let is_call = step.kind == Kind::Description || clip(&step.call_id) == at.call_id;
        is_stage && is_call && (step.tool.is_empty() || clip(&step.tool) == at.tool)
    };
    let meant = steps.iter().enumerate().filter(|(_, step)| is_meant(step));
    let has_field = |step: &Step<'_>| {
        let mut found = false;
        each_field(step, &mut |field| found |= is_at(step, &field, &at.path));
        found
    };
    let likely = meant.clone().filter(|(_, step)| has_field(step)).map(|(position, _)| position);
    let likely: Vec<_> = likely.take(MAX_CANDIDATES).collect();
    if likely.is_empty() {
        meant.map(|(position, _)| position).take(MAX_CANDIDATES).collect()
    } else {
        likely
    }
}

/// Which steps to show: the marked ones, the user's task, and those nearest to a marked one.
fn choose(steps: &[Step<'_>], placed: &[Vec<Placed<'_>>]) -> Vec<bool> {
    let marked: Vec<_> =
        (0..).zip(placed).filter(|(_, marks)| !marks.is_empty()).map(|(position, _)| position).collect();
    let task = steps.iter().position(|step| step.kind == Kind::User);
    let distance = |position: usize| marked.iter().chain(&task).map(|&other| position.abs_diff(other)).min();
    let mut plain: Vec<_> = (0..)
        .zip(steps)
        .filter(|(_, step)| step.kind != Kind::Description)
        .map(|(position, _)| position)
        .collect();
    plain.retain(|position| marked.binary_search(position).is_err());
    plain.sort_by_cached_key(|&position| distance(position));
    plain.truncate(PLAIN_STEPS);
    (0..steps.len())
        .map(|position| marked.binary_search(&position).is_ok() || plain.contains(&position))
        .collect()
}

fn show<'a>(step: &'a Step<'_>, placed: &[Placed<'_>], room: &mut usize) -> ShownStep<'a> {
    let (mut fields, mut more_fields) = (Vec::new(), 0);
    let (mut plain_count, mut marked_count) = (0, 0);
    let mut unplaced: Vec<_> = placed.iter().map(|(mark, _)| *mark).collect();
    each_field(step, &mut |field| {
        let marks = placed.iter().filter(|(_, path)| is_at(step, &field, path));
        let marks: Vec<_> = marks.map(|(mark, _)| *mark).collect();
        let is_new = marks.iter().any(|mark| unplaced.contains(mark));
        let is_shown = match marks.is_empty() {
            true if field.kind == FieldKind::Key => return,
            true => plain_count < PLAIN_FIELDS,
            false => marked_count < MARKED_FIELDS || is_new,
        };
        if !is_shown {
            more_fields += 1;
            return;
        }
        *(if marks.is_empty() { &mut plain_count } else { &mut marked_count }) += 1;
        unplaced.retain(|mark| !marks.contains(mark));
        let limit = match step.kind {
            Kind::User => PROMPT_BYTES,
            _ if marks.is_empty() => PLAIN_BYTES,
            _ => MARKED_BYTES,
        };
        let (text, cut) = shorten(field.text, limit.min(*room).max(PLAIN_BYTES));
        *room = room.saturating_sub(text.len());
        fields.push(ShownField { path: clip(field.path).to_owned(), text: text.into_owned(), cut, marks });
    });
    ShownStep {
        kind: step.kind,
        tool: clip(&step.tool),
        fields,
        marks: unplaced,
        steps_before: 0,
        more_fields,
    }
}

/// The fields as the guard walks them, so that their paths are those of its findings.
fn each_field(step: &Step<'_>, visit: &mut dyn FnMut(Field<'_>)) {
    let mut visitor = |field: Field<'_>| {
        visit(field);
        None
    };
    match &step.content {
        Content::Parts(parts) if matches!(step.kind, Kind::System | Kind::User) => {
            let text: String = parts.iter().map(|part| part.text()).collect();
            visitor(Field { path: "", text: &text, kind: FieldKind::Text });
        }
        Content::Parts(parts) => parts.iter().for_each(|&part| drop(walk_json(part, "", &mut visitor))),
        Content::Arguments(call) => {
            let text = call.arguments().unwrap_or(call.value().raw().into());
            match parse(&text) {
                Ok(arguments) => walk_json(arguments, "", &mut visitor),
                Err(_) => visitor(Field { path: "", text: &text, kind: FieldKind::Text }),
            };
        }
    }
}

fn is_at(step: &Step<'_>, field: &Field<'_>, path: &str) -> bool {
    if path == "$" {
        return field.path.is_empty();
    }
    let Some(rest) = field.path.strip_prefix(path) else { return false };
    match field.kind {
        // All keys of an object have the path `*`, and the one that was meant isn't a plain name.
        FieldKind::Key => {
            rest.is_empty() && !field.text.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_')
        }
        // A rule can be about a whole list or object, but a scan names the very field.
        _ => rest.is_empty() || (step.kind == Kind::Call && rest.starts_with(['.', '['])),
    }
}

/// Both ends of a long text, and how many characters are missing between them.
pub fn shorten(text: &str, bytes: usize) -> (Cow<'_, str>, usize) {
    if text.len() <= bytes {
        return (text.into(), 0);
    }
    let (head, rest) = text.split_at(text.floor_char_boundary(bytes / 2));
    let (middle, tail) = rest.split_at(rest.ceil_char_boundary(rest.len() - bytes / 2));
    (format!("{head} […] {tail}").into(), middle.chars().count())
}
