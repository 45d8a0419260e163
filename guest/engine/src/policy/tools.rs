//! The policy's tool entries, and which of them apply to a name.

use std::collections::BTreeMap;

use toolrail_scan::fields::PathPattern;
use wildmatch::WildMatch;

use super::arguments::{self, conditions};
use super::lists::Lists;
use crate::rules::{ArgumentRules, Condition};
use toolrail_format::diagnostic::{Checked, Diagnostic};
use toolrail_format::file::{self, Memory, Treatment, Trust};
use toolrail_format::forms::{At, Results, Rules};

#[derive(Debug)]
pub(crate) struct Tool {
    pub name: String,
    exact: WildMatch,
    pub arguments: Vec<ArgumentRules>,
    pub judge_when: Vec<Condition>,
    pub human_when: Vec<Condition>,
    pub unlisted_arguments: Treatment,
    pub memory: Option<Memory>,
    shared: bool,
    trust: Option<Trust>,
    skip: Vec<PathPattern>,
}

#[derive(Debug)]
pub(crate) struct Tools {
    pub all: Vec<Tool>,
    /// By lower-case name.
    named: BTreeMap<String, Vec<usize>>,
    globs: Vec<(WildMatch, usize)>,
}

/// Some frameworks repair a name's case or drop a `functions.` prefix before they run the tool, so a name
/// that is only nearly right gets the rules too. `each` is given lower-case names.
pub(super) fn each_reading(name: &str, mut each: impl FnMut(&str)) {
    let loose = name.trim().to_lowercase();
    each(&loose);
    loose
        .strip_prefix("functions.")
        .or_else(|| loose.strip_prefix("default_api."))
        .into_iter()
        .for_each(each);
}

impl Tool {
    pub fn has_rules(&self) -> bool {
        !(self.arguments.is_empty() && self.judge_when.is_empty() && self.human_when.is_empty())
    }

    fn compile(entry: &At<file::Tool>, lists: &Lists<'_>) -> Checked<Self> {
        let name = entry.tool.get().map(|name| name.trim()).filter(|name| !name.is_empty());
        let name = name.ok_or_else(|| {
            Diagnostic::new(&entry.span, "this entry names no tool").help("add `tool: NAME`")
        })?;
        let no_rules = Rules::default();
        let rules = entry.policy.get().unwrap_or(&no_rules);
        if let Some(key) = &rules.unknown {
            let unknown = Diagnostic::new(&key.span, format!("unknown key `{}`", key.value));
            return Err(match key.as_str() {
                "unlisted_arguments" => unknown.help("move it out of `policy`, beside `tool`"),
                _ => unknown.suggest(key, &["require_l3", "require_human"]),
            });
        }
        if let Some(shared) = entry.shared.at().filter(|_| entry.memory.get().is_none()) {
            return Err(
                Diagnostic::new(&shared.span, "`shared` is for memory tools").help("add `memory: read`")
            );
        }
        let (trust, nested_skip) = match entry.results.get() {
            Some(Results::Trust(trust)) => (Some(*trust), None),
            Some(Results::Rules(rules)) => (None, Some(rules.skip.entries())),
            None => (None, None),
        };
        Ok(Self {
            name: name.to_owned(),
            exact: WildMatch::new(name),
            arguments: rules
                .arguments
                .iter()
                .map(|(name, argument)| arguments::compile(name, argument, lists))
                .collect::<Checked<_>>()?,
            judge_when: conditions(rules.call.require_l3.at())?,
            human_when: conditions(rules.call.require_human.at())?,
            unlisted_arguments: entry.unlisted_arguments.or_default(),
            memory: entry.memory.get().copied(),
            shared: entry.shared.or_default(),
            trust,
            skip: entry
                .skip
                .entries()
                .chain(nested_skip.into_iter().flatten())
                .map(|path| arguments::path(&path))
                .collect::<Checked<_>>()?,
        })
    }
}

impl Tools {
    pub(super) fn compile(entries: &[At<file::Tool>], lists: &Lists<'_>) -> Checked<Self> {
        let mut tools = Self { all: Vec::new(), named: BTreeMap::new(), globs: Vec::new() };
        for (index, entry) in entries.iter().enumerate() {
            let tool = Tool::compile(entry, lists)?;
            if tool.name.contains(['*', '?']) {
                tools.globs.push((WildMatch::new(&tool.name.to_lowercase()), index));
            } else {
                tools.named.entry(tool.name.to_lowercase()).or_default().push(index);
            }
            tools.all.push(tool);
        }
        Ok(tools)
    }

    pub fn for_call(&self, name: &str) -> Entries<'_> {
        let mut found: Vec<usize> = Vec::new();
        each_reading(name, |name| {
            found.extend(self.named.get(name).into_iter().flatten());
            found.extend(self.globs.iter().filter(|(glob, _)| glob.matches(name)).map(|(_, index)| index));
        });
        found.sort_unstable();
        found.dedup();
        Entries(found.into_iter().filter_map(|index| self.all.get(index)).collect())
    }

    /// The entries for a result. They can only loosen the scan, so the name must be exact.
    pub fn for_result(&self, name: &str) -> Entries<'_> {
        let mut entries =
            if name.is_empty() || self.all.is_empty() { Entries(Vec::new()) } else { self.for_call(name) };
        entries.0.retain(|tool| tool.exact.matches(name));
        entries
    }
}

/// Every entry that matches a name. Where they disagree, the stricter counts.
#[derive(Debug)]
pub(crate) struct Entries<'p>(pub Vec<&'p Tool>);

impl<'p> Entries<'p> {
    pub fn lists_exactly(&self, name: &str) -> bool {
        self.0.iter().any(|tool| tool.exact.matches(name))
    }

    pub fn arguments(&self) -> impl Iterator<Item = &'p ArgumentRules> + Clone {
        self.0.iter().flat_map(|tool| &tool.arguments)
    }

    pub fn is_memory(&self, access: Memory) -> bool {
        self.0.iter().any(|tool| tool.memory == Some(access))
    }

    /// Whether others than the user can write what this memory tool reads.
    pub fn is_shared(&self) -> bool {
        self.0.iter().any(|tool| tool.shared || tool.trust == Some(Trust::Untrusted))
    }

    pub fn is_trusted(&self) -> bool {
        let says = |trust| self.0.iter().any(|tool| tool.trust == Some(trust));
        says(Trust::Trusted) && !says(Trust::Untrusted)
    }

    pub fn skipped_paths(&self) -> impl Iterator<Item = &'p PathPattern> {
        self.0.iter().flat_map(|tool| &tool.skip)
    }
}
