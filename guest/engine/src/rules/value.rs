//! The rules for one value. A value of the wrong type is never coerced.

use std::collections::HashSet;
use std::rc::Rc;

use regex::Regex;
use toolrail_json::{Kind, Value};
use toolrail_scan::hosts::{HostList, url_host};

use super::{Bound, Denylist, Folder};
use crate::decimal::Decimal;
use crate::normal::addresses;
use crate::origin::OriginSource;
use toolrail_format::file::ValueType;

/// The seed is fixed because the guest has no source of randomness.
pub(crate) type Allowlist = HashSet<String, foldhash::fast::FixedState>;

#[derive(Debug)]
pub(crate) enum Rule {
    Type(ValueType),
    MaxItems {
        limit: usize,
        /// The policy says that the elements are lists, as the rows of a table are, so each counts once.
        has_rows: bool,
    },
    Min(Bound),
    Max(Bound),
    MinLength(usize),
    MaxLength(usize),
    OneOf(Vec<serde_json::Value>),
    Pattern(Regex),
    Allowlist(String, Rc<Allowlist>),
    Denylist(String, Rc<Denylist>),
    Domains(HostList),
    UrlHosts(HostList),
    Within(Vec<Folder>),
    Origin(Vec<OriginSource>),
}

/// What is wrong with a value, as the rest of a sentence that starts with its path.
#[derive(Debug)]
pub(crate) enum Breach {
    /// It breaks the rule, which may ask for a review.
    Broken(String),
    /// The tool might read something else than the guard did. No review can mend that.
    Ambiguous(String),
}

/// Tools flatten a list of lists, and split a string of several addresses, so those count for each of theirs.
fn count_items(value: Value<'_>) -> usize {
    match value.kind() {
        Kind::Array => value.items().map(|item| count_items(item).max(1)).sum(),
        Kind::String if value.raw().contains('@') => {
            let text = value.text();
            addresses(&text).map_or_else(|_| text.matches('@').count(), |found| found.len())
        }
        _ => 1,
    }
}

fn require(holds: bool, otherwise: impl FnOnce() -> String) -> Result<(), Breach> {
    if holds { Ok(()) } else { Err(Breach::Broken(otherwise())) }
}

fn wrong_type(wanted: &str, value: Value<'_>) -> String {
    let found = match value.kind() {
        Kind::Null => "null",
        Kind::Bool => "a boolean",
        Kind::Number => "a number",
        Kind::String => "a string",
        Kind::Array => "a list",
        Kind::Object => "an object",
    };
    format!("must be {wanted}, and is {found}")
}

fn ambiguous(cause: &str) -> Breach {
    Breach::Ambiguous(cause.to_owned())
}

impl Breach {
    pub fn number(value: Value<'_>) -> Result<Decimal, Self> {
        Decimal::parse(value.raw()).ok_or_else(|| Self::Ambiguous(wrong_type("a number", value)))
    }

    fn text(value: Value<'_>) -> Result<std::borrow::Cow<'_, str>, Self> {
        if value.kind() == Kind::String {
            Ok(value.text())
        } else {
            Err(Self::Ambiguous(wrong_type("a string", value)))
        }
    }

    /// A list's entries are text, and an id may be a plain whole number.
    fn entry(value: Value<'_>) -> Result<std::borrow::Cow<'_, str>, Self> {
        if value.as_u64().is_some() { Ok(value.raw().into()) } else { Self::text(value) }
    }
}

impl Rule {
    /// The rule's key in the policy.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Type(_) => "type",
            Self::MaxItems { .. } => "max_items",
            Self::Min(_) => "min",
            Self::Max(_) => "max",
            Self::MinLength(_) => "min_len",
            Self::MaxLength(_) => "max_len",
            Self::OneOf(_) => "enum",
            Self::Pattern(_) => "pattern",
            Self::Allowlist(..) => "allowlist_ref",
            Self::Denylist(..) => "denylist_ref",
            Self::Domains(_) => "domain_allowlist",
            Self::UrlHosts(_) => "url_allowlist",
            Self::Within(_) => "path_within",
            Self::Origin(_) => "origin",
        }
    }

    /// Whether it looks at a list itself, and not at its elements. `type` is how a policy forbids a
    /// list, so it goes to the elements only where `max_items` shows that a list is expected.
    pub fn takes_whole_list(&self, siblings: &[Self]) -> bool {
        match self {
            Self::Type(ValueType::Array) | Self::MaxItems { .. } => true,
            Self::Type(_) => !siblings.iter().any(|rule| matches!(rule, Self::MaxItems { .. })),
            _ => false,
        }
    }

    /// Whether, on a recipient, it says who may be one.
    pub fn limits_recipients(&self) -> bool {
        matches!(
            self,
            Self::Domains(_)
                | Self::Allowlist(..)
                | Self::Denylist(..)
                | Self::Origin(_)
                | Self::OneOf(_)
                | Self::Pattern(_)
        )
    }

    /// `comes_from` answers for `origin`, which needs the conversation.
    pub fn check(
        &self,
        value: Value<'_>,
        mut comes_from: impl FnMut(&str, &[OriginSource]) -> Result<(), String>,
    ) -> Result<(), Breach> {
        match self {
            Self::Type(wanted) => check_type(*wanted, value),
            Self::MaxItems { .. } if value.kind() != Kind::Array => {
                Err(Breach::Ambiguous(wrong_type("a list", value)))
            }
            Self::MaxItems { limit, has_rows } => {
                let count = if *has_rows { value.items().count() } else { count_items(value) };
                require(count <= *limit, || format!("has more than {limit} items"))
            }
            Self::Min(limit) => require(Breach::number(value)? >= limit.value, || {
                format!("is below the minimum of {}", limit.written)
            }),
            Self::Max(limit) => require(Breach::number(value)? <= limit.value, || {
                format!("is above the limit of {}", limit.written)
            }),
            Self::MinLength(limit) => require(Breach::text(value)?.chars().count() >= *limit, || {
                format!("is shorter than {limit} characters")
            }),
            Self::MaxLength(limit) => require(Breach::text(value)?.chars().count() <= *limit, || {
                format!("is longer than {limit} characters")
            }),
            Self::OneOf(allowed) => require(allowed.iter().any(|allowed| equals(value, allowed)), || {
                "is not one of the allowed values".to_owned()
            }),
            Self::Pattern(pattern) => {
                require(pattern.is_match(&Breach::text(value)?), || "does not match its pattern".to_owned())
            }
            Self::Allowlist(name, entries) => {
                require(entries.contains(&*Breach::entry(value)?), || format!("is not in the list `{name}`"))
            }
            Self::Denylist(name, entries) => {
                require(!entries.holds(&Breach::entry(value)?), || format!("is in the denylist `{name}`"))
            }
            Self::Domains(domains) => {
                let all_listed = addresses(&Breach::text(value)?)
                    .map_err(ambiguous)?
                    .iter()
                    .all(|address| domains.contains(&address.domain));
                require(all_listed, || "has an address outside the allowed domains".to_owned())
            }
            Self::UrlHosts(hosts) => {
                require(hosts.contains(&url_host(&Breach::text(value)?).map_err(ambiguous)?), || {
                    "has a host that is not allowed".to_owned()
                })
            }
            Self::Within(folders) => {
                let path = Folder::new(&Breach::text(value)?).map_err(ambiguous)?;
                require(folders.iter().any(|folder| folder.contains(&path)), || {
                    "is outside the allowed folders".to_owned()
                })
            }
            Self::Origin(sources) if value.kind() == Kind::Number => {
                comes_from(value.raw(), sources).map_err(Breach::Broken)
            }
            Self::Origin(sources) => comes_from(&Breach::text(value)?, sources).map_err(Breach::Broken),
        }
    }
}

fn check_type(wanted: ValueType, value: Value<'_>) -> Result<(), Breach> {
    let (kind, words) = match wanted {
        ValueType::String => (Kind::String, "a string"),
        ValueType::Number | ValueType::Integer => (Kind::Number, "a number"),
        ValueType::Boolean => (Kind::Bool, "a boolean"),
        ValueType::Array => (Kind::Array, "a list"),
        ValueType::Object => (Kind::Object, "an object"),
    };
    require(value.kind() == kind, || wrong_type(words, value))?;
    require(wanted != ValueType::Integer || Breach::number(value)?.is_whole(), || {
        "must be a whole number".to_owned()
    })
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
