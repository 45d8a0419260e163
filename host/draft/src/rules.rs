//! From the evidence on one argument to the rules that it supports.

use std::collections::BTreeSet;

use crate::evidence::{Argument, Tally};
use crate::names::{self, Effect};
use crate::proposal::{ENOUGH, Proposal, Standing, count, roughly, round_up};
use crate::provenance::USER;
use crate::schema::Declared;
use crate::yaml;

const HEADROOM: f64 = 5.0;
/// The ceiling where no amount at all was seen.
const PLACEHOLDER_AMOUNT: f64 = 100.0;
const MAX_CHOICES: usize = 6;
const MAX_DECLARED_CHOICES: usize = 40;
const MAX_HOSTS: usize = 8;
const MAX_SOURCES: usize = 4;
const SCHEMA: &str = "the schema says so";
/// Anyone can get an address at these, so allowing one limits nothing.
const PUBLIC_MAIL: [&str; 10] = [
    "gmail.com",
    "outlook.com",
    "hotmail.com",
    "yahoo.com",
    "yahoo.com.tw",
    "icloud.com",
    "proton.me",
    "qq.com",
    "163.com",
    "126.com",
];

pub(crate) struct Subject<'e> {
    /// The last key of its path.
    pub key: &'e str,
    pub argument: &'e Argument,
    pub effect: Effect,
}

/// The one type among `types`, if there is one. Whole numbers are numbers too.
fn one_type<'t>(types: impl IntoIterator<Item = &'t &'static str>) -> Option<&'static str> {
    let mut types: BTreeSet<_> = types.into_iter().copied().collect();
    if types.contains("number") {
        types.remove("integer");
    }
    types.first().copied().filter(|&name| types.len() == 1 && !matches!(name, "any" | "null"))
}

impl Subject<'_> {
    fn declared<T>(&self, read: impl FnOnce(&Declared) -> Option<T>) -> Option<T> {
        self.argument.declared.as_ref().and_then(read)
    }

    /// A rule on values denies one of another type outright, so it needs schema and traffic to agree.
    pub fn value_type(&self) -> Option<&'static str> {
        // One call that wrote an amount as text must not cost the argument its ceiling.
        let is_declared_number =
            matches!(self.declared(|declared| one_type(&declared.value_types)), Some("integer" | "number"));
        if is_declared_number && names::is_money(self.key, self.effect) {
            return Some("number");
        }
        let declared = self.argument.declared.iter().flat_map(|declared| &declared.value_types);
        let is_open = |name: &&&str| **name == "any" && self.argument.values > 0;
        one_type(declared.filter(|name| !is_open(name)).chain(&self.argument.value_types))
    }

    fn is_number(&self) -> bool {
        matches!(self.value_type(), Some("integer" | "number"))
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

    pub fn largest(&self) -> Option<f64> {
        self.argument.range.map(|(least, most)| most.max(-least)).filter(|&largest| largest > 0.0)
    }

    /// A schema's word is worth a review at once, and a denial once traffic has borne it out.
    fn by_schema(&self) -> Standing {
        Standing::of(self.argument.present).max(Standing::Review)
    }

    /// Values in one call's list are not independent evidence.
    fn by_traffic(&self) -> Standing {
        Standing::of(self.argument.present.min(self.argument.values))
    }

    /// `elsewhere` is the largest amount of money that any tool was given.
    pub fn proposals(&self, elsewhere: Option<f64>) -> Vec<Proposal> {
        let mut proposals: Vec<_> = self.kind().into_iter().chain(self.items()).collect();
        if self.is_money() {
            proposals.extend(self.ceiling(elsewhere));
        } else if self.is_number() {
            proposals.extend(self.range());
        } else if self.value_type() == Some("string") {
            let places = self.domains().or_else(|| self.hosts());
            let limit = self.choices().or(places).or_else(|| self.length());
            proposals.extend([limit, self.origin(), self.scan()].into_iter().flatten());
        }
        if self.effect == Effect::Unclear && !self.is_money() {
            proposals.iter_mut().for_each(|proposal| proposal.standing = Standing::CommentedOut);
        }
        proposals
    }

    fn kind(&self) -> Option<Proposal> {
        let seen = &self.argument.types;
        let calls = count(self.argument.present, "call");
        match self.declared(|declared| {
            one_type(&declared.types).map(|name| (name, one_type(seen.union(&declared.types))))
        }) {
            Some((name, Some(agreed))) if name == agreed => {
                Some(Proposal::new("type", name, self.by_schema(), SCHEMA))
            }
            Some(_) => None,
            None if self.declared(|declared| (declared.types.len() > 1).then_some(())).is_some() => None,
            // Whole numbers so far don't rule out a fraction.
            None => one_type(seen).map(|name| if name == "integer" { "number" } else { name }).map(|name| {
                Proposal::new("type", name, Standing::of(self.argument.present), format!("so in {calls}"))
            }),
        }
    }

    fn items(&self) -> Option<Proposal> {
        let Argument { types, most_items, present, .. } = self.argument;
        let declared = self.argument.declared.iter().flat_map(|declared| &declared.types);
        one_type(declared.chain(types)).filter(|&name| name == "array")?;
        if let Some(limit) =
            self.declared(|declared| declared.max_items).filter(|&limit| limit >= *most_items as f64)
        {
            return Some(Proposal::new("max_items", limit as u32, self.by_schema(), SCHEMA));
        }
        let evidence = format!("at most {most_items} in {}", count(*present, "call"));
        let limit = round_up(*most_items as f64 * HEADROOM).max(10.0);
        (*present > 0).then(|| Proposal::new("max_items", limit, Standing::of(*present), evidence))
    }

    /// Always live. It is empty only where no rule can compare the values.
    fn ceiling(&self, elsewhere: Option<f64>) -> Vec<Proposal> {
        let values = count(self.argument.values, "value");
        let declared = self.declared(|declared| declared.maximum).filter(|&limit| limit > 0.0);
        let (mut limit, mut evidence) = match (self.largest(), elsewhere) {
            (Some(most), _) => {
                (round_up(most * HEADROOM), format!("money; the largest of {values} was {}", roughly(most)))
            }
            (None, Some(most)) => {
                (round_up(most), format!("money; none seen here, and {} at most elsewhere", roughly(most)))
            }
            (None, None) => {
                (PLACEHOLDER_AMOUNT, "money; none seen, so this is a placeholder: set your own".to_owned())
            }
        };
        if let Some(declared) = declared
            .filter(|&declared| self.largest().is_none_or(|most| most <= declared) && declared < limit)
        {
            (limit, evidence) = (declared, format!("money; {SCHEMA}"));
        }
        let standing =
            if self.largest().is_some() { self.by_traffic().max(Standing::Review) } else { Standing::Review };
        if self.is_number() {
            let floor = match self.argument.range {
                Some((least, _)) if least < 0.0 => {
                    Proposal::new("min", -limit, standing, "some values were negative")
                }
                _ => Proposal::new("min", 0, standing, "a negative amount would move money the other way"),
            };
            return vec![floor, Proposal::new("max", limit, standing, evidence)];
        }
        // `max` refuses text, so the ceiling is a number of digits.
        let digits = (limit.log10().ceil() as usize).max(1);
        let pattern = yaml::scalar(&format!("[0-9]{{1,{digits}}}([.][0-9]+)?"));
        let is_text = self.value_type() == Some("string") && self.argument.non_numerals == 0;
        let proposal = Proposal::new("pattern", pattern, standing, format!("{evidence}; it comes as text"));
        is_text.then_some(proposal).into_iter().collect()
    }

    fn range(&self) -> Vec<Proposal> {
        let seen = self.argument.range;
        let declared = self.declared(|declared| declared.minimum.zip(declared.maximum));
        if let Some((min, max)) = declared
            .filter(|&(min, max)| min <= max && seen.is_none_or(|seen| min <= seen.0 && seen.1 <= max))
        {
            return [("min", min), ("max", max)]
                .map(|(key, limit)| Proposal::new(key, limit, self.by_schema(), SCHEMA))
                .into();
        }
        // A long number is more likely someone's id than a quantity.
        let is_quantity =
            |&(least, most): &(f64, f64)| !names::is_identifier(self.key) && most.max(-least) < 1e6;
        let Some((least, most)) = seen.filter(is_quantity) else { return Vec::new() };
        let values = count(self.argument.values, "value");
        let min = if least < 0.0 { -round_up(-least * HEADROOM) } else { 0.0 };
        let max = round_up(most * HEADROOM).max(10.0);
        vec![
            Proposal::new(
                "min",
                min,
                self.by_traffic(),
                format!("the smallest of {values} was {}", roughly(least)),
            ),
            Proposal::new(
                "max",
                max,
                self.by_traffic(),
                format!("the largest of {values} was {}", roughly(most)),
            ),
        ]
    }

    fn choices(&self) -> Option<Proposal> {
        let seen = &self.argument.choices;
        if let Some(declared) = self.argument.declared.as_ref().and_then(|declared| declared.choices.as_ref())
        {
            let fits = seen.others == 0 && seen.counts.keys().all(|choice| declared.contains(choice));
            let is_public = || {
                !names::is_destination(self.key) && !declared.iter().any(|choice| names::is_personal(choice))
            };
            return (fits && declared.len() <= MAX_DECLARED_CHOICES && is_public())
                .then(|| Proposal::new("enum", yaml::list(declared), self.by_schema(), SCHEMA));
        }
        let is_label = |choice: &String| {
            choice.len() <= 24
                && choice.chars().all(|letter| letter.is_alphabetic() || matches!(letter, '_' | '-'))
        };
        let repeats = seen.total() >= 2 * seen.counts.len();
        (names::is_category(self.key)
            && seen.is_within(MAX_CHOICES)
            && repeats
            && seen.counts.keys().all(is_label))
        // However often a few choices come, a rare one may be just as legitimate.
        .then(|| self.listed("enum", seen, "value", Standing::Review))
    }

    fn domains(&self) -> Option<Proposal> {
        let seen = Some(&self.argument.domains).filter(|seen| seen.is_within(MAX_HOSTS))?;
        if !seen.counts.keys().any(|domain| PUBLIC_MAIL.contains(&domain.as_str())) {
            return Some(self.listed("domain_allowlist", seen, "recipient", Standing::Deny));
        }
        let mut proposal = self.listed("domain_allowlist", seen, "recipient", Standing::CommentedOut);
        proposal.evidence.push_str(", but anyone can get an address at one of these");
        Some(proposal)
    }

    fn hosts(&self) -> Option<Proposal> {
        let is_address = |host: &String| {
            !host.contains(char::is_alphabetic) || host.contains('[') || names::is_personal(host)
        };
        let seen = &self.argument.hosts;
        (seen.is_within(MAX_HOSTS) && !seen.counts.keys().any(is_address))
            .then(|| self.listed("url_allowlist", seen, "URL", Standing::Deny))
    }

    fn listed(&self, key: &'static str, seen: &Tally, noun: &str, at_most: Standing) -> Proposal {
        let at_most = if seen.is_settled() { at_most } else { at_most.min(Standing::Review) };
        let evidence = format!("no other in {}", count(seen.total(), noun));
        Proposal::new(key, yaml::list(seen.counts.keys()), self.by_traffic().min(at_most), evidence)
    }

    fn length(&self) -> Option<Proposal> {
        let Argument { longest, values, .. } = *self.argument;
        if let Some(limit) =
            self.declared(|declared| declared.max_length).filter(|&limit| limit >= longest as f64)
        {
            return Some(Proposal::new("max_len", limit as u32, self.by_schema(), SCHEMA));
        }
        let limit = round_up(longest as f64 * HEADROOM).max(200.0);
        let evidence =
            format!("the longest of {} had {}", count(values, "value"), count(longest, "character"));
        (values > 0).then(|| Proposal::new("max_len", limit, self.by_traffic(), evidence))
    }

    /// Never a denial: the user can settle it by stating the value.
    fn origin(&self) -> Option<Proposal> {
        let seen = &self.argument.sources;
        let (traced, all) = (seen.total(), seen.total() + seen.others);
        if traced <= seen.others || seen.counts.len() > MAX_SOURCES {
            return None;
        }
        let sources =
            [USER].into_iter().chain(seen.counts.keys().map(String::as_str).filter(|&source| source != USER));
        let standing =
            if seen.others == 0 { self.by_traffic().min(Standing::Review) } else { Standing::CommentedOut };
        let evidence = format!("{traced} of {} came from there", count(all, "value"));
        Some(Proposal::new("origin", yaml::list(sources), standing, evidence))
    }

    /// A finding always denies, and traffic can't tell whether sending personal data is the tool's job.
    fn scan(&self) -> Option<Proposal> {
        let is_prose = names::is_prose(self.key) && self.effect == Effect::Sends;
        is_prose
            .then(|| Proposal::new("output_scan", true, Standing::CommentedOut, "this text leaves the agent"))
    }

    /// Why the argument may be left out, unless it is known that it may not.
    pub fn optional(&self, parent: &Argument) -> Option<String> {
        let missing = parent.values.saturating_sub(self.argument.present);
        match &self.argument.declared {
            _ if missing > 0 => Some(format!("absent or empty in {missing} of {}", parent.values)),
            Some(declared) => (!declared.is_required).then(|| SCHEMA.to_owned()),
            None => (self.argument.present < ENOUGH).then(|| "too few calls to tell".to_owned()),
        }
    }
}
