//! Whether a place in a model's text is code that a client shows, and doesn't follow.
//!
//! A backtick that is never closed makes no code, and a fence ends with its list. So a real parser is asked, though
//! only about a link that would otherwise be defused.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

/// Past this much parsing, a text that has only grown is parsed again once it has doubled.
const EAGER_BYTES: usize = 8 << 20;
/// Past this much, nothing more counts as code. Together they keep the time linear.
const MAX_BYTES: usize = 24 << 20;

/// How far after a span the rule under a table's first row is looked for.
const TABLE_ROW_BYTES: usize = 1000;

#[derive(Debug, Default)]
pub(super) struct Code {
    /// The text as the client gets it. To defuse a link may change what is code, as when it makes a tag valid.
    view: String,
    /// How much of the original the view has.
    copied: usize,
    is_edited: bool,
    parsed_bytes: usize,
    blocks: Vec<Range<usize>>,
    spans: Vec<Range<usize>>,
}

fn around(ranges: &[Range<usize>], at: usize) -> Option<&Range<usize>> {
    ranges.get(ranges.partition_point(|range| range.end < at)).filter(|range| range.start < at)
}

impl Code {
    /// For the place just before `at` in the original `text`. `None` if that depends on what is still to come.
    pub fn shows(&mut self, text: &str, at: usize, is_last: bool) -> Option<bool> {
        if self.is_edited || self.copied < text.len() {
            if self.parsed_bytes > MAX_BYTES {
                return Some(false);
            }
            if !is_last && self.parsed_bytes > EAGER_BYTES && text.len() < 2 * self.copied {
                return None;
            }
            self.view.push_str(text.get(self.copied..).unwrap_or_default());
            self.copied = text.len();
            self.parse();
        }
        self.is_code(self.in_view(at), is_last)
    }

    /// Notes an edit at the place that was last asked about.
    pub fn replace(&mut self, range: &Range<usize>, replacement: &str) {
        let range = self.in_view(range.start)..self.in_view(range.end);
        if self.parsed_bytes <= MAX_BYTES && self.view.get(range.clone()).is_some() {
            self.view.replace_range(range, replacement);
        }
        self.is_edited = true;
    }

    /// All edits are before any place that is still asked about.
    fn in_view(&self, at: usize) -> usize {
        (self.view.len() + at).saturating_sub(self.copied)
    }

    fn is_code(&self, at: usize, is_last: bool) -> Option<bool> {
        if around(&self.blocks, at).is_some() {
            return Some(true);
        }
        let (span, (before, after)) =
            (around(&self.spans, at), self.view.split_at_checked(at).unwrap_or_default());
        if is_last || after.contains("\n\n") {
            return Some(span.is_some());
        }
        let paragraph = before.rfind("\n\n").unwrap_or(0);
        let Some(span) = span else {
            let mut backticks = before.get(paragraph..)?.match_indices('`');
            let is_closed = |(offset, _)| around(&self.spans, paragraph + offset + 1).is_some();
            return backticks.all(is_closed).then_some(false);
        };
        // A tag, a link or a table's row that ends later could take the span's backticks for its own.
        let (lead, inside) = (self.view.get(paragraph..span.start)?, self.view.get(span.clone())?);
        (span.end < self.view.len() && !lead.contains(['<', '[', '|']) && !inside.contains('|'))
            .then_some(true)
    }

    fn parse(&mut self) {
        (self.blocks, self.spans, self.is_edited) = Default::default();
        self.parsed_bytes += self.view.len();
        let (mut in_block, mut has_bracket, mut may_be_in_tag) = (false, false, false);
        let starts_like_a_quote = |block: &Range<usize>| {
            self.view.get(block.clone()).is_some_and(|it| it.trim_start().starts_with('>'))
        };
        let may_end_in_a_table = |span: &Range<usize>| {
            let near = self.view.get(span.start..self.view.floor_char_boundary(span.end + TABLE_ROW_BYTES));
            let is_rule = |line: &str| line.contains('-') && line.chars().all(|it| "|-:> \t".contains(it));
            near.is_some_and(|near| near.lines().skip(1).take_while(|line| !line.is_empty()).any(is_rule))
        };
        for (event, range) in Parser::new_ext(&self.view, Options::ENABLE_TABLES).into_offset_iter() {
            match event {
                // Some parsers look for a table's first row before they look for a fence.
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) if info.contains('|') => return,
                // They also let a quotation go on in an indented line.
                Event::Start(Tag::CodeBlock(kind)) => {
                    in_block = kind.is_fenced() || !starts_like_a_quote(&range)
                }
                Event::End(TagEnd::CodeBlock) => in_block = false,
                Event::End(TagEnd::Paragraph | TagEnd::Item) => (has_bracket, may_be_in_tag) = (false, false),
                Event::Text(_) if in_block => self.blocks.push(range),
                // Another parser, or a later edit, may find a tag here that has the backticks in its values.
                Event::Text(text) => {
                    has_bracket |= text.contains('<');
                    may_be_in_tag |= has_bracket && text.contains('=');
                }
                Event::Code(code) if code.contains('|') && may_end_in_a_table(&range) => return,
                Event::Code(_) if !may_be_in_tag => self.spans.push(range),
                // A client that takes no HTML pairs the marks after this in another way.
                Event::Html(html) | Event::InlineHtml(html) if html.contains('`') || html.contains("~~~") => {
                    return;
                }
                _ => {}
            }
        }
    }
}
