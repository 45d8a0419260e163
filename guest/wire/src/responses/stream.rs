//! A Responses stream.
//!
//! It repeats each call three times: in its argument events, in `output_item.done` and in the final response.
//! A client may run any of these, so a copy that differed from the checked one would get past the rules. All
//! copies must therefore agree, and all are written anew from the call that was checked.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

use toolrail_json::{JoinedString, Json, Object, Value, parse};

use super::chain::id_after_refusal;
use super::events::EventWriter;
use super::indexes::Indexes;
use super::response::{explained_output, message_item, note_server_tool};
use super::transcript::Transcript;
use super::{Output, OutputKind, is_call, read_call};
use crate::reply::INVALID_REQUEST;
use crate::sse::{DONE, SseEvent};
use crate::stream::{DialectStream, Flow, Notes};
use crate::{Error, Item, Refusal, Result};

const ITEM_DONE: &str = "response.output_item.done";

#[derive(Debug, Default)]
pub(crate) struct ResponsesStream {
    indexes: Indexes,
    /// The output indexes of the items that the client has already seen start.
    passed: BTreeSet<u64>,
    /// The items from the first call on, by output index. Those that are no calls wait too, to keep their order.
    held: BTreeMap<u64, HeldItem>,
    /// The event that ends the response.
    final_event: Option<Json>,
    /// The output indexes of the provider's own tool items that have been reported.
    reported: BTreeSet<u64>,
    upstream_error: Option<Json>,
    next_sequence_number: u64,
    transcript: Option<Transcript>,
}

#[derive(Debug)]
enum HeldItem {
    Call(HeldCall),
    /// The events of any other item.
    Other(Vec<Json>),
}

#[derive(Debug, Default)]
struct HeldCall {
    /// The arguments, as the deltas have them.
    deltas: JoinedString,
    /// The item, once it is done.
    finished: Option<String>,
}

/// What a call does. Its id is no part of that, and older vLLM gives the last copy of a call a new one.
fn deed(item: Value<'_>) -> Result<(Cow<'_, str>, Option<Cow<'_, str>>)> {
    let call = read_call(item)?;
    Ok((call.tool.clone(), call.arguments()))
}

impl ResponsesStream {
    fn writer<'o>(&self, out: &'o mut String) -> EventWriter<'o> {
        EventWriter { next_sequence_number: self.next_sequence_number, out }
    }

    fn final_event(&self) -> Result<Value<'_>> {
        Ok(self.final_event.as_ref().ok_or(Error::UnfinishedCall)?.value())
    }

    fn final_response(&self) -> Result<Value<'_>> {
        Ok(self.final_event()?.get("response")?)
    }

    /// The calls that are done, each with its output index.
    fn finished_calls(&self) -> Result<Vec<(u64, Value<'_>)>> {
        let mut calls = Vec::new();
        for (&index, held) in &self.held {
            if let HeldItem::Call(HeldCall { finished: Some(item), .. }) = held {
                calls.push((index, parse(item)?));
            }
        }
        Ok(calls)
    }

    /// For each item of the final response, its output index in the stream if it is a call. Some servers leave
    /// earlier items out of that response, so a call is matched by its id, then by what it does, and only then by
    /// its position.
    fn stream_indexes(&self) -> Result<Vec<Option<u64>>> {
        let output = self.final_response()?.get("output")?.list("output")?;
        let mut final_ids = BTreeSet::new();
        for item in output.clone() {
            if is_call(item)? {
                final_ids.insert(read_call(item)?.id);
            }
        }
        let (mut by_id, mut by_deed) = (BTreeMap::<_, VecDeque<_>>::new(), BTreeMap::<_, VecDeque<_>>::new());
        for (index, item) in self.finished_calls()? {
            let id = read_call(item)?.id;
            if final_ids.contains(&id) {
                by_id.entry(id).or_default().push_back(index);
            } else {
                by_deed.entry(deed(item)?).or_default().push_back(index);
            }
        }
        let mut indexes = Vec::new();
        for (position, item) in (0..).zip(output) {
            if is_call(item)? {
                let streamed = match by_id.get_mut(&read_call(item)?.id) {
                    Some(same_id) => Some(same_id),
                    None => by_deed.get_mut(&deed(item)?),
                };
                indexes.push(Some(streamed.and_then(VecDeque::pop_front).unwrap_or(position)));
            } else {
                indexes.push(None);
            }
        }
        Ok(indexes)
    }

    /// Keeps the upstream's error for the client, who gets it in place of the calls.
    fn upstream_failed(&mut self, error: Value<'_>) -> Error {
        self.upstream_error = if error.is_empty() { None } else { Some(Json::of(error)) };
        Error::UpstreamFailed
    }

    fn take_final_event(&mut self, data: Value<'_>, notes: Notes<'_>) -> Result<Flow> {
        self.final_event = Some(Json::of(data));
        let [kind, response] = data.pick(["type", "response"])?;
        let Output { calls, others } = Output::of(response)?;
        // The final response repeats the streamed items, and may add to them.
        let mut repeated = self.reported.len();
        for item in others {
            note_server_tool(item, &mut |note| match note {
                Item::Skipped(_) if repeated > 0 => repeated -= 1,
                note => notes(note),
            })?;
        }
        let has_calls = !calls.is_empty() || !self.held.is_empty();
        if kind.text() == "response.failed" && has_calls {
            return Err(self.upstream_failed(response.get("error")?));
        }
        Ok(Flow::Ended)
    }

    fn take_item_event(&mut self, kind: &str, index: u64, data: Value<'_>, notes: Notes<'_>) -> Result<Flow> {
        let [item, delta] = data.pick(["item", "delta"])?;
        if let Some(transcript) = &mut self.transcript
            && kind == ITEM_DONE
        {
            transcript.add_finished_item(index, item);
        }
        let item_kind = if item.is_null() { None } else { Some(OutputKind::of(item)?) };
        let is_call = match item_kind {
            Some(item_kind) => item_kind == OutputKind::Call,
            None => {
                kind.starts_with("response.function_call") || kind.starts_with("response.custom_tool_call")
            }
        };
        let is_server_tool = item_kind == Some(OutputKind::ServerTool);
        if is_server_tool && self.reported.insert(index) {
            note_server_tool(item, &mut |note| notes(note))?;
        }
        let comes_before_calls = self.held.is_empty() || self.passed.contains(&index);
        if !is_call && comes_before_calls && !self.held.contains_key(&index) {
            self.passed.insert(index);
            return Ok(Flow::Passed);
        }
        let new_item =
            if is_call { HeldItem::Call(HeldCall::default()) } else { HeldItem::Other(Vec::new()) };
        let held = self.held.entry(index).or_insert(new_item);
        match held {
            HeldItem::Other(_) if is_call => return Err(Error::ItemBecomesCall),
            HeldItem::Other(events) => events.push(Json::of(data)),
            HeldItem::Call(call) if call.finished.is_some() => return Err(Error::CallContinuesAfterDone),
            // It may be only the finished item that shows that the provider ran the tool.
            HeldItem::Call(_) if kind == ITEM_DONE && is_server_tool => {
                let added = data.patch().set("type", "response.output_item.added").finish();
                *held = HeldItem::Other(vec![added, Json::of(data)]);
            }
            HeldItem::Call(call) if kind == ITEM_DONE => call.finished = Some(item.raw().to_owned()),
            HeldItem::Call(call) if is_call => call.deltas.push(delta),
            HeldItem::Call(_) => {}
        }
        Ok(Flow::Held)
    }

    /// Compares each call of the final response with the streamed one, or takes it if none was finished.
    fn merge_final_calls(&mut self, output: Value<'_>) -> Result {
        let mut merged = BTreeSet::new();
        for (index, item) in self.stream_indexes()?.into_iter().zip(output.items()) {
            let Some(index) = index else { continue };
            let HeldItem::Call(call) = self.held.entry(index).or_insert(HeldItem::Call(HeldCall::default()))
            else {
                return Err(Error::CopiesDisagree);
            };
            let streamed = call.finished.as_deref().map(parse).transpose()?.unwrap_or(item);
            if !merged.insert(index) || deed(streamed)? != deed(item)? {
                return Err(Error::CopiesDisagree);
            }
            // Under two ids a client could run the call twice. The provider keeps the last one.
            if call.finished.is_none() || read_call(streamed)?.id != read_call(item)?.id {
                call.finished = Some(item.raw().to_owned());
                if let Some(transcript) = &mut self.transcript {
                    transcript.add_finished_item(index, item);
                }
            }
        }
        Ok(())
    }
}

impl HeldCall {
    /// The finished item, if it is still a call and agrees with the deltas.
    fn item(&self) -> Result<Value<'_>> {
        let item = parse(self.finished.as_deref().ok_or(Error::UnfinishedCall)?)?;
        let [arguments, input] = item.pick(["arguments", "input"])?;
        if !is_call(item)? || (!self.deltas.is_empty() && self.deltas.text() != arguments.or(input).text()) {
            return Err(Error::CopiesDisagree);
        }
        Ok(item)
    }
}

impl DialectStream for ResponsesStream {
    fn take(&mut self, event: SseEvent, out: &mut String, notes: Notes<'_>) -> Result<Flow> {
        if event.data == DONE {
            return Ok(Flow::Ended);
        }
        let data = parse(&event.data)?;
        let [kind, index, item_id, response, item, error, number] =
            data.pick(["type", "output_index", "item_id", "response", "item", "error", "sequence_number"])?;
        let kind = kind.text();
        match &*kind {
            "response.completed" | "response.incomplete" | "response.failed" => {
                return self.take_final_event(data, notes);
            }
            "" if error.is_null() => return Err(Error::EventWithoutType),
            "error" | "" if !self.held.is_empty() => {
                // The documented event has no `error` member, and holds the error's members itself.
                let flat = data.patch().remove("type").remove("sequence_number").finish();
                return Err(self.upstream_failed(error.or(flat.value())));
            }
            _ => {}
        }
        if !Output::of(response)?.calls.is_empty() {
            return Err(Error::CallInUnfinishedResponse);
        }
        let flow = match self.indexes.of(index, item_id, item)? {
            Some(index) => self.take_item_event(&kind, index, data, notes)?,
            None if kind.contains("_call_") || (!item.is_null() && is_call(item)?) => {
                return Err(Error::CallWithoutIndex);
            }
            None => Flow::Passed,
        };
        if flow == Flow::Passed {
            self.next_sequence_number =
                number.as_u64().unwrap_or(self.next_sequence_number).saturating_add(1);
            event.write(out);
        }
        Ok(flow)
    }

    fn assemble(&mut self) -> Result<Json> {
        let Some(final_event) = self.final_event.clone() else {
            if !self.held.is_empty() {
                return Err(Error::UnfinishedCall);
            }
            return Ok(Object::new().with("output", Json::empty_array()).finish());
        };
        let [kind, response] = final_event.value().pick(["type", "response"])?;
        self.merge_final_calls(response.get("output")?)?;
        let mut calls = Vec::new();
        for held in self.held.values() {
            if let HeldItem::Call(call) = held {
                calls.push(call.item()?);
            }
        }
        let [id, store, conversation] = response.pick(["id", "store", "conversation"])?;
        let reply = Object::new()
            .with("id", id)
            .with("status", kind.text().trim_start_matches("response."))
            .with("store", store)
            .with("conversation", conversation)
            .with("output", calls);
        Ok(reply.finish())
    }

    fn release(&self, checked: Value<'_>, out: &mut String) -> Result {
        let mut writer = self.writer(out);
        let mut checked = checked.get("output")?.items();
        let mut released = BTreeMap::new();
        for (&index, held) in &self.held {
            match held {
                HeldItem::Other(events) => {
                    for event in events {
                        writer.write(event.value().patch())?;
                    }
                }
                HeldItem::Call(_) => {
                    let item = checked.next().ok_or(Error::CheckedCallMissing)?;
                    writer.write_call(index, item)?;
                    released.insert(index, item);
                }
            }
        }
        let Ok(final_event) = self.final_event() else { return Ok(()) };
        let response = self.final_response()?;
        // With no `output`, the SDK goes by the finished items. An empty list would hide them.
        if released.is_empty() || response.get("output")?.is_null() {
            return writer.write(final_event.patch());
        }
        let mut output = Vec::new();
        for (index, item) in self.stream_indexes()?.into_iter().zip(response.get("output")?.items()) {
            let checked = index.and_then(|index| released.get(&index));
            output.push(checked.copied().unwrap_or(item));
        }
        writer.write(final_event.patch().set("response", response.patch().set("output", output)))
    }

    fn explain(&self, explanation: &str, out: &mut String) -> Result {
        let response = self.final_response()?;
        let calls: Vec<_> = self.finished_calls()?.into_iter().map(|(_, item)| item).collect();
        // This only checks that the next turn can be mended. The id must stay, since SDKs check that it does.
        id_after_refusal(response, &calls)?;
        let mut explained = response.patch().remove("output_text");
        if !response.get("output")?.is_null() {
            explained = explained.set("output", explained_output(response, explanation)?);
        }
        let mut writer = self.writer(out);
        let mut index = self.passed.last().map_or(0, |last| last.saturating_add(1));
        for held in self.held.values() {
            let HeldItem::Other(events) = held else { continue };
            for event in events {
                writer.write(event.value().patch().set("output_index", index))?;
            }
            index = index.saturating_add(1);
        }
        writer.write_message(index, message_item(response, explanation)?.value(), explanation)?;
        writer.write(self.final_event()?.patch().set("response", explained))
    }

    fn fail(&self, refusal: &Refusal, out: &mut String) {
        let error = match &self.upstream_error {
            Some(error) => error.clone(),
            None => Object::new()
                .with("code", refusal.code)
                .with("message", &refusal.message)
                .with("type", INVALID_REQUEST)
                .with("param", Json::null())
                .finish(),
        };
        let mut writer = self.writer(out);
        // The documented event is flat, but the SDKs raise only on one with an `error` member. So it has both.
        writer.write(error.value().patch().set("type", "error").set("error", &error)).ok();
        let Ok(response) = self.final_response() else { return };
        // Codex reads only this event, and asks again unless it knows the code as a final one.
        let error = error.value().patch().set("code", refusal.is_denial().then_some("invalid_prompt"));
        let output = Output::of(response).unwrap_or_default().others;
        let failed = response.patch().set("status", "failed").set("output", output).set("error", error);
        writer.write_new(Object::new().with("type", "response.failed").with("response", failed)).ok();
    }

    fn keep_transcript(&mut self) {
        self.transcript.get_or_insert_default();
    }

    fn transcript(&self) -> Option<Json> {
        self.transcript.as_ref()?.reply(self.final_response().ok()?)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::Dialect::OpenaiResponses;
    use crate::Error;
    use crate::testing::stream;

    /// A stream with the given arguments in each of a call's three copies.
    fn events([delta, done, last]: [&str; 3]) -> Vec<Value> {
        let call = |arguments| json!({"type": "function_call", "call_id": "c1", "name": "send", "arguments": arguments});
        vec![
            json!({"type": "response.output_text.delta", "output_index": 0, "delta": "Hello"}),
            json!({"type": "response.function_call_arguments.delta", "output_index": 1, "delta": delta}),
            json!({"type": "response.output_item.done", "output_index": 1, "item": call(done)}),
            json!({"type": "response.completed", "response": {"id": "resp_1", "output": [call(last)]}}),
        ]
    }

    #[test]
    fn text_goes_on_while_every_copy_of_a_call_is_held() {
        let streamed = stream(OpenaiResponses, &events([r#"{"to":"secret"}"#; 3])).unwrap();
        assert!(streamed.passed.contains("Hello"));
        streamed.assert_holds_back("secret");
    }

    #[test]
    fn copies_that_differ_are_an_error() {
        for odd in 0..3 {
            let mut copies = ["{}"; 3];
            copies[odd] = r#"{"to":"other"}"#;
            assert_eq!(stream(OpenaiResponses, &events(copies)).unwrap_err(), Error::CopiesDisagree);
        }
    }

    #[test]
    fn a_call_that_is_unfinished_or_out_of_place_is_an_error() {
        let mut events = events(["{}"; 3]);
        assert_eq!(stream(OpenaiResponses, &events[..3]).unwrap_err(), Error::UnfinishedCall);
        events[3]["type"] = json!("response.in_progress");
        assert_eq!(stream(OpenaiResponses, &events).unwrap_err(), Error::CallInUnfinishedResponse);
    }
}
