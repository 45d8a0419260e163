//! The commands that change the shell itself, and assignments.

use crate::state::{State, Text};
use crate::walk::{Outcome, Streams, Walker};
use crate::{Doubt, is_one_of, mark};

/// Other programs run the value of these as a command.
const COMMAND_VARIABLES: &str = "PAGER GIT_PAGER MANPAGER EDITOR VISUAL GIT_EDITOR GIT_SEQUENCE_EDITOR GIT_SSH_COMMAND \
    GIT_EXTERNAL_DIFF PROMPT_COMMAND BROWSER PS4";
/// These take a variable's name, which may have an index.
const READING_NAMES: &str = "let test [ read unset";

/// Bash runs a substitution in an array's index even if it was quoted.
fn has_code_in_index(text: &str) -> bool {
    text.contains("[$(") || text.contains("[`")
}

impl Walker {
    pub(crate) fn assign(&mut self, assignment: &Text, state: &mut State) {
        let Some((target, value)) = assignment.text.split_once('=') else { return };
        let name = target.split(['+', '[', mark::ONE]).next().unwrap_or(target);
        let is_plain = name == target && !value.starts_with('(');
        let value = match value.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/')) {
            _ if !is_plain => mark::COMPUTED.into(),
            Some(rest) => state.get("HOME").text + rest,
            None => value.to_owned(),
        };
        if has_code_in_index(&assignment.text) {
            self.doubt(Doubt::ComputedCode);
        }
        if is_one_of(name, COMMAND_VARIABLES) {
            self.walk_code(&value, state, &Streams::default());
        }
        self.spend(state.size());
        state.set(name, assignment.with_text(value));
    }

    pub(crate) fn builtin(
        &mut self,
        program: &str,
        arguments: &[Text],
        state: &State,
        streams: &Streams,
    ) -> Outcome {
        let mut after = state.clone();
        let mut operands = arguments.iter().filter(|word| word.text == "-" || !word.text.starts_with('-'));
        if is_one_of(program, READING_NAMES) && arguments.iter().any(|word| has_code_in_index(&word.text)) {
            self.doubt(Doubt::ComputedCode);
        }
        match program {
            "cd" | "pushd" | "popd" => {
                let folder = match operands.next() {
                    Some(folder) if folder.text != "-" && program != "popd" => folder.clone(),
                    None if program == "cd" => state.get("HOME"),
                    _ => state.get("OLDPWD"),
                };
                let succeeded = state.in_folder(&folder.text);
                let is_there = succeeded.folders.is_subset(&self.made_folders);
                let failed = if is_there { succeeded.clone() } else { after };
                return Outcome { succeeded, failed, output: Text::default() };
            }
            "mkdir" => self.made_folders.extend(operands.flat_map(|folder| state.paths(&folder.text))),
            "shift" => after.set_arguments(None),
            "set" => {
                for word in arguments
                    .iter()
                    .filter(|word| word.text.contains('e') && word.text.starts_with(['-', '+']))
                {
                    after.exits_on_error = word.text.starts_with('-');
                }
                if operands.any(|word| word.text != "pipefail" && !word.text.starts_with('+')) {
                    after.set_arguments(None);
                }
            }
            "exit" => after.has_ended = true,
            "export" | "declare" | "local" | "readonly" | "typeset" => {
                // Options such as `-n` and `-l` change what a variable gives.
                let is_plain = arguments
                    .iter()
                    .all(|word| !word.text.starts_with('-') || is_one_of(&word.text, "-r -x"));
                for assignment in operands {
                    let name = assignment.text.split('=').next().unwrap_or_default();
                    let computed = assignment.with_text(format!("{name}={}", mark::COMPUTED));
                    self.assign(if is_plain { assignment } else { &computed }, &mut after);
                }
            }
            "unset" => operands.for_each(|name| after.set(&name.text, Text::default())),
            "read" | "mapfile" | "readarray" | "getopts" => {
                let input = streams.input.clone().unwrap_or_default();
                let is_one_name =
                    input.text.contains(mark::is_mark) && !input.text.trim().contains(char::is_whitespace);
                let value = input.with_text(if is_one_name {
                    input.text.trim().to_owned()
                } else {
                    mark::COMPUTED.into()
                });
                operands.for_each(|name| after.set(&name.text, value.clone()));
            }
            "printf" if arguments.first().is_some_and(|first| first.text == "-v") => {
                operands.next().into_iter().for_each(|name| after.set(&name.text, Text::of(mark::COMPUTED)));
            }
            _ => {}
        }
        Outcome::of(&after, Text::default())
    }
}
