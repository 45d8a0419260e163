//! Lists of e-mail addresses, in the forms that mail libraries agree on.

use email_address::EmailAddress;
use toolrail_scan::hosts::{is_written_plainly, normal_host};

#[derive(Debug)]
pub struct Address {
    pub local: String,
    /// In normal form.
    pub domain: String,
}

const UNCLEAR: &str = "is not a plain list of e-mail addresses, so mail servers might read it differently";

/// Reads `a@b, Name <c@d>; "Doe, Jo" <e@f>`.
pub fn addresses(text: &str) -> Result<Vec<Address>, &'static str> {
    if text.contains(|character: char| {
        character.is_control() || matches!(character, '\\' | '\u{2028}' | '\u{2029}')
    }) {
        return Err(UNCLEAR);
    }
    let mut quoted = false;
    let entries = text.split(|character| {
        quoted ^= character == '"';
        !quoted && matches!(character, ',' | ';')
    });
    let found: Vec<_> = entries
        .map(str::trim)
        .filter(|entry| !entry.is_empty())
        .map(address)
        .collect::<Option<_>>()
        .ok_or(UNCLEAR)?;
    if found.is_empty() { Err("holds no e-mail address") } else { Ok(found) }
}

fn address(entry: &str) -> Option<Address> {
    let (name, address) =
        entry.strip_suffix('>').and_then(|entry| entry.split_once('<')).unwrap_or(("", entry));
    let (local, written_domain) = address.split_once('@')?;
    // A name with an address in it, a comment, a group or a source route all name another recipient.
    let is_clear = !name.contains(['@', '＠', '>', '(', ')', ':', '[', ']'])
        && name.matches('"').count().is_multiple_of(2)
        && !name.contains("=?")
        && !local.contains(['%', '!', '"', '|', '`'])
        && !local.contains("=?")
        && local.is_ascii()
        && EmailAddress::is_valid_local_part(local);
    let domain = normal_host(written_domain)
        .filter(|domain| is_clear && is_written_plainly(written_domain, domain))?;
    Some(Address { local: local.to_owned(), domain })
}
