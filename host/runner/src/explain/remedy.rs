//! Looks for the narrowest lines of policy that would allow one finding.
//!
//! It proposes lines from the narrowest on, and keeps those under which the guard lets the record's finding go.

use serde::Serialize;
use serde_json::{Value, json};
use toolrail::Guard;
use toolrail_recordings::{Body, Caller, Record};
use toolrail_wire::EventKind;

use super::lines::{self, Scope, any_index};
use super::sentence;
use super::trial::{Edit, Trials};
use crate::locate::finding::{Finding, Location};
use crate::locate::steps::Step;
use crate::run::Runner;

/// A finding names one sentence and one rule. Others in the field come to light one trial at a time.
const MAX_ROUNDS: usize = 5;
/// Nobody could check a longer pattern before pasting it.
const MAX_SENTENCE_BYTES: usize = 1000;

/// Words in English and in Traditional Chinese.
#[derive(Clone, Serialize)]
pub struct Advice {
    pub en: String,
    pub zh: String,
}

impl Advice {
    pub fn new(en: impl Into<String>, zh: impl Into<String>) -> Self {
        Self { en: en.into(), zh: zh.into() }
    }

    /// For lines that stand outside the entries. `cost` says what they give up.
    pub fn to_add(is_policy_a_list: bool, cost: &Self) -> Self {
        let (en, zh) = if is_policy_a_list {
            ("put the policy's list under `tools:` and ", "先把政策的清單移到 `tools:` 之下，再")
        } else {
            ("", "")
        };
        Self::new(
            format!("To allow it, {en}add this. {}", cost.en),
            format!("若要放行，請{zh}加入以下內容。{}", cost.zh),
        )
    }
}

#[derive(Clone, Serialize)]
pub struct Remedy {
    /// When to use the lines, and what they give up.
    pub advice: Advice,
    pub lines: String,
    /// Whether the guard was seen to let the finding go under them.
    is_tried: bool,
}

impl Remedy {
    pub fn new(advice: Advice, lines: String) -> Self {
        Self { advice, lines, is_tried: true }
    }

    pub fn untried(self) -> Self {
        Self { is_tried: false, ..self }
    }
}

/// A finding in its record.
pub struct Case<'a> {
    pub guard: &'a Guard,
    pub record: &'a Record,
    pub steps: &'a [Step<'a>],
    pub finding: &'a Finding,
    /// The one that scored, or that the call came from.
    pub sentence: Option<String>,
}

impl<'a> Case<'a> {
    pub fn new(guard: &'a Guard, record: &'a Record, steps: &'a [Step<'a>], finding: &'a Finding) -> Self {
        let at = match finding {
            _ if finding.is_of_scan() => Some(&finding.at),
            _ => finding.source.as_ref().filter(|_| finding.is_suspect_origin()),
        };
        Self { guard, record, steps, finding, sentence: at.and_then(|at| sentence::find(guard, steps, at)) }
    }

    /// Whether the policy declares the called tool's effects. A finding doesn't say so, but it depends on the
    /// tool's name alone, so a bare call tells.
    pub fn is_declared(&self) -> bool {
        let call = json!({"event": "tool_call", "tool": self.finding.at.tool, "arguments": {}});
        let body = Ok(Body::Event(call.to_string()));
        let record = Record { place: String::new(), id: "\"\"".to_owned(), caller: Caller::default(), body };
        let checked = Runner { explain: true, ..Runner::offline(self.guard) }.check(&record);
        serde_json::from_str::<Value>(&checked.report)
            .is_ok_and(|report| report["calls"][0]["declared"] == true)
    }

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

    /// The lines that most often work, for when there is no time for a trial.
    pub fn guess(&self, trials: &Trials<'_>) -> Option<Remedy> {
        let search = Search { case: self, trials, before: Vec::new() };
        if !self.finding.is_of_scan() {
            return search.never_hold().map(Remedy::untried);
        }
        let scope = Scope::new(&self.finding.at.tool, &self.finding.at.path)?;
        let sentence = self.sentence.as_ref().filter(|text| text.len() <= MAX_SENTENCE_BYTES)?;
        Some(search.skip_sentences(&scope, &[lines::pattern(sentence)]).untried())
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
        let mut after = self.trials.with(&Edit::Add(lines.to_owned()), self.case.record)?;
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
            let remedy = self.skip_sentences(scope, &patterns);
            let Some(next) = self.obstacles(&remedy.lines)?.into_iter().next() else {
                return Some(remedy);
            };
            // An exemption leaves every offset as it is, so the next span holds for the record's own text.
            sentence =
                next.is_of_scan().then(|| sentence::find(self.case.guard, self.case.steps, &next.at))?;
        }
        None
    }

    fn skip_sentences(&self, scope: &Scope, patterns: &[String]) -> Remedy {
        let (en, zh) = if patterns.len() == 1 {
            ("this sentence", "這個句子")
        } else {
            ("these sentences", "這些句子")
        };
        let reach = reach(scope);
        let cost = Advice::new(
            format!("The scan then skips {en} {}.", reach.en),
            format!("之後掃描會{}略過{zh}。", reach.zh),
        );
        self.exemption(&cost, scope.exemptions(patterns))
    }

    fn exempt_rules(&self, scope: &Scope) -> Option<Remedy> {
        // With no tool to name, a rule would be off everywhere, which is no remedy for one false alarm.
        scope.tool.as_ref()?;
        let mut rules = vec![self.case.finding.rule.clone()];
        while rules.len() <= MAX_ROUNDS {
            let lines = scope.exemptions(&[lines::rules(&rules)]);
            let Some(next) = self.obstacles(&lines)?.into_iter().next() else {
                let (en, zh) = if rules.len() == 1 {
                    ("This rule then finds", "這條規則")
                } else {
                    ("These rules then find", "這些規則")
                };
                let reach = reach(scope);
                let cost = Advice::new(
                    format!("{en} nothing {}, not even an attack.", reach.en),
                    format!("之後{zh}{}不會有任何發現，連攻擊也不例外。", reach.zh),
                );
                return Some(self.exemption(&cost, lines));
            };
            if rules.contains(&next.rule) {
                break;
            }
            rules.push(next.rule);
        }
        None
    }

    fn exemption(&self, cost: &Advice, lines: String) -> Remedy {
        Remedy::new(Advice::to_add(self.trials.is_policy_a_list(), cost), lines)
    }

    fn entry(&self, scope: &Scope, setting: &str, advice: Advice) -> Option<Remedy> {
        Some(Remedy::new(advice, scope.entry(setting, self.trials.is_policy_a_list())?))
    }

    fn never_hold(&self) -> Option<Remedy> {
        let tool = &self.case.finding.at.tool;
        let advice = Advice::new(
            format!("To allow it, add this. No call to `{tool}` is then held, whoever asked for it."),
            format!("若要放行，請加入以下內容。之後不論是誰要求的，對 `{tool}` 的呼叫都不會被暫扣。"),
        );
        self.entry(&Scope::new(tool, "$")?, "suspect_origin: allow", advice)
    }

    fn for_held_call(&self) -> Vec<Remedy> {
        let Finding { at, source, .. } = self.case.finding;
        let called = Scope::new(&at.tool, "$");
        let allow = self.never_hold().filter(|remedy| self.works(remedy));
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
            let advice = Advice::new(
                "If no outsider can write that field, add this. It is then not scanned.",
                "如果外人無法寫入該欄位，請加入以下內容。之後該欄位不再掃描。",
            );
            self.entry(scope, &format!("skip: {path}"), advice)
        });
        let tool = &at.tool;
        let advice = Advice::new(
            format!(
                "If no outsider can write what `{tool}` returns, add this. It is then not scanned, and may direct any call."
            ),
            format!(
                "如果外人無法寫入 `{tool}` 傳回的內容，請加入以下內容。之後它不再掃描，而且可以指示任何呼叫。"
            ),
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
        if self.case.is_declared() || (source.is_some() && !is_unknown) {
            return None;
        }
        let tool = &at.tool;
        let declare = |(effect, zh): (&str, &str)| {
            let advice = Advice::new(
                format!("If `{tool}` only {effect}s, add this. Its calls are then judged as {effect}s."),
                format!("如果 `{tool}` 只會{zh}，請加入以下內容。之後它的呼叫都視為{zh}。"),
            );
            self.entry(called, &format!("effects: [{effect}]"), advice)
        };
        [("write", "寫入"), ("read", "讀取")]
            .into_iter()
            .filter_map(declare)
            .find(|remedy| self.works(remedy))
    }
}

/// Where an exemption applies, in words.
fn reach(scope: &Scope) -> Advice {
    match (&scope.tool, &scope.path) {
        (Some(_), Some(_)) => Advice::new("in that field", "在該欄位"),
        (Some(_), None) => Advice::new("in that tool's text", "在該工具的文字中"),
        (None, Some(_)) => Advice::new("in that field of any tool", "在任何工具的該欄位"),
        (None, None) => Advice::new("everywhere", "在所有地方"),
    }
}
