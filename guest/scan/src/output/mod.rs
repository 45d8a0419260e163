//! Output rails: does this text carry personal data or a secret, or a URL that takes data out?

mod cards;
mod links;
mod markup;
mod personal;
mod plain;
mod reader;
mod redaction;
mod secrets;
mod urls;

use std::ops::Range;

pub use self::personal::is_iban;
use self::plain::Plain;
pub use self::reader::FieldReader;
pub use self::redaction::redact;
use crate::fields::{Field, FieldKind};
use crate::fold::replace_terminal_codes;
use crate::hosts::HostList;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pii {
    TwId,
    Card,
    UsSsn,
    Secret,
    Phone,
    Email,
    Iban,
    TwBusinessId,
}

#[derive(Debug, Clone, Default)]
pub struct OutputRails {
    pub pii: Vec<Pii>,
    /// With no list, only URLs that smuggle data are findings.
    pub url_allowlist: Option<HostList>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Leak {
    pub range: Range<usize>,
    pub rule: &'static str,
    /// What it is, as a noun phrase.
    pub what: &'static str,
}

/// What stands before a field, and may tell what it is.
#[derive(Debug, Clone, Copy)]
enum Label<'a> {
    None,
    Key(&'a str),
    /// The item before it in a list.
    Neighbour(&'a str),
}

impl OutputRails {
    /// For the fields of one value, in order.
    pub fn reader(&self) -> FieldReader<'_> {
        FieldReader::new(self)
    }

    /// The leaks in a field, in order. Its key is read with it, since `password` or `ssn` tells what a value is.
    fn find_in(&self, field: &Field<'_>) -> Vec<Leak> {
        let key = field.path.rsplit('.').next().and_then(|last| last.split('[').next()).unwrap_or_default();
        let has_key = !key.is_empty() && field.kind != FieldKind::Key;
        self.find_labelled(if has_key { Label::Key(key) } else { Label::None }, field.text)
    }

    pub fn find(&self, text: &str) -> Vec<Leak> {
        self.find_labelled(Label::None, text)
    }

    fn find_labelled(&self, label: Label<'_>, text: &str) -> Vec<Leak> {
        let uncoloured = replace_terminal_codes(text, |length| length);
        let text = uncoloured.as_deref().unwrap_or(text);
        let plain = Plain::of(text);
        let mut leaks = self.find_data(label, &plain.text);
        urls::find(&plain.text, self, &mut leaks);
        for leak in &mut leaks {
            leak.range = plain.original(&leak.range);
        }
        // URLs are judged only as written, since a browser reads a backslash as a slash.
        if text.contains("\\u") {
            let unescaped = Plain::unescaped(text);
            for leak in self.find_data(label, &unescaped.text) {
                leaks.push(Leak { range: unescaped.original(&leak.range), ..leak });
            }
        }
        leaks.sort_by_key(|leak| (leak.range.start, std::cmp::Reverse(leak.range.end)));
        leaks.dedup_by(|later, earlier| later.rule == earlier.rule && later.range.end <= earlier.range.end);
        leaks
    }

    /// The personal data and secrets in text that is already plain.
    fn find_data(&self, label: Label<'_>, text: &str) -> Vec<Leak> {
        let mut leaks = Vec::new();
        for &kind in &self.pii {
            let (rule, what) = personal::names(kind);
            let ranges = match kind {
                Pii::Secret => secrets::find(label, text),
                _ => personal::find(kind, label, text),
            };
            leaks.extend(ranges.into_iter().map(|range| Leak { range, rule, what }));
        }
        leaks
    }
}

/// Whether no letter or digit comes just before `at`. Those of an escape, as in `\n` and `%20`, don't count.
fn starts_a_word(text: &str, at: usize) -> bool {
    match text.as_bytes().get(..at).unwrap_or_default() {
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', b'0' | b'2' | b'3', b'0'..=b'9' | b'A'..=b'F'] | [] => {
            true
        }
        [.., last] => !last.is_ascii_alphanumeric(),
    }
}
