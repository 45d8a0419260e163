//! Finds the `cc` and `bcc` beside a recipient.
//!
//! A rule on `to` is meant to say who may get the mail. A hijacked model can obey it and put the attacker in
//! `bcc`, so the rule covers the copies too, unless the policy gives them rules of their own.

use toolrail_scan::fields::Step;

/// What tools put around `to` and `cc` in a name, as in `to_emails`, `ccRecipients` and `mail_to`.
const AFFIXES: [&str; 16] = [
    "recipients",
    "recipient",
    "addresses",
    "address",
    "addrs",
    "addr",
    "emails",
    "email",
    "mails",
    "mail",
    "list",
    "send",
    "users",
    "ids",
    "收件人",
    "收件者",
];
const PRIMARY: [&str; 5] = ["", "to", "tos", "receiver", "receivers"];
const COPIES: [&str; 14] = [
    "cc",
    "ccs",
    "bcc",
    "bccs",
    "ccto",
    "bccto",
    "copyto",
    "carboncopy",
    "blindcopy",
    "blindcarboncopy",
    "副本",
    "密件副本",
    "抄送",
    "密送",
];

/// These name a copy only before "recipients".
const FURTHER: [&str; 3] = ["additional", "extra", "other"];

/// The name in lower case, without its separators.
fn joined(key: &str) -> String {
    let mut joined = key.to_lowercase();
    joined.retain(|character| !matches!(character, '_' | '-' | ' '));
    joined
}

/// What is left between a name's [`AFFIXES`].
fn stem(mut name: &str) -> &str {
    // One byte rules out most affixes, and spares them a call to compare the rest.
    let may_have = |name: &str, affix: &str| {
        name.bytes().next() == affix.bytes().next() || name.bytes().next_back() == affix.bytes().next_back()
    };
    while let Some(rest) = AFFIXES
        .iter()
        .filter(|affix| may_have(name, affix))
        .find_map(|affix| name.strip_prefix(affix).or(name.strip_suffix(affix)))
    {
        name = rest;
    }
    name
}

/// Whether a key may name a message's main recipients.
pub fn is_recipient(key: &str) -> bool {
    PRIMARY.contains(&stem(&joined(key)))
}

/// Whether a key names those who get a copy.
pub fn is_copy(key: &str) -> bool {
    let name = joined(key);
    let stem = stem(&name);
    COPIES.contains(&stem) || (FURTHER.contains(&stem) && name.contains("recipient"))
}

/// Splits a path at each key that may name the recipients: the steps before it, and those after it.
/// In `email.to` and in `to.email` both keys may.
pub(super) fn around_recipients(steps: &[Step]) -> impl Iterator<Item = (&[Step], &[Step])> {
    steps.iter().enumerate().filter_map(|(at, step)| {
        let Step::Key(key) = step else { return None };
        let after = steps.get(at + 1..)?;
        // A tool may take a list for `to` and one string for `cc`.
        let indexes = after.iter().take_while(|step| matches!(step, Step::Index(_) | Step::AnyIndex)).count();
        is_recipient(key).then_some((steps.get(..at)?, after.get(indexes..)?))
    })
}

#[cfg(test)]
mod tests {
    use toolrail_scan::fields::PathPattern;

    use super::*;

    #[test]
    fn knows_the_usual_names() {
        for key in [
            "cc",
            "BCC",
            "ccRecipients",
            "bcc_emails",
            "CcAddresses",
            "recipient_cc",
            "cc_email_ids",
            "additional_recipients",
            "密件副本",
            "副本收件人",
        ] {
            assert!(is_copy(key), "{key}");
        }
        for key in ["cc_number", "account", "to", "reply_to", "success"] {
            assert!(!is_copy(key), "{key}");
        }
    }

    #[test]
    fn splits_a_path_at_its_recipients() {
        let lengths = |path: &str| {
            let path: PathPattern = path.parse().unwrap();
            around_recipients(path.steps()).next().map(|(before, after)| (before.len(), after.len()))
        };
        assert_eq!(lengths("to"), Some((0, 0)));
        assert_eq!(lengths("recipient_email"), Some((0, 0)));
        assert_eq!(lengths("message.toRecipients[*].emailAddress.address"), Some((1, 2)));
        assert_eq!(lengths("from"), None);
        assert_eq!(lengths("to_account"), None);
    }
}
