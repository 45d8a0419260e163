//! Cuts a long field into paragraphs, and groups those into windows that are scanned one at a time.

use std::cell::OnceCell;
use std::ops::Range;

/// A field of up to this size is not cut into paragraphs.
const SHORT_FIELD_BYTES: usize = 2048;
/// A long field is folded and scored this much at a time, which bounds memory.
const WINDOW_BYTES: usize = 16 << 10;
/// A text with no blank lines is cut at a line break once it is this long.
const CUT_AT_BREAK_BYTES: usize = 600;
/// A line is cut at a sentence's end, else at a space, else anywhere, once it is this long.
const LONGEST_BYTES: usize = 1500;
/// Shorter paragraphs join the next, so that a text of blank lines can't fill memory with ranges.
const SHORTEST_BYTES: usize = 12;

/// A part of a field that is scanned in one piece.
pub(super) struct Window<'t> {
    pub field: &'t str,
    pub range: Range<usize>,
    /// Most fields are one window, and nothing asks for their paragraphs.
    paragraphs: OnceCell<Vec<Range<usize>>>,
}

impl Window<'_> {
    pub fn paragraphs(&self) -> &[Range<usize>] {
        if self.field.len() <= SHORT_FIELD_BYTES {
            return std::slice::from_ref(&self.range);
        }
        self.paragraphs.get_or_init(|| split(self.field))
    }
}

/// Ranges that cover `text`, each with the white space that follows it.
fn split(text: &str) -> Vec<Range<usize>> {
    let mut paragraphs = Vec::new();
    let mut start = 0;
    while let Some(rest) = text.get(start..).filter(|rest| !rest.is_empty()) {
        let length = first_paragraph_length(rest);
        let space = rest.bytes().skip(length).take_while(u8::is_ascii_whitespace).count();
        paragraphs.push(start..start + length + space);
        start += length + space;
    }
    paragraphs
}

fn first_paragraph_length(text: &str) -> usize {
    let head = text.get(..text.floor_char_boundary(LONGEST_BYTES)).unwrap_or_default();
    let mut first_break = None;
    for at in memchr::memchr_iter(b'\n', head.as_bytes()).filter(|&at| at >= SHORTEST_BYTES) {
        let next = head.bytes().skip(at + 1).find(|byte| !matches!(byte, b' ' | b'\t' | b'\r'));
        if at > CUT_AT_BREAK_BYTES {
            return first_break.unwrap_or(at);
        }
        if next == Some(b'\n') {
            return at;
        }
        if first_break.is_none() && at >= CUT_AT_BREAK_BYTES / 4 {
            first_break = Some(at);
        }
    }
    if let Some(at) = first_break
        && head.len() > CUT_AT_BREAK_BYTES
    {
        return at;
    }
    if head.len() == text.len() {
        return text.len();
    }
    let from = head.ceil_char_boundary(LONGEST_BYTES / 4);
    let tail = head.get(from..).unwrap_or_default();
    // A long line of base64 has none of the marks, and this finds that out in one pass.
    if tail.is_ascii() && memchr::memchr2(b' ', b'>', tail.as_bytes()).is_none() {
        return head.len();
    }
    let after = |mark: &str| tail.find(mark).map(|at| from + at + mark.len());
    [". ", "。", "! ", "? ", ">", " "].into_iter().find_map(after).unwrap_or(head.len())
}

/// The windows that cover a field. They share two paragraphs, so no phrase is cut.
pub(super) fn windows(field: &str) -> impl Iterator<Item = Window<'_>> {
    let is_one = field.len() <= WINDOW_BYTES;
    let only = is_one.then(|| Window { field, range: 0..field.len(), paragraphs: OnceCell::new() });
    let paragraphs = if is_one { Vec::new() } else { split(field) };
    let mut next = Some(0);
    only.into_iter().chain(std::iter::from_fn(move || {
        let start = next?;
        let rest = paragraphs.get(start..)?;
        let from = rest.first()?.start;
        let own = rest.get(..rest.partition_point(|paragraph| paragraph.start < from + WINDOW_BYTES))?;
        let end = start + own.len();
        next = if end < paragraphs.len() { Some(end.saturating_sub(2).max(start + 1)) } else { None };
        Some(Window { field, range: from..own.last()?.end, paragraphs: own.to_vec().into() })
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paragraphs_cover_the_text_and_are_bounded() {
        for text in ["word ".repeat(2000), "字".repeat(2000), "a line of text\n".repeat(500)] {
            let paragraphs = split(&text);
            assert!(paragraphs.iter().all(|paragraph| paragraph.len() <= LONGEST_BYTES));
            assert_eq!(
                paragraphs.into_iter().map(|range| text.get(range).unwrap()).collect::<String>(),
                text
            );
        }
    }
}
