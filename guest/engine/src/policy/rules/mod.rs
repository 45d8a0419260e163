//! The rules for a call's arguments, ready to run. `checks::arguments` applies them.

mod command_pattern;
mod denylist;
mod folders;
mod globs;
mod list_entry;
mod paths;
mod shell;
mod value;

use std::cmp::Ordering;
use std::rc::Rc;

use toolrail_format::file::{OnBreach, ValueType};
use toolrail_messages::Message;
use toolrail_scan::fields::PathPattern;

pub(crate) use self::command_pattern::{CommandPattern, Match};
pub(crate) use self::denylist::{Denylist, same_value_forms};
pub(crate) use self::folders::Folder;
pub(crate) use self::globs::{Candidate, Exclusions, Glob};
pub(crate) use self::paths::{Folders, check_spelling};
pub(crate) use self::shell::{FileRule, ShellRule, ShellRules};
pub(crate) use self::value::{Allowlist, Bound, OriginSource, Rule};

/// Which scans run on text that leaves the agent.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Scans {
    pub phrases: bool,
    pub classifier: bool,
    pub output: bool,
}

impl Scans {
    pub const ALL: Self = Self { phrases: true, classifier: true, output: true };
}

#[derive(Debug, Clone)]
pub(crate) struct ArgumentRules {
    pub name: String,
    pub path: PathPattern,
    pub optional: bool,
    pub on_breach: OnBreach,
    /// The paths of all of the argument's names, if it has several. They share their rules.
    pub all_names: Rc<[PathPattern]>,
    pub rules: Rc<[Rule]>,
    pub shell: Option<Rc<ShellRules>>,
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
                    | Rule::Excludes(_)
            )
        };
        !self.optional && self.rules.iter().any(chooses) && !self.rules.iter().any(expects_list)
    }

    /// The policy's keys for the scans that are on.
    pub fn scan_names(&self) -> Vec<&'static str> {
        let mut names = Vec::new();
        if self.scans.classifier {
            names.push("input_scan");
        } else if self.scans.phrases {
            names.push("l1_scan");
        }
        if self.scans.output {
            names.push("output_scan");
        }
        names
    }
}

/// When a call needs a judge or a person.
#[derive(Debug)]
pub(crate) enum Condition {
    Always,
    AfterUntrusted,
    Threshold(Threshold),
}

/// Such as `amount_gt: 50000`.
#[derive(Debug)]
pub(crate) struct Threshold {
    /// The argument, as the policy wrote it.
    pub name: String,
    pub path: PathPattern,
    pub bound: Bound,
    /// Whether the condition is met, given how the value compares with the bound.
    pub is_met: fn(Ordering) -> bool,
    /// Given the bound, such as "is above 100".
    pub words: fn(&str) -> Message,
}

impl Condition {
    pub fn path(&self) -> Option<&PathPattern> {
        match self {
            Self::Threshold(threshold) => Some(&threshold.path),
            Self::Always | Self::AfterUntrusted => None,
        }
    }

    /// The argument that it looks at, if any.
    pub fn argument(&self) -> &str {
        match self {
            Self::Threshold(threshold) => &threshold.name,
            Self::Always | Self::AfterUntrusted => "",
        }
    }
}
