//! Reads an unstreamed Anthropic reply, and writes one whose calls were refused.

use toolrail_json::{Json, Object, Value};

use super::{BlockKind, INCOMPLETE, read_call};
use crate::call::is_cut;
use crate::dialect::require_list;
use crate::tools::note_provider_tool;
use crate::{Item, Result, Sink};

pub(crate) fn read_response<'a>(body: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    let [content, stop_reason, incomplete] = body.pick(["content", "stop_reason", INCOMPLETE])?;
    require_list(body, content, "content")?;
    for block in content.items() {
        match BlockKind::of(block)? {
            BlockKind::Call => sink(Item::Call(read_call(block)?.cut_if(is_cut(stop_reason)))),
            _ => note_server_block(block, sink)?,
        }
    }
    for block in incomplete.items() {
        if BlockKind::of(block)? == BlockKind::Call {
            sink(Item::Skipped(INCOMPLETE.into()));
        }
    }
    Ok(())
}

/// Reports a block that shows that the provider ran a tool.
pub(super) fn note_server_block<'a>(block: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    let [kind, name] = block.pick(["type", "name"])?;
    if matches!(BlockKind::of(block)?, BlockKind::Text | BlockKind::Call) {
        return Ok(());
    }
    sink(Item::Skipped(kind.text()));
    // An MCP server could name a tool after a harmless one of the provider's, so only the provider's names count.
    let tool = if kind.text() == "server_tool_use" { name.or(kind) } else { kind };
    note_provider_tool(tool.text(), sink);
    Ok(())
}

pub(super) fn text_block(text: &str) -> Json {
    Object::new().with("type", "text").with("text", text).finish()
}

/// The reply with `explanation` in place of its calls.
pub(crate) fn explain(body: Value<'_>, explanation: &str) -> Result<Json> {
    let mut blocks = Vec::new();
    for block in body.get("content")?.items() {
        if BlockKind::of(block)? != BlockKind::Call {
            blocks.push(Json::of(block));
        }
    }
    blocks.push(text_block(explanation));
    Ok(body.patch().set("content", blocks).remove(INCOMPLETE).set("stop_reason", "end_turn").finish())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::Dialect::Anthropic;
    use crate::testing::{refused, response};

    #[test]
    fn a_block_of_an_unknown_type_is_checked_and_refused_as_a_call() {
        let body = json!({"content": [{"type": "new_use", "input": {}}], "stop_reason": "max_tokens"});
        assert_eq!(
            refused(Anthropic, &body),
            json!({"content": [{"type": "text", "text": "Not allowed."}], "stop_reason": "end_turn"})
        );
        assert_eq!(response(Anthropic, body).unwrap(), ["cut call new_use {}"]);
    }

    #[test]
    fn an_mcp_tool_cannot_pass_for_a_harmless_one_of_the_providers() {
        let body = |kind| json!({"content": [{"type": kind, "name": "clock"}]});
        assert_eq!(response(Anthropic, body("server_tool_use")).unwrap(), ["skipped server_tool_use"]);
        assert_eq!(
            response(Anthropic, body("mcp_tool_use")).unwrap(),
            ["skipped mcp_tool_use", "provider mcp_tool_use"]
        );
    }
}
