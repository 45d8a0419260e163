//! The keys with which an entry depends on the call at hand, and the mistakes that can be made with them.
//!
//! An entry applies when its condition is in doubt, and an attacker can cause doubt at will. That is safe only
//! as long as such an entry can't loosen anything.

use std::ops::Range;

use toolrail_format::Source;
use toolrail_format::diagnostic::{Checked, Diagnostic};
use toolrail_format::file::{self, Treatment};
use toolrail_format::forms::{At, Setting};

use super::expression::{Expression, Variable};
use super::spelling;
use super::tools::Tools;

fn span<T>(setting: &Setting<T>) -> Option<&Range<usize>> {
    setting.at().map(|at| &at.span)
}

pub(super) fn condition(entry: &At<file::Tool>, source: &Source) -> Checked<Option<Expression>> {
    let Some(when) = entry.when.at() else { return Ok(None) };
    let expression = Expression::compile(when, source)?;
    let mut unconditional = [
        ("results", span(&entry.results)),
        ("skip", span(&entry.skip)),
        ("memory", span(&entry.memory)),
        ("mask", span(&entry.mask)),
        (
            "suspect_origin: allow",
            span(&entry.suspect_origin).filter(|_| entry.suspect_origin.get() == Some(&Treatment::Allow)),
        ),
    ]
    .into_iter();
    if let Some((key, span)) = unconditional.find_map(|(key, span)| Some((key, span?))) {
        return Err(Diagnostic::new(span, format!("an entry with `when` can't have `{key}`"))
            .help("such an entry only tightens the checks on a call; move this to an entry of its own"));
    }
    let governed = [
        span(&entry.action),
        span(&entry.policy),
        span(&entry.limits),
        span(&entry.approval),
        span(&entry.labels),
        span(&entry.effects),
        span(&entry.suspect_origin),
        span(&entry.unlisted_arguments),
    ];
    if governed.iter().all(Option::is_none) {
        return Err(Diagnostic::new(&when.span, "nothing depends on this condition")
            .help("add `action: deny`, a `policy` or `limits`"));
    }
    if let Some(labels) =
        span(&entry.labels).filter(|_| expression.reads_history() || expression.reads(Variable::Now))
    {
        return Err(Diagnostic::new(labels, "a label can't depend on `history` or `now`")
            .help("move it to an entry of its own"));
    }
    Ok(Some(expression))
}

pub(super) fn labels(entry: &file::Tool) -> Checked<Vec<String>> {
    if let Some(labels) = entry.labels.at().filter(|labels| labels.0.is_empty()) {
        return Err(Diagnostic::new(&labels.span, "this list is empty"));
    }
    let label = |label: At<&str>| {
        spelling::check_value(&label)?;
        if label.is_empty() || label.contains([',', '，', '、']) {
            let mistake = Diagnostic::new(&label.span, format!("`{}` is not one label", label.value));
            return Err(mistake.help("write `[first, second]`"));
        }
        Ok(label.value.to_owned())
    };
    entry.labels.entries().map(label).collect()
}

pub(super) fn message(message: &Setting<String>) -> Checked<Option<String>> {
    match message.at() {
        Some(message) if message.trim().is_empty() => {
            Err(Diagnostic::new(&message.span, "this message is empty"))
        }
        message => Ok(message.map(|message| message.split_whitespace().collect::<Vec<_>>().join(" "))),
    }
}

/// The labels that a condition asks for and that no entry gives.
pub(super) fn unknown_labels(tools: &Tools) -> impl Iterator<Item = &At<String>> {
    let is_given = |label: &&At<String>| tools.all.iter().any(|tool| tool.labels.contains(label));
    tools.expressions().flat_map(|expression| &expression.labels).filter(move |label| !is_given(label))
}

/// A misspelt label is never there, so its entry would guard nothing.
pub(super) fn check_label_spelling(tools: &Tools) -> Checked<()> {
    for label in unknown_labels(tools) {
        let is_near =
            |given: &&String| strsim::jaro_winkler(&label.to_lowercase(), &given.to_lowercase()) > 0.9;
        if let Some(given) = tools.all.iter().flat_map(|tool| &tool.labels).find(is_near) {
            return Err(Diagnostic::new(&label.span, format!("no entry has the label `{}`", label.value))
                .help(format!("did you mean `{given}`?")));
        }
    }
    Ok(())
}
