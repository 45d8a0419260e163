//! Finds where a policy and the traffic miss each other: rules that never fired, and tools with no rule.

use std::collections::HashSet;

use serde::Serialize;
use toolrail_engine::matching::ToolNames;

use super::description::{Description, Entry, Rule};
use super::report::{PolicyRule, Report};
use super::tally::Tally;

pub struct Coverage {
    policy: Description,
    fired: HashSet<PolicyRule>,
}

#[derive(Serialize)]
pub struct Gaps<'p> {
    digest: &'p str,
    mode: &'p str,
    rule_count: usize,
    unfired: Vec<UnfiredRule>,
    /// The tools that were called or offered, and that no entry has a rule for.
    unruled: Vec<&'p str>,
}

#[derive(Serialize)]
struct UnfiredRule {
    #[serde(flatten)]
    rule: PolicyRule,
    /// How many calls its entry applied to.
    calls: u64,
}

impl Entry {
    fn has_rules(&self) -> bool {
        !self.rules.is_empty() || self.memory.is_some() || !self.labels.is_empty()
    }
}

impl Coverage {
    pub fn new(policy: Description) -> Self {
        Self { policy, fired: HashSet::new() }
    }

    /// The names of the policy's entries, apart from globs.
    pub fn named_tools(&self) -> impl Iterator<Item = &str> {
        self.policy.tools.iter().map(|entry| entry.tool.as_str()).filter(|name| !ToolNames::is_glob(name))
    }

    pub fn add(&mut self, report: &Report) {
        self.fired.extend(report.fired.iter().cloned());
    }

    pub fn gaps<'p>(&'p self, tally: &'p Tally) -> Gaps<'p> {
        let entries = &self.policy.tools;
        let names = ToolNames::new(entries.iter().map(|entry| entry.tool.as_str()));
        let mut calls_by_entry = vec![0; entries.len()];
        let mut unruled = Vec::new();
        for (name, tool) in &tally.tools {
            if name.is_empty() || (tool.calls == 0 && !tool.is_offered) {
                continue;
            }
            let matching = names.matching(name, tool.bare_name.as_ref().unwrap_or(name));
            if !matching.iter().any(|&index| entries[index].has_rules()) {
                unruled.push(name.as_str());
            }
            for index in matching {
                calls_by_entry[index] += tool.calls;
            }
        }

        let mut unfired = Vec::new();
        for (entry, calls) in entries.iter().zip(calls_by_entry) {
            for Rule { path, rule } in &entry.rules {
                let number = entry.when.as_ref().map(|_| entry.entry);
                let rule = PolicyRule {
                    tool: entry.tool.clone(),
                    path: path.clone(),
                    rule: rule.clone(),
                    entry: number,
                };
                if !self.fired.contains(&rule) {
                    unfired.push(UnfiredRule { rule, calls });
                }
            }
        }
        let rule_count = entries.iter().map(|entry| entry.rules.len()).sum();
        Gaps { digest: &self.policy.digest, mode: &self.policy.mode, rule_count, unfired, unruled }
    }
}
