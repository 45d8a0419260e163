//! Finds where a value ends, in quotes or not, and has it judged.

use std::ops::Range;

use super::is_among;
use super::names::{Kind, in_name};
use super::values::{
    Setting, is_chinese_digit, is_passphrase, is_secret, is_spaced_number, is_spaced_password,
};
use crate::patterns::output::WRAPS;

/// A value is judged by this much of its start. If it is a secret, all of it is reported.
pub(super) const JUDGED_BYTES: usize = 160;

/// After one of these, a number is a count or a date.
const UNITS: &str = "characters chars digits letters bits bytes days hours minutes seconds times years users \
    attempts tokens";
const CHINESE_UNITS: &str = "年月日天位個个次字組组筆笔元秒分種种條条";

/// Reads the value that starts at `start`, and returns its range if it is a secret.
pub(super) fn read_value(text: &str, start: usize, kind: Kind, setting: Setting) -> Option<Range<usize>> {
    let rest = text.get(start..)?;
    if let Some(wrapper) = WRAPS.find_at(rest, 0)
        && quotes(rest.get(wrapper.end..)?).is_some()
    {
        return read_value(text, start + wrapper.end, kind, setting);
    }
    let Some((opening, closing)) = quotes(rest) else { return judge_word(text, start, kind, setting) };
    let start = start + opening;
    let inside = text.get(start..)?;
    let head = inside.get(..inside.floor_char_boundary(JUDGED_BYTES))?;
    let in_quotes = if setting >= Setting::Beside { setting } else { Setting::Literal };
    let Some(length) = find_closing(head, closing) else { return judge_word(text, start, kind, in_quotes) };
    if kind.may_be_chosen() && setting < Setting::Beside && is_spaced_password(head.get(..length)?, setting) {
        return Some(start..start + length);
    }
    judge_enclosed(text, start..start + length, kind, in_quotes)
}

/// If `text` starts with a quotation: the length of its opening, and what closes it.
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

/// Judges a value whose ends are known, since it is in quotes or is a field.
pub(super) fn judge_enclosed(
    text: &str,
    range: Range<usize>,
    kind: Kind,
    setting: Setting,
) -> Option<Range<usize>> {
    let value = text.get(range.clone())?;
    let head = value.get(..value.floor_char_boundary(JUDGED_BYTES))?;
    if is_spaced_number(head) || !head.contains(|it: char| it.is_whitespace() || is_cjk(it)) {
        return is_secret(head, kind, setting).then_some(range);
    }
    if kind.may_be_chosen()
        && setting <= Setting::Literal
        && (is_passphrase(head) || is_spaced_password(head, Setting::Literal))
    {
        return Some(range);
    }
    // The value may be followed by a remark, or follow a scheme such as `Bearer`.
    judge_word(text.get(..range.end)?, range.start, kind, setting.max(Setting::Bare))
}

/// Judges a value that ends where its word does.
pub(super) fn judge_word(text: &str, start: usize, kind: Kind, setting: Setting) -> Option<Range<usize>> {
    let start = match text.get(start..)?.get(..8.min(text.len() - start)).and_then(|it| it.split_once(' ')) {
        Some((scheme, _))
            if kind == Kind::Token && is_among(scheme, "bearer token bot apikey key ssws oauth") =>
        {
            start + scheme.len() + 1
        }
        _ => start,
    };
    let rest = text.get(start..)?;
    let head = rest.get(..rest.floor_char_boundary(JUDGED_BYTES))?;
    if kind == Kind::Password && setting == Setting::Stated {
        let clause = head.split(['.', ',', '\n']).next()?;
        if clause.len() < JUDGED_BYTES / 2 && is_passphrase(clause) {
            return Some(start..start + clause.len());
        }
    }
    let value = first_word(head);
    let after = rest.get(value.len()..)?;
    if has_unit(value, after) || !is_secret(value, kind, setting) {
        return None;
    }
    // In "the password is sunshine" a plain word counts only if the sentence stops there.
    let is_plain = value.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'-');
    if is_plain && kind == Kind::Password && setting == Setting::Stated && goes_on(after) {
        return None;
    }
    let is_cut = value.len() + 4 >= JUDGED_BYTES;
    Some(start..start + if is_cut { first_word(rest).len() } else { value.len() })
}

fn goes_on(after: &str) -> bool {
    let Some(next) = after.strip_prefix(' ') else { return after.starts_with('\'') };
    let word = next.split(|it: char| !it.is_ascii_alphanumeric()).next().unwrap_or_default();
    !word.is_empty() && !is_among(word, "and but now")
}

fn has_unit(value: &str, after: &str) -> bool {
    let after = after.strip_prefix(' ').unwrap_or(after);
    let word = after.split(|it: char| !it.is_ascii_alphabetic()).next().unwrap_or_default();
    let is_counted = is_among(word, UNITS) || after.starts_with(|it: char| CHINESE_UNITS.contains(it));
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
            ';' | '&' | ',' => starts_a_setting(after),
            _ => character.is_whitespace() || is_cjk(character),
        }
    });
    let mut word = until(end.map(|(at, _)| at));
    let has_opening = word.contains(['(', '[', '{']);
    word =
        word.trim_end_matches(|last: char| ".,;:".contains(last) || (!has_opening && ")]}".contains(last)));
    // "The PIN is 4821!"
    match word.trim_end_matches(['!', '?']) {
        number if number.bytes().all(|byte| byte.is_ascii_digit()) => number,
        _ => word,
    }
}

/// Whether the next `name=` of a query or a connection string starts here.
fn starts_a_setting(text: &str) -> bool {
    let name = text.bytes().take_while(|byte| in_name(byte) || *byte == b' ').count();
    name > 0 && matches!(text.as_bytes().get(name), Some(b'=' | b':')) || text.starts_with("amp;")
}
