//! Cuts a stream into records without parsing them, holding one record at a time.

use std::io::{self, BufRead, Chain, Cursor, Read};

use memchr::{memchr, memchr3};

use crate::formats::{AUDIT_LINE, EXPECTED};
use crate::layout::{self, BOM, Layout};

/// Room for a request and a response of the largest size, with their escapes.
pub(crate) const MAX_RECORD_BYTES: usize = 80 << 20;

/// Room for a logger's prefix and the first members of a report.
const LOG_PREFIX_BYTES: u64 = 1024;

/// The line that a record starts on, and its text.
type Piece = (u64, Result<Vec<u8>, String>);

pub(crate) struct Splitter<R> {
    /// The bytes that told the layout, then the rest.
    reader: Chain<Cursor<Vec<u8>>, R>,
    /// `None` once the stream has ended.
    layout: Option<Layout>,
    /// A failure met while the layout was told.
    failure: Option<io::Error>,
    limit: usize,
    line: u64,
    column: usize,
    /// The brackets that are open around a document's records.
    enclosing: Enclosing,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Enclosing {
    Nothing,
    Array,
    HarEntries,
}

impl<R: BufRead> Splitter<R> {
    pub fn new(mut reader: R, limit: usize) -> Self {
        let mut head = Vec::new();
        let (layout, failure) = match layout::detect(&mut reader, &mut head) {
            Ok(layout) => (Some(layout), None),
            Err(cause) => (None, Some(cause)),
        };
        // Envoy's lines start with a time in brackets, which is no list of records.
        let is_envoy_log = head.starts_with(b"[")
            && head.get(1).is_some_and(u8::is_ascii_digit)
            && head.get(5) == Some(&b'-');
        let layout = layout.map(|layout| if is_envoy_log { Layout::Foreign } else { layout });
        if head.starts_with(BOM) {
            head.drain(..BOM.len());
        }
        let reader = Cursor::new(head).chain(reader);
        Self { reader, layout, failure, limit, line: 1, column: 0, enclosing: Enclosing::Nothing }
    }

    /// For a log, whose lines may start with anything, such as a time in brackets.
    pub fn of_log(reader: R, limit: usize) -> Self {
        let mut splitter = Self::new(reader, limit);
        let head = splitter.reader.get_ref().0.get_ref();
        let first = head.iter().find(|byte| !byte.is_ascii_whitespace() && **byte != b'[');
        if first.is_some_and(|byte| *byte != b'{') {
            splitter.layout = splitter.layout.map(|_| Layout::Lines);
        }
        splitter
    }

    fn next_line(&mut self) -> io::Result<Option<Piece>> {
        loop {
            let (line, mut text) = (self.line, Capped::new(self.limit));
            let mut ended = false;
            while !ended {
                let chunk = self.reader.fill_buf()?;
                if chunk.is_empty() {
                    break;
                }
                let end = memchr(b'\n', chunk);
                let length = end.map_or(chunk.len(), |at| at + 1);
                text.push(chunk.get(..length).unwrap_or_default());
                self.reader.consume(length);
                ended = end.is_some();
            }
            self.line += 1;
            match text.finish() {
                Ok(text) if text.is_empty() && ended => {}
                Ok(text) if text.is_empty() => return Ok(None),
                text => return Ok(Some((line, text))),
            }
        }
    }

    /// One error stands for everything before the first line that could be a record.
    fn foreign(&mut self) -> io::Result<Option<Piece>> {
        let mut is_log = false;
        while self.reader.fill_buf()?.first().is_some_and(|&byte| byte != b'{') || self.line == 1 {
            let mut start = Vec::new();
            self.reader.by_ref().take(LOG_PREFIX_BYTES).read_until(b'\n', &mut start)?;
            if !start.ends_with(b"\n") {
                self.reader.skip_until(b'\n')?;
            }
            is_log |= has_logged_report(&start);
            self.line += 1;
        }
        self.layout = Some(Layout::Lines);
        Ok(Some((
            1,
            Err(if is_log {
                AUDIT_LINE.to_owned()
            } else {
                format!("this is not JSON in UTF-8: {EXPECTED}")
            }),
        )))
    }

    fn next_value(&mut self) -> io::Result<Option<Piece>> {
        loop {
            let Some(&byte) = self.reader.fill_buf()?.first() else {
                let is_open =
                    std::mem::replace(&mut self.enclosing, Enclosing::Nothing) != Enclosing::Nothing;
                return Ok(is_open.then(|| (self.line, Err("the file ends before its list does".to_owned()))));
            };
            match (byte, self.enclosing) {
                (b'\n', _) => (self.line, self.column) = (self.line + 1, 0),
                (b' ' | b'\t' | b'\r' | b',', _) => self.column += 1,
                (b'[', Enclosing::Nothing) => {
                    (self.enclosing, self.column) = (Enclosing::Array, self.column + 1)
                }
                (b']', Enclosing::Array) => self.enclosing = Enclosing::Nothing,
                (b']', Enclosing::HarEntries) => {
                    self.enclosing = Enclosing::Nothing;
                    self.scan(Scanner { depth: 3, ..Scanner::default() })?;
                    continue;
                }
                _ => {
                    let line = self.line;
                    match self.scan(Scanner { indent: self.column, ..Scanner::default() })? {
                        (_, Some(End::HarEntries)) => self.enclosing = Enclosing::HarEntries,
                        (text, end) => {
                            // A record that the file's end cuts short is the only error there.
                            self.enclosing = end.map_or(Enclosing::Nothing, |_| self.enclosing);
                            return Ok(Some((line, text.finish())));
                        }
                    }
                }
            }
            self.reader.consume(1);
        }
    }

    fn scan(&mut self, mut scanner: Scanner) -> io::Result<(Capped, Option<End>)> {
        let mut text = Capped::new(self.limit);
        let end = loop {
            let chunk = self.reader.fill_buf()?;
            if chunk.is_empty() {
                break None;
            }
            let seeks_har = self.enclosing == Enclosing::Nothing;
            let (length, end) = scanner.advance(chunk, seeks_har);
            text.push(chunk.get(..length).unwrap_or_default());
            self.reader.consume(length);
            match end {
                Some(End::HarEntries) if !layout::reaches_har_entries(&text.bytes) => {}
                Some(end) => break Some(end),
                None => {}
            }
        };
        self.line += scanner.lines;
        self.column = scanner.leading.unwrap_or(self.column);
        Ok((text, end))
    }
}

impl<R: BufRead> Iterator for Splitter<R> {
    type Item = Piece;

    fn next(&mut self) -> Option<Piece> {
        let next = match self.layout {
            Some(Layout::Lines) => self.next_line(),
            Some(Layout::Document) => self.next_value(),
            Some(Layout::Foreign) => self.foreign(),
            None => self.failure.take().map_or(Ok(None), Err),
        };
        if !matches!(next, Ok(Some(_))) {
            self.layout = None;
        }
        next.unwrap_or_else(|cause| {
            Some((self.line, Err(format!("can't read the rest of the file: {cause}"))))
        })
    }
}

/// Whether `text` holds a report, as a logger writes one after its own prefix.
fn has_logged_report(text: &[u8]) -> bool {
    memchr::memmem::find(text, b"\"fields_scanned\":").is_some()
}

#[derive(Clone, Copy)]
enum End {
    Value,
    /// The next byte opens a list two objects deep, as a HAR file's entries are.
    HarEntries,
}

/// Follows strings and brackets to the end of one value.
#[derive(Default)]
struct Scanner {
    depth: usize,
    /// A bit for each open bracket, innermost lowest: set for an object.
    objects: u128,
    in_string: bool,
    escaped: bool,
    /// The last byte outside strings that wasn't a space; 0 at the start.
    previous: u8,
    /// The column that the value starts in.
    indent: usize,
    /// The spaces on this line, while it has had nothing else.
    leading: Option<usize>,
    lines: u64,
    /// The list at the next byte was already offered as a HAR file's entries.
    offered: bool,
}

impl Scanner {
    /// How many bytes of `chunk` belong to the value, and why it stopped before the chunk's end.
    fn advance(&mut self, chunk: &[u8], seeks_har: bool) -> (usize, Option<End>) {
        let mut at = 0;
        loop {
            if self.in_string && !self.escaped {
                let rest = chunk.get(at..).unwrap_or_default();
                at += memchr3(b'"', b'\\', b'\n', rest).unwrap_or(rest.len());
            }
            let Some(&byte) = chunk.get(at) else { return (at, None) };
            let is_bare = self.depth == 0 && self.previous != 0;
            match byte {
                b'\n' if is_bare => return (at, Some(End::Value)),
                // No string holds a line break, so a missing quote spoils one line at most.
                b'\n' => {
                    (self.in_string, self.escaped, self.leading) = (false, false, Some(0));
                    self.lines += 1;
                }
                _ if self.escaped => self.escaped = false,
                b'\\' if self.in_string => self.escaped = true,
                b' ' | b'\t' | b'\r' => self.leading = self.leading.map(|spaces| spaces + 1),
                b',' | b']' if is_bare => return (at, Some(End::Value)),
                b'{' if self.starts_next_record() => return (at, Some(End::Value)),
                b'[' if seeks_har && self.depth == 2 && !std::mem::replace(&mut self.offered, true) => {
                    return (at, Some(End::HarEntries));
                }
                _ if self.closes(byte) => return (at + 1, Some(End::Value)),
                _ => {}
            }
            at += 1;
        }
    }

    fn closes(&mut self, byte: u8) -> bool {
        (self.previous, self.leading, self.offered) = (byte, None, false);
        match byte {
            b'"' => self.in_string = !self.in_string,
            b'{' | b'[' => {
                self.depth += 1;
                self.objects = self.objects << 1 | u128::from(byte == b'{');
            }
            b'}' | b']' => {
                self.depth = self.depth.saturating_sub(1);
                self.objects >>= 1;
                return self.depth == 0;
            }
            _ => {}
        }
        false
    }

    /// A `{` that JSON doesn't allow here, lined up with this record's own: this one was cut short.
    fn starts_next_record(&self) -> bool {
        let is_allowed = matches!((self.previous, self.objects & 1), (0 | b'[' | b':', _) | (b',', 0));
        !is_allowed && self.leading.is_some_and(|spaces| spaces <= self.indent)
    }
}

/// A record's text, which is dropped once it passes the limit.
struct Capped {
    bytes: Vec<u8>,
    length: usize,
    limit: usize,
}

impl Capped {
    fn new(limit: usize) -> Self {
        Self { bytes: Vec::new(), length: 0, limit }
    }

    fn push(&mut self, more: &[u8]) {
        self.length = self.length.saturating_add(more.len());
        if self.length > self.limit {
            self.bytes = Vec::new();
            return;
        }
        if self.length > self.bytes.capacity() {
            self.bytes
                .reserve_exact((self.bytes.len() * 2).clamp(self.length, self.limit) - self.bytes.len());
        }
        self.bytes.extend_from_slice(more);
    }

    fn finish(mut self) -> Result<Vec<u8>, String> {
        if self.length > self.limit {
            return Err(format!("the record is larger than the limit of {} MiB", self.limit >> 20));
        }
        self.bytes.truncate(self.bytes.trim_ascii_end().len());
        self.bytes.drain(..self.bytes.len() - layout::trim(&self.bytes).len());
        Ok(self.bytes)
    }
}
