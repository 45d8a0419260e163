//! A tool's name, with the namespace, toolset or server that it belongs to.
//!
//! Two servers can each have a `search`. If only the bare name were known, a rule for one server's tools
//! would not apply to them, and trust in one `search` would cover the other.

use std::borrow::Cow;

use toolrail_json::Value;

use crate::Result;

/// The members in which the APIs name a tool's namespace.
const MEMBERS: [&str; 4] = ["namespace", "toolset_name", "server_label", "server_name"];
/// OpenAI's models call a tool that has no namespace in this one.
const DEFAULT: &str = "functions";

/// The namespace that a call, a result or a listing names. It is empty if there is none.
pub(crate) fn namespace_of(item: Value<'_>) -> Result<Cow<'_, str>> {
    let named = item.pick(MEMBERS)?.into_iter().map(Value::text).find(|name| !name.is_empty());
    Ok(named.unwrap_or_default())
}

/// `NAMESPACE__NAME`, which is also how agents write an MCP tool where the API has no namespaces.
/// A namespace may end in a separator of its own.
pub(crate) fn qualified<'a>(namespace: &str, name: Cow<'a, str>) -> Cow<'a, str> {
    if name.is_empty() || namespace.is_empty() || namespace == DEFAULT {
        return name;
    }
    let separator = if namespace.ends_with("__") || namespace.ends_with(['-', '.']) { "" } else { "__" };
    format!("{namespace}{separator}{name}").into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_gets_its_namespace_and_one_separator() {
        for (namespace, expected) in [
            ("", "search"),
            ("functions", "search"),
            ("wiki", "wiki__search"),
            ("mcp__wiki__", "mcp__wiki__search"),
            ("wiki.", "wiki.search"),
        ] {
            assert_eq!(qualified(namespace, "search".into()), expected);
        }
    }
}
