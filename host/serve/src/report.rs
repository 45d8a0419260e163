//! The parts of a report that the commands read.

use std::io::{self, Write};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::terminal::{DIM, label, plain};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    #[value(skip)]
    Allow,
    Redact,
    Review,
    Deny,
    Error,
}

impl Outcome {
    pub const ALL: [Self; 5] = [Self::Allow, Self::Redact, Self::Review, Self::Deny, Self::Error];

    pub fn name(self) -> &'static str {
        ["allow", "redact", "review", "deny", "error"][self as usize]
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Finding {
    pub stage: String,
    pub action: String,
    pub rule: String,
    pub tool: String,
    pub call_id: String,
    pub path: String,
    pub message: String,
    pub score: Option<f64>,
}

#[derive(Debug, Deserialize)]
pub struct Report {
    pub outcome: Outcome,
    pub fields_scanned: usize,
    pub findings: Vec<Finding>,
    pub error: Option<String>,
}

impl Report {
    pub fn parse(json: &str) -> Result<Self> {
        serde_json::from_str(json).context("the component wrote an unreadable report")
    }
}

impl Finding {
    pub fn write(&self, indent: &str, out: &mut impl Write) -> io::Result<()> {
        let place = [self.stage.replace('_', " "), plain(&self.tool)].join(" ");
        let call =
            if self.call_id.is_empty() { String::new() } else { format!(", call {}", plain(&self.call_id)) };
        let score = self.score.map_or(String::new(), |score| format!(", score {score:.2}"));
        let (rule, message) = (plain(&self.rule), plain(&self.message));
        writeln!(
            out,
            "{indent}{} {}: {message} {DIM}({rule}{score}{call}){DIM:#}",
            label(&self.action),
            place.trim_end()
        )
    }
}
