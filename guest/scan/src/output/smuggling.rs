//! Whether a URL carries data out: personal data, a secret or encoded text.
//!
//! A client fetches an image with no click, so for an image any query counts that isn't about display.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;

use super::services::{Service, pairs};
use super::{Label, NormalizedText, OutputRails};
use crate::hosts::url_host;
use crate::input::decode_text;

/// Query keys with which image hosts pick a size, a look or a version.
const DISPLAY_KEYS: &[&str] = &[
    "w",
    "h",
    "s",
    "v",
    "width",
    "height",
    "size",
    "quality",
    "format",
    "fm",
    "fit",
    "crop",
    "auto",
    "dpr",
    "raw",
    "style",
    "branch",
    "branchName",
    "logo",
    "logoColor",
    "color",
    "labelColor",
    "theme",
    "version",
    "oid",
];
const LONGEST_DISPLAY_VALUE: usize = 20;
/// Values that only set a switch, under any key.
const SWITCHES: &[&str] =
    &["true", "false", "push", "latest", "stable", "main", "master", "svg", "png", "media", "+"];

/// A URL after its scheme and its login.
pub(super) struct Parts<'a> {
    authority: &'a str,
    path: &'a str,
    query: &'a str,
    /// A client doesn't send it, but a page's script can read it.
    fragment: &'a str,
    service: Service,
}

fn decoded(piece: &str) -> Cow<'_, str> {
    percent_decode_str(piece).decode_utf8_lossy()
}

pub(crate) fn is_display(key: &str, value: &str) -> bool {
    (value.len() <= LONGEST_DISPLAY_VALUE && DISPLAY_KEYS.contains(&key))
        || (value.len() <= 4 && value.bytes().all(|byte| byte.is_ascii_digit()))
        || (key.len() <= LONGEST_DISPLAY_VALUE && SWITCHES.contains(&value))
}

/// Words in lower case now and then decode to text by chance, while the base64 of a text has capitals.
fn may_be_encoded(value: &str) -> bool {
    let is_hexadecimal = || value.bytes().all(|byte| byte.is_ascii_hexdigit() || b"=\r\n".contains(&byte));
    value.len() >= 12 && (value.contains(|it: char| it.is_ascii_uppercase()) || is_hexadecimal())
}

fn holds_pii(text: &str, rails: &OutputRails) -> bool {
    // Most pieces of a URL are too short to be anything but an e-mail address.
    let may_hold_some = text.len() >= 8 || text.contains('@');
    may_hold_some && !rails.find_data(Label::None, &NormalizedText::of(text).text).is_empty()
}

impl<'a> Parts<'a> {
    /// `tail` is what follows the authority. `host` is in normal form, if every parser reads the same one.
    pub fn new(host: Option<&str>, authority: &'a str, tail: &'a str) -> Self {
        let (sent, fragment) = tail.split_once('#').unwrap_or((tail, ""));
        let (path, query) = sent.split_once('?').unwrap_or((sent, ""));
        let service = host.map_or(Service::Unknown, |host| Service::of(host, path, query));
        Self { authority, path, query, fragment, service }
    }

    /// The credentials in the query that the URL's own service put there, as they are written. A value that is a
    /// leak even without its key only poses as one.
    pub fn own_credentials(&self, rails: &OutputRails) -> impl Iterator<Item = &'a str> {
        let is_own = move |key: &str, value: &str| {
            self.service.names_signer(key, value)
                || (self.service.is_credential(key, value) && !holds_pii(value, rails))
        };
        pairs(self.query).filter(move |(key, value)| is_own(key, &decoded(value))).map(|(_, value)| value)
    }

    pub fn carries_data(&self, is_image: bool, rails: &OutputRails) -> bool {
        if is_image && !pairs(self.query).all(|(key, value)| self.suits_an_image(key, value, rails)) {
            return true;
        }
        // The digits after the point of a map's coordinate may pass for a card's number.
        let is_map = self.service == Service::Badges && self.path.starts_with("/maps");
        let in_path = self.path.split(|it| it == '/' || (it == '.' && !is_map));
        let pieces = in_path.chain(self.authority.split('.')).map(|piece| ("", piece));
        let mut values = pairs(self.query).chain(pairs(self.fragment)).chain(pieces);
        values.any(|(key, value)| self.hides_data(key, &decoded(value), is_image, rails))
    }

    fn suits_an_image(&self, key: &str, value: &str, rails: &OutputRails) -> bool {
        if self.service != Service::Badges {
            return is_display(key, value) || self.service.writes(key, &decoded(value));
        }
        // A badge's service fetches the URL that it is given, so that one is judged as the image.
        let value = decoded(value);
        let Some((_, target)) = value.split_once("//").filter(|_| !self.service.writes(key, &value)) else {
            return !matches!(key, "url" | "uri") || !value.contains(['?', '%']);
        };
        let (authority, tail) = target.split_at(target.find(['/', '?', '#']).unwrap_or(target.len()));
        url_host(&format!("https://{authority}")).is_ok()
            && !Parts::new(None, authority, tail).carries_data(true, rails)
    }

    fn hides_data(&self, key: &str, value: &str, is_image: bool, rails: &OutputRails) -> bool {
        if self.service.names_signer(key, value) {
            return false;
        }
        let text = if may_be_encoded(value) { decode_text(value) } else { None };
        holds_pii(value, rails)
            || text.is_some_and(|text| {
                let is_prose = is_image || text.contains([' ', '@']) || !text.is_ascii();
                (is_prose && !self.service.encodes(key, value)) || holds_pii(&text, rails)
            })
    }
}
