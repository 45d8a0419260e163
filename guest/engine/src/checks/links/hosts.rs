//! What is known of hosts apart from any conversation.

use toolrail_scan::output::is_badge_service;
use url::{Host, Url};

use crate::facts::effects::is_one_of;

pub(super) const LONGEST_HOST: usize = 253;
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
    amazon.com/s amazon.com/dp booking.com/searchresults ups.com fedex.com dhl.com usps.com flightaware.com \
    news.ycombinator.com reddit.com x.com linkedin.com open.spotify.com themoviedb.org image.tmdb.org goodreads.com \
    console.aws.amazon.com console.cloud.google.com portal.azure.com fonts.googleapis.com placehold.co picsum.photos \
    momoshop.com.tw pchome.com.tw shopee.tw books.com.tw 104.com.tw t-cat.com.tw thsrc.com.tw twse.com.tw";

/// Strangers have subdomains of these, so to name one of them names none of those.
const SHARED_DOMAINS: &str = "\
    google.com googleapis.com googleusercontent.com appspot.com run.app web.app firebaseapp.com blogspot.com \
    amazonaws.com cloudfront.net azure.com azurewebsites.net windows.net sharepoint.com office.com github.io gitlab.io \
    vercel.app netlify.app pages.dev workers.dev herokuapp.com onrender.com fly.dev ngrok.io ngrok.app ngrok-free.app \
    wordpress.com substack.com notion.site myshopify.com atlassian.net zendesk.com readthedocs.io sentry.io";

/// `www.example.com` and `example.com` are one site.
pub(super) fn site(host: &str) -> &str {
    host.strip_prefix("www.").unwrap_or(host).trim_end_matches('.')
}

/// The host, and then each domain above it.
pub(super) fn with_parents(host: &str) -> impl Iterator<Item = &str> {
    [host].into_iter().chain(host.match_indices('.').filter_map(|(dot, _)| host.get(dot + 1..)))
}

fn is_registry(domain: &str) -> bool {
    match domain.split_once('.') {
        Some((kind, country)) => {
            country.len() == 2 && ["ac", "co", "com", "edu", "gov", "net", "org"].contains(&kind)
        }
        None => true,
    }
}

/// The part of a host that its owner registered, such as `example.com.tw`.
pub(super) fn domain(host: &str) -> &str {
    with_parents(host).take_while(|end| !is_registry(end)).last().unwrap_or(host)
}

pub(super) fn is_shared(domain: &str) -> bool {
    is_registry(domain) || is_one_of(domain, SHARED_DOMAINS)
}

/// The words of a text that could be hosts. The domain of an e-mail address is not named as a site.
pub(super) fn hosts_in(text: &str) -> impl Iterator<Item = String> {
    // Few words have a dot, so the search starts from each dot and not from each word.
    let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'-' | b'@');
    let mut rest = text;
    let words = std::iter::from_fn(move || {
        let (before, after) = rest.as_bytes().split_at_checked(memchr::memchr(b'.', rest.as_bytes())?)?;
        let start = before.len() - before.iter().rev().copied().take_while(is_in_name).count();
        let word;
        (word, rest) =
            rest.split_at_checked(before.len() + after.iter().copied().take_while(is_in_name).count())?;
        word.get(start..)
    });
    let names = words.map(|word| word.trim_matches(['.', '-']));
    let names = names.filter(|word| word.len() <= LONGEST_HOST && word.contains('.') && !word.contains('@'));
    names.map(|name| site(&name.to_ascii_lowercase()).to_owned())
}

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
