//! Writes the events that end an Interactions stream.

use toolrail_json::{Json, Kind, Object, Value};

use super::response::text_content;
use super::{FUNCTION_CALL, MODEL_OUTPUT};
use crate::Result;
use crate::sse::write_named;

pub(super) const STEP_START: &str = "step.start";
pub(super) const STEP_DELTA: &str = "step.delta";
pub(super) const STEP_STOP: &str = "step.stop";
pub(super) const COMPLETED: &str = "interaction.completed";
pub(super) const ERROR: &str = "error";
pub(super) const ARGUMENTS_DELTA: &str = "arguments_delta";

pub(super) fn step_event(kind: &str, index: u64) -> Object {
    Object::new().with("event_type", kind).with("index", index)
}

/// Writes an event under the name of its type.
pub(super) fn write(event: &Json, out: &mut String) -> Result {
    write_named(event.value().get("event_type")?.literal(), event.as_str(), out);
    Ok(())
}

/// Writes the start of a checked call, and all of its arguments in one delta. Some clients read a function's
/// arguments only from the deltas, and others add those to what the start had.
pub(super) fn write_call(index: u64, step: Value<'_>, out: &mut String) -> Result {
    let [kind, arguments] = step.pick(["type", "arguments"])?;
    let start = step_event(STEP_START, index);
    if kind.text() != FUNCTION_CALL {
        return write(&start.with("step", step).finish(), out);
    }
    write(&start.with("step", step.patch().set("arguments", Object::new())).finish(), out)?;
    let text =
        if arguments.kind() == Kind::String { arguments.text() } else { arguments.raw_or("{}").into() };
    let delta = Object::new().with("type", ARGUMENTS_DELTA).with("arguments", &*text);
    write(&step_event(STEP_DELTA, index).with("delta", delta).finish(), out)
}

/// Writes every event of a step whose only content is `text`.
pub(super) fn write_text(index: u64, text: &str, out: &mut String) -> Result {
    write(
        &step_event(STEP_START, index).with("step", Object::new().with("type", MODEL_OUTPUT)).finish(),
        out,
    )?;
    write(&step_event(STEP_DELTA, index).with("delta", text_content(text)).finish(), out)?;
    write(&step_event(STEP_STOP, index).finish(), out)
}
