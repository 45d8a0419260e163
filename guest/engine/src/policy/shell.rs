//! Turns an argument's `shell` settings into rules, and runs their examples.

use toolrail_format::Source;
use toolrail_format::diagnostic::{Checked, Diagnostic};
use toolrail_format::file::{self, Argument, Treatment};
use toolrail_format::forms::{At, OneOrMany, Setting};
use wildmatch::WildMatch;

use super::rules::{CommandPattern, FileRule, Match, ShellRule, ShellRules};
use super::{conditional, paths};
use crate::facts::Machine;

/// Path rules beside `shell` are for every file of the command.
pub(super) fn compile(argument: &Argument) -> Checked<Option<ShellRules>> {
    let Some(shell) = argument.shell.get() else { return Ok(None) };
    let file_rules = |listed: &Setting<Vec<At<file::FileRule>>>| {
        let mut rules = listed.get().into_iter().flatten().map(file_rule).collect::<Checked<Vec<_>>>()?;
        let (within, excludes) =
            (paths::folders(&argument.path_within)?, paths::exclusions(&argument.path_excludes)?);
        if within.is_some() || excludes.is_some() {
            rules.push(FileRule { within, excludes, on_breach: argument.action.or_default(), message: None });
        }
        Ok(rules)
    };
    Ok(Some(ShellRules {
        otherwise: shell.otherwise.or_default(),
        rules: shell.rules.get().into_iter().flatten().map(rule).collect::<Checked<_>>()?,
        reads: file_rules(&shell.reads)?,
        writes: file_rules(&shell.writes)?,
    }))
}

fn file_rule(rule: &At<file::FileRule>) -> Checked<FileRule> {
    let (within, excludes) = (paths::folders(&rule.path_within)?, paths::exclusions(&rule.path_excludes)?);
    if within.is_none() && excludes.is_none() {
        return Err(Diagnostic::new(&rule.span, "this entry has no rule")
            .help("add `path_within` or `path_excludes`"));
    }
    Ok(FileRule {
        within,
        excludes,
        on_breach: rule.action.or_default(),
        message: conditional::message(&rule.message)?,
    })
}

/// An empty list would read as no condition, and the rule would match everything.
fn each<T>(list: &Setting<OneOrMany>, compile: impl Fn(&At<&str>) -> Checked<T>) -> Checked<Vec<T>> {
    match list.at() {
        Some(all) if all.0.is_empty() || list.entries().any(|entry| entry.is_empty()) => {
            Err(Diagnostic::new(&all.span, "this list is empty, or has an empty entry"))
        }
        _ => list.entries().map(|entry| compile(&entry)).collect(),
    }
}

fn pattern(text: &At<&str>) -> Checked<CommandPattern> {
    CommandPattern::new(text.value).map_err(|help| {
        Diagnostic::new(&text.span, format!("`{}` is not a command's pattern", text.escape_debug()))
            .help(help)
    })
}

fn source(text: &At<&str>) -> Checked<WildMatch> {
    if text.contains([' ', ',', '|', '/']) {
        let mistake =
            Diagnostic::new(&text.span, format!("`{}` is not one program's name", text.escape_debug()));
        return Err(mistake.help("write a list, as in `[curl, wget]`"));
    }
    if text.starts_with("${") {
        return Err(Diagnostic::new(&text.span, "a variable is written without braces").help("write `$NAME`"));
    }
    Ok(WildMatch::new_case_insensitive(text.value))
}

fn rule(rule: &At<file::ShellRule>) -> Checked<ShellRule> {
    let is_plain =
        |name: &&String| !name.is_empty() && name.chars().all(|it| it.is_alphanumeric() || "_-".contains(it));
    let name = rule.name.get().filter(is_plain).ok_or_else(|| {
        Diagnostic::new(&rule.span, "this rule needs a `name`")
            .help("use letters, digits and `_`, as in `force_push`")
    })?;
    if [&rule.command, &rule.input_from, &rule.code_from, &rule.code_has]
        .iter()
        .all(|list| list.at().is_none())
    {
        let mistake = Diagnostic::new(&rule.span, format!("the rule `{name}` would match every command"));
        return Err(mistake.help("add `command`, or set `otherwise`"));
    }
    let mut examples = each(&rule.examples, |line| Ok((line.value.to_owned(), true)))?;
    examples.extend(each(&rule.counterexamples, |line| Ok((line.value.to_owned(), false)))?);
    Ok(ShellRule {
        name: name.clone(),
        action: rule.action.get().copied().unwrap_or(Treatment::Deny),
        message: conditional::message(&rule.message)?,
        commands: each(&rule.command, pattern)?,
        unless: each(&rule.unless, pattern)?,
        many_files: rule.many_files.or_default(),
        unless_paths: each(&rule.unless_paths, paths::glob)?,
        input_from: each(&rule.input_from, source)?,
        code_from: each(&rule.code_from, source)?,
        code_has: each(&rule.code_has, |text| Ok(text.value.to_owned()))?,
        examples,
    })
}

/// One example of a shell rule, and how it went.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ShellExample {
    pub rule: String,
    pub line: String,
    pub must_match: bool,
    pub matches: bool,
}

/// Runs each shell rule on its own examples. The error is a rendered diagnostic.
pub fn shell_examples(
    source: &Source,
    lists: &[Source],
    machine: &Machine,
) -> Result<Vec<ShellExample>, String> {
    let policy = super::load(source, lists)?.policy;
    let arguments = policy.tools.all.iter().flat_map(|tool| tool.arguments.iter());
    let mut all = Vec::new();
    for rule in arguments.filter_map(|argument| argument.shell.as_ref()).flat_map(|shell| &shell.rules) {
        for (line, must_match) in rule.examples.iter().cloned() {
            let commands = toolrail_shell::read(&line, "").commands;
            let matches = commands.iter().any(|command| rule.matches(command, machine) != Match::No);
            all.push(ShellExample { rule: rule.name.clone(), line, must_match, matches });
        }
    }
    // Several arguments may share one rule.
    all.sort();
    all.dedup();
    Ok(all)
}
