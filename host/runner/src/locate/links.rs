//! Finds the links that the guard took out of a reply. A finding says only that there was one.

use std::collections::HashSet;

use toolrail_recordings::{Body, Transcript};

/// A page has no room for more.
const MAX_LINKS: usize = 20;

/// The links of the recorded response that `edited`, the response as it was passed on, no longer has.
pub fn removed(recorded: &Body, edited: &str) -> Vec<String> {
    let Body::Exchange { dialect, .. } = recorded else { return Vec::new() };
    let edited =
        Body::Exchange { dialect: *dialect, request: String::new(), response: Some(edited.to_owned()) };
    let [before, after] = [recorded, &edited].map(|body| Transcript::new(body).reply_text());
    let kept: HashSet<_> = links(&after).collect();
    links(&before).filter(|link| !kept.contains(link)).take(MAX_LINKS).map(str::to_owned).collect()
}

fn links(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|letter: char| letter.is_whitespace() || "()<>[]\"'`".contains(letter));
    words.filter(|word| word.contains("//") || word.starts_with("www."))
}
