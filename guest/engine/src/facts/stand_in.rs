//! The word that the model sees in the place of a masked value, such as `MASKED_CARD_7KDFX`.
//!
//! It depends on the value alone, so it is the same in every turn and on every replica, with no state. It needs no
//! quoting in JSON, a shell or a URL. Its tag is a digit and consonants, which no name in real code ends with.
//!
//! An ID number has so few digits that whoever has a whole digest of one can try them all. So with no salt the tag
//! has only 20 bits, and hundreds of numbers share it.

use std::ops::Range;

use sha2::{Digest, Sha256};
use toolrail_scan::output::Pii;

const PREFIX: &str = "MASKED_";
const DIGITS: &[u8; 8] = b"23456789";
const LETTERS: &[u8; 20] = b"BCDFGHJKLMNPQRSTVWXZ";
const SHORT_LETTERS: usize = 4;
const LONG_LETTERS: usize = 9;

/// The long form of a value's stand-in.
pub(super) fn of(kind: Pii, value: &str, salt: &str) -> String {
    let digest = Sha256::digest(serde_json::json!(["toolrail mask", salt, value]).to_string());
    let mut tag = String::new();
    for (position, pair) in digest.as_chunks::<2>().0.iter().take(1 + LONG_LETTERS).enumerate() {
        let alphabet: &[u8] = if position == 0 { DIGITS } else { LETTERS };
        let chosen = alphabet.get(usize::from(u16::from_be_bytes(*pair)) % alphabet.len());
        tag.extend(chosen.copied().map(char::from));
    }
    format!("{PREFIX}{}_{tag}", kind.rule().to_ascii_uppercase())
}

/// The short form of a stand-in in either form.
pub(super) fn short(stand_in: &str) -> &str {
    let tag = stand_in.rfind('_').map_or(0, |at| at + 1);
    stand_in.get(..tag + 1 + SHORT_LETTERS).unwrap_or(stand_in)
}

/// Each stand-in of a text, in capitals. Letters that follow a short one may make it look long.
pub(crate) fn find(text: &str) -> Vec<(Range<usize>, String)> {
    if !text.contains('_') {
        return Vec::new();
    }
    // A model may change the case, as it would of an e-mail address.
    let text = text.to_ascii_uppercase();
    let at = |(start, _): (usize, &str)| {
        let rest = text.get(start + PREFIX.len()..)?;
        let after_kind = |kind: &Pii| rest.strip_prefix(&kind.rule().to_ascii_uppercase())?.strip_prefix('_');
        let tag = Pii::ALL.iter().find_map(after_kind)?;
        let (digit, rest) = tag.as_bytes().split_first()?;
        let letters =
            match rest.iter().take(LONG_LETTERS).take_while(|letter| LETTERS.contains(letter)).count() {
                LONG_LETTERS => LONG_LETTERS,
                SHORT_LETTERS.. => SHORT_LETTERS,
                _ => return None,
            };
        let range = start..text.len() - tag.len() + 1 + letters;
        DIGITS.contains(digit).then_some((range.clone(), text.get(range)?.to_owned()))
    };
    text.match_indices(PREFIX).filter_map(at).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_forms_are_found_and_a_name_in_code_is_not() {
        let long = of(Pii::TwId, "A123456789", "");
        let text = format!("a{}, {long} masked_card_number MASKED_CARD_4DIGITS", short(&long).to_lowercase());
        let found: Vec<_> = find(&text).into_iter().map(|(_, stand_in)| stand_in).collect();
        assert_eq!(found, [short(&long), &long]);
    }

    #[test]
    fn many_numbers_share_a_short_form_and_a_salt_changes_it() {
        let forms: std::collections::BTreeSet<_> =
            (0..10_000).map(|number| short(&of(Pii::Card, &number.to_string(), "")).to_owned()).collect();
        assert!((9_900..10_000).contains(&forms.len()));
        assert_ne!(of(Pii::Card, "1", ""), of(Pii::Card, "1", "salt"));
    }
}
