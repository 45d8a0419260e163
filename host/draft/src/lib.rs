//! Drafts a policy from tool schemas and recorded traffic.
//!
//! Data flows one way: records, evidence, proposals, YAML.

mod evidence;
mod names;
mod proposal;
mod provenance;
mod render;
mod rules;
mod schema;
mod traffic;
mod yaml;

use std::collections::{BTreeMap, HashSet};

use toolrail_recordings::Body;

/// A hijacked model can make up names without end.
const MAX_TOOLS: usize = 5000;

#[derive(Debug, Default)]
pub struct Draft {
    tools: BTreeMap<String, evidence::Tool>,
    /// Fingerprints of the calls met so far, held ones too: clients resend their history.
    calls: HashSet<u64>,
    /// Fingerprints of the definitions met so far: every request repeats them.
    definitions: HashSet<u64>,
    held_calls: usize,
    unread_records: usize,
}

impl Draft {
    /// `report` is the record's report under the default policy.
    pub fn learn(&mut self, body: &Body, report: &str) {
        if traffic::learn(self, body, report).is_err() {
            self.unread_records += 1;
        }
    }

    /// The policy, as commented YAML. An error if nothing was learned.
    pub fn render(&self) -> Result<String, String> {
        match (self.tools.is_empty(), self.held_calls) {
            (false, _) => Ok(render::policy(self)),
            (true, 0) => {
                Err("there is nothing to draft from: expected tool definitions or tool calls".to_owned())
            }
            (true, _) => {
                Err("there is nothing to draft from: the default policy holds every call".to_owned())
            }
        }
    }

    fn tool(&mut self, name: &str) -> Option<&mut evidence::Tool> {
        let has_room = self.tools.len() < MAX_TOOLS || self.tools.contains_key(name);
        (has_room && !name.trim().is_empty()).then(|| self.tools.entry(name.to_owned()).or_default())
    }
}
