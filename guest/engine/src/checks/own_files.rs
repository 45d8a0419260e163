//! The `own_files` rule: an agent must not change the guard that checks it.
//!
//! It holds under any policy, so it can't count on a rule to say which arguments are paths or commands. It goes by
//! the usual names.

use toolrail_json::{Kind, Value};
use toolrail_shell::{Access, Command, File, mark};

use super::finding::Severity;
use crate::facts::effects::{Action, Tags};
use crate::facts::{Machine, Place, is_command_key, is_path_key, read_command, read_patch};
use crate::policy::rules::{Candidate, Glob};

pub(super) const OWN_FILES: &str = "own_files";
/// With these an agent could remove the hook, forge its user's words, or decide what waits for a person.
const OWN_COMMANDS: [&[&str]; 3] = [&["hook"], &["pins", "accept"], &["approvals", "approve"]];
/// Each is compared with every file of the guard's.
const MAX_FILES: usize = 4096;

fn runs_the_guard(command: &Command, machine: &Machine) -> bool {
    let program = command.program();
    let is_guard = program == "host-runner"
        || machine.own_files.iter().any(|file| file.ends_with(&format!("/{program}")));
    let words = command.arguments();
    let has_all = |own: &&[&str]| own.iter().all(|name| words.iter().any(|word| word == name));
    is_guard && OWN_COMMANDS.iter().any(has_all) && !words.iter().any(|word| word == "--help")
}

/// `Deny` where the call surely changes one of them, and `Review` where it may.
pub(super) fn change(
    machine: &Machine,
    tool: &str,
    action: &Action,
    arguments: Value<'_>,
) -> Option<Severity> {
    let mut files: Vec<(Place, Access, bool)> = Vec::new();
    let of_shell = |file: &File| (machine.locate(&file.path), file.access, file.is_tree);
    for (key, value) in arguments.members() {
        let patched = read_patch(tool, &value.text());
        let script =
            (patched.is_empty() && is_command_key(&key.text())).then(|| read_command(value, arguments));
        if let Some(script) = script.flatten() {
            if script.commands.iter().any(|command| runs_the_guard(command, machine)) {
                return Some(Severity::Deny);
            }
            files.extend(script.files().take(MAX_FILES + 1).map(of_shell));
        }
        files.extend(patched.iter().map(|file| (machine.locate_argument(&file.path), file.access, false)));
        if !action.only_reads() && is_path_key(&key.text()) {
            let access = if action.changes_something() { Access::Write } else { Access::Mention };
            let is_tree = action.verbs.contains(Tags::DELETE) || key.text() == "source";
            let paths = value.items().chain([value]).filter(|path| path.kind() == Kind::String);
            files.extend(paths.map(|path| (machine.locate_argument(path.text().trim()), access, is_tree)));
        }
    }
    if files.len() > MAX_FILES {
        return Some(Severity::Review);
    }
    let own: Vec<_> = machine.own_files.iter().map(|file| Glob::of_file(file)).collect();
    let severity = |(place, access, is_tree): &(Place, Access, bool)| {
        let is_named = !place.segments.iter().any(|segment| segment.contains(mark::is_mark));
        let meets = |is_tree| {
            let path = Candidate::new(machine, place, is_tree);
            own.iter().any(|glob| path.may_meet(glob))
        };
        match access {
            Access::List | Access::Read => None,
            Access::Mention if !is_named => None,
            // A write into a folder above them may leave them as they are.
            Access::Write | Access::Delete if is_named && meets(*is_tree && *access == Access::Delete) => {
                Some(Severity::Deny)
            }
            _ => meets(*is_tree).then_some(Severity::Review),
        }
    };
    files.iter().filter_map(severity).max()
}
