//! The policy's tool entries, and which of them apply to a name.
//!
//! A hijacked model can misspell a tool's name in a way that its framework repairs. So an entry that tightens
//! applies to every near spelling, and one that loosens applies only to the exact name.

use std::collections::BTreeSet;
use std::rc::Rc;

use toolrail_format::Source;
use toolrail_scan::fields::PathPattern;
use toolrail_scan::output::Pii;
use wildmatch::WildMatch;

use super::approval::Quorum;
use super::arguments::{self, conditions};
use super::conditional;
use super::entries::Entries;
use super::expression::Expression;
use super::limits::Limit;
use super::lists::Lists;
use super::masking;
use super::rules::{ArgumentRules, Condition};
use super::spelling;
use super::tool_names::ToolNames;
use crate::facts::effects::bare_name;
use toolrail_format::diagnostic::{Checked, Diagnostic};
use toolrail_format::file::{self, Effect, Memory, OnBreach, Treatment, Trust, ValueType};
use toolrail_format::forms::{At, Results, Rules};

/// An entry, for one of the names that it lists.
#[derive(Debug)]
pub(crate) struct Tool {
    /// Of the entry in the file, from 1.
    pub number: usize,
    pub name: String,
    exact: WildMatch,
    pub when: Option<Expression>,
    pub action: Option<OnBreach>,
    pub message: Option<String>,
    pub limits: Vec<Rc<Limit>>,
    pub labels: Vec<String>,
    pub(super) mask: Vec<Pii>,
    /// The names of one entry share them.
    pub arguments: Rc<[ArgumentRules]>,
    pub judge_when: Vec<Condition>,
    pub human_when: Vec<Condition>,
    pub quorum: Quorum,
    pub unlisted_arguments: Treatment,
    pub memory: Option<Memory>,
    pub(super) effects: Vec<Effect>,
    pub(super) suspect_origin: Option<Treatment>,
    shared: bool,
    trust: Option<Trust>,
    skip: Vec<PathPattern>,
}

#[derive(Debug)]
pub(crate) struct Tools {
    pub all: Vec<Rc<Tool>>,
    names: ToolNames,
}

/// Whether the rules say that the elements of the list at `name` are lists themselves.
fn has_rows(name: &str, rules: &Rules) -> bool {
    let elements = format!("{}[*]", name.trim());
    rules.arguments.iter().any(|(other, argument)| {
        let is_list = argument.max_items.get().is_some() || argument.r#type.get() == Some(&ValueType::Array);
        other.trim() == elements && is_list
    })
}

impl Tool {
    pub fn may_loosen(&self, name: &str) -> bool {
        self.when.is_none() && self.names_exactly(name)
    }

    /// `search_*` means tools that search, and not every tool in the namespace `search_engine`.
    pub fn names_exactly(&self, name: &str) -> bool {
        let matches_only_the_namespace = name.split_once("__").is_some_and(|(namespace, _)| {
            self.name.ends_with("_*") && self.exact.matches(namespace) && !self.exact.matches(bare_name(name))
        });
        self.exact.matches(name) && !matches_only_the_namespace
    }

    /// The conditions under which a judge or a person must decide.
    pub fn conditions(&self) -> impl Iterator<Item = &Condition> {
        self.judge_when.iter().chain(&self.human_when)
    }

    pub fn has_rules(&self) -> bool {
        let has_requirements = !self.judge_when.is_empty() || !self.human_when.is_empty();
        has_requirements || !self.arguments.is_empty() || !self.limits.is_empty()
    }

    fn compile(
        entry: &At<file::Tool>,
        number: usize,
        name: At<&str>,
        arguments: Rc<[ArgumentRules]>,
        source: &Source,
    ) -> Checked<Self> {
        spelling::check_tool(&name)?;
        let when = conditional::condition(entry, source)?;
        let no_rules = Rules::default();
        let rules = entry.policy.get().unwrap_or(&no_rules);
        if let Some(key) = &rules.unknown {
            let unknown = Diagnostic::new(&key.span, format!("unknown key `{}`", key.value));
            return Err(match key.as_str() {
                "unlisted_arguments" | "approval" => unknown.help("move it out of `policy`, beside `tool`"),
                _ => unknown.suggest(key, &["require_l3", "require_human"]),
            });
        }
        let is_memory = matches!(entry.memory.get(), Some(Memory::Read | Memory::Write));
        if let Some(shared) = entry.shared.at().filter(|_| !is_memory) {
            return Err(
                Diagnostic::new(&shared.span, "`shared` is for memory tools").help("add `memory: read`")
            );
        }
        if let Some(effects) = entry.effects.at().filter(|effects| effects.value.is_empty()) {
            let problem = Diagnostic::new(&effects.span, "this list is empty");
            return Err(problem.help("write `[read]` for a tool that changes nothing"));
        }
        let (trust, nested_skip) = match entry.results.get() {
            Some(Results::Trust(trust)) => (Some(*trust), None),
            Some(Results::Rules(rules)) => (None, Some(rules.skip.entries())),
            None => (None, None),
        };
        let tool = Self {
            number,
            name: name.value.to_owned(),
            exact: WildMatch::new(name.value),
            action: entry.action.get().copied(),
            message: conditional::message(&entry.message)?,
            limits: limits(entry, when.as_ref())?,
            labels: conditional::labels(entry)?,
            mask: masking::kinds(&entry.mask),
            when,
            arguments,
            judge_when: conditions(rules.call.require_l3.at())?,
            human_when: conditions(rules.call.require_human.at())?,
            quorum: Quorum::compile(entry)?,
            unlisted_arguments: entry.unlisted_arguments.or_default(),
            memory: entry.memory.get().copied(),
            effects: entry.effects.get().cloned().unwrap_or_default(),
            suspect_origin: entry.suspect_origin.get().copied(),
            shared: entry.shared.or_default(),
            trust,
            skip: entry
                .skip
                .entries()
                .chain(nested_skip.into_iter().flatten())
                .map(|path| arguments::result_path(&path))
                .collect::<Checked<_>>()?,
        };
        if let Some(name) = tool.counted_name_with_others() {
            let mistake = format!("a requirement or a limit would see `{name}` only under that name");
            return Err(
                Diagnostic::new(&entry.span, mistake).help("leave out `also`, and give each tool an entry")
            );
        }
        Ok(tool)
    }

    /// An argument that has `also`, and whose amount a requirement or a limit reads.
    fn counted_name_with_others(&self) -> Option<&str> {
        let sums = self.limits.iter().filter_map(|limit| Some(limit.sum.as_ref()?.path.steps()));
        let counted: Vec<_> =
            self.conditions().filter_map(Condition::path).map(PathPattern::steps).chain(sums).collect();
        let found =
            self.arguments.iter().find(|it| !it.all_names.is_empty() && counted.contains(&it.path.steps()));
        found.map(|rules| rules.name.as_str())
    }
}

fn argument_rules(entry: &file::Tool, source: &Source, lists: &Lists) -> Checked<Rc<[ArgumentRules]>> {
    let Some(rules) = entry.policy.get() else { return Ok(Rc::default()) };
    let compile = |(name, argument): &(At<String>, _)| {
        arguments::compile(name, argument, has_rows(name, rules), source, lists)
    };
    Ok(rules.arguments.iter().map(compile).collect::<Checked<Vec<_>>>()?.concat().into())
}

fn limits(entry: &file::Tool, when: Option<&Expression>) -> Checked<Vec<Rc<Limit>>> {
    let Some(limits) = entry.limits.at() else { return Ok(Vec::new()) };
    if limits.is_empty() {
        return Err(Diagnostic::new(&limits.span, "this list is empty"));
    }
    let names: BTreeSet<_> = entry.tool.entries().map(|name| name.value).collect();
    let identity = serde_json::json!([names, when.map(|when| &when.text)]).to_string();
    limits.iter().map(|limit| Limit::compile(limit, &identity).map(Rc::new)).collect()
}

impl Tools {
    pub(super) fn compile(entries: &[At<file::Tool>], source: &Source, lists: &Lists) -> Checked<Self> {
        let mut all = Vec::new();
        for (number, entry) in (1..).zip(entries) {
            if entry.tool.entries().next().is_none() || entry.tool.entries().any(|name| name.is_empty()) {
                return Err(Diagnostic::new(&entry.span, "this entry names no tool").help("add `tool: NAME`"));
            }
            let arguments = argument_rules(entry, source, lists)?;
            for name in entry.tool.entries() {
                all.push(Rc::new(Tool::compile(entry, number, name, Rc::clone(&arguments), source)?));
            }
        }
        let names = ToolNames::new(all.iter().map(|tool| tool.name.as_str()));
        Ok(Self { all, names })
    }

    /// `bare` is `name` without its namespace.
    pub fn for_call(&self, name: &str, bare: &str) -> Entries {
        Entries(self.matching(name, bare).cloned().collect())
    }

    fn matching(&self, name: &str, bare: &str) -> impl Iterator<Item = &Rc<Tool>> {
        self.names.matching(name, bare).into_iter().filter_map(|index| self.all.get(index))
    }

    /// The entries that give a result of this tool their labels.
    pub fn labelling(&self, name: &str) -> impl Iterator<Item = &Rc<Tool>> {
        self.matching(name, bare_name(name)).filter(|tool| !tool.labels.is_empty())
    }

    pub fn expressions(&self) -> impl Iterator<Item = &Expression> {
        self.all.iter().filter_map(|tool| tool.when.as_ref())
    }

    pub fn limits(&self) -> impl Iterator<Item = &Rc<Limit>> {
        self.all.iter().flat_map(|tool| &tool.limits)
    }

    /// How a tool's results are treated. Only an entry with its exact name can loosen that.
    pub fn for_result(&self, name: &str) -> ResultRules<'_> {
        let mut rules = ResultRules::default();
        if name.is_empty() || self.all.is_empty() {
            return rules;
        }
        let mut is_untrusted = false;
        for tool in self.matching(name, bare_name(name)) {
            is_untrusted |= tool.trust == Some(Trust::Untrusted);
            rules.is_shared |= tool.shared || is_untrusted;
            if tool.names_exactly(name) {
                rules.is_memory |= tool.memory == Some(Memory::Read);
                rules.is_trusted |= tool.trust == Some(Trust::Trusted);
                rules.skipped.extend(&tool.skip);
            }
        }
        rules.is_trusted &= !is_untrusted;
        rules
    }
}

#[derive(Debug, Default)]
pub(crate) struct ResultRules<'p> {
    pub is_memory: bool,
    /// Others than the user can write what this memory tool reads.
    pub is_shared: bool,
    pub is_trusted: bool,
    pub skipped: Vec<&'p PathPattern>,
}

impl ResultRules<'_> {
    /// Whether the policy says that nobody from outside writes it.
    pub fn is_unscanned(&self) -> bool {
        if self.is_memory { !self.is_shared } else { self.is_trusted }
    }
}

#[cfg(test)]
mod tests {
    use crate::policy::Policy;

    #[test]
    fn a_near_name_gets_the_rules_and_not_the_trust() {
        let policy = Policy::for_test("[{tool: search, results: trusted, policy: {query: {max_len: 9}}}]");
        for name in ["Search", "functions.search", "web__search"] {
            assert_eq!(policy.tools.for_call(name, super::bare_name(name)).iter().count(), 1, "{name}");
            assert!(!policy.tools.for_result(name).is_trusted, "{name}");
        }
        assert!(policy.tools.for_result("search").is_trusted);
    }
}
