//! Where a Responses reply or event has the model's text. A stream has each text in pieces, and then four times whole.

use toolrail_json::{Json, Value};

use crate::Result;
use crate::said::{Mark, mark_content};
use crate::sse::SseEvent;

const DELTA: &str = "response.output_text.delta";

fn mark_item<'a>(item: Value<'a>, marks: &mut Vec<Mark<'a>>) -> Result {
    let [kind, content] = item.pick(["type", "content"])?;
    if matches!(&*kind.text(), "message" | "") { mark_content(content, Mark::Copy, marks) } else { Ok(()) }
}

pub(crate) fn mark_response<'a>(response: Value<'a>, marks: &mut Vec<Mark<'a>>) -> Result {
    let [output, joined] = response.pick(["output", "output_text"])?;
    output.items().try_for_each(|item| mark_item(item, marks))?;
    mark_content(joined, Mark::Copy, marks)
}

pub(crate) fn mark_event<'a>(data: Value<'a>, marks: &mut Vec<Mark<'a>>) -> Result {
    let [kind, item_index, part_index, delta, text, part, item, response] =
        data.pick(["type", "output_index", "content_index", "delta", "text", "part", "item", "response"])?;
    let key = (item_index.as_u64().unwrap_or(0), part_index.as_u64().unwrap_or(0));
    match &*kind.text() {
        DELTA => return mark_content(delta, |text| Mark::Piece(key, text), marks),
        "response.output_text.done" => {
            marks.push(Mark::End(key));
            mark_content(text, Mark::Copy, marks)?;
        }
        "response.content_part.done" | "response.output_item.done" => marks.push(Mark::End(key)),
        "response.completed" | "response.incomplete" | "response.failed" | "error" => {
            marks.push(Mark::EndOfAll)
        }
        _ => {}
    }
    let [part_kind, part_text] = part.pick(["type", "text"])?;
    if part_kind.text() == "output_text" {
        mark_content(part_text, Mark::Copy, marks)?;
    }
    mark_item(item, marks)?;
    mark_response(response, marks)
}

pub(crate) fn event(text: &str, earlier: Value<'_>) -> SseEvent {
    SseEvent::new(
        Some(DELTA),
        earlier.patch().set("delta", text).set("logprobs", Json::empty_array()).into_string(),
    )
}
