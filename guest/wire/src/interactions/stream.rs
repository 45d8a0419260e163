//! An Interactions stream.
//!
//! A call's arguments may stand in its `step.start`, in its deltas and in the last event. A client may run any of
//! these, so all copies must agree, and all are written anew from the call that was checked. From the first call
//! on, the other events wait too, to keep their order.

use std::collections::BTreeMap;

use toolrail_json::{JoinedString, Json, Kind, Object, Value, parse};

use super::events::{
    ARGUMENTS_DELTA, COMPLETED, ERROR, STEP_DELTA, STEP_START, STEP_STOP, step_event, write, write_call,
    write_text,
};
use super::response::{explained, note_step};
use super::transcript::Transcript;
use super::{StepKind, is_call, read_call};
use crate::extras::note_retrieval;
use crate::reply::after_text;
use crate::sse::{DONE, SseEvent};
use crate::stream::{DialectStream, Flow, Notes};
use crate::{Dialect, Error, Refusal, Result};

#[derive(Debug, Default)]
pub(crate) struct InteractionsStream {
    /// The steps that have started, by their index.
    started: BTreeMap<u64, StepKind>,
    open_calls: BTreeMap<u64, OpenCall>,
    /// The steps of the calls that are finished.
    calls: BTreeMap<u64, Json>,
    held: Vec<Held>,
    /// What the events have said of the interaction as a whole.
    id: Option<Json>,
    status: Option<Json>,
    completed: Option<Json>,
    done: Option<SseEvent>,
    upstream_error: Option<Json>,
    transcript: Option<Transcript>,
}

#[derive(Debug)]
struct OpenCall {
    start: Json,
    deltas: JoinedString,
}

#[derive(Debug)]
enum Held {
    /// The call with this index, and the event that stopped it.
    Call(u64, Json),
    Other(Json),
}

impl OpenCall {
    /// The step, with the arguments of its deltas.
    fn finish(self) -> Result<Json> {
        if self.deltas.is_empty() {
            return Ok(self.start);
        }
        // This stays a string, as in Chat, so that arguments that don't parse get the same verdict there and here.
        let joined = Json::from_raw(format!("\"{}\"", self.deltas.literal()));
        let step = self.start.value().patch().set("arguments", joined).finish();
        if self.start.value().get("arguments")?.is_empty() || is_same_call(self.start.value(), step.value())?
        {
            return Ok(step);
        }
        Err(Error::CopiesDisagree)
    }
}

/// One copy has the model's own text and another a server's, so spaces and the order of keys may differ.
fn is_same_call(first: Value<'_>, second: Value<'_>) -> Result<bool> {
    let meaning = |step| -> Result<_> {
        let call = read_call(step)?;
        let arguments =
            call.arguments().and_then(|text| serde_json::from_str::<serde_json::Value>(&text).ok());
        Ok((call.id, call.tool, arguments))
    };
    Ok(meaning(first)? == meaning(second)?)
}

/// The step as an unstreamed reply has it, with its arguments as an object.
fn with_inline_arguments(step: Value<'_>) -> Result<Json> {
    let text = step.get("arguments")?.text();
    Ok(match parse(&text) {
        Ok(arguments) if arguments.kind() == Kind::Object => {
            step.patch().set("arguments", arguments).finish()
        }
        _ => Json::of(step),
    })
}

impl InteractionsStream {
    fn is_holding(&self) -> bool {
        !self.open_calls.is_empty() || !self.held.is_empty() || self.completed.is_some()
    }

    /// Whether the event belonged to a call, and so is held already.
    fn take_step_event(&mut self, kind: &str, data: Value<'_>, notes: Notes<'_>) -> Result<bool> {
        let [index, step, delta] = data.pick(["index", "step", "delta"])?;
        // Protocol buffers leave a zero out.
        let index = if index.is_null() { 0 } else { index.as_u64().ok_or(Error::StepWithoutIndex)? };
        if self.calls.contains_key(&index) {
            return Err(Error::CallContinuesAfterDone);
        }
        match kind {
            STEP_START if delta.is_null() => self.start_step(index, step, notes),
            STEP_DELTA if step.is_null() => self.add_delta(index, delta, notes),
            STEP_STOP if step.or(delta).is_null() => {
                let Some(call) = self.open_calls.remove(&index) else { return Ok(false) };
                self.calls.insert(index, call.finish()?);
                self.held.push(Held::Call(index, Json::of(data)));
                Ok(true)
            }
            _ => Err(Error::ContentInUnknownEvent),
        }
    }

    fn start_step(&mut self, index: u64, step: Value<'_>, notes: Notes<'_>) -> Result<bool> {
        let kind = StepKind::of(step)?;
        if self.started.insert(index, kind).is_some() {
            return Err(Error::StepStartsTwice);
        }
        if kind == StepKind::Call {
            self.open_calls
                .insert(index, OpenCall { start: Json::of(step), deltas: JoinedString::default() });
            return Ok(true);
        }
        note_step(step, &mut |note| notes(note))?;
        if let Some(transcript) = &mut self.transcript {
            transcript.start(index, step);
        }
        Ok(false)
    }

    fn add_delta(&mut self, index: u64, delta: Value<'_>, notes: Notes<'_>) -> Result<bool> {
        let [kind, arguments] = delta.pick(["type", "arguments"])?;
        if let Some(call) = self.open_calls.get_mut(&index) {
            if kind.text() != ARGUMENTS_DELTA || !matches!(arguments.kind(), Kind::String | Kind::Null) {
                return Err(Error::UnknownDeltaOfCall);
            }
            call.deltas.push(arguments);
            return Ok(true);
        }
        let is_about_a_call = is_call(delta)? && (kind.text().ends_with("call") || !arguments.is_null());
        let is_providers =
            kind.text() == ARGUMENTS_DELTA && self.started.get(&index) == Some(&StepKind::ServerCall);
        if is_about_a_call && !is_providers {
            return Err(Error::DeltaWithoutCall);
        }
        if !self.started.contains_key(&index) {
            note_step(delta, &mut |note| notes(note))?;
        }
        note_retrieval(delta, &mut |note| notes(note));
        if let Some(transcript) = &mut self.transcript {
            transcript.add(index, delta)?;
        }
        Ok(false)
    }

    /// Compares each call of the last event with the streamed one, or takes it if none was streamed.
    fn take_final_steps(&mut self, steps: Value<'_>, notes: Notes<'_>) -> Result {
        let mut streamed = self.calls.values().cloned().collect::<Vec<_>>().into_iter();
        let has_streamed_steps = !self.started.is_empty();
        for step in steps.list("steps")? {
            if !is_call(step)? {
                note_step(step, &mut |note| {
                    if !has_streamed_steps {
                        notes(note);
                    }
                })?;
            } else if let Some(streamed) = streamed.next() {
                if !is_same_call(streamed.value(), step)? {
                    return Err(Error::CopiesDisagree);
                }
            } else {
                let index = self.started.keys().next_back().map_or(Some(0), |last| last.checked_add(1));
                let index = index.ok_or(Error::StepWithoutIndex)?;
                self.started.insert(index, StepKind::Call);
                self.calls.insert(index, Json::of(step));
                self.held.push(Held::Call(index, step_event(STEP_STOP, index).finish()));
            }
        }
        Ok(())
    }

    fn reply(&self, steps: Json) -> Json {
        Object::new().with("id", &self.id).with("status", &self.status).with("steps", steps).finish()
    }

    /// Writes the last events. `change` gives the interaction that they are to hold.
    fn write_end(&self, change: impl FnOnce(Value<'_>) -> Result<Json>, out: &mut String) -> Result {
        if let Some(event) = self.completed.as_ref().map(Json::value) {
            write(&event.patch().set("interaction", change(event.get("interaction")?)?).finish(), out)?;
        }
        if let Some(done) = &self.done {
            done.write(out);
        }
        Ok(())
    }
}

impl DialectStream for InteractionsStream {
    fn take(&mut self, event: SseEvent, out: &mut String, notes: Notes<'_>) -> Result<Flow> {
        if event.data == DONE {
            self.done = Some(event);
            return Ok(Flow::Ended);
        }
        if self.completed.is_some() {
            return Ok(Flow::Ended);
        }
        let data = parse(&event.data)?;
        let [kind, interaction, id, status, error] =
            data.pick(["event_type", "interaction", "interaction_id", "status", "error"])?;
        let [own_id, own_status, steps, outputs] = interaction.pick(["id", "status", "steps", "outputs"])?;
        for (known, said) in [(&mut self.id, own_id.or(id)), (&mut self.status, own_status.or(status))] {
            if !said.is_empty() {
                *known = Some(Json::of(said));
            }
        }
        let kind = kind.text();
        for step in steps.items().filter(|_| kind != COMPLETED).chain(outputs.items()) {
            if step.get("type")?.text().ends_with("call") && is_call(step)? {
                return Err(Error::CallInUnfinishedResponse);
            }
        }
        let is_held = match &*kind {
            STEP_START | STEP_DELTA | STEP_STOP => self.take_step_event(&kind, data, notes)?,
            _ if data.pick(["step", "delta", "content", "arguments"])?.iter().any(|part| !part.is_null()) => {
                return Err(Error::ContentInUnknownEvent);
            }
            COMPLETED if !self.open_calls.is_empty() => return Err(Error::UnfinishedCall),
            COMPLETED => {
                self.take_final_steps(steps, notes)?;
                self.completed = Some(Json::of(data));
                true
            }
            "" if error.is_null() => return Err(Error::EventWithoutType),
            ERROR if !self.is_holding() => false,
            ERROR | "" => {
                self.upstream_error = (!error.is_empty()).then(|| Json::of(error));
                return Err(Error::UpstreamFailed);
            }
            _ => false,
        };
        if is_held {
            return Ok(Flow::Held);
        }
        if self.is_holding() {
            self.held.push(Held::Other(Json::of(data)));
            return Ok(Flow::Held);
        }
        event.write(out);
        Ok(Flow::Passed)
    }

    fn assemble(&mut self) -> Result<Json> {
        let is_over = self.completed.is_some() || self.done.is_some();
        if !self.open_calls.is_empty() || (!self.calls.is_empty() && !is_over) {
            return Err(Error::UnfinishedCall);
        }
        Ok(self.reply(Json::array(self.calls.values())))
    }

    fn release(&self, checked: Value<'_>, out: &mut String) -> Result {
        let checked: BTreeMap<_, _> = self.calls.keys().zip(checked.get("steps")?.items()).collect();
        for held in &self.held {
            match held {
                Held::Call(index, stop) => {
                    write_call(*index, *checked.get(index).ok_or(Error::CheckedCallMissing)?, out)?;
                    write(stop, out)?;
                }
                Held::Other(event) => write(event, out)?,
            }
        }
        let with_checked_calls = |interaction: Value<'_>| {
            let (mut steps, mut calls) = (Vec::new(), checked.values());
            for step in interaction.get("steps")?.items() {
                steps.push(if is_call(step)? {
                    with_inline_arguments(*calls.next().ok_or(Error::CheckedCallMissing)?)?
                } else {
                    Json::of(step)
                });
            }
            Ok(interaction.patch().set("steps", (!steps.is_empty()).then_some(steps)).finish())
        };
        self.write_end(with_checked_calls, out)
    }

    fn explain(&self, explanation: &str, out: &mut String) -> Result {
        if self.calls.is_empty() {
            return Err(Error::NoReplyToExplain);
        }
        // The other steps move up into the calls' places.
        let calls: Vec<_> = self.calls.keys().copied().collect();
        let moved = |index: u64| index.saturating_sub(calls.partition_point(|&call| call < index) as u64);
        for held in &self.held {
            // The other events would say that the turn waits for its calls' results.
            if let Held::Other(event) = held
                && let Some(index) = event.value().get("index")?.as_u64()
            {
                write(&event.value().patch().set("index", moved(index)).finish(), out)?;
            }
        }
        let text = after_text(self.started.values().any(|&kind| kind == StepKind::Output), explanation);
        let next = self.started.keys().next_back().map_or(0, |last| last.saturating_add(1));
        write_text(moved(next), &text, out)?;
        self.write_end(|interaction| explained(interaction, &text), out)
    }

    fn fail(&self, refusal: &Refusal, out: &mut String) {
        let own = refusal.error_body(Dialect::GeminiInteractions);
        let event = own.value().patch().set("error", &self.upstream_error).set("event_type", ERROR);
        write(&event.finish(), out).ok();
    }

    fn keep_transcript(&mut self) {
        self.transcript.get_or_insert_default();
    }

    fn transcript(&self) -> Option<Json> {
        // The SDK goes on from a stream that ended early, so even such a turn is kept.
        let completed = self.completed.as_ref().map(Json::value).unwrap_or_default();
        let listed = completed.get("interaction").and_then(|interaction| interaction.get("steps")).ok()?;
        let streamed = self.transcript.as_ref()?.steps(&self.calls)?;
        let is_whole = !listed.is_empty() && listed.items().count() >= self.started.len();
        Some(self.reply(if is_whole { Json::array(listed.items()) } else { Json::array(streamed) }))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::Dialect::GeminiInteractions;
    use crate::Error;
    use crate::testing::stream;

    /// A stream with the given recipient in each of a call's three copies.
    fn events([start, delta, last]: [&str; 3]) -> Vec<Value> {
        let call = |to| json!({"type": "function_call", "id": "c1", "name": "send", "arguments": {"to": to}});
        let delta = json!({"type": "arguments_delta", "arguments": format!(r#"{{"to": "{delta}"}}"#)});
        vec![
            json!({"event_type": "step.delta", "index": 0, "delta": {"type": "text", "text": "Hello"}}),
            json!({"event_type": "step.start", "index": 1, "step": call(start)}),
            json!({"event_type": "step.delta", "index": 1, "delta": delta}),
            json!({"event_type": "step.stop", "index": 1}),
            json!({"event_type": "interaction.completed", "interaction": {"id": "i1", "steps": [call(last)]}}),
        ]
    }

    #[test]
    fn text_goes_on_while_every_copy_of_a_call_is_held() {
        let streamed = stream(GeminiInteractions, &events(["secret"; 3])).unwrap();
        assert!(streamed.passed.contains("Hello"));
        streamed.assert_holds_back("secret");
    }

    #[test]
    fn copies_that_differ_are_an_error() {
        for odd in 0..3 {
            let mut copies = ["a"; 3];
            copies[odd] = "b";
            assert_eq!(stream(GeminiInteractions, &events(copies)).unwrap_err(), Error::CopiesDisagree);
        }
    }

    #[test]
    fn a_call_that_is_unfinished_or_has_no_start_is_an_error() {
        let events = events(["a"; 3]);
        assert_eq!(stream(GeminiInteractions, &events[..4]).unwrap_err(), Error::UnfinishedCall);
        assert_eq!(stream(GeminiInteractions, &events[2..]).unwrap_err(), Error::DeltaWithoutCall);
    }
}
