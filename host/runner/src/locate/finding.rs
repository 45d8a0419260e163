//! A report's finding, with all that it says of where it is.

use serde::{Deserialize, Serialize};
use toolrail_wire::EventKind;

/// Outcomes and actions on one scale, weakest first. `LEVELS` in text.js has the same order.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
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
    /// Where a sentence stands in the field's text, in bytes.
    pub span: Option<[usize; 2]>,
}

impl Location {
    /// Whether both are in the same call, result or description.
    pub fn has_subject_of(&self, other: &Self) -> bool {
        self.stage == other.stage && self.tool == other.tool && self.call_id == other.call_id
    }

    pub fn has_field_of(&self, other: &Self) -> bool {
        self.has_subject_of(other) && self.path == other.path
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
pub struct Finding {
    #[serde(flatten)]
    pub at: Location,
    pub action: Level,
    #[serde(default)]
    pub layer: String,
    pub rule: String,
    #[serde(default)]
    pub message: String,
    pub message_zh: Option<String>,
    /// The number of its entry, if that has a condition or a message.
    pub entry: Option<usize>,
    pub score: Option<f64>,
    pub source: Option<Location>,
    pub reason: Option<String>,
    pub effects: Option<Vec<String>>,
}

impl Finding {
    /// Whether the input rails made it. No other finding has a score.
    pub fn is_of_scan(&self) -> bool {
        self.score.is_some()
    }

    pub fn is_of_reply(&self) -> bool {
        self.at.stage == EventKind::AssistantMessage
    }

    /// Whether an argument is missing or misshapen. Its rules as a whole cause that, and no single one.
    pub fn is_about_presence(&self) -> bool {
        self.rule == "required" || self.rule == "malformed_arguments"
    }

    pub fn is_suspect_origin(&self) -> bool {
        self.rule == "suspect_origin" && !self.is_of_scan()
    }
}
