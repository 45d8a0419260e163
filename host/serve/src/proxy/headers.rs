//! Headers, as the guest sees them and as the next hop gets them.

use axum::http::header::CONNECTION;
use axum::http::{HeaderMap, HeaderName, HeaderValue};
use toolrail::{Header, HeaderEdit};

const HOP_BY_HOP: [&str; 10] = [
    "connection",
    "expect",
    "host",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

/// Other bytes are escaped and not replaced, so that two principals never get the same name.
pub(super) fn text(value: &HeaderValue) -> String {
    str::from_utf8(value.as_bytes())
        .map_or_else(|_| value.as_bytes().escape_ascii().to_string(), str::to_owned)
}

pub(super) fn for_guest(headers: &HeaderMap) -> Vec<Header> {
    headers.iter().map(|(name, value)| (name.to_string(), text(value))).collect()
}

/// Without those that are only about one connection, and with the guest's edits.
pub(super) fn forwarded(headers: &HeaderMap, edits: &[HeaderEdit]) -> HeaderMap {
    let mut passed = headers.clone();
    let listed = headers.get_all(CONNECTION).iter().filter_map(|value| value.to_str().ok());
    for name in listed.flat_map(|names| names.split(',')).chain(HOP_BY_HOP) {
        passed.remove(name.trim());
    }
    edit(&mut passed, edits);
    passed
}

pub(super) fn edit(headers: &mut HeaderMap, edits: &[HeaderEdit]) {
    for edit in edits {
        match edit {
            HeaderEdit::Remove(name) => drop(headers.remove(name)),
            HeaderEdit::Set((name, value)) => {
                if let (Ok(name), Ok(value)) = (name.parse::<HeaderName>(), value.parse()) {
                    headers.insert(name, value);
                }
            }
        }
    }
}
