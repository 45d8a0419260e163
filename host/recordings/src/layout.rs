//! Tells from a file's first lines how its records are laid out.

use std::io::{self, BufRead, Read};

use serde::de::IgnoredAny;

pub(crate) const BOM: &[u8] = b"\xef\xbb\xbf";
const HEAD_BYTES: u64 = 1 << 20;
/// So many lines with no JSON among them are some other kind of file, not bad records.
const FOREIGN_LINES: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Layout {
    /// A record a line.
    Lines,
    /// Values that end where their brackets close: an array, or objects over several lines.
    Document,
    Foreign,
}

/// Reads into `head` only as far as it takes to tell, so that a live pipe isn't kept waiting.
pub(crate) fn detect(reader: &mut impl BufRead, head: &mut Vec<u8>) -> io::Result<Layout> {
    let mut reader = reader.take(HEAD_BYTES);
    let mut next_line = || loop {
        let from = head.len();
        if reader.read_until(b'\n', head)? == 0 {
            return io::Result::Ok(Vec::new());
        }
        let line = trim(head.get(from..).unwrap_or_default());
        if !line.is_empty() {
            return Ok(line.to_vec());
        }
    };
    let starts = |line: &[u8], with: &[u8]| line.first().is_some_and(|byte| with.contains(byte));
    let ends = |line: &[u8], with: &[u8]| line.last().is_some_and(|byte| with.contains(byte));

    let first = next_line()?;
    let is_document = match first.first() {
        None => false,
        Some(b'{') if opens_har(&first) => true,
        Some(b'{') if serde_json::from_slice::<IgnoredAny>(&first).is_ok() => false,
        // Either the object goes on, or it is a broken line with other records below it.
        Some(b'{') => match next_line()? {
            second if starts(&second, b"{") => {
                ends(&first, b"[,:") && (ends(&second, b"{[,:") || starts(&next_line()?, b"]},"))
            }
            second => starts(&second, b"\"[]},:"),
        },
        Some(b'[') => ends(&first, b"[,") || !starts(&next_line()?, b"{"),
        Some(_) => {
            for _ in 1..FOREIGN_LINES {
                if starts(&next_line()?, b"{") {
                    return Ok(Layout::Lines);
                }
            }
            return Ok(Layout::Foreign);
        }
    };
    Ok(if is_document { Layout::Document } else { Layout::Lines })
}

/// Files that were joined with `cat` have a byte-order mark on later lines too.
pub(crate) fn trim(line: &[u8]) -> &[u8] {
    line.strip_prefix(BOM).unwrap_or(line).trim_ascii()
}

fn opens_har(text: &[u8]) -> bool {
    let opening = br#"{"log":{"#;
    text.iter().filter(|byte| !byte.is_ascii_whitespace()).take(opening.len()).eq(opening)
}

/// Whether `text` is a HAR file up to its list of entries, which can outgrow any record.
pub(crate) fn reaches_har_entries(text: &[u8]) -> bool {
    let key = text.trim_ascii_end().strip_suffix(b":").unwrap_or_default().trim_ascii_end();
    key.ends_with(br#""entries""#) && opens_har(text)
}
