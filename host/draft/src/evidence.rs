//! What the traffic showed of each argument, in a size that doesn't grow with the traffic.

use std::collections::{BTreeMap, BTreeSet};

use toolrail_json::{Kind, Value};
use toolrail_scan::hosts::{is_written_plainly, normal_host, url_host};
use toolrail_wire::EventKind;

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
    /// MCP's annotations.
    pub says_read_only: bool,
    pub says_destructive: bool,
    /// Known from memory events.
    pub memory: Option<EventKind>,
}

/// A list's elements count as values of the list's own argument, as they do for rules.
#[derive(Debug, Default)]
pub(crate) struct Argument {
    pub declared: Option<Declared>,
    pub members: BTreeMap<String, Argument>,
    /// How often it was there and not null.
    pub present: usize,
    /// Of the argument itself, and of its values: they differ for a list.
    pub types: BTreeSet<&'static str>,
    pub value_types: BTreeSet<&'static str>,
    pub values: usize,
    pub most_items: usize,
    pub range: Option<(f64, f64)>,
    pub longest: usize,
    /// Strings that aren't plain decimal numbers.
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
    /// Values that had no such text, or for which there was no room.
    pub others: usize,
}

impl Tally {
    fn add(&mut self, text: Option<String>) {
        match text.filter(|text| self.counts.len() < MAX_DISTINCT || self.counts.contains_key(text)) {
            Some(text) => *self.counts.entry(text).or_default() += 1,
            None => self.others += 1,
        }
    }

    pub fn total(&self) -> usize {
        self.counts.values().sum()
    }

    /// Whether at most `limit` texts account for every value.
    pub fn is_within(&self, limit: usize) -> bool {
        self.others == 0 && (1..=limit).contains(&self.counts.len())
    }

    /// A text that came only once or twice suggests that more are still to come.
    pub fn is_settled(&self) -> bool {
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

/// No fewer than `max_items` counts, which takes in inner lists and each address of a string.
fn most_items(list: Value<'_>) -> usize {
    list.items().map(|item| most_items(item).max(item.text().matches('@').count()).max(1)).sum()
}

impl Argument {
    pub fn member(&mut self, key: &str) -> Option<&mut Self> {
        let has_room = self.members.len() < MAX_MEMBERS || self.members.contains_key(key);
        has_room.then(|| self.members.entry(key.to_owned()).or_default())
    }

    pub fn observe(&mut self, key: &str, value: Value<'_>, depth: usize, provenance: &mut Provenance<'_>) {
        if value.is_null() {
            return;
        }
        self.present += 1;
        self.types.insert(type_of(value));
        self.most_items = self.most_items.max(most_items(value));
        self.observe_value(key, value, depth, provenance);
    }

    fn observe_value(&mut self, key: &str, value: Value<'_>, depth: usize, provenance: &mut Provenance<'_>) {
        match value.kind() {
            Kind::Array => {
                return value.items().for_each(|item| self.observe_value(key, item, depth, provenance));
            }
            // It makes the argument optional. Only `domain_allowlist` passes over it, so other rules must fit it.
            Kind::String if value.is_empty() && !self.types.contains("array") => {
                self.present = self.present.saturating_sub(1);
                self.value_types.insert("string");
                self.non_numerals += 1;
                self.choices.add(Some(String::new()));
                self.hosts.add(None);
                self.sources.add(None);
                return;
            }
            Kind::String => self.observe_text(key, &value.text(), provenance),
            Kind::Number => self.observe_number(value.raw()),
            Kind::Object if depth < MAX_DEPTH => {
                for (name, member) in value.members() {
                    let name = name.text();
                    // Deeper down, an undeclared key may be the user's data.
                    let is_name =
                        depth == 0 || self.members.contains_key(&*name) || names::is_field_name(&name);
                    if let Some(argument) = is_name.then(|| self.member(&name)).flatten() {
                        argument.observe(&name, member, depth + 1, provenance);
                    }
                }
            }
            Kind::Object | Kind::Bool | Kind::Null => {}
        }
        self.values += 1;
        self.value_types.insert(type_of(value));
    }

    fn observe_number(&mut self, text: &str) {
        if let Ok(number) = text.parse::<f64>() {
            let (least, most) = self.range.unwrap_or((number, number));
            self.range = Some((least.min(number), most.max(number)));
        }
    }

    fn observe_text(&mut self, key: &str, text: &str, provenance: &mut Provenance<'_>) {
        self.longest = self.longest.max(text.chars().count());
        if text.len() <= 30 && text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') {
            self.observe_number(text);
        } else {
            self.non_numerals += 1;
        }
        self.choices.add((text.len() <= MAX_CHOICE_BYTES).then(|| text.to_owned()));
        self.hosts.add(url_host(text).ok());
        match addresses(text) {
            Some(addresses) => addresses.into_iter().for_each(|(address, domain)| {
                self.domains.add(Some(domain));
                self.sources.add(provenance.source_of(address));
            }),
            None => {
                self.domains.add(None);
                self.sources.add(names::is_destination(key).then(|| provenance.source_of(text)).flatten());
            }
        }
    }
}

/// Each address of a plain list, with its domain. It takes no form that `domain_allowlist` refuses.
fn addresses(text: &str) -> Option<Vec<(&str, String)>> {
    let is_word = |text: &str, marks: &str| {
        text.chars().all(|letter| letter.is_alphanumeric() || marks.contains(letter))
    };
    let entries = text.split([',', ';']).map(|entry| entry.trim_matches(' ')).map(|entry| {
        let (name, address) =
            entry.strip_suffix('>').and_then(|entry| entry.split_once('<')).unwrap_or(("", entry));
        let (local, written) = address.split_once('@')?;
        let is_local =
            local.is_ascii() && local.split('.').all(|part| !part.is_empty() && is_word(part, "_+-'"));
        let domain = normal_host(written)
            .filter(|domain| domain.contains('.') && is_written_plainly(written, domain))?;
        (is_local && is_word(name, " .-'")).then_some((address, domain))
    });
    entries.collect()
}
