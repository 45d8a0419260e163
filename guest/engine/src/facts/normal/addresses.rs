//! Lists of e-mail addresses, in the forms that mail libraries agree on.

use email_address::EmailAddress;
use toolrail_messages::{Message, values};
use toolrail_scan::hosts::{is_written_plainly, normal_host};

#[derive(Debug)]
pub struct Address {
    pub local: String,
    /// In normal form.
    pub domain: String,
}

/// Stands for a `\"`, so that it ends no quoted name. The text itself has no control character.
const ESCAPED_QUOTE: &str = "\0";

/// Reads `a@b, Name <c@d>; "Doe, Jo (Sales)" <e@f>`.
pub fn addresses(text: &str) -> Result<Vec<Address>, Message> {
    if text.contains(|character: char| character.is_control() || matches!(character, '\u{2028}' | '\u{2029}'))
    {
        return Err(values::unclear_addresses());
    }
    let text = text.replace("\\\"", ESCAPED_QUOTE);
    if text.contains('\\') {
        return Err(values::unclear_addresses());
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
        .ok_or(values::unclear_addresses())?;
    if found.is_empty() { Err(values::no_address()) } else { Ok(found) }
}

/// Whether text outside quotes is only words and closed comments. A colon would start a group, and libraries
/// differ on square brackets.
fn is_plain_phrase(text: &str) -> bool {
    let mut in_comment = false;
    let is_plain = text.chars().all(|character| match character {
        '(' => !std::mem::replace(&mut in_comment, true),
        ')' => std::mem::replace(&mut in_comment, false),
        _ => !matches!(character, '<' | '>' | ':' | '[' | ']' | '@' | '\0'),
    });
    is_plain && !in_comment
}

/// Whether a display name can't be taken for another recipient, by a library or by a person.
fn is_plain_name(name: &str, address: &str) -> bool {
    // Outlook repeats the address as its own name.
    let quoted = name.trim().strip_prefix('"').and_then(|name| name.strip_suffix('"'));
    if quoted.is_some_and(|name| name.trim_matches('\'').eq_ignore_ascii_case(address)) {
        return true;
    }
    let at_signs = name.matches(['@', '＠']).count();
    let has_address = at_signs > 0 && (name.contains('.') || name.matches(" @ ").count() < at_signs);
    !has_address
        && !name.contains("=?")
        && name.matches('"').count().is_multiple_of(2)
        && name.split('"').step_by(2).all(is_plain_phrase)
}

/// Splits `Name <a@b>` or `a@b (Name)` into the name and the address.
fn split_name(entry: &str) -> (&str, &str) {
    if let Some(parts) = entry.strip_suffix('>').and_then(|entry| entry.rsplit_once('<')) {
        return parts;
    }
    match entry.split_once(' ') {
        Some((address, name)) if name.starts_with('(') && name.find(')') == Some(name.len() - 1) => {
            (name, address)
        }
        _ => ("", entry),
    }
}

fn address(entry: &str) -> Option<Address> {
    let (name, address) = split_name(entry);
    let (local, written_domain) = address.split_once('@')?;
    let is_clear = is_plain_name(name, address)
        && !local.contains(['%', '!', '"', '|', '`'])
        && !local.contains("=?")
        && local.is_ascii()
        && EmailAddress::is_valid_local_part(local);
    let domain = normal_host(written_domain)
        .filter(|domain| is_clear && is_written_plainly(written_domain, domain))?;
    Some(Address { local: local.to_owned(), domain })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_may_have_marks_where_libraries_agree_on_the_recipient() {
        for text in [
            r#""Dana (Sales)" <dana@example.com>"#,
            r#""Dana [IT]" <dana@example.com>"#,
            r#""Wang, Dana: Sales; EMEA" <dana@example.com>"#,
            r#""Dana :)" <dana@example.com>"#,
            r#""Dana <Sales>" <dana@example.com>"#,
            r#""Dana \"DJ\" Wang" <dana@example.com>"#,
            r#""Dana @ Acme" <dana@example.com>"#,
            r#""dana@example.com" <dana@example.com>"#,
            r#""Wang, Dana" (Sales) <dana@example.com>"#,
            r#"Dana (Sales) <dana@example.com>"#,
            r#"dana@example.com (Dana Wang)"#,
            r#"王小明（業務部）【台北】：經理 <dana@example.com>"#,
        ] {
            let found = addresses(text).unwrap_or_default();
            let found: Vec<_> = found.iter().map(|it| format!("{}@{}", it.local, it.domain)).collect();
            assert_eq!(found, ["dana@example.com"], "{text}");
        }
    }

    #[test]
    fn a_name_that_could_hide_a_recipient_is_refused() {
        for text in [
            r#""eve@other.example" <dana@example.com>"#,
            r#""eve @ other.example" <dana@example.com>"#,
            r#""Eve <eve@other.example>" <dana@example.com>"#,
            r#"(eve@other.example) <dana@example.com>"#,
            r#"dana@example.com (eve@other.example)"#,
            r#"dana@example.com (a) eve (b)"#,
            r#"Dana [IT] <dana@example.com>"#,
            r#"Sales: Dana <dana@example.com>"#,
            r#"Eve <eve> <dana@example.com>"#,
            r#"Dana (Sales <dana@example.com>"#,
            r#"Dana (a "b) c" <dana@example.com>"#,
            r#""Dana\" <dana@example.com>"#,
            r#""Dana\\" <dana@example.com>"#,
            r#"Dana \" <dana@example.com>"#,
            r#""Dana <dana@example.com>"#,
            r#"da\"na@example.com"#,
            r#""=?utf-8?q?eve=40other.example?=" <dana@example.com>"#,
        ] {
            assert!(addresses(text).is_err(), "{text}");
        }
    }
}
