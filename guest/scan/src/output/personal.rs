//! Finds identity, card, account and phone numbers, and e-mail addresses.
//!
//! Ordinary data is full of long numbers, and a rule that redacts them all gets turned off. So a number
//! must stand alone and pass its checksum, if it has one. Nine bare digits also need a label to be an SSN.

use std::ops::Range;

use toolrail_messages::{Message, scans};

use super::cards::is_card;
use super::{Label, Pii, starts_a_word};
use crate::patterns::Pattern;
use crate::patterns::output::{
    CARD_LABEL, DATE, DIGIT_GROUPS, EIGHT_DIGITS, EMAIL, IBAN, PHONE, SSN_LABEL, TW_ID, US_SSN,
};

/// Enough for the longest label and the marks after it.
const LABEL_BYTES: usize = 48;

/// The rule's name, and what it finds.
pub(super) fn names(kind: Pii) -> (&'static str, fn() -> Message) {
    match kind {
        Pii::TwId => ("tw_id", scans::tw_id),
        Pii::Card => ("card", scans::card),
        Pii::UsSsn => ("us_ssn", scans::us_ssn),
        Pii::Secret => ("secret", scans::secret),
        Pii::Phone => ("phone", scans::phone),
        Pii::Email => ("email", scans::email),
        Pii::Iban => ("iban", scans::iban),
        Pii::TwBusinessId => ("tw_business_id", scans::tw_business_id),
    }
}

pub(super) fn find(kind: Pii, label: Label<'_>, text: &str) -> Vec<Range<usize>> {
    let (pattern, fewest_digits): (&Pattern, usize) = match kind {
        Pii::TwId => (&TW_ID, 8),
        Pii::Card => (&DIGIT_GROUPS, 12),
        Pii::UsSsn => (&US_SSN, 9),
        Pii::Phone => (&PHONE, 8),
        Pii::Email if text.contains('@') => (&EMAIL, 0),
        Pii::Iban => (&IBAN, 8),
        Pii::TwBusinessId => (&EIGHT_DIGITS, 8),
        Pii::Email | Pii::Secret => return Vec::new(),
    };
    if text.bytes().filter(u8::is_ascii_digit).take(fewest_digits).count() < fewest_digits {
        return Vec::new();
    }
    let accepts = |range: &Range<usize>| {
        let Some(value) = text.get(range.clone()) else { return false };
        if !stands_alone(text, range) {
            return false;
        }
        let follows =
            |words: &Pattern| follows_label(words, label, text.get(..range.start).unwrap_or_default());
        match kind {
            Pii::TwId => is_tw_id(value),
            Pii::Card => is_card(value, &|| follows(&CARD_LABEL)),
            Pii::UsSsn => is_us_ssn(value) && (value.contains([' ', '-']) || follows(&SSN_LABEL)),
            Pii::Iban => is_iban(value),
            Pii::TwBusinessId => is_tw_business_id(value),
            Pii::Phone | Pii::Email | Pii::Secret => true,
        }
    };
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

/// Whether `words` match at the end of `before`, or in the field's key if the number starts the field.
fn follows_label(words: &Pattern, label: Label<'_>, before: &str) -> bool {
    match (label, before.trim_end()) {
        (Label::Key(key), "") => words.is_match(key),
        (_, before) => {
            let start = before.floor_char_boundary(before.len().saturating_sub(LABEL_BYTES));
            words.is_match(before.get(start..).unwrap_or_default())
        }
    }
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
        let ends = (start + 12..=range.end.min(start + 42)).rev().filter(|&end| is_gap(end));
        match ends.map(|end| start..end).find(accepts) {
            Some(number) => {
                start = number.end + 1;
                found.push(number);
            }
            None => start = (start..=range.end).find(|&at| is_gap(at)).unwrap_or(range.end) + 1,
        }
    }
}

/// Whether a match is neither part of a longer word or number, nor the digits after a decimal point.
fn stands_alone(text: &str, range: &Range<usize>) -> bool {
    let (before, after) =
        (text.as_bytes().get(..range.start).unwrap_or_default(), text.as_bytes().get(range.end));
    let starts_with_digit = text.as_bytes().get(range.start).is_some_and(u8::is_ascii_digit);
    let is_fraction = starts_with_digit && matches!(before, [.., b'0'..=b'9', b'.']);
    !is_fraction && starts_a_word(text, range.start) && !after.is_some_and(u8::is_ascii_alphanumeric)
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
    // In "a 123456789" the letter is the English article.
    let is_article = text.starts_with(|first: char| first.is_ascii_lowercase()) && text.contains(' ');
    let sum: u32 =
        numbers.zip([1, 9, 8, 7, 6, 5, 4, 3, 2, 1, 1]).map(|(number, weight)| number * weight).sum();
    !is_article && sum.is_multiple_of(10)
}

/// An SSN has no checksum, but some numbers are never issued.
fn is_us_ssn(text: &str) -> bool {
    !matches!(
        digits(text).as_slice(),
        [0, 0, 0, ..] | [6, 6, 6, ..] | [9, ..] | [_, _, _, 0, 0, ..] | [.., 0, 0, 0, 0]
    )
}

/// Whether `text` has an IBAN's shape and passes its mod-97 check.
pub fn is_iban(text: &str) -> bool {
    let values: Vec<u32> = text.chars().filter_map(|character| character.to_digit(36)).collect();
    if !(15..=34).contains(&values.len()) || !matches!(values.as_slice(), [10..36, 10..36, 0..10, 0..10, ..])
    {
        return false;
    }
    // The first four characters move to the end, and a letter counts as a number of two digits.
    let mut remainder = 0;
    for &value in values.iter().skip(4).chain(values.iter().take(4)) {
        let shift = if value < 10 { 10 } else { 100 };
        remainder = (remainder * shift + value) % 97;
    }
    remainder == 1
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

#[cfg(test)]
mod tests {
    use super::*;

    fn found(kind: Pii, text: &str) -> Vec<&str> {
        find(kind, Label::None, text).into_iter().map(|range| text.get(range).unwrap()).collect()
    }

    #[test]
    fn a_number_must_pass_its_checksum() {
        for (kind, valid, invalid) in [
            (Pii::TwId, "A123456789", "A123456788"),
            (Pii::Card, "4111 1111 1111 1111", "4111 1111 1111 1112"),
            (Pii::Iban, "GB82WEST12345698765432", "GB83WEST12345698765432"),
            (Pii::TwBusinessId, "04595257", "04595258"),
        ] {
            assert_eq!(found(kind, valid), [valid]);
            assert!(found(kind, invalid).is_empty(), "{invalid}");
        }
    }

    #[test]
    fn nine_bare_digits_need_a_label() {
        assert_eq!(found(Pii::UsSsn, "SSN: 219099999"), ["219099999"]);
        assert!(found(Pii::UsSsn, "Order 219099999").is_empty());
    }

    #[test]
    fn a_card_is_found_before_its_expiry_date_but_not_in_a_fraction() {
        assert_eq!(found(Pii::Card, "4111 1111 1111 1111 12 28"), ["4111 1111 1111 1111"]);
        assert!(found(Pii::Card, "0.4111111111111111").is_empty());
    }
}
