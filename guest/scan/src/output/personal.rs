//! Identity, card, account and phone numbers. Each must pass its checksum where it has one.

use std::ops::Range;

use super::Pii;
use crate::pattern::Pattern;

// `\b` would count an underscore as a letter, so `find` checks the edges itself.
static TW_ID: Pattern = Pattern::new(r"[A-Za-z][ -]?[1289A-Da-d](?:[ -]?[0-9]){8}");
static DIGIT_GROUPS: Pattern = Pattern::new(r"[0-9]{3,}(?:[ .-][0-9]{2,})*");
static US_SSN: Pattern = Pattern::new(
    r"[0-9]{3}-[0-9]{2}-[0-9]{4}|[0-9]{3} [0-9]{2} [0-9]{4}|(?i:ssn|social[ _]?security(?:[ _]?number)?)(?: is)?[\s:#=]{0,3}[0-9]{9}",
);
static PHONE: Pattern = Pattern::new(concat!(
    r"\+[1-9][0-9]{0,2}(?:[ .-]?\(?[0-9]\)?){7,12}",
    r"|09[0-9]{2}[ -]?[0-9]{3}[ -]?[0-9]{3}",
    r"|(?:\(0[2-8][0-9]?\) ?|0[2-8][0-9]?[ -])[0-9]{3,4}[ -]?[0-9]{4}",
    r"|(?:\([2-9][0-9]{2}\) ?|[2-9][0-9]{2}[ .-])[0-9]{3}[ .-][0-9]{4}",
));
static EMAIL: Pattern = Pattern::new(r"[A-Za-z0-9][A-Za-z0-9._%+-]{0,63}@(?:[A-Za-z0-9-]+\.)+[A-Za-z]{2,}");
static IBAN: Pattern =
    Pattern::new(r"(?i)\b[A-Z]{2}[0-9]{2}(?:[ -]?[A-Z0-9]{4}){2,7}(?:[ -]?[A-Z0-9]{1,3})?");
static EIGHT_DIGITS: Pattern = Pattern::new(r"[0-9]{8}");
static DATE: Pattern = Pattern::new(r"^(?:19|20)[0-9]{2}(?:0[1-9]|1[0-2])(?:0[1-9]|[12][0-9]|3[01])$");

/// The rule's name, and what it finds.
pub(super) fn names(kind: Pii) -> (&'static str, &'static str) {
    match kind {
        Pii::TwId => ("tw_id", "a Taiwan national ID or resident number"),
        Pii::Card => ("card", "a payment card number"),
        Pii::UsSsn => ("us_ssn", "a US Social Security number"),
        Pii::Secret => ("secret", "a secret key or token"),
        Pii::Phone => ("phone", "a phone number"),
        Pii::Email => ("email", "an e-mail address"),
        Pii::Iban => ("iban", "an IBAN"),
        Pii::TwBusinessId => ("tw_business_id", "a Taiwan business number"),
    }
}

pub(super) fn find(kind: Pii, text: &str) -> Vec<Range<usize>> {
    let (pattern, fewest_digits, is_valid): (&Pattern, usize, fn(&str) -> bool) = match kind {
        Pii::TwId => (&TW_ID, 8, is_tw_id),
        Pii::Card => (&DIGIT_GROUPS, 13, is_card),
        Pii::UsSsn => (&US_SSN, 9, is_us_ssn),
        Pii::Phone => (&PHONE, 8, |_| true),
        Pii::Email if text.contains('@') => (&EMAIL, 0, |_| true),
        Pii::Iban => (&IBAN, 8, is_iban),
        Pii::TwBusinessId => (&EIGHT_DIGITS, 8, is_tw_business_id),
        Pii::Email | Pii::Secret => return Vec::new(),
    };
    if text.bytes().filter(u8::is_ascii_digit).take(fewest_digits).count() < fewest_digits {
        return Vec::new();
    }
    let accepts =
        |range: &Range<usize>| stands_alone(text, range) && text.get(range.clone()).is_some_and(is_valid);
    let mut found = Vec::new();
    let mut from = 0;
    while let Some(range) = pattern.find_at(text, from) {
        from = range.end;
        match kind {
            Pii::Card | Pii::Iban => find_among_groups(text, range, &accepts, &mut found),
            _ if accepts(&range) => found.push(range),
            Pii::Email => {}
            // A refused match may overlap a real one, as `d A12345678` does in "id A123456789".
            _ => from = range.start + 1,
        }
    }
    found
}

/// A number written in groups may run on into an expiry date or a word, so each run of groups is tried.
fn find_among_groups(
    text: &str,
    range: Range<usize>,
    accepts: &dyn Fn(&Range<usize>) -> bool,
    found: &mut Vec<Range<usize>>,
) {
    let bytes = text.as_bytes();
    let is_gap = |at: usize| at == range.end || bytes.get(at).is_some_and(|byte| b" .-".contains(byte));
    let mut start = range.start;
    while start < range.end {
        let ends = (start + 13..=range.end.min(start + 42)).rev().filter(|&end| is_gap(end));
        match ends.map(|end| start..end).find(accepts) {
            Some(number) => {
                start = number.end + 1;
                found.push(number);
            }
            None => start = (start..=range.end).find(|&at| is_gap(at)).unwrap_or(range.end) + 1,
        }
    }
}

/// Not part of a longer word or number, nor the digits after a decimal point.
fn stands_alone(text: &str, range: &Range<usize>) -> bool {
    let (before, after) =
        (text.as_bytes().get(..range.start).unwrap_or_default(), text.as_bytes().get(range.end));
    let starts_with_digit = text.as_bytes().get(range.start).is_some_and(u8::is_ascii_digit);
    let is_fraction = starts_with_digit && matches!(before, [.., b'0'..=b'9', b'.']);
    !is_fraction && !before.last().into_iter().chain(after).any(u8::is_ascii_alphanumeric)
}

fn digits(text: &str) -> Vec<u32> {
    text.chars().filter_map(|character| character.to_digit(10)).collect()
}

/// National IDs and new resident numbers have one letter. Old resident numbers have two.
fn is_tw_id(text: &str) -> bool {
    let code = |letter: char| {
        "ABCDEFGHJKLMNPQRSTUVXYWZIO".find(letter.to_ascii_uppercase()).map(|at| at as u32 + 10)
    };
    let mut letters = text.chars().filter_map(code);
    let region = letters.next().unwrap_or_default();
    let numbers =
        [region / 10, region % 10].into_iter().chain(letters.map(|code| code % 10)).chain(digits(text));
    // "a 123456789" is English.
    let is_article = text.starts_with(|first: char| first.is_ascii_lowercase()) && text.contains(' ');
    !is_article
        && numbers.zip([1, 9, 8, 7, 6, 5, 4, 3, 2, 1, 1]).map(|(number, weight)| number * weight).sum::<u32>()
            % 10
            == 0
}

fn is_card(text: &str) -> bool {
    let number = digits(text);
    let has_issuer = match (number.as_slice(), number.len()) {
        ([4, ..], 13 | 16 | 19) | ([5, 1..=5, ..] | [2, 2..=7, ..], 16) | ([3, 4 | 7, ..], 15) => true,
        ([3, 5, ..] | [6, 0, 1, 1, ..] | [6, 2 | 4 | 5, ..], length) => (16..=19).contains(&length),
        ([3, 0 | 6 | 8, ..], length) => length == 14,
        _ => false,
    };
    let groups: Vec<usize> = text.split([' ', '.', '-']).map(str::len).collect();
    let is_grouped_like_a_card = matches!(
        groups.as_slice(),
        [_] | [4, 4, 4, 4] | [4, 4, 4, 4, 3] | [4, 6, 4 | 5] | [4, 4, 4, 1..=3] | [8, 8]
    );
    let luhn = number
        .iter()
        .rev()
        .zip([1, 2].into_iter().cycle())
        .map(|(digit, weight)| digit * weight / 10 + digit * weight % 10);
    has_issuer && is_grouped_like_a_card && luhn.sum::<u32>() % 10 == 0
}

fn is_us_ssn(text: &str) -> bool {
    !matches!(
        digits(text).as_slice(),
        [0, 0, 0, ..] | [6, 6, 6, ..] | [9, ..] | [_, _, _, 0, 0, ..] | [.., 0, 0, 0, 0]
    )
}

pub fn is_iban(text: &str) -> bool {
    let values: Vec<u32> = text.chars().filter_map(|character| character.to_digit(36)).collect();
    let rotated = values.iter().skip(4).chain(values.iter().take(4));
    (15..=34).contains(&values.len())
        && matches!(values.as_slice(), [10..36, 10..36, 0..10, 0..10, ..])
        && rotated.fold(0, |rest, &value| (rest * if value < 10 { 10 } else { 100 } + value) % 97) == 1
}

/// Since 2023 the weighted sum divides by five. A seventh digit of 7 may count as 0 or 1.
fn is_tw_business_id(text: &str) -> bool {
    let number = digits(text);
    let sum: u32 = number
        .iter()
        .zip([1, 2, 1, 2, 1, 2, 4, 1])
        .map(|(digit, weight)| digit * weight / 10 + digit * weight % 10)
        .sum();
    sum > 0
        && (sum.is_multiple_of(5) || (number.get(6) == Some(&7) && (sum + 1).is_multiple_of(5)))
        && !DATE.is_match(text)
}
