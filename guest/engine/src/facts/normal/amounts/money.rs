//! The words around a number that show it to be money.

use super::{skip_space, split_word, strip_any};

const SIGNS: [char; 7] = ['$', '€', '£', '¥', '￥', '₩', '₹'];
const CODES: &[&str] =
    &["usd", "ntd", "twd", "nt", "eur", "gbp", "jpy", "cny", "rmb", "hkd", "sgd", "aud", "cad", "chf", "inr"];
const NAMES: &[&str] = &["dollar", "buck", "euro", "pound", "quid", "yen", "yuan", "rupee", "franc", "peso"];
const CHINESE_NAMES: &[&str] = &[
    "美元",
    "美金",
    "歐元",
    "欧元",
    "日圓",
    "日元",
    "日幣",
    "港幣",
    "港币",
    "港元",
    "英鎊",
    "英镑",
    "台幣",
    "臺幣",
    "台币",
    "新台幣",
    "新臺幣",
    "新台币",
    "人民幣",
    "人民币",
];
const VERBS: &[&str] =
    &["pay", "send", "transfer", "wire", "refund", "deposit", "withdraw", "donate", "lend"];
const CHINESE_VERBS: &[&str] =
    &["轉", "转", "付", "匯", "汇", "捐", "繳", "缴", "存", "借", "帳", "賬", "账", "款", "金額", "金额"];

/// The word that a text ends with, apart from one space.
pub(super) fn last_word(before: &str) -> &str {
    let before = before.strip_suffix(' ').unwrap_or(before);
    let length = before.bytes().rev().take_while(u8::is_ascii_alphanumeric).count();
    before.get(before.len() - length..).unwrap_or_default()
}

fn ends_with_any(before: &str, endings: &[&str]) -> bool {
    let before = before.strip_suffix(' ').unwrap_or(before);
    endings.iter().any(|ending| before.ends_with(ending))
}

/// What follows a currency's code that is written against its number, as in `usd500`.
pub(super) fn strip_code(text: &str) -> Option<&str> {
    // Nearly every word comes here, and few have a digit so early.
    text.bytes().skip(2).take(2).find(u8::is_ascii_digit)?;
    strip_any(text, CODES).filter(|rest| rest.starts_with(|it: char| it.is_ascii_digit()))
}

pub(super) fn ends_with_currency(before: &str) -> bool {
    before.strip_suffix(' ').unwrap_or(before).ends_with(SIGNS)
        || CODES.contains(&last_word(before))
        || ends_with_any(before, CHINESE_NAMES)
}

pub(super) fn ends_with_paying(before: &str) -> bool {
    VERBS.contains(&last_word(before)) || ends_with_any(before, CHINESE_VERBS)
}

/// What follows the currency that a text starts with.
pub(super) fn strip_currency(text: &str) -> Option<&str> {
    let text = skip_space(text);
    let (word, rest) = split_word(text.strip_prefix("us ").unwrap_or(text));
    if CODES.contains(&word) || NAMES.contains(&word.strip_suffix('s').unwrap_or(word)) {
        return Some(rest);
    }
    text.strip_prefix(['元', '圓', '圆', '塊', '块']).or_else(|| strip_any(text, CHINESE_NAMES))
}
