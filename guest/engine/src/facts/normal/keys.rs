//! The keys of arguments, as the most lenient tool compares them.

/// Go's decoder matches keys by Unicode case folding, under which `ſ` is `s`.
pub(crate) fn fold_case(key: &str) -> String {
    if key.is_ascii() { key.to_ascii_lowercase() } else { key.to_uppercase().to_lowercase() }
}

pub(crate) fn is_same_key(one: &str, other: &str) -> bool {
    if one.is_ascii() && other.is_ascii() {
        one.eq_ignore_ascii_case(other)
    } else {
        fold_case(one) == fold_case(other)
    }
}
