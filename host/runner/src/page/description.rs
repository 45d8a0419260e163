//! What the page reads of the guard's description of its policy.

use serde::Deserialize;
use toolrail::Guard;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Description {
    pub digest: String,
    pub mode: String,
    pub tools: Vec<Entry>,
}

impl Description {
    pub fn of(guard: &Guard) -> Self {
        Self::deserialize(guard.description()).unwrap_or_default()
    }
}

#[derive(Debug, Deserialize)]
pub struct Entry {
    pub tool: String,
    /// Its number. An entry that lists several tools is here once for each.
    pub entry: usize,
    pub when: Option<String>,
    #[serde(default)]
    pub labels: Vec<String>,
    pub memory: Option<String>,
    pub rules: Vec<Rule>,
}

#[derive(Debug, Deserialize)]
pub struct Rule {
    /// It is empty for a rule on the whole call.
    pub path: String,
    pub rule: String,
}
