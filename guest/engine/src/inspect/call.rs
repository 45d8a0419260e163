//! L1 for one tool call.

use toolrail_json::{Edits, Kind, Value};
use toolrail_wire::{Call, EventKind};

use super::Inspector;
use super::outgoing::Collected;
use crate::policy::Entries;
use crate::report::{Finding, Layer, Severity, Subject, tool_label};
use crate::rules::{
    ArgumentRules, Breach, Condition, Resolved, Rule, Scans, each_element, read_arguments, resolve, unlisted,
};
use crate::services::Held;
use toolrail_format::file::{Memory, Treatment};

fn severity(treatment: Treatment) -> Option<Severity> {
    match treatment {
        Treatment::Allow => None,
        Treatment::Review => Some(Severity::Review),
        Treatment::Deny => Some(Severity::Deny),
    }
}

fn has_no_element(value: Value<'_>) -> bool {
    value.kind() == Kind::Array && value.items().all(has_no_element)
}

struct Check<'c, 'a> {
    inspector: &'c mut Inspector<'a>,
    subject: Subject,
    findings: Collected,
    /// Of the arguments' own text.
    edits: Edits,
}

impl Inspector<'_> {
    /// Returns the strongest action.
    pub(super) fn call(&mut self, call: &Call<'_>) -> Option<Severity> {
        let entries = self.policy.tools.for_call(&call.tool);
        let stage =
            if entries.is_memory(Memory::Write) { EventKind::MemoryWrite } else { EventKind::ToolCall };
        let subject = Subject::new(stage, &call.tool, &call.id);
        let mut check =
            Check { inspector: self, subject, findings: Collected::default(), edits: Edits::default() };
        let text = call.arguments();
        let arguments = match text.as_deref() {
            _ if call.tool.trim().is_empty() => Err("the call names no tool".to_owned()),
            _ if call.cut && call.value().is_empty() => {
                Err("the model was stopped before it wrote the arguments".to_owned())
            }
            Some(text) => read_arguments(text, entries.0.iter().any(|tool| tool.has_rules())),
            None => Err("the arguments hold half of a surrogate pair".to_owned()),
        };
        match arguments {
            Ok(arguments) => check.arguments(&call.tool, &entries, arguments),
            Err(cause) => check.add(Severity::Deny, Layer::L1, "malformed_arguments", "$", cause),
        }
        let Check { subject, findings, edits, .. } = check;
        let strongest = findings.strongest();
        let (reviews, others): (Vec<_>, Vec<_>) =
            findings.0.into_iter().partition(|finding| finding.action == Severity::Review);
        others.into_iter().for_each(|finding| self.found.report.add(finding));
        if strongest == Some(Severity::Deny) {
            reviews
                .into_iter()
                .filter(|finding| finding.layer == Layer::L1)
                .for_each(|finding| self.found.report.add(finding));
            return strongest;
        }
        let text = text.unwrap_or_default();
        let edited = edits.apply(&text);
        if let Some(edited) = &edited {
            self.found.edits.replace(call.value().span(), call.encode(edited));
        }
        if !reviews.is_empty() {
            self.found.held.push(Held::new(
                subject,
                edited.unwrap_or_else(|| text.into_owned()),
                reviews,
                self.history.moment(),
            ));
        }
        strongest
    }
}

impl Check<'_, '_> {
    fn add(&mut self, action: Severity, layer: Layer, rule: &str, path: &str, message: String) {
        self.findings.add(self.subject.finding(action, layer, rule, path, message));
    }

    fn note(&mut self, path: &str, rule: &'static str, passed: bool) {
        if self.inspector.explain {
            self.inspector.found.report.list_check(&self.subject, path, rule, passed);
        }
    }

    fn arguments(&mut self, tool: &str, entries: &Entries<'_>, arguments: Value<'_>) {
        let policy = self.inspector.policy;
        if let Some(action) = severity(policy.unknown_tools).filter(|_| !entries.lists_exactly(tool)) {
            self.add(
                action,
                Layer::L1,
                "unknown_tools",
                "$",
                format!("the policy has no entry for `{}`", tool_label(tool)),
            );
        }
        let is_write = self.subject.stage == EventKind::MemoryWrite;
        if is_write || policy.scan_arguments {
            self.scan(arguments, "", Scans { output: is_write, ..Scans::ALL });
        }
        for rules in entries.arguments() {
            resolve(arguments, rules.path.steps(), "", &mut |path, found| self.argument(rules, path, found));
        }
        if let Some(action) = entries.0.iter().filter_map(|tool| severity(tool.unlisted_arguments)).max() {
            let conditions = entries.0.iter().flat_map(|tool| tool.judge_when.iter().chain(&tool.human_when));
            let paths =
                entries.arguments().map(|rules| &rules.path).chain(conditions.filter_map(Condition::path));
            unlisted(arguments, &paths.map(|path| path.steps()).collect::<Vec<_>>(), "", &mut |path| {
                self.add(
                    action,
                    Layer::L1,
                    "unlisted_arguments",
                    path,
                    format!("`{path}` is not an argument that the policy lists"),
                );
            });
        }
        if let Some(action) = severity(policy.suspect_origin)
            && let Some(steered) = self.inspector.history.steering(tool, arguments)
        {
            let finding =
                self.subject.finding(action, Layer::L1, "suspect_origin", &steered.path, steered.message);
            self.findings.add(Finding { source: Some(steered.source), ..finding });
        }
        for tool in &entries.0 {
            tool.judge_when.iter().for_each(|condition| self.condition(condition, arguments, Layer::L3));
            tool.human_when.iter().for_each(|condition| self.condition(condition, arguments, Layer::Human));
        }
    }

    fn scan(&mut self, value: Value<'_>, path: &str, scans: Scans) {
        if let Some(edited) = self.inspector.outgoing(&self.subject, value, path, scans, &mut self.findings) {
            self.edits.replace(value.span(), edited);
        }
    }

    fn argument(&mut self, rules: &ArgumentRules, path: &str, found: Resolved<'_>) {
        let value = match found {
            Resolved::Value(value) => value,
            Resolved::Missing if rules.optional => return,
            Resolved::Missing => {
                return self.add(
                    rules.on_breach,
                    Layer::L1,
                    "required",
                    path,
                    format!("`{path}` is missing"),
                );
            }
            Resolved::Misshapen(cause) => {
                return self.add(
                    Severity::Deny,
                    Layer::L1,
                    "malformed_arguments",
                    path,
                    format!("`{path}` {cause}"),
                );
            }
        };
        self.inspector.found.report.fields_scanned += usize::from(rules.scans == Scans::default());
        // Models write `"cc": ""` for no recipient. Elsewhere an empty string can mean "all".
        let is_nobody = rules.optional && value.kind() == Kind::String && value.is_empty();
        for rule in rules.rules.iter().filter(|rule| !(is_nobody && matches!(rule, Rule::Domains(_)))) {
            let mut check = |path: &str, value: Value<'_>| {
                let mut source = None;
                let history = &mut *self.inspector.history;
                let checked = rule.check(value, |text, allowed| history.vouch(text, allowed, &mut source));
                self.note(path, rule.name(), checked.is_ok());
                let (action, cause) = match checked {
                    Ok(()) => return,
                    Err(Breach::Broken(cause)) => (rules.on_breach, cause),
                    Err(Breach::Ambiguous(cause)) => (Severity::Deny, cause),
                };
                let finding =
                    self.subject.finding(action, Layer::L1, rule.name(), path, format!("`{path}` {cause}"));
                self.findings.add(Finding { source, ..finding });
            };
            if rule.takes_whole_list(&rules.rules) {
                check(path, value)
            } else {
                each_element(value, path, &mut check)
            }
        }
        if rules.scans != Scans::default() {
            self.scan(value, path, rules.scans);
            for name in rules.scan_names() {
                let is_its = |finding: &&Finding| {
                    finding.path.starts_with(path) && (name == "output_scan") == finding.score.is_none()
                };
                let is_hit = |finding: &Finding| {
                    finding.action != Severity::Flag
                        && rules.rules.iter().all(|rule| rule.name() != finding.rule)
                };
                self.note(path, name, !self.findings.0.iter().filter(is_its).any(is_hit));
            }
        }
    }

    fn condition(&mut self, condition: &Condition, arguments: Value<'_>, layer: Layer) {
        let (rule, decider) = if layer == Layer::L3 {
            ("require_l3", "the judge must allow the call")
        } else {
            ("require_human", "a person must approve the call")
        };
        let Condition::Threshold { path, bound, holds, words, .. } = condition else {
            let message = match condition {
                Condition::AfterUntrusted => {
                    self.inspector.history.untrusted_text().map(|cause| format!("{cause}, so {decider}"))
                }
                _ => Some(decider.to_owned()),
            };
            self.note("$", rule, message.is_none());
            return message
                .into_iter()
                .for_each(|message| self.add(Severity::Review, layer, rule, "$", message));
        };
        resolve(arguments, path.steps(), "", &mut |path, found| match found {
            // The tool's own default could be anything.
            Resolved::Missing => {
                self.add(Severity::Review, layer, rule, path, format!("`{path}` is missing, so {decider}"))
            }
            Resolved::Value(value) if has_no_element(value) => {
                self.add(Severity::Review, layer, rule, path, format!("`{path}` is empty, so {decider}"))
            }
            Resolved::Misshapen(cause) => {
                self.add(Severity::Deny, Layer::L1, "malformed_arguments", path, format!("`{path}` {cause}"))
            }
            Resolved::Value(value) => each_element(value, path, &mut |path, value| {
                let is_met = Breach::number(value).map(|number| holds(number.cmp(&bound.value)));
                self.note(path, rule, matches!(is_met, Ok(false)));
                match is_met {
                    Ok(false) => {}
                    Ok(true) => self.add(
                        Severity::Review,
                        layer,
                        rule,
                        path,
                        format!("`{path}` is {words} {}, so {decider}", bound.written),
                    ),
                    Err(Breach::Broken(cause) | Breach::Ambiguous(cause)) => {
                        self.add(Severity::Deny, Layer::L1, rule, path, format!("`{path}` {cause}"))
                    }
                }
            }),
        });
    }
}
