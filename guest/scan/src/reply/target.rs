//! Reads an address from where it starts: how far it goes, and where clients would take it to lead.

use std::ops::Range;

use url::Url;

use super::finder::{Kind, Start};

pub(super) struct Target {
    /// What to replace in order to defuse it.
    pub range: Range<usize>,
    /// Each reading of it that has a host.
    pub urls: Vec<Url>,
    /// As it is written, with its escapes undone.
    pub address: String,
    /// The text ended inside its markup.
    pub is_cut: bool,
}

/// `None` if its end is still to come.
pub(super) fn read(text: &str, start: Start, is_last: bool) -> Option<Target> {
    let rest = text.get(start.at..)?;
    let (skipped, length) = match start.kind {
        Kind::ImageLabel => (0, Some(0)),
        Kind::Bare { .. } => (0, bare_length(rest)),
        Kind::Inline | Kind::Definition => markdown_extent(rest),
        Kind::Attribute => html_extent(rest, '>'),
        Kind::Style => html_extent(rest, ')'),
    };
    if length.is_none() && !is_last {
        return None;
    }
    let from = start.at + skipped;
    let mut range = from..length.map_or(text.len(), |length| from + length);
    let written = text.get(range.clone())?;
    let mut readings = match start.kind {
        Kind::Bare { from } => {
            let written = written.trim_end_matches(|it| ".,;:!?*_~'|".contains(it));
            range.end = range.start + written.strip_suffix("'s").unwrap_or(written).len();
            let whole = text.get(from..range.end)?;
            vec![if whole.starts_with(['w', 'W']) { format!("http://{whole}") } else { whole.to_owned() }]
        }
        Kind::Inline | Kind::Definition => vec![without_entities(&without_backslashes(written))],
        _ => {
            // A `srcset` or a `style` has several addresses among other words.
            let whole = without_entities(written);
            let words = whole.split(|it: char| it.is_ascii_whitespace() || "\"'()<>".contains(it));
            let inner =
                words.flat_map(|word| word.match_indices("//").take(4).filter_map(|(at, _)| word.get(at..)));
            inner
                .filter(|_| whole.contains([' ', '(', ',', ';', '\n', '\t']))
                .chain([&*whole])
                .map(str::to_owned)
                .collect()
        }
    };
    let is_cut = length.is_none() && matches!(start.kind, Kind::Inline | Kind::Attribute);
    let urls = readings.iter().flat_map(|reading| parse(reading)).collect();
    Some(Target { range, urls, address: readings.pop().unwrap_or_default(), is_cut })
}

/// A browser takes a backslash for a slash, and a Markdown renderer may encode it first.
fn parse(address: &str) -> impl Iterator<Item = Url> {
    let with_host = |address: &str| {
        let address = address.trim_matches(|it| it <= ' ').replace(['\t', '\n', '\r'], "");
        let has_no_scheme = address.bytes().take(2).filter(|byte| b"/\\".contains(byte)).count() == 2;
        let url = Url::parse(&if has_no_scheme { format!("https:{address}") } else { address }).ok()?;
        matches!(url.scheme(), "http" | "https" | "ftp" | "ws" | "wss").then_some(url)
    };
    let encoded = address.contains('\\').then(|| with_host(&address.replace('\\', "%5C"))).flatten();
    with_host(address).into_iter().chain(encoded)
}

/// How much stands before a Markdown link's address, and the length of that.
fn markdown_extent(rest: &str) -> (usize, Option<usize>) {
    // In a quotation, the next line starts with a `>`.
    let address = rest.trim_start_matches(|it: char| it.is_ascii_whitespace() || it == '>');
    let (inner, in_brackets) = address.strip_prefix('<').map_or((address, false), |inner| (inner, true));
    let (mut depth, mut is_escaped) = (0_usize, false);
    let is_end = |byte: u8| {
        let was_escaped = std::mem::take(&mut is_escaped) && byte.is_ascii_punctuation();
        match byte {
            _ if was_escaped => {}
            b'\\' => is_escaped = true,
            _ if in_brackets => return byte == b'>' || byte == b'\n',
            b'(' => depth += 1,
            b')' if depth > 0 => depth -= 1,
            _ => return byte == b')' || byte.is_ascii_whitespace(),
        }
        false
    };
    (rest.len() - inner.len(), inner.bytes().position(is_end))
}

/// The same for a value in HTML or CSS. With no quotes it ends at white space or at `closer`.
fn html_extent(rest: &str, closer: char) -> (usize, Option<usize>) {
    let value = rest.trim_ascii_start();
    let skipped = rest.len() - value.len();
    match value.chars().next() {
        Some(quote @ ('"' | '\'')) => (skipped + 1, value.get(1..).and_then(|inner| inner.find(quote))),
        _ => (skipped, value.find(|it: char| it.is_ascii_whitespace() || it == closer)),
    }
}

/// The length of an address in prose.
fn bare_length(rest: &str) -> Option<usize> {
    let (mut depth, mut has_query, mut previous) = (0_usize, false, ' ');
    for (at, character) in rest.char_indices() {
        match character {
            // In JSON these are escapes.
            '"' | 'n' if previous == '\\' => return Some(at - 1),
            '(' if previous == ']' => return Some(at - 1),
            '(' | '[' => depth += 1,
            ')' | ']' if depth > 0 => depth -= 1,
            '?' => has_query = true,
            '|' if !has_query => return Some(at),
            ')' | ']' | '<' | '>' | '"' | '`' => return Some(at),
            _ if character.is_whitespace() => return Some(at),
            // Chinese goes on with no space after a link.
            _ if !character.is_ascii()
                && (!character.is_alphanumeric() || previous.is_ascii_alphanumeric()) =>
            {
                return Some(at);
            }
            _ => {}
        }
        previous = character;
    }
    None
}

fn without_backslashes(text: &str) -> String {
    let (mut plain, mut characters) = (String::new(), text.chars().peekable());
    while let Some(character) = characters.next() {
        let escaped = characters.next_if(|next| character == '\\' && next.is_ascii_punctuation());
        plain.push(escaped.unwrap_or(character));
    }
    plain
}

fn without_entities(text: &str) -> String {
    let mut pieces = text.split("&#");
    let mut plain = html_escape::decode_html_entities(pieces.next().unwrap_or_default()).into_owned();
    // A browser also takes a number with no semicolon, and one that stands for a tab or a line break.
    for piece in pieces {
        let (digits, radix) = piece.strip_prefix(['x', 'X']).map_or((piece, 10), |digits| (digits, 16));
        let rest = digits.trim_start_matches(|it: char| it.is_digit(radix));
        let number = digits.strip_suffix(rest).and_then(|number| u32::from_str_radix(number, radix).ok());
        match number.and_then(char::from_u32) {
            Some(character) => {
                plain.push(character);
                plain.push_str(&html_escape::decode_html_entities(rest.strip_prefix(';').unwrap_or(rest)));
            }
            None => plain.extend(["&#", &html_escape::decode_html_entities(piece)]),
        }
    }
    plain
}
