//! Whether a place in a model's text is code that a client shows, and doesn't follow.
//!
//! A backtick that is never closed makes no code, and a fence ends with its list. So a real parser is asked, though
//! only about a link that would otherwise be defused.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

/// Past this much parsing, a text is parsed again only once it has doubled, which keeps the time linear.
const EAGER_BYTES: usize = 16 << 20;

#[derive(Debug, Default)]
pub(super) struct Code {
    /// The length of the text that the ranges are of.
    length: usize,
    parsed_bytes: usize,
    blocks: Vec<Range<usize>>,
    spans: Vec<Range<usize>>,
}

fn around(ranges: &[Range<usize>], at: usize) -> Option<&Range<usize>> {
    ranges.get(ranges.partition_point(|range| range.end < at)).filter(|range| range.start < at)
}

impl Code {
    /// For the place just before `at`. `None` if that depends on text that is still to come.
    pub fn shows(&mut self, text: &str, at: usize, is_last: bool) -> Option<bool> {
        if self.length != text.len() {
            if !is_last && self.parsed_bytes > EAGER_BYTES && text.len() < 2 * self.length {
                return None;
            }
            self.parse(text);
        }
        let span = around(&self.spans, at);
        if around(&self.blocks, at).is_some() {
            return Some(true);
        }
        let (before, after) = text.split_at_checked(at)?;
        if is_last || after.contains("\n\n") {
            return Some(span.is_some());
        }
        let paragraph = before.rfind("\n\n").unwrap_or(0);
        let Some(span) = span else {
            let mut backticks = before.get(paragraph..)?.match_indices('`');
            return backticks
                .all(|(offset, _)| around(&self.spans, paragraph + offset + 1).is_some())
                .then_some(false);
        };
        // A tag, a link or a table's row that ends later could take the span's backticks for its own.
        let (lead, inside) = (text.get(paragraph..span.start)?, text.get(span.clone())?);
        (span.end < text.len() && !lead.contains(['<', '[', '|']) && !inside.contains('|')).then_some(true)
    }

    fn parse(&mut self, text: &str) {
        *self = Self { length: text.len(), parsed_bytes: self.parsed_bytes + text.len(), ..Self::default() };
        let mut in_block = false;
        for (event, range) in Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter() {
            match event {
                Event::Start(Tag::CodeBlock(_)) => in_block = true,
                Event::End(TagEnd::CodeBlock) => in_block = false,
                Event::Text(_) if in_block => self.blocks.push(range),
                Event::Code(_) => self.spans.push(range),
                // A client that takes no HTML pairs the marks after this in another way.
                Event::Html(html) | Event::InlineHtml(html)
                    if html.contains("```") || html.contains("~~~") =>
                {
                    return;
                }
                _ => {}
            }
        }
    }
}
