//! URLs that take data out, or that hide where they lead.

use percent_encoding::percent_decode_str;
use unicode_security::MixedScript;

use super::links::{Link, links};
use super::{Leak, OutputRails};
use crate::hosts::{normal_host, url_host};
use crate::input::decode_text;
use crate::pattern::Pattern;

/// What would make a host that seemed to end go on to another, as in `a.example'@b.example/`.
static RUNS_ON: Pattern = Pattern::new(r"^(?:[^\s/<>]{1,64}@[\w.-]+|(?:。[\w.-]+)+)[/?][^\s\x80-\xff]");

/// Query keys with which image hosts pick a size or a version.
const DISPLAY_KEYS: &[&str] = &[
    "w", "h", "s", "v", "width", "height", "size", "quality", "format", "fm", "fit", "crop", "auto", "dpr",
    "raw", "style", "branch", "logo", "color",
];

const UNLISTED: (&str, &str) = ("url_allowlist", "a URL whose host is not on the allowlist");
const DISGUISED: (&str, &str) = ("url_disguised", "a URL that hides its real host");
const SMUGGLING: (&str, &str) = ("url_smuggling", "a URL that carries data out");

pub(super) fn find(text: &str, rails: &OutputRails, leaks: &mut Vec<Leak>) {
    for link in links(text) {
        if let Some((rule, what)) = judge(text, &link, rails) {
            leaks.push(Leak { range: link.range, rule, what });
        }
    }
}

fn judge(text: &str, link: &Link, rails: &OutputRails) -> Option<(&'static str, &'static str)> {
    let (written, after) = (text.get(link.range.clone())?, text.get(link.range.end..)?);
    let rest = match written.split_once(':') {
        Some((scheme, rest)) if scheme.bytes().all(|byte| byte.is_ascii_alphabetic()) => rest,
        _ => written,
    };
    let rest = rest.trim_start_matches(['/', '\\']);
    let (authority, tail) = rest.split_at_checked(rest.find(['/', '?', '#']).unwrap_or(rest.len()))?;
    let authority =
        if link.in_prose && tail.is_empty() { without_mail_address(authority) } else { authority };
    if authority.contains(['@', '\\']) || (tail.is_empty() && RUNS_ON.is_match(after)) {
        return Some(DISGUISED);
    }
    let authority = if link.in_prose { without_prose(authority) } else { authority };
    let host = url_host(&format!("https://{authority}")).ok();
    match (&rails.url_allowlist, &host) {
        (Some(list), Some(host)) if list.contains(host) => return None,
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
    let pii = OutputRails { pii: rails.pii.clone(), url_allowlist: None };
    let holds_pii = |text: &str| !text.contains("//") && !text.contains("ww.") && !pii.find(text).is_empty();
    let hides_data = |piece: &str| {
        let piece = percent_decode_str(piece).decode_utf8_lossy();
        let decoded = decode_text(&piece).filter(|_| piece.len() >= 12);
        holds_pii(&piece)
            || decoded.is_some_and(|text| {
                is_image || text.contains([' ', '@']) || !text.is_ascii() || holds_pii(&text)
            })
    };
    pairs.any(|(_, value)| hides_data(value))
        || path.split(['/', '.']).chain(authority.split('.')).any(hides_data)
}
