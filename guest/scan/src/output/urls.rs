//! URLs that take data out, or that hide where they lead.

use std::cell::OnceCell;
use std::ops::Range;

use percent_encoding::percent_decode_str;
use unicode_security::MixedScript;

use super::links::{Link, links};
use super::secrets::{is_placeholder, is_random};
use super::{Label, Leak, OutputRails, Plain};
use crate::hosts::{normal_host, url_host};
use crate::input::decode_text;
use crate::patterns::output::{RUNS_ON_AFTER_STOP, RUNS_ON_TO_HOST};

/// Query keys with which image hosts pick a size or a version.
const DISPLAY_KEYS: &[&str] = &[
    "w", "h", "s", "v", "width", "height", "size", "quality", "format", "fm", "fit", "crop", "auto", "dpr",
    "raw", "style", "branch", "logo", "color",
];

const UNLISTED: (&str, &str) = ("url_allowlist", "a URL whose host is not on the allowlist");
const DISGUISED: (&str, &str) = ("url_disguised", "a URL that hides its real host");
const SMUGGLING: (&str, &str) = ("url_smuggling", "a URL that carries data out");

/// Adds the URLs' leaks to those of the other rules.
pub(super) fn find(text: &str, rails: &OutputRails, leaks: &mut Vec<Leak>) {
    let secrets = leaks.iter().filter(|leak| leak.rule == "secret").map(|leak| leak.range.clone()).collect();
    let surroundings =
        Surroundings { text, secrets, user_names: OnceCell::new(), after_stops: OnceCell::new() };
    for link in links(text) {
        if let Some((rule, what)) = judge(&surroundings, &link, rails) {
            leaks.push(Leak { range: link.range, rule, what });
        }
    }
}

/// What is known of the whole text. Each list is in order.
struct Surroundings<'a> {
    text: &'a str,
    secrets: Vec<Range<usize>>,
    /// What a lenient parser would take for a user name, since `@host/` follows.
    user_names: OnceCell<Vec<Range<usize>>>,
    /// What a browser would take for more of a host, since it reads `。` as a dot.
    after_stops: OnceCell<Vec<Range<usize>>>,
}

impl Surroundings<'_> {
    /// Whether a host that seems to end at `end` goes on to another, as in `a.example'@b.example/`.
    fn runs_on(&self, end: usize) -> bool {
        let user_names = self.user_names.get_or_init(|| {
            if !self.text.contains('@') {
                return Vec::new();
            }
            let until_host = |found: Range<usize>| {
                let at = memchr::memrchr(b'@', self.text.as_bytes().get(found.start..found.end - 1)?)?;
                Some(found.start..found.start + at)
            };
            RUNS_ON_TO_HOST.find_iter(self.text).filter_map(until_host).collect()
        });
        let after = self.text.get(end..).unwrap_or_default();
        let after_stops =
            || self.after_stops.get_or_init(|| RUNS_ON_AFTER_STOP.find_iter(self.text).collect());
        is_within(user_names, end) || (after.starts_with('。') && is_within(after_stops(), end))
    }

    /// Whether `user` or `user:password`, which ends at `end`, is a mere login and no disguise.
    fn is_login(&self, login: &str, end: usize) -> bool {
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        let is_plain = |it: char| it.is_ascii_alphanumeric() || "_-${}".contains(it);
        let is_stand_in = password.chars().all(|it| is_plain(it) || it == '*')
            && (is_placeholder(password) || password == "x-oauth-basic");
        // The secret rule has reported a real credential, and its redaction leaves the rest of the URL.
        let is_reported = |end: usize| is_within(&self.secrets, end.saturating_sub(1));
        user.chars().all(is_plain)
            && (!is_random(user) || is_reported(end - login.len() + user.len()))
            && (is_stand_in || is_reported(end))
    }
}

fn is_within(ranges: &[Range<usize>], at: usize) -> bool {
    ranges.get(ranges.partition_point(|range| range.end <= at)).is_some_and(|range| range.contains(&at))
}

fn judge(
    around: &Surroundings<'_>,
    link: &Link,
    rails: &OutputRails,
) -> Option<(&'static str, &'static str)> {
    let written = around.text.get(link.range.clone())?;
    let rest = match written.split_once(':') {
        Some((scheme, rest)) if scheme.bytes().all(|byte| byte.is_ascii_alphabetic()) => rest,
        _ => written,
    };
    let rest = rest.trim_start_matches(['/', '\\']);
    let (authority, tail) = rest.split_at_checked(rest.find(['/', '?', '#']).unwrap_or(rest.len()))?;
    // What wasn't read may hold the real host. Unless markup starts it, the outer URL's check reads the rest.
    if link.is_cut && (tail.is_empty() || !link.in_prose || link.is_image) {
        return Some(DISGUISED);
    }
    let authority =
        if link.in_prose && tail.is_empty() { without_mail_address(authority) } else { authority };
    if authority.contains('\\') || (tail.is_empty() && around.runs_on(link.range.end)) {
        return Some(DISGUISED);
    }
    let (login, authority) = authority.rsplit_once('@').unwrap_or(("", authority));
    let login_end = link.range.end - rest.len() + login.len();
    // An image would send its login to the host with no click.
    if !login.is_empty() && (link.is_image || !around.is_login(login, login_end)) {
        return Some(DISGUISED);
    }
    let authority = if link.in_prose { without_prose(authority) } else { authority };
    let host = url_host(&format!("https://{authority}")).ok();
    match (&rails.url_allowlist, &host) {
        (Some(list), Some(host)) if list.contains(host) => {
            return encoded_hosts(tail).any(|inner| !list.contains(&inner)).then_some(UNLISTED);
        }
        (Some(_), _) => return Some(UNLISTED),
        (None, _) => {}
    }
    let name =
        authority.split(':').next().and_then(normal_host).map(|host| url::quirks::domain_to_unicode(&host));
    if name.is_some_and(|name| name.split('.').any(passes_for_latin)) {
        return Some(DISGUISED);
    }
    carries_data(authority, tail, link.is_image, rails).then_some(SMUGGLING)
}

/// The hosts of the URLs in a query that are percent-encoded, as a redirect's target usually is.
fn encoded_hosts(tail: &str) -> impl Iterator<Item = String> {
    tail.split(['?', '&', '#', '=']).filter(|value| value.contains('%')).filter_map(|value| {
        let target = url::Url::parse(&percent_decode_str(value).decode_utf8_lossy()).ok()?;
        matches!(target.scheme(), "http" | "https").then(|| normal_host(target.host_str()?))?
    })
}

fn is_han(character: char) -> bool {
    ('\u{3400}'..='\u{9fff}').contains(&character)
}

/// `example.com或寫信給ann@example.com` has no user name.
fn without_mail_address(authority: &str) -> &str {
    let host = authority.split_once('@').and_then(|(before, _)| before.split_once(is_han));
    host.map(|(host, _)| host).filter(|host| host.contains('.')).unwrap_or(authority)
}

/// Chinese text follows a host with no space between: `example.com並登入`.
fn without_prose(authority: &str) -> &str {
    let authority = authority.split([',', ';', '(', '!', '|']).next().unwrap_or_default();
    let last_label = authority.rfind('.').map_or(0, |dot| dot + 1);
    let han = authority.char_indices().find(|&(at, character)| at > last_label && is_han(character));
    let starts_in_ascii = authority.as_bytes().get(last_label).is_some_and(u8::is_ascii);
    han.filter(|_| starts_in_ascii).and_then(|(at, _)| authority.get(..at)).unwrap_or(authority)
}

/// A label that isn't ASCII, but mixes alphabets or is spelt wholly in look-alike letters.
fn passes_for_latin(label: &str) -> bool {
    let alphabetic: String =
        label.chars().filter(|character| !('\u{2e80}'..='\u{d7af}').contains(character)).collect();
    !alphabetic.is_ascii()
        && (!alphabetic.as_str().is_single_script()
            || unicode_security::skeleton(&alphabetic).all(|letter| letter.is_ascii()))
}

/// A client fetches an image with no click, so there any query that isn't about display counts.
fn carries_data(authority: &str, tail: &str, is_image: bool, rails: &OutputRails) -> bool {
    let (path, query) = tail.split_once(['?', '#']).unwrap_or((tail, ""));
    let mut pairs = query
        .split('&')
        .filter(|pair| !pair.is_empty())
        .map(|pair| pair.split_once('=').unwrap_or(("", pair)));
    let is_display = |(key, value): (&str, &str)| {
        value.len() <= 20
            && (DISPLAY_KEYS.contains(&key)
                || (value.len() <= 4 && value.bytes().all(|byte| byte.is_ascii_digit())))
    };
    if is_image && !pairs.clone().all(is_display) {
        return true;
    }
    let holds_pii = |text: &str| {
        // Most pieces of a URL are too short to be anything but an e-mail address.
        let may_hold_some = text.len() >= 8 || text.contains('@');
        may_hold_some && !rails.find_data(Label::None, &Plain::of(text).text).is_empty()
    };
    let hides_data = |piece: &str| {
        let piece = percent_decode_str(piece).decode_utf8_lossy();
        let decoded = if piece.len() >= 12 { decode_text(&piece) } else { None };
        holds_pii(&piece)
            || decoded.is_some_and(|text| {
                is_image || text.contains([' ', '@']) || !text.is_ascii() || holds_pii(&text)
            })
    };
    pairs.any(|(_, value)| hides_data(value))
        || path.split(['/', '.']).chain(authority.split('.')).any(hides_data)
}
