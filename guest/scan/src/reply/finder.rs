//! Finds where an address may start, in Markdown, in HTML and in prose.
//!
//! It only ever looks back, so it needs none of the text that is still to come. Clients' parsers differ, so it
//! reports every place that one of them might take for a link.

use super::Usage;

/// Attributes that take an address, or hold some. All but the `href` of an `<a>` may be fetched with no click.
const ATTRIBUTES: [&str; 12] = [
    "href",
    "src",
    "srcset",
    "srcdoc",
    "poster",
    "data",
    "background",
    "action",
    "formaction",
    "ping",
    "content",
    "style",
];
const SCHEMES: [&str; 3] = ["http", "https", "ftp"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// After `](`.
    Inline,
    /// After `]:`.
    Definition,
    /// After `src=` and the like.
    Attribute,
    /// After a style sheet's `url(`.
    Style,
    /// After `https:` or `www.`, which begins at this offset.
    Bare { from: usize },
    /// Between the `!` and the `[` of an image.
    ImageLabel,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Start {
    pub at: usize,
    pub kind: Kind,
    pub usage: Usage,
}

/// The text since the last `[`, as long as it has nothing that could hide a bracket.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Label {
    OfLink,
    OfImage,
    #[default]
    Unclear,
}

#[derive(Debug, Default)]
pub(super) struct Finder {
    read: usize,
    label: Label,
    last_closed: Label,
    /// Images that have not been seen to get an address of their own.
    open_images: usize,
    has_tag: bool,
    /// Some tag other than `<a>` can fetch its `href`.
    has_fetching_tag: bool,
}

fn ends_with(bytes: &[u8], word: &str) -> bool {
    let start = bytes.len().checked_sub(word.len());
    start.and_then(|start| bytes.get(start..)).is_some_and(|end| end.eq_ignore_ascii_case(word.as_bytes()))
}

fn ends_with_word(bytes: &[u8], word: &str) -> bool {
    let before = bytes.len().checked_sub(word.len() + 1).and_then(|at| bytes.get(at));
    ends_with(bytes, word) && !before.is_some_and(u8::is_ascii_alphanumeric)
}

impl Finder {
    pub fn next(&mut self, text: &str) -> Option<Start> {
        while let Some(&byte) = text.as_bytes().get(self.read) {
            let before = text.as_bytes().get(..self.read).unwrap_or_default();
            self.read += 1;
            // Most bytes are letters, and only the one that names a tag tells anything.
            if byte.is_ascii_alphanumeric() && before.last() != Some(&b'<') {
                continue;
            }
            if let Some(start) = self.take(before, byte) {
                return Some(start);
            }
        }
        None
    }

    fn take(&mut self, before: &[u8], byte: u8) -> Option<Start> {
        let (previous, at) = (before.last().copied(), before.len() + 1);
        let start = |kind, is_image| {
            Some(Start { at, kind, usage: if is_image { Usage::Image } else { Usage::Link } })
        };
        if previous == Some(b'<') && byte.is_ascii_alphabetic() {
            self.has_tag = true;
        } else if self.has_tag && !byte.is_ascii_alphanumeric() {
            self.has_fetching_tag |=
                ["<link", "<image", "<use", "<base", "<feimage"].iter().any(|tag| ends_with(before, tag));
        }
        match (previous, byte) {
            (Some(b'!'), b'[') => {
                (self.label, self.open_images) = (Label::OfImage, self.open_images + 1);
                return Some(Start { at: before.len(), kind: Kind::ImageLabel, usage: Usage::Image });
            }
            (Some(b'\\'), b'[') | (_, b'\\' | b'`' | b'<') => self.label = Label::Unclear,
            (_, b'[') => self.label = Label::OfLink,
            (_, b']') => self.last_closed = std::mem::take(&mut self.label),
            (Some(b']'), b'(') => {
                let is_image = self.last_closed != Label::OfLink && self.open_images > 0;
                self.open_images -= usize::from(self.last_closed == Label::OfImage && is_image);
                return start(Kind::Inline, is_image);
            }
            (Some(b']'), b':') => return start(Kind::Definition, self.open_images > 0),
            (_, b'(') if self.has_tag && ends_with_word(before, "url") => return start(Kind::Style, true),
            (_, b'=') if self.has_tag => {
                let name = ATTRIBUTES.iter().find(|name| ends_with_word(before.trim_ascii_end(), name))?;
                return start(Kind::Attribute, *name != "href" || self.has_fetching_tag);
            }
            (_, b':') => {
                let scheme = SCHEMES.iter().find(|scheme| ends_with(before, scheme))?;
                return start(Kind::Bare { from: before.len() - scheme.len() }, false);
            }
            (_, b'.') if ends_with_word(before, "www") && !ends_with(before, "/www") => {
                return start(Kind::Bare { from: before.len() - "www".len() }, false);
            }
            _ => {}
        }
        None
    }
}
