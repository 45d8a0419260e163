//! The general rule: a name such as `DB_PASS` or 密碼, whatever joins it to a value, and that value.
//!
//! Each name is read once, and only the start of a value decides, so the time is linear.

use std::ops::Range;

use super::formats::NAME_KEYWORDS;
use super::is_among;
use super::names::{Kind, kind_of};
use super::values::{Setting, is_chinese_digit, is_passphrase, is_secret};
use crate::output::{Label, starts_a_word};
use crate::patterns::output::{ASSIGNS, PAIRS, STATES, STATES_IN_CHINESE};

/// A value is judged by this much of its start. If it is a secret, all of it is reported.
const JUDGED_BYTES: usize = 160;

/// After one of these, a number is a count or a date.
const UNITS: &str = "characters chars digits letters bits bytes days hours minutes seconds times years users \
    attempts tokens";
const CHINESE_UNITS: &str = "年月日天位個个次字組组筆笔元秒分種种條条";

pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut read_until = 0;
    for keyword in keywords(text) {
        if keyword.start < read_until {
            continue;
        }
        let name = name_around(text, keyword, read_until);
        read_until = name.end;
        if let Some(value) = value_after(text, name) {
            read_until = value.end;
            found.push(value);
        }
    }
    found
}

/// The secret that a field is, by the key or the item before it.
pub(super) fn find_under(label: Label<'_>, text: &str) -> Option<Range<usize>> {
    let (name, setting) = match label {
        Label::Key(name) if is_variable(name) => (name, Setting::Certain),
        Label::Key(name) => (name, Setting::Literal),
        Label::Neighbour(name) if name.starts_with("--") => (name, Setting::Literal),
        Label::Neighbour(name) => (name, Setting::Listed),
        Label::None => return None,
    };
    let lower = name.to_ascii_lowercase();
    if !NAME_KEYWORDS.iter().any(|keyword| lower.contains(keyword)) {
        return None;
    }
    let start = text.len() - text.trim_start().len();
    let kind = kind_of(name)?;
    // A line of code such as `password: str = "…"` or `password: name,` reads as YAML too.
    if let Some((written_type, value)) = text.split_once(" = ")
        && !written_type.contains(' ')
    {
        return read_value(text, text.len() - value.len(), kind, Setting::Bare);
    }
    if text.ends_with([',', ';']) {
        return read_value(text, start, kind, Setting::Bare);
    }
    judge_enclosed(text, start..text.trim_end().len(), kind, setting)
}

fn keywords(text: &str) -> Vec<Range<usize>> {
    let lower = text.to_ascii_lowercase();
    let mut found = Vec::new();
    for keyword in NAME_KEYWORDS {
        found.extend(memchr::memmem::find_iter(lower.as_bytes(), keyword).map(|at| at..at + keyword.len()));
    }
    found.sort_unstable_by_key(|range| range.start);
    found
}

fn in_name(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-.".contains(byte)
}

/// The whole name that a keyword is part of, which starts no earlier than `earliest`.
fn name_around(text: &str, keyword: Range<usize>, earliest: usize) -> Range<usize> {
    let bytes = text.as_bytes();
    if !bytes.get(keyword.start).is_some_and(u8::is_ascii) {
        // Two characters before it tell a public key from a private one.
        return text.floor_char_boundary(keyword.start.saturating_sub(6))..keyword.end;
    }
    let before = bytes.get(earliest..keyword.start).unwrap_or_default();
    let mut start = keyword.start - before.iter().rev().take_while(|byte| in_name(byte)).count();
    if start < keyword.start
        && starts_a_word(text, start + 1)
        && bytes.get(start.wrapping_sub(1)) == Some(&b'\\')
    {
        // The `n` of an escaped line break is no part of the name.
        start += 1;
    }
    let after = bytes.get(keyword.end..).unwrap_or_default();
    start..keyword.end + after.iter().take_while(|byte| in_name(byte)).count()
}

/// Whether a name is written as environment variables are.
fn is_variable(name: &str) -> bool {
    name.len() > 3
        && name.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_')
}

/// The kind of a name. In prose the word before it is part of it, as in "API key" and "page token".
fn kind_in_context(before: &str, name: &str) -> Option<Kind> {
    let alone = kind_of(name);
    let Some(before) =
        before.strip_suffix(' ').filter(|_| name.bytes().all(|byte| byte.is_ascii_alphabetic()))
    else {
        return alone;
    };
    let word = before.get(before.trim_end_matches(|it: char| it.is_ascii_alphanumeric()).len()..)?;
    match kind_of(&format!("{word} {name}")) {
        // Any word may come before "key" in a sentence, and makes it no likelier to be a secret.
        Some(Kind::Key) => alone,
        kind => kind,
    }
}

fn value_after(text: &str, name: Range<usize>) -> Option<Range<usize>> {
    let (before, written, rest) = (text.get(..name.start)?, text.get(name.clone())?, text.get(name.end..)?);
    // The name ends its sentence, or it is that of a build badge's token, which is public.
    if rest.is_empty() || written.ends_with('.') || before.ends_with(".svg?") {
        return None;
    }
    let kind = kind_in_context(before, written)?;
    let value_at = |offset: usize, setting: Setting| read_value(text, name.end + offset, kind, setting);

    if before.ends_with('<') && rest.starts_with('>') {
        // Without a closing tag, `<password>` is a stand-in.
        let is_closed =
            |value: &Range<usize>| text.get(value.end..).is_some_and(|it| it.trim_start().starts_with("</"));
        return value_at(1 + count_blanks(rest.get(1..)?), Setting::Literal).filter(is_closed);
    }
    if let Some(joint) = ASSIGNS.find_at(rest, 0) {
        let (joint, after) = rest.split_at_checked(joint.end)?;
        return match joint {
            _ if after.starts_with(['\r', '\n']) && joint.contains(':') => {
                value_at(joint.len() + count_blanks(after), Setting::Beside)
            }
            "=" if is_variable(written) || written.starts_with('-') => value_at(1, Setting::Certain),
            // A connection string, or a URL's query.
            "=" if before.ends_with([';', '?', '&']) => value_at(1, Setting::Literal),
            _ if joint.ends_with(": ")
                && before.ends_with(' ')
                && !written.contains('_')
                && ends_a_phrase(before) =>
            {
                value_at(joint.len(), Setting::Stated)
            }
            _ if !written.is_ascii() => value_at(joint.len(), Setting::Stated),
            _ => value_at(joint.len(), Setting::Bare),
        };
    }
    if !written.is_ascii() || !rest.trim_start_matches(' ').bytes().next()?.is_ascii() {
        let joint = rest.get(STATES_IN_CHINESE.find_at(rest, 0)?)?;
        let is_stated = joint.contains(['是', '為', '为', '成', ':']);
        return value_at(joint.len(), if is_stated { Setting::Stated } else { Setting::Beside });
    }
    if let Some(joint) = PAIRS.find_at(rest, 0) {
        return value_at(joint.end, Setting::Literal);
    }
    // `setProperty("api.token", "…")`, and Kotlin's `"token" to "…"`.
    if let Some(joint) =
        ["\", \"", "\",\"", "', '", "','", "\" to \""].iter().find(|it| rest.starts_with(**it))
    {
        return value_at(joint.len() - 1, Setting::Listed);
    }
    // As a verb these are far too common for a sentence to tell anything.
    let is_verb = is_among(written, "pass pat auth");
    if let Some(joint) = STATES.find_at(rest, 0).filter(|_| !is_verb && !written.starts_with('-')) {
        return value_at(joint.end, Setting::Stated);
    }
    let rest = rest.strip_prefix(" code").or(rest.strip_prefix(" number")).unwrap_or(rest);
    let offset = text.len() - name.end - rest.trim_start_matches([' ', '\t']).len();
    match offset {
        // A setter: `setPassword("…")`.
        0 if rest.starts_with("(\"") || rest.starts_with("('") => value_at(1, Setting::Beside),
        0 => None,
        _ if matches!(written, "pin" | "Pin") && !is_possessed(before) => None,
        _ if written.starts_with("--") || is_variable(written) && written.contains('_') => {
            value_at(offset, Setting::Bare)
        }
        _ if is_verb => None,
        _ => value_at(offset, Setting::Beside),
    }
}

/// Whether "pin" follows a word that makes it a noun, unlike in "pin 4821 to the board".
fn is_possessed(before: &str) -> bool {
    let word =
        before.trim_end_matches(' ').rsplit(|it: char| !it.is_ascii_alphabetic()).next().unwrap_or_default();
    is_among(word, "my his her their our s card atm bank debit sim phone door with new")
}

/// Whether words come before the name on its line, as in "Wi-Fi password: …".
fn ends_a_phrase(before: &str) -> bool {
    before.strip_suffix(' ').is_some_and(|before| before.ends_with(char::is_alphabetic))
}

fn count_blanks(text: &str) -> usize {
    text.len() - text.trim_start().len()
}

/// Reads the value that starts at `start`, and returns its range if it is a secret.
fn read_value(text: &str, start: usize, kind: Kind, setting: Setting) -> Option<Range<usize>> {
    let rest = text.get(start..)?;
    let Some((opening, closing)) = quotes(rest) else { return judge_word(text, start, kind, setting) };
    let start = start + opening;
    let inside = text.get(start..)?;
    let head = inside.get(..inside.floor_char_boundary(JUDGED_BYTES))?;
    let setting = if setting >= Setting::Beside { setting } else { Setting::Literal };
    match find_closing(head, closing) {
        Some(length) => judge_enclosed(text, start..start + length, kind, setting),
        None => judge_word(text, start, kind, setting),
    }
}

/// If `text` starts with a quotation: the length of its opening, and what closes it.
fn quotes(text: &str) -> Option<(usize, &str)> {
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
fn judge_enclosed(text: &str, range: Range<usize>, kind: Kind, setting: Setting) -> Option<Range<usize>> {
    let value = text.get(range.clone())?;
    let head = value.get(..value.floor_char_boundary(JUDGED_BYTES))?;
    let is_number = head.bytes().all(|byte| byte.is_ascii_digit() || byte == b' ');
    if is_number || !head.contains(|it: char| it.is_whitespace() || is_cjk(it)) {
        return is_secret(head, kind, setting).then_some(range);
    }
    if matches!(kind, Kind::Password | Kind::Secret) && setting <= Setting::Literal && is_passphrase(head) {
        return Some(range);
    }
    // The value may be followed by a remark, or follow a scheme such as `Bearer`.
    judge_word(text.get(..range.end)?, range.start, kind, setting.max(Setting::Bare))
}

/// Judges a value that ends where its word does.
fn judge_word(text: &str, start: usize, kind: Kind, setting: Setting) -> Option<Range<usize>> {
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
    let value = first_word(head, kind);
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
    Some(start..start + if is_cut { first_word(rest, kind).len() } else { value.len() })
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
fn first_word(text: &str, kind: Kind) -> &str {
    let until = |end: Option<usize>| text.get(..end.unwrap_or(text.len())).unwrap_or_default();
    if text.starts_with(is_chinese_digit) {
        return until(text.find(|it| !is_chinese_digit(it)));
    }
    if kind == Kind::Pin && text.starts_with(|it: char| it.is_ascii_digit()) {
        // A PIN may be written `48 29 13`.
        let digits = until(text.find(|it: char| !it.is_ascii_digit() && it != ' ')).trim_end();
        if digits.contains(' ') && digits.split(' ').all(|group| group.len() <= 3) {
            return digits;
        }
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
