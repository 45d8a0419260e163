//! L1 rules for a call's arguments. They are exact: unlike a scan, they can't be talked around.

mod addresses;
mod folders;
mod resolve;
mod strict;
mod value;

use std::cmp::Ordering;

use toolrail_scan::fields::PathPattern;

pub(crate) use self::addresses::addresses;
pub(crate) use self::folders::Folder;
pub(crate) use self::resolve::{Resolved, each_element, resolve, unlisted};
pub(crate) use self::strict::read_arguments;
pub(crate) use self::value::{Breach, Rule, loose};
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
