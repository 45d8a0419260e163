//! Finds the values to mask in one text, and the stand-ins that it has already.

use std::ops::Range;
use std::rc::Rc;

use sha2::{Digest, Sha256};
use toolrail_json::Value;
use toolrail_scan::fields::walk_json;
use toolrail_scan::output::{OutputRails, Pii};

use crate::checks::memo::Memo;
use crate::facts::stand_in;

/// What a text holds, of the kinds that are masked anywhere.
#[derive(Debug, Default)]
pub(crate) struct Contents {
    pub values: Vec<(Pii, String)>,
    pub stand_ins: Vec<String>,
}

/// By the digest of the text. Clients resend the same texts on every turn.
pub(crate) type RecentContents = Memo<[u8; 32], Rc<Contents>, { 1 << 20 }>;

impl Contents {
    fn of(value: Value<'_>, rails: &OutputRails) -> Self {
        let (mut contents, mut reader) = (Self::default(), rails.reader());
        walk_json(value, "", &mut |field| {
            let mut covered = 0;
            for leak in reader.find_in(&field) {
                let Some(&kind) = rails.pii.iter().find(|kind| kind.rule() == leak.rule) else { continue };
                let range =
                    if kind == Pii::Email { mail_address(field.text, leak.range) } else { Some(leak.range) };
                let text = range.filter(|range| range.end > covered).and_then(|range| {
                    covered = range.end;
                    field.text.get(range)
                });
                // After `password=`, a stand-in looks like a secret itself.
                let text = text.filter(|text| stand_in::find(text).is_empty());
                contents.values.extend(text.map(|text| (kind, text.to_owned())));
            }
            contents.stand_ins.extend(stand_in::find(field.text).into_iter().map(|(_, written)| written));
            None
        });
        contents
    }

    pub fn remembered(value: Value<'_>, rails: &OutputRails, recent: &mut RecentContents) -> Rc<Self> {
        let key = Sha256::digest(value.raw()).into();
        if let Some(contents) = recent.get(key) {
            return Rc::clone(contents);
        }
        let contents = Rc::new(Self::of(value, rails));
        let texts = contents.values.iter().map(|(_, text)| text).chain(&contents.stand_ins);
        recent.insert(key, Rc::clone(&contents), texts.map(|text| text.len() + 32).sum());
        contents
    }
}

/// The exact extent of an e-mail address. The rails only need to find one, but this one will be put back and used.
fn mail_address(text: &str, found: Range<usize>) -> Option<Range<usize>> {
    let (before, address) = (text.get(..found.start)?, text.get(found.clone())?);
    // In a list with no spaces the last word is all that came before, so it is read only after a colon.
    let word = || {
        before.rsplit(|it: char| !it.is_ascii_graphic() || "\"'<(".contains(it)).next().unwrap_or_default()
    };
    let is_login = address.starts_with("git@") || (before.ends_with(':') && word().contains("://"));
    if is_login || [".png", ".jpg", ".svg", ".webp"].iter().any(|ending| address.ends_with(ending)) {
        return None;
    }
    let is_in_name = |it: char| it.is_ascii_alphanumeric() || it == '.';
    let start = match before.strip_suffix('\'') {
        // As in `sean.o'brien`.
        Some(name)
            if name.ends_with(|it: char| it.is_ascii_alphabetic())
                && !text.get(found.end..)?.starts_with('\'') =>
        {
            name.trim_end_matches(is_in_name).len()
        }
        // The letters of an escape are no part of it.
        _ if before.ends_with('\\') && address.starts_with('u') => found.start + 5,
        _ if before.ends_with('\\') && address.starts_with(['n', 'r', 't']) => found.start + 1,
        _ => found.start,
    };
    Some(start..found.end).filter(|range| text.get(range.clone()).is_some_and(|it| it.find('@') > Some(0)))
}
