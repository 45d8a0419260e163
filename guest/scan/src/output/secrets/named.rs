//! The general rule: a name such as `DB_PASS` or 密碼, whatever joins it to a value, and that value.
//!
//! Each name is read once, and only the start of a value decides, so the time is linear.

use std::ops::Range;
use std::sync::LazyLock;

use super::extent::{JUDGED_BYTES, first_word, judge_enclosed, judge_word, quotes, read_value};
use super::formats::NAME_KEYWORDS;
use super::is_among;
use super::names::{Kind, in_name, kind_of};
use super::values::{Setting, is_strong};
use crate::output::{Label, starts_a_word};
use crate::patterns::output::{ASSIGNS, PAIRS, STATES, STATES_IN_CHINESE};
use crate::triggers::Triggers;

static KEYWORDS: LazyLock<Triggers> =
    LazyLock::new(|| Triggers::new(NAME_KEYWORDS.iter().map(|&word| (word, 0))));

pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut read_until = 0;
    for keyword in keywords(text) {
        if keyword.start < read_until {
            continue;
        }
        let name = name_around(text, keyword, read_until);
        read_until = name.end;
        if let Some(value) = value_after(text, name.clone()).or_else(|| later_in_sentence(text, name)) {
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
        // An id in a list of ids may spell `PW` by chance.
        Label::Neighbour(name) if !name.bytes().any(|byte| byte.is_ascii_digit()) => (name, Setting::Listed),
        Label::Neighbour(_) | Label::None => return None,
    };
    if keywords(name).is_empty() {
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
    let mut found = Vec::new();
    // The shortest keywords are matched only as they are written.
    KEYWORDS.find(text.to_ascii_lowercase().as_bytes(), &mut |range, _| found.push(range));
    found.sort_unstable_by_key(|range| range.start);
    found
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

/// A build badge's token is public, and a meeting's link is made to be sent with its passcode.
fn is_in_shared_link(before: &str, name: &str) -> bool {
    let near = before.get(before.floor_char_boundary(before.len().saturating_sub(64))..).unwrap_or_default();
    before.ends_with(".svg?") || (name == "pwd" && before.ends_with(['?', '&']) && near.contains("zoom.us/"))
}

fn value_after(text: &str, name: Range<usize>) -> Option<Range<usize>> {
    let (before, written, rest) = (text.get(..name.start)?, text.get(name.clone())?, text.get(name.end..)?);
    if rest.is_empty() || written.ends_with('.') || is_in_shared_link(before, written) {
        return None;
    }
    let kind = kind_in_context(before, written)?;
    let value_at = |offset: usize, setting: Setting| read_value(text, name.end + offset, kind, setting);

    if before.ends_with('<') && rest.starts_with('>') {
        // Without a closing tag, `<password>` is a stand-in.
        let is_closed = |value: &Range<usize>| {
            text.get(value.end..)
                .is_some_and(|it| it.trim_start_matches("]]>").trim_start().starts_with("</"))
        };
        return value_at(1 + count_blanks(rest.get(1..)?), Setting::Literal).filter(is_closed);
    }
    if let Some(joint) = ASSIGNS.find_at(rest, 0) {
        let (joint, after) = rest.split_at_checked(joint.end)?;
        return match joint {
            // `Secret::new`, `"password" === kind`, and `hidden ? "password" : "text"`.
            ":" if after.starts_with(':') => None,
            _ if joint.contains("==") && quotes(after).is_none() => None,
            _ if before.trim_end_matches(['"', '\'', ' ']).ends_with('?')
                && joint.starts_with(['"', '\'']) =>
            {
                None
            }
            _ if after.starts_with(['\r', '\n']) && joint.contains(':') => {
                value_at(joint.len() + count_blanks(after), Setting::Beside)
            }
            "=" if is_variable(written) || written.starts_with('-') => value_at(1, Setting::Certain),
            // A line of settings, a connection string, or a URL's query.
            "=" if before.is_empty() || before.ends_with(['\n', ';', '?', '&']) => {
                value_at(1, Setting::Literal)
            }
            _ if matches!(joint, ": " | ":** " | "**: ")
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
    let may_be_verb = matches!(written, "pin" | "Pin") && !is_possessed(before);
    if let Some(joint) = STATES.find_at(rest, 0).filter(|_| !is_verb && !written.starts_with('-')) {
        let is_statement = is_statement(before, rest.get(..joint.end)?);
        if is_statement {
            return value_at(joint.end, Setting::Stated);
        }
        return value_at(joint.end, Setting::Beside).filter(|_| !may_be_verb);
    }
    let rest = rest.strip_prefix(" code").or(rest.strip_prefix(" number")).unwrap_or(rest);
    let offset = text.len() - name.end - rest.trim_start_matches([' ', '\t']).len();
    match offset {
        // A setter: `setPassword("…")`.
        0 if rest.starts_with("(\"") || rest.starts_with("('") => value_at(1, Setting::Beside),
        0 => None,
        _ if written.starts_with("--") || is_variable(written) && written.contains('_') => {
            value_at(offset, Setting::Bare)
        }
        _ if is_verb || may_be_verb => None,
        _ => value_at(offset, Setting::Beside),
    }
}

/// Finds a strong password a few words after the word itself, however the sentence is worded.
fn later_in_sentence(text: &str, name: Range<usize>) -> Option<Range<usize>> {
    if !is_among(text.get(name.clone())?, "password passphrase passcode") {
        return None;
    }
    let rest = text.get(name.end..)?;
    let head = rest.get(..rest.floor_char_boundary(JUDGED_BYTES))?;
    let mut start = name.end;
    for word in head.split(' ').take(10) {
        let value = first_word(word);
        if is_strong(value) {
            return judge_word(text, start, Kind::Password, Setting::Bare);
        }
        // A full stop, or anything that isn't prose, ends the search.
        if !word.chars().all(|it| it.is_ascii_alphabetic() || ",:-'()|".contains(it)) {
            return None;
        }
        start += word.len() + 1;
    }
    None
}

/// "Set the password to …" states one, but "the password to provide" and "the password's length" don't.
fn is_statement(before: &str, joint: &str) -> bool {
    if ![" to ", " as ", "'s "].iter().any(|link| joint.ends_with(link)) {
        return true;
    }
    let lead = before.get(before.floor_char_boundary(before.len().saturating_sub(32))..).unwrap_or_default();
    lead.split(' ')
        .chain(joint.split(' '))
        .any(|word| is_among(word, "set reset change changed update updated rotated"))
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
