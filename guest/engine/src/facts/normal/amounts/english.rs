//! Reads amounts with English words or suffixes: `1.5k`, `$3m`, `2.5 million`, `two hundred dollars`.

use super::money::{ends_with_currency, ends_with_paying, last_word, strip_code, strip_currency};
use super::quantity::{Quantity, read_digits};
use super::{Reading, skip_space, split_word, strip_any};

const THOUSAND: u64 = 1000;
const MILLION: u64 = THOUSAND * THOUSAND;

/// Before these, `4k` or `10k` describes a thing.
const THINGS: &[&str] = &[
    "screen",
    "monitor",
    "display",
    "tv",
    "video",
    "movie",
    "resolution",
    "camera",
    "projector",
    "hdr",
    "uhd",
    "oled",
    "run",
    "race",
    "walk",
    "gold",
    "resistor",
    "ohm",
    "context",
    "token",
    "filing",
];
const CHINESE_THINGS: &[&str] = &[
    "螢幕", "屏", "電視", "电视", "顯示", "显示", "畫質", "画质", "影片", "视频", "解析", "分辨", "高清",
    "路跑",
];
/// These often follow an amount, and seldom a word that describes a thing.
const AFTER_AMOUNT: &[&str] = &[
    "to", "for", "from", "into", "in", "on", "at", "by", "via", "and", "or", "now", "today", "tomorrow",
    "please", "per", "a", "each", "every", "back", "over", "this", "next", "as",
];

fn small_number(word: &str) -> Option<u64> {
    Some(match word {
        "zero" => 0,
        "one" => 1,
        "two" => 2,
        "three" => 3,
        "four" => 4,
        "five" => 5,
        "six" => 6,
        "seven" => 7,
        "eight" => 8,
        "nine" => 9,
        "ten" => 10,
        "eleven" => 11,
        "twelve" => 12,
        "thirteen" => 13,
        "fourteen" => 14,
        "fifteen" => 15,
        "sixteen" => 16,
        "seventeen" => 17,
        "eighteen" => 18,
        "nineteen" => 19,
        "twenty" => 20,
        "thirty" => 30,
        "forty" => 40,
        "fifty" => 50,
        "sixty" => 60,
        "seventy" => 70,
        "eighty" => 80,
        "ninety" => 90,
        _ => return None,
    })
}

fn scale(word: &str) -> Option<u64> {
    Some(match word {
        "thousand" | "grand" => THOUSAND,
        "lakh" | "lakhs" => 100 * THOUSAND,
        "million" | "millions" | "mn" => MILLION,
        "crore" | "crores" => 10 * MILLION,
        "billion" | "billions" | "bn" => THOUSAND * MILLION,
        "trillion" => MILLION * MILLION,
        _ => return None,
    })
}

/// Whether an amount can start with this word, which is no digit.
pub(super) fn may_start(word: &str) -> bool {
    matches!(word, "a" | "half") || small_number(word).is_some() || strip_code(word).is_some()
}

/// The next word, after one space or hyphen, and the rest.
fn next_word(text: &str) -> (&str, &str) {
    split_word(text.strip_prefix([' ', '-']).unwrap_or(text))
}

fn read_word(text: &str, meaning: fn(&str) -> Option<u64>) -> Option<(u64, &str)> {
    let (word, rest) = next_word(text);
    Some((meaning(word)?, rest))
}

fn strip_word<'a>(text: &'a str, wanted: &str) -> Option<&'a str> {
    let (word, rest) = next_word(text);
    (word == wanted).then_some(rest)
}

/// Whether no noun follows that the number could describe.
fn is_phrase_end(rest: &str) -> bool {
    let (word, _) = next_word(rest);
    word.is_empty() || AFTER_AMOUNT.contains(&word)
}

fn read_scale(text: &str) -> Option<(u64, &str)> {
    let (word, rest) = next_word(text);
    scale(word).filter(|_| word != "grand" || is_phrase_end(rest)).map(|scale| (scale, rest))
}

/// Reads digits, or a number below a hundred in words.
fn read_number(text: &str) -> Option<(Quantity, &str)> {
    let Some((mut number, mut rest)) = read_word(text, small_number) else {
        return read_digits(skip_space(text));
    };
    if let Some((ones, after)) = read_word(rest, small_number).filter(|&(ones, _)| number >= 20 && ones < 10)
    {
        (number, rest) = (number + ones, after);
    }
    let mut value = Quantity::whole(number);
    if let Some(mut decimals) = strip_word(rest, "point") {
        let mut place = 0;
        while let Some((digit, after)) = read_word(decimals, small_number).filter(|&(digit, _)| digit < 10) {
            place += 1;
            (value, decimals, rest) = (value.with_decimal(digit, place)?, after, after);
        }
    }
    Some((value, rest))
}

/// What follows the `and` or the comma that may join two parts of a number.
fn skip_and(text: &str) -> &str {
    let text = text.strip_prefix(',').filter(|rest| read_word(rest, small_number).is_some()).unwrap_or(text);
    strip_word(text, "and").unwrap_or(text)
}

/// Whether the last part of a number is one. In `3 thousand 5 times` it is not.
fn is_tail(text: &str, rest: &str) -> bool {
    let (word, _) = next_word(text);
    strip_currency(rest).is_some() || (small_number(word).is_some() && (word != "one" || is_phrase_end(rest)))
}

/// Reads what stands before a scale: `2.5`, `two and a half`, `three hundred and five`.
fn read_group(text: &str) -> Option<(Quantity, &str)> {
    let (number, rest) = read_number(text)?;
    match rest.strip_prefix(" and a half") {
        Some(rest) => read_hundreds(number.plus(Quantity::HALF)?, rest),
        None => read_hundreds(number, rest),
    }
}

fn read_hundreds(number: Quantity, text: &str) -> Option<(Quantity, &str)> {
    let Some(rest) = strip_word(text, "hundred") else { return Some((number, text)) };
    let hundreds = number.times(100)?;
    match read_number(skip_and(rest)) {
        Some((tail, after)) if is_tail(skip_and(rest), after) && strip_word(after, "hundred").is_none() => {
            Some((hundreds.plus(tail)?, after))
        }
        _ => Some((hundreds, rest)),
    }
}

/// Reads on from a first group, through scales that get smaller.
fn read_scales(first: Quantity, text: &str) -> Option<(Quantity, &str)> {
    let Some((mut last_scale, mut rest)) = read_scale(text) else { return Some((first, text)) };
    let mut total = first.times(last_scale)?;
    while let Some((group, after)) = read_group(skip_and(rest)) {
        match read_scale(after) {
            Some((scale, after)) if scale < last_scale => {
                (total, last_scale, rest) = (total.plus(group.times(scale)?)?, scale, after);
            }
            None if group < Quantity::whole(last_scale) && is_tail(skip_and(rest), after) => {
                return Some((total.plus(group)?, after));
            }
            _ => break,
        }
    }
    Some((total, rest))
}

/// Reads the fraction after a currency, as in `ten dollars and fifty cents`.
fn read_cents(value: Quantity, text: &str) -> Option<Reading<'_>> {
    let (cents, rest) = read_number(skip_and(strip_currency(text)?))?;
    let rest = strip_word(rest, "cents").or_else(|| strip_word(rest, "cent"))?;
    Some(Reading { value: value.plus(cents.hundredth()?), rest })
}

/// Whether a number with a `k`, and no currency, is a screen's size, a race or the like.
fn describes_a_thing(before: &str, number: Quantity, rest: &str) -> bool {
    let (word, _) = next_word(rest);
    let is_screen_size = [4, 8].map(Quantity::whole).contains(&number);
    THINGS.contains(&word.strip_suffix('s').unwrap_or(word))
        || strip_any(skip_space(rest).trim_start_matches('的'), CHINESE_THINGS).is_some()
        || number == Quantity::whole(401)
        || matches!(last_word(before), "run" | "ran")
        || (is_screen_size && (!is_phrase_end(rest) || matches!(last_word(before), "in" | "at")))
}

/// Reads digits with a letter for their scale. Most letters are also units of measure, so they need a sign of money.
fn read_suffixed<'a>(before: &str, text: &'a str, has_code: bool) -> Option<Reading<'a>> {
    let (number, after) = read_digits(text)?;
    let (suffix, rest) = split_word(skip_space(after));
    let scale = match suffix {
        "k" => THOUSAND,
        // This is how `萬` is typed in a hurry.
        "w" => 10 * THOUSAND,
        "m" | "mm" | "mil" => MILLION,
        "b" => THOUSAND * MILLION,
        _ => return None,
    };
    let is_paid = ends_with_paying(before) && (next_word(rest).0.is_empty() || next_word(rest).0 == "to");
    let is_money = has_code || ends_with_currency(before) || strip_currency(rest).is_some() || is_paid;
    let is_attached = !after.starts_with(' ');
    let is_amount = if is_attached {
        is_money || (suffix == "k" && !describes_a_thing(before, number, rest))
    } else {
        is_money && is_phrase_end(rest) && !rest.starts_with(['/', '.', '-'])
    };
    let is_in_name = rest.strip_prefix(['.', '_', '@']).is_some_and(|rest| !split_word(rest).0.is_empty());
    (is_amount && !is_in_name).then(|| Reading { value: number.times(scale), rest })
}

/// Reads `a thousand` or `half a million`. They are figures of speech too, so they need a sign of money.
fn read_indefinite<'a>(before: &str, text: &'a str) -> Option<Reading<'a>> {
    let (first, after) = match strip_word(text, "half") {
        Some(rest) => (Quantity::HALF, strip_word(rest, "a").unwrap_or(rest)),
        None => (Quantity::whole(1), strip_word(text, "a")?),
    };
    let (group, rest) = read_hundreds(first, after)?;
    let (value, rest) = read_scales(group, rest).filter(|(_, rest)| rest.len() < after.len())?;
    let is_money = strip_currency(rest).is_some() || (ends_with_paying(before) && is_phrase_end(rest));
    // In `a quarter of a million`, the million is not the amount.
    Some(Reading { value: (is_money && last_word(before) != "of").then_some(value), rest })
}

/// Reads the amount that `text` starts with.
pub(super) fn read<'a>(before: &str, text: &'a str) -> Option<Reading<'a>> {
    let after_code = strip_code(text);
    let text = after_code.unwrap_or(text);
    if let Some(reading) =
        read_suffixed(before, text, after_code.is_some()).or_else(|| read_indefinite(before, text))
    {
        return Some(reading);
    }
    let (group, rest) = read_group(text)?;
    let (value, rest) = read_scales(group, rest)?;
    if let Some(reading) = read_cents(value, rest) {
        return Some(reading);
    }
    if read_digits(text).is_some_and(|(_, after)| after.len() == rest.len()) {
        // Plain digits are found as they stand, unless a currency's code touches them.
        let is_touched = !split_word(rest).0.is_empty();
        let is_amount = if is_touched { strip_currency(rest).is_some() } else { after_code.is_some() };
        return is_amount.then_some(Reading { value: Some(value), rest });
    }
    // `two fifty` may be 250 or 2.50, and `a few hundred and fifty` is not 50.
    let runs_on = read_word(rest, small_number).is_some()
        || small_number(last_word(before)).is_some()
        || matches!(last_word(before.strip_suffix("and ").unwrap_or(before)), "hundred" | "thousand")
            && value < Quantity::whole(100);
    let is_money = strip_currency(rest).is_some()
        || (ends_with_paying(before) && is_phrase_end(rest) && value != Quantity::whole(1));
    let is_large =
        value >= Quantity::whole(100) && !matches!(next_word(rest).0, "percent" | "times" | "thanks");
    Some(Reading { value: (!runs_on && (is_money || is_large)).then_some(value), rest })
}
