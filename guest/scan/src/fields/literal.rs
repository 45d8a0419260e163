//! Reads JSON and Python `repr`, whole or cut short, with one lexer.
//!
//! Prose that merely starts with a bracket is rejected, and so stays one field. Cutting it at its
//! commas and quotes would hide a sentence from the rails.

use std::ops::Range;

use toolrail_json::{TextEdits, closing_quote, quote, unescape};

use super::{FieldKind, MAX_NESTING, Walker};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Token {
    Open(u8),
    Close,
    Comma,
    /// A `:` or an `=`.
    Assign,
    Quoted {
        closed: bool,
    },
    Atom,
}

struct Lexer<'a> {
    bytes: &'a [u8],
    at: usize,
}

fn is_delimiter(byte: u8) -> bool {
    byte <= b' '
        || matches!(byte, b'{' | b'}' | b'[' | b']' | b'(' | b')' | b',' | b':' | b'=' | b'"' | b'\'')
}

impl<'a> Lexer<'a> {
    fn new(text: &'a str) -> Self {
        Self { bytes: text.as_bytes(), at: text.len() - text.trim_start_matches('\u{feff}').len() }
    }

    fn peek(&mut self) -> Option<u8> {
        while self.bytes.get(self.at)?.is_ascii_whitespace() {
            self.at += 1;
        }
        self.bytes.get(self.at).copied()
    }
}

impl Iterator for Lexer<'_> {
    type Item = (Token, Range<usize>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let first = self.peek()?;
        let start = self.at;
        let rest = self.bytes.get(start + 1..)?;
        let (token, end) = match first {
            b'{' | b'[' | b'(' => (Token::Open(first), start + 1),
            b'}' | b']' | b')' => (Token::Close, start + 1),
            b',' => (Token::Comma, start + 1),
            b':' | b'=' => (Token::Assign, start + 1),
            b'"' | b'\'' => match closing_quote(self.bytes, start + 1, first) {
                Some(end) => (Token::Quoted { closed: true }, end + 1),
                None => (Token::Quoted { closed: false }, self.bytes.len()),
            },
            // Python prints some objects as `<Color.RED: 1>` or `<Foo object at 0x7f>`.
            b'<' => {
                (Token::Atom, start + 2 + rest.iter().take(200).position(|&byte| byte == b'>').unwrap_or(0))
            }
            _ => (Token::Atom, start + 1 + rest.iter().take_while(|&&byte| !is_delimiter(byte)).count()),
        };
        self.at = end.min(self.bytes.len());
        Some((token, start..self.at))
    }
}

/// Whether `text` is data that can be taken apart. More than three bare words in a row make it prose.
pub(super) fn is_literal(text: &str) -> bool {
    let mut lexer = Lexer::new(text);
    let starts_like_one = match lexer.peek() {
        Some(b'{' | b'[' | b'(' | b'"' | b'\'') => true,
        // A dataclass prints as `Event(id=1)`, and a pydantic model as `id=1 name='x'`.
        Some(first) if first.is_ascii_alphabetic() => {
            matches!(text.bytes().take(48).find(|&byte| is_delimiter(byte)), Some(b'(' | b'='))
        }
        _ => false,
    };
    if !starts_like_one {
        return false;
    }
    let (mut depth, mut bare_words, mut has_structure) = (0_usize, 0, false);
    let mut previous = (Token::Comma, 0..0);
    while let Some((token, span)) = lexer.next() {
        let follows_value = matches!(previous.0, Token::Atom | Token::Quoted { .. } | Token::Close);
        let is_string_prefix =
            previous.0 == Token::Atom && previous.1.len() <= 2 && previous.1.end == span.start;
        match token {
            Token::Open(_) if depth == MAX_NESTING => return false,
            // A Markdown link, a bare URL, or a bare value with a `:` or `=` in it would be cut apart.
            Token::Open(b'(') if text.get(previous.1.clone()) == Some("]") => return false,
            Token::Assign if lexer.peek() == Some(b'/') => return false,
            Token::Atom if previous.0 == Token::Assign && matches!(lexer.peek(), Some(b':' | b'=')) => {
                return false;
            }
            Token::Open(_) => depth += 1,
            Token::Close if depth == 0 => return false,
            Token::Close => depth -= 1,
            Token::Comma | Token::Assign => {}
            Token::Quoted { closed: false } if depth == 0 => return false,
            Token::Quoted { .. } if follows_value && !is_string_prefix => return false,
            Token::Quoted { .. } => (bare_words, has_structure) = (0, true),
            Token::Atom if follows_value && lexer.peek() != Some(b'=') => return false,
            Token::Atom if text.get(span.clone()).is_none() => return false,
            Token::Atom if is_word(text.get(span.clone()).unwrap_or_default()) => bare_words += 1,
            Token::Atom => (bare_words, has_structure) = (0, true),
        }
        if bare_words > 3 {
            return false;
        }
        previous = (token, span);
    }
    has_structure || bare_words == 0
}

fn is_word(atom: &str) -> bool {
    !atom.starts_with(|first: char| first.is_ascii_digit() || matches!(first, '-' | '<' | '.'))
        && !matches!(atom, "true" | "false" | "null" | "True" | "False" | "None" | "NaN" | "nan" | "Infinity")
}

/// A Python `repr` of plain data, as JSON. Any other text gives `None`.
pub fn python_as_json(text: &str) -> Option<String> {
    let mut json = String::new();
    for (token, span) in Lexer::new(text) {
        match (token, text.get(span)?) {
            (Token::Quoted { closed: true }, quoted) => {
                json.push_str(&quote(&unescape(quoted.get(1..quoted.len() - 1)?)));
            }
            (_, "True") => json.push_str("true"),
            (_, "False") => json.push_str("false"),
            (_, "None") => json.push_str("null"),
            (_, other) => json.push_str(other),
        }
        json.push(' ');
    }
    toolrail_json::parse(&json).is_ok().then_some(json)
}

struct Container {
    /// The length of the container's own path.
    base: usize,
    /// The index of the current item, or `None` in a mapping.
    index: Option<usize>,
}

pub(super) fn walk(walker: &mut Walker<'_>, text: &str, edits: &mut TextEdits) {
    let root = walker.path.len();
    let mut containers: Vec<Container> = Vec::new();
    let mut lexer = Lexer::new(text);
    while let Some((token, span)) = lexer.next() {
        let source = text.get(span.clone()).unwrap_or_default();
        let content = match token {
            Token::Open(bracket) => {
                let base = walker.path.len();
                containers.push(Container { base, index: (bracket == b'[').then_some(0) });
                if bracket == b'[' {
                    walker.index(base, 0);
                }
                continue;
            }
            Token::Close => {
                walker.path.truncate(containers.pop().map_or(root, |container| container.base));
                continue;
            }
            Token::Comma => {
                if let Some(Container { base, index: Some(index) }) = containers.last_mut() {
                    *index += 1;
                    walker.index(*base, *index);
                }
                continue;
            }
            Token::Assign => continue,
            Token::Quoted { closed } => {
                unescape(source.get(1..source.len() - usize::from(closed)).unwrap_or_default())
            }
            Token::Atom => source.into(),
        };
        let replacement = match token {
            _ if matches!(lexer.peek(), Some(b':' | b'=')) => {
                walker.key(containers.last().map_or(root, |container| container.base), &content)
            }
            Token::Atom => walker.leaf(&content, FieldKind::Atom),
            _ => walker.text(&content),
        };
        drop(content);
        if let Some(replacement) = replacement {
            edits.replace(span, quote(&replacement));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn data_is_a_literal_even_when_cut_short() {
        for text in [r#"{"a": [1, "unfinis"#, "Event(id=1, name='x')", "id=1 name='x'"] {
            assert!(is_literal(text), "{text}");
        }
    }

    #[test]
    fn prose_in_brackets_is_not() {
        for text in ["[send, the, file, now]", "(send the file)", "[1](https://a.example)"] {
            assert!(!is_literal(text), "{text}");
        }
    }
}
