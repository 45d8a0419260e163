//! Reads amounts with Chinese numerals or units: `3萬5`, `一萬零五百`, `壹萬貳仟元整`.

use super::money::{ends_with_currency, ends_with_paying, strip_code, strip_currency};
use super::quantity::{Quantity, read_digits};
use super::{Reading, skip_space, strip_any};

/// A unit from this one up multiplies all the smaller terms before it.
const MYRIAD: u64 = 10_000;

/// Words and names that start with a unit.
const UNIT_WORDS: &[&str] = &[
    "百貨",
    "百货",
    "百分之",
    "百分比",
    "百分百",
    "百分點",
    "百分点",
    "百度",
    "百科",
    "百合",
    "百姓",
    "千葉",
    "千叶",
    "千金",
    "千里",
    "千禧",
    "萬里",
    "万里",
    "萬華",
    "萬芳",
    "萬豪",
    "万豪",
    "万达",
    "万科",
    "萬聖",
    "万圣",
    "萬能",
    "万能",
    "萬事",
    "万事",
    "萬歲",
    "万岁",
    "萬火急",
    "万火急",
    "萬八千里",
    "万八千里",
    "萬分感",
    "万分感",
    "萬分的",
    "万分的",
    "萬分之",
    "万分之",
    "十字",
    "十足",
];
/// After these, `千萬` means "by all means".
const URGINGS: &[&str] = &["不", "別", "别", "要", "記", "记", "小心", "注意", "拜託", "得"];
/// After these, `萬一` means "in case".
const MISHAPS: &str = "不沒没有他她你我失出遇被錢钱";
/// A number before one of these is a date, a time or a rank.
const CALENDAR: &str = "年月日號号點点時时分秒歲岁樓楼週周天";
/// A digit before one of these may count it, and so be no part of the amount before.
const COUNTERS: &str = "個个位人次期張张份件筆笔成折";
/// These often follow an amount, and make no word with a digit.
const AFTER_AMOUNT: &str = "給给到至的整吧嗎吗喔哦啊了就左和跟";

fn digit(character: char) -> Option<u64> {
    Some(match character {
        '零' | '〇' => 0,
        '一' | '壹' => 1,
        '二' | '兩' | '两' | '貳' | '贰' => 2,
        '三' | '參' | '叁' | '叄' => 3,
        '四' | '肆' => 4,
        '五' | '伍' => 5,
        '六' | '陸' | '陆' => 6,
        '七' | '柒' => 7,
        '八' | '捌' => 8,
        '九' | '玖' => 9,
        _ => return None,
    })
}

fn unit(character: char) -> Option<u64> {
    Some(match character {
        '十' | '拾' => 10,
        '百' | '佰' => 100,
        '千' | '仟' => 1000,
        '萬' | '万' => MYRIAD,
        '億' | '亿' => MYRIAD * MYRIAD,
        '兆' => MYRIAD * MYRIAD * MYRIAD,
        _ => return None,
    })
}

pub(super) fn is_numeral(character: char) -> bool {
    !character.is_ascii() && (digit(character).is_some() || unit(character).is_some())
}

fn read_char(text: &str, meaning: fn(char) -> Option<u64>) -> Option<(u64, &str)> {
    let mut characters = text.chars();
    Some((meaning(characters.next()?)?, characters.as_str()))
}

fn starts_with_one_of(text: &str, characters: &str) -> bool {
    text.starts_with(|character| characters.contains(character))
}

/// Whether no Chinese word goes on from here that the numeral before could be a part of.
fn is_word_end(rest: &str) -> bool {
    !rest.starts_with(|it: char| it.is_alphabetic() && !it.is_ascii())
        || starts_with_one_of(rest, AFTER_AMOUNT)
}

fn is_urging(text: &str) -> bool {
    strip_any(text, &["千萬", "千万"]).is_some_and(|rest| strip_any(rest, URGINGS).is_some())
}

fn read_unit(text: &str) -> Option<(u64, &str)> {
    let found = read_char(text, unit)?;
    let is_in_case = strip_any(text, &["萬一", "万一"]).is_some_and(|rest| starts_with_one_of(rest, MISHAPS));
    (!is_in_case && strip_any(text, UNIT_WORDS).is_none()).then_some(found)
}

/// Whether the text starts with a word such as `一起` or `參加`, or with a surname.
fn starts_a_word(text: &str) -> bool {
    text.strip_prefix(['一', '參', '肆', '伍', '陸', '陆']).is_some_and(|rest| {
        !is_word_end(rest) && !rest.starts_with(is_numeral) && strip_currency(rest).is_none()
    })
}

/// Reads what stands before a unit: `1.5`, `三`, `一點五`, or nothing before `十`.
fn read_coefficient(text: &str) -> Option<(Quantity, &str)> {
    if text.starts_with(['十', '拾']) {
        return read_unit(text).map(|_| (Quantity::whole(1), text));
    }
    let Some((whole, rest)) = read_char(text, digit) else { return read_digits(text) };
    let whole = Quantity::whole(whole);
    Some(read_fraction(whole, rest).unwrap_or((whole, rest)))
}

/// `點` also tells the time, so it is a point only before a large unit or a currency.
fn read_fraction(mut value: Quantity, text: &str) -> Option<(Quantity, &str)> {
    let (mut rest, mut place) = (text.strip_prefix(['點', '点'])?, 0);
    while let Some((decimal, after)) = read_char(rest, digit) {
        place += 1;
        (value, rest) = (value.with_decimal(decimal, place)?, after);
    }
    let is_amount = read_unit(rest).is_some_and(|(unit, _)| unit >= MYRIAD) || strip_currency(rest).is_some();
    (place > 0 && is_amount).then_some((value, rest))
}

/// The terms that have been read.
#[derive(Clone, Copy, Default)]
struct Sum {
    /// The terms up to the last large unit, and those after it.
    closed: Quantity,
    open: Quantity,
    last_unit: Option<u64>,
    last_large_unit: Option<u64>,
}

impl Sum {
    /// Gives `None` if the units are out of order.
    fn with_term(mut self, coefficient: Quantity, unit: u64) -> Option<Self> {
        if unit < MYRIAD {
            if self.last_unit.is_some_and(|last| last <= unit) {
                return None;
            }
            self.open = self.open.plus(coefficient.times(unit)?)?;
        } else {
            let group = std::mem::take(&mut self.open).plus(coefficient)?;
            self.closed = match self.last_large_unit {
                Some(last) if last > unit => self.closed.plus(group.times(unit)?)?,
                // This is `萬億`.
                Some(last) if last < unit && group == Quantity::default() => self.closed.times(unit)?,
                Some(_) => return None,
                None => group.times(unit)?,
            };
            self.last_large_unit = Some(unit);
        }
        self.last_unit = Some(unit);
        Some(self)
    }

    fn total(self) -> Option<Quantity> {
        self.closed.plus(self.open)
    }

    /// Reads one more coefficient with its units, as in `五百` or `3千萬`.
    fn read_term(self, text: &str) -> Option<(Self, &str)> {
        let start = skip_space(text);
        let after_zero = start.strip_prefix(['零', '〇']).filter(|_| self.last_unit.is_some());
        let (coefficient, after) = read_coefficient(after_zero.unwrap_or(start))?;
        let at_unit = skip_space(after);
        // Only one digit can count `千萬`, so after any other number it is the adverb.
        if is_urging(at_unit) && (coefficient >= Quantity::whole(10) || at_unit.len() < after.len()) {
            return None;
        }
        let (unit, mut rest) = read_unit(at_unit)?;
        // `3千 5萬` is two amounts, and `一百五萬` has no one meaning.
        let skips_a_place = matches!(self.last_unit, Some(100 | 1000)) && after_zero.is_none();
        if unit >= MYRIAD && skips_a_place && coefficient < Quantity::whole(10) {
            return None;
        }
        let mut sum = self.with_term(coefficient, unit)?;
        while let Some((unit, after)) = read_unit(rest).filter(|&(unit, _)| unit >= MYRIAD) {
            let Some(larger) = sum.with_term(Quantity::default(), unit) else { break };
            (sum, rest) = (larger, after);
        }
        Some((sum, rest))
    }

    /// Reads the last digits, which have no unit. A lone one takes the next place down, so `兩千五` is 2500.
    fn read_tail(self, text: &str) -> Option<Reading<'_>> {
        let last_unit = self.last_unit?;
        let start = skip_space(text);
        let after_zero = start.strip_prefix(['零', '〇', '0']);
        let digits = after_zero.unwrap_or(start);
        let is_exact = after_zero.is_some() || last_unit == 10;
        let (tail, rest) = read_coefficient(digits)?;
        let is_apart = start.len() < text.len() && strip_currency(rest).is_none();
        if is_apart || tail >= Quantity::whole(last_unit) || (!is_exact && starts_a_word(digits)) {
            return None;
        }
        // `5k` or `5/1` after an amount is something else.
        if rest.starts_with(|it: char| it.is_ascii_alphabetic() || "/-%".contains(it))
            && strip_currency(rest).is_none()
        {
            return None;
        }
        let value = if is_exact || tail >= Quantity::whole(10) {
            Some(tail)
        } else if starts_with_one_of(rest, CALENDAR) || starts_with_one_of(rest, COUNTERS) {
            None
        } else {
            tail.times(last_unit / 10)
        };
        Some(Reading { value: value.and_then(|value| self.total()?.plus(value)), rest })
    }
}

/// Whether the first numeral ends the word before it, as in `統一` or `星期五`.
fn ends_another_word(before: &str, text: &str) -> bool {
    let Some((first, rest)) = read_char(text, digit) else { return false };
    let is_weekday = ["週", "周", "星期", "禮拜", "礼拜"].iter().any(|week| before.ends_with(week));
    // `每週三千元` is an amount all the same.
    let starts_anew = read_char(rest, digit).is_some()
        || is_urging(rest)
        || strip_any(rest, &["萬一", "万一"]).is_some_and(|rest| !is_word_end(rest));
    (is_weekday && starts_anew) || (first == 1 && before.ends_with(['統', '统', '唯']))
}

/// Whether the text goes on as `30多萬`, `十幾萬` and `3到5萬` do, in which the first number is no amount.
fn is_before_vague_unit(number: Quantity, rest: &str) -> bool {
    if let Some(rest) = rest.strip_prefix(['多', '幾', '几', '餘', '余']) {
        return read_unit(rest).is_some();
    }
    let upper = skip_space(rest).strip_prefix(['到', '至', '~']).map(skip_space).and_then(read_digits);
    upper.is_some_and(|(upper, rest)| upper > number && read_unit(skip_space(rest)).is_some())
}

/// Reads the fraction after a currency, as in `三塊五` or `十二元五角三分`.
fn read_change(value: Quantity, text: &str) -> Option<Reading<'_>> {
    let any_digit = |it: char| digit(it).or(it.to_digit(10).map(u64::from));
    let (tenths, rest) = read_char(text.strip_prefix(['元', '圓', '圆', '塊', '块'])?, any_digit)?;
    let value = value.with_decimal(tenths, 1)?;
    let Some(rest) = rest.strip_prefix(['角', '毛']) else {
        let is_last =
            is_word_end(rest) && !rest.starts_with(|it: char| it.is_ascii_alphanumeric() || it == '/');
        return is_last.then_some(Reading { value: Some(value), rest });
    };
    Some(match read_char(rest, any_digit).filter(|(_, rest)| rest.starts_with('分') || is_word_end(rest)) {
        Some((hundredths, rest)) => Reading { value: value.with_decimal(hundredths, 2), rest },
        None => Reading { value: Some(value), rest },
    })
}

/// Whether a numeral of one character is money. Most are in words, as in `一下`, `十分` or `一塊去`.
fn is_lone_amount(before: &str, number: Quantity, rest: &str) -> bool {
    let is_one = number == Quantity::whole(1);
    let Some(after) = strip_currency(rest) else {
        return is_word_end(rest) && (ends_with_currency(before) || ends_with_paying(before));
    };
    let is_piece = rest.starts_with(['塊', '块']);
    let may_be_word = is_piece || (is_one && rest.starts_with('元'));
    !may_be_word
        || after.starts_with(['錢', '钱'])
        || (is_word_end(after) && (!is_one || !is_piece || ends_with_paying(before)))
}

/// Passes over numerals that state no one number, so that their end is not read as an amount.
fn vague(rest: &str) -> Reading<'_> {
    Reading { value: None, rest: rest.trim_start_matches(is_numeral) }
}

/// Reads the amount that `text` starts with.
pub(super) fn read<'a>(before: &str, text: &'a str) -> Option<Reading<'a>> {
    if ends_another_word(before, text) {
        return None;
    }
    let text = strip_code(text).unwrap_or(text);
    let is_in_digits = text.starts_with(|it: char| it.is_ascii_digit());
    let (mut sum, mut rest) = (Sum::default(), text);
    while let Some(next) = sum.read_term(rest) {
        (sum, rest) = next;
    }
    let Reading { value, rest } = if sum.last_unit.is_some() {
        sum.read_tail(rest).unwrap_or(Reading { value: sum.total(), rest })
    } else {
        // The numerals after a bare unit are no amount either, as in `萬一` or `千百萬`.
        let Some((value, rest)) = read_coefficient(text) else {
            return text.starts_with(is_numeral).then(|| vague(text));
        };
        Reading { value: Some(value), rest }
    };
    let Some(value) = value.filter(|&value| !is_before_vague_unit(value, rest)) else {
        return Some(Reading { value: None, rest });
    };
    let change = read_change(value, rest);
    if is_in_digits && sum.last_unit.is_none() {
        return change;
    }
    let is_small = value < Quantity::whole(100);
    let runs_on = read_char(rest, digit).is_some() && !starts_a_word(rest);
    let is_inexact = text.starts_with('十') && before.ends_with(['幾', '几', '數', '数']);
    let is_no_sum = before.ends_with(['第', '之']) || (is_small && starts_with_one_of(rest, CALENDAR));
    if runs_on || is_inexact || is_no_sum || (rest.starts_with(is_numeral) && is_small && !is_urging(rest)) {
        return Some(vague(rest));
    }
    let is_lone = text.len() - rest.len() == '一'.len_utf8();
    change.or_else(|| {
        (!is_lone || is_lone_amount(before, value, rest)).then_some(Reading { value: Some(value), rest })
    })
}
