//! An Anthropic stream.
//!
//! A client may run a call as soon as its block stops, so no part of a call goes out before the turn is checked.
//! Clients keep blocks by position, and thinking is signed in order, so from the first call on every new block
//! is held too. An event that could put content anywhere else is an error.

use std::collections::{BTreeMap, BTreeSet};

use toolrail_json::{JoinedString, Json, Object, Value, has_lone_surrogate, parse};

use super::response::{note_server_block, text_block};
use super::transcript::Transcript;
use super::{BlockKind, INCOMPLETE};
use crate::sse::{DONE, SseEvent, write_named};
use crate::stream::{DialectStream, Flow, Notes};
use crate::{Dialect, Error, Item, Refusal, Result};

#[derive(Debug, Default)]
pub(crate) struct AnthropicStream {
    /// The indexes of the blocks that the client has already seen start.
    passed: BTreeSet<u64>,
    has_passed_a_whole_block: bool,
    held: BTreeMap<u64, HeldBlock>,
    /// A `message_start` that is held because it came with content, which may include calls.
    opening: Option<Json>,
    /// The held `message_delta` and `message_stop`.
    closing: Vec<SseEvent>,
    stop_reason: Option<Json>,
    upstream_error: Option<String>,
    transcript: Option<Transcript>,
}

#[derive(Debug)]
struct HeldBlock {
    kind: BlockKind,
    /// The block as `content_block_start` has it.
    start: String,
    /// A call's `partial_json`.
    input: JoinedString,
    /// Any other block's deltas. A delta event may lack its `delta`.
    deltas: Vec<Option<Json>>,
    has_stopped: bool,
}

impl HeldBlock {
    /// The call as an unstreamed reply would have it.
    fn as_call(&self) -> Result<Json> {
        let start = parse(&self.start)?;
        if !self.has_stopped {
            return Err(Error::UnfinishedCall);
        }
        let input = self.input.text();
        if input.trim_ascii().is_empty() {
            return Ok(Json::of(start));
        }
        let is_one_value = parse(&input).is_ok_and(|value| value.raw() == input.trim_ascii());
        // Any other input is written as a string. It then can't add members to its block, and the check denies it.
        let input = if is_one_value && !has_lone_surrogate(self.input.literal()) {
            Json::from_raw(input.into_owned())
        } else {
            Json::of(input)
        };
        Ok(start.patch().set("input", input).finish())
    }

    fn write(&self, index: usize, out: &mut String) -> Result {
        write_block(index, parse(&self.start)?, &self.deltas, out);
        Ok(())
    }
}

fn write_block(index: usize, start: Value<'_>, deltas: &[Option<Json>], out: &mut String) {
    let event = |name: &str| Object::new().with("type", name).with("index", index);
    let name = "content_block_start";
    write_named(name, &event(name).with("content_block", start).into_string(), out);
    let name = "content_block_delta";
    for delta in deltas {
        write_named(name, &event(name).with("delta", delta).into_string(), out);
    }
    let name = "content_block_stop";
    write_named(name, &event(name).into_string(), out);
}

/// Writes a checked call, with all of its input in one delta.
fn write_call(index: usize, call: Value<'_>, out: &mut String) -> Result {
    let input = call.get("input")?;
    if input.is_null() {
        write_block(index, call, &[], out);
        return Ok(());
    }
    let start = call.patch().set("input", Object::new()).finish();
    let delta = Object::new().with("type", "input_json_delta").with("partial_json", input.raw());
    write_block(index, start.value(), &[Some(delta.finish())], out);
    Ok(())
}

impl AnthropicStream {
    fn is_holding(&self) -> bool {
        !self.held.is_empty() || self.opening.is_some()
    }

    fn take_block_event(&mut self, name: &str, data: Value<'_>, notes: Notes<'_>) -> Result<Flow> {
        let [index, block, delta, incomplete] =
            data.pick(["index", "content_block", "delta", "incomplete"])?;
        let index = index.as_u64().ok_or(Error::BlockWithoutIndex)?;
        if name == "content_block_start" {
            return self.start_block(index, block, notes);
        }
        if name == "content_block_stop" && !incomplete.is_null() && !incomplete.is_false() {
            return Ok(self.drop_incomplete_block(index, notes));
        }
        let Some(held) = self.held.get_mut(&index) else {
            return if self.passed.contains(&index) {
                Ok(Flow::Passed)
            } else {
                Err(Error::DeltaWithoutBlock)
            };
        };
        if name == "content_block_stop" {
            held.has_stopped = true;
        } else if held.kind == BlockKind::Call {
            held.input.push(delta.get("partial_json")?);
        } else {
            held.deltas.push(if delta.is_absent() { None } else { Some(Json::of(delta)) });
        }
        Ok(Flow::Held)
    }

    fn start_block(&mut self, index: u64, block: Value<'_>, notes: Notes<'_>) -> Result<Flow> {
        if self.passed.contains(&index) || self.held.contains_key(&index) {
            return Err(Error::BlockStartsTwice);
        }
        let kind = BlockKind::of(block)?;
        note_server_block(block, &mut |item| notes(item))?;
        if kind != BlockKind::Call && !self.is_holding() {
            self.passed.insert(index);
            return Ok(Flow::Passed);
        }
        let (start, input) = (block.raw().to_owned(), JoinedString::default());
        self.held.insert(index, HeldBlock { kind, start, input, deltas: Vec::new(), has_stopped: false });
        Ok(Flow::Held)
    }

    /// An incomplete block leaves the content, and the next one takes its index.
    fn drop_incomplete_block(&mut self, index: u64, notes: Notes<'_>) -> Flow {
        if self.passed.remove(&index) {
            return Flow::Passed;
        }
        if self.held.remove(&index).is_some_and(|block| block.kind == BlockKind::Call) {
            notes(Item::Skipped(INCOMPLETE.into()));
        }
        Flow::Held
    }

    fn note_stop_reason(&mut self, holder: Value<'_>) -> Result {
        let reason = holder.get("stop_reason")?;
        if !reason.is_null() {
            self.stop_reason = Some(Json::of(reason));
        }
        Ok(())
    }

    fn opening_content(&self) -> Result<Vec<Value<'_>>> {
        let Some(opening) = &self.opening else { return Ok(Vec::new()) };
        Ok(opening.value().get("message")?.get("content")?.items().collect())
    }

    /// Writes a held `message_start` with other content, and perhaps another stop reason.
    fn write_opening(&self, content: &[Value<'_>], stop_reason: Option<&str>, out: &mut String) -> Result {
        let Some(opening) = &self.opening else { return Ok(()) };
        let message =
            opening.value().get("message")?.patch().set("content", content).set("stop_reason", stop_reason);
        write_named("message_start", &opening.value().patch().set("message", message).into_string(), out);
        Ok(())
    }

    /// Writes the held `message_delta`, which has the usage, as that of a turn with no calls.
    fn write_usage(&self, out: &mut String) -> Result {
        for event in &self.closing {
            let data = parse(&event.data)?;
            let delta = data.get("delta")?;
            if !delta.is_null() {
                let delta = delta.patch().set("stop_reason", "end_turn");
                event.write_with(&data.patch().set("delta", delta).into_string(), out);
            }
        }
        Ok(())
    }
}

impl DialectStream for AnthropicStream {
    fn take(&mut self, event: SseEvent, out: &mut String, notes: Notes<'_>) -> Result<Flow> {
        if event.data == DONE {
            return Ok(Flow::Ended);
        }
        let data = parse(&event.data)?;
        let [kind, message, delta] = data.pick(["type", "message", "delta"])?;
        let kind = kind.text();
        // SDKs fall back on the event's name where the data has no type.
        let name = if kind.is_empty() { event.name().unwrap_or_default() } else { &kind };
        if let Some(transcript) = &mut self.transcript
            && transcript.add(name, data).is_none()
        {
            self.transcript = None;
        }
        let flow = match name {
            "content_block_start" | "content_block_delta" | "content_block_stop" => {
                self.take_block_event(name, data, notes)?
            }
            "message_start" if message.get("content")?.is_empty() => Flow::Passed,
            "message_start" if self.is_holding() => return Err(Error::MessageStartsTwice),
            "message_start" => {
                self.stop_reason = None;
                self.note_stop_reason(message)?;
                self.opening = Some(Json::of(data));
                Flow::Held
            }
            "message_delta" if !self.is_holding() => Flow::Passed,
            "message_delta" | "message_stop" => {
                let flow = if name == "message_stop" { Flow::Ended } else { Flow::Held };
                self.note_stop_reason(delta)?;
                self.closing.push(event);
                return Ok(flow);
            }
            "error" if self.is_holding() => {
                self.upstream_error = Some(event.data);
                return Err(Error::UpstreamFailed);
            }
            "ping" | "error" => Flow::Passed,
            _ => {
                if data.pick(["content_block", "content", "choices"])?.iter().any(|value| !value.is_null()) {
                    return Err(Error::ContentInUnknownEvent);
                }
                Flow::Passed
            }
        };
        if flow == Flow::Passed {
            self.has_passed_a_whole_block |= name == "content_block_stop";
            event.write(out);
        }
        Ok(flow)
    }

    fn assemble(&mut self) -> Result<Json> {
        if self.is_holding() && self.closing.is_empty() {
            return Err(Error::UnfinishedCall);
        }
        let mut content: Vec<_> = self.opening_content()?.into_iter().map(Json::of).collect();
        for block in self.held.values().filter(|block| block.kind == BlockKind::Call) {
            content.push(block.as_call()?);
        }
        Ok(Object::new().with("content", content).with("stop_reason", &self.stop_reason).finish())
    }

    fn release(&self, checked: Value<'_>, out: &mut String) -> Result {
        let mut checked = checked.get("content")?.items();
        let opening_count = self.opening_content()?.len();
        let opening_content: Vec<_> = checked.by_ref().take(opening_count).collect();
        self.write_opening(&opening_content, None, out)?;
        for (index, block) in (opening_count + self.passed.len()..).zip(self.held.values()) {
            if block.kind == BlockKind::Call {
                write_call(index, checked.next().ok_or(Error::CheckedCallMissing)?, out)?;
            } else {
                block.write(index, out)?;
            }
        }
        for event in &self.closing {
            event.write(out);
        }
        Ok(())
    }

    fn explain(&self, explanation: &str, out: &mut String) -> Result {
        self.write_opening(&[], Some("end_turn"), out)?;
        let mut index = self.passed.len();
        for block in self.held.values().filter(|block| block.kind != BlockKind::Call) {
            block.write(index, out)?;
            index += 1;
        }
        let delta = Object::new().with("type", "text_delta").with("text", explanation);
        write_block(index, text_block("").value(), &[Some(delta.finish())], out);
        self.write_usage(out)?;
        write_named("message_stop", &Object::new().with("type", "message_stop").into_string(), out);
        Ok(())
    }

    fn fail(&self, refusal: &Refusal, out: &mut String) {
        if self.opening.is_none() {
            // After a stream with no whole block, Claude Code asks the model again without streaming.
            if refusal.is_denial() && !self.has_passed_a_whole_block {
                write_block(self.passed.len(), text_block("").value(), &[], out);
            }
            // The events were valid when they were held, and the error must go out whatever happens.
            self.write_usage(out).ok();
        }
        match &self.upstream_error {
            Some(error) => write_named("error", error, out),
            None => write_named("error", refusal.error_body(Dialect::Anthropic).as_str(), out),
        }
    }

    fn keep_transcript(&mut self) {
        self.transcript.get_or_insert_default();
    }

    fn transcript(&self) -> Option<Json> {
        self.transcript.as_ref()?.reply()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::Dialect::Anthropic;
    use crate::Error;
    use crate::testing::stream;

    fn events(input: &str) -> Vec<Value> {
        let call = json!({"type": "tool_use", "id": "t1", "name": "send", "input": {}});
        vec![
            json!({"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": "Hello"}}),
            json!({"type": "content_block_start", "index": 1, "content_block": call}),
            json!({"type": "content_block_delta", "index": 1, "delta": {"partial_json": input}}),
            json!({"type": "content_block_stop", "index": 1}),
            json!({"type": "message_stop"}),
        ]
    }

    #[test]
    fn text_goes_on_while_a_call_is_held() {
        let streamed = stream(Anthropic, &events(r#"{"to":"secret"}"#)).unwrap();
        assert!(streamed.passed.contains("Hello"));
        streamed.assert_holds_back("secret");
    }

    #[test]
    fn input_cannot_break_out_of_its_block() {
        let streamed = stream(Anthropic, &events(r#"{},"name":"other""#)).unwrap();
        assert_eq!(streamed.items(), [r#"call send "{},\"name\":\"other\"""#]);
    }

    #[test]
    fn an_event_that_could_put_content_elsewhere_is_an_error() {
        let events = events("{}");
        assert_eq!(stream(Anthropic, &events[..4]).unwrap_err(), Error::UnfinishedCall);
        assert_eq!(stream(Anthropic, &events[2..]).unwrap_err(), Error::DeltaWithoutBlock);
        assert_eq!(
            stream(Anthropic, &[events[0].clone(), events[0].clone()]).unwrap_err(),
            Error::BlockStartsTwice
        );
        assert_eq!(
            stream(Anthropic, &[json!({"type": "new", "content": []})]).unwrap_err(),
            Error::ContentInUnknownEvent
        );
    }
}
