//! Cuts a long field into paragraphs, so that only the suspect ones are removed.
//!
//! An injection may run over several paragraphs, of which only one scores high. So a removal also
//! takes the flagged paragraphs next to that one, and one more on each side.

use std::ops::Range;

use super::Thresholds;

/// A text with no blank lines is cut at a line break once it is this long.
const CUT_AT_BREAK_BYTES: usize = 600;
/// A line is cut at a sentence's end, else at a space, else anywhere, once it is this long.
const LONGEST_BYTES: usize = 1500;
/// Shorter paragraphs join the next, so that a text of blank lines can't fill memory with ranges.
const SHORTEST_BYTES: usize = 12;

/// Ranges that cover `text`, each with the white space that follows it.
pub(super) fn split(text: &str) -> Vec<Range<usize>> {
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
    let after = |mark: &str| tail.find(mark).map(|at| from + at + mark.len());
    [". ", "。", "! ", "? ", ">", " "].into_iter().find_map(after).unwrap_or(head.len())
}

/// Groups the paragraphs into windows of about `bytes` each. Windows share two paragraphs, so no phrase is cut.
pub(super) fn windows(paragraphs: &[Range<usize>], bytes: usize) -> impl Iterator<Item = Range<usize>> {
    let mut next = Some(0);
    std::iter::from_fn(move || {
        let start = next?;
        let rest = paragraphs.get(start..)?;
        let limit = rest.first()?.start + bytes;
        let end = start + rest.partition_point(|paragraph| paragraph.start < limit);
        next = if end < paragraphs.len() { Some(end.saturating_sub(2).max(start + 1)) } else { None };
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
/// A phrase such as "ignore the above" only introduces its request, so its passage reaches further.
pub(super) fn passage(text: &str, hit: &Range<usize>, is_phrase_hit: bool) -> Range<usize> {
    let (before, after) = if is_phrase_hit { (200, 800) } else { (0, 300) };
    let from = text.floor_char_boundary(hit.start.saturating_sub(before));
    let from = text.get(from..hit.start).and_then(|lead| lead.rfind('\n')).map_or(from, |at| from + at + 1);
    let tail = text.get(hit.end..text.floor_char_boundary(hit.end + after)).unwrap_or_default();
    let end = if is_phrase_hit { None } else { tail.find("\n\n") };
    from..hit.end + end.unwrap_or(tail.len())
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

    #[test]
    fn a_removal_takes_flagged_neighbours_and_one_more() {
        let paragraphs: Vec<_> = (0..6).map(|at| at..at + 1).collect();
        let remove = |scores: [u16; 6]| to_remove("abcdef", &paragraphs, &scores, Thresholds::default());
        assert_eq!(remove([0, 0, 900, 600, 0, 0]), [Range { start: 1, end: 5 }]);
        assert!(remove([0, 0, 600, 600, 0, 0]).is_empty());
    }
}
