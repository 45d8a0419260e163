//! Which headers cross the proxy.

use axum::http::header::{CONNECTION, CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE};
use axum::http::{HeaderMap, HeaderName};
use toolrail_wire::{ARGUMENT_HEADERS, BYTE_HEADERS, Dialect, REROUTING_HEADERS};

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

pub(super) fn forwarded(headers: &HeaderMap, is_inspected: bool) -> HeaderMap {
    let listed = headers
        .get_all(CONNECTION)
        .iter()
        .filter_map(|value| value.to_str().ok())
        .flat_map(|value| value.split(','));
    let listed: Vec<_> = listed.filter_map(|name| name.trim().parse::<HeaderName>().ok()).collect();
    let stays_behind = |name: &HeaderName| {
        HOP_BY_HOP.contains(&name.as_str())
            || REROUTING_HEADERS.contains(&name.as_str())
            || listed.contains(name)
            || (is_inspected && (name == CONTENT_LENGTH || BYTE_HEADERS.contains(&name.as_str())))
    };
    headers
        .iter()
        .filter(|(name, _)| !stays_behind(name))
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect()
}

pub(super) fn text(headers: &HeaderMap, name: &str) -> Option<String> {
    headers.get(name).map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned())
}

pub(super) fn remove_argument_copies(headers: &mut HeaderMap) {
    let copies: Vec<_> =
        headers.keys().filter(|name| name.as_str().starts_with(ARGUMENT_HEADERS)).cloned().collect();
    copies.iter().for_each(|name| drop(headers.remove(name)));
}

pub(super) fn is_read_failure(headers: &HeaderMap, dialect: toolrail::Dialect) -> bool {
    dialect == toolrail::Dialect::Mcp && says(headers, CONTENT_TYPE, |kind| Dialect::Mcp.reads_failures(kind))
}

fn says(headers: &HeaderMap, name: HeaderName, holds: impl Fn(&str) -> bool) -> bool {
    headers
        .get_all(name)
        .iter()
        .any(|value| holds(String::from_utf8_lossy(value.as_bytes()).to_ascii_lowercase().trim()))
}

pub(super) fn is_compressed(headers: &HeaderMap) -> bool {
    says(headers, CONTENT_ENCODING, |coding| !matches!(coding, "" | "identity"))
}

pub(super) fn is_event_stream(headers: &HeaderMap) -> bool {
    says(headers, CONTENT_TYPE, |kind| kind.starts_with("text/event-stream"))
}
