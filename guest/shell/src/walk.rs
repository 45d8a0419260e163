//! Goes through a line's tree in the shell's order, and takes every branch.

use std::collections::{BTreeMap, BTreeSet};

use crate::functions::Function;
use crate::state::{State, Text};
use crate::syntax::{Joint, Node, Parser, Redirection};
use crate::{Access, Doubt, File, Script, mark};

/// About how many bytes may be copied for one line. Variables and loops can make a short line do endless work.
const MAX_WORK: usize = 48 << 20;
/// What a node of the tree costs beside its text.
const NODE_WORK: usize = 4096;
const MAX_DEPTH: usize = 100;
const MAX_LINES_ALONE: usize = 200;

#[derive(Debug, Clone, Default)]
pub(crate) struct Streams {
    /// `None` where nothing in the line feeds it.
    pub input: Option<Text>,
    /// The output goes to another command, and not to whoever ran the line.
    pub is_captured: bool,
}

impl Streams {
    pub fn captured(&self) -> Self {
        Self { input: self.input.clone(), is_captured: true }
    }
}

/// What holds after a node, if it has succeeded and if it has failed.
pub(crate) struct Outcome {
    pub succeeded: State,
    pub failed: State,
    pub output: Text,
}

impl Outcome {
    pub fn of(state: &State, output: Text) -> Self {
        Self { succeeded: state.clone(), failed: state.clone(), output }
    }

    pub fn either(&self) -> State {
        self.succeeded.or(&self.failed)
    }
}

#[derive(Default)]
pub(crate) struct Walker {
    pub script: Script,
    /// By path, what the line has written so far. It may run that next.
    pub written: BTreeMap<String, Text>,
    /// A `cd` to one of these can't fail.
    pub made_folders: BTreeSet<String>,
    pub functions: Vec<Function>,
    parser: Parser,
    work: usize,
    depth: usize,
}

/// These are no files of anybody's.
pub(crate) fn is_stream(path: &str) -> bool {
    let Some(device) = path.strip_prefix("/dev/") else { return false };
    let is_descriptor = device.strip_prefix("fd/").is_some_and(|number| number.parse::<u32>().is_ok());
    is_descriptor || crate::is_one_of(device, "null zero random urandom stdin stdout stderr tty")
}

impl Walker {
    pub fn doubt(&mut self, doubt: Doubt) {
        self.script.doubts.insert(doubt);
    }

    /// False once the line has used up its share of work.
    pub fn spend(&mut self, work: usize) -> bool {
        self.work = self.work.saturating_add(work);
        if self.work > MAX_WORK {
            self.doubt(Doubt::Size);
        }
        self.work <= MAX_WORK
    }

    /// Takes `step` one level further in, unless the line has gone too deep or has cost too much.
    pub fn deeper(
        &mut self,
        state: &State,
        streams: &Streams,
        step: impl FnOnce(&mut Self) -> Outcome,
    ) -> Outcome {
        let work = NODE_WORK + state.size() + streams.input.as_ref().map_or(0, Text::size);
        if self.depth >= MAX_DEPTH || !self.spend(work) {
            self.doubt(Doubt::Size);
            return Outcome::of(state, Text::of(mark::COMPUTED));
        }
        self.depth += 1;
        let outcome = step(self);
        self.depth -= 1;
        self.spend(outcome.output.size());
        outcome
    }

    pub fn walk_code(&mut self, code: &str, state: &State, streams: &Streams) -> Outcome {
        if !self.spend(code.len()) {
            return Outcome::of(state, Text::of(mark::COMPUTED));
        }
        let node = self.parser.parse(code).unwrap_or_else(|doubt| {
            // Bash runs the lines before a mistake, so a rule should still see what can be read of them.
            let lines = code.lines().take(MAX_LINES_ALONE).filter_map(|line| self.parser.parse(line).ok());
            let list = Node::List(lines.map(|line| (line, Joint::Then)).collect());
            self.doubt(doubt);
            list
        });
        self.walk(&node, state, streams)
    }

    pub fn walk(&mut self, node: &Node, state: &State, streams: &Streams) -> Outcome {
        self.deeper(state, streams, |walker| walker.step(node, state, streams))
    }

    fn step(&mut self, node: &Node, state: &State, streams: &Streams) -> Outcome {
        match node {
            Node::Command { assignments, words } => self.command(assignments, words, state, streams),
            Node::Redirected(node, redirections) => self.redirected(node, redirections, state, streams),
            Node::Pipeline(nodes) => self.pipeline(nodes, state, streams),
            Node::List(items) => self.list(items, state, streams),
            Node::Not(node) => {
                let Outcome { succeeded, failed, output } = self.walk(node, state, streams);
                Outcome { succeeded: failed, failed: succeeded, output }
            }
            Node::If { condition, then, otherwise } => {
                let condition = self.walk(condition, state, streams);
                let then = self.walk(then, &condition.succeeded, streams);
                let otherwise = self.walk(otherwise, &condition.failed, streams);
                let output = one_of(&[&condition.output, &then.output, &otherwise.output]);
                Outcome::of(&then.either().or(&otherwise.either()), output)
            }
            Node::Loop(body) => self.repeat(body, state, streams),
            Node::For { variable, words, body } => {
                let (mut state, mut output) = (state.clone(), Text::default());
                for value in self.expand_all(words, &state, streams) {
                    let is_many = value.text.contains(mark::is_mark);
                    state.set(variable, value);
                    let round = if is_many {
                        self.repeat(body, &state, streams)
                    } else {
                        self.walk(body, &state, streams)
                    };
                    // A `break` may end the loop at any point.
                    state = state.or(&round.either());
                    output.push(&round.output);
                }
                Outcome::of(&state, output)
            }
            Node::Subshell(body) => Outcome::of(state, self.walk(body, state, streams).output),
            Node::Function { name, body } => {
                self.define(name, body, state);
                Outcome::of(state, Text::default())
            }
            Node::Expansion(word) => {
                self.expand_whole(word, state, streams);
                Outcome::of(state, Text::default())
            }
        }
    }

    fn list(&mut self, items: &[(Node, Joint)], state: &State, streams: &Streams) -> Outcome {
        let (mut so_far, mut joint) = (Outcome::of(state, Text::default()), Joint::Then);
        let mut chain_start = state.clone();
        for (node, next_joint) in items {
            let before = match joint {
                Joint::And => so_far.succeeded.clone(),
                Joint::Or => so_far.failed.clone(),
                Joint::Then | Joint::Background => {
                    chain_start = so_far.either();
                    chain_start.clone()
                }
            };
            let Outcome { mut succeeded, mut failed, mut output } = self.walk(node, &before, streams);
            match joint {
                Joint::And => failed = failed.or(&so_far.failed),
                Joint::Or => {
                    succeeded = succeeded.or(&so_far.succeeded);
                    output = one_of(&[&output]);
                }
                // After `set -e`, what follows a command of its own runs only if that has succeeded.
                _ if before.exits_on_error
                    && *next_joint == Joint::Then
                    && matches!(node, Node::Command { .. }) =>
                {
                    failed = succeeded.clone();
                }
                Joint::Then | Joint::Background => {}
            }
            // What runs in the background has a shell of its own.
            if *next_joint == Joint::Background {
                (succeeded, failed) = (chain_start.clone(), chain_start.clone());
            }
            so_far.output.push(&output);
            (so_far.succeeded, so_far.failed, joint) = (succeeded, failed, *next_joint);
        }
        so_far
    }

    fn pipeline(&mut self, nodes: &[Node], state: &State, streams: &Streams) -> Outcome {
        let (mut input, mut after) = (streams.input.clone(), state.clone());
        for (position, node) in nodes.iter().enumerate() {
            let is_captured = streams.is_captured || position + 1 < nodes.len();
            let outcome = self.walk(node, state, &Streams { input, is_captured });
            // In zsh the last command of a pipeline runs in the shell itself.
            after = state.or(&outcome.either());
            input = Some(outcome.output);
        }
        Outcome::of(&after, input.unwrap_or_default())
    }

    /// A second round starts from what the first has changed.
    fn repeat(&mut self, body: &Node, state: &State, streams: &Streams) -> Outcome {
        let first = self.walk(body, state, streams);
        let mut after = state.or(&first.either());
        if after.folders != state.folders {
            after = after.or(&after.in_folder(&mark::COMPUTED.to_string()));
        }
        if after != *state {
            after = after.or(&self.walk(body, &after, streams).either());
        }
        Outcome::of(&after, first.output)
    }

    fn redirected(
        &mut self,
        node: &Node,
        redirections: &[Redirection],
        state: &State,
        streams: &Streams,
    ) -> Outcome {
        let (mut inner, mut outputs) = (streams.clone(), Vec::new());
        for redirection in redirections {
            match redirection {
                Redirection::Text(word) => inner.input = Some(self.expand_whole(word, state, streams)),
                Redirection::From(word) => {
                    let path = self.expand_whole(word, state, streams).text;
                    self.add_redirection(&path, Access::Read, state);
                    inner.input =
                        Some(self.content(&path, state).unwrap_or_else(|| Text::of(mark::COMPUTED)));
                }
                Redirection::To { file, appends, is_output } => {
                    for path in self.expand_all(std::slice::from_ref(file), state, streams) {
                        self.add_redirection(&path.text, Access::Write, state);
                        outputs.extend(is_output.then_some((path.text, *appends)));
                    }
                }
            }
        }
        let mut outcome = self.walk(node, state, &inner);
        for (path, appends) in outputs.into_iter().filter(|(path, _)| !is_stream(path)) {
            let mut content = self.content(&path, state).filter(|_| appends).unwrap_or_default();
            content.push(&outcome.output);
            self.note_written(state.paths(&path), &content);
        }
        // `$(< file)` gives the file's text.
        if matches!(node, Node::Command { words, .. } if words.is_empty()) {
            outcome.output = inner.input.unwrap_or_default();
        }
        outcome
    }

    fn add_redirection(&mut self, path: &str, access: Access, state: &State) {
        if !is_stream(path) && self.spend(state.size()) {
            let files = state.paths(path).into_iter().map(|path| File { path, access, is_tree: false });
            self.script.redirections.extend(files);
        }
    }

    pub fn note_written(&mut self, paths: impl IntoIterator<Item = String>, content: &Text) {
        for path in paths {
            if self.spend(content.size()) {
                self.written.insert(path, content.clone());
            }
        }
    }

    /// What the line has written to `path`, if anything.
    pub fn content(&mut self, path: &str, state: &State) -> Option<Text> {
        if path == "/dev/null" {
            return Some(Text::default());
        }
        let size = state.paths(path).iter().find_map(|path| self.written.get(path))?.size();
        let is_affordable = self.spend(size);
        state.paths(path).iter().find_map(|path| self.written.get(path)).filter(|_| is_affordable).cloned()
    }
}

/// The output of branches, of which it is unknown which are taken.
fn one_of(outputs: &[&Text]) -> Text {
    let joined = Text::joined(outputs.iter().copied());
    joined.with_text(if joined.text.trim().is_empty() { String::new() } else { mark::COMPUTED.into() })
}
