//! Who must approve a call that goes to a person.

use std::collections::BTreeSet;

use serde::Serialize;
use toolrail_format::diagnostic::{Checked, Diagnostic};
use toolrail_format::file::{self, File, OnBreach, Treatment};

use super::tool_names::ToolNames;
use super::tools::Tools;
use crate::facts::effects::bare_name;

const MAX_APPROVERS: usize = 10;

/// The default is any one person, whose name need not be known.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub(crate) struct Quorum {
    pub approvers: usize,
    pub excludes_principal: bool,
}

impl Default for Quorum {
    fn default() -> Self {
        Self { approvers: 1, excludes_principal: false }
    }
}

impl Quorum {
    pub(super) fn compile(entry: &file::Tool) -> Checked<Self> {
        let Some(written) = entry.approval.at() else { return Ok(Self::default()) };
        if let Some(count) =
            written.approvers.at().filter(|count| !(1..=MAX_APPROVERS).contains(&count.value))
        {
            return Err(Diagnostic::new(&count.span, format!("`approvers` is from 1 to {MAX_APPROVERS}")));
        }
        if entry.action.get() == Some(&OnBreach::Deny) {
            return Err(Diagnostic::new(&written.span, "this entry denies every call, so nobody is asked")
                .help("write `action: review`"));
        }
        if written.approvers.at().is_none() && written.exclude_principal.at().is_none() {
            return Err(Diagnostic::new(&written.span, "this asks for nothing")
                .help("add `approvers: 2` or `exclude_principal: true`"));
        }
        Ok(Self {
            approvers: written.approvers.get().copied().unwrap_or(1),
            excludes_principal: written.exclude_principal.or_default(),
        })
    }

    pub fn stricter(self, other: Self) -> Self {
        Self {
            approvers: self.approvers.max(other.approvers),
            excludes_principal: self.excludes_principal || other.excludes_principal,
        }
    }

    /// Whether it matters who approves.
    pub fn needs_names(self) -> bool {
        self != Self::default()
    }

    pub fn is_met_by(self, names: &[String], principal: Option<&str>) -> bool {
        let plain = |name: &str| name.trim().to_lowercase();
        let mut people: BTreeSet<_> = names.iter().map(|name| plain(name)).collect();
        people.remove("");
        if self.excludes_principal {
            let Some(principal) = principal else { return false };
            people.remove(&plain(principal));
        }
        !self.needs_names() || people.len() >= self.approvers
    }
}

fn asks_for_a_review(entry: &file::Tool) -> bool {
    let is_review = |action: Option<&OnBreach>| action == Some(&OnBreach::Review);
    let in_rules = entry.policy.get().is_some_and(|rules| {
        let reviews = |rule: &file::Argument| is_review(rule.action.get()) || rule.shell.at().is_some();
        rules.call.require_human.at().is_some() || rules.arguments.iter().any(|(_, rule)| reviews(rule))
    });
    in_rules
        || is_review(entry.action.get())
        || entry.limits.get().into_iter().flatten().any(|limit| is_review(limit.action.get()))
        || [&entry.suspect_origin, &entry.unlisted_arguments]
            .iter()
            .any(|it| it.get() == Some(&Treatment::Review))
}

/// `approval` says who approves, and is easily taken to say that someone must.
pub(super) fn warnings(file: &File, tools: &Tools) -> Vec<Diagnostic> {
    let is_reviewed =
        |number: usize| file.tools.get(number - 1).is_some_and(|entry| asks_for_a_review(entry));
    let has_a_review = |name: &str| {
        if ToolNames::is_glob(name) {
            return tools.all.iter().any(|tool| is_reviewed(tool.number));
        }
        tools.for_call(name, bare_name(name)).iter().any(|tool| is_reviewed(tool.number))
    };
    let idle = file.tools.iter().filter_map(|entry| {
        let approval = entry.approval.at()?;
        let name = entry.tool.entries().find(|name| !has_a_review(name.value))?;
        let warning = Diagnostic::new(&approval.span, format!("no entry sends `{}` to a person", name.value));
        Some(
            warning.help("`approval` only says who decides a held call; add `policy: {require_human: true}`"),
        )
    });
    idle.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_different_people_who_are_not_the_principal_count() {
        let quorum = Quorum { approvers: 2, excludes_principal: true };
        let is_met = |names: [&str; 2], principal| quorum.is_met_by(&names.map(String::from), principal);
        assert!(is_met(["ann", "bob"], Some("eve")));
        assert!(!is_met(["ann", " Ann"], Some("eve")));
        assert!(!is_met(["ann", ""], Some("eve")));
        assert!(!is_met(["ann", "EVE"], Some("eve")));
        assert!(!is_met(["ann", "bob"], None));
    }
}
