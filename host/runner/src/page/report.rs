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
        let [allow, flag, redact, review, deny, error] = &mut self.0;
        match level {
            Level::Allow => allow,
            Level::Flag => flag,
            Level::Redact => redact,
            Level::Review => review,
            Level::Deny => deny,
            Level::Error => error,
        }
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

#[derive(Debug, Deserialize)]
pub struct Decision {
    #[serde(default)]
    pub tool: String,
    pub layer: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Report {
    outcome: Level,
    /// The strongest first.
    pub findings: Vec<Finding>,
    pub decisions: Vec<Decision>,
    pub omitted: usize,
    pub error: Option<String>,
}

impl Report {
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

impl Location {
    pub fn is_outgoing(&self) -> bool {
        matches!(self.stage, EventKind::ToolCall | EventKind::MemoryWrite)
    }
}
