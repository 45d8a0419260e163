//! L1 for one tool call.

use toolrail_json::{Edits, Value};
use toolrail_wire::{Call, EventKind};

use super::Inspector;
use super::outgoing::Collected;
use crate::policy::{Entries, PLACEHOLDER_RULE};
use crate::report::{Finding, Layer, Severity, Subject, tool_label};
use crate::rules::{Condition, Scans, read_arguments, unlisted};
use crate::services::Held;
use toolrail_format::file::{Memory, Treatment};

fn severity(treatment: Treatment) -> Option<Severity> {
    match treatment {
        Treatment::Allow => None,
        Treatment::Review => Some(Severity::Review),
        Treatment::Deny => Some(Severity::Deny),
    }
}

pub(super) struct Check<'c, 'a> {
    pub inspector: &'c mut Inspector<'a>,
    pub entries: &'c Entries<'a>,
    pub subject: Subject,
    pub findings: Collected,
    /// Of the arguments' own text.
    edits: Edits,
}

impl Inspector<'_> {
    /// Returns the strongest action.
    pub(super) fn call(&mut self, call: &Call<'_>) -> Option<Severity> {
        let entries = self.policy.tools.for_call(&call.tool, &call.bare_name);
        let stage =
            if entries.is_memory(Memory::Write) { EventKind::MemoryWrite } else { EventKind::ToolCall };
        let subject = Subject::new(stage, &call.tool, &call.id);
        let mut check = Check {
            inspector: self,
            entries: &entries,
            subject,
            findings: Collected::default(),
            edits: Edits::default(),
        };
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
            Ok(arguments) => check.arguments(call, arguments),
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
    pub fn add(&mut self, action: Severity, layer: Layer, rule: &str, path: &str, message: String) {
        self.findings.add(self.subject.finding(action, layer, rule, path, message));
    }

    pub fn note(&mut self, path: &str, rule: &'static str, passed: bool) {
        if self.inspector.explain {
            self.inspector.found.report.list_check(&self.subject, path, rule, passed);
        }
    }

    fn arguments(&mut self, call: &Call<'_>, arguments: Value<'_>) {
        let (policy, entries, tool) = (self.inspector.policy, self.entries, &*call.tool);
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
            self.argument(rules, arguments);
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
        if let Some(path) = self.inspector.history.stored_placeholder(&call.bare_name, arguments)
            && !policy.input_rails.for_tool(tool).exempts(PLACEHOLDER_RULE, &path)
        {
            let message = format!(
                "`{path}` holds the placeholder for text that Toolrail removed, and storing it would destroy that \
                 text. Leave that part as it is, and change only the rest"
            );
            self.add(Severity::Deny, Layer::L1, PLACEHOLDER_RULE, &path, message);
        }
        if let Some(action) = severity(policy.suspect_origin)
            && let Some(steered) = self.inspector.history.steering(&call.bare_name, arguments)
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

    pub fn scan(&mut self, value: Value<'_>, path: &str, scans: Scans) {
        if let Some(edited) = self.inspector.outgoing(&self.subject, value, path, scans, &mut self.findings) {
            self.edits.replace(value.span(), edited);
        }
    }
}
