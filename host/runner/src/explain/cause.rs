//! Finds the keys of a policy that a finding comes from. A report names rules and paths, and no lines.

use std::collections::HashSet;

use serde::Serialize;
use serde_json::Value;
use toolrail::{Guard, Policy};
use toolrail_engine::matching::ToolNames;
use toolrail_wire::EventKind;

use super::outline::{Outline, QuotedLine, below, split};
use super::trial::as_json;
use crate::locate::finding::{Finding, Level, PolicyRule};

/// Where several entries could have made a finding, this many are named.
const MAX_CAUSES: usize = 3;

/// What a setting is where the policy leaves it out.
const DEFAULTS: [(&str, &str); 9] = [
    ("/on_injection", "on_injection: redact"),
    ("/suspect_origin", "suspect_origin: review"),
    ("/own_files", "own_files: deny"),
    ("/hidden_calls", "hidden_calls: review"),
    ("/reply_links", "reply_links: redact"),
    ("/input_rails/flag_at", "input_rails: {flag_at: 0.5}"),
    ("/input_rails/redact_at", "input_rails: {redact_at: 0.8}"),
    ("/output_rails/pii", "output_rails: {pii: [tw_id, card, us_ssn, secret]}"),
    ("/output_rails/action", "output_rails: {action: deny}"),
];

/// What a page shows of one cause.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Quote {
    Lines(Vec<QuotedLine>),
    Default(&'static str),
}

/// A policy as it is written. Causes are JSON pointers into it.
pub struct PolicyMap {
    json: Value,
    outline: Outline,
    /// The guard's description of each tool that an entry names, and the matcher of those names.
    tools: Vec<Value>,
    names: ToolNames,
}

impl PolicyMap {
    /// `guard` is `policy`, loaded.
    pub fn new(policy: &Policy, guard: &Guard) -> Self {
        let text = policy.text().trim_start_matches('\u{feff}');
        let tools = guard.description()["tools"].as_array().cloned().unwrap_or_default();
        let names = ToolNames::new(tools.iter().map(|tool| tool["tool"].as_str().unwrap_or_default()));
        Self { json: as_json(text).unwrap_or_default(), outline: Outline::new(text), tools, names }
    }

    /// It is null where the policy has no such key.
    pub fn get(&self, pointer: &str) -> &Value {
        self.json.pointer(pointer).unwrap_or(&Value::Null)
    }

    pub fn line_of(&self, pointer: &str) -> Option<usize> {
        self.outline.line_of(pointer)
    }

    pub fn quotes(&self, causes: &[String]) -> Vec<Quote> {
        let quote = |cause: &String| match self.outline.quote(cause) {
            lines if !lines.is_empty() => Some(Quote::Lines(lines)),
            _ => DEFAULTS.iter().find(|(pointer, _)| pointer == cause).map(|(_, text)| Quote::Default(text)),
        };
        // Entries that share their rules through an alias have the same lines.
        let mut seen = HashSet::new();
        let is_new = |cause: &&String| self.line_of(cause).is_none_or(|line| seen.insert(line));
        causes.iter().filter(is_new).filter_map(quote).collect()
    }

    /// The key of a rule that the guard's description lists under the entry of this number.
    pub fn key_of_rule(&self, entry: usize, path: &str, rule: &str) -> Option<String> {
        let pointer = below("/tools", entry.checked_sub(1)?);
        match rule {
            "when" => Some(pointer),
            "limit" => {
                let described = self.tools.iter().find(|tool| tool["entry"] == entry)?;
                let mut limits = items(&described["rules"]).filter(|rule| rule["rule"] == "limit");
                Some(below(&below(&pointer, "limits"), limits.position(|limit| limit["path"] == path)?))
            }
            "require_l3" | "require_human" => self.requirement(&pointer, rule, path),
            _ => {
                let mut arguments = self.arguments(&pointer);
                let (argument, _) = arguments.find(|(_, names)| names.contains(&path))?;
                Some(below(&argument, rule))
            }
        }
    }

    /// `fired` is that of the finding's report. There is no cause for what the guard always checks.
    pub fn causes(&self, finding: &Finding, fired: &[PolicyRule]) -> Vec<String> {
        let (entries, rule) = (self.entries(finding), finding.rule.as_str());
        let in_entries = |key: &str| self.written(entries.iter().map(|(_, entry)| below(entry, key)));
        let or_setting = |causes: Vec<String>, setting: &str| {
            if causes.is_empty() { vec![setting.to_owned()] } else { causes }
        };
        let fired_keys = |rule: &str| self.fired_keys(&entries, fired, rule);
        let mut causes = match rule {
            _ if rule.starts_with("model_armor") => vec!["/services/model_armor".to_owned()],
            _ if finding.is_of_scan() => self.of_scan(finding, &entries),
            "mask" | "stand_in" => or_setting(in_entries("mask"), "/mask"),
            "url_allowlist" if finding.is_of_reply() => vec!["/output_rails/url_allowlist".to_owned()],
            _ if finding.is_of_reply() => vec!["/reply_links".to_owned()],
            "unknown_tools" | "own_files" | "hidden_calls" => vec![below("", rule)],
            "suspect_origin" => or_setting(in_entries(rule), "/suspect_origin"),
            "unlisted_arguments" => in_entries(rule),
            "when" => {
                let has_action = |entry: &&String| !self.get(entry)["action"].is_null();
                entries.iter().map(|(_, entry)| entry).filter(has_action).cloned().collect()
            }
            "limit" => {
                let is_named = |limit: &&PolicyRule| finding.message.contains(&format!(" {}", limit.path));
                let named: Vec<_> = fired.iter().filter(is_named).cloned().collect();
                let named = self.fired_keys(&entries, &named, rule);
                prefer(if named.is_empty() { fired_keys(rule) } else { named }, |limit| {
                    self.acts_as(limit, finding)
                })
            }
            "require_l3" | "require_human" => {
                let path = finding.at.path.trim_start_matches('$');
                entries.iter().filter_map(|(_, entry)| self.requirement(entry, rule, path)).collect()
            }
            "judge" | "judge_error" => or_setting(fired_keys("require_l3"), "/services/judge"),
            "approval" | "approval_error" => or_setting(fired_keys("require_human"), "/services/approver"),
            "pin" | "placeholder" => Vec::new(),
            _ => self.of_argument(finding, &entries, fired),
        };
        causes.dedup();
        causes.truncate(MAX_CAUSES);
        causes
    }

    /// The number and the pointer of each entry that may have made the finding.
    fn entries(&self, finding: &Finding) -> Vec<(usize, String)> {
        let tool = finding.at.tool.as_str();
        let matching = self.names.matching(tool, tool.rsplit("__").next().unwrap_or(tool));
        let numbers = matching.into_iter().filter_map(|index| self.tools[index]["entry"].as_u64());
        let mut entries: Vec<_> =
            numbers.map(|number| (number as usize, below("/tools", number - 1))).collect();
        entries.dedup();
        // An entry with a condition or a message puts its number on whatever it stops.
        entries.retain(|(number, entry)| match finding.entry {
            Some(named) => named == *number,
            None if finding.action < Level::Review => true,
            None if finding.rule == "suspect_origin" || finding.rule == "limit" => true,
            None if finding.rule.starts_with("judge") || finding.rule.starts_with("approval") => true,
            None => self.get(entry)["when"].is_null() && self.get(entry)["message"].is_null(),
        });
        entries
    }

    /// Whether the rules at `pointer` have the finding's action. One that a review has settled is a flag.
    fn acts_as(&self, pointer: &str, finding: &Finding) -> bool {
        (self.get(pointer)["action"] == "review") == (finding.action != Level::Deny)
    }

    fn written(&self, pointers: impl Iterator<Item = String>) -> Vec<String> {
        pointers.filter(|pointer| !matches!(self.get(pointer), Value::Null | Value::Bool(false))).collect()
    }

    fn fired_keys(&self, entries: &[(usize, String)], fired: &[PolicyRule], rule: &str) -> Vec<String> {
        let mut keys = Vec::new();
        for fired in fired.iter().filter(|fired| fired.rule == rule) {
            for (number, entry) in entries {
                let has_condition = !self.get(entry)["when"].is_null();
                let names_tool = |tool: &Value| tool["entry"] == *number && tool["tool"] == fired.tool;
                if fired.entry == has_condition.then_some(*number) && self.tools.iter().any(names_tool) {
                    keys.extend(self.key_of_rule(*number, &fired.path, rule));
                }
            }
        }
        self.written(keys.into_iter())
    }

    /// An empty `path` means the whole call.
    fn requirement(&self, entry: &str, rule: &str, path: &str) -> Option<String> {
        let pointer = below(&below(entry, "policy"), rule);
        let Value::Object(conditions) = self.get(&pointer) else {
            return (path.is_empty() && self.get(&pointer) == true).then_some(pointer);
        };
        let is_meant = |key: &&String| match key.rsplit_once('_') {
            Some(("after", "untrusted")) | None => path.is_empty(),
            Some((name, _)) => !path.is_empty() && are_related(name, path),
        };
        Some(below(&pointer, conditions.keys().find(is_meant)?))
    }

    /// The pointer of each argument in an entry, with all its names.
    fn arguments(&self, entry: &str) -> impl Iterator<Item = (String, Vec<&str>)> {
        let policy = below(entry, "policy");
        let members = self.get(&policy).as_object().into_iter().flatten();
        members.filter(|(key, _)| !key.starts_with("require_")).map(move |(key, rules)| {
            let others = items(&rules["also"]).filter_map(Value::as_str);
            (below(&policy, key), [key.as_str()].into_iter().chain(others).map(str::trim).collect())
        })
    }

    /// The arguments whose rules reach the finding's field.
    fn arguments_at(&self, finding: &Finding, entries: &[(usize, String)]) -> Vec<String> {
        let arguments = entries.iter().flat_map(|(_, entry)| self.arguments(entry));
        let reaches = |names: &[&str]| names.iter().any(|name| are_related(name, &finding.at.path));
        arguments.filter(|(_, names)| reaches(names)).map(|(pointer, _)| pointer).collect()
    }

    fn of_scan(&self, finding: &Finding, entries: &[(usize, String)]) -> Vec<String> {
        let patterns = "/input_rails/patterns";
        let is_named = |pattern: &Value| pattern["name"].as_str().unwrap_or("own_pattern") == finding.rule;
        let own = items(self.get(patterns)).enumerate().filter(|(_, pattern)| is_named(pattern));
        let mut causes: Vec<_> = own.map(|(index, _)| below(patterns, index)).collect();
        if finding.action == Level::Flag && self.get("/on_injection") != "flag" {
            causes.push("/input_rails/flag_at".to_owned());
        } else if finding.rule == "classifier" {
            causes.push("/input_rails/redact_at".to_owned());
        }
        match finding.at.stage {
            EventKind::ToolCall | EventKind::MemoryWrite => {
                let arguments = self.arguments_at(finding, entries);
                let scans = arguments.iter().flat_map(|at| [below(at, "l1_scan"), below(at, "input_scan")]);
                let memory = entries.iter().map(|(_, entry)| below(entry, "memory"));
                causes.extend(self.written(scans.chain(memory).chain(["/scan_arguments".to_owned()])));
            }
            _ if finding.action == Level::Flag && self.get("/on_injection") != "flag" => {}
            _ => causes.push("/on_injection".to_owned()),
        }
        causes
    }

    fn of_argument(
        &self,
        finding: &Finding,
        entries: &[(usize, String)],
        fired: &[PolicyRule],
    ) -> Vec<String> {
        let (arguments, rule) = (self.arguments_at(finding, entries), finding.rule.as_str());
        let with_key = |key: &str| self.written(arguments.iter().map(|argument| below(argument, key)));
        if finding.is_about_presence() {
            let is_needed = |argument: &String| self.get(argument)["optional"] != true;
            return if finding.at.path == "$" { Vec::new() } else { prefer(arguments, is_needed) };
        }
        let of_shell: Vec<_> =
            with_key("shell").iter().flat_map(|shell| self.of_shell(shell, rule)).collect();
        // A `cc` breaks the rule of another argument, which only `fired` names.
        for causes in [of_shell, with_key(rule), self.fired_keys(entries, fired, rule)] {
            if !causes.is_empty() {
                let words = || finding.message.split([' ', ',', ';', '`']);
                let is_quoted = |cause: &String| {
                    words().any(|word| word == self.get(cause).to_string().trim_matches('"'))
                };
                let holder =
                    |cause: &str| if self.get(cause).is_object() { cause } else { split(cause).0 }.to_owned();
                return prefer(prefer(causes, is_quoted), |cause| self.acts_as(&holder(cause), finding));
            }
        }
        let memory = entries.iter().map(|(_, entry)| below(entry, "memory"));
        let mut causes = [with_key("output_scan"), self.written(memory)].concat();
        if !causes.is_empty() || finding.at.stage == EventKind::MemoryWrite {
            let setting = match rule {
                "url_allowlist" => rule,
                "url_disguised" | "url_smuggling" => "action",
                _ => "pii",
            };
            causes.push(below("/output_rails", setting));
        }
        causes
    }

    fn of_shell(&self, shell: &str, rule: &str) -> Vec<String> {
        if rule == "shell" {
            let otherwise = below(shell, "otherwise");
            return vec![if self.get(&otherwise).is_null() { shell.to_owned() } else { otherwise }];
        }
        let mut causes = Vec::new();
        for list in ["rules", "reads", "writes"].map(|key| below(shell, key)) {
            let is_meant =
                |item: &Value| item["name"] == rule || (item["name"].is_null() && !item[rule].is_null());
            let meant = items(self.get(&list)).enumerate().filter(|(_, item)| is_meant(item));
            causes.extend(meant.map(|(index, _)| below(&list, index)));
        }
        causes
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// Those that are likely, or all of them if none is.
fn prefer(mut causes: Vec<String>, is_likely: impl Fn(&String) -> bool) -> Vec<String> {
    if causes.iter().any(&is_likely) {
        causes.retain(is_likely);
    }
    causes
}

/// Whether a policy's path and a finding's name the same value, or one is inside the other.
fn are_related(written: &str, found: &str) -> bool {
    fn keys(path: &str) -> impl Iterator<Item = &str> {
        path.split('.').map(|step| step.split('[').next().unwrap_or(step).trim())
    }
    keys(written)
        .zip(keys(found))
        .all(|(one, other)| one == "*" || other == "*" || one.eq_ignore_ascii_case(other))
}
