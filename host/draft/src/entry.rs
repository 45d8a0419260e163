//! Drafts one tool's entry: the rules of its arguments, and when a person must approve a call.

use std::collections::HashMap;

use toolrail_engine::matching::{self, is_copy, is_recipient};

use crate::daily::Sum;
use crate::effect::{Effect, infer};
use crate::evidence::{Argument, Tool};
use crate::names;
use crate::proposal::{CALLS_TO_REVIEW, Proposal, Strictness, roughly, round_up};
use crate::rules::Candidate;
use crate::yaml::scalar;

pub(crate) struct Entry<'e> {
    pub name: &'e str,
    pub tool: &'e Tool,
    pub effect: Effect,
    pub arguments: Vec<ArgumentRules<'e>>,
}

pub(crate) struct ArgumentRules<'e> {
    pub path: String,
    pub why_optional: Option<String>,
    pub proposals: Vec<Proposal>,
    candidate: Candidate<'e>,
}

impl ArgumentRules<'_> {
    pub fn is_live(&self) -> bool {
        self.proposals.iter().any(Proposal::is_live)
    }

    /// The path of the object that holds the argument.
    fn parent(&self) -> &str {
        self.path.rsplit_once('.').map_or("", |(parent, _)| parent)
    }

    fn has_rule(&self, key: &str) -> bool {
        self.proposals.iter().any(|proposal| proposal.key == key)
    }

    /// The live rules that say who may get a message.
    fn recipient_rules(&self) -> Vec<Proposal> {
        let limits_recipients = |rule: &&Proposal| matches!(rule.key, "domain_allowlist" | "origin");
        self.proposals.iter().filter(limits_recipients).filter(|rule| rule.is_live()).cloned().collect()
    }
}

impl<'e> Entry<'e> {
    /// The entry has no rules until [`Self::propose`], which needs the amounts of every entry.
    pub fn new(name: &'e str, tool: &'e Tool) -> Self {
        let mut entry = Self { name, tool, effect: Effect::of(name, tool), arguments: Vec::new() };
        if entry.effect != Effect::Reads {
            entry.add_arguments(&tool.arguments, "", None);
        }
        entry
    }

    /// A key under a list applies to each element, so `items.price` needs no `[*]`.
    fn add_arguments(&mut self, parent: &'e Argument, prefix: &str, why_parent_optional: Option<&String>) {
        for (key, argument) in &parent.members {
            if !names::is_plain_key(key) || names::is_personal(key) {
                continue;
            }
            let candidate = Candidate { key, argument, effect: self.effect };
            let path = format!("{prefix}{key}");
            let why_optional = candidate.why_optional(parent).or(why_parent_optional.cloned());
            let is_object = candidate.value_type() == Some("object");
            // Rules on every nested field would bury those that matter.
            if prefix.is_empty() || candidate.is_money() || names::is_destination(key) {
                let (path, why_optional) = (path.clone(), why_optional.clone());
                self.arguments.push(ArgumentRules { path, why_optional, proposals: Vec::new(), candidate });
            }
            if is_object {
                self.add_arguments(argument, &format!("{path}."), why_optional.as_ref());
            }
        }
    }

    fn amounts(&self) -> impl Iterator<Item = &ArgumentRules<'e>> {
        self.arguments.iter().filter(|rules| rules.candidate.is_money())
    }

    pub fn largest_amount(&self) -> Option<f64> {
        self.amounts().filter_map(|rules| rules.candidate.largest()).reduce(f64::max)
    }

    /// `largest_amount` is the most money that any tool was given.
    pub fn propose(&mut self, largest_amount: Option<f64>) {
        for rules in &mut self.arguments {
            rules.proposals = rules.candidate.proposals(largest_amount);
        }
        self.limit_copies();
    }

    /// The engine applies the rules of `to` to a `cc` or `bcc` only while that has none of its own. So a drafted
    /// rule such as `max_len` would open the copies to anyone, unless they get the recipients' rules too.
    fn limit_copies(&mut self) {
        let mut limits_by_parent = HashMap::new();
        for rules in self.arguments.iter().filter(|rules| is_recipient(rules.candidate.key)) {
            let limits = rules.recipient_rules();
            if !limits.is_empty() {
                limits_by_parent.insert(rules.parent().to_owned(), limits);
            }
        }
        for rules in &mut self.arguments {
            if !is_copy(rules.candidate.key) || !rules.recipient_rules().is_empty() {
                continue;
            }
            for limit in limits_by_parent.get(rules.parent()).into_iter().flatten() {
                rules.proposals.retain(|own| own.key != limit.key);
                rules.proposals.push(Proposal::new(
                    limit.key,
                    &limit.value,
                    Strictness::Review,
                    "as for the recipients",
                ));
            }
        }
    }

    /// The entry's `require_human`, if it needs one.
    pub fn approval(&self) -> Option<Proposal> {
        if self.amounts().any(|rules| !rules.has_rule("max")) {
            return Some(require_human("true", "it takes money in a form that no ceiling can compare"));
        }
        match self.effect {
            Effect::Irreversible(cause) => {
                Some(require_human("true", &format!("looks irreversible: {cause}")))
            }
            Effect::Pays => {
                let always = || require_human("true", "looks irreversible: it moves or commits money");
                Some(self.approval_above_usual_amount().unwrap_or_else(always))
            }
            _ => None,
        }
    }

    /// For a tool that spends, a total for a day. Its value is that of one of the entry's `limits`.
    pub fn daily_limit(&self) -> Option<Proposal> {
        if !infer(self.name, self.tool).effects().contains(&matching::Effect::Spend) {
            return None;
        }
        // A call with no amount, or with a negative one, can't be added up and would be denied.
        let can_be_summed = |rules: &&ArgumentRules<'_>| {
            let argument = rules.candidate.argument;
            let is_always_there = argument.present == self.tool.arguments.present
                && argument.declared.as_ref().is_none_or(|declared| declared.is_required);
            is_always_there && argument.range.is_none_or(|(least, _)| least >= 0.0)
        };
        let mut amounts = self.amounts();
        let only = amounts.next().filter(|_| amounts.next().is_none()).filter(can_be_summed);
        let sum = only.and_then(|rules| {
            let ceiling = rules.proposals.iter().find(|rule| rule.key == "max")?.value.parse().ok()?;
            Some(Sum { path: &rules.path, key: rules.candidate.key, ceiling })
        });
        Some(self.tool.days.propose(sum))
    }

    /// Small payments go without approval only if the tool has one amount, which every call gives as a number.
    fn approval_above_usual_amount(&self) -> Option<Proposal> {
        let amounts: Vec<_> = self.amounts().collect();
        let [amount] = amounts.as_slice() else { return None };
        let has_few_calls = amount.candidate.argument.present < CALLS_TO_REVIEW;
        if !amount.has_rule("max") || amount.why_optional.is_some() || has_few_calls {
            return None;
        }
        let most = amount.candidate.largest().unwrap_or_default();
        let condition = format!("{{{}: {}}}", scalar(&format!("{}_gt", amount.path)), round_up(most));
        Some(require_human(
            &condition,
            &format!("a payment can't be undone; the largest was {}", roughly(most)),
        ))
    }
}

fn require_human(condition: &str, evidence: &str) -> Proposal {
    Proposal::new("require_human", condition, Strictness::Review, evidence)
}
