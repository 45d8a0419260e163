//! A call's argument as a shell command, or as a patch.

use toolrail_json::{Kind, Value};
use toolrail_shell::{File, Script, patched_files, quote};

use super::effects::spaced;

/// The arguments in which shell tools take the folder to run in.
const FOLDER_KEYS: [&str; 6] =
    ["workdir", "cwd", "dir_path", "directory", "working_directory", "working_dir"];

const COMMAND_KEYS: [&str; 5] = ["command", "commands", "cmd", "chars", "script"];
const PATH_WORDS: [&str; 10] =
    ["path", "paths", "file", "files", "filename", "filepath", "source", "destination", "dest", "target"];

/// Whether an argument has a name under which tools take a command.
pub(crate) fn is_command_key(key: &str) -> bool {
    COMMAND_KEYS.contains(&key)
}

/// Whether an argument has a name under which tools take a path.
pub(crate) fn is_path_key(key: &str) -> bool {
    spaced(key).split(' ').any(|word| PATH_WORDS.contains(&word))
}

/// `command` is a line, or a list of a program and its arguments. It is one of the call's `arguments`.
/// `None` if it is neither.
pub(crate) fn read_command(command: Value<'_>, arguments: Value<'_>) -> Option<Script> {
    let is_text = |value: Value<'_>| value.kind() == Kind::String;
    let line = match command.kind() {
        Kind::String => command.text(),
        Kind::Array if command.items().all(is_text) => {
            let words: Vec<_> = command.items().map(Value::text).collect();
            quote(words.iter().map(|word| &**word)).into()
        }
        _ => return None,
    };
    let is_folder = |(key, value): &(Value<'_>, Value<'_>)| {
        is_text(*value) && FOLDER_KEYS.iter().any(|name| key.text().eq_ignore_ascii_case(name))
    };
    let folders: Vec<_> = arguments.members().filter(is_folder).map(|(_, folder)| folder.text()).collect();
    match folders.as_slice() {
        [] => Some(toolrail_shell::read(&line, "")),
        // A tool reads one of them and ignores the others, so a harmless one could hide the real one.
        [folder, others @ ..] => {
            others.iter().all(|other| other == folder).then(|| toolrail_shell::read(&line, folder))
        }
    }
}

/// The files of a patch. Any other tool would take the same text for one odd path, so only a patch tool has any.
pub(crate) fn read_patch(tool: &str, text: &str) -> Vec<File> {
    let is_patch_tool = tool.to_ascii_lowercase().replace('_', "").ends_with("applypatch");
    if is_patch_tool { patched_files(text) } else { Vec::new() }
}
