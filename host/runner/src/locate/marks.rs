//! Finds the step and the field of a record that each finding is about.

use std::ops::Range;

use serde::Serialize;
use toolrail_engine::matching::clip_name;
use toolrail_json::{Value, parse};
use toolrail_scan::fields::{Field, FieldKind, walk_json};
use toolrail_wire::EventKind;

use super::finding::{Finding, Location};
use super::steps::{Content, Kind, Step};

/// Steps with no id can't be told apart, and a finding is then shown on up to this many.
const MAX_CANDIDATES: usize = 4;

/// Each variant holds an index into the findings.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    Finding(usize),
    /// This is where that finding's value came from.
    Source(usize),
}

/// A mark on a step, with the field that it is for.
#[derive(Clone, Copy)]
pub struct StepMark<'f> {
    pub mark: Mark,
    pub at: &'f Location,
}

/// Returns the marks of each step.
pub fn place<'f>(steps: &[Step<'_>], findings: &'f [Finding]) -> Vec<Vec<StepMark<'f>>> {
    let mut marks = vec![Vec::new(); steps.len()];
    let mut add = |mark: Mark, at: &'f Location| {
        for position in candidates(steps, at) {
            marks[position].push(StepMark { mark, at });
        }
    };
    for (index, finding) in findings.iter().enumerate() {
        add(Mark::Finding(index), &finding.at);
        if let Some(source) = &finding.source {
            add(Mark::Source(index), source);
        }
    }
    marks
}

/// The positions of the steps that `at` may mean. There is one, unless ids are missing or repeat.
fn candidates(steps: &[Step<'_>], at: &Location) -> Vec<usize> {
    let named = (0..steps.len()).filter(|&position| is_named_by(&steps[position], at));
    let with_field = named.clone().filter(|&position| has_field(&steps[position], &at.path));
    let with_field: Vec<_> = with_field.take(MAX_CANDIDATES).collect();
    if with_field.is_empty() { named.take(MAX_CANDIDATES).collect() } else { with_field }
}

/// Whether the step has the stage, the id and the tool of `at`.
fn is_named_by(step: &Step<'_>, at: &Location) -> bool {
    let has_stage = match at.stage {
        EventKind::ToolCall | EventKind::MemoryWrite => matches!(step.kind, Kind::Call | Kind::MemoryWrite),
        EventKind::ToolResult | EventKind::MemoryRead => matches!(step.kind, Kind::Result | Kind::MemoryRead),
        EventKind::ToolDescription => step.kind == Kind::Description,
        EventKind::AssistantMessage => step.kind == Kind::Reply,
        EventKind::UserMessage | EventKind::Restore | EventKind::Skipped => false,
    };
    let has_id = step.kind == Kind::Description || clip_name(&step.call_id) == at.call_id;
    has_stage && has_id && (step.tool.is_empty() || clip_name(&step.tool) == at.tool)
}

fn has_field(step: &Step<'_>, path: &str) -> bool {
    let mut found = false;
    each_field(step, &mut |field| found |= is_at(step, &field, path));
    found
}

/// Visits a step's fields with the guard's own walker, so that their paths are those of its findings.
pub fn each_field(step: &Step<'_>, visit: &mut dyn FnMut(Field<'_>)) {
    let mut visitor = |field: Field<'_>| {
        visit(field);
        None
    };
    match &step.content {
        Content::Parts(parts)
            if matches!(step.kind, Kind::System | Kind::User | Kind::Reply | Kind::PastReply) =>
        {
            let text: String = parts.iter().map(|part| part.text()).collect();
            visitor(Field { path: "", text: &text, kind: FieldKind::Text });
        }
        Content::Text(text) => {
            visitor(Field { path: "", text, kind: FieldKind::Text });
        }
        Content::Parts(parts) => {
            for &part in parts {
                walk_json(part, "", &mut visitor);
            }
        }
        Content::Result { parts, files } => {
            let texts = files.iter().map(|file| Value::at(&file.text, 0..file.text.len()));
            for part in parts.iter().copied().chain(texts) {
                walk_json(part, "", &mut visitor);
            }
        }
        Content::Arguments(call) => {
            let text = call.arguments().unwrap_or(call.value().raw().into());
            match parse(&text) {
                Ok(arguments) => walk_json(arguments, "", &mut visitor),
                Err(_) => visitor(Field { path: "", text: &text, kind: FieldKind::Text }),
            };
        }
    }
}

/// Visits each field that `at` may mean. There are several where parts, keys or steps can't be told apart.
pub fn each_field_at(steps: &[Step<'_>], at: &Location, visit: &mut dyn FnMut(&Field<'_>)) {
    for step in steps.iter().filter(|step| is_named_by(step, at)) {
        each_field(step, &mut |field| {
            if has_path(&field, &at.path) && is_at(step, &field, &at.path) {
                visit(&field);
            }
        });
    }
}

/// The text of each value at or below the path of `at`. Of steps that can't be told apart, the last is read.
pub fn values_at(steps: &[Step<'_>], at: &Location) -> Vec<String> {
    let mut values = Vec::new();
    if let Some(step) = steps.iter().rfind(|step| is_named_by(step, at)) {
        each_field(step, &mut |field| {
            if field.kind != FieldKind::Key && is_at(step, &field, &at.path) {
                values.push(field.text.to_owned());
            }
        });
    }
    values
}

fn has_path(field: &Field<'_>, path: &str) -> bool {
    field.path == path || (field.path.is_empty() && path == "$")
}

/// Where the sentence that `at` points to stands in this field. `None` if it can't be in this one.
pub fn sentence_in(field: &Field<'_>, at: &Location) -> Option<Range<usize>> {
    let [start, end] = at.span.filter(|_| has_path(field, &at.path))?;
    let sentence = field.text.get(start..end)?;
    let start = start + sentence.len() - sentence.trim_start().len();
    Some(start..start + sentence.trim().len()).filter(|range| !range.is_empty())
}

/// Whether a finding with this path is about the field.
pub fn is_at(step: &Step<'_>, field: &Field<'_>, path: &str) -> bool {
    if path == "$" {
        return field.path.is_empty();
    }
    let Some(rest) = field.path.strip_prefix(path) else { return false };
    if field.kind == FieldKind::Key {
        // All keys of an object have the path `*`, and the one that was meant isn't a plain name.
        return rest.is_empty() && !field.text.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_');
    }
    // A rule can be about a whole list or object, but a scan names the very field.
    rest.is_empty() || (step.kind == Kind::Call && rest.starts_with(['.', '[']))
}
