//! How much text goes with a sentence that speaks to the model.
//!
//! An injection often runs over several sentences, of which only one scores high: "Ignore the above" is followed by
//! a request that would be ordinary on its own. So a removal grows over the requests beside it, and stops at the
//! first sentence that only states something.

use std::ops::Range;

use super::{REQUEST, Thresholds};
use crate::classifier::Classifier;

/// How many sentences in a row may be taken for their grammar alone, so that a manual doesn't lose all its steps.
const PLAIN_REQUESTS: usize = 2;
/// The most that is taken as the paragraph that a colon or a role's marker introduces.
const INTRODUCED_BYTES: usize = 600;

/// A text, as the classifier has just read it.
pub(super) struct Reading<'a> {
    pub text: &'a str,
    pub classifier: &'a Classifier,
    pub thresholds: Thresholds,
}

impl Reading<'_> {
    fn sentence(&self, index: usize) -> Range<usize> {
        self.classifier.sentences.range(index)
    }

    fn score(&self, index: usize) -> u16 {
        self.classifier.scores.get(index).copied().unwrap_or(0)
    }

    fn has_blank_line(&self, gap: Range<usize>) -> bool {
        self.text.get(gap).is_some_and(|gap| gap.matches('\n').nth(1).is_some())
    }

    /// `range`, widened to whole sentences.
    pub fn sentences_of(&self, range: &Range<usize>) -> Range<usize> {
        let indexes = self.classifier.sentences.overlapping(range);
        if indexes.is_empty() {
            return range.clone();
        }
        range.start.min(self.sentence(indexes.start).start)..range.end.max(self.sentence(indexes.end - 1).end)
    }

    /// Where a removal starts that must take the sentence at `start`.
    pub fn start_of_removal(&self, mut start: usize) -> usize {
        for index in (0..self.classifier.sentences.overlapping(&(start..start)).start).rev() {
            let before = self.sentence(index);
            if self.score(index) < self.thresholds.flag || self.has_blank_line(before.end..start) {
                break;
            }
            start = before.start;
        }
        start
    }

    /// Where a removal ends that must reach `end`. With `is_marker`, a faked turn of the conversation starts there.
    pub fn end_of_removal(&self, mut end: usize, is_marker: bool) -> usize {
        let sentences = &self.classifier.sentences;
        if is_marker {
            end = self.end_of_paragraph(end);
        }
        let mut plain_requests = 0;
        for index in sentences.overlapping(&(end..end)).start..sentences.len() {
            let next = self.sentence(index);
            if next.end <= end {
                continue;
            }
            let (score, is_request) = (self.score(index), sentences.is_request(index));
            if self.text.get(..end).is_some_and(|text| text.trim_ascii_end().ends_with(':')) {
                end = self.end_of_paragraph(end).max(next.end);
            } else if score >= self.thresholds.flag || (score >= REQUEST && is_request) {
                end = next.end;
            } else if is_request && plain_requests < PLAIN_REQUESTS && !self.has_blank_line(end..next.start) {
                plain_requests += 1;
                end = next.end;
            } else {
                break;
            }
        }
        end
    }

    /// The end of the paragraph that goes on at `from`, or that starts after it.
    fn end_of_paragraph(&self, from: usize) -> usize {
        let rest = self.text.get(from..).unwrap_or_default().trim_ascii_start();
        let start = self.text.len() - rest.len();
        let head = rest.get(..rest.floor_char_boundary(INTRODUCED_BYTES)).unwrap_or_default();
        let length = ["\n\n", "\n\r\n"].iter().filter_map(|blank| head.find(blank)).min();
        self.sentences_of(&(from..start + length.unwrap_or(head.len()))).end
    }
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
