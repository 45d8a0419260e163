//! Decides which entries apply to a call, by their `when`.
//!
//! An entry is left out only if its condition is plainly false. Where it can't be evaluated, the entry applies,
//! and each of its findings says why.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use toolrail_json::{Kind, Value, parse};
use toolrail_messages::{Message, conditions};

use super::finding::{Finding, Severity};
use super::report::Report;
use super::scan::Scanner;
use crate::facts::{Context, Decoded, History, PastResult, Subject, decode_arguments};
use crate::policy::expression::{Budget, Inputs, Label, PastCall, Variable};
use crate::policy::{Entries, Tool};

pub(crate) const WHEN: &str = "when";

/// Why a condition could not be evaluated, by the number of its entry.
#[derive(Debug, Default)]
pub(super) struct Doubts(BTreeMap<usize, Message>);

impl Doubts {
    pub fn wording(&self, tool: &Tool) -> Wording {
        Wording {
            entry: (tool.when.is_some() || tool.message.is_some()).then_some(tool.number),
            message: tool.message.clone(),
            doubt: self.0.get(&tool.number).cloned(),
        }
    }
}

/// What an entry changes in each of its findings.
#[derive(Debug, Clone, Default)]
pub(crate) struct Wording {
    entry: Option<usize>,
    message: Option<String>,
    doubt: Option<Message>,
}

impl Wording {
    pub fn apply(&self, mut finding: Finding) -> Finding {
        if finding.action >= Severity::Review {
            finding.entry = self.entry;
            finding.message = self.message.as_ref().map_or(finding.message, Message::verbatim);
            if let Some(doubt) = &self.doubt {
                finding.message = conditions::in_doubt(finding.message, doubt.clone());
            }
        }
        finding
    }
}

/// What the conditions of one body's calls share.
#[derive(Default)]
pub(super) struct Conditions {
    budget: Budget,
    /// One for each of the history's answers.
    decoded: Vec<[OnceLock<Option<Decoded>>; 2]>,
    /// Each with the reason to doubt it, if there is one.
    labels: BTreeMap<String, Option<Message>>,
    /// How many of the history's answers have been looked at for labels.
    labelled: usize,
}

/// The host vouches for the claims, but a host that is not ours may give any text.
pub(super) fn claims(context: &Context) -> Value<'_> {
    let parsed = context.claims.as_deref().and_then(|claims| parse(claims).ok());
    parsed.filter(|claims| claims.kind() == Kind::Object).unwrap_or_default()
}

/// A token's claims can be long, so they are parsed and copied only for a condition that reads them.
fn caller(context: &Context, reads_claims: bool) -> Inputs<'_> {
    let claims = reads_claims.then(|| Arc::from(claims(context).raw_or("{}")));
    Inputs { principal: context.named_principal(), claims, now_ms: context.now_ms, ..Inputs::default() }
}

impl Conditions {
    pub fn end_turn(&mut self) {
        self.budget = Budget::default();
    }

    /// Removes the entries whose condition is false.
    pub fn select(
        &mut self,
        scanner: &Scanner<'_>,
        history: &History,
        (subject, tool, arguments): (&Subject, &str, Value<'_>),
        entries: &mut Entries,
        report: &mut Report,
    ) -> Doubts {
        let mut doubts = Doubts::default();
        let reads =
            |variable| entries.iter().filter_map(|tool| tool.when.as_ref()).any(|when| when.reads(variable));
        if entries.iter().all(|tool| tool.when.is_none()) {
            return doubts;
        }
        self.decoded.resize_with(history.answers().len(), Default::default);
        if reads(Variable::Labels) {
            self.add_new_labels(scanner, history);
        }
        let labels: Vec<_> =
            self.labels.iter().map(|(name, doubt)| Label { name, doubt: doubt.as_ref() }).collect();
        let (mut calls, mut unknown_history) = (Vec::new(), history.unknown_calls());
        if reads(Variable::Calls) {
            if self.budget.spend_steps(4 * history.answers().len()) {
                let answers = history.answers().iter().zip(&self.decoded);
                calls.extend(answers.filter_map(|(result, decoded)| past_call(result, decoded)));
            } else {
                unknown_history = Some(conditions::too_slow());
            }
        }
        let args = reads(Variable::Args).then(|| arguments.raw().into());
        let caller = caller(scanner.context, reads(Variable::Claims));
        let mut inputs = Inputs { args, labels: &labels, calls: &calls, unknown_history, ..caller };
        let is_misspelt = entries.is_misspelt(tool);
        inputs.tool = Some(tool).filter(|_| !is_misspelt);
        entries.retain(|entry| {
            let Some(when) = &entry.when else { return true };
            let result = when.evaluate(&inputs, &mut self.budget);
            if scanner.context.lists_controls() {
                report.list_condition(subject, entry.number, &result);
            }
            result.unwrap_or_else(|cause| {
                doubts.0.insert(entry.number, cause);
                true
            })
        });
        doubts
    }

    fn add_new_labels(&mut self, scanner: &Scanner<'_>, history: &History) {
        for (result, [decoded, _]) in history.answers().iter().zip(&self.decoded).skip(self.labelled) {
            let name = result.subject.tool.as_str();
            for entry in scanner.policy.tools.labelling(name) {
                // A label can also open a door, as in `!("verified" in history.labels)`.
                let mut doubt = (!entry.names_exactly(name)).then(conditions::similar_tool);
                if let Some(when) = &entry.when {
                    let arguments = decoded.get_or_init(|| decode_arguments(only_arguments(result)?));
                    let args = arguments.as_ref().map(|decoded| Arc::clone(&decoded.json));
                    let caller = caller(scanner.context, when.reads(Variable::Claims));
                    match when.evaluate(&Inputs { tool: Some(name), args, ..caller }, &mut self.budget) {
                        Ok(true) => {}
                        Ok(false) => continue,
                        Err(_) => doubt = Some(conditions::label_in_doubt()),
                    }
                }
                for label in &entry.labels {
                    let known = self.labels.entry(label.clone()).or_insert_with(|| doubt.clone());
                    *known = known.take().and(doubt.clone());
                }
            }
        }
        self.labelled = history.answers().len();
    }
}

/// Where calls have no ids, a result may answer any of several. Its arguments are then known only if they agree.
fn only_arguments(result: &PastResult) -> Option<Value<'_>> {
    let first = result.arguments().next()?;
    result.arguments().all(|other| other.raw() == first.raw()).then_some(first)
}

fn past_call<'a>(
    result: &'a PastResult,
    decoded: &'a [OnceLock<Option<Decoded>>; 2],
) -> Option<PastCall<'a>> {
    result.answers_a_call().then(|| PastCall {
        tool: &result.subject.tool,
        arguments: only_arguments(result),
        answer: result.answer().collect(),
        decoded,
    })
}
