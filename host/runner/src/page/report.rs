//! What the page reads of the guard's report.

use serde::{Deserialize, Serialize};

use super::notes;
use crate::locate::finding::{Finding, Level, PolicyRule};

/// One value for each [`Level`].
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct ByLevel<T>(pub [T; 6]);

impl<T> ByLevel<T> {
    pub fn at(&mut self, level: Level) -> &mut T {
        &mut self.0[level as usize]
    }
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
    #[serde(default)]
    pub call_id: String,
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
        notes::sort(&mut report.findings);
        report
    }

    /// The outcome, or `Flag` for an allowed record that has findings.
    pub fn level(&self) -> Level {
        self.findings.first().map_or(self.outcome, |strongest| strongest.action.max(self.outcome))
    }
}
