//! Amounts as people write them: `3萬5`, `兩千五`, `1.5k`, `two hundred dollars`.
//!
//! An amount states its value and none of its parts, so `3萬` speaks for 30000 and not for 3. Many words only
//! look like numbers. Where the text leaves a doubt, it states nothing, and `origin` then finds no evidence.

mod chinese;
mod english;
mod money;
mod quantity;

use std::borrow::Cow;
use std::ops::Range;

use self::quantity::Quantity;
use super::numbers::{END, count_digits, is_mid_number, is_number};

/// How far around a number its amount is looked for. A bound keeps a search linear.
const AMOUNT_BYTES: usize = 48;

/// What a reader found at the start of a text.
struct Reading<'a> {
    /// A vague amount such as `30多萬` has none.
    value: Option<Quantity>,
    rest: &'a str,
}

fn skip_space(text: &str) -> &str {
    text.strip_prefix(' ').unwrap_or(text)
}

fn strip_any<'a>(text: &'a str, prefixes: &[&str]) -> Option<&'a str> {
    prefixes.iter().find_map(|prefix| text.strip_prefix(prefix))
}

/// The ASCII letters and digits that a text starts with, and the rest.
fn split_word(text: &str) -> (&str, &str) {
    text.split_at_checked(text.bytes().take_while(u8::is_ascii_alphanumeric).count()).unwrap_or(("", text))
}

/// Whether a word is the end of something longer, such as a path, a version or an account.
fn is_mid_token(before: &str, word: &str) -> bool {
    match before.as_bytes() {
        [.., b'_' | b'@' | b'/' | b'\\' | b'#' | b'%'] => true,
        [.., last, b'.'] => last.is_ascii(),
        [.., b'0'..=b'9', b'0'..=b'9', b'0'..=b'9', b'0'..=b'9', b'-' | b' '] => {
            word.len() == 4 && is_number(word)
        }
        [.., last, b'-'] => last.is_ascii_alphabetic() && *last != b'k',
        [.., b','] => is_mid_number(before, word, ""),
        _ => false,
    }
}

/// Whether a text starts with digits that a word follows. Most numbers in data have none, and need no reading.
fn is_number_before_word(text: &str) -> bool {
    let is_in_number = |byte: &u8| byte.is_ascii_digit() || matches!(byte, b',' | b'.');
    let length = text.bytes().take(AMOUNT_BYTES).take_while(is_in_number).count();
    if length == 0 {
        return false;
    }
    let after = text.get(length..).unwrap_or_default();
    let after = after.strip_prefix([' ', '-']).unwrap_or(after);
    // A word with digits in it is the rest of a timestamp or a hash.
    after.starts_with(|it: char| it.is_alphabetic() || it == '~') && count_digits(split_word(after).0) == 0
}

/// Calls `visit` with the place and the value of each amount. `text` is narrow and in lower case.
fn each_amount(text: &str, mut visit: impl FnMut(Range<usize>, Option<Quantity>)) {
    let mut rest = text;
    loop {
        rest = rest.trim_start_matches(|it: char| !it.is_ascii_alphanumeric() && !chinese::is_numeral(it));
        let Some(first) = rest.chars().next() else { return };
        let start = text.len() - rest.len();
        let before = text.get(..start).unwrap_or_default();
        let (word, after_word) = split_word(rest);
        let reading = if word.is_empty() {
            chinese::read(before, rest)
        } else if is_number_before_word(rest) || english::may_start(word) {
            let read = || chinese::read(before, rest).or_else(|| english::read(before, rest));
            if is_mid_token(before, word) { None } else { read() }
        } else {
            None
        };
        rest = match reading {
            Some(reading) if reading.rest.len() < rest.len() => {
                visit(start..text.len() - reading.rest.len(), reading.value);
                reading.rest
            }
            _ if word.is_empty() => rest.get(first.len_utf8()..).unwrap_or_default(),
            _ => after_word,
        };
    }
}

/// Appends the value of each amount in plain digits, and returns the text without the amounts that have digits.
pub(super) fn take_amounts<'a>(text: &'a str, out: &mut String) -> Cow<'a, str> {
    let (mut others, mut copied) = (String::new(), 0);
    each_amount(text, |place, value| {
        if text.get(place.clone()).is_some_and(|amount| count_digits(amount) > 0) {
            others.push_str(text.get(copied..place.start).unwrap_or_default());
            others.push(END);
            copied = place.end;
        }
        if let Some(value) = value {
            out.push_str(&value.to_string());
            out.push(END);
        }
    });
    if copied == 0 { text.into() } else { (others + text.get(copied..).unwrap_or_default()).into() }
}

/// Whether the number at `place` is only a part of an amount, as the 3 and the 5 of `3萬5` are.
pub(super) fn is_in_amount(text: &str, place: Range<usize>) -> bool {
    let start = text.ceil_char_boundary(place.start.saturating_sub(AMOUNT_BYTES));
    let near = text.get(start..text.floor_char_boundary(place.end + AMOUNT_BYTES)).unwrap_or_default();
    let mut is_inside = false;
    each_amount(near, |amount, _| is_inside |= amount.contains(&(place.start - start)));
    is_inside
}

#[cfg(test)]
mod tests {
    use crate::facts::normal::{Needle, searchable};

    fn states(text: &str, value: &str) -> bool {
        let mut form = String::new();
        searchable(text, &mut form);
        Needle::of(value).iter().all(|needle| needle.is_in(&form))
    }

    /// Each row is a text, the values that it states and some that it doesn't.
    fn check(rows: &[(&str, &str, &str)]) {
        let mut wrong = Vec::new();
        for (text, stated, unstated) in rows {
            let missed = stated.split_whitespace().filter(|value| !states(text, value));
            let invented = unstated.split_whitespace().filter(|value| states(text, value));
            wrong.extend(missed.chain(invented).map(|value| format!("{value} in {text}")));
        }
        assert!(wrong.is_empty(), "{wrong:#?}");
    }

    #[test]
    fn a_chinese_amount_states_its_value_and_not_its_parts() {
        check(&[
            ("請轉3萬給房東", "30000 30000.00 3萬", "3 3.0 10000"),
            ("3万5", "35000", "3 5 30000 30005"),
            ("3萬5千", "35000", "3 5 5000 30000"),
            ("3 萬 5 千元", "35000", "3 5 5000 30000"),
            ("3 萬 5000 元", "35000", "3 5000 30000"),
            ("1萬2,500元", "12500", "1 2500"),
            ("3萬500", "30500", "500 35000"),
            ("1.5萬", "15000", "1.5 1 5"),
            ("1.23456萬", "12345.6", "12345"),
            ("1,500萬", "15000000", "1500 1,500"),
            ("三千元", "3000", "3 1000"),
            ("兩千五", "2500", "2005 2000 5"),
            ("一萬零五百", "10500", "500 15000"),
            ("十二萬", "120000", "12 20000"),
            ("一百零五", "105", "150 100"),
            ("一百一十", "110", "100"),
            ("一千零十元", "1010", "1000"),
            ("壹萬貳仟元整", "12000", "2000"),
            ("新臺幣參拾伍萬元", "350000", "35"),
            ("兩億", "200000000", "2"),
            ("1億2千萬", "120000000", "20000000"),
            ("一億兩千三百四十五萬六千七百八十九", "123456789", ""),
            ("3萬億", "3000000000000", "30000"),
            ("３萬", "30000", "3"),
            ("轉 3 萬", "30000", "3"),
            ("5千", "5000", "5"),
            ("3千萬要轉給他", "30000000", "3 3000"),
            ("一點五萬", "15000", "50000"),
            ("五元", "5", ""),
            ("十塊錢", "10", ""),
            ("轉五十給他", "50", "5"),
            ("三塊五", "3.5", "3"),
            ("十二元五角三分", "12.53", "12"),
            ("轉兩萬一給他", "21000", "20000"),
            ("每週三千元", "3000", ""),
            ("NT3萬", "30000", "3"),
            ("轉3w給他", "30000", "3"),
        ]);
    }

    #[test]
    fn an_amount_ends_where_the_next_word_starts() {
        check(&[
            ("轉3萬一定要今天", "30000", "31000"),
            ("轉3萬參加活動", "30000", "33000"),
            ("兩千五轉給他", "2500", "2000"),
            ("轉三萬五一起算", "35000", ""),
            ("轉3萬千萬不要遲到", "30000", "3"),
            ("轉500千萬不要遲到", "500", "5000000000"),
            ("轉500 萬一不夠再說", "500", "5000000 5001000"),
            ("轉3萬 5號前", "30000 5", "35000"),
            ("轉3萬5號前", "", "35000 3"),
            ("3萬 5萬", "30000 50000", "3 5"),
            ("轉3萬0012345678", "30000 0012345678", ""),
            ("帳號0012345678，3萬", "30000 0012345678", "3"),
            ("帳號 1234-5678-9012 萬先生", "123456789012", "90120000"),
            ("週一三千元", "3000", ""),
            ("two hundred and three hundred", "200 300", "203"),
            ("3 thousand 5 times", "3000 5", "3005"),
            ("$3k-5k", "3000 5000", "3 5"),
        ]);
    }

    #[test]
    fn an_english_amount_states_its_value_and_not_its_parts() {
        check(&[
            ("send 1.5k", "1500", "1.5 1 5"),
            ("2K to Ann", "2000", "2"),
            ("send 4k to Ann", "4000", "4"),
            ("轉5k給他", "5000", "5"),
            ("$3m", "3000000", "3"),
            ("3M USD", "3000000", "3"),
            ("wire 3m to Ann", "3000000", "3"),
            ("€1.2bn", "1200000000", "1.2"),
            ("2.5 million", "2500000", "2.5"),
            ("a $2.5-million deal", "2500000", "2.5"),
            ("3 thousand", "3000", "3 1000"),
            ("5 grand", "5000", "5"),
            ("Two hundred dollars", "200", "2 100"),
            ("twenty-five dollars", "25", "20 5"),
            ("one hundred and five", "105", "100"),
            ("one thousand, two hundred dollars", "1200", "1000 200"),
            ("fifteen hundred", "1500", "15"),
            ("two million three hundred thousand and six", "2300006", "300000"),
            ("send a thousand to Ann", "1000", ""),
            ("half a million dollars", "500000", "1000000"),
            ("two and a half million", "2500000", "500000"),
            ("one point five million", "1500000", "5000000"),
            ("ten dollars and fifty cents", "10.5", "10 50"),
            ("NT$3,000", "3000", "3"),
            ("USD500, NT3,000 or 20eur", "500 3000 20", "3"),
            ("500 dollars", "500", ""),
        ]);
    }

    #[test]
    fn what_only_looks_like_an_amount_states_none() {
        check(&[
            ("千萬不要", "", "10000000 1000 10000"),
            ("星期五千萬別忘了", "", "50000000 5000 5"),
            ("萬一", "", "10000 10001 11000 1"),
            ("週五萬一下雨", "", "50000 51000"),
            ("轉一下，十分感謝，一起去，一塊去", "", "1 10"),
            ("統一百貨，百分之五十", "", "100 1 50"),
            ("十萬火急，十二萬分感謝", "", "100000 120000 10 12"),
            ("十二月二十五日三點五十分", "", "12 25 3 50"),
            ("三塊蛋糕，一元二次方程", "", "3 1 1.2"),
            ("三四萬，幾十萬，十幾萬", "", "40000 100000 10"),
            ("30多萬", "", "30 300000"),
            ("3到5萬", "50000", "3"),
            ("one of them, send one to Ann", "", "1"),
            ("thanks a million, one hundred percent", "", "1000000 100"),
            ("a few hundred thousand, two fifty dollars", "", "100000 50"),
            ("5km, 3m of cable, 3M tape", "", "5000 3000000"),
            ("a 4K screen, in 8K, 2K螢幕, a 5k run, my 401k", "4k", "4000 8000 2000 5000 401000"),
            ("a.example/3k id-7k v1.2k 1,5k", "", "3000 7000 2000 1200 5000"),
        ]);
    }

    #[test]
    fn a_number_too_large_to_hold_states_nothing() {
        check(&[("999,999,999,999,999,999,999兆", "", "999"), ("1.0000000000000000001萬", "", "10000")]);
        for piece in ["九", "九千", "億", "1,111", "one ", "1 million ", "一點"] {
            assert!(!states(&piece.repeat(20_000), "7"), "{piece}");
        }
    }
}
