//! Finds where a policy and the traffic miss each other: rules that never fired, and tools with no rule.

use std::collections::HashSet;

use serde::Serialize;
use toolrail::Guard;
use toolrail_engine::matching::ToolNames;

use super::description::{Description, Entry, Rule};
use crate::explain::PolicyMap;
use crate::locate::finding::{Finding, PolicyRule};

pub struct Coverage<'a> {
    policy: Description,
    map: &'a PolicyMap,
    /// Only rules that the policy has are kept, since a log may be of any policy.
    unfired: HashSet<PolicyRule>,
    /// The arguments that stopped a call by being missing or misshapen, which is the work of all their rules.
    enforced: HashSet<String>,
}

/// A tool that was called or offered.
pub struct UsedTool<'t> {
    pub name: &'t str,
    /// Its name with no namespace.
    pub bare_name: &'t str,
    pub calls: u64,
}

#[derive(Serialize)]
pub struct Gaps<'p> {
    digest: &'p str,
    mode: &'p str,
    rule_count: usize,
    pub unfired: Vec<UnfiredRule>,
    /// The tools that were called or offered, and that no entry has a rule for, with their calls.
    unruled: Vec<(&'p str, u64)>,
}

#[derive(Serialize)]
pub struct UnfiredRule {
    #[serde(flatten)]
    pub rule: PolicyRule,
    pub line: Option<usize>,
    /// How many calls its entry applied to.
    calls: u64,
}

impl Entry {
    fn has_rules(&self) -> bool {
        !self.rules.is_empty() || self.memory.is_some() || !self.labels.is_empty()
    }

    /// Its rules, named as a report's `fired` names them.
    fn named_rules(&self) -> impl Iterator<Item = PolicyRule> {
        self.rules.iter().map(|Rule { path, rule }| PolicyRule {
            tool: self.tool.clone(),
            path: path.clone(),
            rule: rule.clone(),
            entry: self.when.as_ref().map(|_| self.entry),
        })
    }
}

impl<'a> Coverage<'a> {
    pub fn new(guard: &Guard, map: &'a PolicyMap) -> Self {
        let policy = Description::of(guard);
        let unfired = policy.tools.iter().flat_map(Entry::named_rules).collect();
        Self { policy, map, unfired, enforced: HashSet::new() }
    }

    /// The names of the policy's entries, apart from globs.
    pub fn named_tools(&self) -> impl Iterator<Item = &str> {
        self.policy.tools.iter().map(|entry| entry.tool.as_str()).filter(|name| !ToolNames::is_glob(name))
    }

    /// Takes the members of one report.
    pub fn add(&mut self, findings: &[Finding], fired: &[PolicyRule]) {
        for rule in fired {
            self.unfired.remove(rule);
        }
        for finding in findings.iter().filter(|finding| finding.is_about_presence()) {
            self.enforced.extend(self.map.causes(finding, fired));
        }
    }

    pub fn gaps<'p>(&'p self, used: impl Iterator<Item = UsedTool<'p>>) -> Gaps<'p> {
        let entries = &self.policy.tools;
        let names = ToolNames::new(entries.iter().map(|entry| entry.tool.as_str()));
        let mut calls_by_entry = vec![0; entries.len()];
        let mut unruled = Vec::new();
        for tool in used.filter(|tool| !tool.name.is_empty()) {
            let matching = names.matching(tool.name, tool.bare_name);
            if !matching.iter().any(|&index| entries[index].has_rules()) {
                unruled.push((tool.name, tool.calls));
            }
            for index in matching {
                calls_by_entry[index] += tool.calls;
            }
        }

        let mut unfired = Vec::new();
        for (entry, calls) in entries.iter().zip(calls_by_entry) {
            for rule in entry.named_rules().filter(|rule| self.unfired.contains(rule)) {
                let key = self.map.key_of_rule(entry.entry, &rule.path, &rule.rule).unwrap_or_default();
                if !key.rsplit_once('/').is_some_and(|(argument, _)| self.enforced.contains(argument)) {
                    unfired.push(UnfiredRule { rule, line: self.map.line_of(&key), calls });
                }
            }
        }
        let rule_count = entries.iter().map(|entry| entry.rules.len()).sum();
        Gaps { digest: &self.policy.digest, mode: &self.policy.mode, rule_count, unfired, unruled }
    }
}
