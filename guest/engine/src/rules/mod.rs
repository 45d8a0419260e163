//! L1 rules for a call's arguments. They are exact: unlike a scan, they can't be talked around.

mod copies;
mod denylist;
mod folders;
mod list_entry;
mod resolve;
mod strict;
mod value;

use std::cmp::Ordering;

use toolrail_format::file::ValueType;
use toolrail_scan::fields::PathPattern;

pub(crate) use self::copies::{around_recipients, is_copy};
pub(crate) use self::denylist::Denylist;
pub(crate) use self::folders::Folder;
pub(crate) use self::resolve::{Resolved, below, each_element, resolve, unlisted};
pub(crate) use self::strict::read_arguments;
pub(crate) use self::value::{Allowlist, Breach, Rule};
use crate::decimal::Decimal;
use crate::report::Severity;

/// A limit, and how the policy wrote it.
#[derive(Debug)]
pub(crate) struct Bound {
    pub value: Decimal,
    pub written: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Scans {
    pub phrases: bool,
    pub classifier: bool,
    pub output: bool,
    /// Model Armor, where the policy has it.
    pub remote: bool,
}

impl Scans {
    pub const ALL: Self = Self { phrases: true, classifier: true, output: true, remote: true };
}

#[derive(Debug)]
pub(crate) struct ArgumentRules {
    pub name: String,
    pub path: PathPattern,
    pub optional: bool,
    pub on_breach: Severity,
    pub rules: Vec<Rule>,
    pub scans: Scans,
}

impl ArgumentRules {
    /// Many tools take an empty list for "all" or for their default, and no rule would have seen that value.
    /// So where rules choose among values, one is needed, unless the policy says that a list is expected.
    pub fn needs_an_element(&self) -> bool {
        let expects_list = |rule: &Rule| matches!(rule, Rule::Type(ValueType::Array) | Rule::MaxItems { .. });
        let chooses = |rule: &Rule| {
            matches!(
                rule,
                Rule::Min(_)
                    | Rule::Max(_)
                    | Rule::MinLength(_)
                    | Rule::OneOf(_)
                    | Rule::Pattern(_)
                    | Rule::Allowlist(..)
                    | Rule::UrlHosts(_)
                    | Rule::Within(_)
            )
        };
        !self.optional && self.rules.iter().any(chooses) && !self.rules.iter().any(expects_list)
    }

    /// The policy's keys for the scans that are on.
    pub fn scan_names(&self) -> impl Iterator<Item = &'static str> + use<> {
        let Scans { phrases, classifier, output, .. } = self.scans;
        let names =
            [(phrases && !classifier, "l1_scan"), (classifier, "input_scan"), (output, "output_scan")];
        names.into_iter().filter(|(is_on, _)| *is_on).map(|(_, name)| name)
    }
}

/// When a call needs a judge or a person.
#[derive(Debug)]
pub(crate) enum Condition {
    Always,
    AfterUntrusted,
    Threshold {
        name: String,
        path: PathPattern,
        bound: Bound,
        holds: fn(Ordering) -> bool,
        words: &'static str,
    },
}

impl Condition {
    pub fn path(&self) -> Option<&PathPattern> {
        match self {
            Self::Threshold { path, .. } => Some(path),
            Self::Always | Self::AfterUntrusted => None,
        }
    }

    /// The argument that it looks at, if any.
    pub fn argument(&self) -> &str {
        match self {
            Self::Threshold { name, .. } => name,
            Self::Always | Self::AfterUntrusted => "",
        }
    }
}
