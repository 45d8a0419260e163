//! Passwords, keys and tokens. The rules and their samples are in `data/secrets.yaml`.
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
    found.extend(named::find_under(label, text));
    crate::ranges::merged(found)
}

/// Whether `word`, in any case, is one of the lower-case words of `list`.
fn is_among(word: &str, list: &str) -> bool {
    list.as_bytes().split(|&byte| byte == b' ').any(|listed| listed.eq_ignore_ascii_case(word.as_bytes()))
}
