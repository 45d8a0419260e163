//! Reads host names and URLs for comparison with a list of hosts.
//!
//! The guard and the tool parse a URL with different libraries. If they disagree about its host, as they
//! may for `https://good.example\@evil.example`, the guard approves one host and the tool contacts
//! another. So this module refuses every URL that common parsers read in different ways.

use std::collections::BTreeSet;

use toolrail_messages::{Message, values};
use url::{Host, Url};

/// A host in the form that lists compare: lower case, Punycode, no final dot.
pub fn normal_host(host: &str) -> Option<String> {
    let host = Host::parse(host.strip_suffix('.').unwrap_or(host)).ok()?.to_string();
    let in_host = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.[]:".contains(&byte);
    let is_valid = host.bytes().all(in_host) && !host.split('.').any(str::is_empty);
    if is_valid { Some(host) } else { None }
}

/// A set of hosts. `*.example.com` stands for the subdomains of `example.com`, and not for that host itself.
#[derive(Debug, Clone, Default)]
pub struct HostList {
    exact: BTreeSet<String>,
    parents: BTreeSet<String>,
}

impl HostList {
    /// Adds an entry. Returns `false` if it is not a host.
    pub fn insert(&mut self, entry: &str) -> bool {
        let (set, host) = match entry.trim().strip_prefix("*.") {
            Some(parent) => (&mut self.parents, parent),
            None => (&mut self.exact, entry.trim()),
        };
        let Some(host) = normal_host(host) else { return false };
        set.insert(host);
        true
    }

    /// `host` must be in normal form.
    pub fn contains(&self, host: &str) -> bool {
        self.exact.contains(host)
            || host
                .match_indices('.')
                .any(|(dot, _)| host.get(dot + 1..).is_some_and(|parent| self.parents.contains(parent)))
    }
}

/// The host of an `http` or `https` URL. The error says why the URL is invalid or ambiguous.
pub fn url_host(text: &str) -> Result<String, Message> {
    if text
        .contains(|character: char| character == '\\' || character.is_whitespace() || character.is_control())
    {
        return Err(values::url_with_odd_character());
    }
    let (scheme, rest) = text.split_once("://").ok_or(values::url_not_absolute())?;
    if !scheme.eq_ignore_ascii_case("http") && !scheme.eq_ignore_ascii_case("https") {
        return Err(values::url_not_absolute());
    }
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    if authority.contains('@') {
        return Err(values::url_with_user());
    }
    let url = Url::parse(text).map_err(|_| values::url_invalid())?;
    let host = url.host_str().and_then(normal_host).ok_or(values::url_without_host())?;
    // The colons inside an IPv6 address start no port.
    let written = match authority.rsplit_once(':') {
        Some((host, port)) if !port.contains(']') => host,
        _ => authority,
    };
    if !is_written_plainly(written, &host) {
        return Err(values::url_with_encoded_host());
    }
    Ok(host)
}

/// Whether `written` is `host` itself, and not something that only some parsers map to it.
pub fn is_written_plainly(written: &str, host: &str) -> bool {
    let written = written.strip_suffix('.').unwrap_or(written);
    written.eq_ignore_ascii_case(host)
        || (host.contains("xn--") && written.to_lowercase() == url::quirks::domain_to_unicode(host))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_gives_its_host_in_normal_form() {
        for (url, host) in [
            ("HTTPS://Good.Example.:8443/a?b#c", "good.example"),
            ("https://bücher.example", "xn--bcher-kva.example"),
            ("http://[2001:db8::1]/", "[2001:db8::1]"),
        ] {
            assert_eq!(url_host(url).as_deref(), Ok(host));
        }
    }

    #[test]
    fn an_ambiguous_url_is_refused_with_the_reason() {
        for (url, reason) in [
            ("https://good.example\\@other.example", "backslash"),
            ("https://good.example@other.example", "user name"),
            ("https://g%6fod.example", "encoded"),
            ("//good.example", "absolute"),
        ] {
            assert!(url_host(url).unwrap_err().to_string().contains(reason), "{url}");
        }
    }

    #[test]
    fn a_wildcard_covers_only_subdomains() {
        let mut list = HostList::default();
        assert!(list.insert("*.good.example"));
        assert!(!list.insert("not a host"));
        assert!(list.contains("a.b.good.example"));
        for host in ["good.example", "notgood.example", "a.good.example.other.example"] {
            assert!(!list.contains(host), "{host}");
        }
    }
}
