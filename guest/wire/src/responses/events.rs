//! Writes the events that end a Responses stream.

use toolrail_json::{Json, Object, Patch, Value};

use super::response::text_part;
use crate::Result;
use crate::call::or_empty_string;
use crate::sse::write_named;

/// Its events have sequence numbers that go on from those that the client has seen.
pub(super) struct EventWriter<'o> {
    pub next_sequence_number: u64,
    pub out: &'o mut String,
}

/// The start of an event about the output item at `index`.
fn item_event(kind: &str, index: u64) -> Object {
    Object::new().with("type", format!("response.{kind}")).with("output_index", index)
}

impl EventWriter<'_> {
    pub fn write(&mut self, event: Patch<'_>) -> Result {
        let event = event.set("sequence_number", self.next_sequence_number).finish();
        self.next_sequence_number = self.next_sequence_number.saturating_add(1);
        write_named(event.value().get("type")?.literal(), event.as_str(), self.out);
        Ok(())
    }

    pub fn write_new(&mut self, event: Object) -> Result {
        self.write(event.finish().value().patch())
    }

    /// Writes every event of a checked call, with all of its arguments in one delta.
    pub fn write_call(&mut self, index: u64, item: Value<'_>) -> Result {
        let [kind, id, call_id, name, arguments, input] =
            item.pick(["type", "id", "call_id", "name", "arguments", "input"])?;
        let streamed_member = match &*kind.text() {
            "function_call" => Some(("function_call_arguments", "arguments", arguments)),
            "custom_tool_call" => Some(("custom_tool_call_input", "input", input)),
            _ => None,
        };
        let added = item_event("output_item.added", index);
        if let Some((prefix, key, value)) = streamed_member {
            let value = or_empty_string(value);
            let event = |suffix: &str| {
                item_event(&format!("{prefix}.{suffix}"), index).with("item_id", id.or(call_id))
            };
            self.write_new(added.with("item", item.patch().set(key, "").set("status", "in_progress")))?;
            self.write_new(event("delta").with("delta", &value))?;
            self.write_new(event("done").with("name", name).with(key, &value))?;
        } else {
            self.write_new(added.with("item", item))?;
        }
        self.write_new(item_event("output_item.done", index).with("item", item))
    }

    /// Writes every event of a message whose only part is `text`.
    pub fn write_message(&mut self, index: u64, item: Value<'_>, text: &str) -> Result {
        let (id, empty) = (item.get("id")?, Json::empty_array());
        let part_event = |kind: &str| item_event(kind, index).with("item_id", id).with("content_index", 0);
        let started = item.patch().set("content", &empty).set("status", "in_progress");
        self.write_new(item_event("output_item.added", index).with("item", started))?;
        self.write_new(part_event("content_part.added").with("part", text_part("")))?;
        self.write_new(part_event("output_text.delta").with("delta", text).with("logprobs", &empty))?;
        self.write_new(part_event("output_text.done").with("text", text).with("logprobs", &empty))?;
        self.write_new(part_event("content_part.done").with("part", text_part(text)))?;
        self.write_new(item_event("output_item.done", index).with("item", item))
    }
}
