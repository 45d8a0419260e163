//! What the page reads of the guard's report.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};
use toolrail_wire::EventKind;

/// Outcomes and actions on one scale, weakest first. `LEVELS` in text.js has the same order.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Allow,
    Flag,
    Redact,
    Review,
    Deny,
    #[default]
    Error,
}

/// One value for each [`Level`].
#[derive(Debug, Default, Serialize)]
pub struct ByLevel<T>([T; 6]);

impl<T> ByLevel<T> {
    pub fn at(&mut self, level: Level) -> &mut T {
        &mut self.0[level as usize]
    }
}

/// A field of a call, a result or a description.
#[derive(Debug, Deserialize)]
pub struct Location {
    pub stage: EventKind,
    #[serde(default)]
    pub tool: String,
    #[serde(default)]
    pub call_id: String,
    #[serde(default)]
    pub path: String,
}

#[derive(Debug, Deserialize)]
pub struct Finding {
    #[serde(flatten)]
    pub at: Location,
    pub action: Level,
    pub layer: String,
    pub rule: String,
    pub message: String,
    pub score: Option<f64>,
    pub source: Option<Location>,
    pub reason: Option<String>,
}

/// A rule of a tool entry, named as the policy writes it.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PolicyRule {
    pub tool: String,
    pub path: String,
    pub rule: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Report {
    outcome: Level,
    /// They are sorted with the strongest first.
    pub findings: Vec<Finding>,
    pub fired: Vec<PolicyRule>,
    pub omitted: usize,
    pub error: Option<String>,
}

impl Report {
    /// A report that can't be read counts as an error.
    pub fn read(json: &str) -> Self {
        let mut report: Self = serde_json::from_str(json).unwrap_or_else(|cause| Self {
            error: Some(format!("the report can't be read: {cause}")),
            ..Self::default()
        });
        report.findings.sort_by_key(|finding| Reverse(finding.action));
        report
    }

    /// The outcome, or `Flag` for an allowed record that has findings.
    pub fn level(&self) -> Level {
        self.findings.first().map_or(self.outcome, |strongest| strongest.action.max(self.outcome))
    }
}
