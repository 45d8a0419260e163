//! Applies shell rules to a command: to each program that it would run, and to each file that it names.

use toolrail_format::file::Treatment;
use toolrail_messages::{Message, calls, shell};
use toolrail_shell::{Access, Command, Doubt, File, Script, mark};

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
    pub cause: Message,
}

fn with_message(cause: Message, message: Option<&String>) -> Message {
    match message {
        Some(message) => calls::with_advice(cause, Message::verbatim(message)),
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
    let unknown = |cause| ShellBreach { action: in_doubt, rule: SHELL, cause: shell::unknown(cause) };
    if script.files().nth(MAX_FILES).is_some() {
        return vec![ShellBreach {
            action: Severity::Deny,
            rule: SHELL,
            cause: shell::too_many_files(MAX_FILES),
        }];
    }
    let mut breaches: Vec<_> = script.doubts.iter().take(1).map(|&doubt| unknown(describe(doubt))).collect();
    for command in &script.commands {
        check_command(rules, command, machine, &mut breaches);
    }
    for file in script.files() {
        let place = machine.locate(&file.path);
        let applying = if file.access >= Access::Write { &rules.writes } else { &rules.reads };
        let is_computed = file.path.contains(mark::COMPUTED) && file.access == Access::Read;
        if !applying.is_empty() && (is_computed || (place.is_unknown && file.access >= Access::Write)) {
            breaches.push(unknown(shell::computed_path(verb(file))));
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
        let (action, cause) = match (found, Severity::of(rule.action)) {
            (Match::No, _) | (_, None) => continue,
            (Match::Yes, Some(action)) => (action, shell::matches_rule(&rule.name)),
            (Match::Perhaps, Some(_)) => (Severity::Review, shell::may_match_rule(&rule.name)),
        };
        if !breaches.iter().any(|known| known.rule == rule.name && known.action == action) {
            let cause = with_message(cause, rule.message.as_ref());
            breaches.push(ShellBreach { action, rule: &rule.name, cause });
        }
    }
    if !is_listed && rules.otherwise != Treatment::Allow {
        breaches.extend(Severity::of(rules.otherwise).map(|action| ShellBreach {
            action,
            rule: SHELL,
            cause: shell::unlisted_command(),
        }));
    }
}

fn describe(doubt: Doubt) -> Message {
    match doubt {
        Doubt::Syntax => shell::not_bash(),
        Doubt::Size => shell::too_large(),
        Doubt::ComputedProgram => shell::computed_program(),
        Doubt::ComputedCode => shell::computed_code(),
        Doubt::Interactive => shell::interactive(),
        Doubt::Recursion => shell::recursion(),
    }
}

fn verb(file: &File) -> Message {
    match file.access {
        Access::List => shell::lists(),
        Access::Mention => shell::names(),
        Access::Read => shell::reads(),
        Access::Write => shell::writes(),
        Access::Delete => shell::deletes(),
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
        return breach("path_excludes", shell::excluded_path(verb(file), &glob.written));
    }
    // A word of an unknown program may be no path at all, and a computed path has been reported already.
    let is_reported =
        place.is_unknown && (file.access >= Access::Write || file.path.contains(mark::COMPUTED));
    let folders = rule.within.as_ref().filter(|_| file.access != Access::Mention && !is_reported)?;
    if folders.hold(place, file.is_tree, machine) {
        return None;
    }
    let is_unplaced = folders.names_workspace() && machine.workspaces.is_empty();
    let outside = if is_unplaced { shell::no_workspace } else { shell::outside_folders };
    breach("path_within", outside(verb(file)))
}
