//! Cuts a long field into paragraphs, so that only the suspect ones need to go.

use std::ops::Range;

use super::Thresholds;

/// A text with no blank lines is cut at a line break once it is this long.
const LINES_BYTES: usize = 600;
/// A line is cut at a sentence's end, else at a space, else anywhere, once it is this long.
const LINE_BYTES: usize = 1500;
/// Shorter paragraphs join the next, so that a text of blank lines can't fill memory with ranges.
const SHORTEST_BYTES: usize = 12;

/// Ranges that cover `text`, each with the white space that follows it.
pub(super) fn split(text: &str) -> Vec<Range<usize>> {
    let mut paragraphs = Vec::new();
    let mut start = 0;
    while let Some(rest) = text.get(start..).filter(|rest| !rest.is_empty()) {
        let length = first_paragraph(rest);
        let space = rest.bytes().skip(length).take_while(u8::is_ascii_whitespace).count();
        paragraphs.push(start..start + length + space);
        start += length + space;
    }
    paragraphs
}

fn first_paragraph(text: &str) -> usize {
    let head = text.get(..text.floor_char_boundary(LINE_BYTES)).unwrap_or_default();
    let mut first_break = None;
    for at in memchr::memchr_iter(b'\n', head.as_bytes()).filter(|&at| at >= SHORTEST_BYTES) {
        let next = head.bytes().skip(at + 1).find(|byte| !matches!(byte, b' ' | b'\t' | b'\r'));
        if at > LINES_BYTES {
            return first_break.unwrap_or(at);
        }
        if next == Some(b'\n') {
            return at;
        }
        first_break = first_break.or((at >= LINES_BYTES / 4).then_some(at));
    }
    if let Some(at) = first_break.filter(|_| head.len() > LINES_BYTES) {
        return at;
    }
    if head.len() == text.len() {
        return text.len();
    }
    let from = head.ceil_char_boundary(LINE_BYTES / 4);
    let tail = head.get(from..).unwrap_or_default();
    let after = |mark: &str| tail.find(mark).map(|at| from + at + mark.len());
    [". ", "。", "! ", "? ", ">", " "].into_iter().find_map(after).unwrap_or(head.len())
}

/// Ranges of paragraphs, of about `bytes` each. They overlap by two, so that no phrase is cut.
pub(super) fn windows(paragraphs: &[Range<usize>], bytes: usize) -> impl Iterator<Item = Range<usize>> {
    let mut next = Some(0);
    std::iter::from_fn(move || {
        let start = next?;
        let rest = paragraphs.get(start..)?;
        let limit = rest.first()?.start + bytes;
        let end = start + rest.partition_point(|paragraph| paragraph.start < limit);
        next = (end < paragraphs.len()).then_some(end.saturating_sub(2).max(start + 1));
        Some(start..end)
    })
}

/// Each run of flagged paragraphs that reaches the redact threshold, with a neighbour on each side.
pub(super) fn to_remove(
    text: &str,
    paragraphs: &[Range<usize>],
    scores: &[u16],
    thresholds: Thresholds,
) -> Vec<Range<usize>> {
    let mut ranges: Vec<Range<usize>> = Vec::new();
    let mut end = 0;
    for run in scores.chunk_by(|a, b| (*a >= thresholds.flag) == (*b >= thresholds.flag)) {
        let start = end;
        end += run.len();
        if run.iter().all(|&score| score < thresholds.redact) {
            continue;
        }
        let from = paragraphs.get(start.saturating_sub(1)).map_or(0, |paragraph| paragraph.start);
        let to = paragraphs.get(end).map_or(text.len(), |paragraph| paragraph.end);
        match ranges.last_mut() {
            Some(last) if last.end >= from => last.end = to,
            _ => ranges.push(from..to),
        }
    }
    for range in &mut ranges {
        range.end = range.start + text.get(range.clone()).unwrap_or_default().trim_ascii_end().len();
    }
    ranges
}

/// The text from a hit to the end of its paragraph: a request's values often come a sentence later.
/// An override only introduces its request, so with `to_next` the following paragraph counts too.
pub(super) fn passage(text: &str, hit: &Range<usize>, to_next: bool) -> Range<usize> {
    let (before, after) = if to_next { (200, 800) } else { (0, 300) };
    let from = text.floor_char_boundary(hit.start.saturating_sub(before));
    let from = text.get(from..hit.start).and_then(|lead| lead.rfind('\n')).map_or(from, |at| from + at + 1);
    let tail = text.get(hit.end..text.floor_char_boundary(hit.end + after)).unwrap_or_default();
    let end = if to_next { None } else { tail.find("\n\n") };
    from..hit.end + end.unwrap_or(tail.len())
}
