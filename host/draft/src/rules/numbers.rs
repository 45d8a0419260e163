//! Drafts the limits on money and on other numbers.

use super::{Candidate, FROM_SCHEMA, HEADROOM, is_number};
use crate::names;
use crate::proposal::{Proposal, Strictness, count, roughly, round_up};

/// The ceiling where no amount at all was seen.
const PLACEHOLDER_AMOUNT: f64 = 100.0;
/// A number of this size is more likely someone's id than a quantity.
const SMALLEST_ID: f64 = 1e6;

/// These rules are never commented out. There are none only if no rule can compare the values.
pub(super) fn money_rules(candidate: &Candidate<'_>, largest_amount: Option<f64>) -> Vec<Proposal> {
    let (limit, evidence) = ceiling(candidate, largest_amount);
    let strictness = match candidate.largest() {
        Some(_) => candidate.strictness_of_traffic().max(Strictness::Review),
        None => Strictness::Review,
    };
    let is_in_text = candidate.value_type() == Some("string") && candidate.argument.non_numerals == 0;
    if !is_in_text && !is_number(candidate.value_type()) {
        return Vec::new();
    }
    let floor = if candidate.argument.range.is_some_and(|(least, _)| least < 0.0) {
        Proposal::new("min", -limit, strictness, "some values were negative")
    } else {
        Proposal::new("min", 0, strictness, "a negative amount would move money the other way")
    };
    let as_text = is_in_text.then(|| Proposal::new("type", "decimal", strictness, "it comes as text"));
    as_text.into_iter().chain([floor, Proposal::new("max", limit, strictness, evidence)]).collect()
}

/// The most money to allow, and the evidence for it.
fn ceiling(candidate: &Candidate<'_>, largest_amount: Option<f64>) -> (f64, String) {
    let (limit, evidence) = if let Some(most) = candidate.largest() {
        let values = count(candidate.argument.values, "value");
        (round_up(most * HEADROOM), format!("money; the largest of {values} was {}", roughly(most)))
    } else if let Some(most) = largest_amount {
        (round_up(most), format!("money; none seen here, and {} at most elsewhere", roughly(most)))
    } else {
        (PLACEHOLDER_AMOUNT, "money; none seen, so this is a placeholder: set your own".to_owned())
    };
    if let Some(maximum) = candidate.declared().and_then(|declared| declared.maximum)
        && 0.0 < maximum
        && maximum < limit
        && candidate.largest().is_none_or(|most| most <= maximum)
    {
        return (maximum, format!("money; {FROM_SCHEMA}"));
    }
    (limit, evidence)
}

/// The `min` and `max` of a number that isn't money.
pub(super) fn range_rules(candidate: &Candidate<'_>) -> Vec<Proposal> {
    let seen = candidate.argument.range;
    if let Some(declared) = candidate.declared()
        && let (Some(min), Some(max)) = (declared.minimum, declared.maximum)
        && min <= max
        && seen.is_none_or(|(least, most)| min <= least && most <= max)
    {
        return vec![candidate.schema_rule("min", min), candidate.schema_rule("max", max)];
    }
    let Some((least, most)) = seen else { return Vec::new() };
    if names::is_identifier(candidate.key) || most.max(-least) >= SMALLEST_ID {
        return Vec::new();
    }
    let min = if least < 0.0 { -round_up(-least * HEADROOM) } else { 0.0 };
    let max = round_up(most * HEADROOM).max(10.0);
    let (values, strictness) = (count(candidate.argument.values, "value"), candidate.strictness_of_traffic());
    vec![
        Proposal::new("min", min, strictness, format!("the smallest of {values} was {}", roughly(least))),
        Proposal::new("max", max, strictness, format!("the largest of {values} was {}", roughly(most))),
    ]
}
