//! Finds where the URLs of a text start and end. Markup says so exactly; in prose the punctuation does.
//!
//! A URL on an allowed host can have another inside it, as a redirect does, or right behind it. So
//! every start of a URL is reported, even one that lies inside an earlier URL.

use std::ops::Range;

use super::markup::Markup;
use crate::patterns::output::URL_START;

/// How much is read of a URL inside another, which keeps the time linear. The outer one is read whole.
const INNER_BYTES: usize = 300;

pub(super) struct Link {
    pub range: Range<usize>,
    pub in_prose: bool,
    pub is_image: bool,
    /// Whether it lies inside another URL and is longer than what was read of it.
    pub is_cut: bool,
}

fn ends_in_prose(character: char) -> bool {
    "<>\"'`)]、。，；！".contains(character) || ('\u{300c}'..='\u{3011}').contains(&character)
}

/// The character that ends a link's target, besides white space. It depends on the markup in `before`.
fn closing_mark(before: &str) -> char {
    match before.trim_end().chars().next_back() {
        Some(quote @ ('"' | '\'')) => quote,
        Some('(') => ')',
        Some('<' | '=') => '>',
        _ => ' ',
    }
}

/// Every URL, also one that stands in another or runs on from it.
pub(super) fn links(text: &str) -> impl Iterator<Item = Link> {
    let may_have_one =
        ["//", ":/", ":\\", "ww.", "WW.", "](", "]:", "<"].iter().any(|hint| text.contains(hint));
    let mut markup = Markup::new(if may_have_one { text } else { "" });
    // Most text has no URL, and is spared the cost of compiling the pattern.
    let mut starts = if may_have_one { Some(URL_START.find_iter(text)) } else { None };
    let mut read_until = 0;
    std::iter::from_fn(move || {
        loop {
            let start = starts.as_mut()?.next()?;
            let before = text.get(..start.start)?;
            let (opening, is_inner) = (text.get(start.clone())?, start.start < read_until);
            let role = markup.role_at(start.start);
            let in_prose = !role.is_target;
            // In prose, a URL starts with a scheme and a slash, or with a `www.` that isn't part of another URL's host.
            let is_whole_start = if opening.ends_with('.') {
                !(is_inner && before.ends_with(['/', '\\', ':', '.', '-', '@']))
            } else {
                opening.contains(":/") || opening.contains(":\\")
            };
            if in_prose && !is_whole_start {
                continue;
            }
            let (rest, closing_mark) = (text.get(start.end..)?, closing_mark(before));
            let readable = if is_inner { rest.floor_char_boundary(INNER_BYTES) } else { rest.len() };
            let is_end = |it: char| {
                it <= ' '
                    || (is_inner && it == '&' && before.ends_with('='))
                    || if in_prose { ends_in_prose(it) } else { it == closing_mark }
            };
            let body = rest.get(..readable)?.split(is_end).next()?;
            let is_cut = body.len() == readable && readable < rest.len();
            read_until = read_until.max(start.end + body.len());
            // In a JSON string, a backslash before the closing quote is that quote's escape.
            let is_quoted = rest.get(body.len()..)?.starts_with('"');
            let body = if is_quoted { body.trim_end_matches('\\') } else { body };
            let body = body.trim_end_matches(['.', ',', ';', ':', '!', '?', '*', '|']);
            if !body.is_empty() || is_cut {
                let range = start.start..start.end + body.len();
                return Some(Link { range, in_prose, is_image: role.is_image, is_cut });
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn urls(text: &str) -> Vec<&str> {
        links(text).map(|link| text.get(link.range).unwrap()).collect()
    }

    #[test]
    fn punctuation_ends_a_url_in_prose_but_not_in_markup() {
        assert_eq!(urls("See https://a.example/x'y, then"), ["https://a.example/x"]);
        assert_eq!(urls("See [a](//a.example/x'y)"), ["//a.example/x'y"]);
    }

    #[test]
    fn a_url_inside_another_is_found_too() {
        let outer = "https://a.example/?to=https://b.example/x&n=1";
        assert_eq!(urls(outer), [outer, "https://b.example/x"]);
    }
}
