//! Tells from the Markdown or HTML before a URL whether it is a link's target or an image's.
//!
//! A client fetches an image with no click, so an image's URL leaks its data as soon as it is shown.
//! The text is read once from its start. Looking back a fixed distance from each URL instead would
//! let a long alternative text hide that the URL is an image's.

use super::image_labels::ImageLabels;

const MEDIA_TAGS: [&str; 8] = ["img", "image", "iframe", "script", "video", "audio", "source", "embed"];

#[derive(Debug, Clone, Copy, Default)]
struct Bracket {
    opens_image: bool,
    starts_line: bool,
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Role {
    /// The URL is where a link or an image leads, so the markup says where it ends.
    pub is_target: bool,
    /// A client fetches it with no click.
    pub is_image: bool,
}

#[derive(Debug, Default)]
pub(super) struct Markup<'a> {
    text: &'a str,
    /// How many bytes have been read.
    read: usize,
    image_labels: ImageLabels,
    line_has_text: bool,
    open: Vec<Bracket>,
    last_closed: Bracket,
    in_media_tag: bool,
    /// The quote that ends the attribute of a media tag that is being read.
    quote: Option<u8>,
}

impl<'a> Markup<'a> {
    pub fn new(text: &'a str) -> Self {
        let image_labels = if text.contains("]:") { ImageLabels::of(text) } else { ImageLabels::default() };
        Self { text, image_labels, ..Self::default() }
    }

    /// The role of a URL that starts at `start`. Ask in the order of the text.
    pub fn role_at(&mut self, start: usize) -> Role {
        self.advance(start);
        let before = self.text.get(..start).unwrap_or_default();
        let of_markdown = before.strip_suffix('<').unwrap_or(before).trim_end();
        let of_html = before.strip_suffix(['"', '\'']).unwrap_or(before).trim_end();
        let attribute = of_html.strip_suffix('=').unwrap_or_default().trim_end();

        let is_inline = of_markdown.ends_with("](");
        // `![a][1]` takes its URL from a `[1]: ...` line.
        let definition = of_markdown.strip_suffix("]:");
        let is_style = ends_with_word(of_html, "url(");
        Role {
            is_target: is_inline
                || (definition.is_some() && self.last_closed.starts_line)
                || is_style
                || ends_with_word(attribute, "src")
                || ends_with_word(attribute, "href"),
            is_image: (is_inline && self.last_closed.opens_image)
                || definition.is_some_and(|before| self.image_labels.has_last_label_of(before))
                || (is_style && !is_call_in_code(of_html))
                || self.in_media_tag,
        }
    }

    fn advance(&mut self, to: usize) {
        let bytes = self.text.as_bytes();
        for (at, &byte) in (self.read..).zip(bytes.get(self.read..to).unwrap_or_default()) {
            let previous = bytes.get(at.wrapping_sub(1)).copied();
            match byte {
                b'[' => self
                    .open
                    .push(Bracket { opens_image: previous == Some(b'!'), starts_line: !self.line_has_text }),
                b']' => self.close_bracket(),
                b'<' if !self.in_media_tag => {
                    self.in_media_tag = starts_media_tag(bytes.get(at + 1..).unwrap_or_default())
                }
                b'>' if self.quote.is_none() => self.in_media_tag = false,
                _ if self.quote == Some(byte) => self.quote = None,
                b'"' | b'\'' if self.in_media_tag && self.quote.is_none() && previous == Some(b'=') => {
                    self.quote = Some(byte);
                }
                _ => {}
            }
            self.line_has_text = byte != b'\n' && (self.line_has_text || byte != b' ');
        }
        self.read = to;
    }

    /// A bracket with no partner may be escaped or in a code span, so it counts as closing the last one again.
    fn close_bracket(&mut self) {
        let Some(closed) = self.open.pop() else { return };
        self.last_closed = closed;
        // In `![a \[ b](…)` the inner bracket is only text.
        self.last_closed.opens_image |= self.open.last().is_some_and(|outer| outer.opens_image);
    }
}

fn starts_media_tag(text: &[u8]) -> bool {
    let name = text.split(|byte| !byte.is_ascii_alphanumeric()).next().unwrap_or_default();
    MEDIA_TAGS.iter().any(|tag| name.eq_ignore_ascii_case(tag.as_bytes()))
}

/// Whether the `url(` that a text ends with stands where no style sheet has one, as in `new URL(`.
fn is_call_in_code(text: &str) -> bool {
    let before = text.get(..text.len().saturating_sub("url(".len())).unwrap_or_default();
    before.ends_with("new ") || before.ends_with('.') || (text.ends_with("URL(") && before.ends_with(" = "))
}

fn ends_with_word(text: &str, word: &str) -> bool {
    let Some((before, end)) = text.split_at_checked(text.len().saturating_sub(word.len())) else {
        return false;
    };
    end.eq_ignore_ascii_case(word)
        && !before.ends_with(|last: char| last.is_ascii_alphanumeric() || last == '_')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_markup_before_a_url_gives_its_role() {
        for (before, is_target, is_image) in [
            ("See ", false, false),
            ("[a](", true, false),
            ("![a [b] c](", true, true),
            ("![a][1]\n[1]: ", true, true),
            ("![a][1]\n[2]: ", true, false),
            ("background: URL('", true, true),
            ("new URL('", true, false),
            ("<a href=\"", true, false),
            ("<img alt=\">\" src=\"", true, true),
        ] {
            let role = Markup::new(before).role_at(before.len());
            assert_eq!((role.is_target, role.is_image), (is_target, is_image), "{before}");
        }
    }
}
