//! Reads a Bash command line without running it: which programs it starts, and which files it names.
//!
//! It knows no policy. It follows variables, `cd` and pipes as far as the line itself shows them. What only the
//! running shell could know stands in a word as a [`mark`], or is listed as a [`Doubt`].
//!
//! ```
//! let script = toolrail_shell::read("cd docs && sudo rm -r old", "");
//! let programs: Vec<_> = script.commands.iter().map(|command| command.program()).collect();
//! assert_eq!(programs, ["cd", "sudo", "rm"]);
//! assert_eq!(script.files().last().unwrap().path, "docs/old");
//! ```

mod builtins;
mod expand;
mod functions;
pub mod mark;
mod patch;
mod programs;
mod run;
mod state;
mod syntax;
mod walk;

use std::collections::BTreeSet;

pub use self::patch::patched_files;
use self::state::State;
use self::walk::{Streams, Walker};

/// Why a line may do more than was read from it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    /// It can't be parsed as Bash.
    Syntax,
    /// It is too long or too deeply nested to be read.
    Size,
    /// It runs a program whose name is computed.
    ComputedProgram,
    /// It gives an interpreter code that is computed.
    ComputedCode,
    /// It starts an interpreter that gets its code later.
    Interactive,
    /// It has a function that calls itself.
    Recursion,
}

/// What a command does with a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    /// It sees the name or the size, and not what is inside.
    List,
    /// The program is unknown, so this word may be a file that it reads or writes, or no file at all.
    Mention,
    Read,
    Write,
    Delete,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct File {
    /// After any `cd`. A relative path starts where the line does.
    pub path: String,
    pub access: Access,
    /// If it is a folder, all that is in it is meant too.
    pub is_tree: bool,
}

/// One run of a program. A wrapper such as `sudo` is one, and the program that it starts is another.
#[derive(Debug, Clone, Default)]
pub struct Command {
    /// The program and its arguments, with quotes removed. There is at least one word.
    pub words: Vec<String>,
    pub files: Vec<File>,
    /// The programs whose output is in its input or its words, and as `$NAME` the environment's variables.
    pub sources: BTreeSet<String>,
    /// What it runs, if it is an interpreter of another language and the line shows that.
    pub code: String,
    /// As `sources`, for the code that it runs in any language.
    pub code_sources: BTreeSet<String>,
    /// The line has set a variable such as `PATH`, so the program may not be the one that its name says.
    pub may_be_replaced: bool,
}

impl Command {
    /// The program's name without its folder.
    pub fn program(&self) -> &str {
        self.words.first().map_or("", |word| last_segment(word))
    }

    pub fn arguments(&self) -> &[String] {
        self.words.get(1..).unwrap_or_default()
    }
}

#[derive(Debug, Clone, Default)]
pub struct Script {
    /// Those of every branch, whether or not it would be taken.
    pub commands: Vec<Command>,
    pub redirections: Vec<File>,
    pub doubts: BTreeSet<Doubt>,
}

impl Script {
    pub fn files(&self) -> impl Iterator<Item = &File> {
        self.redirections.iter().chain(self.commands.iter().flat_map(|command| &command.files))
    }
}

/// `folder` is where the line starts, if the call names a place of its own.
pub fn read(line: &str, folder: &str) -> Script {
    let mut walker = Walker::default();
    // A mark that the line's author wrote would pass for one of ours.
    if line.contains(mark::is_mark) || folder.contains(mark::is_mark) {
        walker.doubt(Doubt::Syntax);
    }
    let (start, streams) = (State::starting_in(folder), Streams::default());
    walker.walk_code(line, &start, &streams);
    // Bash takes a carriage return for a letter, and a terminal takes it for Enter.
    if line.contains('\r') {
        walker.walk_code(&line.replace('\r', "\n"), &start, &streams);
    }
    walker.walk_uncalled_functions();
    walker.script
}

/// The line that runs exactly these words.
pub fn quote<'w>(words: impl IntoIterator<Item = &'w str>) -> String {
    let quoted: Vec<_> = words.into_iter().map(|word| format!("'{}'", word.replace('\'', r"'\''"))).collect();
    quoted.join(" ")
}

fn last_segment(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or(path)
}

fn is_one_of(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}
