//! Where an interaction or one of its events has the model's text.

use toolrail_json::{Kind, Value};

use super::MODEL_OUTPUT;
use super::events::{COMPLETED, ERROR, STEP_DELTA, STEP_START, STEP_STOP, step_event};
use super::response::text_content;
use crate::Result;
use crate::said::{Mark, TextKey, mark_content};
use crate::sse::SseEvent;

/// Clients join the texts of a turn into one, so an address may span two of them.
fn mark_steps<'a>(
    interaction: Value<'a>,
    mark: fn(Value<'a>) -> Mark<'a>,
    marks: &mut Vec<Mark<'a>>,
) -> Result {
    let [steps, joined] = interaction.pick(["steps", "output_text"])?;
    for step in steps.items() {
        mark_content(content_of(step)?, mark, marks)?;
    }
    mark_content(joined, Mark::Copy, marks)
}

fn content_of(step: Value<'_>) -> Result<Value<'_>> {
    let [kind, content] = step.pick(["type", "content"])?;
    Ok(if kind.text() == MODEL_OUTPUT { content } else { Value::default() })
}

pub(crate) fn mark_interaction<'a>(interaction: Value<'a>, marks: &mut Vec<Mark<'a>>) -> Result {
    mark_steps(interaction, |text| Mark::Piece((0, 0), text), marks)
}

pub(crate) fn mark_event<'a>(data: Value<'a>, marks: &mut Vec<Mark<'a>>) -> Result {
    let [kind, index, step, delta, interaction] =
        data.pick(["event_type", "index", "step", "delta", "interaction"])?;
    let key = (index.as_u64().unwrap_or(0), 0);
    match &*kind.text() {
        STEP_START => mark_content(content_of(step)?, |text| Mark::Piece(key, text), marks)?,
        STEP_DELTA => {
            let text = delta.get("text")?;
            marks.extend((text.kind() == Kind::String).then_some(Mark::Piece(key, text)));
        }
        STEP_STOP => marks.push(Mark::End(key)),
        COMPLETED | ERROR => marks.push(Mark::EndOfAll),
        _ => {}
    }
    mark_steps(interaction, Mark::Copy, marks)
}

pub(crate) fn event((index, _): TextKey, text: &str) -> SseEvent {
    SseEvent::new(
        Some(STEP_DELTA),
        step_event(STEP_DELTA, index).with("delta", text_content(text)).into_string(),
    )
}
