//! Output rails: does this text carry personal data or a secret, or a URL that takes data out?

mod links;
mod personal;
mod secrets;
mod urls;

use std::borrow::Cow;
use std::ops::Range;

pub use self::personal::is_iban;
use crate::fields::{Field, FieldKind};
use crate::fold::{is_invisible, narrow, replace_terminal_codes};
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

/// A longer field is no mere value of its key.
const LABELLED_BYTES: usize = 512;

impl OutputRails {
    /// The leaks in a field, in order. Its key is read with it, since `password` or `ssn` tells what a value is.
    pub fn find_in(&self, field: &Field<'_>) -> Vec<Leak> {
        let key = field.path.rsplit('.').next().and_then(|last| last.split('[').next()).unwrap_or_default();
        if key.is_empty() || field.kind == FieldKind::Key || field.text.len() > LABELLED_BYTES {
            return self.find(field.text);
        }
        let label = format!("{key}:\n");
        let within = |at: usize| at.saturating_sub(label.len());
        let mut leaks = self.find(&[&label, field.text].concat());
        leaks.iter_mut().for_each(|leak| leak.range = within(leak.range.start)..within(leak.range.end));
        leaks.retain(|leak| !leak.range.is_empty());
        leaks
    }

    pub fn find(&self, text: &str) -> Vec<Leak> {
        let uncoloured = replace_terminal_codes(text, |length| length);
        let plain = Plain::of(uncoloured.as_deref().unwrap_or(text));
        let mut leaks = Vec::new();
        for &kind in &self.pii {
            let (rule, what) = personal::names(kind);
            let ranges = if kind == Pii::Secret {
                secrets::find(&plain.text)
            } else {
                personal::find(kind, &plain.text)
            };
            leaks.extend(ranges.into_iter().map(|range| Leak { range, rule, what }));
        }
        urls::find(&plain.text, self, &mut leaks);
        for leak in &mut leaks {
            leak.range = plain.original(leak.range.start)..plain.original(leak.range.end);
        }
        leaks.sort_by_key(|leak| (leak.range.start, std::cmp::Reverse(leak.range.end)));
        leaks
    }
}

/// `text` with each leak replaced by a note of its kind.
pub fn redact(text: &str, leaks: &[Leak]) -> Option<String> {
    let mut edits = toolrail_json::Edits::default();
    let mut covered = 0;
    for leak in leaks {
        if leak.range.end > covered {
            edits.replace(
                leak.range.start.max(covered)..leak.range.end,
                format!("[removed by Toolrail: {}]", leak.rule),
            );
            covered = leak.range.end;
        }
    }
    edits.apply(text)
}

/// Text with full-width forms made ASCII and invisible characters dropped, and the way back.
struct Plain<'a> {
    text: Cow<'a, str>,
    /// From each of these offsets on, how many bytes the original is ahead.
    shifts: Vec<(u32, u32)>,
}

impl<'a> Plain<'a> {
    fn of(original: &'a str) -> Self {
        if original.is_ascii() {
            return Self { text: original.into(), shifts: Vec::new() };
        }
        let (mut text, mut shifts) = (String::with_capacity(original.len()), Vec::new());
        for (at, character) in original.char_indices() {
            // Chinese punctuation ends a URL, which the ASCII marks don't.
            match narrow(character).filter(|ascii| !matches!(ascii, ',' | ';' | '!')) {
                None if !is_invisible(character) => text.push(character),
                ascii => {
                    text.extend(ascii);
                    shifts.push((text.len() as u32, (at + character.len_utf8() - text.len()) as u32));
                }
            }
        }
        Self { text: text.into(), shifts }
    }

    fn original(&self, at: usize) -> usize {
        let passed = self.shifts.partition_point(|&(from, _)| from as usize <= at);
        at + self.shifts.get(passed.wrapping_sub(1)).map_or(0, |&(_, ahead)| ahead as usize)
    }
}
