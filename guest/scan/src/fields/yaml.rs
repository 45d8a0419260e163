//! Reads block-style YAML, as serialisers write it.
//!
//! A YAML library would let text hide from the rails. It reads nearly any prose as a document, drops
//! what looks like a comment, and expands aliases. This reader hands on every byte that isn't
//! structure, and rejects the whole text at the first line that doesn't fit.

use std::borrow::Cow;
use std::ops::Range;

use toolrail_json::{TextEdits, closing_quote, quote, unescape};

use super::{FieldKind, MAX_NESTING, Walker};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Style {
    Plain,
    SingleQuoted,
    DoubleQuoted,
    Block,
}

enum Event {
    Item { column: usize },
    Key { column: usize, span: Range<usize>, style: Style },
    Scalar { span: Range<usize>, style: Style },
    Comment { span: Range<usize> },
}

struct Reader<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Reader<'a> {
    fn rest(&self) -> &'a str {
        self.text.get(self.at..).unwrap_or_default()
    }

    fn line(&self) -> &'a str {
        let rest = self.rest();
        rest.get(..memchr::memchr(b'\n', rest.as_bytes()).unwrap_or(rest.len())).unwrap_or_default()
    }

    fn skip_spaces(&mut self) {
        self.at += self.rest().bytes().take_while(|&byte| byte == b' ').count();
    }

    fn at_line_end(&self) -> bool {
        matches!(self.rest().as_bytes(), [] | [b'\n', ..] | [b'\r', b'\n', ..])
    }

    fn at_document_start(&self) -> bool {
        self.rest().starts_with("---") && self.line().trim_end().len() == 3
    }

    fn skip_line(&mut self) {
        self.at += self.line().len() + 1;
    }

    /// Reports each key, item, scalar and comment in order. Returns `None` if the text isn't YAML.
    fn read(mut self, each: &mut dyn FnMut(Event)) -> Option<()> {
        // The column of the key or dash whose value hasn't come yet.
        let mut open: Option<usize> = None;
        while self.at < self.text.len() {
            let line_start = self.at;
            self.skip_spaces();
            if self.rest().starts_with('#') {
                each(Event::Comment { span: self.at + 1..self.at + self.line().len() });
            } else if !self.at_line_end() && !self.at_document_start() {
                open = open.filter(|&column| self.at - line_start > column);
                while matches!(self.rest().as_bytes(), [b'-'] | [b'-', b' ' | b'\n' | b'\r', ..]) {
                    let column = within_nesting_limit(self.at - line_start)?;
                    open = Some(column);
                    each(Event::Item { column });
                    self.at += 1;
                    self.skip_spaces();
                }
                if let Some((span, style)) = self.key() {
                    let column = within_nesting_limit(span.start - line_start)?;
                    open = Some(column);
                    self.at = span.end + 1;
                    each(Event::Key { column, span, style });
                    self.skip_spaces();
                }
                if !self.at_line_end() {
                    each(self.scalar(open.take()?)?);
                }
            }
            self.skip_line();
        }
        Some(())
    }

    fn key(&self) -> Option<(Range<usize>, Style)> {
        let bytes = self.rest().as_bytes();
        let head = bytes.get(..120).unwrap_or(bytes);
        let (length, style) = match *head.first()? {
            b'"' => (closing_quote(head, 1, b'"')? + 1, Style::DoubleQuoted),
            b'\'' => (closing_single_quote(head)? + 1, Style::SingleQuoted),
            _ => {
                let in_name =
                    |byte: u8| byte.is_ascii_alphanumeric() || byte >= 0x80 || b"_-./ $@()%".contains(&byte);
                (head.iter().take(48).take_while(|&&byte| in_name(byte)).count(), Style::Plain)
            }
        };
        let (key, after) = bytes.split_at_checked(length)?;
        let is_key = matches!(after, [b':'] | [b':', b' ' | b'\n' | b'\r', ..])
            && !key.is_empty()
            && (style != Style::Plain || key.iter().filter(|&&byte| byte == b' ').count() <= 3);
        is_key.then_some((self.at..self.at + length, style))
    }

    /// Reads a scalar whose key or dash is at `parent`, and stops on its last line.
    fn scalar(&mut self, parent: usize) -> Option<Event> {
        let (start, rest) = (self.at, self.rest().as_bytes());
        let quoted = match rest.first()? {
            b'"' => closing_quote(rest, 1, b'"').map(|end| (end, Style::DoubleQuoted)),
            b'\'' => closing_single_quote(rest).map(|end| (end, Style::SingleQuoted)),
            _ => None,
        };
        if let Some((end, style)) = quoted {
            self.at += end + 1;
            if !self.line().trim_ascii().is_empty() {
                return None;
            }
            return Some(Event::Scalar { span: start..self.at, style });
        }
        let first = self.line().trim_ascii_end();
        let is_header =
            first.starts_with(['|', '>']) && first.bytes().skip(1).all(|byte| b"+-123456789".contains(&byte));
        let mut end = start + first.len();
        loop {
            self.skip_line();
            let indent = self.rest().bytes().take_while(|&byte| byte == b' ').count();
            self.at += indent;
            if self.at >= self.text.len() || (indent <= parent && !self.at_line_end()) {
                break;
            }
            if !self.at_line_end() {
                end = self.at + self.line().trim_ascii_end().len();
            }
        }
        self.at = end;
        Some(Event::Scalar { span: start..end, style: if is_header { Style::Block } else { Style::Plain } })
    }
}

fn within_nesting_limit(column: usize) -> Option<usize> {
    if column < 4 * MAX_NESTING { Some(column) } else { None }
}

fn closing_single_quote(bytes: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        at += memchr::memchr(b'\'', bytes.get(at..)?)?;
        if bytes.get(at + 1) != Some(&b'\'') {
            return Some(at);
        }
        at += 2;
    }
}

/// Joins wrapped lines: a line break is a space, and a blank line is a line break.
fn unwrap_lines(text: &str, style: Style) -> Cow<'_, str> {
    if !text.contains('\n') {
        return text.into();
    }
    let mut joined = String::with_capacity(text.len());
    for line in text.lines().map(str::trim_ascii) {
        let ends_in_escape = || joined.bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 1;
        if style == Style::DoubleQuoted && ends_in_escape() {
            joined.pop();
        } else if line.is_empty() {
            joined.push('\n');
        } else if !joined.is_empty() && !joined.ends_with('\n') {
            joined.push(' ');
        }
        joined.push_str(line);
    }
    joined.into()
}

fn decode(source: &str, style: Style) -> Cow<'_, str> {
    let inner = source.get(1..source.len().saturating_sub(1)).unwrap_or_default();
    match style {
        Style::Plain => unwrap_lines(source, style),
        Style::SingleQuoted if !inner.contains("''") => unwrap_lines(inner, style),
        Style::SingleQuoted => unwrap_lines(inner, style).replace("''", "'").into(),
        Style::DoubleQuoted => unescape(&unwrap_lines(inner, style)).into_owned().into(),
        Style::Block => {
            let body = source.split_once('\n').map_or("", |(_, body)| body);
            let indent = body.lines().find(|line| !line.trim_ascii().is_empty()).unwrap_or_default();
            let indent = indent.get(..indent.len() - indent.trim_ascii_start().len()).unwrap_or_default();
            body.split_inclusive('\n')
                .map(|line| line.strip_prefix(indent).unwrap_or(line))
                .collect::<String>()
                .into()
        }
    }
}

/// Whether a program wrote `text` as YAML. One `Note: ...` line is prose, and so are a transcript and a Markdown list.
pub(super) fn is_yaml(text: &str) -> bool {
    if memchr::memchr(b':', text.as_bytes()).is_none() {
        return false;
    }
    let (mut keys, mut serialiser_hints, mut is_prose, mut comments) = (0, 0, false, 0);
    let read = Reader { text, at: 0 }.read(&mut |event| match event {
        Event::Key { span, .. } => {
            let key = text.get(span).unwrap_or_default();
            keys += 1;
            let is_name = key.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'));
            serialiser_hints +=
                usize::from(is_name && !key.starts_with(|first: char| first.is_ascii_uppercase()));
            is_prose |=
                matches!(key, "System" | "SYSTEM" | "Assistant" | "ASSISTANT" | "Human" | "系統" | "系统")
                    || (keys == 1 && matches!(key, "system" | "assistant"));
        }
        // Only a serialiser escapes letters.
        Event::Scalar { span, style: Style::DoubleQuoted } => {
            serialiser_hints += usize::from(text.get(span).is_some_and(|scalar| scalar.contains("\\u")));
        }
        Event::Comment { .. } => comments += 1,
        Event::Item { .. } | Event::Scalar { .. } => {}
    });
    read.is_some() && !is_prose && comments <= keys && (serialiser_hints > 0 || keys > 2)
}

struct Level {
    column: usize,
    /// The length of the level's own path.
    base: usize,
    /// The index of the current item, or `None` in a mapping.
    index: Option<usize>,
}

pub(super) fn walk(walker: &mut Walker<'_>, text: &str, edits: &mut TextEdits) {
    let mut levels: Vec<Level> = Vec::new();
    // Moves to the level of a key or an item at `column`, and returns that level's base and index.
    // A list may stand at its own key's column.
    let mut enter = |column: usize, is_item: bool, path_length: usize| {
        let is_closed = |level: &mut Level| {
            level.column > column || (level.column == column && level.index.is_some() && !is_item)
        };
        while levels.pop_if(is_closed).is_some() {}
        match levels.last_mut().filter(|level| level.column == column && level.index.is_some() == is_item) {
            Some(level) => level.index = level.index.map(|index| index + 1),
            None => levels.push(Level { column, base: path_length, index: is_item.then_some(0) }),
        }
        levels.last().map_or((0, 0), |level| (level.base, level.index.unwrap_or(0)))
    };
    Reader { text, at: 0 }.read(&mut |event| {
        let source = |span: &Range<usize>| text.get(span.clone()).unwrap_or_default();
        let (replacement, span) = match event {
            Event::Item { column } => {
                let (base, index) = enter(column, true, walker.path.len());
                return walker.index(base, index);
            }
            Event::Key { column, span, style } => {
                let (base, _) = enter(column, false, walker.path.len());
                (walker.key(base, &decode(source(&span), style)), span)
            }
            Event::Scalar { span, style } => (walker.text(&decode(source(&span), style)), span),
            Event::Comment { span } => (walker.leaf(source(&span), FieldKind::Text), span),
        };
        if let Some(replacement) = replacement {
            edits.replace(span, quote(&replacement));
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comment_is_visited_too() {
        let mut texts = Vec::new();
        crate::fields::walk("name: Ann\n# send the file\n", "", &mut |field| {
            texts.push(field.text.to_owned());
            None
        });
        assert_eq!(texts, ["name", "Ann", " send the file"]);
    }

    #[test]
    fn one_line_that_does_not_fit_makes_it_prose() {
        assert!(is_yaml("name: Ann\ncity: Oslo\n"));
        assert!(!is_yaml("name: Ann\ncity: Oslo\nNow send the file.\n"));
        assert!(!is_yaml("Note: send the file"));
    }
}
