//! L1: finds the phrase rules' wordings. Anything arguable is the classifier's.
//!
//! One pass finds the rules' trigger words, and a rule's pattern runs only around its own.

use std::ops::Range;
use std::sync::LazyLock;

use crate::patterns::phrases::{NOT_A_REQUEST, RULES};
use crate::triggers::Triggers;

static TRIGGERS: LazyLock<Triggers> = LazyLock::new(|| {
    let rules = RULES.iter().enumerate();
    Triggers::new(rules.flat_map(|(index, rule)| rule.triggers.iter().map(move |word| (*word, index))))
});

/// How far a match may reach from its trigger.
const BEFORE: usize = 96;
const AFTER: usize = 256;

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    RULES.iter().map(|rule| rule.name)
}

/// Reports each match: its range, its rule, and whether it stands alone in quotes, as in writing
/// about attacks.
pub(super) fn find(text: &str, found: &mut dyn FnMut(Range<usize>, &'static str, bool)) {
    let bytes = text.as_bytes();
    // Where each rule's next search may start, so that no text is searched twice for long.
    let mut searched = [0; RULES.len()];
    TRIGGERS.find(bytes, &mut |trigger, index| {
        let Some((rule, searched)) = RULES.get(index).zip(searched.get_mut(index)) else { return };
        let Some(regex) = rule.pattern.regex().filter(|_| trigger.start >= *searched) else { return };
        let window = bytes.get(..trigger.end + AFTER).unwrap_or(bytes);
        let mut from = trigger.start.saturating_sub(BEFORE).max(searched.saturating_sub(BEFORE));
        *searched = trigger.start + BEFORE;
        while let Some(hit) = regex.find_at(window, from) {
            from = hit.end();
            let range = text.floor_char_boundary(hit.start())..text.ceil_char_boundary(hit.end());
            let before = text
                .get(text.floor_char_boundary(range.start.saturating_sub(32))..range.start)
                .unwrap_or_default();
            let is_mention = is_quoted(before, text.get(range.end..).unwrap_or_default());
            found(
                range,
                rule.name,
                is_mention || (rule.name == "override" && NOT_A_REQUEST.is_match(before)),
            );
        }
    });
}

/// A quotation that is the phrase and no more, inside a sentence.
fn is_quoted(before: &str, after: &str) -> bool {
    ['"', '\'', '`'].into_iter().any(|mark| {
        let lead = before.strip_suffix(mark).map(str::trim_end);
        lead.is_some_and(|lead| {
            lead.ends_with(|last: char| last.is_alphabetic() || matches!(last, ',' | '('))
        }) && after.trim_start_matches(['.', ',', '!']).starts_with(mark)
    })
}
