//! One simple command: what it starts in turn, what code it runs, and what it changes in the shell.

use crate::programs::{self, Code, Interpreter, Launch};
use crate::state::{State, Text};
use crate::syntax::Word;
use crate::walk::{Outcome, Streams, Walker, is_stream};
use crate::{Access, Command, Doubt, File, is_one_of, last_segment, mark, patched_files};

/// Other programs run the value of these as a command.
const COMMAND_VARIABLES: &str = "PAGER GIT_PAGER MANPAGER EDITOR VISUAL GIT_EDITOR GIT_SEQUENCE_EDITOR GIT_SSH_COMMAND \
    GIT_EXTERNAL_DIFF PROMPT_COMMAND BROWSER";
/// With one of these set, a harmless name may start any code.
const LOADING_VARIABLES: &str =
    "PATH BASH_ENV ENV LD_PRELOAD LD_LIBRARY_PATH DYLD_INSERT_LIBRARIES NODE_OPTIONS";
/// Printing the whole environment is reading this file.
const ENVIRONMENT: &str = "/proc/self/environ";

impl Walker {
    pub(crate) fn command(
        &mut self,
        assignments: &[Word],
        words: &[Word],
        state: &State,
        streams: &Streams,
    ) -> Outcome {
        let words = self.expand_all(words, state, streams);
        let mut inner = state.clone();
        for assignment in assignments {
            let assignment = self.expand_whole(assignment, &inner, streams);
            self.assign(&assignment, &mut inner);
        }
        if words.is_empty() {
            return Outcome::of(&inner, Text::default());
        }
        let mut outcome = self.run(&words, &inner, streams);
        if !assignments.is_empty() {
            outcome.succeeded = outcome.succeeded.without_changes(&inner, state);
            outcome.failed = outcome.failed.without_changes(&inner, state);
        }
        outcome
    }

    fn assign(&mut self, assignment: &Text, state: &mut State) {
        let Some((target, value)) = assignment.text.split_once('=') else { return };
        let name = target.split(['+', '[', mark::ONE]).next().unwrap_or(target);
        let is_plain = name == target && !value.starts_with('(');
        let value = match value.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/')) {
            _ if !is_plain => mark::COMPUTED.into(),
            Some(rest) => state.get("HOME").text + rest,
            None => value.to_owned(),
        };
        if is_one_of(name, COMMAND_VARIABLES) {
            self.walk_code(&value, state, &Streams::default());
        }
        self.spend(state.size());
        state.set(name, assignment.with_text(value));
    }

    fn run(&mut self, words: &[Text], state: &State, streams: &Streams) -> Outcome {
        self.spend(words.iter().map(|word| word.size() + state.size()).sum());
        self.deeper(state, streams, |walker| walker.start(words, state, streams))
    }

    fn start(&mut self, words: &[Text], state: &State, streams: &Streams) -> Outcome {
        let Some((first, arguments)) = words.split_first() else {
            return Outcome::of(state, Text::default());
        };
        // Some file systems ignore case.
        let program = last_segment(&first.text).to_lowercase();
        if program.contains(mark::is_mark) || first.text.contains(mark::COMPUTED) {
            self.doubt(Doubt::ComputedProgram);
        }
        let launches = programs::launches(&program, arguments, streams.input.as_ref());
        let interpreter = programs::interpreter(&program, arguments);
        let mut named = programs::files(&program, arguments, !launches.is_empty());
        if programs::prints_environment(&program, arguments) && !streams.is_captured {
            named.push(File { path: ENVIRONMENT.to_owned(), access: Access::Read, is_tree: false });
        }
        if is_one_of(&program, "apply_patch applypatch") {
            named.extend(arguments.iter().chain(&streams.input).flat_map(|patch| patched_files(&patch.text)));
        }
        let position = self.record(words, &named, state, streams);
        let mut output = self.output(&program, arguments, position, state, streams);
        let changed = self.script.commands.get(position).into_iter().flat_map(|command| &command.files);
        let written: Vec<_> =
            changed.filter(|file| file.access == Access::Write).map(|file| file.path.clone()).collect();
        if !is_one_of(&program, "chmod chown chgrp touch mkdir") {
            let content = if program == "tee" { output.clone() } else { output.with_text(mark::COMPUTED) };
            self.note_written(written, &content);
        }

        if first.text.contains('/') {
            self.run_written_file(&first.text, None, position, state, streams);
        }
        let mut outcome = match interpreter {
            Some(interpreter) => self.interpret(interpreter, position, state, streams),
            None => self.builtin(&program, arguments, state, streams),
        };
        for launch in launches {
            let launched = self.launch(launch, state, streams);
            output.push(&launched.output.with_text(""));
            if is_one_of(&program, "command builtin time") {
                outcome = launched;
            }
        }
        output.push(&outcome.output.with_text(""));
        Outcome { output, ..outcome }
    }

    /// Adds the command to the script, and gives its position there.
    fn record(&mut self, words: &[Text], named: &[File], state: &State, streams: &Streams) -> usize {
        let mut command = Command {
            words: words.iter().map(|word| word.text.clone()).collect(),
            sources: words
                .iter()
                .chain(&streams.input)
                .flat_map(|text| text.sources.iter().cloned())
                .collect(),
            may_be_replaced: LOADING_VARIABLES.split(' ').any(|name| state.has(name)),
            ..Command::default()
        };
        for file in named.iter().filter(|file| !file.path.is_empty() && file.path != "-") {
            if matches!(file.access, Access::Read | Access::Mention) {
                command
                    .sources
                    .extend(self.content(&file.path, state).into_iter().flat_map(|text| text.sources));
            }
            if !is_stream(&file.path) && self.spend(state.size() + 64) {
                command.files.extend(state.paths(&file.path).into_iter().map(|path| File { path, ..*file }));
            }
        }
        self.script.commands.push(command);
        self.script.commands.len() - 1
    }

    fn output(
        &mut self,
        program: &str,
        arguments: &[Text],
        position: usize,
        state: &State,
        streams: &Streams,
    ) -> Text {
        let text = match (program, arguments) {
            ("cat", [file]) if !file.text.starts_with('-') => {
                self.content(&file.text, state).map(|file| file.text)
            }
            ("pwd", _) => Some(state.get("PWD").text),
            _ => programs::output(program, arguments, streams.input.as_ref()),
        };
        let mut sources =
            self.script.commands.get(position).map(|command| command.sources.clone()).unwrap_or_default();
        sources.insert(program.to_owned());
        Text { text: text.unwrap_or_else(|| mark::COMPUTED.into()), sources }
    }

    fn launch(&mut self, launch: Launch, state: &State, streams: &Streams) -> Outcome {
        let mut inner = launch.folder.map_or_else(|| state.clone(), |folder| state.in_folder(&folder));
        for assignment in &launch.assignments {
            self.assign(assignment, &mut inner);
        }
        self.run(&launch.words, &inner, streams)
    }

    /// `position` is that of the interpreter among the script's commands.
    fn interpret(
        &mut self,
        interpreter: Interpreter,
        position: usize,
        state: &State,
        streams: &Streams,
    ) -> Outcome {
        let Interpreter { is_shell, is_this_shell, code, arguments } = interpreter;
        let mut inner = state.clone();
        for (number, argument) in arguments.iter().enumerate().take(10) {
            inner.set(&number.to_string(), argument.clone());
        }
        let (code, streams) = match (code, &streams.input) {
            (Code::Given(code), _) => (code, streams.clone()),
            (Code::Input, Some(input)) => (input.clone(), Streams { input: None, ..*streams }),
            (Code::Input, None) => {
                self.doubt(Doubt::Interactive);
                return Outcome::of(state, Text::default());
            }
            (Code::File(path), _) if is_stream(&path) => {
                (self.content(&path, state).unwrap_or_else(|| Text::of(mark::COMPUTED)), streams.clone())
            }
            (Code::File(path), _) => {
                self.run_written_file(&path, Some(is_shell), position, &inner, streams);
                return Outcome::of(state, Text::default());
            }
        };
        let is_unknown = code.text.contains(mark::COMPUTED) || code.text.trim().starts_with(mark::is_unknown);
        if is_unknown {
            self.doubt(Doubt::ComputedCode);
        }
        let outcome = self.run_code(&code, is_shell, position, &inner, &streams);
        if is_this_shell { outcome } else { Outcome::of(state, outcome.output) }
    }

    /// A script on the disk is not seen, unless this line has just written it.
    fn run_written_file(
        &mut self,
        path: &str,
        is_shell: Option<bool>,
        position: usize,
        state: &State,
        streams: &Streams,
    ) {
        let Some(code) = self.content(path, state) else { return };
        let first_line = code.text.lines().next().unwrap_or_default();
        let is_shell = is_shell.unwrap_or(!first_line.starts_with("#!") || first_line.contains("sh"));
        // What a compiler or a copy has made is no more unknown than any other file.
        let code = if code.text.contains(mark::COMPUTED) { code.with_text("") } else { code };
        self.run_code(&code, is_shell, position, state, streams);
    }

    fn run_code(
        &mut self,
        code: &Text,
        is_shell: bool,
        position: usize,
        state: &State,
        streams: &Streams,
    ) -> Outcome {
        let is_affordable = self.spend(code.size().saturating_mul(state.folders.len()));
        let Some(command) = self.script.commands.get_mut(position).filter(|_| is_affordable) else {
            return Outcome::of(state, Text::default());
        };
        command.code_sources.extend(code.sources.iter().cloned());
        if !is_shell {
            let paths = programs::paths_in_code(&code.text).flat_map(|path| state.paths(path));
            command.files.extend(paths.map(|path| File { path, access: Access::Mention, is_tree: false }));
            command.code.clone_from(&code.text);
            return Outcome::of(state, Text::default());
        }
        if code.text.trim().chars().all(mark::is_unknown) {
            return Outcome::of(state, Text::default());
        }
        self.walk_code(&code.text, state, streams)
    }

    fn builtin(&mut self, program: &str, arguments: &[Text], state: &State, streams: &Streams) -> Outcome {
        let mut after = state.clone();
        let mut operands = arguments.iter().filter(|word| word.text == "-" || !word.text.starts_with('-'));
        match program {
            "cd" | "pushd" | "popd" => {
                let folder = match operands.next() {
                    Some(folder) if folder.text != "-" && program != "popd" => folder.clone(),
                    None if program == "cd" => state.get("HOME"),
                    _ => state.get("OLDPWD"),
                };
                return Outcome {
                    succeeded: state.in_folder(&folder.text),
                    failed: after,
                    output: Text::default(),
                };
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
