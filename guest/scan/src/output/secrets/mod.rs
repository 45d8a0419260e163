//! Finds passwords, keys and tokens. The rules and their samples are in `data/secrets.yaml`, and
//! `samples` tests every module of this folder against them.
//!
//! An agent reads configuration files and messages that hold credentials, and may pass them on. It
//! also writes code that is full of names such as `password`, and redacting that would break it. So a
//! name alone is never enough: the value must look like a secret too.
//!
//! [`formats`] finds a secret by its own shape, such as an issuer's prefix. [`named`] is the general
//! rule, which goes by the name before a value and by how random that value is. Both report the
//! value alone, so that redaction leaves the text around it whole.

mod extent;
mod formats;
mod named;
mod names;
mod placeholders;
mod randomness;
#[cfg(test)]
mod samples;
mod values;

use std::ops::Range;

pub(super) use self::placeholders::is_placeholder;
pub(super) use self::randomness::is_random;
use super::Label;

/// The secrets in `text`, in order and without overlaps.
pub(super) fn find(label: Label<'_>, text: &str) -> Vec<Range<usize>> {
    let mut found = formats::find(text);
    found.extend(named::find(text));
    found.extend(named::find_by_label(label, text));
    crate::ranges::merged(found)
}

/// Whether `word`, in any case, is one of the lower-case words of `list`.
fn is_one_of(word: &str, list: &str) -> bool {
    list.as_bytes().split(|&byte| byte == b' ').any(|listed| listed.eq_ignore_ascii_case(word.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(text: &str) -> Vec<&str> {
        find(Label::None, text).into_iter().map(|range| text.get(range).unwrap()).collect()
    }

    #[test]
    fn only_the_value_is_reported() {
        for text in [
            "DB_PASS=hunter22",
            "The password is hunter22.",
            "password: String::from(\"hunter22\")",
            "密碼是hunter22喔",
        ] {
            assert_eq!(found(text), ["hunter22"], "{text}");
        }
    }

    #[test]
    fn a_name_without_a_secret_is_not_reported() {
        for text in [
            "DB_PASS=${DB_PASS}",
            "password = settings.db_password",
            "The password is incorrect.",
            "Use a password of 12 characters",
        ] {
            assert!(found(text).is_empty(), "{text}");
        }
    }
}
