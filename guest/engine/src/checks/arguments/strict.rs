//! Accepts only arguments that every JSON parser reads the same way.
//!
//! If the guard took the first of two keys and the tool took the last, no rule would mean anything.

use toolrail_json::{Kind, Value, has_lone_surrogate};
use toolrail_messages::{Message, calls};
use toolrail_wire::Call;

use crate::facts::Excerpt;
use crate::facts::normal::fold_case;

const MAX_BYTES: usize = 4 << 20;
const MAX_NESTING: usize = 64;

#[derive(Debug)]
pub(crate) enum MalformedArguments {
    NoTool,
    Unfinished,
    TooLong,
    NotJson(toolrail_json::Error),
    NoObject,
    TooDeep,
    LoneSurrogate,
    Infinite,
    RepeatedKey,
}

impl MalformedArguments {
    pub fn message(&self) -> Message {
        match self {
            Self::NoTool => calls::no_tool(),
            Self::Unfinished => calls::unfinished(),
            Self::TooLong => calls::too_long(),
            Self::NotJson(error) => calls::not_json(Message::verbatim(error)),
            Self::NoObject => calls::no_object(),
            Self::TooDeep => calls::too_deep(),
            Self::LoneSurrogate => calls::lone_surrogate(),
            Self::Infinite => calls::infinite(),
            Self::RepeatedKey => calls::repeated_key(),
        }
    }
}

/// Keys that differ only in case are refused at the top, and with `has_rules` at every depth: a tool
/// with no rules may well take a map with both `http_proxy` and `HTTP_PROXY`.
pub(crate) fn read_arguments(call: &Call<'_>, has_rules: bool) -> Result<Excerpt, MalformedArguments> {
    if call.tool.trim().is_empty() {
        return Err(MalformedArguments::NoTool);
    }
    if call.cut && call.value().is_empty() {
        return Err(MalformedArguments::Unfinished);
    }
    let text = call.arguments().ok_or(MalformedArguments::LoneSurrogate)?;
    accept_arguments(text.into_owned(), has_rules)
}

/// As [`read_arguments`], for their JSON text.
pub(crate) fn accept_arguments(text: String, has_rules: bool) -> Result<Excerpt, MalformedArguments> {
    if text.len() > MAX_BYTES {
        return Err(MalformedArguments::TooLong);
    }
    let arguments = Excerpt::parse(text).map_err(MalformedArguments::NotJson)?;
    if arguments.value().kind() != Kind::Object || arguments.whole_text().starts_with('\u{feff}') {
        return Err(MalformedArguments::NoObject);
    }
    check(arguments.value(), 1, has_rules)?;
    Ok(arguments)
}

/// Whether a policy with no rule for the call's tool accepts its arguments.
pub fn has_valid_arguments(call: &Call<'_>) -> bool {
    read_arguments(call, false).is_ok()
}

fn check(value: Value<'_>, depth: usize, has_rules: bool) -> Result<(), MalformedArguments> {
    match value.kind() {
        Kind::Array | Kind::Object if depth > MAX_NESTING => Err(MalformedArguments::TooDeep),
        Kind::String if has_lone_surrogate(value.literal()) => Err(MalformedArguments::LoneSurrogate),
        Kind::Number if !value.raw().parse().is_ok_and(f64::is_finite) => Err(MalformedArguments::Infinite),
        Kind::Array => value.items().try_for_each(|item| check(item, depth + 1, has_rules)),
        Kind::Object => {
            let ignores_case = has_rules || depth == 1;
            let mut keys = Vec::new();
            for (key, member) in value.members() {
                check(key, depth, has_rules)?;
                check(member, depth + 1, has_rules)?;
                keys.push(if ignores_case { fold_case(&key.text()) } else { key.text().into_owned() });
            }
            keys.sort_unstable();
            if keys.is_sorted_by(|a, b| a < b) { Ok(()) } else { Err(MalformedArguments::RepeatedKey) }
        }
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_refused(json: &str, has_rules: bool) -> bool {
        check(toolrail_json::parse(json).unwrap(), 1, has_rules).is_err()
    }

    #[test]
    fn what_parsers_disagree_on_is_refused() {
        for json in
            [r#"{"a": 1, "\u0061": 2}"#, r#"{"ask": 1, "aſk": 2}"#, r#"{"a": 1e999}"#, r#"{"a": "\ud83d"}"#]
        {
            assert!(is_refused(json, false), "{json}");
        }
    }

    #[test]
    fn inner_keys_may_differ_in_case_where_no_rule_reads_them() {
        let json = r#"{"env": {"http_proxy": "", "HTTP_PROXY": ""}}"#;
        assert!(!is_refused(json, false));
        assert!(is_refused(json, true));
    }
}
