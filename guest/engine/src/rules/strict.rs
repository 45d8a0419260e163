//! Accepts only arguments that every JSON parser reads the same way.

use toolrail_json::{Kind, Value, has_lone_surrogate, parse};

const MAX_BYTES: usize = 4 << 20;
const MAX_NESTING: usize = 64;

/// Keys that differ only in case are refused at the top, and with `has_rules` at every depth: a tool
/// with no rules may well take a map with both `http_proxy` and `HTTP_PROXY`.
pub(crate) fn read_arguments(text: &str, has_rules: bool) -> Result<Value<'_>, String> {
    if text.len() > MAX_BYTES {
        return Err("the arguments are over the limit of 4 MiB".to_owned());
    }
    let root = parse(text).map_err(|cause| format!("the arguments are {cause}"))?;
    if root.kind() != Kind::Object || text.starts_with('\u{feff}') {
        return Err("the arguments are not one JSON object".to_owned());
    }
    check(root, 1, has_rules).map_err(|cause| format!("the arguments {cause}"))?;
    Ok(root)
}

/// Go's decoder matches keys by Unicode case folding, under which `ſ` is `s`.
pub(super) fn fold_case(key: &str) -> String {
    if key.is_ascii() { key.to_ascii_lowercase() } else { key.to_uppercase().to_lowercase() }
}

fn check(value: Value<'_>, depth: usize, has_rules: bool) -> Result<(), &'static str> {
    match value.kind() {
        Kind::Array | Kind::Object if depth > MAX_NESTING => Err("are nested deeper than the limit of 64"),
        Kind::String if has_lone_surrogate(value.literal()) => Err("hold half of a surrogate pair"),
        Kind::Number if !value.raw().parse().is_ok_and(f64::is_finite) => {
            Err("hold a number that parsers read as infinity")
        }
        Kind::Array => value.items().try_for_each(|item| check(item, depth + 1, has_rules)),
        Kind::Object => {
            let mut keys = Vec::new();
            for (key, member) in value.members() {
                check(key, depth, has_rules)?;
                check(member, depth + 1, has_rules)?;
                keys.push(if has_rules || depth == 1 {
                    fold_case(&key.text())
                } else {
                    key.text().into_owned()
                });
            }
            keys.sort_unstable();
            match keys.is_sorted_by(|a, b| a < b) {
                true => Ok(()),
                false => Err("repeat a key, or have two that differ only in case"),
            }
        }
        _ => Ok(()),
    }
}
