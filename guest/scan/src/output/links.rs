//! Where the URLs of a text start and end. Markup says so exactly; in prose the punctuation does.

use std::ops::Range;

use super::markup::Markup;
use crate::patterns::output::URL_START;

/// How much is read of a URL inside another, which keeps the time linear. The outer one is read whole.
const INNER_BYTES: usize = 300;

pub(super) struct Link {
    pub range: Range<usize>,
    pub in_prose: bool,
    pub is_image: bool,
    /// It stands in another URL, and goes on past what was read of it.
    pub is_cut: bool,
}

fn ends_in_prose(character: char) -> bool {
    "<>\"'`)]、。，；！".contains(character) || ('\u{300c}'..='\u{3011}').contains(&character)
}

/// What ends a target that follows `before`, besides white space.
fn closer(before: &str) -> char {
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
    let mut starts = may_have_one.then(|| URL_START.find_iter(text)).into_iter().flatten();
    let mut read_until = 0;
    std::iter::from_fn(move || {
        loop {
            let start = starts.next()?;
            let before = text.get(..start.start)?;
            let (opening, is_inner) = (text.get(start.clone())?, start.start < read_until);
            let role = markup.role_at(start.start);
            let in_prose = !role.is_target;
            let is_whole_start = match opening.ends_with('.') {
                true => !(is_inner && before.ends_with(['/', '\\', ':', '.', '-', '@'])),
                false => opening.contains(":/") || opening.contains(":\\"),
            };
            if in_prose && !is_whole_start {
                continue;
            }
            let (rest, closer) = (text.get(start.end..)?, closer(before));
            let readable = if is_inner { rest.floor_char_boundary(INNER_BYTES) } else { rest.len() };
            let is_end = |it: char| {
                it <= ' '
                    || (is_inner && it == '&' && before.ends_with('='))
                    || if in_prose { ends_in_prose(it) } else { it == closer }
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
