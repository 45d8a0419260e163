//! Whether one value meets one rule.
//!
//! A tool may read `"5"` as 5, or `[5]` as 5. A value of the wrong type is never coerced here, since the tool
//! might coerce it another way.

use std::borrow::Cow;

use toolrail_format::file::ValueType;
use toolrail_json::{Kind, Value};
use toolrail_messages::{Message, values};
use toolrail_scan::hosts::url_host;

use crate::checks::origin::WrongOrigin;
use crate::facts::normal::addresses;
use crate::facts::{Decimal, Machine};
use crate::policy::rules::{Candidate, OriginSource, Rule, check_spelling};

/// What is wrong with a value, as the rest of a sentence that starts with its path.
#[derive(Debug)]
pub(super) enum Breach {
    /// It breaks the rule, which may ask for a review.
    Broken(Message),
    WrongOrigin(Box<WrongOrigin>),
    /// The tool might read something else than the guard did. No review can mend that.
    Ambiguous(Message),
}

/// Tools flatten a list of lists, and split a string of several addresses, so those count for each of theirs.
pub fn count_items(value: Value<'_>) -> usize {
    match value.kind() {
        Kind::Array => value.items().map(|item| count_items(item).max(1)).sum(),
        Kind::String if value.raw().contains('@') => {
            let text = value.text();
            addresses(&text).map_or_else(|_| text.matches('@').count(), |found| found.len())
        }
        _ => 1,
    }
}

fn require(holds: bool, otherwise: impl FnOnce() -> Message) -> Result<(), Breach> {
    if holds { Ok(()) } else { Err(Breach::Broken(otherwise())) }
}

fn wrong_type(wanted: Message, value: Value<'_>) -> Message {
    let found = match value.kind() {
        Kind::Null => values::null(),
        Kind::Bool => values::a_boolean(),
        Kind::Number => values::a_number(),
        Kind::String => values::a_string(),
        Kind::Array => values::a_list(),
        Kind::Object => values::an_object(),
    };
    values::wrong_type(wanted, found)
}

/// With `is_decimal`, it may be in a string. The error is the rest of a sentence about the value.
pub(crate) fn number(value: Value<'_>, is_decimal: bool) -> Result<Decimal, Message> {
    if is_decimal && value.kind() == Kind::String {
        return Decimal::parse_grouped(&value.text()).ok_or_else(|| values::must_be(values::a_decimal()));
    }
    Decimal::parse(value.raw()).ok_or_else(|| wrong_type(values::a_number(), value))
}

fn text(value: Value<'_>) -> Result<Cow<'_, str>, Breach> {
    if value.kind() == Kind::String {
        Ok(value.text())
    } else {
        Err(Breach::Ambiguous(wrong_type(values::a_string(), value)))
    }
}

/// A list's entries are text, and an id may be a plain whole number.
fn list_entry(value: Value<'_>) -> Result<Cow<'_, str>, Breach> {
    if value.as_u64().is_some() { Ok(value.raw().into()) } else { text(value) }
}

/// What the argument's other rules say, in this entry or another.
#[derive(Clone, Copy, Default)]
pub(super) struct Leeway {
    pub has_min: bool,
    pub is_decimal: bool,
}

/// Answers for `origin`.
pub(super) type Vouch<'v> = &'v mut dyn FnMut(&str, &[OriginSource]) -> Result<(), Box<WrongOrigin>>;

pub(super) fn check_value(
    rule: &Rule,
    value: Value<'_>,
    leeway: Leeway,
    machine: &Machine,
    vouch: Vouch<'_>,
) -> Result<(), Breach> {
    let Leeway { has_min, is_decimal } = leeway;
    match rule {
        Rule::Type(wanted) => check_type(*wanted, value),
        Rule::MaxItems { .. } if value.kind() != Kind::Array => {
            Err(Breach::Ambiguous(wrong_type(values::a_list(), value)))
        }
        Rule::MaxItems { limit, has_rows } => {
            let count = if *has_rows { value.items().count() } else { count_items(value) };
            require(count <= *limit, || values::too_many_items(*limit))
        }
        Rule::Min(limit) => {
            let number = number(value, is_decimal).map_err(Breach::Ambiguous)?;
            require(number >= limit.value, || values::below_minimum(&limit.written))
        }
        Rule::Max(limit) => {
            let number = number(value, is_decimal).map_err(Breach::Ambiguous)?;
            require(number <= limit.value, || values::above_maximum(&limit.written))?;
            // A negative amount is under every ceiling, and moves the money the other way.
            let is_reversed = number.is_negative() && limit.value.is_positive() && !has_min;
            require(!is_reversed, values::negative_without_min)
        }
        Rule::MinLength(limit) => {
            require(text(value)?.chars().count() >= *limit, || values::too_short(*limit))
        }
        Rule::MaxLength(limit) => {
            require(text(value)?.chars().count() <= *limit, || values::too_long(*limit))
        }
        Rule::OneOf(allowed) => {
            let is_amount = |allowed: &serde_json::Value| {
                is_decimal
                    && allowed.is_number()
                    && number(value, true).ok() == Decimal::parse(&allowed.to_string())
            };
            let is_allowed = allowed.iter().any(|allowed| equals(value, allowed) || is_amount(allowed));
            require(is_allowed, values::not_one_of)
        }
        Rule::Pattern(pattern) => require(pattern.is_match(&text(value)?), values::breaks_pattern),
        Rule::Allowlist(name, entries) => {
            require(entries.contains(&*list_entry(value)?), || values::not_in_list(name))
        }
        Rule::Denylist(name, entries) => {
            require(!entries.holds(&list_entry(value)?), || values::in_denylist(name))
        }
        Rule::Domains(domains) => {
            let addresses = addresses(&text(value)?).map_err(Breach::Ambiguous)?;
            let all_listed = addresses.iter().all(|address| domains.contains(&address.domain));
            require(all_listed, values::outside_domains)
        }
        Rule::UrlHosts(hosts) => {
            let host = url_host(&text(value)?).map_err(Breach::Ambiguous)?;
            require(hosts.contains(&host), values::host_not_allowed)
        }
        Rule::Within(folders) => {
            match folders.hold_argument(&text(value)?, machine).map_err(Breach::Ambiguous)? {
                Some(true) => Ok(()),
                None if folders.names_workspace() && machine.workspaces.is_empty() => {
                    Err(Breach::Broken(values::no_workspace()))
                }
                _ => Err(Breach::Broken(values::outside_folders())),
            }
        }
        Rule::Excludes(exclusions) => {
            let text = text(value)?;
            let path = if text.is_empty() { "." } else { &text };
            check_spelling(path).map_err(Breach::Ambiguous)?;
            let paths =
                alternatives(path).ok_or_else(|| Breach::Ambiguous(values::too_many_alternatives()))?;
            // A tool that is given a folder may read all that is in it.
            let met = paths.iter().find_map(|path| {
                exclusions.find(&Candidate::new(machine, &machine.locate_argument(path), true), |_| true)
            });
            met.map_or(Ok(()), |glob| Err(Breach::Broken(values::excluded(&glob.written))))
        }
        Rule::Not(inner) => {
            let is_passed = may_pass(inner, value, leeway, machine, vouch)?;
            require(!is_passed, || values::matches_forbidden(inner.name()))
        }
        Rule::Origin(sources) => {
            let written = if value.kind() == Kind::Number { value.raw().into() } else { text(value)? };
            vouch(&written, sources).map_err(Breach::WrongOrigin)
        }
    }
}

/// The paths that a search tool would make of `src/{a,b}` or of `a,b`. `None` if they are too many.
fn alternatives(path: &str) -> Option<Vec<String>> {
    const MOST: usize = 256;
    let (mut all, mut waiting, mut count) = (vec![path.to_owned()], vec![path.to_owned()], 0);
    while let Some(path) = waiting.pop().filter(|path| path.contains(',')) {
        let group = path.split_once('}').and_then(|(start, after)| Some((start.rsplit_once('{')?, after)));
        let ((before, choices), after) = group.unwrap_or((("", &path), ""));
        for choice in choices.split(',') {
            count += 1;
            let one = format!("{before}{}{after}", choice.trim());
            if count > MOST {
                return None;
            }
            if one.contains(',') { waiting.push(one) } else { all.push(one) }
        }
    }
    Some(all)
}

/// For `not`. A rule fails where it is in doubt, and that must not turn into a pass.
fn may_pass(
    rule: &Rule,
    value: Value<'_>,
    leeway: Leeway,
    machine: &Machine,
    vouch: Vouch<'_>,
) -> Result<bool, Breach> {
    match rule {
        Rule::Domains(domains) => {
            let addresses = addresses(&text(value)?).map_err(Breach::Ambiguous)?;
            Ok(addresses.iter().any(|address| domains.contains(&address.domain)))
        }
        Rule::Within(folders) => {
            Ok(folders.hold_argument(&text(value)?, machine).map_err(Breach::Ambiguous)? != Some(false))
        }
        Rule::OneOf(choices) if !choices.iter().any(|choice| kind_of(choice) == value.kind()) => {
            Err(Breach::Ambiguous(wrong_type(values::of_enum_type(), value)))
        }
        Rule::OneOf(choices) if value.kind() == Kind::String && value.raw().contains('@') => {
            let text = value.text();
            let mut parts = text.split([',', ';', '<', '>']).map(str::trim).chain([&*text]);
            Ok(parts.any(|part| choices.iter().any(|choice| choice == part)))
        }
        _ => match check_value(rule, value, leeway, machine, vouch) {
            Ok(()) => Ok(true),
            Err(Breach::Broken(_)) => Ok(false),
            Err(Breach::WrongOrigin(wrong)) => Ok(wrong.is_in_doubt),
            Err(ambiguous) => Err(ambiguous),
        },
    }
}

fn kind_of(choice: &serde_json::Value) -> Kind {
    match choice {
        serde_json::Value::String(_) => Kind::String,
        serde_json::Value::Number(_) => Kind::Number,
        serde_json::Value::Bool(_) => Kind::Bool,
        _ => Kind::Null,
    }
}

fn check_type(wanted: ValueType, value: Value<'_>) -> Result<(), Breach> {
    let (kind, words) = match wanted {
        ValueType::Decimal => return number(value, true).map(drop).map_err(Breach::Ambiguous),
        ValueType::String => (Kind::String, values::a_string()),
        ValueType::Number | ValueType::Integer => (Kind::Number, values::a_number()),
        ValueType::Boolean => (Kind::Bool, values::a_boolean()),
        ValueType::Array => (Kind::Array, values::a_list()),
        ValueType::Object => (Kind::Object, values::an_object()),
    };
    require(value.kind() == kind, || wrong_type(words, value))?;
    let is_fraction =
        wanted == ValueType::Integer && !number(value, false).map_err(Breach::Ambiguous)?.is_whole();
    require(!is_fraction, || values::must_be(values::a_whole_number()))
}

fn equals(value: Value<'_>, allowed: &serde_json::Value) -> bool {
    match (value.kind(), allowed) {
        (Kind::String, serde_json::Value::String(allowed)) => value.text() == *allowed,
        (Kind::Number, serde_json::Value::Number(allowed)) => {
            Decimal::parse(value.raw()) == Decimal::parse(&allowed.to_string())
        }
        (Kind::Bool, serde_json::Value::Bool(allowed)) => value.is_true() == *allowed,
        (Kind::Null, serde_json::Value::Null) => true,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policy::rules::Bound;

    fn at_most_100(json: &str, has_min: bool) -> Result<(), Breach> {
        let rule = Rule::Max(Bound { value: Decimal::parse("100").unwrap(), written: "100".to_owned() });
        check_value(
            &rule,
            toolrail_json::parse(json).unwrap(),
            Leeway { has_min, is_decimal: false },
            &Machine::default(),
            &mut |_, _| Ok(()),
        )
    }

    #[test]
    fn a_number_in_a_string_is_ambiguous() {
        assert!(matches!(at_most_100("\"5\"", true), Err(Breach::Ambiguous(_))));
    }

    #[test]
    fn a_negative_amount_needs_a_minimum() {
        assert!(matches!(at_most_100("-500", false), Err(Breach::Broken(_))));
        assert!(at_most_100("-500", true).is_ok());
    }
}
