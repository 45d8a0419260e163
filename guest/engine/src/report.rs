//! The audit record. It holds paths, rules and scores, and none of the user's values.

use std::collections::BTreeSet;

use serde::{Serialize, Serializer};
use toolrail_scan::fields::printable_key;
use toolrail_wire::EventKind;

/// Each list of a report stops here, so that a hostile body can't make a report larger than itself.
pub(crate) const MAX_ENTRIES: usize = 1000;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    #[default]
    Allow,
    Redact,
    Review,
    Deny,
    Error,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Severity {
    Flag,
    Redact,
    Review,
    Deny,
}

impl From<Severity> for Outcome {
    fn from(severity: Severity) -> Self {
        match severity {
            Severity::Flag => Self::Allow,
            Severity::Redact => Self::Redact,
            Severity::Review => Self::Review,
            Severity::Deny => Self::Deny,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Layer {
    L1,
    L2,
    L3,
    Human,
}

/// The call, result or description that an entry is about.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub(crate) struct Subject {
    pub stage: EventKind,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub tool: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub call_id: String,
}

/// Names and ids come from outside, so their length is bounded.
pub(crate) fn clip(text: &str, bytes: usize) -> &str {
    text.get(..text.floor_char_boundary(bytes)).unwrap_or_default()
}

/// A tool's name for use in a sentence. A hijacked model could make up a name that is a sentence itself.
pub(crate) fn tool_label(tool: &str) -> &str {
    let is_identifier = (1..=128).contains(&tool.len())
        && tool.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.:/".contains(&byte));
    if is_identifier { tool } else { printable_key(tool) }
}

impl Subject {
    pub fn new(stage: EventKind, tool: &str, call_id: &str) -> Self {
        Self { stage, tool: clip(tool, 256).to_owned(), call_id: clip(call_id, 256).to_owned() }
    }

    pub fn finding(
        &self,
        action: Severity,
        layer: Layer,
        rule: &str,
        path: &str,
        message: String,
    ) -> Finding {
        let (rule, path) = (rule.to_owned(), path.to_owned());
        Finding {
            subject: self.clone(),
            action,
            layer,
            rule,
            path,
            message,
            score: None,
            source: None,
            reason: None,
        }
    }
}

/// Thousandths, written as a fraction.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Score(pub u16);

impl Serialize for Score {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(f64::from(self.0) / 1000.0)
    }
}

/// The field that a call's value came from.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Location {
    #[serde(flatten)]
    pub subject: Subject,
    pub path: String,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Finding {
    #[serde(flatten)]
    pub subject: Subject,
    pub action: Severity,
    pub layer: Layer,
    pub rule: String,
    pub path: String,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score: Option<Score>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Location>,
    /// A judge's own words. They go to the report only, never to the client.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// What a judge or a person said.
#[derive(Debug, Serialize)]
pub(crate) struct Decision {
    #[serde(flatten)]
    pub subject: Subject,
    pub layer: Layer,
    pub allowed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

#[derive(Debug, Serialize)]
struct Skipped {
    kind: String,
    #[serde(flatten)]
    subject: Option<Subject>,
}

#[derive(Debug, Serialize)]
struct ScannedField {
    #[serde(flatten)]
    location: Location,
    score: Score,
}

#[derive(Debug, Serialize)]
struct Check {
    #[serde(flatten)]
    location: Location,
    rule: &'static str,
    passed: bool,
}

#[derive(Debug, Default, Serialize)]
pub(crate) struct Report {
    pub fields_scanned: usize,
    skipped: Vec<Skipped>,
    pub findings: Vec<Finding>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub decisions: Vec<Decision>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    fields: Vec<ScannedField>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    checks: Vec<Check>,
    #[serde(skip_serializing_if = "is_zero")]
    omitted: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip)]
    listed_of_calls: Listed,
    #[serde(skip)]
    listed_of_others: Listed,
}

#[derive(Debug, Default)]
struct Listed {
    count: usize,
    severities: BTreeSet<Severity>,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

fn push_bounded<T>(list: &mut Vec<T>, limit: usize, omitted: &mut usize, entry: impl FnOnce() -> T) {
    if list.len() < limit {
        list.push(entry());
    } else {
        *omitted += 1;
    }
}

impl Report {
    pub fn failed(cause: String) -> Self {
        Self { error: Some(cause), ..Self::default() }
    }

    /// Calls have room of their own, so that a flood in a result can't crowd out what was stopped. A full
    /// report still takes the first finding of each severity, so its outcome stays right.
    pub fn add(&mut self, finding: Finding) {
        let is_of_call = matches!(finding.subject.stage, EventKind::ToolCall | EventKind::MemoryWrite);
        let listed = if is_of_call { &mut self.listed_of_calls } else { &mut self.listed_of_others };
        let is_news = listed.severities.insert(finding.action);
        if listed.count < MAX_ENTRIES || is_news {
            listed.count += 1;
            self.findings.push(finding);
        } else {
            self.omitted += 1;
        }
    }

    pub fn omit(&mut self, count: usize) {
        self.omitted += count;
    }

    pub fn skip(&mut self, kind: &str, subject: Option<&Subject>) {
        push_bounded(&mut self.skipped, MAX_ENTRIES, &mut self.omitted, || Skipped {
            kind: clip(kind, 64).to_owned(),
            subject: subject.cloned(),
        });
    }

    pub fn list_field(&mut self, subject: &Subject, path: &str, score: u16) {
        let location = || Location { subject: subject.clone(), path: path.to_owned() };
        push_bounded(&mut self.fields, 100 * MAX_ENTRIES, &mut self.omitted, || ScannedField {
            location: location(),
            score: Score(score),
        });
    }

    pub fn list_check(&mut self, subject: &Subject, path: &str, rule: &'static str, passed: bool) {
        let location = || Location { subject: subject.clone(), path: path.to_owned() };
        push_bounded(&mut self.checks, MAX_ENTRIES, &mut self.omitted, || Check {
            location: location(),
            rule,
            passed,
        });
    }

    pub fn absorb(&mut self, other: Self) {
        self.fields_scanned += other.fields_scanned;
        self.omitted += other.omitted;
        self.decisions.extend(other.decisions);
        self.error = self.error.take().or(other.error);
        other.findings.into_iter().for_each(|finding| self.add(finding));
        other
            .skipped
            .into_iter()
            .for_each(|entry| push_bounded(&mut self.skipped, MAX_ENTRIES, &mut self.omitted, || entry));
        other
            .fields
            .into_iter()
            .for_each(|entry| push_bounded(&mut self.fields, 100 * MAX_ENTRIES, &mut self.omitted, || entry));
        other
            .checks
            .into_iter()
            .for_each(|entry| push_bounded(&mut self.checks, MAX_ENTRIES, &mut self.omitted, || entry));
    }

    pub fn outcome(&self) -> Outcome {
        let strongest = self.findings.iter().map(|finding| finding.action.into()).max();
        if self.error.is_some() { Outcome::Error } else { strongest.unwrap_or_default() }
    }

    pub fn to_json(&self, id: &str, is_monitor: bool) -> String {
        #[derive(Serialize)]
        struct Record<'r> {
            id: &'r str,
            outcome: Outcome,
            #[serde(skip_serializing_if = "Option::is_none")]
            mode: Option<&'r str>,
            #[serde(flatten)]
            report: &'r Report,
        }
        let record =
            Record { id, outcome: self.outcome(), mode: is_monitor.then_some("monitor"), report: self };
        serde_json::to_string(&record).unwrap_or_default()
    }
}
