//! Finds where a value ends, in quotes or not, and asks `values` whether it is a secret.
//!
//! Only the start of a value is checked, which bounds the work. The range that is reported always runs
//! to the value's end, or redaction would leave the tail of a long secret in place.

use std::ops::Range;

use super::is_one_of;
use super::names::{Kind, in_name};
use super::values::{
    Context, is_chinese_digit, is_passphrase, is_secret, is_spaced_number, is_spaced_password,
};
use crate::patterns::output::STRING_WRAPPER;

/// A value is checked by this much of its start. If it is a secret, all of it is reported.
pub(super) const CHECKED_BYTES: usize = 160;

/// After one of these, a number is a count or a date.
const UNITS: &str = "characters chars digits letters bits bytes days hours minutes seconds times years users \
    attempts tokens";
const CHINESE_UNITS: &str = "年月日天位個个次字組组筆笔元秒分種种條条";

/// Reads the value that starts at `start`, and returns its range if it is a secret.
pub(super) fn read_value(text: &str, start: usize, kind: Kind, context: Context) -> Option<Range<usize>> {
    let rest = text.get(start..)?;
    if let Some(wrapper) = STRING_WRAPPER.find_at(rest, 0)
        && quotes(rest.get(wrapper.end..)?).is_some()
    {
        return read_value(text, start + wrapper.end, kind, context);
    }
    let Some((opening, closing)) = quotes(rest) else { return check_word(text, start, kind, context) };
    let start = start + opening;
    let inside = text.get(start..)?;
    let head = inside.get(..inside.floor_char_boundary(CHECKED_BYTES))?;
    let in_quotes = if context >= Context::Adjacent { context } else { Context::Literal };
    let Some(length) = find_closing(head, closing) else { return check_word(text, start, kind, in_quotes) };
    if kind.may_be_human_chosen()
        && context < Context::Adjacent
        && is_spaced_password(head.get(..length)?, context)
    {
        return Some(start..start + length);
    }
    check_enclosed(text, start..start + length, kind, in_quotes)
}

/// If `text` starts with a quotation, returns the length of its opening and the text that closes it.
pub(super) fn quotes(text: &str) -> Option<(usize, &str)> {
    if text.starts_with("<![CDATA[") {
        return Some(("<![CDATA[".len(), "]]>"));
    }
    // JSON inside a string escapes its quotes, and Python and C# put a letter before theirs.
    let bare = text.strip_prefix(['b', 'r', 'u', '@']).unwrap_or(text);
    let unescaped = bare.trim_start_matches('\\');
    let mark = unescaped.chars().next()?;
    let opening = text.len() - unescaped.len() + mark.len_utf8();
    let closing = match mark {
        '"' | '\'' | '`' => text.get(text.len() - bare.len()..opening)?,
        '*' if unescaped.starts_with("**") && !unescaped.starts_with("***") => {
            return Some((opening + 1, "**"));
        }
        '“' => "”",
        '‘' => "’",
        '「' => "」",
        '『' => "』",
        '【' => "】",
        _ => return None,
    };
    Some((opening, closing))
}

fn find_closing(text: &str, closing: &str) -> Option<usize> {
    let line = text.split('\n').next()?;
    let is_escaped =
        |at: usize| line.as_bytes().iter().take(at).rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1;
    line.match_indices(closing).map(|(at, _)| at).find(|&at| !is_escaped(at))
}

/// Checks a value whose ends are known, since it is in quotes or is a field.
pub(super) fn check_enclosed(
    text: &str,
    range: Range<usize>,
    kind: Kind,
    context: Context,
) -> Option<Range<usize>> {
    let value = text.get(range.clone())?;
    let head = value.get(..value.floor_char_boundary(CHECKED_BYTES))?;
    if is_spaced_number(head) || !head.contains(|it: char| it.is_whitespace() || is_cjk(it)) {
        return is_secret(head, kind, context).then_some(range);
    }
    if kind.may_be_human_chosen()
        && context <= Context::Literal
        && (is_passphrase(head) || is_spaced_password(head, Context::Literal))
    {
        return Some(range);
    }
    // The value may be followed by a remark, or follow a scheme such as `Bearer`.
    check_word(text.get(..range.end)?, range.start, kind, context.max(Context::Unquoted))
}

/// Checks a value that ends where its word does.
pub(super) fn check_word(text: &str, start: usize, kind: Kind, context: Context) -> Option<Range<usize>> {
    let start = match text.get(start..)?.get(..8.min(text.len() - start)).and_then(|it| it.split_once(' ')) {
        Some((scheme, _))
            if kind == Kind::Token && is_one_of(scheme, "bearer token bot apikey key ssws oauth") =>
        {
            start + scheme.len() + 1
        }
        _ => start,
    };
    let rest = text.get(start..)?;
    let head = rest.get(..rest.floor_char_boundary(CHECKED_BYTES))?;
    if kind == Kind::Password && context == Context::Sentence {
        let clause = head.split(['.', ',', '\n']).next()?;
        if clause.len() < CHECKED_BYTES / 2 && is_passphrase(clause) {
            return Some(start..start + clause.len());
        }
    }
    let value = first_word(head);
    let after = rest.get(value.len()..)?;
    if has_unit(value, after) || !is_secret(value, kind, context) {
        return None;
    }
    // In "the password is sunshine" a plain word counts only if the sentence stops there.
    let is_plain = value.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'-');
    if is_plain && kind == Kind::Password && context == Context::Sentence && sentence_continues(after) {
        return None;
    }
    let is_cut = value.len() + 4 >= CHECKED_BYTES;
    Some(start..start + if is_cut { first_word(rest).len() } else { value.len() })
}

fn sentence_continues(after: &str) -> bool {
    let Some(next) = after.strip_prefix(' ') else { return after.starts_with('\'') };
    let word = next.split(|it: char| !it.is_ascii_alphanumeric()).next().unwrap_or_default();
    !word.is_empty() && !is_one_of(word, "and but now")
}

/// Whether the value is a small number with a unit after it, as in "12 characters".
fn has_unit(value: &str, after: &str) -> bool {
    let after = after.strip_prefix(' ').unwrap_or(after);
    let word = after.split(|it: char| !it.is_ascii_alphabetic()).next().unwrap_or_default();
    let is_counted = is_one_of(word, UNITS) || after.starts_with(|it: char| CHINESE_UNITS.contains(it));
    is_counted && value.len() <= 4 && value.bytes().all(|byte| byte.is_ascii_digit())
}

/// Chinese has no spaces, so a value ends where the sentence goes on.
fn is_cjk(character: char) -> bool {
    character >= '\u{2e80}' || "“”‘’".contains(character)
}

/// The value at the start of `text`, without the punctuation around it.
pub(super) fn first_word(text: &str) -> &str {
    let until = |end: Option<usize>| text.get(..end.unwrap_or(text.len())).unwrap_or_default();
    if text.starts_with(is_chinese_digit) {
        return until(text.find(|it| !is_chinese_digit(it)));
    }
    let digits = until(text.find(|it: char| !it.is_ascii_digit() && it != ' ')).trim_end();
    if is_spaced_number(digits) {
        return digits;
    }
    let end = text.char_indices().find(|&(at, character)| {
        let after = text.get(at + character.len_utf8()..).unwrap_or_default();
        match character {
            '"' | '\'' | '`' | '\\' => true,
            '<' => after.starts_with('/') || after.starts_with("br"),
            ';' | '&' | ',' => starts_a_parameter(after),
            _ => character.is_whitespace() || is_cjk(character),
        }
    });
    let mut word = until(end.map(|(at, _)| at));
    let has_opening = word.contains(['(', '[', '{']);
    word =
        word.trim_end_matches(|last: char| ".,;:".contains(last) || (!has_opening && ")]}".contains(last)));
    // In "The PIN is 4821!" the mark belongs to the sentence. After letters it may belong to a password.
    match word.trim_end_matches(['!', '?']) {
        number if number.bytes().all(|byte| byte.is_ascii_digit()) => number,
        _ => word,
    }
}

/// Whether the next `name=` of a query or a connection string starts here.
fn starts_a_parameter(text: &str) -> bool {
    let name = text.bytes().take_while(|byte| in_name(byte) || *byte == b' ').count();
    name > 0 && matches!(text.as_bytes().get(name), Some(b'=' | b':')) || text.starts_with("amp;")
}
