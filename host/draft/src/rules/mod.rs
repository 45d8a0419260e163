//! Turns the evidence on one argument into the rules that it supports.

mod numbers;
mod text;

use std::collections::BTreeSet;

use crate::effect::Effect;
use crate::evidence::Argument;
use crate::names;
use crate::proposal::{CALLS_TO_DENY, Proposal, Strictness, count, round_up};
use crate::schema::Declared;

/// A limit is this many times the largest value that was seen.
const HEADROOM: f64 = 5.0;
const FROM_SCHEMA: &str = "the schema says so";

/// An argument to draft rules for.
pub(crate) struct Candidate<'e> {
    /// The last key of its path.
    pub key: &'e str,
    pub argument: &'e Argument,
    /// What its tool does.
    pub effect: Effect,
}

/// The one type among `types`, if there is one. Whole numbers are numbers too.
fn single_type<'t>(types: impl IntoIterator<Item = &'t &'static str>) -> Option<&'static str> {
    let mut types: BTreeSet<_> = types.into_iter().copied().collect();
    if types.contains("number") {
        types.remove("integer");
    }
    match types.pop_first()? {
        "any" | "null" => None,
        name if types.is_empty() => Some(name),
        _ => None,
    }
}

fn is_number(name: Option<&str>) -> bool {
    matches!(name, Some("integer" | "number"))
}

impl Candidate<'_> {
    /// `largest_amount` is the most money that any tool was given.
    pub fn proposals(&self, largest_amount: Option<f64>) -> Vec<Proposal> {
        let mut proposals = Vec::new();
        proposals.extend(self.type_rule());
        proposals.extend(self.max_items());
        if self.is_money() {
            let rules = numbers::money_rules(self, largest_amount);
            proposals.retain(|earlier| rules.iter().all(|rule| rule.key != earlier.key));
            proposals.extend(rules);
            return proposals;
        }
        if is_number(self.value_type()) {
            proposals.extend(numbers::range_rules(self));
        } else if self.value_type() == Some("string") {
            proposals.extend(text::rules(self));
        }
        if self.effect == Effect::Unclear {
            for proposal in &mut proposals {
                proposal.strictness = Strictness::CommentedOut;
            }
        }
        proposals
    }

    /// The type of the argument's values. A rule denies a value of another type, so schema and traffic must agree.
    pub fn value_type(&self) -> Option<&'static str> {
        let mut types = self.argument.value_types.clone();
        if let Some(declared) = self.declared() {
            // One call that wrote an amount as text must not cost the argument its ceiling.
            if is_number(single_type(&declared.value_types)) && names::is_money(self.key, self.effect) {
                return Some("number");
            }
            types.extend(&declared.value_types);
        }
        // Where the schema leaves the type open, the traffic decides.
        if self.argument.values > 0 {
            types.remove("any");
        }
        single_type(&types)
    }

    pub fn is_money(&self) -> bool {
        let is_amount = match self.value_type() {
            Some("integer" | "number") => true,
            // `payment` may be text that names a method, and `amount` text such as `12.50`.
            Some("string") | None => self.argument.range.is_some() || names::is_amount(self.key),
            Some(_) => false,
        };
        is_amount && names::is_money(self.key, self.effect)
    }

    /// The largest number that was seen, without its sign. Returns `None` if there was none but zero.
    pub fn largest(&self) -> Option<f64> {
        let (least, most) = self.argument.range?;
        let largest = most.max(-least);
        if largest > 0.0 { Some(largest) } else { None }
    }

    /// Why the argument may be left out of `parent`. Returns `None` if it is known to be required.
    pub fn why_optional(&self, parent: &Argument) -> Option<String> {
        let missing = parent.values.saturating_sub(self.argument.present);
        if missing > 0 {
            return Some(format!("absent or empty in {missing} of {}", parent.values));
        }
        match self.declared() {
            Some(declared) if !declared.is_required => Some(FROM_SCHEMA.to_owned()),
            None if self.argument.present < CALLS_TO_DENY => Some("too few calls to tell".to_owned()),
            _ => None,
        }
    }

    fn declared(&self) -> Option<&Declared> {
        self.argument.declared.as_ref()
    }

    /// A rule from the schema asks for review at once, and denies when enough traffic has agreed with it.
    fn schema_rule(&self, key: &'static str, value: impl ToString) -> Proposal {
        let strictness = Strictness::after(self.argument.present).max(Strictness::Review);
        Proposal::new(key, value, strictness, FROM_SCHEMA)
    }

    /// The values in one call's list are not independent evidence, so they count as one.
    fn strictness_of_traffic(&self) -> Strictness {
        Strictness::after(self.argument.present.min(self.argument.values))
    }

    fn type_rule(&self) -> Option<Proposal> {
        let Argument { types: seen, present, .. } = self.argument;
        if let Some(declared) = self.declared() {
            if let Some(name) = single_type(&declared.types) {
                let traffic_agrees = single_type(seen.union(&declared.types)) == Some(name);
                return if traffic_agrees { Some(self.schema_rule("type", name)) } else { None };
            }
            if declared.types.len() > 1 {
                return None;
            }
        }
        // Whole numbers so far don't rule out a fraction.
        let name = match single_type(seen)? {
            "integer" => "number",
            name => name,
        };
        let evidence = format!("so in {}", count(*present, "call"));
        Some(Proposal::new("type", name, Strictness::after(*present), evidence))
    }

    fn max_items(&self) -> Option<Proposal> {
        let Argument { types: seen, most_items, present, .. } = self.argument;
        let declared_types = self.declared().into_iter().flat_map(|declared| &declared.types);
        if single_type(declared_types.chain(seen)) != Some("array") {
            return None;
        }
        if let Some(limit) = self.declared().and_then(|declared| declared.max_items)
            && limit >= *most_items as f64
        {
            return Some(self.schema_rule("max_items", limit as u32));
        }
        if *present == 0 {
            return None;
        }
        let limit = round_up(*most_items as f64 * HEADROOM).max(10.0);
        let evidence = format!("at most {most_items} in {}", count(*present, "call"));
        Some(Proposal::new("max_items", limit, Strictness::after(*present), evidence))
    }
}
