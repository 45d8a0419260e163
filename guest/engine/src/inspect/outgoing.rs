//! The rails over text that leaves the agent: arguments and memory writes.

use std::collections::BTreeSet;

use toolrail_json::Value;
use toolrail_scan::fields::{FieldKind, printable_key, walk_json};
use toolrail_scan::output::redact;

use super::incoming::injection;
use super::{Hit, Inspector, shown_path};
use crate::report::{Finding, Layer, MAX_ENTRIES, Severity, Subject};
use crate::rules::Scans;
use crate::services::{MODEL_ARMOR, Opinion};
use toolrail_format::file::OnLeak;

/// The findings of one call or write. Two rules may scan the same field, which is one finding.
#[derive(Default)]
pub(super) struct Collected(pub Vec<Finding>);

impl Collected {
    pub fn add(&mut self, finding: Finding) {
        let is_same = |other: &Finding| {
            (&other.rule, &other.path, other.action) == (&finding.rule, &finding.path, finding.action)
        };
        let is_news = match self.0.len() < MAX_ENTRIES / 10 {
            true => !self.0.iter().any(is_same),
            // What the call waits for, and each reason that a judge or a person needs, must not be crowded out.
            false => self.0.iter().all(|other| {
                (other.action, other.layer, &other.rule) != (finding.action, finding.layer, &finding.rule)
            }),
        };
        self.0.extend(is_news.then_some(finding));
    }

    pub fn strongest(&self) -> Option<Severity> {
        self.0.iter().map(|finding| finding.action).max()
    }
}

impl Inspector<'_> {
    pub(super) fn memory_write(&mut self, subject: &Subject, content: Value<'_>) {
        let mut findings = Collected::default();
        if let Some(edited) = self.outgoing(subject, content, "", Scans::ALL, &mut findings) {
            self.found.edits.replace(content.span(), edited);
        }
        findings.0.into_iter().for_each(|finding| self.found.report.add(finding));
    }

    /// Returns the value with its leaks redacted, where the policy asks for that.
    pub(super) fn outgoing(
        &mut self,
        subject: &Subject,
        value: Value<'_>,
        path: &str,
        scans: Scans,
        findings: &mut Collected,
    ) -> Option<String> {
        let policy = self.policy;
        let rails = policy.input_rails.for_tool(&subject.tool);
        let mut reader = policy.output_rails.reader();
        let mut redacted_keys = BTreeSet::new();
        walk_json(value, path, &mut |field| {
            self.found.report.fields_scanned += usize::from(field.kind != FieldKind::Key);
            let mut is_injected = false;
            if scans.phrases {
                let found = rails.assess(&mut self.workspace.scanner, &field, false, scans.classifier);
                if (self.explain || policy.lists_fields) && field.kind != FieldKind::Key {
                    self.found.report.list_field(subject, shown_path(field.path), found.score);
                }
                is_injected = !found.remove.is_empty();
                if !found.rule.is_empty() {
                    let action = if is_injected { Severity::Deny } else { Severity::Flag };
                    let hit = Hit {
                        path: field.path.to_owned(),
                        rule: found.rule,
                        score: Some(found.score),
                        action,
                    };
                    findings.add(injection(subject, &hit));
                }
            }
            let leaks = if scans.output { reader.find_in(&field) } else { Vec::new() };
            let redacted = redact(field.text, &leaks);
            // Two keys that are redacted alike would leave the tool one of their values.
            let repeats_a_key = field.kind == FieldKind::Key
                && redacted.is_some()
                && !redacted_keys.insert((field.path.to_owned(), redacted.clone()));
            let can_redact = policy.on_leak == OnLeak::Redact && !repeats_a_key;
            let action = if can_redact { Severity::Redact } else { Severity::Deny };
            for leak in &leaks {
                let place =
                    if field.path.is_empty() { "the text".to_owned() } else { format!("`{}`", field.path) };
                findings.add(subject.finding(
                    action,
                    Layer::L1,
                    leak.rule,
                    shown_path(field.path),
                    format!("{place} holds {}", leak.what),
                ));
            }
            let is_clean = !is_injected && leaks.is_empty();
            match self
                .screening
                .as_deref_mut()
                .filter(|_| scans.remote && is_clean)
                .map(|armor| armor.opinion(&field, &mut self.workspace.screened))
            {
                Some(Opinion::Unscanned(cause)) => findings.add(self.unscreened(subject, field.path, &cause)),
                Some(Opinion::Matched(..)) => {
                    let (path, rule) = (field.path.to_owned(), MODEL_ARMOR.to_owned());
                    findings
                        .add(injection(subject, &Hit { path, rule, score: None, action: Severity::Deny }));
                }
                _ => {}
            }
            // Replacing a refused key keeps it out of the paths below it.
            redacted.or_else(|| {
                (is_injected && field.kind == FieldKind::Key).then(|| printable_key("").to_owned())
            })
        })
    }
}
