//! Finds text that parses, after YAML or CEL has read it otherwise than its author meant.

use toolrail_format::Source;
use toolrail_format::diagnostic::{Checked, Diagnostic};
use toolrail_format::forms::At;

use super::place::of_word;
use crate::policy::spelling;

pub(super) fn check(written: &At<String>, source: &Source) -> Checked<()> {
    check_no_tag(written, source)?;
    let (code, comments) = without_strings(written);
    // A comment that is in the file as it is here has swallowed no other line.
    if comments.iter().any(|comment| !source.text_at(&written.span).contains(comment.trim_end())) {
        return Err(Diagnostic::new(
            &of_word("//", written, source),
            "this comment hides the lines after it",
        )
        .help("YAML has joined the lines; begin the expression with `|` to keep them apart"));
    }
    for list in code.split('[').skip(1).filter_map(|rest| rest.split(']').next()) {
        let start = |item: &str| item.as_ptr().addr() - list.as_ptr().addr();
        let items = list.split(',').map(str::trim).map(|item| start(item)..start(item) + item.len());
        let alone = Source { name: String::new(), text: list.to_owned() };
        spelling::check_thousands(items.collect::<Vec<_>>().iter(), &alone)
            .map_err(|mistake| mistake.at(of_word(list, written, source)))?;
    }
    Ok(())
}

/// YAML reads the start of `when: !a && b` as a tag and an anchor, and drops them. The rest is still an expression.
fn check_no_tag(written: &At<String>, source: &Source) -> Checked<()> {
    let mut before = source.text_at(&(0..written.span.start)).trim_end();
    loop {
        let word = before.rsplit(char::is_whitespace).next().unwrap_or_default();
        if word.starts_with('!') && word != "!!str" {
            let span = before.len() - word.len()..before.len();
            return Err(Diagnostic::new(&span, "YAML takes a leading `!` for a tag")
                .help("put the expression in single quotes"));
        }
        if !word.starts_with('&') {
            return Ok(());
        }
        before = before.strip_suffix(word).unwrap_or_default().trim_end();
    }
}

/// The expression with its strings emptied and its comments taken out, and those comments.
fn without_strings(text: &str) -> (String, Vec<&str>) {
    let (mut code, mut comments, mut rest) = (String::new(), Vec::new(), text.chars());
    loop {
        if rest.as_str().starts_with("//") {
            let (comment, after) = rest.as_str().split_once('\n').unwrap_or((rest.as_str(), ""));
            comments.push(comment);
            rest = after.chars();
            continue;
        }
        let Some(character) = rest.next() else { return (code, comments) };
        if matches!(character, '"' | '\'') {
            let is_raw = code.ends_with(['r', 'R']);
            while let Some(inner) = rest.next().filter(|&inner| inner != character) {
                if inner == '\\' && !is_raw {
                    rest.next();
                }
            }
        }
        code.push(character);
    }
}
