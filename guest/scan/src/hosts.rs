//! Host names, URLs and e-mail domains, read so that every other parser would agree.

use std::collections::BTreeSet;

use url::{Host, Url};

/// A host in the form that lists compare: lower case, Punycode, no final dot.
pub fn normal_host(host: &str) -> Option<String> {
    let host = Host::parse(host.strip_suffix('.').unwrap_or(host)).ok()?.to_string();
    let in_host = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.[]:".contains(&byte);
    (host.bytes().all(in_host) && !host.split('.').any(str::is_empty)).then_some(host)
}

/// Hosts. `*.example.com` stands for the subdomains of `example.com`, and not for that host itself.
#[derive(Debug, Clone, Default)]
pub struct HostList {
    exact: BTreeSet<String>,
    parents: BTreeSet<String>,
}

impl HostList {
    /// `false` if the entry is not a host.
    pub fn insert(&mut self, entry: &str) -> bool {
        let (set, host) = match entry.trim().strip_prefix("*.") {
            Some(parent) => (&mut self.parents, parent),
            None => (&mut self.exact, entry.trim()),
        };
        normal_host(host).map(|host| set.insert(host)).is_some()
    }

    /// `host` must be in normal form.
    pub fn contains(&self, host: &str) -> bool {
        self.exact.contains(host)
            || host
                .match_indices('.')
                .any(|(dot, _)| host.get(dot + 1..).is_some_and(|parent| self.parents.contains(parent)))
    }
}

/// The host of an `http` or `https` URL, or why parsers might take it to another.
pub fn url_host(text: &str) -> Result<String, &'static str> {
    if text
        .contains(|character: char| character == '\\' || character.is_whitespace() || character.is_control())
    {
        return Err("has a backslash, a space or a control character, which parsers read differently");
    }
    let (scheme, rest) = text.split_once("://").ok_or("is not an absolute http or https URL")?;
    if !scheme.eq_ignore_ascii_case("http") && !scheme.eq_ignore_ascii_case("https") {
        return Err("is not an absolute http or https URL");
    }
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    if authority.contains('@') {
        return Err("has a user name before its host");
    }
    let url = Url::parse(text).map_err(|_| "is not a valid URL")?;
    let host = url.host_str().and_then(normal_host).ok_or("has no valid host")?;
    let written = authority
        .rsplit_once(':')
        .filter(|(_, port)| !port.contains(']'))
        .map_or(authority, |(host, _)| host);
    if !is_written_plainly(written, &host) {
        return Err("has a host that is encoded, which parsers read differently");
    }
    Ok(host)
}

/// Whether `written` is `host` itself, and not something that only some parsers map to it.
pub fn is_written_plainly(written: &str, host: &str) -> bool {
    let written = written.strip_suffix('.').unwrap_or(written);
    written.eq_ignore_ascii_case(host)
        || (host.contains("xn--") && written.to_lowercase() == url::quirks::domain_to_unicode(host))
}
