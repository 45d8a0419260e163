//! Where a policy and the traffic miss each other: rules that never fired, and tools with no rule.

use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use super::report::{Finding, Report};
use super::tally::Tally;

/// Findings of a call that are about its form or its history, and come from no scan.
const CALL_CHECKS: [&str; 6] = [
    "malformed_arguments",
    "placeholder",
    "required",
    "suspect_origin",
    "unknown_tools",
    "unlisted_arguments",
];

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Coverage {
    digest: String,
    mode: String,
    tools: Vec<Entry>,
}

#[derive(Debug, Deserialize)]
struct Entry {
    tool: String,
    memory: Option<String>,
    rules: Vec<Rule>,
}

#[derive(Debug, Deserialize)]
struct Rule {
    /// Empty for a rule on the whole call.
    path: String,
    rule: String,
    #[serde(skip)]
    has_fired: bool,
}

#[derive(Serialize)]
pub struct Gaps<'p> {
    digest: &'p str,
    mode: &'p str,
    rule_count: usize,
    unfired: Vec<Unfired<'p>>,
    unruled: Vec<&'p str>,
}

#[derive(Serialize)]
struct Unfired<'p> {
    tool: &'p str,
    path: &'p str,
    rule: &'p str,
    calls: u64,
}

impl Coverage {
    pub fn new(description: &str) -> Self {
        serde_json::from_str(description).unwrap_or_default()
    }

    pub fn named_tools(&self) -> impl Iterator<Item = &str> {
        self.tools.iter().map(|entry| entry.tool.as_str()).filter(|name| !name.contains(['*', '?']))
    }

    pub fn add(&mut self, report: &Report) {
        for finding in report.findings.iter().filter(|finding| finding.at.is_outgoing()) {
            let is_of_argument_rule = self.rules_of(&finding.at.tool).any(|rule| rule.rule == finding.rule);
            let is_of_scan = !is_of_argument_rule && !CALL_CHECKS.contains(&finding.rule.as_str());
            for rule in self.rules_of(&finding.at.tool) {
                rule.has_fired |= rule.explains(finding, is_of_scan);
            }
        }
        // Once a judge or a person has decided, the report no longer says which condition asked them.
        for decision in &report.decisions {
            let name = if decision.layer == "l3" { "require_l3" } else { "require_human" };
            self.rules_of(&decision.tool).for_each(|rule| rule.has_fired |= rule.rule == name);
        }
    }

    fn rules_of(&mut self, tool: &str) -> impl Iterator<Item = &mut Rule> {
        // A finding doesn't say whether its tool has a namespace. If it has none, such a rule gave no finding.
        let names = [loose(tool), loose(tool.rsplit("__").next().unwrap_or(tool))];
        self.tools.iter_mut().filter(move |entry| entry.covers(&names)).flat_map(|entry| &mut entry.rules)
    }

    pub fn gaps<'p>(&'p self, tally: &'p Tally) -> Gaps<'p> {
        let seen =
            tally.tools.iter().filter(|(name, tool)| !name.is_empty() && (tool.calls > 0 || tool.is_offered));
        let seen: Vec<_> = seen
            .map(|(name, tool)| {
                (name.as_str(), [loose(name), loose(tool.bare_name.as_ref().unwrap_or(name))], tool.calls)
            })
            .collect();
        let unfired = self.tools.iter().flat_map(|entry| {
            let calls = seen.iter().filter(|(_, name, _)| entry.covers(name)).map(|(.., calls)| calls).sum();
            let rules = entry.rules.iter().filter(|rule| !rule.has_fired);
            rules.map(move |Rule { path, rule, .. }| Unfired { tool: &entry.tool, path, rule, calls })
        });
        let ruling = self.tools.iter().filter(|entry| !entry.rules.is_empty() || entry.memory.is_some());
        let unruled = seen.iter().filter(|(_, name, _)| !ruling.clone().any(|entry| entry.covers(name)));
        Gaps {
            digest: &self.digest,
            mode: &self.mode,
            rule_count: self.tools.iter().map(|entry| entry.rules.len()).sum(),
            unfired: unfired.collect(),
            unruled: unruled.map(|(name, ..)| *name).collect(),
        }
    }
}

impl Entry {
    /// As the engine finds a call's entries. `names` are the tool's whole name and its bare one, both [`loose`].
    fn covers(&self, names: &[String; 2]) -> bool {
        names.iter().any(|name| {
            let repaired = name.strip_prefix("functions.").or_else(|| name.strip_prefix("default_api."));
            matches(&self.tool, name) || repaired.is_some_and(|name| matches(&self.tool, name))
        })
    }
}

impl Rule {
    /// A scan's finding is named after what it found, and only the input rails give a score.
    fn explains(&self, finding: &Finding, is_of_scan: bool) -> bool {
        let is_this_rule = match (self.rule.as_str(), finding.layer.as_str()) {
            ("output_scan", "l1") => is_of_scan && finding.score.is_none(),
            ("l1_scan" | "input_scan", "l1") => is_of_scan && finding.score.is_some(),
            ("input_scan", "l2") => finding.rule != "model_armor_error",
            (name, _) => name == finding.rule,
        };
        let path = finding.at.path.as_str();
        let mut parents = path.match_indices(['.', '[']).filter_map(|(end, _)| path.get(..end)).chain([path]);
        is_this_rule && parents.any(|path| matches(if self.path.is_empty() { "$" } else { &self.path }, path))
    }
}

fn loose(name: &str) -> String {
    name.trim().to_lowercase()
}

fn matches(glob: &str, text: &str) -> bool {
    WildMatch::new_case_insensitive(glob).matches(text)
}
