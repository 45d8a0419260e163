//! Cuts a long text down to what the page has room for.

use std::borrow::Cow;
use std::ops::Range;

/// With more than this many in one field, none would have room to be read.
const MAX_SENTENCES: usize = 4;

#[derive(Default)]
pub struct Excerpt {
    pub text: String,
    /// Where the sentences stand in `text`, in units of UTF-16, as a script counts.
    pub sentences: Vec<[usize; 2]>,
    /// How many characters are missing.
    pub cut: usize,
}

impl Excerpt {
    /// About `bytes` of `text`. The sentences have the first claim to them, and the rest goes to what is around them.
    pub fn new(text: &str, mut sentences: Vec<Range<usize>>, bytes: usize) -> Self {
        sentences.truncate(MAX_SENTENCES);
        sentences.sort_by_key(|sentence| sentence.start);
        sentences.dedup_by(|next, kept| {
            let overlaps = next.start <= kept.end;
            if overlaps {
                kept.end = kept.end.max(next.end);
            }
            overlaps
        });
        let mut excerpt = Self::default();
        if sentences.is_empty() {
            excerpt.add_ends(text, bytes);
            return excerpt;
        }
        let (for_sentence, for_side) = if text.len() <= bytes {
            (bytes, bytes)
        } else {
            let needed: usize = sentences.iter().map(Range::len).sum();
            let for_sentence = if needed <= bytes { bytes } else { bytes / sentences.len() };
            (for_sentence, bytes.saturating_sub(needed) / (2 * sentences.len()))
        };
        let mut done = 0;
        for sentence in sentences {
            let before = &text[done..sentence.start];
            if done == 0 {
                excerpt.add_end(before, for_side);
            } else {
                excerpt.add_ends(before, 2 * for_side);
            }
            let start = excerpt.text.encode_utf16().count();
            done = sentence.end;
            excerpt.add_ends(&text[sentence], for_sentence);
            excerpt.sentences.push([start, excerpt.text.encode_utf16().count()]);
        }
        excerpt.add_start(&text[done..], for_side);
        excerpt
    }

    fn add_ends(&mut self, text: &str, bytes: usize) {
        let (kept, cut) = shorten(text, bytes);
        self.text += &kept;
        self.cut += cut;
    }

    fn add_start(&mut self, text: &str, bytes: usize) {
        let (kept, missing) = text.split_at(text.floor_char_boundary(bytes));
        self.text.extend([kept, if missing.is_empty() { "" } else { " […]" }]);
        self.cut += missing.chars().count();
    }

    fn add_end(&mut self, text: &str, bytes: usize) {
        let (missing, kept) = text.split_at(text.ceil_char_boundary(text.len().saturating_sub(bytes)));
        self.text.extend([if missing.is_empty() { "" } else { "[…] " }, kept]);
        self.cut += missing.chars().count();
    }
}

/// Both ends of a long text, and how many characters are missing between them.
pub fn shorten(text: &str, bytes: usize) -> (Cow<'_, str>, usize) {
    if text.len() <= bytes {
        return (text.into(), 0);
    }
    let (head, rest) = text.split_at(text.floor_char_boundary(bytes / 2));
    let (middle, tail) = rest.split_at(rest.ceil_char_boundary(rest.len() - bytes / 2));
    (format!("{head} […] {tail}").into(), middle.chars().count())
}
