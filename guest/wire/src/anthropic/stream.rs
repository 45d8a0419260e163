//! An Anthropic stream. Clients keep blocks by position and thinking is signed in order, so from
//! the first call on every new block is held too.

use std::collections::{BTreeMap, BTreeSet};

use toolrail_json::{Value, array, object, parse, quote, unescape};

use super::{Block, INCOMPLETE, note_server_block, text_block};
use crate::sse::{SseEvent, write_named};
use crate::stream::{Flow, Holder, Notes, UNFINISHED, UPSTREAM_FAILED};
use crate::{Dialect, Item, Refusal, Result};

#[derive(Debug, Default)]
pub(crate) struct Held {
    /// Blocks that the client has already seen start.
    passed: BTreeSet<u64>,
    blocks: BTreeMap<u64, HeldBlock>,
    /// A `message_start` that came with calls in its content.
    opening: Option<String>,
    /// `message_delta` and `message_stop`.
    closing: Vec<SseEvent>,
    stop_reason: String,
    upstream_error: Option<String>,
}

#[derive(Debug)]
struct HeldBlock {
    kind: Block,
    start: String,
    /// A call's `partial_json`, still escaped.
    input: String,
    /// Any other block's deltas.
    deltas: Vec<String>,
    stopped: bool,
}

impl HeldBlock {
    fn as_call(&self) -> Result<String> {
        let start = parse(&self.start)?;
        if !self.stopped {
            return Err(UNFINISHED.into());
        }
        let input = unescape(&self.input);
        if input.trim_ascii().is_empty() {
            return Ok(self.start.clone());
        }
        // As a string, input that isn't one JSON value stays inside its block, and is denied there.
        let is_sound = parse(&input).is_ok_and(|value| value.raw() == input.trim_ascii())
            && !toolrail_json::has_lone_surrogate(&self.input);
        Ok(start.with(&[("input", &if is_sound { input.into_owned() } else { quote(&input) })]))
    }
}

fn write_block<'a>(
    index: usize,
    start: &str,
    deltas: impl IntoIterator<Item = &'a String>,
    out: &mut String,
) {
    let index = index.to_string();
    let mut write = |name: &str, key: &str, value: &str| {
        write_named(name, &object(&[("type", &quote(name)), ("index", &index), (key, value)]), out);
    };
    write("content_block_start", "content_block", start);
    deltas.into_iter().for_each(|delta| write("content_block_delta", "delta", delta));
    write("content_block_stop", "", "");
}

impl Held {
    fn is_holding(&self) -> bool {
        !self.blocks.is_empty() || self.opening.is_some()
    }

    /// Whether the event was held.
    fn take_block_event(&mut self, name: &str, data: Value<'_>, notes: Notes<'_>) -> Result<bool> {
        let [index, block, delta, incomplete] =
            data.pick(["index", "content_block", "delta", "incomplete"])?;
        let index = index.as_u64().ok_or("a content block has no index")?;
        if name == "content_block_start" {
            if self.passed.contains(&index) || self.blocks.contains_key(&index) {
                return Err("a content block starts twice".into());
            }
            let kind = Block::of(block)?;
            note_server_block(block, &mut |item| notes(item))?;
            if kind != Block::Call && !self.is_holding() {
                self.passed.insert(index);
                return Ok(false);
            }
            let start = block.raw().to_owned();
            self.blocks.insert(
                index,
                HeldBlock { kind, start, input: String::new(), deltas: Vec::new(), stopped: false },
            );
            return Ok(true);
        }
        // An incomplete block leaves the content, and the next one takes its index.
        if name == "content_block_stop" && incomplete.raw_or("false") != "false" {
            if self.passed.remove(&index) {
                return Ok(false);
            }
            if self.blocks.remove(&index).is_some_and(|block| block.kind == Block::Call) {
                notes(Item::Skipped(INCOMPLETE.into()));
            }
            return Ok(true);
        }
        let Some(held) = self.blocks.get_mut(&index) else {
            return if self.passed.contains(&index) {
                Ok(false)
            } else {
                Err("a delta belongs to no content block".into())
            };
        };
        match (name, held.kind) {
            ("content_block_stop", _) => held.stopped = true,
            (_, Block::Call) => held.input.push_str(delta.get("partial_json")?.literal()),
            _ => held.deltas.push(delta.raw().to_owned()),
        }
        Ok(true)
    }

    fn opening_content(&self) -> Result<Vec<Value<'_>>> {
        let Some(opening) = &self.opening else { return Ok(Vec::new()) };
        Ok(parse(opening)?.get("message")?.get("content")?.items().collect())
    }

    fn write_opening(&self, changes: &[(&str, &str)], out: &mut String) -> Result {
        if let Some(opening) = &self.opening {
            let opening = parse(opening)?;
            write_named(
                "message_start",
                &opening.with(&[("message", &opening.get("message")?.with(changes))]),
                out,
            );
        }
        Ok(())
    }

    fn write_usage(&self, out: &mut String) -> Result {
        for event in &self.closing {
            let data = parse(&event.data)?;
            let delta = data.get("delta")?;
            if !delta.is_null() {
                event.write_with(
                    &data.with(&[("delta", &delta.with(&[("stop_reason", "\"end_turn\"")]))]),
                    out,
                );
            }
        }
        Ok(())
    }
}

impl Holder for Held {
    fn take(&mut self, event: SseEvent, out: &mut String, notes: Notes<'_>) -> Result<Flow> {
        if event.data == "[DONE]" {
            return Ok(Flow::Ended);
        }
        let data = parse(&event.data)?;
        let [kind, message, delta] = data.pick(["type", "message", "delta"])?;
        let kind = kind.text();
        // SDKs fall back on the event's name where the data has no type.
        let name = if kind.is_empty() { event.name().unwrap_or_default() } else { &kind };
        let held = match name {
            "content_block_start" | "content_block_delta" | "content_block_stop" => {
                self.take_block_event(name, data, notes)?
            }
            "message_start" if message.get("content")?.is_empty() => false,
            "message_start" if self.is_holding() => return Err("the message starts twice".into()),
            "message_start" => {
                message.get("stop_reason")?.raw().clone_into(&mut self.stop_reason);
                self.opening = Some(event.data.clone());
                true
            }
            "message_delta" | "message_stop" if self.is_holding() || name == "message_stop" => {
                let flow = if name == "message_stop" { Flow::Ended } else { Flow::Held };
                self.stop_reason = delta.get("stop_reason")?.raw_or(&self.stop_reason).to_owned();
                self.closing.push(event);
                return Ok(flow);
            }
            "error" if self.is_holding() => {
                self.upstream_error = Some(event.data.clone());
                return Err(UPSTREAM_FAILED.into());
            }
            "message_delta" | "ping" | "error" => false,
            _ if data.pick(["content_block", "content", "choices"])?.iter().all(|value| value.is_null()) => {
                false
            }
            _ => return Err("the stream has content in an event of an unknown type".into()),
        };
        if held {
            return Ok(Flow::Held);
        }
        event.write(out);
        Ok(Flow::Passed)
    }

    fn assemble(&mut self) -> Result<String> {
        if self.is_holding() && self.closing.is_empty() {
            return Err(UNFINISHED.into());
        }
        let mut content: Vec<_> =
            self.opening_content()?.iter().map(|block| block.raw().to_owned()).collect();
        for block in self.blocks.values().filter(|block| block.kind == Block::Call) {
            content.push(block.as_call()?);
        }
        Ok(object(&[("content", &array(content)), ("stop_reason", &self.stop_reason)]))
    }

    fn release(&self, checked: Value<'_>, out: &mut String) -> Result {
        let mut checked = checked.get("content")?.items();
        let opening_blocks = self.opening_content()?.len();
        self.write_opening(
            &[("content", &array(checked.by_ref().take(opening_blocks).map(Value::raw)))],
            out,
        )?;
        for (index, block) in (opening_blocks + self.passed.len()..).zip(self.blocks.values()) {
            if block.kind != Block::Call {
                write_block(index, &block.start, &block.deltas, out);
                continue;
            }
            let call = checked.next().ok_or("a checked call is missing")?;
            match call.get("input")? {
                input if input.is_null() => write_block(index, call.raw(), [], out),
                input => {
                    let delta =
                        object(&[("type", "\"input_json_delta\""), ("partial_json", &quote(input.raw()))]);
                    write_block(index, &call.with(&[("input", "{}")]), [&delta], out);
                }
            }
        }
        self.closing.iter().for_each(|event| event.write(out));
        Ok(())
    }

    fn explain(&self, explanation: &str, out: &mut String) -> Result {
        self.write_opening(&[("content", "[]"), ("stop_reason", "\"end_turn\"")], out)?;
        let mut index = self.passed.len();
        for block in self.blocks.values().filter(|block| block.kind != Block::Call) {
            write_block(index, &block.start, &block.deltas, out);
            index += 1;
        }
        let delta = object(&[("type", "\"text_delta\""), ("text", &quote(explanation))]);
        write_block(index, &text_block(""), [&delta], out);
        self.write_usage(out)?;
        write_named("message_stop", "{\"type\":\"message_stop\"}", out);
        Ok(())
    }

    fn fail(&self, refusal: &Refusal, out: &mut String) {
        if self.opening.is_none() {
            // The events were valid when they were held, and the error must go out whatever happens.
            self.write_usage(out).ok();
        }
        let error = self.upstream_error.clone().unwrap_or_else(|| refusal.error_body(Dialect::Anthropic));
        write_named("error", &error, out);
    }
}
