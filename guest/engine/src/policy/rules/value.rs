//! The rules that a policy can give to one value.

use std::collections::HashSet;
use std::rc::Rc;

use regex::Regex;
use toolrail_format::file::ValueType;
use toolrail_scan::fields::PathPattern;
use toolrail_scan::hosts::HostList;
use wildmatch::WildMatch;

use super::denylist::Denylist;
use super::globs::Exclusions;
use super::paths::Folders;
use crate::facts::Decimal;

/// A limit, and how the policy wrote it.
#[derive(Debug)]
pub(crate) struct Bound {
    pub value: Decimal,
    pub written: String,
}

/// One of the places that `origin` allows a value to come from.
#[derive(Debug)]
pub(crate) enum OriginSource {
    /// A user's or a system message.
    User,
    /// A system or a developer message.
    System,
    Result {
        /// How the policy wrote it.
        label: String,
        tool: WildMatch,
        /// With none, the whole result.
        path: Option<PathPattern>,
    },
}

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
    Within(Folders),
    Excludes(Exclusions),
    Origin(Vec<OriginSource>),
    /// The value must not pass this one.
    Not(Box<Rule>),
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
            Self::Excludes(_) => "path_excludes",
            Self::Origin(_) => "origin",
            Self::Not(_) => "not",
        }
    }

    /// The rule itself, or the one that it negates.
    pub fn without_not(&self) -> &Self {
        if let Self::Not(inner) = self { inner } else { self }
    }

    pub fn is_for_paths(&self) -> bool {
        matches!(self.without_not(), Self::Within(_) | Self::Excludes(_))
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
            self.without_not(),
            Self::Domains(_)
                | Self::Allowlist(..)
                | Self::Denylist(..)
                | Self::Origin(_)
                | Self::OneOf(_)
                | Self::Pattern(_)
        )
    }
}
