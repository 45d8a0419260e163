//! The general rule for secrets with no shape of their own. It looks for a name such as `DB_PASS` or
//! 密碼, then a separator such as `=` or "is", and then a value that looks like a secret.
//!
//! Each name is read once, and only the start of a value decides, so the time is linear.

use std::ops::Range;
use std::sync::LazyLock;

use super::extent::{CHECKED_BYTES, check_enclosed, check_word, first_word, quotes, read_value};
use super::formats::NAME_KEYWORDS;
use super::is_one_of;
use super::names::{Kind, in_name, kind_of};
use super::values::{Context, is_strong_password};
use crate::output::{Label, starts_a_word};
use crate::patterns::output::{ASSIGNMENT, CHINESE_STATEMENT, NAME_VALUE_PAIR, STATEMENT};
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

/// Finds a secret that is a whole field, and whose name is the field's key or the item before it.
pub(super) fn find_by_label(label: Label<'_>, text: &str) -> Option<Range<usize>> {
    let (name, context) = match label {
        Label::Key(name) if is_variable(name) => (name, Context::CredentialSlot),
        Label::Key(name) => (name, Context::Literal),
        Label::Neighbour(name) if name.starts_with("--") => (name, Context::Literal),
        // An id in a list of ids may spell `PW` by chance.
        Label::Neighbour(name) if !name.bytes().any(|byte| byte.is_ascii_digit()) => {
            (name, Context::ListItem)
        }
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
        return read_value(text, text.len() - value.len(), kind, Context::Unquoted);
    }
    if text.ends_with([',', ';']) {
        return read_value(text, start, kind, Context::Unquoted);
    }
    check_enclosed(text, start..text.trim_end().len(), kind, context)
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
    let Some(before) = before.strip_suffix(' ') else { return alone };
    if !name.bytes().all(|byte| byte.is_ascii_alphabetic()) {
        return alone;
    }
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

/// Finds the secret that follows a name. The separator between them gives the value's context.
fn value_after(text: &str, name: Range<usize>) -> Option<Range<usize>> {
    let (before, written, rest) = (text.get(..name.start)?, text.get(name.clone())?, text.get(name.end..)?);
    if rest.is_empty() || written.ends_with('.') || is_in_shared_link(before, written) {
        return None;
    }
    let kind = kind_in_context(before, written)?;
    let value_at = |offset: usize, context: Context| read_value(text, name.end + offset, kind, context);

    if before.ends_with('<') && rest.starts_with('>') {
        // Without a closing tag, `<password>` is a placeholder.
        let is_closed = |value: &Range<usize>| {
            text.get(value.end..)
                .is_some_and(|it| it.trim_start_matches("]]>").trim_start().starts_with("</"))
        };
        return value_at(1 + count_blanks(rest.get(1..)?), Context::Literal).filter(is_closed);
    }
    if let Some(separator) = ASSIGNMENT.find_at(rest, 0) {
        let (separator, after) = rest.split_at_checked(separator.end)?;
        if is_other_operator(before, separator, after) {
            return None;
        }
        if after.starts_with(['\r', '\n']) && separator.contains(':') {
            return value_at(separator.len() + count_blanks(after), Context::Adjacent);
        }
        return value_at(separator.len(), assignment_context(before, written, separator));
    }
    if !written.is_ascii() || !rest.trim_start_matches(' ').bytes().next()?.is_ascii() {
        let separator = rest.get(CHINESE_STATEMENT.find_at(rest, 0)?)?;
        let is_stated = separator.contains(['是', '為', '为', '成', ':']);
        return value_at(separator.len(), if is_stated { Context::Sentence } else { Context::Adjacent });
    }
    if let Some(separator) = NAME_VALUE_PAIR.find_at(rest, 0) {
        return value_at(separator.end, Context::Literal);
    }
    // The value may be the next string, as in `setProperty("api.token", "…")` and Kotlin's `"token" to "…"`.
    if let Some(separator) =
        ["\", \"", "\",\"", "', '", "','", "\" to \""].iter().find(|it| rest.starts_with(**it))
    {
        return value_at(separator.len() - 1, Context::ListItem);
    }
    // As a verb these are far too common for a sentence to tell anything.
    let is_verb = is_one_of(written, "pass pat auth");
    let may_be_verb = matches!(written, "pin" | "Pin") && !follows_noun_marker(before);
    if !is_verb
        && !written.starts_with('-')
        && let Some(separator) = STATEMENT.find_at(rest, 0)
    {
        if is_statement(before, rest.get(..separator.end)?) {
            return value_at(separator.end, Context::Sentence);
        }
        return if may_be_verb { None } else { value_at(separator.end, Context::Adjacent) };
    }
    let rest = rest.strip_prefix(" code").or(rest.strip_prefix(" number")).unwrap_or(rest);
    let offset = text.len() - name.end - rest.trim_start_matches([' ', '\t']).len();
    match offset {
        // This is a setter, such as `setPassword("…")`.
        0 if rest.starts_with("(\"") || rest.starts_with("('") => value_at(1, Context::Adjacent),
        0 => None,
        _ if written.starts_with("--") || is_variable(written) && written.contains('_') => {
            value_at(offset, Context::Unquoted)
        }
        _ if is_verb || may_be_verb => None,
        _ => value_at(offset, Context::Adjacent),
    }
}

/// Whether what looks like an assignment is another piece of code: a path as in `Secret::new`, a
/// comparison as in `"password" === kind`, or a choice as in `hidden ? "password" : "text"`.
fn is_other_operator(before: &str, separator: &str, after: &str) -> bool {
    let is_path = separator == ":" && after.starts_with(':');
    let is_comparison = separator.contains("==") && quotes(after).is_none();
    let is_choice =
        before.trim_end_matches(['"', '\'', ' ']).ends_with('?') && separator.starts_with(['"', '\'']);
    is_path || is_comparison || is_choice
}

/// The context of a value that is assigned to `name`.
fn assignment_context(before: &str, name: &str, separator: &str) -> Context {
    if separator == "=" && (is_variable(name) || name.starts_with('-')) {
        return Context::CredentialSlot;
    }
    // This is a line of settings, a connection string, or a URL's query.
    if separator == "=" && (before.is_empty() || before.ends_with(['\n', ';', '?', '&'])) {
        return Context::Literal;
    }
    let is_label_in_prose =
        matches!(separator, ": " | ":** " | "**: ") && !name.contains('_') && follows_a_word(before);
    if is_label_in_prose || !name.is_ascii() { Context::Sentence } else { Context::Unquoted }
}

/// Finds a strong password a few words after the word itself, however the sentence is worded.
fn later_in_sentence(text: &str, name: Range<usize>) -> Option<Range<usize>> {
    if !is_one_of(text.get(name.clone())?, "password passphrase passcode") {
        return None;
    }
    let rest = text.get(name.end..)?;
    let head = rest.get(..rest.floor_char_boundary(CHECKED_BYTES))?;
    let mut start = name.end;
    for word in head.split(' ').take(10) {
        let value = first_word(word);
        if is_strong_password(value) {
            return check_word(text, start, Kind::Password, Context::Unquoted);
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
fn is_statement(before: &str, separator: &str) -> bool {
    if ![" to ", " as ", "'s "].iter().any(|link| separator.ends_with(link)) {
        return true;
    }
    let lead = before.get(before.floor_char_boundary(before.len().saturating_sub(32))..).unwrap_or_default();
    lead.split(' ')
        .chain(separator.split(' '))
        .any(|word| is_one_of(word, "set reset change changed update updated rotated"))
}

/// Whether "pin" follows a word that makes it a noun, unlike in "pin 4821 to the board".
fn follows_noun_marker(before: &str) -> bool {
    let word =
        before.trim_end_matches(' ').rsplit(|it: char| !it.is_ascii_alphabetic()).next().unwrap_or_default();
    is_one_of(word, "my his her their our s card atm bank debit sim phone door with new")
}

/// Whether words come before the name on its line, as in "Wi-Fi password: …".
fn follows_a_word(before: &str) -> bool {
    before.strip_suffix(' ').is_some_and(|before| before.ends_with(char::is_alphabetic))
}

fn count_blanks(text: &str) -> usize {
    text.len() - text.trim_start().len()
}
