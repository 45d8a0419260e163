//! Finds where in the policy file a mistake in an expression is.
//!
//! YAML may have unquoted, folded and unindented the expression, so an offset in it is none in the file. But the
//! third `(` of the one is the third `(` of the other.

use std::ops::Range;

use cel::ParseErrors;
use toolrail_format::Source;
use toolrail_format::diagnostic::Diagnostic;
use toolrail_format::forms::At;

pub(super) struct Mistake {
    diagnostic: Diagnostic,
    /// The text to point at, and its offset in the expression if that is known. If it is empty, all is meant.
    word: String,
    offset: Option<usize>,
}

impl Mistake {
    pub fn new(word: &str, title: impl Into<String>) -> Self {
        Self { diagnostic: Diagnostic::new(&(0..0), title), word: word.to_owned(), offset: None }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { diagnostic: self.diagnostic.help(help), ..self }
    }

    pub fn suggest(self, known: &[&str]) -> Self {
        Self { diagnostic: self.diagnostic.suggest(&self.word, known), ..self }
    }

    pub fn of_syntax(errors: &ParseErrors, text: &str) -> Self {
        // Past its limit on nesting, the parser also misses each closing bracket.
        let too_deep = errors.errors.iter().find(|error| error.msg.contains("recursion limit"));
        let placed = errors.errors.iter().find(|error| error.pos.0 > 0);
        let Some(error) = too_deep.or(placed).or(errors.errors.first()) else {
            return Self::new("", "this is no expression");
        };
        let (line, column) = (error.pos.0.max(1) as usize, error.pos.1.max(1) as usize);
        let line_start: usize = text.split_inclusive('\n').take(line - 1).map(str::len).sum();
        // At the end of the text, its last character is the one to point at.
        let offset =
            text.floor_char_boundary((line_start + column - 1).min(text.trim_end().len().saturating_sub(1)));
        let rest = text.get(offset..).unwrap_or_default();
        let length =
            rest.find(|it: char| !is_in_name(it)).unwrap_or(rest.len()).max(rest.ceil_char_boundary(1));
        let word = rest.get(..length).unwrap_or_default();
        let cause = error.msg.trim_start_matches("Syntax error: ");
        let mistake =
            Self { offset: Some(offset), ..Self::new(word, format!("invalid expression: {cause}")) };
        match word {
            "=" => mistake.help("write `==` to compare"),
            "and" | "or" | "not" | "&" | "|" => mistake.help("write `&&`, `||` or `!`"),
            "“" | "”" | "‘" | "’" => mistake.help("write straight quotes"),
            _ if cause.contains("unescape") => mistake.help(r#"write a pattern as a raw string: `r"\d+"`"#),
            _ if word.starts_with(|it: char| it.is_alphabetic() && !it.is_ascii()) => {
                mistake.help("write a string in quotes, and such a key as `args[\"金額\"]`")
            }
            _ if !word.is_ascii() => mistake.help("write plain spaces and punctuation, not full-width ones"),
            _ if cause.contains("limit") => mistake.help("split it over several entries"),
            _ => mistake,
        }
    }

    pub fn in_policy(self, written: &At<String>, source: &Source) -> Diagnostic {
        let span = match self.offset {
            Some(offset) => at_offset(&self.word, offset, written, source),
            None => of_word(&self.word, written, source),
        };
        self.diagnostic.at(span)
    }
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// Where `word` first stands, other than inside a longer name.
pub(super) fn of_word(word: &str, written: &At<String>, source: &Source) -> Range<usize> {
    let stands_alone = |&(offset, _): &(usize, &str)| {
        let (before, after) = (written.get(..offset), written.get(offset + word.len()..));
        !word.starts_with(is_in_name)
            || !(before.is_some_and(|it| it.ends_with(is_in_name))
                || after.is_some_and(|it| it.starts_with(is_in_name)))
    };
    match written.match_indices(word).find(stands_alone) {
        Some((offset, _)) => at_offset(word, offset, written, source),
        None => written.span.clone(),
    }
}

fn at_offset(word: &str, offset: usize, written: &At<String>, source: &Source) -> Range<usize> {
    let earlier = written.get(..offset).unwrap_or_default().matches(word).count();
    let in_file = source.text_at(&written.span);
    let quote = usize::from(in_file.starts_with(['"', '\'']));
    let found = in_file.get(quote..).unwrap_or_default().match_indices(word).nth(earlier);
    match found.filter(|_| !word.is_empty()) {
        Some((at, _)) => written.span.start + quote + at..written.span.start + quote + at + word.len(),
        None => written.span.clone(),
    }
}
