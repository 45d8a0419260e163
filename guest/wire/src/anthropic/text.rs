//! Where an Anthropic reply or event has the model's text. Thinking is signed, so it can't be edited.

use toolrail_json::{Object, Value};

use crate::Result;
use crate::said::{Mark, TextKey, mark_content};
use crate::sse::SseEvent;

const DELTA: &str = "content_block_delta";

pub(crate) fn mark_message<'a>(message: Value<'a>, marks: &mut Vec<Mark<'a>>) -> Result {
    mark_content(message.get("content")?, Mark::Copy, marks)
}

pub(crate) fn mark_event<'a>(name: Option<&str>, data: Value<'a>, marks: &mut Vec<Mark<'a>>) -> Result {
    let [kind, index, block, delta, message] =
        data.pick(["type", "index", "content_block", "delta", "message"])?;
    let (kind, key) = (kind.text(), (index.as_u64().unwrap_or(0), 0));
    match if kind.is_empty() { name.unwrap_or_default() } else { &kind } {
        "content_block_start" => mark_content(block.get("text")?, |text| Mark::Piece(key, text), marks)?,
        DELTA => mark_content(delta.get("text")?, |text| Mark::Piece(key, text), marks)?,
        "content_block_stop" => marks.push(Mark::End(key)),
        "message_start" => mark_message(message, marks)?,
        "message_delta" | "message_stop" | "error" => marks.push(Mark::EndOfAll),
        _ => {}
    }
    Ok(())
}

pub(crate) fn event((index, _): TextKey, text: &str) -> SseEvent {
    let delta = Object::new().with("type", "text_delta").with("text", text);
    SseEvent::new(
        Some(DELTA),
        Object::new().with("type", DELTA).with("index", index).with("delta", delta).into_string(),
    )
}
