//! What the page reads of the guard's report.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use crate::locate::finding::{Finding, Level};

/// One value for each [`Level`].
#[derive(Debug, Default, Serialize)]
pub struct ByLevel<T>([T; 6]);

impl<T> ByLevel<T> {
    pub fn at(&mut self, level: Level) -> &mut T {
        &mut self.0[level as usize]
    }
}

/// A rule of a tool entry, named as the policy writes it.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PolicyRule {
    pub tool: String,
    pub path: String,
    pub rule: String,
    /// The number of its entry, if that has a condition.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub entry: Option<usize>,
}

#[derive(Debug, Deserialize)]
pub struct ConditionResult {
    pub entry: usize,
    pub applies: bool,
    pub doubt: Option<String>,
}

#[derive(Debug, Deserialize)]
pub struct LimitUse {
    pub entry: usize,
    pub limit: String,
    pub percent: u32,
    pub passed: bool,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Report {
    outcome: Level,
    /// They are sorted with the strongest first.
    pub findings: Vec<Finding>,
    pub fired: Vec<PolicyRule>,
    pub conditions: Vec<ConditionResult>,
    pub limits: Vec<LimitUse>,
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
