//! The rules for a shell command, ready to run.

use toolrail_format::file::{OnBreach, Treatment};
use toolrail_shell::{Access, Command, File};
use wildmatch::WildMatch;

use super::command_pattern::{CommandPattern, Match};
use super::globs::{Candidate, Exclusions, Glob};
use super::paths::Folders;
use crate::facts::Machine;

#[derive(Debug)]
pub(crate) struct ShellRules {
    pub otherwise: Treatment,
    pub rules: Vec<ShellRule>,
    pub reads: Vec<FileRule>,
    pub writes: Vec<FileRule>,
}

#[derive(Debug)]
pub(crate) struct FileRule {
    pub within: Option<Folders>,
    pub excludes: Option<Exclusions>,
    pub on_breach: OnBreach,
    pub message: Option<String>,
}

/// An empty list is no condition.
#[derive(Debug)]
pub(crate) struct ShellRule {
    pub name: String,
    pub action: Treatment,
    pub message: Option<String>,
    pub commands: Vec<CommandPattern>,
    pub unless: Vec<CommandPattern>,
    pub many_files: bool,
    pub unless_paths: Vec<Glob>,
    pub input_from: Vec<WildMatch>,
    pub code_from: Vec<WildMatch>,
    pub code_has: Vec<String>,
    /// Each with whether the rule must match it.
    pub examples: Vec<(String, bool)>,
}

fn has_any<'s>(globs: &[WildMatch], sources: impl IntoIterator<Item = &'s String>) -> bool {
    globs.is_empty() || sources.into_iter().any(|source| globs.iter().any(|glob| glob.matches(source)))
}

impl ShellRule {
    pub fn matches(&self, command: &Command, machine: &Machine) -> Match {
        let permits = self.action == Treatment::Allow;
        let by_pattern = |pattern: &CommandPattern| match permits {
            true if pattern.is_start_of(command) => Match::Yes,
            true => Match::No,
            false => pattern.may_match(command),
        };
        let found = self.commands.iter().map(by_pattern).max().unwrap_or(Match::Yes);
        // What is in doubt must not make a rule milder.
        let least_exception = if permits { Match::Perhaps } else { Match::Yes };
        let applies = found != Match::No
            && has_any(&self.input_from, &command.sources)
            && has_any(&self.code_from, &command.code_sources)
            && (self.code_has.is_empty() || self.code_has.iter().any(|text| command.code.contains(text)))
            && self.unless.iter().all(|pattern| pattern.may_match(command) < least_exception)
            && self.is_about_files_of(command, machine);
        if applies { found } else { Match::No }
    }

    fn is_about_files_of(&self, command: &Command, machine: &Machine) -> bool {
        let counts = |file: &&File| {
            let place = machine.locate(&file.path);
            let is_many = file.is_tree || place.has_wildcard() || place.is_unknown;
            let path = Candidate::new(machine, &place, file.is_tree);
            (is_many || !self.many_files) && !self.unless_paths.iter().any(|glob| path.surely_matches(glob))
        };
        // Of a command that deletes, what it only reads is beside the point.
        let deletes = command.files.iter().any(|file| file.access == Access::Delete);
        let least = if deletes { Access::Delete } else { Access::Mention };
        let mut files = command.files.iter().filter(|file| file.access >= least).peekable();
        match files.peek() {
            _ if !self.many_files && self.unless_paths.is_empty() => true,
            None => !self.many_files,
            Some(_) => files.any(|file| counts(&file)),
        }
    }
}
