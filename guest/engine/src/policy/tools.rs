//! The policy's tool entries, and which of them apply to a name.
//!
//! A hijacked model can misspell a tool's name in a way that its framework repairs. So an entry that tightens
//! applies to every near spelling, and one that loosens applies only to the exact name.

use std::rc::Rc;

use toolrail_format::Source;
use toolrail_scan::fields::{PathPattern, Step};
use wildmatch::WildMatch;

use super::arguments::{self, conditions};
use super::lists::Lists;
use super::rules::{ArgumentRules, Condition, Rule};
use super::spelling;
use super::tool_names::{ToolNames, bare_name};
use toolrail_format::diagnostic::{Checked, Diagnostic};
use toolrail_format::file::{self, Effect, Memory, Treatment, Trust, ValueType};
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
    effects: Vec<Effect>,
    suspect_origin: Option<Treatment>,
    shared: bool,
    trust: Option<Trust>,
    skip: Vec<PathPattern>,
}

#[derive(Debug)]
pub(crate) struct Tools {
    pub all: Vec<Rc<Tool>>,
    names: ToolNames,
}

/// A path's keys. `items.price` and `items[*].price` name the same values.
fn keys(steps: &[Step]) -> impl Iterator<Item = &Step> {
    steps.iter().filter(|step| !matches!(step, Step::Index(_) | Step::AnyIndex))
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
    /// Whether this entry may loosen the checks on `name`. `search_*` means tools that search, and not every
    /// tool in the namespace `search_engine`.
    fn names_exactly(&self, name: &str) -> bool {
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
        !(self.arguments.is_empty() && self.judge_when.is_empty() && self.human_when.is_empty())
    }

    fn compile(entry: &At<file::Tool>, source: &Source, lists: &Lists) -> Checked<Self> {
        let name = entry.tool.at().map(At::trimmed).filter(|name| !name.is_empty());
        let name = name.ok_or_else(|| {
            Diagnostic::new(&entry.span, "this entry names no tool").help("add `tool: NAME`")
        })?;
        spelling::check_tool(&name)?;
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
        if let Some(effects) = entry.effects.at().filter(|effects| effects.value.is_empty()) {
            let problem = Diagnostic::new(&effects.span, "this list is empty");
            return Err(problem.help("write `[read]` for a tool that changes nothing"));
        }
        let (trust, nested_skip) = match entry.results.get() {
            Some(Results::Trust(trust)) => (Some(*trust), None),
            Some(Results::Rules(rules)) => (None, Some(rules.skip.entries())),
            None => (None, None),
        };
        Ok(Self {
            name: name.value.to_owned(),
            exact: WildMatch::new(name.value),
            arguments: rules
                .arguments
                .iter()
                .map(|(name, argument)| {
                    arguments::compile(name, argument, has_rows(name, rules), source, lists)
                })
                .collect::<Checked<_>>()?,
            judge_when: conditions(rules.call.require_l3.at())?,
            human_when: conditions(rules.call.require_human.at())?,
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
        })
    }
}

impl Tools {
    pub(super) fn compile(entries: &[At<file::Tool>], source: &Source, lists: &Lists) -> Checked<Self> {
        let mut all = Vec::new();
        for entry in entries {
            all.push(Rc::new(Tool::compile(entry, source, lists)?));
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

/// The effects that a policy gives a tool.
#[derive(Debug, Default)]
pub(crate) struct DeclaredEffects {
    pub effects: Vec<Effect>,
    /// An entry with only a near name adds its effects to the inferred ones.
    pub replace_inferred: bool,
}

/// Every entry that matches a name. Where they disagree, the stricter counts.
#[derive(Debug)]
pub(crate) struct Entries(Vec<Rc<Tool>>);

impl Entries {
    pub fn iter(&self) -> impl Iterator<Item = &Tool> {
        self.0.iter().map(Rc::as_ref)
    }

    pub fn lists_exactly(&self, name: &str) -> bool {
        self.0.iter().any(|tool| tool.names_exactly(name))
    }

    pub fn arguments(&self) -> impl Iterator<Item = &ArgumentRules> {
        self.0.iter().flat_map(|tool| &tool.arguments)
    }

    pub fn effects(&self, name: &str) -> DeclaredEffects {
        let mut declared = DeclaredEffects::default();
        for tool in self.iter().filter(|tool| !tool.effects.is_empty()) {
            declared.effects.extend(&tool.effects);
            declared.replace_inferred |= tool.names_exactly(name);
        }
        declared
    }

    /// The tool's own `suspect_origin`, if it has one. Only an entry with its exact name can go below `general`.
    pub fn suspect_origin(&self, name: &str, general: Treatment) -> Option<Treatment> {
        let applies = |tool: &&Tool| tool.names_exactly(name) || tool.suspect_origin >= Some(general);
        self.iter().filter(applies).filter_map(|tool| tool.suspect_origin).max()
    }

    pub fn is_memory(&self, access: Memory) -> bool {
        self.0.iter().any(|tool| tool.memory == Some(access))
    }

    /// Whether some entry gives the argument at `path` a `min`.
    pub fn has_min(&self, path: &PathPattern) -> bool {
        self.arguments().any(|argument| {
            keys(argument.path.steps()).eq(keys(path.steps()))
                && argument.rules.iter().any(|rule| matches!(rule, Rule::Min(_)))
        })
    }

    /// Whether some entry names the member `key` of what `parent` leads to, or something inside it.
    pub fn has_rules_for(&self, parent: &[Step], key: &str) -> bool {
        let depth = keys(parent).count();
        self.arguments().any(|argument| {
            let mut own = keys(argument.path.steps());
            own.by_ref().take(depth).eq(keys(parent))
                && matches!(own.next(), Some(Step::Key(name)) if name.eq_ignore_ascii_case(key))
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::policy::Policy;

    #[test]
    fn a_near_name_gets_the_rules_and_not_the_trust() {
        let policy = Policy::for_test("[{tool: search, results: trusted, policy: {query: {max_len: 9}}}]");
        for name in ["Search", "functions.search", "web__search"] {
            assert_eq!(policy.tools.for_call(name, super::bare_name(name)).arguments().count(), 1, "{name}");
            assert!(!policy.tools.for_result(name).is_trusted, "{name}");
        }
        assert!(policy.tools.for_result("search").is_trusted);
    }
}
