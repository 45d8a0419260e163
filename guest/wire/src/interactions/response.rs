//! Reads an unstreamed interaction, and writes one whose calls were refused.

use toolrail_json::{Json, Object, Value};

use super::{MEDIA, MODEL_OUTPUT, StepKind, is_call, read_call};
use crate::call::is_cut;
use crate::extras::note_retrieval;
use crate::gemini::one_or_many;
use crate::reply::after_text;
use crate::tools::note_provider_tool;
use crate::{Error, Item, Result, Sink};

pub(crate) fn read_response<'a>(body: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    let [steps, status, outputs, error] = body.pick(["steps", "status", "outputs", "error"])?;
    // A turn that failed or waits has no steps. Any other body without them is another API's, and may hide calls.
    if steps.or(error).is_null() && (status.is_null() || !body.get("output")?.is_null()) {
        return Err(Error::MissingList("steps"));
    }
    // Some music models still answer with bare content.
    note_content(outputs, sink)?;
    let mut steps = steps.list("steps")?.peekable();
    while let Some(step) = steps.next() {
        if is_call(step)? {
            // The model can only have been stopped in its last step.
            sink(Item::Call(read_call(step)?.cut_if(is_cut(status) && steps.peek().is_none())));
        } else {
            note_step(step, sink)?;
        }
    }
    Ok(())
}

/// Reports what a step that is no call shows of the provider's tools, and of what can't be read.
pub(super) fn note_step<'a>(step: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    let [kind, content] = step.pick(["type", "content"])?;
    if matches!(StepKind::of(step)?, StepKind::ServerCall | StepKind::Result) {
        sink(Item::Skipped(kind.text()));
        note_provider_tool(kind.text(), sink);
    }
    note_content(content, sink)
}

fn note_content<'a>(content: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    for part in one_or_many(content) {
        let [kind, arguments] = part.pick(["type", "arguments"])?;
        if kind.text().ends_with("call") || !arguments.is_null() {
            return Err(Error::CallOutsideStep);
        }
        if MEDIA.contains(&&*kind.text()) {
            sink(Item::Skipped(kind.text()));
        }
        note_retrieval(part, sink);
    }
    Ok(())
}

pub(super) fn text_content(text: &str) -> Object {
    Object::new().with("type", "text").with("text", text)
}

/// The interaction as a finished one, with `text` in place of the calls among its steps.
pub(super) fn explained(interaction: Value<'_>, text: &str) -> Result<Json> {
    // With the token, the SDK would ask for the rest of the turn.
    let finished = interaction.patch().set("status", "completed").remove("continuation_token");
    let written = interaction.get("steps")?;
    if written.is_null() {
        return Ok(finished.finish());
    }
    let mut steps = Vec::new();
    for step in written.items() {
        if !is_call(step)? {
            steps.push(Json::of(step));
        }
    }
    steps.push(Object::new().with("type", MODEL_OUTPUT).with("content", [text_content(text)]).finish());
    Ok(finished.set("steps", steps).remove("output_text").finish())
}

/// The reply with `explanation` in place of its calls.
pub(crate) fn explain(body: Value<'_>, explanation: &str) -> Result<Json> {
    let (mut has_calls, mut has_text) = (false, false);
    for step in body.get("steps")?.items() {
        has_calls |= is_call(step)?;
        has_text |= StepKind::of(step)? == StepKind::Output;
    }
    if !has_calls {
        return Err(Error::NoReplyToExplain);
    }
    explained(body, &after_text(has_text, explanation))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::Dialect::GeminiInteractions;
    use crate::Error;
    use crate::testing::{refused, response};

    #[test]
    fn a_step_is_a_call_unless_it_is_known_not_to_be() {
        let body =
            json!({"steps": [{"type": "thought"}, {"type": "url_context_call"}, {"type": "new_call"}]});
        assert_eq!(refused(GeminiInteractions, &body)["steps"][2]["content"][0]["text"], "Not allowed.");
        assert_eq!(
            response(GeminiInteractions, body).unwrap(),
            ["skipped url_context_call", "provider url_context_call", r#"call new_call {"type":"new_call"}"#]
        );
    }

    #[test]
    fn a_call_among_content_is_an_error() {
        let content = json!([{"type": "function_call", "name": "send"}]);
        let steps = json!([{"type": "model_output", "content": content}]);
        for body in [json!({"steps": steps}), json!({"status": "completed", "outputs": content})] {
            assert_eq!(response(GeminiInteractions, body), Err(Error::CallOutsideStep));
        }
    }
}
