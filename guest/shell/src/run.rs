//! One simple command: what it starts in turn, and what code it runs.

use crate::patch::diffed_files;
use crate::programs::{self, Code, Interpreter, Launch};
use crate::state::{State, Text};
use crate::syntax::Word;
use crate::walk::{Outcome, Streams, Walker, is_stream};
use crate::{Access, Command, Doubt, File, is_one_of, last_segment, mark, patched_files};

/// With one of these set, a harmless name may start any code.
const LOADING_VARIABLES: &str =
    "PATH BASH_ENV ENV LD_PRELOAD LD_LIBRARY_PATH DYLD_INSERT_LIBRARIES NODE_OPTIONS";
/// Printing the whole environment is reading this file. As a source, it marks text that still holds all of it.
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
        let is_fed_environment =
            streams.input.as_ref().is_some_and(|input| input.sources.contains(ENVIRONMENT));
        let gives_environment = programs::prints_environment(&program, arguments)
            || (is_fed_environment && !programs::selects(&program, arguments));
        if gives_environment && !streams.is_captured {
            named.push(File { path: ENVIRONMENT.to_owned(), access: Access::Read, is_tree: false });
        }
        if is_one_of(&program, "apply_patch applypatch") {
            named.extend(arguments.iter().chain(&streams.input).flat_map(|patch| patched_files(&patch.text)));
        }
        if program == "patch" || (program == "git" && arguments.iter().any(|word| word.text == "apply")) {
            let saved: Vec<_> = arguments.iter().filter_map(|word| self.content(&word.text, state)).collect();
            named.extend(saved.iter().chain(&streams.input).flat_map(|diff| diffed_files(&diff.text)));
        }
        let position = self.record(words, &named, state, streams);
        let mut output = self.output(&program, arguments, position, state, streams);
        output.sources.remove(ENVIRONMENT);
        output.sources.extend(gives_environment.then(|| ENVIRONMENT.to_owned()));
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
        if let Some(called) = self.call(&first.text, arguments, state, streams) {
            output = Text::joined([&output.with_text(mark::COMPUTED), &called.output.with_text("")]);
            // The function may not have been defined, if that stands in a branch.
            outcome = Outcome::of(&outcome.either().or(&called.either()), Text::default());
        }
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
        // As a wrapper, `env` prints nothing of its own.
        if !is_one_of(program, "env set export declare") || programs::prints_environment(program, arguments) {
            sources.insert(program.to_owned());
        }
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
        if let Some((name, others)) = arguments.split_first() {
            inner.set("0", name.clone());
            inner.set_arguments(Some(others));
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
        let mut inner = state.clone();
        inner.set("0", Text::of(path));
        self.run_code(&code, is_shell, position, &inner, streams);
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
}
