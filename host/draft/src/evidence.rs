//! What the traffic showed of each argument, in a size that doesn't grow with the traffic.

use std::collections::{BTreeMap, BTreeSet};

use toolrail_engine::matching::{addresses, amount_in_text, count_items};
use toolrail_json::{Kind, Value};
use toolrail_scan::hosts::url_host;
use toolrail_wire::EventKind;

use crate::daily::Days;
use crate::names;
use crate::provenance::Provenance;
use crate::schema::Declared;

pub(crate) const MAX_DEPTH: usize = 5;
const MAX_MEMBERS: usize = 200;
const MAX_DISTINCT: usize = 64;
const MAX_CHOICE_BYTES: usize = 64;

#[derive(Debug, Default)]
pub(crate) struct Tool {
    /// The arguments as one object.
    pub arguments: Argument,
    pub days: Days,
    /// This and the next field are MCP's annotations.
    pub says_read_only: bool,
    pub says_destructive: bool,
    /// The kind of memory event that named the tool, if one did.
    pub memory: Option<EventKind>,
}

/// A list's elements count as values of the list's own argument, as they do for rules.
#[derive(Debug, Default)]
pub(crate) struct Argument {
    pub declared: Option<Declared>,
    pub members: BTreeMap<String, Argument>,
    /// How often it was there and not null.
    pub present: usize,
    /// The JSON types that the argument itself had.
    pub types: BTreeSet<&'static str>,
    /// The types of its values. For a list, those are its elements.
    pub value_types: BTreeSet<&'static str>,
    pub values: usize,
    /// The length of the longest list, as `max_items` counts it.
    pub most_items: usize,
    /// The smallest and the largest number.
    pub range: Option<(f64, f64)>,
    /// The length of the longest string, in characters.
    pub longest: usize,
    /// How many strings were not plain decimal numbers.
    pub non_numerals: usize,
    pub choices: Tally,
    pub domains: Tally,
    pub hosts: Tally,
    pub sources: Tally,
}

/// Counts of a few distinct texts.
#[derive(Debug, Default)]
pub(crate) struct Tally {
    pub counts: BTreeMap<String, usize>,
    /// How many values had no such text, or came when there was no room for another.
    pub others: usize,
}

impl Tally {
    fn add(&mut self, text: Option<String>) {
        match text {
            Some(text) if self.counts.len() < MAX_DISTINCT || self.counts.contains_key(&text) => {
                *self.counts.entry(text).or_default() += 1;
            }
            _ => self.others += 1,
        }
    }

    pub fn total(&self) -> usize {
        self.counts.values().sum()
    }

    /// Whether at most `limit` texts account for every value.
    pub fn is_within(&self, limit: usize) -> bool {
        self.others == 0 && (1..=limit).contains(&self.counts.len())
    }

    /// Whether each text came three times. A rarer one suggests that more are still to come.
    pub fn looks_complete(&self) -> bool {
        self.counts.values().all(|&count| count > 2)
    }
}

pub(crate) fn type_of(value: Value<'_>) -> &'static str {
    match value.kind() {
        Kind::Null => "null",
        Kind::Bool => "boolean",
        Kind::Number if value.raw().parse().is_ok_and(|number: f64| number.fract() == 0.0) => "integer",
        Kind::Number => "number",
        Kind::String => "string",
        Kind::Array => "array",
        Kind::Object => "object",
    }
}

impl Argument {
    /// The evidence on a member. Returns `None` if there is no room for another.
    pub fn member(&mut self, key: &str) -> Option<&mut Self> {
        if self.members.len() >= MAX_MEMBERS && !self.members.contains_key(key) {
            return None;
        }
        Some(self.members.entry(key.to_owned()).or_default())
    }

    /// Adds what one call gave for the argument `key`, which lies inside `depth` objects.
    pub fn observe(&mut self, key: &str, value: Value<'_>, depth: usize, provenance: &mut Provenance<'_>) {
        if value.is_null() {
            return;
        }
        self.present += 1;
        self.types.insert(type_of(value));
        if value.kind() == Kind::Array {
            self.most_items = self.most_items.max(count_items(value));
        }
        self.observe_value(key, value, depth, provenance);
    }

    fn observe_value(&mut self, key: &str, value: Value<'_>, depth: usize, provenance: &mut Provenance<'_>) {
        match value.kind() {
            Kind::Array => {
                for item in value.items() {
                    self.observe_value(key, item, depth, provenance);
                }
                return;
            }
            Kind::String if value.is_empty() && !self.types.contains("array") => {
                self.observe_empty_string();
                return;
            }
            Kind::String => self.observe_text(key, &value.text(), provenance),
            Kind::Number => self.observe_number(value.raw().parse().ok()),
            Kind::Object if depth < MAX_DEPTH => self.observe_members(value, depth, provenance),
            Kind::Object | Kind::Bool | Kind::Null => {}
        }
        self.values += 1;
        self.value_types.insert(type_of(value));
    }

    /// An empty string makes the argument optional. Every rule but `domain_allowlist` still applies to it.
    fn observe_empty_string(&mut self) {
        self.present = self.present.saturating_sub(1);
        self.value_types.insert("string");
        self.non_numerals += 1;
        self.choices.add(Some(String::new()));
        self.hosts.add(None);
        self.sources.add(None);
    }

    fn observe_members(&mut self, object: Value<'_>, depth: usize, provenance: &mut Provenance<'_>) {
        for (key, value) in object.members() {
            let key = key.text();
            // Below the top, a key that no schema declares may be the user's data.
            let is_name = depth == 0 || self.members.contains_key(&*key) || names::is_field_name(&key);
            if is_name && let Some(member) = self.member(&key) {
                member.observe(&key, value, depth + 1, provenance);
            }
        }
    }

    fn observe_number(&mut self, number: Option<f64>) {
        if let Some(number) = number {
            let (least, most) = self.range.unwrap_or((number, number));
            self.range = Some((least.min(number), most.max(number)));
        }
    }

    fn observe_text(&mut self, key: &str, text: &str, provenance: &mut Provenance<'_>) {
        self.longest = self.longest.max(text.chars().count());
        match amount_in_text(text) {
            Some(amount) => self.observe_number(Some(amount)),
            None => self.non_numerals += 1,
        }
        self.choices.add(if text.len() <= MAX_CHOICE_BYTES { Some(text.to_owned()) } else { None });
        self.hosts.add(url_host(text).ok());
        match addresses(text) {
            // A text such as `lodash@latest` has an address's form, but is none.
            Ok(addresses) if addresses.iter().all(|address| address.domain.contains('.')) => {
                for address in addresses {
                    self.sources.add(provenance.source_of(&format!("{}@{}", address.local, address.domain)));
                    self.domains.add(Some(address.domain));
                }
            }
            _ => {
                self.domains.add(None);
                self.sources.add(if names::is_destination(key) { provenance.source_of(text) } else { None });
            }
        }
    }
}
