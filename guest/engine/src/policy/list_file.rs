//! Reads the entries of a list as people and spreadsheets save them.
//!
//! A line such as `ACC-666,fraud` would load as one entry that no value ever equals, and a denylist of such
//! lines is off without anyone knowing. So a line either has one clear reading, or it is an error.

use std::borrow::Cow;
use std::ops::Range;

use toolrail_format::diagnostic::{Checked, Diagnostic};
use toolrail_scan::is_invisible;

use super::spelling::QUOTES;
use crate::facts::normal::{count_digits, is_number};

/// What spreadsheets and people put between columns.
const SEPARATORS: [char; 7] = [',', ';', '\t', '|', '，', '；', '、'];
const QUOTE_IT: &str =
    "keep one entry a line, and put a note after ` # `. If this is one entry, put it in double quotes";

pub(super) struct Entry<'t> {
    pub text: Cow<'t, str>,
    pub span: Range<usize>,
    /// Quotes say that all of the text is the entry.
    pub is_quoted: bool,
}

/// A list's text with one kind of line ending, so that a diagnostic counts its lines as an editor does.
pub(super) fn with_plain_lines(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace(['\r', '\u{2028}', '\u{85}'], "\n")
}

/// `text` has been through [`with_plain_lines`].
pub(super) fn entries(text: &str) -> Checked<Vec<Entry<'_>>> {
    let (mut entries, mut start) = (Vec::new(), 0);
    for line in text.split('\n') {
        let span = start..start + line.len();
        start = span.end + 1;
        entries.extend(read_line(line, span)?);
    }
    Ok(entries)
}

fn trim(text: &str) -> &str {
    text.trim_matches(|character: char| character.is_whitespace() || is_invisible(character))
}

/// A row of a spreadsheet has a separator for each of its empty cells.
fn trim_cells(text: &str) -> &str {
    text.trim_matches(|it: char| it.is_whitespace() || is_invisible(it) || SEPARATORS.contains(&it))
}

fn read_line(line: &str, span: Range<usize>) -> Checked<Option<Entry<'_>>> {
    let row = trim_cells(line);
    let is_comment = without_comment(row).is_empty();
    // A comment in another encoding does no harm, but a NUL shows that the whole file is UTF-16.
    if line.contains('\0')
        || (!is_comment && line.contains(|it: char| it == '\u{fffd}' || (it.is_control() && it != '\t')))
    {
        return Err(Diagnostic::new(&span, "this line is not UTF-8 text").help("save the list as UTF-8"));
    }
    if is_comment {
        return Ok(None);
    }
    let entry = match row.strip_prefix('"') {
        Some(rest) => {
            let (text, after) = until_closing_quote(rest).ok_or_else(|| {
                Diagnostic::new(&span, "this quote is not closed").help("keep one entry a line")
            })?;
            if !without_comment(trim_cells(after)).is_empty() {
                return Err(Diagnostic::new(&span, "this line has more than one column").help(QUOTE_IT));
            }
            Entry { text: trim(text).replace("\"\"", "\"").into(), span, is_quoted: true }
        }
        None => Entry { text: trim_cells(without_comment(row)).into(), span, is_quoted: false },
    };
    // A spreadsheet puts a comment in quotes too, if it has a comma.
    Ok(Some(entry).filter(|entry| !entry.text.is_empty() && !entry.text.starts_with("# ")))
}

/// Inside quotes, two quotes stand for one.
fn until_closing_quote(text: &str) -> Option<(&str, &str)> {
    let mut quotes = text.match_indices('"').map(|(at, _)| at).peekable();
    while let Some(at) = quotes.next() {
        if quotes.next_if_eq(&(at + 1)).is_none() {
            return Some((text.get(..at)?, text.get(at + 1..)?));
        }
    }
    None
}

/// A `#` that stands alone starts a comment, so that `#general` can be an entry.
fn without_comment(line: &str) -> &str {
    for (at, _) in line.match_indices('#') {
        let (before, rest) = line.split_at_checked(at).unwrap_or_default();
        let starts_a_word = before.chars().next_back().is_none_or(char::is_whitespace);
        if starts_a_word && rest.trim_start_matches('#').chars().next().is_none_or(char::is_whitespace) {
            return before.trim_end();
        }
    }
    line
}

impl Entry<'_> {
    /// An error if the entry is surely not what its author meant.
    ///
    /// A misread allowlist fails closed, so there an entry that could be a real value is taken as one.
    pub fn check(&self, only_allows: bool) -> Checked<()> {
        let text = &*self.text;
        let problem = |title: &str, help: &str| Err(Diagnostic::new(&self.span, title).help(help));
        if is_rounded_number(text) && !(only_allows && self.is_quoted && !text.contains('+')) {
            return problem(
                "a spreadsheet has rewritten this number",
                "format the column as text, enter it again, and export it",
            );
        }
        if text.contains("??") {
            return problem("this entry has lost some of its characters", "save the list as UTF-8");
        }
        if self.is_quoted {
            return Ok(());
        }
        if text.starts_with(QUOTES) || text.starts_with("=\"") || ends_with_lone_quote(text) {
            return problem("this entry has a quote around it", "remove it, or use straight double quotes");
        }
        if has_bullet(text) {
            return problem("this entry starts with a bullet or a line's number", "write the entry alone");
        }
        if !only_allows && is_address_range(text) {
            let help = "list each address. If the range itself is the value, put it in double quotes";
            return problem("a list can't match a range of addresses", help);
        }
        // A directory's names and a URL's parameters have separators of their own.
        let has_parameters = only_allows && text.contains('=');
        if (has_columns(text) && !has_parameters) || has_note(text, only_allows) {
            return problem("this line has more than one column", QUOTE_IT);
        }
        Ok(())
    }
}

fn ends_with_lone_quote(text: &str) -> bool {
    let is_lone = |(open, close)| text.ends_with(close) && !text.trim_end_matches(close).contains(open);
    [('"', '"'), ('“', '”'), ('「', '」')].into_iter().any(is_lone)
}

/// Such as `192.168.1.0/24`. People deny `0.0.0.0/0` as a value, to keep a firewall shut.
fn is_address_range(text: &str) -> bool {
    text.split_once('/').is_some_and(|(address, bits)| {
        address.parse::<std::net::IpAddr>().is_ok() && bits.parse::<u8>().is_ok_and(|bits| bits > 0)
    })
}

/// Such as `8.22123E+14`, whose last digits are lost, or `12345678.0`.
fn is_rounded_number(text: &str) -> bool {
    let Some((number, exponent)) = text.split_once(['E', 'e']) else {
        let is_zeros = |fraction: &str| matches!(fraction, "0" | "00");
        return text
            .split_once('.')
            .is_some_and(|(whole, rest)| whole.len() >= 6 && is_number(whole) && is_zeros(rest));
    };
    let is_scientific = exponent.starts_with('+') || number.contains('.');
    is_scientific && is_number(exponent.trim_start_matches('+')) && is_number(&number.replace(['.', ','], ""))
}

fn has_bullet(text: &str) -> bool {
    let Some((first, _)) = text.split_once(' ') else { return false };
    let is_line_number = first.strip_suffix(['.', ')']).is_some_and(|number| number.parse::<u16>().is_ok());
    is_line_number || matches!(first, "-" | "*" | "•" | "·")
}

/// A name has a comma before a space or after a dot, as in `Acme, Inc.` and `Acme Co.,Ltd`.
fn has_columns(text: &str) -> bool {
    text.replace(", ", " ").replace(".,", ".").contains(SEPARATORS)
}

/// Whether an address, a host or an account is followed by something else.
fn has_note(text: &str, only_allows: bool) -> bool {
    let Some(end) = text.find([' ', '\u{3000}', '\u{a0}', '#', '（']).filter(|&end| end > 0) else {
        return false;
    };
    let (first, rest) = text.split_at_checked(end).unwrap_or_default();
    // `Amazon.com Inc` is a name, and `evil.example phishing` is not.
    let word = first.trim_end_matches(',');
    let is_host = word.split('.').count() > 1
        && word.split('.').all(|label| {
            label.len() > 1 && label.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-')
        });
    let is_id = first.is_ascii() && first.len() >= 6 && count_digits(first) >= 3;
    // `PROJ-123 Fix login` may be a title.
    let may_be_title =
        only_allows && first.contains(char::is_alphabetic) && rest.contains(char::is_alphabetic);
    let is_whole_identifier =
        is_host || first.contains('@') || first.contains("://") || (is_id && !may_be_title);
    // A URL has a fragment, and a number may go on in further groups.
    let is_fragment = rest.starts_with('#') && (first.contains('/') || count_digits(rest) + 1 == rest.len());
    let is_more_groups = !first.ends_with(',')
        && rest.bytes().all(|byte| byte.is_ascii_digit() || b" -".contains(&byte))
        && count_digits(first) + count_digits(rest) <= 19
        && count_digits(first) < 10;
    // `3M, Inc.` is a name.
    let has_second_column = first.ends_with(',') && count_digits(first) > 1;
    let has_comment =
        rest.starts_with(" #") && (count_digits(first) > 0 || first.trim_end_matches('.').contains('.'));
    (is_whole_identifier && !is_fragment && !is_more_groups) || has_second_column || has_comment
}

#[cfg(test)]
mod tests {
    use toolrail_format::Source;

    use super::*;

    /// The entries, or the rendered error.
    fn read(text: &str) -> Result<Vec<String>, String> {
        let source = Source { name: "list.txt".to_owned(), text: with_plain_lines(text) };
        let checked = entries(&source.text).and_then(|found| {
            found.iter().map(|entry| entry.check(false).map(|()| entry.text.to_string())).collect()
        });
        checked.map_err(|diagnostic| diagnostic.as_error(&source))
    }

    #[test]
    fn a_line_with_one_reading_gives_the_clean_entry() {
        for line in [
            "ACC-666,",
            "ACC-666;;",
            ",ACC-666\t\t",
            "\"ACC-666\"",
            "\" ACC-666 \",, # fraud",
            "ACC-666 # fraud, 2025",
            "\u{200e}ACC-666\u{200b}\u{a0}",
            ",,\n\"\"\n## Accounts\n\"# closed, all\",\nACC-666",
        ] {
            assert_eq!(read(line), Ok(vec!["ACC-666".to_owned()]), "{line}");
        }
    }

    #[test]
    fn names_and_numbers_stay_whole() {
        for line in [
            "#general",
            "Acme, Inc.",
            "Acme Co.,Ltd.",
            "3M, Inc.",
            "Amazon.com, Inc.",
            "台北101 購物中心",
            "專案「晨曦」",
            "0.0.0.0/0",
            "12e345",
            "Store #12",
            "Amazon.com Inc",
            "O'Brien",
            "7-Eleven Taiwan",
            "12 Main St, Springfield",
            "GB29 NWBK 6016 1331 9268 19",
            "0001234 0567890",
            "+886 912 345 678",
            "(812) 20881000123456",
            "Al <a@evil.example>",
            "https://example.com/a#b",
            "台灣積體電路製造（股）公司",
            "1.5",
        ] {
            assert_eq!(read(line), Ok(vec![line.to_owned()]));
        }
        assert_eq!(read("\"a,\"\"b\"\" #c\""), Ok(vec!["a,\"b\" #c".to_owned()]));
    }

    #[test]
    fn any_other_line_is_an_error_with_its_number() {
        for line in [
            "ACC-666,fraud",
            "ACC-666, fraud",
            "ACC-666\tfraud",
            "Shell Corp;fraud",
            "王小明，詐騙",
            "ACC-666 #fraud",
            "ACC-666#fraud",
            "A1 #fraud",
            "ACC-666 fraud",
            "ACC-666 ACC-667",
            "20881000123456 20881000123457",
            "a@evil.example (fraud)",
            "evil.example #fraud",
            "evil.example phishing",
            "\"ACC-666\",\"fraud\"",
            "\"ACC-666",
            "'ACC-666'",
            "'0012345678",
            "=\"0012345678\"",
            "“ACC-666”",
            "- ACC-666",
            "1. ACC-666",
            "8.22123E+14",
            "\"8,22123E+14\"",
            "8.22123E14",
            "evil.example, phishing",
            "12345678.0",
            "???",
            "A\0C\0C\0",
            "\u{fffd}\u{fffd}",
        ] {
            let error = read(&format!("first\r\nsecond\r{line}\n")).unwrap_err();
            assert!(error.contains("list.txt:3:"), "{line}: {error}");
        }
    }
}
