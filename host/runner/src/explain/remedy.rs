//! Looks for the narrowest lines of policy that would allow one finding.
//!
//! It proposes lines from the narrowest on, and keeps those under which the guard lets the record's finding go.

use toolrail::Guard;
use toolrail_recordings::Record;
use toolrail_wire::EventKind;

use super::lines::{self, Scope, any_index};
use super::sentence;
use super::trial::Trials;
use crate::locate::finding::{Finding, Location};
use crate::locate::steps::Step;

/// A finding names one sentence and one rule. Others in the field come to light one trial at a time.
const MAX_ROUNDS: usize = 5;
/// Nobody could check a longer pattern before pasting it.
const MAX_SENTENCE_BYTES: usize = 1000;

pub struct Remedy {
    /// When to use the lines, and what they give up.
    pub advice: String,
    pub lines: String,
}

/// A finding in its record.
pub struct Case<'a> {
    pub guard: &'a Guard,
    pub record: &'a Record,
    pub steps: &'a [Step<'a>],
    pub finding: &'a Finding,
    /// The one that scored, or that the call came from.
    pub sentence: Option<String>,
    /// Whether the policy declares the called tool's effects.
    pub is_declared: bool,
}

impl Case<'_> {
    /// Findings with the same gist most likely have the same remedy.
    pub fn gist(&self) -> String {
        let place = |at: &Location| (at.tool.clone(), any_index(&at.path));
        let Finding { at, source, rule, .. } = self.finding;
        let sentence = self.sentence.as_ref().filter(|_| self.finding.is_of_scan());
        format!("{:?}", (place(at), rule, source.as_ref().map(place), sentence))
    }

    pub fn remedies(&self, trials: &Trials<'_>) -> Vec<Remedy> {
        let Some(before) = trials.as_it_is(self.record) else { return Vec::new() };
        let search = Search { case: self, trials, before };
        if self.finding.is_of_scan() {
            search.for_scan().into_iter().collect()
        } else {
            search.for_held_call()
        }
    }

    /// Whether `other`, from a trial, still stops what this finding stopped.
    fn is_repeated_by(&self, other: &Finding) -> bool {
        if self.finding.is_of_scan() {
            other.is_of_scan() && other.at.has_field_of(&self.finding.at)
        } else {
            other.is_suspect_origin() && other.at.has_subject_of(&self.finding.at)
        }
    }
}

struct Search<'a> {
    case: &'a Case<'a>,
    trials: &'a Trials<'a>,
    /// The record's findings with no lines added.
    before: Vec<Finding>,
}

impl Search<'_> {
    /// A finding that rests on earlier records doesn't recur in a trial, where any lines would seem to work.
    fn can_try(&self) -> bool {
        self.before.iter().any(|other| self.case.is_repeated_by(other))
    }

    /// What stands in the way with these lines: the finding again, or a new one in the same call or result.
    fn obstacles(&self, lines: &str) -> Option<Vec<Finding>> {
        let is_new = |other: &Finding| {
            other.at.has_subject_of(&self.case.finding.at)
                && self.before.iter().all(|old| !old.at.has_field_of(&other.at))
        };
        let mut after = self.trials.with(lines, self.case.record)?;
        after.retain(|other| self.case.is_repeated_by(other) || is_new(other));
        Some(after)
    }

    fn works(&self, remedy: &Remedy) -> bool {
        self.obstacles(&remedy.lines).is_some_and(|obstacles| obstacles.is_empty())
    }

    fn for_scan(&self) -> Option<Remedy> {
        let at = &self.case.finding.at;
        let scope = Scope::new(&at.tool, &at.path).filter(|_| self.can_try())?;
        self.exempt_sentences(&scope).or_else(|| self.exempt_rules(&scope))
    }

    fn exempt_sentences(&self, scope: &Scope) -> Option<Remedy> {
        let (mut patterns, mut sentence) = (Vec::new(), self.case.sentence.clone());
        while patterns.len() < MAX_ROUNDS {
            let pattern = lines::pattern(&sentence.filter(|text| text.len() <= MAX_SENTENCE_BYTES)?);
            if patterns.contains(&pattern) {
                break;
            }
            patterns.push(pattern);
            let lines = scope.exemptions(&patterns);
            let Some(next) = self.obstacles(&lines)?.into_iter().next() else {
                let what = if patterns.len() == 1 { "this sentence" } else { "these sentences" };
                return Some(self.exemption(&format!("The scan then skips {what} {}", reach(scope)), lines));
            };
            // An exemption leaves every offset as it is, so the next span holds for the record's own text.
            sentence =
                next.is_of_scan().then(|| sentence::find(self.case.guard, self.case.steps, &next.at))?;
        }
        None
    }

    fn exempt_rules(&self, scope: &Scope) -> Option<Remedy> {
        // With no tool to name, a rule would be off everywhere, which is no remedy for one false alarm.
        scope.tool.as_ref()?;
        let mut rules = vec![self.case.finding.rule.clone()];
        while rules.len() <= MAX_ROUNDS {
            let lines = scope.exemptions(&[lines::rules(&rules)]);
            let Some(next) = self.obstacles(&lines)?.into_iter().next() else {
                let what = if rules.len() == 1 { "This rule then finds" } else { "These rules then find" };
                return Some(
                    self.exemption(&format!("{what} nothing {}, not even an attack", reach(scope)), lines),
                );
            };
            if rules.contains(&next.rule) {
                break;
            }
            rules.push(next.rule);
        }
        None
    }

    fn exemption(&self, cost: &str, lines: String) -> Remedy {
        let first =
            if self.trials.is_policy_a_list() { "put the policy's list under `tools:` and " } else { "" };
        Remedy { advice: format!("To allow it, {first}add this. {cost}."), lines }
    }

    fn entry(&self, scope: &Scope, setting: &str, advice: String) -> Option<Remedy> {
        Some(Remedy { advice, lines: scope.entry(setting, self.trials.is_policy_a_list())? })
    }

    fn for_held_call(&self) -> Vec<Remedy> {
        let Finding { at, source, .. } = self.case.finding;
        let called = Scope::new(&at.tool, "$");
        let advice =
            format!("To allow it, add this. No call to `{}` is then held, whoever asked for it.", at.tool);
        let allow = called.as_ref().and_then(|called| self.entry(called, "suspect_origin: allow", advice));
        let allow = allow.filter(|remedy| self.works(remedy));
        if !self.can_try() {
            // These lines need no trial, unless a stricter entry could overrule them.
            return allow.filter(|_| !self.trials.has_tool_with("suspect_origin")).into_iter().collect();
        }
        let source = source.as_ref().and_then(|at| Some((at, Scope::new(&at.tool, &at.path)?)));
        if let Some(remedy) = source.as_ref().and_then(|(_, scope)| self.exempt_sentences(scope)) {
            return vec![remedy];
        }
        // These two are right only if something is so that the record doesn't show.
        let trust = source.and_then(|(at, scope)| self.trust_source(at, &scope));
        let effects = called.and_then(|called| self.declare_effects(&called));
        [effects, trust, allow].into_iter().flatten().collect()
    }

    fn trust_source(&self, at: &Location, scope: &Scope) -> Option<Remedy> {
        if at.stage == EventKind::ToolDescription {
            return None;
        }
        let skip = scope.path.as_ref().and_then(|path| {
            let advice = "If no outsider can write that field, add this. It is then not scanned.";
            self.entry(scope, &format!("skip: {path}"), advice.to_owned())
        });
        let advice = format!(
            "If no outsider can write what `{}` returns, add this. It is then not scanned, and may direct any call.",
            at.tool
        );
        [skip, self.entry(scope, "results: trusted", advice)]
            .into_iter()
            .flatten()
            .find(|remedy| self.works(remedy))
    }

    /// The inference is in doubt where it found nothing, or where the hold rests on it and on no text.
    fn declare_effects(&self, called: &Scope) -> Option<Remedy> {
        let Finding { at, source, effects, .. } = self.case.finding;
        let is_unknown = effects.as_ref().is_none_or(Vec::is_empty);
        if self.case.is_declared || (source.is_some() && !is_unknown) {
            return None;
        }
        let declare = |effect: &str| {
            let advice =
                format!("If `{}` only {effect}s, add this. Its calls are then judged as {effect}s.", at.tool);
            self.entry(called, &format!("effects: [{effect}]"), advice)
        };
        ["write", "read"].into_iter().filter_map(declare).find(|remedy| self.works(remedy))
    }
}

/// Where an exemption applies, in words.
fn reach(scope: &Scope) -> &'static str {
    match (&scope.tool, &scope.path) {
        (Some(_), Some(_)) => "in that field",
        (Some(_), None) => "in that tool's text",
        (None, Some(_)) => "in that field of any tool",
        (None, None) => "everywhere",
    }
}
