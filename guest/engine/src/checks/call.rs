//! The verdict of the exact rules on one tool call.
//!
//! A call is where a hijacked model does harm. It goes out only if every entry of the policy that names its tool
//! lets it, and the arguments that were checked are the ones that the tool gets.

use std::ops::Range;

use toolrail_json::{Json, Value};
use toolrail_scan::fields::printable_key;
use toolrail_wire::{ArgumentForm, Call, EventKind};

use super::arguments::{ArgumentCheck, MalformedArguments, accept_arguments, read_arguments};
use super::charges::{self, Charge, ChargedCall};
use super::finding::{Finding, Layer, Severity};
use super::mask::Restoration;
use super::memory::{self, Written};
use super::origin::{Origins, SUSPECT_ORIGIN, is_exposed};
use super::outgoing::OutgoingScan;
use super::own_files::{self, OWN_FILES};
use super::report::Report;
use super::scan::Scanner;
use super::screening::Screening;
use super::when::{Conditions, Doubts};
use crate::facts::effects::{Action, ToolFacts};
use crate::facts::{Context, Excerpt, History, Masks, Subject, tool_label};
use crate::policy::rules::Scans;
use crate::policy::{Entries, PLACEHOLDER_RULE, Policy, Quorum};

const HIDDEN_CALLS: &str = "hidden_calls";

/// A call whose arguments have been read and scanned. The rest of its check needs the history.
pub(super) struct ScannedCall {
    subject: Subject,
    tool: String,
    bare_name: String,
    entries: Entries,
    arguments: Result<Excerpt, MalformedArguments>,
    /// They are not as the model wrote them, since masked values were put back.
    is_restored: bool,
    /// Where the arguments stand in the body, and how they are written there. A call inside code has no such place.
    span: Option<Range<usize>>,
    form: ArgumentForm,
    /// It is code, and the calls that it makes can't be read.
    pub hides_calls: bool,
    scan: OutgoingScan,
}

/// A call that no rule denies, and that may not go until a judge or a person decides.
#[derive(Debug, Clone)]
pub(crate) struct HeldCall {
    /// Among the calls of its body.
    pub position: usize,
    pub subject: Subject,
    /// As JSON text, after any redaction.
    pub arguments: String,
    /// The reviews that are still open.
    pub reviews: Vec<Finding>,
    /// How many prompts came before it. In a replay, later ones are in the history too.
    pub prompt_count: usize,
    /// For the person who decides: what the judge said, and how much of a limit is used.
    pub remarks: Vec<String>,
    /// A judge or a person has refused it.
    pub is_denied: bool,
    /// The user has said yes to a notice that showed it.
    pub is_confirmed: bool,
    pub quorum: Quorum,
}

pub(super) struct CallVerdict {
    pub report: Report,
    pub is_denied: bool,
    /// A span of the body, and what to write there.
    pub edit: Option<(Range<usize>, Json)>,
    pub held: Option<HeldCall>,
    pub charged: Option<ChargedCall>,
}

/// What the checks of one body's calls share.
#[derive(Default)]
pub(super) struct Shared {
    pub origins: Origins,
    pub conditions: Conditions,
    /// How many calls have been checked.
    pub calls: usize,
}

impl ScannedCall {
    pub fn new(
        scanner: &mut Scanner<'_>,
        masks: &Masks,
        call: Call<'_>,
        screening: Option<&mut Screening>,
    ) -> Self {
        let policy = scanner.policy;
        let entries = policy.tools.for_call(&call.tool, &call.bare_name);
        let has_rules = entries.iter().any(|tool| tool.has_rules());
        let mut subject = Subject::new(EventKind::ToolCall, &call.tool, &call.id);
        let mut arguments = read_arguments(&call, has_rules);
        let restoration = match &arguments {
            Ok(arguments) if policy.masking.is_some() => {
                Restoration::of(masks, &subject, &call.bare_name, arguments.value())
            }
            _ => Restoration::default(),
        };
        let restored =
            arguments.as_ref().ok().and_then(|written| restoration.edits.apply(written.whole_text()));
        let is_restored = restored.is_some();
        if let Some(restored) = restored {
            arguments = accept_arguments(restored, has_rules);
        }
        let value = arguments.as_ref().map(Excerpt::value).unwrap_or_default();
        let written = match entries.writes_memory(&call.tool) {
            Some(is_write) => is_write.then_some(Written::Arguments),
            None => memory::written(&call.tool, value),
        };
        if written.is_some() {
            subject.stage = EventKind::MemoryWrite;
        }
        let scan_of = |value: Value<'_>, path: &str, scans| {
            OutgoingScan::new(scanner, &subject, value, path, scans, screening)
        };
        let mut scan = match written {
            _ if arguments.is_err() => OutgoingScan::default(),
            Some(Written::Arguments) => scan_of(value, "", Scans::ALL),
            Some(Written::Lines { key, text }) => {
                scan_of(Json::of(text).value(), printable_key(&key), Scans::ALL).without_edits()
            }
            None if policy.scan_arguments => scan_of(value, "", Scans { output: false, ..Scans::ALL }),
            None => OutgoingScan::default(),
        };
        restoration.findings.into_iter().for_each(|finding| scan.findings.add(finding));
        let (span, form) = (Some(call.value().span()), call.form());
        let (tool, bare_name) = (call.tool.into_owned(), call.bare_name.into_owned());
        Self {
            subject,
            tool,
            bare_name,
            entries,
            arguments,
            is_restored,
            span,
            form,
            hides_calls: false,
            scan,
        }
    }

    /// The code that it runs, where masked values were put back into that.
    pub fn restored_code(&self) -> Option<String> {
        let arguments = self.arguments.as_ref().ok().filter(|_| self.is_restored)?;
        Some(arguments.value().get("input").ok()?.text().into_owned())
    }

    /// For a call that was read from another's code.
    pub fn inside_code(self) -> Self {
        Self { span: None, ..self }
    }

    pub fn check(
        mut self,
        scanner: &mut Scanner<'_>,
        history: &History,
        shared: &mut Shared,
        screening: Option<&Screening>,
    ) -> CallVerdict {
        let (policy, context, position) = (scanner.policy, scanner.context, shared.calls);
        shared.calls += 1;
        let mut scan = std::mem::take(&mut self.scan);
        let arguments = match &self.arguments {
            Ok(arguments) => arguments,
            Err(cause) => {
                scan.report.add(Finding::new(
                    &self.subject,
                    Severity::Deny,
                    "malformed_arguments",
                    "",
                    cause.to_string(),
                ));
                return CallVerdict {
                    report: scan.report,
                    is_denied: true,
                    edit: None,
                    held: None,
                    charged: None,
                };
            }
        };
        if let Some(screening) = screening {
            scan.add_opinions(policy, &self.subject, screening);
        }
        let value = arguments.value();
        let call = (&self.subject, self.tool.as_str(), value);
        let doubts = shared.conditions.select(scanner, history, call, &mut self.entries, &mut scan.report);
        if scanner.lists_scores() {
            let effects = self.action(history, value).effects();
            scan.report.list_call(&self.subject, effects, self.entries.effects(&self.tool).replace_inferred);
        }
        let mut check = ArgumentCheck::new(
            scanner,
            &self.subject,
            (&self.entries, &doubts),
            history,
            &mut shared.origins,
        );
        check.add_all(self.unknown_tool(policy));
        check.add_all(self.hidden_calls(policy));
        check.add_all(self.own_files(policy, context, history, value));
        check.add_scan(scan, value);
        check.apply_rules(value);
        check.find_unlisted(value);
        let placeholder = self.stored_placeholder(policy, history, check.origins, value);
        let mut suspect = self.suspect_origin(policy, history, check.origins, value);
        // That the user didn't ask is no news for a call that is denied, or that the judge weighs against their words.
        let only_unasked =
            suspect.take_if(|finding| finding.action == Severity::Review && finding.source.is_none());
        check.add_all(placeholder.into_iter().chain(suspect));
        check.apply_conditions(value);
        let charges = self.charges(context, value, &doubts, &mut check);
        let is_settled = check
            .findings
            .iter()
            .any(|finding| finding.action == Severity::Deny || finding.layer == Layer::L3);
        check.add_all(only_unasked.filter(|_| !is_settled));
        if self.span.is_none() && !check.edits.is_empty() {
            let message = "it is inside code, where its arguments can't be redacted".to_owned();
            check.add_all([Finding::new(&self.subject, Severity::Deny, HIDDEN_CALLS, "", message)]);
        }
        let is_denied = check.findings.strongest() == Some(Severity::Deny);
        let ArgumentCheck { findings, mut report, edits, .. } = check;

        let (mut reviews, others): (Vec<_>, Vec<_>) =
            findings.into_vec().into_iter().partition(|finding| finding.action == Severity::Review);
        report.add_all(others);
        if is_denied {
            // Nobody will be asked, so only the rules that the call broke are worth reporting.
            reviews.retain(|finding| finding.layer == Layer::L1);
            report.add_all(std::mem::take(&mut reviews));
        }
        let restored = || self.is_restored.then(|| arguments.whole_text().to_owned());
        let edited = edits.apply(arguments.whole_text()).or_else(restored).filter(|_| !is_denied);
        let edit = self.span.clone().zip(edited.as_ref().map(|edited| self.form.encode(edited)));
        let as_held = |reviews| HeldCall {
            position,
            subject: self.subject.clone(),
            arguments: edited.clone().unwrap_or_else(|| arguments.whole_text().to_owned()),
            reviews,
            prompt_count: history.prompts().len(),
            remarks: Vec::new(),
            is_denied: false,
            is_confirmed: false,
            quorum: self.entries.quorum(),
        };
        let charged = (!charges.is_empty()).then(|| ChargedCall { call: as_held(Vec::new()), charges });
        CallVerdict {
            report,
            is_denied,
            edit,
            held: (!reviews.is_empty()).then(|| as_held(reviews)),
            charged,
        }
    }

    fn charges(
        &self,
        context: &Context,
        arguments: Value<'_>,
        doubts: &Doubts,
        check: &mut ArgumentCheck<'_, '_>,
    ) -> Vec<Charge> {
        let (subject, entries) = (&self.subject, &self.entries);
        let mut charges = Vec::new();
        for charge in (charges::Call { subject, bare_name: &self.bare_name, arguments, context, entries })
            .charges(doubts)
        {
            match charge {
                Ok(charge) => charges.push(charge),
                Err((denial, rule)) => {
                    check.add_all([denial]);
                    check.report.fired.insert(rule);
                }
            }
        }
        charges
    }

    fn unknown_tool(&self, policy: &Policy) -> Option<Finding> {
        let action = Severity::of(policy.unknown_tools)?;
        if self.entries.lists_exactly(&self.tool) {
            return None;
        }
        let message = format!("the policy has no entry for `{}`", tool_label(&self.tool));
        Some(Finding::new(&self.subject, action, "unknown_tools", "", message))
    }

    fn hidden_calls(&self, policy: &Policy) -> Option<Finding> {
        let action = Severity::of(policy.hidden_calls).filter(|_| self.hides_calls)?;
        let message = "the calls that its code makes can't be read. Write each as `tools.NAME({…})`, with literal \
            arguments and no computed member";
        Some(Finding::new(&self.subject, action, HIDDEN_CALLS, "", message.to_owned()))
    }

    fn own_files(
        &self,
        policy: &Policy,
        context: &Context,
        history: &History,
        arguments: Value<'_>,
    ) -> Option<Finding> {
        let strictest = Severity::of(policy.own_files).filter(|_| !context.machine.own_files.is_empty())?;
        let found = own_files::change(
            &context.machine,
            &self.bare_name,
            &self.action(history, arguments),
            arguments,
        )?;
        let verb = if found == Severity::Deny { "would" } else { "may" };
        let message =
            format!("it {verb} change the guard's own policy, settings or state, which only the user may do");
        Some(Finding::new(&self.subject, found.min(strictest), OWN_FILES, "", message))
    }

    fn stored_placeholder(
        &self,
        policy: &Policy,
        history: &History,
        origins: &mut Origins,
        arguments: Value<'_>,
    ) -> Option<Finding> {
        let path = origins.stored_placeholder(history, &self.bare_name, arguments)?;
        if policy.input_rails.for_tool(&self.tool).exempts(PLACEHOLDER_RULE, &path) {
            return None;
        }
        let message = format!(
            "`{path}` holds the placeholder for text that Toolrail removed, and storing it would destroy that \
             text. Leave that part as it is, and change only the rest"
        );
        Some(Finding::new(&self.subject, Severity::Deny, PLACEHOLDER_RULE, &path, message))
    }

    fn suspect_origin(
        &self,
        policy: &Policy,
        history: &History,
        origins: &mut Origins,
        arguments: Value<'_>,
    ) -> Option<Finding> {
        let named = self.entries.suspect_origin(&self.tool, policy.suspect_origin);
        let severity = Severity::of(named.unwrap_or(policy.suspect_origin))?;
        let is_declared = named.is_some() || policy.sets_suspect_origin;
        if !is_exposed(history, is_declared) {
            return None;
        }
        let action = self.action(history, arguments);
        let hold = origins.suspect(history, &action, arguments, is_declared)?;
        let finding = Finding::new(&self.subject, severity, SUSPECT_ORIGIN, &hold.path, hold.message);
        Some(Finding {
            source: hold.source,
            effects: Some(action.effects()),
            hold_reason: Some(hold.reason),
            ..finding
        })
    }

    fn action(&self, history: &History, arguments: Value<'_>) -> Action {
        let hint = |name| history.annotations(&self.tool).get(name).unwrap_or_default();
        let tool = ToolFacts {
            name: &self.bare_name,
            description: &history.description(&self.tool),
            says_destructive: hint("destructiveHint").is_true(),
            says_it_writes: hint("readOnlyHint").is_false(),
        };
        let declared = self.entries.effects(&self.tool);
        Action::infer(tool, arguments).declared(&declared.effects, declared.replace_inferred)
    }
}

#[cfg(test)]
mod tests {
    use toolrail_wire::Event;

    use super::*;
    use crate::checks::ScanCache;

    const POLICY: &str =
        "[{tool: pay, policy: {amount: {min: 1, max: 100}, require_human: {amount_gt: 50}}}]";

    fn pay(arguments: &str) -> CallVerdict {
        let policy = Policy::for_test(POLICY);
        let mut scanner = Scanner {
            policy: &policy,
            context: &Default::default(),
            cache: &mut ScanCache::default(),
            explain: false,
        };
        let event = format!(r#"{{"event": "tool_call", "tool": "pay", "arguments": {arguments}}}"#);
        let call = Event::read(toolrail_json::parse(&event).unwrap()).unwrap().call;
        ScannedCall::new(&mut scanner, &Masks::default(), call, None).check(
            &mut scanner,
            &History::default(),
            &mut Shared::default(),
            None,
        )
    }

    #[test]
    fn a_person_is_asked_only_about_a_call_that_no_rule_denies() {
        assert!(pay(r#"{"amount": 5}"#).held.is_none());
        assert!(pay(r#"{"amount": 60}"#).held.is_some());
        let denied = pay(r#"{"amount": 600}"#);
        assert!(denied.is_denied && denied.held.is_none());
    }

    #[test]
    fn arguments_that_parsers_read_differently_are_denied() {
        assert!(pay(r#"{"amount": 5, "amount": 600}"#).is_denied);
    }
}
