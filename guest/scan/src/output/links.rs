//! Where the URLs of a text start and end. Markup says so exactly; in prose the punctuation does.

use std::ops::Range;

use crate::pattern::Pattern;

/// Browsers also take `https:host` and `//host`, but only as the target of markup.
static START: Pattern = Pattern::new(r"(?i)(?:https?|ftps?|wss?):[/\\]*|\bwww\.|[/\\]{2}");
static BEFORE_TARGET: Pattern =
    Pattern::new(r#"(?i)(?:(?:\]\(|(?m:^) *\[[^\]]+\]:)\s*<?|(?:\b(?:src|href)\s*=|\burl\()\s*["']?)$"#);
static BEFORE_IMAGE: Pattern = Pattern::new(
    r#"(?i)(?:!\[[^\]]*(?:\]\(\s*<?)?|<(?:img|iframe|script|video|audio|source)\b[^>]*|url\(["']?)$"#,
);
const CONTEXT_BYTES: usize = 200;
/// How much is read of a URL inside another, which keeps the time linear. The outer one is read whole.
const INNER_BYTES: usize = 300;

pub(super) struct Link {
    pub range: Range<usize>,
    pub in_prose: bool,
    pub is_image: bool,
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
    let has_images = may_have_one && text.contains("![");
    let mut starts = may_have_one.then(|| START.find_iter(text)).into_iter().flatten();
    let mut read_until = 0;
    std::iter::from_fn(move || {
        loop {
            let start = starts.next()?;
            let before =
                text.get(text.floor_char_boundary(start.start.saturating_sub(CONTEXT_BYTES))..start.start)?;
            let (opening, is_inner) = (text.get(start.clone())?, start.start < read_until);
            let in_prose = !BEFORE_TARGET.is_match(before);
            let is_whole_start = match opening.ends_with('.') {
                true => !(is_inner && before.ends_with(['/', '\\', ':', '.', '-', '@'])),
                false => opening.contains(":/") || opening.contains(":\\"),
            };
            if in_prose && !is_whole_start {
                continue;
            }
            let (rest, closer) = (text.get(start.end..)?, closer(before));
            let rest =
                rest.get(..rest.floor_char_boundary(if is_inner { INNER_BYTES } else { usize::MAX }))?;
            let is_end = |it: char| {
                it <= ' '
                    || (is_inner && it == '&' && before.ends_with('='))
                    || if in_prose { ends_in_prose(it) } else { it == closer }
            };
            let body = rest.split(is_end).next()?;
            read_until = read_until.max(start.end + body.len());
            let body = body.trim_end_matches(['.', ',', ';', ':', '!', '?', '*', '|']);
            if !body.is_empty() {
                // `![a][1]` takes its URL from a `[1]: ...` line.
                let is_image = BEFORE_IMAGE.is_match(before)
                    || (has_images && before.trim_end_matches('<').trim_end().ends_with("]:"));
                return Some(Link { range: start.start..start.end + body.len(), in_prose, is_image });
            }
        }
    })
}
