//! The audit record. It holds paths, rules and scores, and none of the user's values.
//!
//! Whoever writes a result chooses how many findings it has. So each list has a cap, and the outcome stays
//! right however much was left out.

use std::collections::BTreeSet;

use serde::Serialize;
use toolrail_format::file::Effect;
use toolrail_wire::EventKind;

use super::finding::{Finding, Layer, Outcome, Score, Severity};
use crate::facts::{Location, Subject, clip};
use crate::policy::Tool;

pub(super) const MAX_ENTRIES: usize = 1000;
/// `audit: fields` lists every scanned field, and an ordinary body has more of those.
pub(super) const MAX_FIELDS: usize = 100 * MAX_ENTRIES;

/// What a judge or a person said.
#[derive(Debug, Serialize)]
pub(crate) struct Decision {
    #[serde(flatten)]
    pub subject: Subject,
    pub layer: Layer,
    pub allowed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    /// Where the policy asks for several people.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub approved_by: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval_id: Option<String>,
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
struct RuleResult {
    #[serde(flatten)]
    location: Location,
    rule: &'static str,
    passed: bool,
}

#[derive(Debug, Serialize)]
struct CallEffects {
    #[serde(flatten)]
    subject: Subject,
    effects: Vec<Effect>,
    declared: bool,
}

/// A rule of a tool entry, named as the policy writes it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct PolicyRule {
    tool: String,
    path: String,
    rule: &'static str,
    /// A tool often has several entries with a condition, so these are told apart by their number.
    #[serde(skip_serializing_if = "Option::is_none")]
    entry: Option<usize>,
}

impl PolicyRule {
    pub fn new(tool: &Tool, path: &str, rule: &'static str) -> Self {
        Self {
            tool: tool.name.clone(),
            path: path.to_owned(),
            rule,
            entry: tool.when.as_ref().map(|_| tool.number),
        }
    }
}

#[derive(Debug, Serialize)]
struct ConditionResult {
    #[serde(flatten)]
    subject: Subject,
    entry: usize,
    applies: bool,
    /// Why it could not be evaluated.
    #[serde(skip_serializing_if = "Option::is_none")]
    doubt: Option<String>,
}

#[derive(Debug, Serialize)]
pub(crate) struct LimitUse {
    #[serde(flatten)]
    pub subject: Subject,
    pub entry: usize,
    pub limit: String,
    /// How full it is with this call.
    pub percent: u32,
    pub passed: bool,
    /// Before this call and with it. These come from the user's values, so only `explain` has them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub used: Option<[String; 2]>,
}

#[derive(Debug, Default, Serialize)]
pub(crate) struct Report {
    pub fields_scanned: usize,
    skipped: Vec<Skipped>,
    findings: Vec<Finding>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub decisions: Vec<Decision>,
    /// The policy bounds its size. A rule stays here when a judge or a person has settled its finding.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub fired: BTreeSet<PolicyRule>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    fields: Vec<ScannedField>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    checks: Vec<RuleResult>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    calls: Vec<CallEffects>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    conditions: Vec<ConditionResult>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    limits: Vec<LimitUse>,
    #[serde(skip_serializing_if = "is_zero")]
    pub omitted: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip)]
    listed_of_calls: Listed,
    #[serde(skip)]
    listed_of_others: Listed,
}

/// How many findings of one kind a report has, and the gravest of them.
#[derive(Debug, Default)]
struct Listed {
    count: usize,
    strongest: Option<Severity>,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

/// Adds as many of `entries` as there is room for, and returns how many were left out.
fn extend_bounded<T>(list: &mut Vec<T>, limit: usize, entries: Vec<T>) -> usize {
    let room = limit.saturating_sub(list.len());
    let left_out = entries.len().saturating_sub(room);
    list.extend(entries.into_iter().take(room));
    left_out
}

impl Report {
    /// Calls have room of their own, so that a flood in a result can't crowd out what was stopped. A full
    /// report still takes a finding that is graver than those it has.
    pub fn add(&mut self, finding: Finding) {
        let is_of_call = matches!(finding.subject.stage, EventKind::ToolCall | EventKind::MemoryWrite);
        let listed = if is_of_call { &mut self.listed_of_calls } else { &mut self.listed_of_others };
        let is_stronger = Some(finding.action) > listed.strongest;
        listed.strongest = listed.strongest.max(Some(finding.action));
        if listed.count < MAX_ENTRIES || is_stronger {
            listed.count += 1;
            self.findings.push(finding);
        } else {
            self.omitted += 1;
        }
    }

    pub fn add_all(&mut self, findings: impl IntoIterator<Item = Finding>) {
        for finding in findings {
            self.add(finding);
        }
    }

    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// Lists something that was not read.
    pub fn skip(&mut self, kind: &str, subject: Option<&Subject>) {
        if self.skipped.len() < MAX_ENTRIES {
            self.skipped.push(Skipped { kind: clip(kind, 64).to_owned(), subject: subject.cloned() });
        } else {
            self.omitted += 1;
        }
    }

    pub(super) fn list_field(&mut self, subject: &Subject, path: &str, score: u16) {
        if self.fields.len() < MAX_FIELDS {
            self.fields.push(ScannedField { location: Location::new(subject, path), score: Score(score) });
        } else {
            self.omitted += 1;
        }
    }

    pub(super) fn list_check(&mut self, subject: &Subject, path: &str, rule: &'static str, passed: bool) {
        if self.checks.len() < MAX_ENTRIES {
            self.checks.push(RuleResult { location: Location::new(subject, path), rule, passed });
        } else {
            self.omitted += 1;
        }
    }

    pub(super) fn list_call(&mut self, subject: &Subject, effects: Vec<Effect>, declared: bool) {
        let call = CallEffects { subject: subject.clone(), effects, declared };
        self.omitted += extend_bounded(&mut self.calls, MAX_ENTRIES, vec![call]);
    }

    pub(super) fn list_condition(&mut self, subject: &Subject, entry: usize, result: &Result<bool, String>) {
        let (applies, doubt) = (*result != Ok(false), result.clone().err());
        let condition = ConditionResult { subject: subject.clone(), entry, applies, doubt };
        self.omitted += extend_bounded(&mut self.conditions, MAX_ENTRIES, vec![condition]);
    }

    pub fn list_limit(&mut self, used: LimitUse) {
        self.omitted += extend_bounded(&mut self.limits, MAX_ENTRIES, vec![used]);
    }

    /// Nearly all reports have none.
    fn has_entries(&self) -> bool {
        let Self { skipped, findings, decisions, fired, fields, checks, calls, omitted, error, .. } = self;
        let listed =
            skipped.len() + findings.len() + decisions.len() + fired.len() + fields.len() + checks.len();
        listed + calls.len() + self.conditions.len() + self.limits.len() + omitted > 0 || error.is_some()
    }

    pub fn merge(&mut self, other: Self) {
        self.fields_scanned += other.fields_scanned;
        if !other.has_entries() {
            return;
        }
        self.decisions.extend(other.decisions);
        self.fired.extend(other.fired);
        self.error = self.error.take().or(other.error);
        self.add_all(other.findings);
        self.omitted += other.omitted
            + extend_bounded(&mut self.skipped, MAX_ENTRIES, other.skipped)
            + extend_bounded(&mut self.fields, MAX_FIELDS, other.fields)
            + extend_bounded(&mut self.checks, MAX_ENTRIES, other.checks)
            + extend_bounded(&mut self.calls, MAX_ENTRIES, other.calls)
            + extend_bounded(&mut self.conditions, MAX_ENTRIES, other.conditions)
            + extend_bounded(&mut self.limits, MAX_ENTRIES, other.limits);
    }

    pub fn outcome(&self) -> Outcome {
        if self.error.is_some() {
            return Outcome::Error;
        }
        self.findings.iter().map(|finding| finding.action.into()).max().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_report_keeps_its_outcome() {
        let subject = Subject::new(EventKind::ToolResult, "read", "");
        let finding = |action| Finding::new(&subject, action, "classifier", "", String::new());
        let mut report = Report::default();
        report.add_all((0..MAX_ENTRIES + 5).map(|_| finding(Severity::Flag)));
        report.add(finding(Severity::Deny));
        assert_eq!((report.outcome(), report.omitted), (Outcome::Deny, 5));
    }
}
