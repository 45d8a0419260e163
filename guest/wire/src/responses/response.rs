//! Reads an unstreamed Responses reply, and writes one whose calls were refused.

use toolrail_json::{Json, Object, Value};

use super::chain::id_after_refusal;
use super::{Output, OutputKind, is_call, is_compaction, read_call};
use crate::call::is_cut;
use crate::dialect::require_list;
use crate::extras::note_retrieval;
use crate::tools::note_provider_tool;
use crate::{Error, Item, Result, Sink};

pub(crate) fn read_response<'a>(body: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    let [output, status] = body.pick(["output", "status"])?;
    require_list(body, output, "output")?;
    let is_compaction = is_compaction(body)?;
    for item in output.items() {
        if !is_call(item)? {
            note_server_tool(item, sink)?;
            continue;
        }
        let call = read_call(item)?.maybe_past(is_compaction);
        let call = match &*item.get("status")?.text() {
            "completed" => call,
            "incomplete" => call.unfinished(),
            "in_progress" if is_cut(status) => call.unfinished(),
            // In a finished response, a shell or a patch call is in progress until the client has run it.
            "in_progress" => call.cut_if(true),
            _ => call.cut_if(is_cut(status)),
        };
        sink(Item::Call(call));
    }
    Ok(())
}

/// Reports an item that shows that the provider ran a tool or fetched outside text.
pub(super) fn note_server_tool<'a>(item: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    if OutputKind::of(item)? == OutputKind::ServerTool {
        let kind = item.get("type")?;
        sink(Item::Skipped(kind.text()));
        note_provider_tool(kind.text(), sink);
    }
    for part in item.get("content")?.items() {
        note_retrieval(part, sink);
    }
    Ok(())
}

pub(super) fn text_part(text: &str) -> Object {
    Object::new()
        .with("type", "output_text")
        .with("text", text)
        .with("annotations", Json::empty_array())
        .with("logprobs", Json::empty_array())
}

/// The assistant's message that holds `explanation`.
pub(super) fn message_item(response: Value<'_>, explanation: &str) -> Result<Json> {
    let id = format!("msg_toolrail_{}", response.get("id")?.text().trim_start_matches("resp_"));
    let message = Object::new()
        .with("id", id)
        .with("type", "message")
        .with("role", "assistant")
        .with("status", "completed")
        .with("content", [text_part(explanation)]);
    Ok(message.finish())
}

/// The output with `explanation` in place of its calls.
pub(super) fn explained_output(response: Value<'_>, explanation: &str) -> Result<Json> {
    let message = message_item(response, explanation)?;
    Ok(Json::array(Output::of(response)?.others.into_iter().chain([message.value()])))
}

/// The reply with `explanation` in place of its calls.
pub(crate) fn explain(body: Value<'_>, explanation: &str) -> Result<Json> {
    if is_compaction(body)? {
        return Err(Error::NoReplyToExplain);
    }
    let id = id_after_refusal(body, &Output::of(body)?.calls)?;
    let output = explained_output(body, explanation)?;
    Ok(body.patch().set("id", id).set("output", output).remove("output_text").finish())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::Dialect::OpenaiResponses;
    use crate::testing::{refused, response};

    #[test]
    fn an_item_is_a_call_unless_it_is_known_not_to_be() {
        let output = json!([{"type": "message"}, {"type": "web_search_call"}, {"type": "new"}]);
        let items = response(OpenaiResponses, json!({"output": output})).unwrap();
        assert_eq!(
            items,
            ["skipped web_search_call", "provider web_search_call", r#"call new {"type":"new"}"#]
        );
    }

    #[test]
    fn a_refusal_keeps_everything_but_the_calls() {
        let body = json!({"id": "resp_1", "store": false, "output": [{"type": "function_call"}, {"type": "reasoning"}]});
        let refused = refused(OpenaiResponses, &body);
        assert_eq!((&refused["id"], &refused["output"][0]), (&body["id"], &body["output"][1]));
        assert_eq!(refused["output"][1]["content"][0]["text"], "Not allowed.");
    }
}
