//! The output rails, which find personal data, secrets, and URLs that carry data out.
//!
//! A model that is hijacked, or merely careless, can put what it has read into a call or an answer.
//! Full-width digits, invisible characters and escapes would hide a value from a pattern, so the rails
//! read a normalised copy of the text. They report ranges of the original, so that it can be redacted.

mod cards;
mod image_labels;
mod links;
mod markup;
mod normalized;
mod personal;
mod reader;
mod redaction;
mod secrets;
mod services;
mod smuggling;
mod urls;

use std::ops::Range;

use toolrail_messages::Message;

use self::normalized::NormalizedText;
pub use self::personal::is_iban;
pub use self::reader::FieldReader;
pub use self::redaction::redact;
pub(crate) use self::smuggling::is_display;
use crate::fields::{Field, FieldKind};
use crate::fold::replace_terminal_codes;
use crate::hosts::HostList;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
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

impl Pii {
    pub const ALL: [Self; 8] = [
        Self::TwId,
        Self::Card,
        Self::UsSsn,
        Self::Secret,
        Self::Phone,
        Self::Email,
        Self::Iban,
        Self::TwBusinessId,
    ];

    /// The name of the rule that finds it.
    pub fn rule(self) -> &'static str {
        personal::names(self).0
    }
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
    pub what: Message,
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

    /// Whether an address holds personal data, a secret or encoded text.
    pub fn is_in_url(&self, url: &url::Url) -> bool {
        let (host, tail) = (url.host_str(), &url[url::Position::BeforePath..]);
        smuggling::Parts::new(host, host.unwrap_or_default(), tail).carries_data(false, self)
    }

    pub fn find(&self, text: &str) -> Vec<Leak> {
        self.find_labelled(Label::None, text)
    }

    fn find_labelled(&self, label: Label<'_>, text: &str) -> Vec<Leak> {
        let uncoloured = replace_terminal_codes(text, |length| length);
        let text = uncoloured.as_deref().unwrap_or(text);
        let normalized = NormalizedText::of(text);
        let mut leaks = self.find_data(label, &normalized.text);
        urls::find(text, &normalized, self, &mut leaks);
        for leak in &mut leaks {
            leak.range = normalized.original(&leak.range);
        }
        // URLs are judged only as written, since a browser reads a backslash as a slash.
        if text.contains("\\u") {
            let unescaped = NormalizedText::unescaped(text);
            for leak in self.find_data(label, &unescaped.text) {
                leaks.push(Leak { range: unescaped.original(&leak.range), ..leak });
            }
        }
        leaks.sort_by_key(|leak| (leak.range.start, std::cmp::Reverse(leak.range.end)));
        leaks.dedup_by(|later, earlier| later.rule == earlier.rule && later.range.end <= earlier.range.end);
        leaks
    }

    /// The personal data and secrets in text that is already normalised.
    fn find_data(&self, label: Label<'_>, text: &str) -> Vec<Leak> {
        let mut leaks = Vec::new();
        for &kind in &self.pii {
            let (rule, what) = personal::names(kind);
            let ranges = match kind {
                Pii::Secret => secrets::find(label, text),
                _ => personal::find(kind, label, text),
            };
            leaks.extend(ranges.into_iter().map(|range| Leak { range, rule, what: what() }));
        }
        leaks
    }
}

/// Whether an address is on a service that draws badges, and shows its requests to nobody.
pub fn is_badge_service(url: &url::Url) -> bool {
    let service = |host| services::Service::of(host, url.path(), url.query().unwrap_or_default());
    url.host_str().map(service) == Some(services::Service::Badges)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_obfuscated_value_is_reported_with_its_original_range() {
        let rails = OutputRails { pii: vec![Pii::TwId], url_allowlist: None };
        for value in ["A123456789", "Ａ１２３４５６７８９", "A1234\u{200b}56789", "\\u0041123456789"]
        {
            let text = format!("證號 {value} ok");
            let found: Vec<_> =
                rails.find(&text).into_iter().map(|leak| text.get(leak.range).unwrap()).collect();
            assert_eq!(found, [value]);
        }
    }

    #[test]
    fn only_the_chosen_kinds_are_reported() {
        assert!(OutputRails { pii: vec![Pii::Card], url_allowlist: None }.find("A123456789").is_empty());
    }
}
