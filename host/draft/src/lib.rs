//! Drafts a policy from tool schemas and recorded traffic.
//!
//! Data flows one way. `traffic` and `schema` read records into `evidence`, `rules` and `entry` turn that into
//! proposals, and `render` writes them as YAML. Addresses, lists and origins are read with the engine's own
//! code, so that a drafted rule accepts the traffic that it was drafted from.

mod daily;
mod effect;
mod entry;
mod evidence;
mod names;
mod proposal;
mod provenance;
mod render;
mod rules;
mod schema;
mod traffic;
mod words;
mod yaml;

use std::collections::{BTreeMap, HashSet};

use toolrail_recordings::{Body, Caller};

/// A hijacked model can make up any number of names.
const MAX_TOOLS: usize = 5000;

/// What has been learned from the records so far.
#[derive(Debug, Default)]
pub struct Draft {
    tools: BTreeMap<String, evidence::Tool>,
    /// The hash of each call so far, held ones too, since clients resend their history.
    seen_calls: HashSet<u64>,
    /// The hash of each definition so far, since every request repeats them.
    seen_definitions: HashSet<u64>,
    held_calls: usize,
    unread_records: usize,
}

/// Why there is nothing to draft from.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum EmptyDraft {
    #[error("there is nothing to draft from: expected tool definitions or tool calls")]
    NoTools,
    #[error("there is nothing to draft from: the default policy holds every call")]
    EveryCallHeld,
}

impl Draft {
    /// `report` is the record's report under the default policy.
    pub fn learn(&mut self, body: &Body, caller: &Caller, report: &str) {
        let was_read = traffic::learn(self, body, caller, report);
        if !was_read {
            self.unread_records += 1;
        }
    }

    /// The policy, as commented YAML.
    pub fn render(&self) -> Result<String, EmptyDraft> {
        if !self.tools.is_empty() {
            Ok(render::policy(self))
        } else if self.held_calls == 0 {
            Err(EmptyDraft::NoTools)
        } else {
            Err(EmptyDraft::EveryCallHeld)
        }
    }

    /// The evidence on a tool. Returns `None` if the name is blank, or there is no room for another.
    fn tool(&mut self, name: &str) -> Option<&mut evidence::Tool> {
        let has_room = self.tools.len() < MAX_TOOLS || self.tools.contains_key(name);
        if !has_room || name.trim().is_empty() {
            return None;
        }
        Some(self.tools.entry(name.to_owned()).or_default())
    }
}
