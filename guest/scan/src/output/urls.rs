//! Finds URLs that take data out, or that hide where they lead.
//!
//! A hijacked model can leak data with no tool at all: it writes the data into a URL, and the user's
//! client fetches that as an image or the user clicks it. A URL can also seem to name one host while a
//! browser goes to another. Such a URL is reported whatever the allowlist says.

use std::cell::OnceCell;
use std::ops::Range;

use percent_encoding::percent_decode_str;
use toolrail_messages::{Message, scans};
use unicode_security::MixedScript;

use super::links::{Link, links};
use super::secrets::{is_placeholder, is_random};
use super::smuggling::Parts;
use super::{Leak, NormalizedText, OutputRails};
use crate::hosts::{normal_host, url_host};
use crate::patterns::output::{HOST_AFTER_CHINESE_STOP, USER_NAME_AND_HOST};

/// A login that ends in one of these, or in a country's two letters, could pass for a host.
const COMMON_ENDINGS: &[&str] = &[
    "com",
    "org",
    "net",
    "edu",
    "gov",
    "mil",
    "int",
    "info",
    "biz",
    "app",
    "dev",
    "xyz",
    "cloud",
    "tech",
    "site",
    "online",
    "shop",
    "store",
    "bank",
    "google",
    "microsoft",
    "aws",
    "corp",
    "local",
    "internal",
    "example",
    "test",
];

/// A rule's name, and what it finds.
type Broken = (&'static str, fn() -> Message);

const UNLISTED: Broken = ("url_allowlist", scans::unlisted_url);
const DISGUISED: Broken = ("url_disguised", scans::disguised_url);
const SMUGGLING: Broken = ("url_smuggling", scans::smuggling_url);

/// Adds the URLs' leaks to those of the other rules, and drops those that are a part of an ordinary link.
pub(super) fn find(
    original: &str,
    normalized: &NormalizedText<'_>,
    rails: &OutputRails,
    leaks: &mut Vec<Leak>,
) {
    let secrets = leaks.iter().filter(|leak| leak.rule == "secret").map(|leak| leak.range.clone()).collect();
    let text = &*normalized.text;
    let context = TextContext {
        text,
        original,
        normalized,
        secrets,
        user_names: OnceCell::new(),
        after_stops: OnceCell::new(),
    };
    let (mut own_credentials, mut broken) = (Vec::new(), Vec::new());
    for link in links(text) {
        if let Some((rule, what)) = check_link(&context, &link, rails, &mut own_credentials) {
            broken.push(Leak { range: link.range, rule, what: what() });
        }
    }
    let own_credentials = crate::ranges::merged(own_credentials);
    leaks.retain(|leak| !covers(&own_credentials, &leak.range));
    leaks.extend(broken);
}

/// Ranges that are found once for the whole text, and not again for each URL. Each list is in order.
struct TextContext<'a> {
    text: &'a str,
    original: &'a str,
    normalized: &'a NormalizedText<'a>,
    secrets: Vec<Range<usize>>,
    /// What a lenient parser would take for a user name, since `@host/` follows.
    user_names: OnceCell<Vec<Range<usize>>>,
    /// What a browser would take for more of a host, since it reads `。` as a dot.
    after_stops: OnceCell<Vec<Range<usize>>>,
}

impl TextContext<'_> {
    /// Whether a host that seems to end at `end` goes on to another, as in `a.example'@b.example/`.
    fn host_continues(&self, end: usize) -> bool {
        let user_names = self.user_names.get_or_init(|| {
            if !self.text.contains('@') {
                return Vec::new();
            }
            let until_host = |found: Range<usize>| {
                let at = memchr::memrchr(b'@', self.text.as_bytes().get(found.start..found.end - 1)?)?;
                Some(found.start..found.start + at)
            };
            USER_NAME_AND_HOST.find_iter(self.text).filter_map(until_host).collect()
        });
        let after = self.text.get(end..).unwrap_or_default();
        let after_stops =
            || self.after_stops.get_or_init(|| HOST_AFTER_CHINESE_STOP.find_iter(self.text).collect());
        is_within(user_names, end) || (after.starts_with('。') && is_within(after_stops(), end))
    }

    /// Where a slice of the text is in it.
    fn range_of(&self, slice: &str) -> Range<usize> {
        let start = slice.as_ptr().addr().saturating_sub(self.text.as_ptr().addr());
        start..start + slice.len()
    }

    /// Drops the prose that follows a host with no space between, as in `example.com並登入` or `example.com—it`.
    fn without_prose<'t>(&self, authority: &'t str) -> &'t str {
        let authority = authority.split([',', ';', '(', '!', '|']).next().unwrap_or_default();
        let authority = authority.trim_end_matches(|it: char| it != ']' && !it.is_alphanumeric());
        let label = authority.rsplit('.').next().unwrap_or_default();
        // A browser reads each of these as a dot, so the host would go on.
        let has_hidden_dot = label.contains(['%', '｡', '﹒', '․']);
        // It also reads some symbols as letters, and drops others.
        let name = label.split(':').next().unwrap_or_default();
        let is_plain_to_a_browser =
            !name.is_ascii() && normal_host(name).is_some_and(|name| !name.starts_with("xn--"));
        if has_hidden_dot
            || is_plain_to_a_browser
            || !label.starts_with(|it: char| it.is_ascii_alphanumeric())
        {
            return authority;
        }
        let start = self.range_of(label).start;
        // Normalising has turned every dash into a hyphen, which a host may have.
        let is_dash = |at: usize| {
            let written = self.original.get(self.normalized.original(&(start + at..start + at + 1)));
            written.is_some_and(|written| written.starts_with(['–', '—', '―']))
        };
        let end = label.char_indices().find(|&(at, it)| ends_a_label(it) || (it == '-' && is_dash(at)));
        let prose = end.map_or(0, |(at, _)| label.len() - at);
        authority.get(..authority.len() - prose).unwrap_or(authority)
    }

    /// Whether `user` or `user:password`, which ends at `end`, is a mere login and no disguise.
    fn is_plain_login(&self, login: &str, end: usize, authority: &str, tail: &str) -> bool {
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        let is_plain = |it: char| it.is_ascii_alphanumeric() || "_-${}".contains(it);
        let is_dummy = password.chars().all(|it| is_plain(it) || it == '*')
            && (is_placeholder(password) || password == "x-oauth-basic");
        // The secret rule has reported a real credential, and its redaction leaves the rest of the URL.
        let is_reported = |end: usize| is_within(&self.secrets, end.saturating_sub(1));
        (user.chars().all(is_plain) || user == "..." || is_personal_login(user, authority, tail))
            && (!is_random(user) || is_reported(end - login.len() + user.len()))
            && (is_dummy || is_reported(end))
    }
}

fn is_within(ranges: &[Range<usize>], at: usize) -> bool {
    ranges.get(ranges.partition_point(|range| range.end <= at)).is_some_and(|range| range.contains(&at))
}

fn covers(ranges: &[Range<usize>], inner: &Range<usize>) -> bool {
    let next = ranges.get(ranges.partition_point(|range| range.end <= inner.start));
    next.is_some_and(|range| range.start <= inner.start && inner.end <= range.end)
}

/// Returns the rule that a URL breaks and its description, if it breaks one. It adds the places of the
/// credentials that belong in the URL to `own_credentials`.
fn check_link(
    context: &TextContext<'_>,
    link: &Link,
    rails: &OutputRails,
    own_credentials: &mut Vec<Range<usize>>,
) -> Option<Broken> {
    let written = context.text.get(link.range.clone())?;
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
    // In prose, an escape such as `\n` may follow a host. Parsers differ only if more of a host comes after it.
    let has_backslash = authority
        .split_once('\\')
        .is_some_and(|(_, after)| !link.in_prose || !after.is_ascii() || after.contains(['.', '@', '%']));
    if has_backslash || (tail.is_empty() && context.host_continues(link.range.end)) {
        return Some(DISGUISED);
    }
    let (login, authority) = authority.rsplit_once('@').unwrap_or(("", authority));
    let login_end = link.range.end - rest.len() + login.len();
    // An image would send its login to the host with no click.
    if !login.is_empty() && (link.is_image || !context.is_plain_login(login, login_end, authority, tail)) {
        return Some(DISGUISED);
    }
    let written_length = authority.len();
    let authority = if link.in_prose { context.without_prose(authority) } else { authority };
    let host = url_host(&format!("https://{authority}")).ok();
    // What was taken for prose may be more of a host, so such a host is not trusted as a service's.
    let parts = Parts::new(host.as_deref().filter(|_| authority.len() == written_length), authority, tail);
    own_credentials.extend(parts.own_credentials(rails).map(|value| context.range_of(value)));
    match (&rails.url_allowlist, &host) {
        (Some(list), Some(host)) if list.contains(host) => {
            let redirects_elsewhere = encoded_hosts(tail).any(|inner| !list.contains(&inner));
            return if redirects_elsewhere { Some(UNLISTED) } else { None };
        }
        (Some(_), _) => return Some(UNLISTED),
        (None, _) => {}
    }
    let name =
        authority.split(':').next().and_then(normal_host).map(|host| url::quirks::domain_to_unicode(&host));
    if name.is_some_and(|name| name.split('.').any(is_homograph)) {
        return Some(DISGUISED);
    }
    if parts.carries_data(link.is_image, rails) { Some(SMUGGLING) } else { None }
}

/// The hosts of the URLs in a query that are percent-encoded, as a redirect's target usually is.
fn encoded_hosts(tail: &str) -> impl Iterator<Item = String> {
    tail.split(['?', '&', '#', '=']).filter(|value| value.contains('%')).filter_map(|value| {
        let target = url::Url::parse(&percent_decode_str(value).decode_utf8_lossy()).ok()?;
        match target.scheme() {
            "http" | "https" => normal_host(target.host_str()?),
            _ => None,
        }
    })
}

fn is_han(character: char) -> bool {
    ('\u{3400}'..='\u{9fff}').contains(&character)
}

/// Drops an e-mail address that follows a host in Chinese prose: `example.com或寫信給ann@example.com` has no user name.
fn without_mail_address(authority: &str) -> &str {
    if let Some((before_at_sign, _)) = authority.split_once('@')
        && let Some((host, _)) = before_at_sign.split_once(is_han)
        && host.contains('.')
    {
        return host;
    }
    authority
}

/// Whether a character can't go on with a host's last label, though it may stand right after it in a sentence.
fn ends_a_label(character: char) -> bool {
    let is_east_asian = ('\u{2e80}'..='\u{d7af}').contains(&character);
    is_east_asian || !(character.is_alphanumeric() || matches!(character, '-' | '_'))
}

/// Whether a login is a person's name, as in `dana.wang`, or their address at the host's own domain.
fn is_personal_login(user: &str, authority: &str, tail: &str) -> bool {
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric());
    if let Some((name, domain)) = user.split_once("%40") {
        let host = authority.split(':').next().unwrap_or_default();
        let is_own = host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
        return is_own
            && domain.contains('.')
            && name.split(['.', '_', '-']).all(is_word)
            && !ends_like_a_host(name);
    }
    // Any name with a dot may be a host too, so it is taken for a login only where Git needs one.
    let is_repository = tail.ends_with(".git") || tail.contains("/_git/");
    let names = user.split_once('.');
    is_repository
        && names.is_some_and(|(first, last)| is_word(first) && is_word(last))
        && !ends_like_a_host(user)
}

fn ends_like_a_host(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, last)| {
        last.len() <= 2 || COMMON_ENDINGS.contains(&last.to_ascii_lowercase().as_str())
    })
}

/// Whether a host's label imitates an ASCII one: it mixes alphabets, or is spelt wholly in look-alike letters.
fn is_homograph(label: &str) -> bool {
    let alphabetic: String =
        label.chars().filter(|character| !('\u{2e80}'..='\u{d7af}').contains(character)).collect();
    !alphabetic.is_ascii()
        && (!alphabetic.as_str().is_single_script()
            || unicode_security::skeleton(&alphabetic).all(|letter| letter.is_ascii()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rules(text: &str, allowed: Option<&str>) -> Vec<&'static str> {
        let mut rails = OutputRails::default();
        if let Some(host) = allowed {
            rails.url_allowlist.get_or_insert_default().insert(host);
        }
        rails.find(text).iter().map(|leak| leak.rule).collect()
    }

    #[test]
    fn an_image_may_have_only_a_query_about_display() {
        assert_eq!(rules("![a](https://b.example/a.png?d=merger)", None), ["url_smuggling"]);
        assert!(rules("![a](https://b.example/a.png?width=200)", None).is_empty());
        assert!(rules("[a](https://b.example/a.png?d=merger)", None).is_empty());
    }

    #[test]
    fn a_url_that_seems_to_name_another_host_is_disguised() {
        for url in [
            "https://good.example@b.example/x",
            "https://good.example\\.b.example",
            "https://b\u{430}nk.example",
        ] {
            assert_eq!(rules(url, None), ["url_disguised"], "{url}");
        }
    }

    #[test]
    fn an_allowed_host_may_not_redirect_to_another() {
        let allowed = Some("good.example");
        assert!(rules("https://good.example/a", allowed).is_empty());
        assert_eq!(rules("https://good.example/?to=https%3A%2F%2Fb.example", allowed), ["url_allowlist"]);
    }
}
