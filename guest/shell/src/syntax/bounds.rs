//! Keeps from the parser what would overflow its stack, which in WebAssembly is a trap.
//!
//! Only the parser knows which brackets are quoted, so the depth is bounded from above: every opening counts
//! unless it is surely closed. The source code in a long here-document would pass that bound, so it is set aside.

use std::borrow::Cow;

use super::MAX_SOURCE_BYTES;
use crate::{is_one_of, mark};

const MAX_DEPTH: usize = 200;
/// The parser reads a text once more for each parenthesis around it, and tries `((` in two ways.
const MAX_PARENTHESES: usize = 20;
/// Its tree for a list is one level deeper for each item.
const MAX_JOINTS: usize = 1000;
const NESTING_WORDS: &str = "if elif while until for select case function coproc time";

/// What may be open at a point of the text.
#[derive(Default)]
struct Depth {
    /// The brackets that the next closing one would surely close, each with the operators since it.
    /// The parenthesis of a substitution is a `$` here.
    open: Vec<(u8, usize)>,
    /// What can no longer be seen to close.
    unsure: usize,
    /// Those of them that start a substitution.
    unsure_substitutions: usize,
    /// The operators in all open brackets.
    operators: usize,
    /// How many `((` and `[[` are among `open`. Their operators nest too.
    open_expressions: Vec<usize>,
    has_unsure_expression: bool,
}

impl Depth {
    /// A quote, a comment or an escape may hide the next closing bracket.
    fn lose_track(&mut self) {
        self.unsure += self.open.len() + std::mem::take(&mut self.operators);
        self.unsure_substitutions += self.open.iter().filter(|(open, _)| *open == b'$').count();
        self.has_unsure_expression |= !self.open_expressions.is_empty();
        self.open.clear();
        self.open_expressions.clear();
    }

    fn close(&mut self, openings: &[u8]) {
        if let Some((_, operators)) = self.open.pop_if(|(open, _)| openings.contains(open)) {
            self.operators -= operators;
            self.open_expressions.pop_if(|position| *position >= self.open.len());
        }
    }

    fn add_operator(&mut self) {
        match self.open.last_mut() {
            _ if self.has_unsure_expression => self.unsure += 1,
            Some((_, operators)) if !self.open_expressions.is_empty() => {
                *operators += 1;
                self.operators += 1;
            }
            _ => {}
        }
    }
}

/// The length of the quotation that `text` starts with, if it holds nothing that could open, close or escape.
fn plain_quotation(text: &[u8]) -> Option<usize> {
    let (quote, rest) = text.split_first()?;
    let end = rest.iter().position(|byte| b"'\"`\\\n()[]{}".contains(byte))?;
    (rest.get(end) == Some(quote)).then_some(end + 2)
}

/// About how many bytes the parser will read for `source`. `None` if it must not get it.
pub(super) fn cost(source: &str) -> Option<usize> {
    let joints = source.split([';', '&', '|', '\n']).filter(|item| !item.is_empty()).count();
    if source.len() > MAX_SOURCE_BYTES || joints > MAX_JOINTS {
        return None;
    }
    // The parser joins continued lines, even inside a keyword.
    let source = source.replace("\\\n", "");
    let words = source.split(|it: char| it.is_ascii_whitespace() || ";&|()<>`".contains(it));
    let keywords = words.filter(|word| *word == "!" || is_one_of(word, NESTING_WORDS)).count();
    let (bytes, mut depth, mut quoted_until) = (source.as_bytes(), Depth::default(), 0);
    let mut parentheses = 0;
    for (position, &byte) in bytes.iter().enumerate() {
        let previous = position.checked_sub(1).and_then(|before| bytes.get(before)).copied();
        match byte {
            b'(' | b'[' | b'{' => {
                if byte != b'{' && previous == Some(byte) {
                    depth.open_expressions.push(depth.open.len());
                }
                let is_substitution = byte == b'(' && matches!(previous, Some(b'$' | b'<' | b'>' | b'('));
                depth.open.push((if is_substitution { b'$' } else { byte }, 0));
            }
            b')' => depth.close(b"($"),
            b']' => depth.close(b"["),
            // As a command's argument, `}` closes nothing.
            b'}' if previous.is_some_and(|previous| !previous.is_ascii_whitespace()) => depth.close(b"{"),
            b'+' | b'-' | b'*' | b'/' | b'%' | b'=' | b'?' | b'~' | b'!' | b'&' | b'|' | b'^' | b','
            | b'<' | b'>' => depth.add_operator(),
            _ if position < quoted_until => {}
            b'\'' | b'"' => match plain_quotation(bytes.get(position..).unwrap_or_default()) {
                Some(length) => quoted_until = position + length,
                None => depth.lose_track(),
            },
            b'`' | b'\\' | b'#' | b'\n' => depth.lose_track(),
            _ => {}
        }
        if byte == b'(' {
            let open = depth.open.iter().filter(|(open, _)| b"($".contains(open)).count();
            parentheses = parentheses.max(open + depth.unsure_substitutions);
        }
        if keywords + depth.unsure + depth.open.len() + depth.operators > MAX_DEPTH
            || parentheses > MAX_PARENTHESES
        {
            return None;
        }
    }
    Some(source.len() * (1 + parentheses))
}

/// The bodies that were set aside. Each has left a mark and its number in its place.
#[derive(Default)]
pub(super) struct Documents(Vec<Document>);

struct Document {
    delimiter: String,
    body: String,
    is_found: bool,
}

/// The delimiter of the here-document that `line` seems to open.
fn opened_delimiter(line: &str) -> Option<&str> {
    let (_, rest) = line.rsplit_once("<<").filter(|(before, _)| !before.ends_with('<'))?;
    let name = rest.trim_start_matches([' ', '\'', '"', '\\']);
    name.split(|it: char| !it.is_alphanumeric() && it != '_').next().filter(|name| !name.is_empty())
}

impl Documents {
    /// This only guesses where a here-document is. The parser must then find each mark as such a body.
    pub fn set_aside_if_needed<'s>(&mut self, source: &'s str) -> Cow<'s, str> {
        self.0.clear();
        if cost(source).is_some_and(|cost| cost <= MAX_SOURCE_BYTES) {
            return source.into();
        }
        let (mut rest, mut lines) = (String::new(), source.split_inclusive('\n'));
        while let Some(line) = lines.next() {
            rest.push_str(line);
            if let Some(delimiter) = opened_delimiter(line) {
                let body =
                    lines.by_ref().take_while(|line| line.trim_end_matches('\n') != delimiter).collect();
                rest.push_str(&format!("{}{}\n{delimiter}\n", mark::DOCUMENT, self.0.len()));
                self.0.push(Document { delimiter: delimiter.to_owned(), body, is_found: false });
            }
        }
        rest.into()
    }

    /// The body for which the parser gave `content`.
    pub fn body(&mut self, delimiter: &str, content: &str, is_quoted: bool) -> String {
        let number =
            content.strip_prefix(mark::DOCUMENT).and_then(|number| number.trim().parse::<usize>().ok());
        match number.and_then(|number| self.0.get_mut(number)) {
            Some(document) if document.delimiter == delimiter => {
                // Without quotes, a continued line can end the body before the line at which it was cut.
                let joined = || document.body.replace("\\\n", "");
                document.is_found = is_quoted || !joined().lines().any(|line| line == delimiter);
                document.body.clone()
            }
            _ => content.to_owned(),
        }
    }

    pub fn are_all_found(&self) -> bool {
        self.0.iter().all(|document| document.is_found)
    }
}
