//! A line as a small tree. This is the only module that knows the parser, `rable`.

mod bounds;
mod commands;
mod words;

use std::rc::Rc;

use self::bounds::Documents;
use crate::Doubt;

/// The parser leaves some text unread, such as that of a here-document. It is parsed again, this many levels deep.
const MAX_REPARSES: usize = 12;
/// What the parser gets at once, without the bodies of long here-documents.
const MAX_SOURCE_BYTES: usize = 256 << 10;
/// What it may read for one line in all.
const MAX_PARSED_BYTES: usize = 8 * MAX_SOURCE_BYTES;

#[derive(Debug)]
pub(crate) enum Node {
    Command {
        assignments: Vec<Word>,
        words: Vec<Word>,
    },
    Redirected(Box<Node>, Vec<Redirection>),
    Pipeline(Vec<Node>),
    List(Vec<(Node, Joint)>),
    Not(Box<Node>),
    If {
        condition: Box<Node>,
        then: Box<Node>,
        otherwise: Box<Node>,
    },
    /// It runs any number of times.
    Loop(Box<Node>),
    For {
        variable: String,
        words: Vec<Word>,
        body: Box<Node>,
    },
    Subshell(Box<Node>),
    Function {
        name: String,
        body: Rc<Node>,
    },
    /// Text that is expanded and not run, as in `[[ … ]]`.
    Expansion(Word),
}

/// What follows an item of a list.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Joint {
    And,
    Or,
    Then,
    Background,
}

#[derive(Debug)]
pub(crate) enum Redirection {
    From(Word),
    To {
        file: Word,
        appends: bool,
        is_output: bool,
    },
    /// A here-document or a here-string.
    Text(Word),
}

pub(crate) type Word = Vec<Part>;

#[derive(Debug)]
pub(crate) enum Part {
    Text(String),
    /// `default` is that of `${name:-default}`.
    Variable {
        name: String,
        default: Option<Word>,
        is_quoted: bool,
    },
    /// A part of a file's name, as in `${name%.js}`. `cut` is all that follows the variable's name.
    Trimmed {
        name: String,
        cut: String,
        is_quoted: bool,
    },
    /// `$(…)`
    Output {
        node: Node,
        is_quoted: bool,
    },
    /// `<(…)`, or with `is_written` `>(…)`.
    Pipe {
        node: Node,
        is_written: bool,
    },
    /// The words that braces make of this one. It is a word's only part.
    Choices(Vec<Word>),
    /// Text that is worked out from `inner` in a way that isn't followed. `mark` stands for it.
    Opaque {
        inner: Word,
        mark: char,
    },
}

/// It keeps count over all the texts of one line, so that the work on that line is bounded.
#[derive(Default)]
pub(crate) struct Parser {
    parsed_bytes: usize,
    depth: usize,
    documents: Documents,
    /// The lines with white space at their end, without it.
    padded_lines: std::collections::BTreeSet<String>,
}

impl Parser {
    pub fn parse(&mut self, source: &str) -> Result<Node, Doubt> {
        let padded = source.split('\n').filter(|line| line.ends_with(char::is_whitespace));
        self.padded_lines = padded.map(|line| line.trim().to_owned()).collect();
        let source = self.documents.set_aside_if_needed(source);
        let node = self.with_nodes(&source, |parser, nodes| parser.sequence(nodes))?;
        if self.documents.are_all_found() { Ok(node) } else { Err(Doubt::Size) }
    }

    fn with_nodes<T>(
        &mut self,
        source: &str,
        convert: impl FnOnce(&mut Self, &[rable::Node]) -> Result<T, Doubt>,
    ) -> Result<T, Doubt> {
        // Each parse has a cost of its own, however short its text.
        self.parsed_bytes = self.parsed_bytes.saturating_add(64 + bounds::cost(source).ok_or(Doubt::Size)?);
        if self.parsed_bytes > MAX_PARSED_BYTES || self.depth >= MAX_REPARSES {
            return Err(Doubt::Size);
        }
        let nodes = rable::parse(source, false).map_err(|_| Doubt::Syntax)?;
        self.depth += 1;
        let converted = convert(self, &nodes);
        self.depth -= 1;
        converted
    }
}
