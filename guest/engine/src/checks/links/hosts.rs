//! Hosts that a request tells nobody anything: the user's own machine, and well-known sites.

use toolrail_scan::output::is_badge_service;
use url::{Host, Url};

/// A model composes links to these all the time, from what the user asked. Each entry covers its subdomains, and may
/// go on with the start of a path. A site where anyone can collect requests, as with a form, must not be here.
const PUBLIC_SITES: &str = "\
    google.com/search google.com/maps google.com/travel google.com/finance google.com/calendar google.com.tw/search \
    google.com.tw/maps maps.google.com scholar.google.com translate.google.com calendar.google.com mail.google.com \
    drive.google.com docs.google.com/document docs.google.com/spreadsheets docs.google.com/presentation \
    bing.com/search duckduckgo.com maps.apple.com openstreetmap.org youtube.com finance.yahoo.com tw.stock.yahoo.com \
    wikipedia.org wikimedia.org wiktionary.org wikidata.org stackoverflow.com stackexchange.com imdb.com \
    developer.mozilla.org learn.microsoft.com support.microsoft.com docs.aws.amazon.com docs.python.org \
    arxiv.org doi.org rfc-editor.org ietf.org cve.org cve.mitre.org gov gov.tw gov.uk europa.eu \
    amazon.com/s amazon.com/dp booking.com/searchresults ups.com fedex.com dhl.com usps.com flightaware.com";

pub(super) fn is_local(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

pub(super) fn is_public(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    let is_listed = |entry: &str| {
        let (site, path) = entry.split_at(entry.find('/').unwrap_or(entry.len()));
        let is_on_site = host.strip_suffix(site).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
        is_on_site && url.path().starts_with(path)
    };
    is_badge_service(url) || PUBLIC_SITES.split_ascii_whitespace().any(is_listed)
}
