//! Where a Chat reply or chunk has the model's text.

use toolrail_json::{Json, Object, Value};

use crate::Result;
use crate::said::{Mark, TextKey, mark_content};
use crate::sse::SseEvent;

pub(crate) fn mark<'a>(body: Value<'a>, marks: &mut Vec<Mark<'a>>) -> Result {
    for choice in body.get("choices")?.items() {
        let [index, delta, message, finish_reason] =
            choice.pick(["index", "delta", "message", "finish_reason"])?;
        let key = (index.as_u64().unwrap_or(0), 0);
        mark_content(message.get("content")?, Mark::Copy, marks)?;
        mark_content(delta.get("content")?, |text| Mark::Piece(key, text), marks)?;
        if !finish_reason.is_empty() {
            marks.push(Mark::End(key));
        }
    }
    Ok(())
}

pub(crate) fn event((index, _): TextKey, text: &str, earlier: Value<'_>) -> Result<SseEvent> {
    let [id, kind, created, model] = earlier.pick(["id", "object", "created", "model"])?;
    let delta = Object::new().with("content", text);
    let choice = Object::new().with("index", index).with("delta", delta).with("finish_reason", Json::null());
    let chunk =
        Object::new().with("id", id).with("object", kind).with("created", created).with("model", model);
    Ok(SseEvent::new(None, chunk.with("choices", [choice]).into_string()))
}
