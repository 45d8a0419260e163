//! Applies shell rules to a command: to each program that it would run, and to each file that it names.

use toolrail_format::file::Treatment;
use toolrail_shell::{Access, Command, File, Script, mark};

use super::value::NO_WORKSPACE;
use crate::checks::finding::Severity;
use crate::facts::{Machine, Place};
use crate::policy::rules::{Candidate, FileRule, Glob, Match, ShellRules};

pub(crate) const SHELL: &str = "shell";
/// No honest command names more files, and each is compared with every glob.
const MAX_FILES: usize = 4096;

pub(super) struct ShellBreach<'r> {
    pub action: Severity,
    pub rule: &'r str,
    /// The rest of a sentence that starts with the argument's path.
    pub cause: String,
}

fn with_message(cause: String, message: Option<&String>) -> String {
    match message {
        Some(message) => format!("{cause}. {message}"),
        None => cause,
    }
}

pub(super) fn check_script<'r>(
    rules: &'r ShellRules,
    script: &Script,
    machine: &Machine,
) -> Vec<ShellBreach<'r>> {
    // A policy that denies what it doesn't know must not get milder for a command that can't be read.
    let in_doubt = Severity::of(rules.otherwise).unwrap_or(Severity::Review);
    let unknown = |cause: String| ShellBreach {
        action: in_doubt,
        rule: SHELL,
        cause: format!("{cause}, so what it does can't be known"),
    };
    if script.files().nth(MAX_FILES).is_some() {
        return vec![ShellBreach {
            action: Severity::Deny,
            rule: SHELL,
            cause: format!("names more than {MAX_FILES} files"),
        }];
    }
    let mut breaches: Vec<_> = script.doubts.iter().take(1).map(|doubt| unknown(doubt.to_string())).collect();
    for command in &script.commands {
        check_command(rules, command, machine, &mut breaches);
    }
    for file in script.files() {
        let place = machine.locate(&file.path);
        let applying = if file.access >= Access::Write { &rules.writes } else { &rules.reads };
        let is_computed = file.path.contains(mark::COMPUTED) && file.access == Access::Read;
        if !applying.is_empty() && (is_computed || (place.is_unknown && file.access >= Access::Write)) {
            breaches.push(unknown(format!("{} a file whose path is computed", verb(file))));
        }
        for rule in applying {
            breaches.extend(check_file(rule, file, &place, machine));
        }
    }
    breaches
}

fn check_command<'r>(
    rules: &'r ShellRules,
    command: &Command,
    machine: &Machine,
    breaches: &mut Vec<ShellBreach<'r>>,
) {
    let mut is_listed = false;
    for rule in &rules.rules {
        let found = rule.matches(command, machine);
        is_listed |= found == Match::Yes;
        let (action, verb) = match (found, Severity::of(rule.action)) {
            (Match::No, _) | (_, None) => continue,
            (Match::Yes, Some(action)) => (action, "matches"),
            (Match::Perhaps, Some(_)) => (Severity::Review, "has a computed word that may match"),
        };
        if !breaches.iter().any(|known| known.rule == rule.name && known.action == action) {
            let cause = with_message(format!("{verb} the rule `{}`", rule.name), rule.message.as_ref());
            breaches.push(ShellBreach { action, rule: &rule.name, cause });
        }
    }
    if !is_listed && rules.otherwise != Treatment::Allow {
        let cause = || "runs a command that no rule allows".to_owned();
        breaches.extend(Severity::of(rules.otherwise).map(|action| ShellBreach {
            action,
            rule: SHELL,
            cause: cause(),
        }));
    }
}

fn verb(file: &File) -> &'static str {
    match file.access {
        Access::List => "lists",
        Access::Mention => "names",
        Access::Read => "reads",
        Access::Write => "writes",
        Access::Delete => "deletes",
    }
}

fn check_file(
    rule: &FileRule,
    file: &File,
    place: &Place,
    machine: &Machine,
) -> Option<ShellBreach<'static>> {
    let breach = |name, cause| {
        Some(ShellBreach {
            action: rule.on_breach.into(),
            rule: name,
            cause: with_message(cause, rule.message.as_ref()),
        })
    };
    // To see that a project has an `.env` does no harm, but a folder such as `~/.ssh` is closed as a whole.
    let counts: fn(&Glob) -> bool =
        if file.access == Access::List { |glob| glob.anchor.is_some() } else { |_| true };
    if let Some(excludes) = &rule.excludes
        && let Some(glob) = excludes.find(&Candidate::new(machine, place, file.is_tree), counts)
    {
        return breach(
            "path_excludes",
            format!("{} a path that matches `{}`, which is excluded", verb(file), glob.written),
        );
    }
    // A word of an unknown program may be no path at all, and a computed path has been reported already.
    let is_reported =
        place.is_unknown && (file.access >= Access::Write || file.path.contains(mark::COMPUTED));
    let folders = rule.within.as_ref().filter(|_| file.access != Access::Mention && !is_reported)?;
    if folders.hold(place, file.is_tree, machine) {
        return None;
    }
    let is_unplaced = folders.names_workspace() && machine.workspaces.is_empty();
    let outside = if is_unplaced { NO_WORKSPACE } else { "is outside the allowed folders" };
    breach("path_within", format!("{} a path that {outside}", verb(file)))
}
