//! Tool definitions with no traffic: an API's `tools` array, or MCP's `tools/list`.

use toolrail_json::{Kind, Value};
use toolrail_wire::EventKind;

use super::{Found, tool_event};
use crate::json::{either, member, pick};

pub(super) fn read(record: Value<'_>) -> Option<Vec<Found>> {
    let [tools, result, messages] = pick(record, ["tools", "result", "messages"]);
    let list =
        tools.or(member(result, "tools")).or(either(record, "functionDeclarations", "function_declarations"));
    if list.kind() == Kind::Array && messages.raw().is_empty() {
        return Some(list.items().map(event).collect());
    }
    is_definition(record).then(|| vec![event(record)])
}

fn is_definition(record: Value<'_>) -> bool {
    let [kind, name, schemas @ ..] =
        pick(record, ["type", "name", "parameters", "input_schema", "inputSchema"]);
    let kind = kind.literal();
    // A provider's own tool has no schema. Anthropic dates its type, as in `bash_20250124`.
    let is_dated =
        kind.rsplit_once('_').is_some_and(|(_, date)| date.len() == 8 && date.parse::<u32>().is_ok());
    let is_openai =
        ["function", "custom", "web_search", "file_search", "code_interpreter", "image_generation", "mcp"]
            .contains(&kind.trim_end_matches("_preview"));
    is_dated
        || is_openai
        || (name.kind() == Kind::String && schemas.iter().any(|schema| schema.kind() == Kind::Object))
}

fn event(tool: Value<'_>) -> Found {
    let [function, custom] = pick(tool, ["function", "custom"]);
    let definition = function.or(custom).or(tool);
    let [name, kind] = pick(definition, ["name", "type"]);
    let name = name.or(kind);
    if name.literal().is_empty() {
        return Found::new(Value::default(), Err("a tool definition needs a `name`".to_owned()));
    }
    Found::new(name, Ok(tool_event(EventKind::ToolDescription, name, Value::default(), definition)))
}
