//! Applies a tool's rules to each value that their paths lead to.
//!
//! A model that wants to get past a rule can leave the argument out, send an empty list, or nest it another way.
//! None of these is a pass.

use std::cmp::Ordering;

use toolrail_format::file::OnBreach;
use toolrail_json::{Edits, Json, Kind, Value};
use toolrail_messages::{Message, calls, shell, values};
use toolrail_scan::fields::{PathPattern, Step, printable_key};

use super::copies::{around_recipients, is_copy};
use super::resolve::{Resolved, below, each_element, resolve, unlisted};
use super::shell::{SHELL, check_script};
use super::value::{Breach, Leeway, check_value, number};
use crate::checks::finding::{CallFindings, Finding, Layer, Severity};
use crate::checks::origin::Origins;
use crate::checks::outgoing::OutgoingScan;
use crate::checks::report::{PolicyRule, Report};
use crate::checks::scan::Scanner;
use crate::checks::when::{Doubts, WHEN};
use crate::facts::{History, Subject, read_command, read_patch};
use crate::policy::rules::{ArgumentRules, Condition, Rule, Scans, ShellRules, Threshold};
use crate::policy::{Entries, Tool};

fn has_no_element(value: Value<'_>) -> bool {
    value.kind() == Kind::Array && value.items().all(has_no_element)
}

/// Models write `"cc": ""` for no recipient.
fn is_blank(value: Value<'_>) -> bool {
    value.kind() == Kind::String && value.text().trim().is_empty()
}

/// Of an argument's several names, one is enough. With none there, the first is reported.
fn is_left_to_another_name(rules: &ArgumentRules, arguments: Value<'_>) -> bool {
    let is_there = |path: &PathPattern| {
        let mut is_there = false;
        resolve(arguments, path.steps(), "", &mut |_, found| is_there |= matches!(found, Resolved::Value(_)));
        is_there
    };
    let is_first = rules.all_names.first().is_none_or(|first| first.steps() == rules.path.steps());
    // In a list of objects, one element with the name must not speak for another without it.
    !is_there(&rules.path) && (!is_first || rules.all_names.iter().any(is_there))
}

type Advice<'a> = Option<&'a dyn Fn(Message) -> Message>;

/// Who a condition sends a call to.
#[derive(Clone, Copy)]
struct Reviewer {
    layer: Layer,
    rule: &'static str,
    must: fn() -> Message,
}

const JUDGE: Reviewer = Reviewer { layer: Layer::L3, rule: "require_l3", must: calls::needs_judge };
const PERSON: Reviewer = Reviewer { layer: Layer::Human, rule: "require_human", must: calls::needs_person };

/// Collects the findings for one call.
pub(crate) struct ArgumentCheck<'c, 'a> {
    scanner: &'c mut Scanner<'a>,
    subject: &'c Subject,
    entries: &'c Entries,
    history: &'c History,
    doubts: &'c Doubts,
    /// The entry that is being applied, and the path of its rule as the policy writes it.
    current: Option<(&'c Tool, &'c str)>,
    pub(in crate::checks) origins: &'c mut Origins,
    pub(in crate::checks) findings: CallFindings,
    /// What was looked at, apart from the findings.
    pub report: Report,
    /// Of the arguments' own text.
    pub edits: Edits,
}

impl<'c, 'a> ArgumentCheck<'c, 'a> {
    pub(in crate::checks) fn new(
        scanner: &'c mut Scanner<'a>,
        subject: &'c Subject,
        (entries, doubts): (&'c Entries, &'c Doubts),
        history: &'c History,
        origins: &'c mut Origins,
    ) -> Self {
        let (findings, report, edits) = Default::default();
        Self { scanner, subject, entries, history, doubts, current: None, origins, findings, report, edits }
    }

    pub fn add_all(&mut self, findings: impl IntoIterator<Item = Finding>) {
        for finding in findings {
            self.findings.add(match self.current {
                Some((tool, _)) => self.doubts.wording(tool).apply(finding),
                None => finding,
            });
        }
    }

    fn leeway(&self, path: &PathPattern) -> Leeway {
        let Some((tool, _)) = self.current else { return Leeway::default() };
        let beside = self.entries.beside(tool);
        Leeway { has_min: beside.has_min(path), is_decimal: beside.is_decimal(path) }
    }

    /// `scan` is that of `value`.
    pub(in crate::checks) fn add_scan(&mut self, scan: OutgoingScan, value: Value<'_>) {
        self.add_all(scan.findings.into_vec());
        self.report.merge(scan.report);
        if let Some(edited) = scan.edited {
            self.edits.replace(value.span(), Json::from_raw(edited));
        }
    }

    fn add(&mut self, action: Severity, rule: &str, path: &str, cause: Message) {
        self.add_all([Finding::new(self.subject, action, rule, path, values::at(path, cause))]);
    }

    fn explain(&mut self, path: &str, rule: &'static str, passed: bool) {
        if self.scanner.explain {
            self.report.list_check(self.subject, path, rule, passed);
        }
    }

    fn note_fired(&mut self, rule: &'static str) {
        self.report.fired.extend(self.current.map(|(tool, path)| PolicyRule::new(tool, path, rule)));
    }

    /// For an entry that itself denies a call, or asks for a review.
    fn apply_action(&mut self, tool: &'c Tool) {
        let Some(action) = tool.action else { return };
        self.current = Some((tool, ""));
        let message = match (action, &tool.when) {
            (OnBreach::Deny, Some(_)) => calls::denied_here(),
            (OnBreach::Deny, None) => calls::always_denied(),
            (OnBreach::Review, Some(_)) => calls::reviewed_here(),
            (OnBreach::Review, None) => calls::always_reviewed(),
        };
        self.add_all([Finding::new(self.subject, action.into(), WHEN, "", message)]);
        self.note_fired(WHEN);
    }

    pub fn apply_rules(&mut self, arguments: Value<'_>) {
        for tool in self.entries.iter() {
            self.apply_action(tool);
            for rules in tool.arguments.iter() {
                self.current = Some((tool, &rules.name));
                resolve(arguments, rules.path.steps(), "", &mut |path, found| {
                    if matches!(found, Resolved::Missing)
                        && !rules.optional
                        && is_left_to_another_name(rules, arguments)
                    {
                        return;
                    }
                    if let Some(value) = self.present(rules, path, found) {
                        self.check_argument(rules, path, value);
                        if let Some(shell) = &rules.shell {
                            self.check_command(shell, path, value, arguments);
                        }
                    }
                });
                if rules.rules.iter().any(Rule::limits_recipients) {
                    self.check_copies(rules, arguments);
                }
            }
        }
        self.current = None;
    }

    pub fn find_unlisted(&mut self, arguments: Value<'_>) {
        let entries = self.entries;
        let strictest =
            entries.iter().filter(|tool| tool.when.is_none()).map(|tool| tool.unlisted_arguments).max();
        for tool in entries.iter().filter(|tool| Some(tool.unlisted_arguments) >= strictest) {
            let Some(action) = Severity::of(tool.unlisted_arguments) else { continue };
            self.current = Some((tool, ""));
            unlisted(arguments, &entries.beside(tool).listed_paths(), "", &mut |path| {
                self.add(action, "unlisted_arguments", path, values::unlisted());
            });
        }
        self.current = None;
    }

    /// The value that a path led to. If there is none, that is a finding, unless the argument is optional.
    fn present<'v>(&mut self, rules: &ArgumentRules, path: &str, found: Resolved<'v>) -> Option<Value<'v>> {
        match found {
            Resolved::Value(value) if rules.needs_an_element() && has_no_element(value) => {
                self.add(rules.on_breach.into(), "required", path, values::empty_list());
            }
            Resolved::Value(value) => return Some(value),
            Resolved::Missing if rules.optional => {}
            Resolved::Missing => self.add(rules.on_breach.into(), "required", path, values::missing()),
            Resolved::Misshapen(cause) => self.add(Severity::Deny, "malformed_arguments", path, cause),
        }
        None
    }

    fn check_argument(&mut self, rules: &ArgumentRules, path: &str, value: Value<'_>) {
        let has_path_rule = rules.rules.iter().any(Rule::is_for_paths);
        let patched = if has_path_rule { read_patch(&self.subject.tool, &value.text()) } else { Vec::new() };
        for rule in rules.rules.iter() {
            // Under any other rule, an empty string can mean "all".
            if rules.optional && is_blank(value) && matches!(rule, Rule::Domains(_)) {
                continue;
            }
            if rule.takes_whole_list(&rules.rules) {
                self.apply(rules, rule, path, value, None);
            } else if rule.is_for_paths() && !patched.is_empty() {
                for file in &patched {
                    self.apply(rules, rule, path, Json::of(&file.path).value(), Some(&values::in_patch));
                }
            } else {
                each_element(value, path, &mut |path, element| self.apply(rules, rule, path, element, None));
            }
        }
        if rules.scans == Scans::default() {
            self.report.fields_scanned += 1;
            return;
        }
        let scan = OutgoingScan::new(self.scanner, self.subject, value, path, rules.scans, None);
        for name in rules.scan_names() {
            // Only the input rails give a score.
            let is_from_this_scan = |finding: &Finding| finding.score.is_none() == (name == "output_scan");
            let has_failed = scan
                .findings
                .iter()
                .any(|finding| is_from_this_scan(finding) && finding.action != Severity::Flag);
            self.explain(path, name, !has_failed);
            if scan.findings.iter().any(is_from_this_scan) {
                self.note_fired(name);
            }
        }
        self.add_scan(scan, value);
    }

    fn check_command(&mut self, rules: &ShellRules, path: &str, command: Value<'_>, arguments: Value<'_>) {
        let Some(script) = read_command(command, arguments) else {
            self.note_fired(SHELL);
            return self.add(Severity::Deny, SHELL, path, shell::not_a_command());
        };
        let breaches = check_script(rules, &script, &self.scanner.context.machine);
        self.explain(path, SHELL, breaches.is_empty());
        if !breaches.is_empty() {
            self.note_fired(SHELL);
        }
        for breach in breaches {
            self.add(breach.action, breach.rule, path, breach.cause);
        }
    }

    /// `advice` adds to the message of a finding.
    fn apply(
        &mut self,
        rules: &ArgumentRules,
        rule: &Rule,
        path: &str,
        value: Value<'_>,
        advice: Advice<'_>,
    ) {
        let is_numeric = matches!(rule, Rule::Min(_) | Rule::Max(_) | Rule::OneOf(_));
        let leeway = if is_numeric { self.leeway(&rules.path) } else { Leeway::default() };
        let machine = &self.scanner.context.machine;
        let checked = check_value(rule, value, leeway, machine, &mut |text, allowed| {
            self.origins.vouch(self.history, text, allowed)
        });
        self.explain(path, rule.name(), checked.is_ok());
        let (action, cause, source) = match checked {
            Ok(()) => return,
            Err(Breach::Broken(cause)) => (rules.on_breach.into(), cause, None),
            Err(Breach::WrongOrigin(wrong)) => (rules.on_breach.into(), wrong.cause, wrong.source),
            Err(Breach::Ambiguous(cause)) => (Severity::Deny, cause, None),
        };
        let mut finding = Finding::new(self.subject, action, rule.name(), path, values::at(path, cause));
        if let Some(advice) = advice {
            finding.message = advice(finding.message);
        }
        self.add_all([Finding { source, ..finding }]);
        self.note_fired(rule.name());
    }

    /// Applies a recipient's rules to each `cc` and `bcc` beside it that has no rule of its own.
    fn check_copies(&mut self, rules: &ArgumentRules, arguments: Value<'_>) {
        for (before, after) in around_recipients(rules.path.steps()) {
            resolve(arguments, before, "", &mut |path, found| {
                let Resolved::Value(mails) = found else { return };
                each_element(mails, path, &mut |path, mail| {
                    self.check_copies_in(rules, before, after, path, mail);
                    // Some tools keep the copies one level down, among their `headers` or `options`.
                    for (key, inner) in mail.members().filter(|(_, inner)| inner.kind() == Kind::Object) {
                        let parent = [before, &[Step::Key(key.text().into())]].concat();
                        self.check_copies_in(
                            rules,
                            &parent,
                            after,
                            &below(path, printable_key(&key.text())),
                            inner,
                        );
                    }
                });
            });
        }
    }

    /// `parent` leads to `object`, and `steps` lead from a recipient to its address.
    fn check_copies_in(
        &mut self,
        rules: &ArgumentRules,
        parent: &[Step],
        steps: &[Step],
        path: &str,
        object: Value<'_>,
    ) {
        for (key, copy) in object.members() {
            let key = key.text();
            let has_rules = |(tool, _)| self.entries.beside(tool).has_rules_for(parent, &key);
            if is_copy(&key) && !self.current.is_some_and(has_rules) {
                self.check_copy(rules, steps, &below(path, printable_key(&key)), copy);
            }
        }
    }

    fn check_copy(&mut self, rules: &ArgumentRules, steps: &[Step], path: &str, copy: Value<'_>) {
        let advice = |finding| values::shares_rule(finding, &rules.name);
        each_element(copy, path, &mut |path, recipient| {
            if recipient.is_null() || recipient.kind() == Kind::Bool || is_blank(recipient) {
                return;
            }
            resolve(recipient, steps, path, &mut |path, found| {
                let Some(value) = self.present(rules, path, found) else { return };
                for rule in rules.rules.iter().filter(|rule| rule.limits_recipients()) {
                    each_element(value, path, &mut |path, element| {
                        self.apply(rules, rule, path, element, Some(&advice))
                    });
                }
            });
        });
    }

    pub fn apply_conditions(&mut self, arguments: Value<'_>) {
        for tool in self.entries.iter() {
            for (conditions, reviewer) in [(&tool.judge_when, JUDGE), (&tool.human_when, PERSON)] {
                for condition in conditions {
                    self.current = Some((tool, condition.argument()));
                    self.apply_condition(condition, reviewer, arguments);
                }
            }
        }
        self.current = None;
    }

    fn apply_condition(&mut self, condition: &Condition, reviewer: Reviewer, arguments: Value<'_>) {
        match condition {
            Condition::Always => {
                self.explain("", reviewer.rule, false);
                self.ask(reviewer, "", None);
            }
            Condition::AfterUntrusted => {
                let cause = self.history.outside_text();
                self.explain("", reviewer.rule, cause.is_none());
                if cause.is_some() {
                    self.ask(reviewer, "", cause);
                }
            }
            Condition::Threshold(threshold) => self.apply_threshold(threshold, reviewer, arguments),
        }
    }

    fn apply_threshold(&mut self, threshold: &Threshold, reviewer: Reviewer, arguments: Value<'_>) {
        let mut has_found_any = false;
        resolve(arguments, threshold.path.steps(), "", &mut |path, found| {
            has_found_any = true;
            match found {
                // The tool's own default could be anything.
                Resolved::Missing => self.ask(reviewer, path, Some(values::at(path, values::missing()))),
                Resolved::Value(value) if has_no_element(value) => {
                    self.ask(reviewer, path, Some(values::at(path, values::empty())))
                }
                Resolved::Misshapen(cause) => self.add(Severity::Deny, "malformed_arguments", path, cause),
                Resolved::Value(value) => {
                    each_element(value, path, &mut |path, value| {
                        self.compare(threshold, reviewer, path, value)
                    });
                }
            }
        });
        if !has_found_any {
            self.ask(reviewer, &threshold.name, Some(values::at(&threshold.name, values::names_no_value())));
        }
    }

    fn compare(&mut self, threshold: &Threshold, reviewer: Reviewer, path: &str, value: Value<'_>) {
        let Threshold { bound, is_met, words, .. } = threshold;
        let leeway = self.leeway(&threshold.path);
        let mut number = match number(value, leeway.is_decimal) {
            Ok(number) => number,
            Err(cause) => {
                self.explain(path, reviewer.rule, false);
                self.note_fired(reviewer.rule);
                return self.add(Severity::Deny, reviewer.rule, path, cause);
            }
        };
        // A large negative amount is as large as a positive one, unless the policy has a floor for it.
        let is_ceiling = is_met(Ordering::Greater) && bound.value.is_positive();
        let drops_sign = is_ceiling && number.is_negative() && !leeway.has_min;
        if drops_sign {
            number = number.abs();
        }
        let needs_review = is_met(number.cmp(&bound.value));
        self.explain(path, reviewer.rule, !needs_review);
        if needs_review {
            let compared = words(&bound.written);
            let compared = if drops_sign { values::without_sign(compared) } else { compared };
            self.ask(reviewer, path, Some(values::at(path, compared)));
        }
    }

    /// `cause` starts the finding's message.
    fn ask(&mut self, reviewer: Reviewer, path: &str, cause: Option<Message>) {
        let message = match cause {
            Some(cause) => calls::because(cause, (reviewer.must)()),
            None => (reviewer.must)(),
        };
        let finding = Finding::new(self.subject, Severity::Review, reviewer.rule, path, message);
        self.add_all([finding.in_layer(reviewer.layer)]);
        self.note_fired(reviewer.rule);
    }
}

#[cfg(test)]
mod tests {
    use toolrail_wire::EventKind;

    use super::*;
    use crate::checks::ScanCache;
    use crate::policy::Policy;

    fn broken_rules(rules: &str, arguments: &str) -> Vec<String> {
        let policy = Policy::for_test(&format!("[{{tool: send, policy: {rules}}}]"));
        let mut scanner = Scanner {
            policy: &policy,
            context: &Default::default(),
            cache: &mut ScanCache::default(),
            explain: false,
        };
        let (subject, entries) =
            (Subject::new(EventKind::ToolCall, "send", ""), policy.tools.for_call("send", "send"));
        let (history, mut origins) = (History::default(), Origins::default());
        let doubts = Doubts::default();
        let mut check =
            ArgumentCheck::new(&mut scanner, &subject, (&entries, &doubts), &history, &mut origins);
        check.apply_rules(toolrail_json::parse(arguments).unwrap());
        check.apply_conditions(toolrail_json::parse(arguments).unwrap());
        check.findings.iter().map(|finding| format!("{} {}", finding.rule, finding.path)).collect()
    }

    #[test]
    fn leaving_a_value_out_is_no_pass() {
        for arguments in ["{}", r#"{"n": null}"#, r#"{"n": [[]]}"#] {
            assert_eq!(broken_rules("{n: {max: 5}}", arguments), ["required n"]);
            assert_eq!(broken_rules("{require_human: {n_gt: 5}}", arguments), ["require_human n"]);
        }
    }

    #[test]
    fn a_copy_has_the_rule_of_its_recipient() {
        let arguments = r#"{"to": "ann@example.com", "bcc": "eve@other.example"}"#;
        assert_eq!(
            broken_rules("{to: {domain_allowlist: example.com}}", arguments),
            ["domain_allowlist bcc"]
        );
    }
}
