//! Tells which of a Markdown text's `[label]: URL` lines an image may take its URL from.
//!
//! Most such lines in a README belong to links. Renderers differ on escapes, code spans and case, so every
//! doubt is settled in favour of an image.

use std::collections::BTreeSet;

/// CommonMark allows no longer label.
const LONGEST_LABEL: usize = 4 * 999;

#[derive(Debug, Default)]
pub(super) struct ImageLabels(BTreeSet<String>);

/// Two labels that any renderer takes for the same have the same key.
fn key(label: &str) -> String {
    label.to_lowercase().to_uppercase().chars().filter(char::is_ascii_alphanumeric).collect()
}

/// Splits `text]rest`, unless the text has a mark that could move its end.
fn split_plain_text(text: &str) -> Option<(&str, &str)> {
    let (inside, rest) = text.split_at_checked(text.find(['[', ']', '\\', '`', '<'])?)?;
    Some((inside, rest.strip_prefix(']')?))
}

/// Whether a text starts with a `(URL)` that every renderer accepts.
fn starts_with_target(text: &str) -> bool {
    let is_in_url = |it: char| it.is_ascii_graphic() && !"()<>[\\\"'".contains(it);
    text.strip_prefix('(').is_some_and(|url| url.trim_start_matches(is_in_url).starts_with(')'))
}

impl ImageLabels {
    pub fn of(text: &str) -> Self {
        let (mut labels, mut rest) = (BTreeSet::new(), text);
        while let Some((_, image)) = rest.split_once("![") {
            rest = image;
            match split_plain_text(image) {
                Some((_, after)) if starts_with_target(after) => continue,
                Some((alternative, after)) => {
                    match after.trim_start().strip_prefix('[').map(split_plain_text) {
                        Some(None) => {}
                        label => {
                            labels.insert(key(alternative));
                            labels.extend(label.flatten().map(|(label, _)| key(label)));
                            continue;
                        }
                    }
                }
                None => {}
            }
            // The image's end is unclear, so any label in the rest of its paragraph may be its own.
            let paragraph;
            (paragraph, rest) = image.split_once("\n\n").unwrap_or((image, ""));
            labels.extend(paragraph.split('[').filter_map(|piece| Some(key(piece.split_once(']')?.0))));
        }
        Self(labels)
    }

    /// Whether an image may use the label that `before` ends with. That is the text before a `]:`.
    pub fn has_last_label_of(&self, before: &str) -> bool {
        if self.0.is_empty() {
            return false;
        }
        let near = before.get(before.ceil_char_boundary(before.len().saturating_sub(LONGEST_LABEL))..);
        let label = near.and_then(|near| near.rsplit(['[', ']', '\\']).next()).unwrap_or_default();
        let outside = before.strip_suffix(label).and_then(|rest| rest.strip_suffix('['));
        outside.is_none_or(|outside| outside.ends_with('\\')) || self.0.contains(&key(label))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_is_an_images_however_the_image_is_written() {
        for image in [
            "![a][My Label]",
            "![my label]",
            "![my\n> label][]",
            "![a] [my label]",
            "![a \\] b][my label]",
            "![a `]` b][my label]",
            "![a [b](c) d][my label]",
            "![my label](not a target)",
        ] {
            assert!(ImageLabels::of(image).has_last_label_of("[MY  label"), "{image}");
        }
    }

    #[test]
    fn the_label_of_a_link_around_an_image_is_not() {
        for image in ["[![ci](a.svg)][ci]", "[![Build][badge]][ci]", "vec![a[0]]\n\n[ci]"] {
            assert!(!ImageLabels::of(image).has_last_label_of("[ci"), "{image}");
        }
    }
}
