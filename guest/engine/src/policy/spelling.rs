//! Finds text in a policy that is valid YAML, and surely not what its author meant.
//!
//! `tool: a, b` names one tool that doesn't exist, so the entry would load and guard nothing. Nothing at run
//! time would ever show that, which is why each of these is an error.

use std::ops::Range;

use toolrail_format::Source;
use toolrail_format::diagnostic::{Checked, Diagnostic};
use toolrail_format::forms::At;
use toolrail_scan::{is_invisible, narrow};

const LIST_MARKS: [char; 7] = [',', ';', '|', '，', '；', '、', '\n'];
pub(super) const QUOTES: [char; 11] = ['"', '\'', '`', '“', '”', '‘', '’', '「', '」', '『', '』'];
const CURLY_QUOTES: [char; 4] = ['“', '”', '‘', '’'];
const STRAIGHT_QUOTES: &str = "YAML knows only the straight quotes `\"` and `'`";

fn mistake(text: &At<&str>, what: &str, help: &str) -> Checked<()> {
    Err(Diagnostic::new(&text.span, format!("`{}` {what}", text.value.escape_debug())).help(help))
}

/// Some frameworks name a tool `Get Weather`. Two words that are each a name in code are two names.
fn is_several_names(text: &str) -> bool {
    let is_code = |word: &&str| {
        let mut pairs = word.chars().zip(word.chars().skip(1));
        word.contains(['_', '*', '#'])
            || pairs.any(|(first, next)| first.is_lowercase() && next.is_uppercase())
    };
    let in_code = text.split([' ', '+', '&']).filter(is_code).count();
    let is_joined = [" and ", " or ", "&", "+"].iter().any(|joint| text.contains(joint));
    text.contains(LIST_MARKS) || in_code > 1 || (in_code == 1 && is_joined)
}

/// What applies to a tool's name and to a path alike.
fn check_characters(text: &At<&str>) -> Checked<()> {
    if text.starts_with(QUOTES) || text.ends_with(QUOTES) {
        return mistake(text, "has quotes in its text", STRAIGHT_QUOTES);
    }
    // A name in Chinese may have full-width marks of its own.
    let is_chinese = text.contains(|character: char| {
        character.is_alphabetic() && narrow(character).is_none() && !character.is_ascii()
    });
    let is_odd = |character: char| {
        is_invisible(character)
            || character.is_control()
            || "＊？".contains(character)
            || (!is_chinese && narrow(character).is_some())
    };
    if text.contains(is_odd) {
        return mistake(text, "has an invisible or a full-width character", "type it again in plain letters");
    }
    Ok(())
}

/// A tool's name, or a glob.
pub(super) fn check_tool(name: &At<&str>) -> Checked<()> {
    const ANY_CHARACTER: &str = "If a tool's name really has this character, write `?` in its place";
    if is_several_names(name) {
        return mistake(
            name,
            "names several tools",
            &format!("write them as a list, as in `[first, second]`, or use a glob. {ANY_CHARACTER}"),
        );
    }
    check_characters(name)?;
    if name.contains(".*") || name.contains(".+") {
        let help =
            "write `send*` for names that start with `send`, or `send.?*` for those that start with `send.`";
        return mistake(name, "looks like a regular expression", help);
    }
    if name.contains(['^', '\\', '(', ')', '[', ']', '{', '}'])
        || name.ends_with(['$', '%', ':', '。'])
        || name.starts_with(['!', '/'])
    {
        return mistake(
            name,
            "is neither a name nor a glob",
            &format!("a glob has only `*` and `?`. {ANY_CHARACTER}"),
        );
    }
    Ok(())
}

pub(super) fn check_path(path: &At<&str>) -> Checked<()> {
    let keys_only = path.replace(['*'], "");
    // A form's field may be named as its label is, such as `Terms and conditions` or `Is urgent?`.
    let is_label = path.starts_with(char::is_uppercase) && path.contains(' ');
    let is_joined = !is_label && [" and ", " or ", " & ", " + "].iter().any(|word| keys_only.contains(word));
    let are_copies =
        path.split([' ', '/', '&', '+']).filter(|key| matches!(*key, "to" | "cc" | "bcc")).count() > 1;
    if keys_only.split('.').any(is_several_names) || is_joined || are_copies || path.contains(['{', '}']) {
        return mistake(path, "names several paths", "write each path on its own");
    }
    check_characters(path)?;
    if path.starts_with("$.") || path.starts_with("$[") {
        return mistake(path, "is not a path", "leave out the `$`, as in `items[*].price`");
    }
    if path.split(['.', '[']).any(|key| key.trim() != key)
        || path.starts_with('/')
        || (path.contains('?') && !is_label)
    {
        return mistake(
            path,
            "is not a path",
            "write keys with dots and no spaces around them, as in `payee.iban`",
        );
    }
    Ok(())
}

fn check_quotes(value: &At<&str>) -> Checked<()> {
    if value.starts_with(CURLY_QUOTES) && value.ends_with(CURLY_QUOTES) {
        return mistake(value, "has quotes in its text", STRAIGHT_QUOTES);
    }
    Ok(())
}

/// A value that a rule compares, such as a choice of `enum` or a folder.
pub(super) fn check_value(value: &At<&str>) -> Checked<()> {
    check_quotes(value)?;
    if value.contains(['，', '、'])
        && value.chars().all(|character| character.is_ascii() || "，、".contains(character))
    {
        return mistake(value, "is one value", "set values apart with a plain comma");
    }
    Ok(())
}

pub(super) fn check_folder(folder: &At<&str>) -> Checked<()> {
    check_value(folder)?;
    if folder.contains('*') || folder.contains(", ") {
        return mistake(
            folder,
            "is not one folder",
            "write `[src, docs]`. A folder covers all that is below it",
        );
    }
    Ok(())
}

pub(super) fn check_regex(pattern: &At<&str>) -> Checked<()> {
    check_quotes(pattern)?;
    if pattern.contains('\u{8}') {
        return mistake(
            pattern,
            "has a backspace",
            "in double quotes YAML reads `\\b` as one; use single quotes",
        );
    }
    if pattern.starts_with('/') && ["/i", "/g", "/gi", "/ig"].iter().any(|flags| pattern.ends_with(flags)) {
        return mistake(
            pattern,
            "has slashes and flags around it",
            "write the expression alone; `(?i)` ignores case",
        );
    }
    Ok(())
}

/// YAML reads `[1,000, 2,000]` as four values. `[100,200]` is two, so a comma with no space after it is
/// a thousands separator only before a zero, or in a list whose other commas do have a space.
pub(super) fn check_thousands<'s>(
    spans: impl Iterator<Item = &'s Range<usize>> + Clone,
    policy: &Source,
) -> Checked<()> {
    let neighbours = spans.clone().zip(spans.skip(1));
    let gap = |first: &Range<usize>, second: &Range<usize>| policy.text_at(&(first.end..second.start));
    let has_spaced_commas = neighbours.clone().any(|(first, second)| gap(first, second) != ",");
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    for (first, second) in neighbours.filter(|(first, second)| gap(first, second) == ",") {
        let before = policy.text_at(first).trim_start_matches('-');
        let group = policy.text_at(second).split('.').next().unwrap_or_default();
        let are_groups =
            (1..=3).contains(&before.len()) && group.len() == 3 && is_digits(before) && is_digits(group);
        // Codes such as `[004,012]` all have three digits.
        if are_groups && (has_spaced_commas || group == "000" || (group.starts_with('0') && before.len() < 3))
        {
            let problem =
                Diagnostic::new(&(first.start..second.end), "this comma makes two values of one number");
            return Err(problem.help(
                "write digits only, as in `1000`. If these are two values, put a space after the comma",
            ));
        }
    }
    Ok(())
}

/// Whether a policy can have an entry with this name.
pub fn can_name_tool(name: &str) -> bool {
    check_tool(&At { value: name, span: 0..0 }).is_ok()
}

/// Whether a policy can have a rule with this path.
pub fn can_name_path(path: &str) -> bool {
    check_path(&At { value: path, span: 0..0 }).is_ok()
}
