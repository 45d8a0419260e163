//! The rules and conditions that a policy gives to one argument of a call.

use std::cmp::Ordering;

use toolrail_json::{Kind, Value};
use toolrail_scan::fields::{Step, printable_key};

use super::call::Check;
use crate::report::{Finding, Layer, Severity};
use crate::rules::{
    ArgumentRules, Breach, Condition, Resolved, Rule, Scans, around_recipients, below, each_element, is_copy,
    resolve,
};

fn has_no_element(value: Value<'_>) -> bool {
    value.kind() == Kind::Array && value.items().all(has_no_element)
}

/// Models write `"cc": ""` for no recipient.
fn is_blank(value: Value<'_>) -> bool {
    value.kind() == Kind::String && value.text().trim().is_empty()
}

impl Check<'_, '_> {
    pub(super) fn argument(&mut self, rules: &ArgumentRules, arguments: Value<'_>) {
        resolve(arguments, rules.path.steps(), "", &mut |path, found| {
            let Some(value) = self.present(rules, path, found) else { return };
            self.inspector.found.report.fields_scanned += usize::from(rules.scans == Scans::default());
            for rule in &rules.rules {
                // Under any other rule, an empty string can mean "all".
                if rules.optional && is_blank(value) && matches!(rule, Rule::Domains(_)) {
                    continue;
                }
                if rule.takes_whole_list(&rules.rules) {
                    self.apply(rules, rule, path, value, "");
                } else {
                    each_element(value, path, &mut |path, element| {
                        self.apply(rules, rule, path, element, "")
                    });
                }
            }
            self.scans(rules, path, value);
        });
        if rules.rules.iter().any(Rule::limits_recipients) {
            self.copies(rules, arguments);
        }
    }

    /// The value that a path led to. If there is none, that is a finding, unless the argument is optional.
    fn present<'v>(&mut self, rules: &ArgumentRules, path: &str, found: Resolved<'v>) -> Option<Value<'v>> {
        let cause = match found {
            Resolved::Value(value) if rules.needs_an_element() && has_no_element(value) => "is an empty list",
            Resolved::Value(value) => return Some(value),
            Resolved::Missing if rules.optional => return None,
            Resolved::Missing => "is missing",
            Resolved::Misshapen(cause) => {
                self.add(Severity::Deny, Layer::L1, "malformed_arguments", path, format!("`{path}` {cause}"));
                return None;
            }
        };
        self.add(rules.on_breach, Layer::L1, "required", path, format!("`{path}` {cause}"));
        None
    }

    /// `advice` is added to the message of a finding.
    fn apply(&mut self, rules: &ArgumentRules, rule: &Rule, path: &str, value: Value<'_>, advice: &str) {
        let mut source = None;
        let history = &mut *self.inspector.history;
        let checked = rule
            .check(value, |text, allowed| history.vouch(text, allowed, &mut source))
            .and_then(|()| self.check_sign(rules, rule, value));
        self.note(path, rule.name(), checked.is_ok());
        let (action, cause) = match checked {
            Ok(()) => return,
            Err(Breach::Broken(cause)) => (rules.on_breach, cause),
            Err(Breach::Ambiguous(cause)) => (Severity::Deny, cause),
        };
        let finding =
            self.subject.finding(action, Layer::L1, rule.name(), path, format!("`{path}` {cause}{advice}"));
        self.findings.add(Finding { source, ..finding });
    }

    /// A negative amount is under every ceiling, and moves the money the other way.
    fn check_sign(&self, rules: &ArgumentRules, rule: &Rule, value: Value<'_>) -> Result<(), Breach> {
        let Rule::Max(limit) = rule else { return Ok(()) };
        if Breach::number(value)?.is_negative()
            && limit.value.is_positive()
            && !self.entries.has_min(&rules.path)
        {
            return Err(Breach::Broken(
                "is negative; to allow that, give it a `min` beside its `max`".to_owned(),
            ));
        }
        Ok(())
    }

    fn scans(&mut self, rules: &ArgumentRules, path: &str, value: Value<'_>) {
        if rules.scans == Scans::default() {
            return;
        }
        self.scan(value, path, rules.scans);
        for name in rules.scan_names() {
            let is_its = |finding: &&Finding| {
                finding.path.starts_with(path) && (name == "output_scan") == finding.score.is_none()
            };
            let is_hit = |finding: &Finding| {
                finding.action != Severity::Flag && rules.rules.iter().all(|rule| rule.name() != finding.rule)
            };
            self.note(path, name, !self.findings.0.iter().filter(is_its).any(is_hit));
        }
    }

    /// Applies a recipient's rules to each `cc` and `bcc` beside it that has no rule of its own.
    fn copies(&mut self, rules: &ArgumentRules, arguments: Value<'_>) {
        for (before, after) in around_recipients(rules.path.steps()) {
            resolve(arguments, before, "", &mut |path, found| {
                let Resolved::Value(mails) = found else { return };
                each_element(mails, path, &mut |path, mail| {
                    self.copies_in(rules, before, after, path, mail);
                    // Some tools keep the copies one level down, among their `headers` or `options`.
                    for (key, inner) in mail.members().filter(|(_, inner)| inner.kind() == Kind::Object) {
                        let parent = [before, &[Step::Key(key.text().into())]].concat();
                        self.copies_in(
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
    fn copies_in(
        &mut self,
        rules: &ArgumentRules,
        parent: &[Step],
        steps: &[Step],
        path: &str,
        object: Value<'_>,
    ) {
        for (key, copy) in object.members() {
            let key = key.text();
            if is_copy(&key) && !self.entries.has_rules_for(parent, &key) {
                self.copy(rules, steps, &below(path, printable_key(&key)), copy);
            }
        }
    }

    fn copy(&mut self, rules: &ArgumentRules, steps: &[Step], path: &str, copy: Value<'_>) {
        let advice = format!("; it shares the rule of `{}` unless it has one of its own", rules.name);
        each_element(copy, path, &mut |path, recipient| {
            if recipient.is_null() || recipient.kind() == Kind::Bool || is_blank(recipient) {
                return;
            }
            resolve(recipient, steps, path, &mut |path, found| {
                let Some(value) = self.present(rules, path, found) else { return };
                for rule in rules.rules.iter().filter(|rule| rule.limits_recipients()) {
                    each_element(value, path, &mut |path, element| {
                        self.apply(rules, rule, path, element, &advice)
                    });
                }
            });
        });
    }

    pub(super) fn condition(&mut self, condition: &Condition, arguments: Value<'_>, layer: Layer) {
        let (rule, decider) = if layer == Layer::L3 {
            ("require_l3", "the judge must allow the call")
        } else {
            ("require_human", "a person must approve the call")
        };
        let ask = |check: &mut Self, path: &str, cause: &str| {
            check.add(Severity::Review, layer, rule, path, format!("{cause}{decider}"));
        };
        let Condition::Threshold { name, path, bound, holds, words } = condition else {
            let cause = match condition {
                Condition::AfterUntrusted => {
                    self.inspector.history.untrusted_text().map(|cause| cause + ", so ")
                }
                _ => Some(String::new()),
            };
            self.note("$", rule, cause.is_none());
            if let Some(cause) = cause {
                ask(self, "$", &cause);
            }
            return;
        };
        // A large negative amount is as large as a positive one, unless the policy has a floor for it.
        let compares_size =
            holds(Ordering::Greater) && bound.value.is_positive() && !self.entries.has_min(path);
        let mut has_found_any = false;
        resolve(arguments, path.steps(), "", &mut |path, found| {
            has_found_any = true;
            match found {
                // The tool's own default could be anything.
                Resolved::Missing => ask(self, path, &format!("`{path}` is missing, so ")),
                Resolved::Value(value) if has_no_element(value) => {
                    ask(self, path, &format!("`{path}` is empty, so "))
                }
                Resolved::Misshapen(cause) => {
                    self.add(
                        Severity::Deny,
                        Layer::L1,
                        "malformed_arguments",
                        path,
                        format!("`{path}` {cause}"),
                    );
                }
                Resolved::Value(value) => {
                    each_element(value, path, &mut |path, value| match Breach::number(value) {
                        Ok(number) => {
                            let sign =
                                if compares_size && number.is_negative() { "without its sign " } else { "" };
                            let is_met =
                                holds(if compares_size { number.abs() } else { number }.cmp(&bound.value));
                            self.note(path, rule, !is_met);
                            if is_met {
                                ask(self, path, &format!("`{path}` {sign}is {words} {}, so ", bound.written));
                            }
                        }
                        Err(Breach::Broken(cause) | Breach::Ambiguous(cause)) => {
                            self.note(path, rule, false);
                            self.add(Severity::Deny, Layer::L1, rule, path, format!("`{path}` {cause}"));
                        }
                    })
                }
            }
        });
        if !has_found_any {
            ask(self, name, &format!("`{name}` names no value, so "));
        }
    }
}
