//! A Responses stream, which repeats each call in its argument events, in `output_item.done` and in
//! the final response. Clients run any of these, so all must agree and all are written anew.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use serde_json::json;
use toolrail_json::{Value, array, object, parse, quote, unescape};

use super::{Output, call, explain, message_item, partition, text_part};
use crate::sse::{SseEvent, write_named};
use crate::stream::{Flow, Holder, UNFINISHED};
use crate::{Refusal, Result};

#[derive(Debug, Default)]
pub(crate) struct Held {
    /// Items that the client has already seen start.
    passed: BTreeSet<u64>,
    /// From the first call on, by output index. Later items wait too, to keep their order.
    items: BTreeMap<u64, HeldItem>,
    /// The event that ends the response.
    terminal: Option<String>,
    next_sequence_number: u64,
}

#[derive(Debug)]
enum HeldItem {
    /// `deltas` are still escaped. `item` is the finished call.
    Call {
        deltas: String,
        item: Option<String>,
    },
    Other {
        events: Vec<String>,
    },
}

/// Writes events with sequence numbers that go on from those the client has seen.
struct Writer<'o> {
    next_sequence_number: u64,
    out: &'o mut String,
}

impl Writer<'_> {
    fn forward(&mut self, event: &str, changes: &[(&str, &str)]) -> Result {
        let event = parse(event)?;
        let number = self.next_sequence_number.to_string();
        self.next_sequence_number = self.next_sequence_number.saturating_add(1);
        let data = event.with(&[changes, &[("sequence_number", &*number)]].concat());
        write_named(event.get("type")?.literal(), &data, self.out);
        Ok(())
    }

    fn item_event(&mut self, kind: &str, index: u64, members: &[(&str, &str)]) -> Result {
        let head = object(&[("type", &format!("\"response.{kind}\"")), ("output_index", &index.to_string())]);
        self.forward(&head, members)
    }

    fn call(&mut self, index: u64, item: Value<'_>) -> Result {
        let [kind, id, name, arguments, input] = item.pick(["type", "id", "name", "arguments", "input"])?;
        let (events, key, value) = match &*kind.text() {
            "function_call" => ("function_call_arguments", "arguments", arguments),
            "custom_tool_call" => ("custom_tool_call_input", "input", input),
            _ => {
                self.item_event("output_item.added", index, &[("item", item.raw())])?;
                return self.item_event("output_item.done", index, &[("item", item.raw())]);
            }
        };
        let (id, value) = (("item_id", id.raw()), value.raw_or("\"\""));
        self.item_event(
            "output_item.added",
            index,
            &[("item", &item.with(&[(key, "\"\""), ("status", "\"in_progress\"")]))],
        )?;
        self.item_event(&format!("{events}.delta"), index, &[id, ("delta", value)])?;
        self.item_event(&format!("{events}.done"), index, &[id, ("name", name.raw()), (key, value)])?;
        self.item_event("output_item.done", index, &[("item", item.raw())])
    }

    fn message(&mut self, index: u64, mut item: serde_json::Value, text: &str) -> Result {
        let (finished, id) = (item.to_string(), item.get("id").unwrap_or_default().to_string());
        if let Some(item) = item.as_object_mut() {
            item.extend([("content".to_owned(), json!([])), ("status".to_owned(), json!("in_progress"))]);
        }
        let (id, first, logprobs) = (("item_id", &*id), ("content_index", "0"), ("logprobs", "[]"));
        self.item_event("output_item.added", index, &[("item", &item.to_string())])?;
        self.item_event("content_part.added", index, &[id, first, ("part", &text_part("").to_string())])?;
        self.item_event("output_text.delta", index, &[id, first, ("delta", &quote(text)), logprobs])?;
        self.item_event("output_text.done", index, &[id, first, ("text", &quote(text)), logprobs])?;
        self.item_event("content_part.done", index, &[id, first, ("part", &text_part(text).to_string())])?;
        self.item_event("output_item.done", index, &[("item", &finished)])
    }
}

fn same_call(first: Value<'_>, second: Value<'_>) -> Result<bool> {
    let (first, second) = (call(first)?, call(second)?);
    Ok(first.id == second.id && first.tool == second.tool && first.arguments() == second.arguments())
}

impl Held {
    fn writer<'o>(&self, out: &'o mut String) -> Writer<'o> {
        Writer { next_sequence_number: self.next_sequence_number, out }
    }

    fn final_response(&self) -> Result<Value<'_>> {
        parse(self.terminal.as_deref().ok_or(UNFINISHED)?)?.get("response")
    }

    /// For each item of the final response that is a call, its output index in the stream. Some servers
    /// leave earlier items out of that response, so the id counts before the position.
    fn places(&self) -> Result<Vec<Option<u64>>> {
        let mut streamed = BTreeMap::<_, VecDeque<_>>::new();
        for (&index, held) in &self.items {
            if let HeldItem::Call { item: Some(done), .. } = held {
                streamed.entry(call(parse(done)?)?.id).or_default().push_back(index);
            }
        }
        let place = |(position, item)| match Output::of(item)? {
            Output::Call => {
                Ok(Some(streamed.get_mut(&call(item)?.id).and_then(VecDeque::pop_front).unwrap_or(position)))
            }
            _ => Ok(None),
        };
        (0..).zip(self.final_response()?.get("output")?.list("output")?).map(place).collect()
    }

    /// Whether the event was held.
    fn take_item_event(&mut self, kind: &str, index: u64, data: Value<'_>) -> Result<bool> {
        let [item, delta] = data.pick(["item", "delta"])?;
        let is_call = match item.is_null() {
            true => {
                kind.starts_with("response.function_call") || kind.starts_with("response.custom_tool_call")
            }
            false => Output::of(item)? == Output::Call,
        };
        if !is_call
            && (self.items.is_empty() || self.passed.contains(&index))
            && !self.items.contains_key(&index)
        {
            self.passed.insert(index);
            return Ok(false);
        }
        let held = self.items.entry(index).or_insert_with(|| match is_call {
            true => HeldItem::Call { deltas: String::new(), item: None },
            false => HeldItem::Other { events: Vec::new() },
        });
        match held {
            HeldItem::Other { .. } if is_call => return Err("an output item turns into a call".into()),
            HeldItem::Other { events } => events.push(data.raw().to_owned()),
            HeldItem::Call { item: Some(_), .. } => return Err("a call goes on after it was done".into()),
            HeldItem::Call { item: done, .. } if kind == "response.output_item.done" => {
                *done = Some(item.raw().to_owned())
            }
            HeldItem::Call { deltas, .. } if is_call => deltas.push_str(delta.literal()),
            HeldItem::Call { .. } => {}
        }
        Ok(true)
    }
}

impl Holder for Held {
    fn take(&mut self, event: SseEvent, out: &mut String) -> Result<Flow> {
        if event.data == "[DONE]" {
            return Ok(Flow::Ended);
        }
        let data = parse(&event.data)?;
        let [kind, index, response, item, error, number] =
            data.pick(["type", "output_index", "response", "item", "error", "sequence_number"])?;
        let held = match (&*kind.text(), index.as_u64()) {
            ("response.completed" | "response.incomplete" | "response.failed", _) => {
                self.terminal = Some(event.data);
                return Ok(Flow::Ended);
            }
            ("", _) if error.is_null() => return Err("an event has no `type`".into()),
            ("error" | "", _) if !self.items.is_empty() => return Err(UNFINISHED.into()),
            _ if !partition(response)?.0.is_empty() => {
                return Err("a call comes in an unfinished response".into());
            }
            (kind, Some(index)) => self.take_item_event(kind, index, data)?,
            (kind, None)
                if kind.contains("_call_") || (!item.is_null() && Output::of(item)? == Output::Call) =>
            {
                return Err("a call's event has no `output_index`".into());
            }
            _ => false,
        };
        if held {
            return Ok(Flow::Held);
        }
        self.next_sequence_number = number.as_u64().unwrap_or(self.next_sequence_number).saturating_add(1);
        event.write(out);
        Ok(Flow::Passed)
    }

    fn assemble(&mut self) -> Result<String> {
        let Some(terminal) = &self.terminal else {
            return if self.items.is_empty() {
                Ok(object(&[("output", "[]")]))
            } else {
                Err(UNFINISHED.into())
            };
        };
        let disagree = || Err("the stream's copies of a tool call disagree".into());
        let output = parse(terminal)?.get("response")?.get("output")?;
        for (place, last) in self.places()?.into_iter().zip(output.items()) {
            let Some(index) = place else { continue };
            match self.items.entry(index).or_insert(HeldItem::Call { deltas: String::new(), item: None }) {
                HeldItem::Call { item: Some(done), .. } if same_call(parse(done)?, last)? => {}
                HeldItem::Call { item: unfinished @ None, .. } => *unfinished = Some(last.raw().to_owned()),
                _ => return disagree(),
            }
        }
        let mut calls = Vec::new();
        for held in self.items.values() {
            let HeldItem::Call { deltas, item } = held else { continue };
            let item = item.as_deref().ok_or(UNFINISHED)?;
            let [arguments, input] = parse(item)?.pick(["arguments", "input"])?;
            if Output::of(parse(item)?)? != Output::Call
                || (!deltas.is_empty() && unescape(deltas) != arguments.or(input).text())
            {
                return disagree();
            }
            calls.push(item);
        }
        let [id, store, conversation] =
            self.final_response()?.pick(["id", "store", "conversation"])?.map(Value::raw);
        Ok(object(&[("id", id), ("store", store), ("conversation", conversation), ("output", &array(calls))]))
    }

    fn release(&self, checked: Value<'_>, out: &mut String) -> Result {
        let mut writer = self.writer(out);
        let mut checked = checked.get("output")?.items();
        let mut released = BTreeMap::new();
        for (&index, held) in &self.items {
            match held {
                HeldItem::Other { events } => {
                    events.iter().try_for_each(|event| writer.forward(event, &[]))?
                }
                HeldItem::Call { .. } => {
                    let item = checked.next().ok_or("a checked call is missing")?;
                    writer.call(index, item)?;
                    released.insert(index, item);
                }
            }
        }
        let Some(terminal) = &self.terminal else { return Ok(()) };
        let response = self.final_response()?;
        if released.is_empty() {
            return writer.forward(terminal, &[]);
        }
        let items = self.places()?.into_iter().zip(response.get("output")?.items());
        let output =
            items.map(|(place, item)| place.and_then(|index| released.get(&index)).unwrap_or(&item).raw());
        writer.forward(terminal, &[("response", &response.with(&[("output", &array(output))]))])
    }

    fn explain(&self, explanation: &str, out: &mut String) -> Result {
        let response = self.final_response()?;
        // The client has the id already, and SDKs check that it stays.
        let explained = parse(&explain(response, explanation)?)?.with(&[("id", response.get("id")?.raw())]);
        let mut writer = self.writer(out);
        let mut index = self.passed.last().map_or(0, |last| last.saturating_add(1));
        for held in self.items.values() {
            let HeldItem::Other { events } = held else { continue };
            events
                .iter()
                .try_for_each(|event| writer.forward(event, &[("output_index", &index.to_string())]))?;
            index = index.saturating_add(1);
        }
        writer.message(index, message_item(response, explanation)?, explanation)?;
        writer.forward(self.terminal.as_deref().unwrap_or_default(), &[("response", &explained)])
    }

    fn fail(&self, refusal: &Refusal, out: &mut String) {
        let mut writer = self.writer(out);
        let error = json!({"code": refusal.code, "message": refusal.message, "type": "invalid_request_error", "param": null});
        // The documented event is flat; the SDKs raise only on one with an `error` member.
        let event = json!({"type": "error", "code": refusal.code, "message": refusal.message, "param": null, "error": error});
        writer.forward(&event.to_string(), &[]).ok();
        if let Ok(response) = self.final_response() {
            let others = partition(response).map(|(_, others)| others).unwrap_or_default();
            let output = array(others.iter().map(|item| item.raw()));
            let failed = response.with(&[
                ("status", "\"failed\""),
                ("output", &output),
                ("error", &error.to_string()),
            ]);
            writer.forward(r#"{"type":"response.failed"}"#, &[("response", &failed)]).ok();
        }
    }
}
