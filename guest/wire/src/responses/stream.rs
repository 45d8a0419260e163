//! A Responses stream, which repeats each call in its argument events, in `output_item.done` and in
//! the final response. Clients run any of these, so all must agree and all are written anew.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use serde_json::json;
use toolrail_json::{Value, array, object, parse, quote, unescape};

use super::chain::id_after_refusal;
use super::{Output, call, explained_output, message_item, note_server_tool, partition, text_part};
use crate::sse::{SseEvent, write_named};
use crate::stream::{Flow, Holder, Notes, UNFINISHED, UPSTREAM_FAILED};
use crate::{Item, Refusal, Result};

#[derive(Debug, Default)]
pub(crate) struct Held {
    /// Items that the client has already seen start.
    passed: BTreeSet<u64>,
    /// From the first call on, by output index. Later items wait too, to keep their order.
    items: BTreeMap<u64, HeldItem>,
    /// The event that ends the response.
    terminal: Option<String>,
    /// The provider's own tool items that have been reported, by output index.
    noted: BTreeSet<u64>,
    upstream_error: Option<String>,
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

    /// Keeps the upstream's error for the client, who gets it in place of the calls.
    fn failed(&mut self, error: Value<'_>) -> crate::Error {
        self.upstream_error = (!error.is_empty()).then(|| error.raw().to_owned());
        UPSTREAM_FAILED.into()
    }

    fn take_terminal(&mut self, data: Value<'_>, notes: Notes<'_>) -> Result<Flow> {
        self.terminal = Some(data.raw().to_owned());
        let [kind, response] = data.pick(["type", "response"])?;
        let (calls, others) = partition(response)?;
        // The final response repeats the streamed items, and may add to them.
        let mut repeated = self.noted.len();
        for item in others {
            note_server_tool(item, &mut |note| match note {
                Item::Skipped(_) if repeated > 0 => repeated -= 1,
                note => notes(note),
            })?;
        }
        if kind.text() == "response.failed" && !(calls.is_empty() && self.items.is_empty()) {
            return Err(self.failed(response.get("error")?));
        }
        Ok(Flow::Ended)
    }

    /// Whether the event was held.
    fn take_item_event(&mut self, kind: &str, index: u64, data: Value<'_>, notes: Notes<'_>) -> Result<bool> {
        let [item, delta] = data.pick(["item", "delta"])?;
        let is_call = match item.is_null() {
            true => {
                kind.starts_with("response.function_call") || kind.starts_with("response.custom_tool_call")
            }
            false => Output::of(item)? == Output::Call,
        };
        let is_server_tool = !item.is_null() && Output::of(item)? == Output::ServerTool;
        if is_server_tool && self.noted.insert(index) {
            note_server_tool(item, &mut |note| notes(note))?;
        }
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
            // Only the finished item may tell that the provider ran it.
            HeldItem::Call { .. } if is_server_tool && kind == "response.output_item.done" => {
                let added = data.with(&[("type", "\"response.output_item.added\"")]);
                *held = HeldItem::Other { events: vec![added, data.raw().to_owned()] };
            }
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
    fn take(&mut self, event: SseEvent, out: &mut String, notes: Notes<'_>) -> Result<Flow> {
        if event.data == "[DONE]" {
            return Ok(Flow::Ended);
        }
        let data = parse(&event.data)?;
        let [kind, index, response, item, error, number] =
            data.pick(["type", "output_index", "response", "item", "error", "sequence_number"])?;
        let held = match (&*kind.text(), index.as_u64()) {
            ("response.completed" | "response.incomplete" | "response.failed", _) => {
                return self.take_terminal(data, notes);
            }
            ("", _) if error.is_null() => return Err("an event has no `type`".into()),
            ("error" | "", _) if !self.items.is_empty() => {
                let flat = data.with(&[("type", ""), ("sequence_number", "")]);
                return Err(self.failed(error.or(parse(&flat)?)));
            }
            _ if !partition(response)?.0.is_empty() => {
                return Err("a call comes in an unfinished response".into());
            }
            (kind, Some(index)) => self.take_item_event(kind, index, data, notes)?,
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
        let status = quote(parse(terminal)?.get("type")?.text().trim_start_matches("response."));
        Ok(object(&[
            ("id", id),
            ("status", &status),
            ("store", store),
            ("conversation", conversation),
            ("output", &array(calls)),
        ]))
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
        // With no `output`, the SDK goes by the finished items. An empty list would hide them.
        if released.is_empty() || response.get("output")?.is_null() {
            return writer.forward(terminal, &[]);
        }
        let items = self.places()?.into_iter().zip(response.get("output")?.items());
        let output =
            items.map(|(place, item)| place.and_then(|index| released.get(&index)).unwrap_or(&item).raw());
        writer.forward(terminal, &[("response", &response.with(&[("output", &array(output))]))])
    }

    fn explain(&self, explanation: &str, out: &mut String) -> Result {
        let response = self.final_response()?;
        let mut calls = Vec::new();
        for held in self.items.values() {
            let HeldItem::Call { item: Some(item), .. } = held else { continue };
            calls.push(parse(item)?);
        }
        // The next turn must be able to answer the calls. The id itself stays: SDKs check that it does.
        id_after_refusal(response, &calls)?;
        let output = match response.get("output")? {
            output if output.is_null() => output.raw().to_owned(),
            _ => explained_output(response, explanation)?,
        };
        let explained = response.with(&[("output", &output), ("output_text", "")]);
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
        let error = self.upstream_error.clone().unwrap_or_else(|| {
            json!({"code": refusal.code, "message": refusal.message, "type": "invalid_request_error", "param": null}).to_string()
        });
        // The documented event is flat; the SDKs raise only on one with an `error` member.
        let event = parse(&error).unwrap_or_default().with(&[("type", "\"error\""), ("error", &error)]);
        writer.forward(&event, &[]).ok();
        if let Ok(response) = self.final_response() {
            let others = partition(response).map(|(_, others)| others).unwrap_or_default();
            let output = array(others.iter().map(|item| item.raw()));
            let failed = response.with(&[("status", "\"failed\""), ("output", &output), ("error", &error)]);
            writer.forward(r#"{"type":"response.failed"}"#, &[("response", &failed)]).ok();
        }
    }
}
