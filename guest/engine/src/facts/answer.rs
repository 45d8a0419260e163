//! A past call's arguments and its result as plain JSON, the same whichever API carried them.

use std::sync::Arc;

use toolrail_json::{Kind, Value, parse, quote};
use toolrail_scan::fields::python_as_json;

/// Gemini takes only objects, and so does MCP's structured content. Any other result is put under one of these.
const WRAPPERS: [&str; 2] = ["result", "output"];

#[derive(Debug, Clone)]
pub(crate) struct Decoded {
    pub json: Arc<str>,
    /// The key that it stood under, alone.
    pub wrapper: Option<&'static str>,
}

/// `None` for text that is no JSON object.
pub(crate) fn decode_arguments(given: Value<'_>) -> Option<Decoded> {
    let text = if given.kind() == Kind::String { given.text() } else { given.raw_or("{}").into() };
    let json = if text.trim_ascii().is_empty() { "{}" } else { parse(&text).ok()?.raw() };
    json.starts_with('{').then(|| Decoded { json: json.into(), wrapper: None })
}

pub(crate) fn decode_answer(parts: &[Value<'_>]) -> Decoded {
    let json = of_parts(parts);
    let whole = parse(&json).unwrap_or_default();
    let mut members = whole.members();
    if let (Some((key, inner)), None) = (members.next(), members.next())
        && let Some(wrapper) = WRAPPERS.into_iter().find(|wrapper| key.text() == *wrapper)
    {
        return Decoded { json: of_parts(&[inner]).into(), wrapper: Some(wrapper) };
    }
    Decoded { json: json.as_str().into(), wrapper: None }
}

/// MCP may send data and a text about it. The data is then the answer.
fn of_parts(parts: &[Value<'_>]) -> String {
    match parts.iter().rfind(|part| part.kind() != Kind::String) {
        Some(&data) => of_mcp_result(data).unwrap_or_else(|| data.raw_or("null").to_owned()),
        None if parts.is_empty() => "null".to_owned(),
        None => of_texts(parts),
    }
}

/// Frameworks hand the model an MCP result as they got it.
fn of_mcp_result(result: Value<'_>) -> Option<String> {
    let [content, structured] = result.pick(["content", "structuredContent"]).ok()?;
    let is_of_mcp =
        |key: &str| ["content", "structuredContent", "isError", "resultType", "_meta"].contains(&key);
    let texts: Vec<_> =
        content.items().filter_map(|part| part.get("text").ok().filter(|it| !it.is_null())).collect();
    if texts.is_empty() || !result.members().all(|(key, _)| is_of_mcp(&key.text())) {
        return None;
    }
    Some(if structured.is_null() { of_texts(&texts) } else { structured.raw().to_owned() })
}

fn of_texts(parts: &[Value<'_>]) -> String {
    let text = parts.iter().map(|part| part.text()).collect::<Vec<_>>().join("\n");
    let trimmed = text.trim();
    match parse(trimmed) {
        Ok(data) => data.raw().to_owned(),
        Err(_) if trimmed.starts_with(['{', '[']) || ["True", "False", "None"].contains(&trimmed) => {
            python_as_json(trimmed).map_or_else(|| quote(&text), |json| json.trim_end().to_owned())
        }
        Err(_) => quote(&text),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decoded(parts: &str) -> serde_json::Value {
        let parts: Vec<_> = parse(parts).unwrap().items().collect();
        serde_json::from_str(&decode_answer(&parts).json).unwrap()
    }

    #[test]
    fn each_way_to_carry_a_result_gives_the_same_data() {
        for parts in [
            r#"[{"ok": true}]"#,
            r#"["{\"ok\": true}"]"#,
            r#"["{'ok': True}"]"#,
            r#"[{"output": "{\"ok\": true}"}]"#,
            r#"["Verified.", {"ok": true}]"#,
            r#"[{"content": [{"type": "text", "text": "{\"ok\": true}"}], "isError": false}]"#,
        ] {
            assert_eq!(decoded(parts), serde_json::json!({"ok": true}), "{parts}");
        }
    }

    #[test]
    fn data_that_is_quoted_in_a_sentence_stays_text() {
        assert_eq!(decoded(r#"["No match for {\"ok\": true}"]"#), r#"No match for {"ok": true}"#);
    }
}
