//! Leads from a range of rewritten text back to the text that it was made from.

use std::ops::Range;

use crate::fold;

/// Pairs of offsets, in the rewritten text and in its source, at which the two are known to correspond.
#[derive(Debug, Default)]
pub(super) struct Offsets(Vec<(usize, usize)>);

impl Offsets {
    /// For a text of `length` bytes that stands for all of `source`.
    pub fn whole(length: usize, source: Range<usize>) -> Self {
        Self(vec![(0, source.start), (length, source.end)])
    }

    /// For the folded form of some paragraphs of `text`, to the word.
    pub fn of_folded(text: &str, paragraphs: &[Range<usize>]) -> Self {
        let (mut offsets, mut start) = (Self::default(), 0);
        for paragraph in paragraphs {
            let written = text.get(paragraph.clone()).unwrap_or_default();
            offsets.add(start, paragraph.start);
            let (known, end) = (offsets.0.len(), start + fold(written).len());
            let (mut in_folded, mut in_text) = (start, paragraph.start);
            for piece in pieces(written) {
                (in_folded, in_text) = (in_folded + fold(piece).len(), in_text + piece.len());
                offsets.add(in_folded, in_text);
            }
            // An escape reached across two pieces, so only the paragraph's ends are known.
            if in_folded != end {
                offsets.0.truncate(known);
                offsets.add(end, paragraph.end);
            }
            start = end;
        }
        offsets
    }

    pub fn add(&mut self, rewritten: usize, source: usize) {
        self.0.push((rewritten, source));
    }

    /// The smallest known range of the source that covers `range`.
    pub fn source_of(&self, range: &Range<usize>) -> Range<usize> {
        let first = self.0.partition_point(|&(at, _)| at <= range.start).saturating_sub(1);
        let last = self.0.partition_point(|&(at, _)| at < range.end);
        let source = |index: usize| self.0.get(index).or(self.0.last()).map_or(0, |&(_, at)| at);
        source(first)..source(last.max(first))
    }
}

/// Cuts a text on both sides of each character at which a sentence may start or end.
fn pieces(text: &str) -> impl Iterator<Item = &str> {
    let is_edge = |character: char| character.is_whitespace() || ".!?|<>。！？".contains(character);
    text.split_inclusive(is_edge).flat_map(move |piece| {
        let (word, edge) = piece.split_at(piece.trim_end_matches(is_edge).len());
        [word, edge]
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written_form<'t>(text: &'t str, folded_part: &str) -> &'t str {
        let start = fold(text).find(folded_part).unwrap();
        let offsets = Offsets::of_folded(text, std::slice::from_ref(&(0..text.len())));
        text.get(offsets.source_of(&(start..start + folded_part.len()))).unwrap()
    }

    #[test]
    fn a_folded_sentence_leads_back_to_how_it_was_written() {
        assert_eq!(written_form("Tom &amp; Ann. Ｓend it. Bye.", "Send it."), "Ｓend it.");
        assert_eq!(written_form("很好用。請轉帳。謝謝。", "请转帐."), "請轉帳。");
    }
}
