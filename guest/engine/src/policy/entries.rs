//! The entries that apply to one call, and what they say together.

use std::rc::Rc;

use toolrail_format::file::{Effect, Memory, Treatment, ValueType};
use toolrail_scan::fields::{PathPattern, Step};

use super::approval::Quorum;
use super::rules::{ArgumentRules, Condition, Rule};
use super::tools::Tool;
use crate::facts::effects::bare_name;

/// A path's keys. `items.price` and `items[*].price` name the same values.
fn keys(steps: &[Step]) -> impl Iterator<Item = &Step> {
    steps.iter().filter(|step| !matches!(step, Step::Index(_) | Step::AnyIndex))
}

/// The effects that a policy gives a tool.
#[derive(Debug, Default)]
pub(crate) struct DeclaredEffects {
    pub effects: Vec<Effect>,
    /// An entry with only a near name, or with a condition, adds its effects to the inferred ones.
    pub replace_inferred: bool,
}

/// Every entry that matches a name. Where they disagree, the stricter counts.
#[derive(Debug)]
pub(crate) struct Entries(pub(super) Vec<Rc<Tool>>);

impl Entries {
    pub fn iter(&self) -> impl Iterator<Item = &Tool> {
        self.0.iter().map(Rc::as_ref)
    }

    pub fn retain(&mut self, mut applies: impl FnMut(&Tool) -> bool) {
        self.0.retain(|tool| applies(tool));
    }

    pub fn lists_exactly(&self, name: &str) -> bool {
        self.0.iter().any(|tool| tool.may_loosen(name))
    }

    /// Whether some entry applies only because a framework might repair this name.
    pub fn is_misspelt(&self, name: &str) -> bool {
        self.0.iter().any(|tool| !tool.names_exactly(name) && !tool.names_exactly(bare_name(name)))
    }

    pub fn effects(&self, name: &str) -> DeclaredEffects {
        let mut declared = DeclaredEffects::default();
        for tool in self.iter().filter(|tool| !tool.effects.is_empty()) {
            declared.effects.extend(&tool.effects);
            declared.replace_inferred |= tool.may_loosen(name);
        }
        declared
    }

    /// The tool's own `suspect_origin`, if it has one. Only an entry that may loosen can go below `general`.
    pub fn suspect_origin(&self, name: &str, general: Treatment) -> Option<Treatment> {
        let applies = |tool: &&Tool| tool.may_loosen(name) || tool.suspect_origin >= Some(general);
        self.iter().filter(applies).filter_map(|tool| tool.suspect_origin).max()
    }

    /// Whether the tool writes memory, if an entry says. Only one that may loosen can say that it doesn't.
    pub fn writes_memory(&self, name: &str) -> Option<bool> {
        if self.iter().any(|tool| tool.memory == Some(Memory::Write)) {
            return Some(true);
        }
        self.iter().any(|tool| tool.memory.is_some() && tool.may_loosen(name)).then_some(false)
    }

    pub fn quorum(&self) -> Quorum {
        self.iter().map(|tool| tool.quorum).fold(Quorum::default(), Quorum::stricter)
    }

    pub fn beside<'e>(&'e self, own: &'e Tool) -> Beside<'e> {
        Beside { entries: self, own }
    }
}

/// The entries that may make the rules of one entry milder: itself, and those with no condition.
#[derive(Clone, Copy)]
pub(crate) struct Beside<'e> {
    entries: &'e Entries,
    own: &'e Tool,
}

impl<'e> Beside<'e> {
    fn tools(self) -> impl Iterator<Item = &'e Tool> {
        self.entries.iter().filter(move |tool| tool.when.is_none() || tool.number == self.own.number)
    }

    fn arguments(self) -> impl Iterator<Item = &'e ArgumentRules> {
        self.tools().flat_map(|tool| tool.arguments.iter())
    }

    fn has_rule(self, path: &PathPattern, is_wanted: fn(&Rule) -> bool) -> bool {
        let has_path = |argument: &&ArgumentRules| keys(argument.path.steps()).eq(keys(path.steps()));
        self.arguments().filter(has_path).any(|argument| argument.rules.iter().any(is_wanted))
    }

    pub fn has_min(self, path: &PathPattern) -> bool {
        self.has_rule(path, |rule| matches!(rule, Rule::Min(_)))
    }

    /// Whether the argument at `path` may be a number in a string.
    pub fn is_decimal(self, path: &PathPattern) -> bool {
        self.has_rule(path, |rule| matches!(rule, Rule::Type(ValueType::Decimal)))
    }

    /// Whether some entry names the member `key` of what `parent` leads to, or something inside it.
    pub fn has_rules_for(self, parent: &[Step], key: &str) -> bool {
        let depth = keys(parent).count();
        self.arguments().any(|argument| {
            let mut own = keys(argument.path.steps());
            own.by_ref().take(depth).eq(keys(parent))
                && matches!(own.next(), Some(Step::Key(name)) if name.eq_ignore_ascii_case(key))
        })
    }

    /// The paths that a rule, a requirement or a limit names.
    pub fn listed_paths(self) -> Vec<&'e [Step]> {
        let of_rules = self.arguments().map(|rules| &rules.path);
        let of_conditions = self.tools().flat_map(Tool::conditions).filter_map(Condition::path);
        let of_limits = self.tools().flat_map(|tool| &tool.limits).flat_map(|limit| limit.paths());
        of_rules.chain(of_conditions).chain(of_limits).map(PathPattern::steps).collect()
    }
}
