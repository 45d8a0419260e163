//! Recognises payment card numbers.
//!
//! One number in ten passes the Luhn sum, so the sum alone would turn ids and timestamps into cards.
//! A bare number must also be in a network's own range. Any other needs a label, or a card's grouping.

use std::ops::RangeInclusive;

/// The first four digits, and the lengths that are issued with them.
const NETWORKS: &[(RangeInclusive<u32>, &[usize])] = &[
    (2200..=2205, &[16, 19]),         // Mir, BORICA
    (2221..=2720, &[16]),             // Mastercard
    (3000..=3059, &[14, 16]),         // Diners Club
    (3095..=3095, &[14, 16]),         // Diners Club
    (3400..=3499, &[15]),             // American Express
    (3500..=3599, &[16, 17, 18, 19]), // JCB, RuPay
    (3600..=3699, &[14, 16]),         // Diners Club
    (3700..=3799, &[15]),             // American Express
    (3800..=3999, &[14, 16]),         // Diners Club
    (3841..=3841, &[19]),             // Hipercard
    (4000..=4999, &[13, 16, 19]),     // Visa, Elo
    (5018..=5020, MAESTRO),           // Maestro, Dankort
    (5038..=5038, MAESTRO),           // Maestro
    (5041..=5041, &[16]),             // Elo
    (5060..=5099, &[16, 18, 19]),     // Verve, Elo, RuPay
    (5100..=5599, &[16]),             // Mastercard
    (5893..=5893, MAESTRO),           // Maestro
    (6011..=6011, &[16, 17, 18, 19]), // Discover
    (6060..=6089, &[16]),             // RuPay, Hipercard
    (6200..=6299, &[16, 17, 18, 19]), // UnionPay
    (6304..=6304, MAESTRO),           // Maestro
    (6360..=6399, &[16]),             // Elo, InstaPayment
    (6400..=6599, &[16, 17, 18, 19]), // Discover, RuPay, Elo, Troy, Verve
    (6759..=6759, MAESTRO),           // Maestro
    (6761..=6763, MAESTRO),           // Maestro
    (6767..=6767, MAESTRO),           // Maestro
    (8100..=8201, &[16]),             // UnionPay, RuPay
    (8600..=8600, &[16]),             // Uzcard
    (9704..=9704, &[16, 19]),         // Napas
    (9792..=9792, &[16]),             // Troy
    (9860..=9860, &[16]),             // Humo
];
const MAESTRO: &[usize] = &[12, 13, 14, 15, 16, 17, 18, 19];

/// `is_labelled` says whether a word such as "card" comes just before. It is asked only if need be.
pub(super) fn is_card(text: &str, is_labelled: &dyn Fn() -> bool) -> bool {
    let number: Vec<u32> = text.chars().filter_map(|character| character.to_digit(10)).collect();
    if !(12..=19).contains(&number.len()) || !passes_luhn(&number) {
        return false;
    }
    let groups: Vec<usize> = text.split([' ', '.', '-']).map(str::len).collect();
    let is_grouped_like_a_card = matches!(
        groups.as_slice(),
        [_] | [4, 4, 4]
            | [4, 4, 4, 1..=4]
            | [4, 4, 4, 4, 1..=3]
            | [4, 6, 4 | 5]
            | [4, 4, 5]
            | [4, 5, 6]
            | [8, 8]
            | [6, 13]
    );
    if !is_grouped_like_a_card {
        return false;
    }
    let mut start = 0;
    for digit in number.iter().take(4) {
        start = start * 10 + digit;
    }
    if NETWORKS.iter().any(|(starts, lengths)| starts.contains(&start) && lengths.contains(&number.len())) {
        return true;
    }
    match start {
        // Banks issue Maestro and local cards all over these ranges.
        5000..=6999 => groups.starts_with(&[4, 4, 4, 4]) || is_labelled(),
        // Airlines' cards start as timestamps do, but no timestamp has fifteen digits.
        1000..=1999 => number.len() == 15 && is_labelled(),
        2100..=9999 => number.len() >= 14 && is_labelled(),
        _ => false,
    }
}

fn passes_luhn(number: &[u32]) -> bool {
    let weighted = number.iter().rev().zip([1, 2].into_iter().cycle()).map(|(digit, weight)| digit * weight);
    weighted.map(|product| product / 10 + product % 10).sum::<u32>() % 10 == 0
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A number with this start and length that passes the Luhn sum.
    fn number(start: &str, length: usize) -> String {
        let body: String = start.chars().chain("3141592653589793238".chars()).take(length - 1).collect();
        let digits = |text: &str| text.chars().filter_map(|it| it.to_digit(10)).collect::<Vec<_>>();
        (0..10).map(|last| format!("{body}{last}")).find(|text| passes_luhn(&digits(text))).unwrap()
    }

    #[test]
    fn each_network_is_known_without_a_label() {
        for (network, start, length) in [
            ("Maestro", "6759", 16),
            ("Maestro", "5018", 12),
            ("Maestro", "6304", 19),
            ("RuPay", "6070", 16),
            ("RuPay", "5085", 16),
            ("RuPay", "8172", 16),
            ("Mir", "2202", 16),
            ("UnionPay", "6212", 19),
            ("JCB", "3530", 16),
            ("Diners Club", "3852", 14),
            ("Elo", "6362", 16),
            ("Troy", "9792", 16),
            ("Verve", "5061", 19),
        ] {
            assert!(is_card(&number(start, length), &|| false), "{network} {start}");
        }
    }

    #[test]
    fn a_timestamp_is_no_card_even_after_the_word() {
        for (start, length) in [("1735", 13), ("1735", 16), ("1735", 19), ("20250131", 14), ("20250131", 17)]
        {
            assert!(!is_card(&number(start, length), &|| true), "{start} {length}");
        }
    }

    #[test]
    fn a_number_outside_the_networks_needs_a_label() {
        for (start, length) in [("5712", 16), ("6912", 18), ("7001", 16), ("8612", 15)] {
            assert!(!is_card(&number(start, length), &|| false), "{start}");
            assert!(is_card(&number(start, length), &|| true), "{start}");
        }
    }
}
