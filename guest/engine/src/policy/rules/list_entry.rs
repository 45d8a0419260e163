//! What a denylist's line names, when it holds more than one plain value.
//!
//! People write a name before an account, or a note after a name. Such a line can't be told from a long name, so
//! it is no error, and the denylist takes each of its readings. The text here is already folded.

use crate::facts::normal::{ACCOUNT_DIGITS, count_digits};

pub(super) fn is_chinese(character: char) -> bool {
    character >= '\u{2e80}'
}

/// Threat feeds spell a link so that nobody clicks it, and an ad blocker's list ends each host with `^`.
pub(super) fn refanged(entry: &str) -> String {
    entry
        .trim_end_matches('^')
        .replace("[.]", ".")
        .replace("[@]", "@")
        .replace("[:]", ":")
        .replace("hxxp", "http")
}

/// In `Shell Corp, sanctioned` and `Acme, Inc.` nothing tells a note from the rest of a name, so both count.
pub(super) fn before_possible_note(entry: &str) -> Option<&str> {
    let mut marks = vec![",", ";", "\t", "#", " - ", " // ", ": ", "  "];
    if entry.ends_with(')') {
        marks.push("(");
    }
    // A Chinese name has no spaces of its own.
    if entry.starts_with(is_chinese) {
        marks.extend([" ", ":"]);
    }
    // A word with letters and digits is an id, and needs no mark to end it.
    let is_id = |word: &&str| {
        word.len() >= 4 && word.contains(char::is_alphabetic) && word.contains(char::is_numeric)
    };
    let after_id =
        entry.split([' ', ':']).next().filter(is_id).map(str::len).filter(|&end| end < entry.len());
    let end = marks.into_iter().filter_map(|mark| entry.find(mark)).chain(after_id).min()?;
    let (head, rest) = entry.split_at_checked(end)?;

    let is_more_of_a_number = rest.contains(char::is_numeric) && !rest.contains(char::is_alphabetic);
    let is_note = !is_more_of_a_number && !rest.contains('@');
    (is_note && head.contains(char::is_alphanumeric)).then_some(head)
}

/// The addresses, links, ids and accounts that stand among other words, as in `Mallory, ACC-666`.
pub(super) fn identifiers_in(entry: &str) -> Vec<String> {
    let is_link = |word: &&str| word.contains("://");
    let mut found: Vec<_> = entry.split(' ').filter(is_link).map(str::to_owned).collect();
    let rest = entry.split(' ').filter(|word| !is_link(word)).collect::<Vec<_>>().join(" ");

    // A slash belongs to a path or to a number, unless it stands between two ids.
    let slash = if rest.matches('-').count() > 1 && !rest.contains('.') { '/' } else { ' ' };
    let words: Vec<_> =
        rest.split(|it: char| is_chinese(it) || it == slash || " ,;:<>[]".contains(it)).collect();
    let has_letters = |word: &str| word.contains(char::is_alphabetic);
    for word in words.iter().map(|word| word.trim_matches(['(', ')', '.'])).filter(|word| has_letters(word)) {
        if word.contains('@') || (word.len() >= 6 && count_digits(word) >= 3) {
            found.push(word.to_owned());
        }
    }
    // An account may be written in groups. Those of an IBAN are no account without its letters.
    if !words.iter().any(|word| has_letters(word) && count_digits(word) > 0) {
        let numbers = words.split(|word| has_letters(word)).map(|groups| groups.join(" "));
        found.extend(numbers.filter(|number| count_digits(number) >= ACCOUNT_DIGITS));
    }
    found.retain(|identifier| identifier != entry);
    found
}
