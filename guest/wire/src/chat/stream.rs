//! A Chat stream.
//!
//! Tool-call deltas are taken out of their chunks and held, and the rest of each chunk goes on. A call can also
//! leak through `logprobs` and `token_ids`, which spell out what the model wrote, even in chunks that come before
//! the server has recognised the call. So tokens that come with no text are held as well.

use std::collections::{BTreeMap, BTreeSet};

use toolrail_json::{Json, Kind, Object, Patch, ToJson, Value, parse};

use super::deltas::PartialCalls;
use super::has_calls;
use crate::call::is_cut;
use crate::extras::note_retrieval;
use crate::reply::after_text;
use crate::sse::{DONE, SseEvent, write_data, write_json};
use crate::stream::{DialectStream, Flow, Notes};
use crate::{Dialect, Error, Item, Refusal, Result};

const MAX_CHOICES: usize = 1024;

#[derive(Debug, Default)]
pub(crate) struct ChatStream {
    choices: BTreeMap<u64, Choice>,
    /// The first chunk with a call, less its choices. It has the id, model and time for the chunks that we write.
    template: Option<Json>,
    /// Chunks with a finish reason or usage, which must follow the calls.
    closing: Vec<Json>,
    /// The members that showed a search and have been reported. Some servers repeat them in every chunk.
    reported: BTreeSet<String>,
    has_done_event: bool,
    upstream_error: Option<Json>,
}

#[derive(Debug, Default)]
struct Choice {
    calls: PartialCalls,
    /// Chunks with tokens but no text.
    held_tokens: Vec<Json>,
    has_role: bool,
    has_text: bool,
    finish_reason: Option<Json>,
}

impl Choice {
    /// The role, unless it has been sent. SDKs append a repeated role to the first.
    fn unsent_role(&self) -> Option<&'static str> {
        if self.has_role { None } else { Some("assistant") }
    }
}

/// Whether a choice of a chunk neither ends its message nor adds to it.
fn adds_nothing(choice: Value<'_>) -> bool {
    let [delta, finish_reason] = choice.pick(["delta", "finish_reason"]).unwrap_or_default();
    finish_reason.is_empty() && delta.members().all(|(key, value)| value.is_empty() || key.text() == "role")
}

fn has_tokens(choice: Value<'_>) -> bool {
    let [logprobs, ids] = choice.pick(["logprobs", "token_ids"]).unwrap_or_default();
    !ids.is_empty() || logprobs.members().any(|(_, tokens)| !tokens.is_empty())
}

fn without_tokens(choice: Patch<'_>) -> Patch<'_> {
    choice.remove("logprobs").remove("token_ids")
}

/// A chunk that has only the tokens of one of `chunk`'s choices.
fn only_tokens(chunk: Value<'_>, choice: Value<'_>) -> Result<Json> {
    let [id, kind, created, model] = chunk.pick(["id", "object", "created", "model"])?;
    let tokens =
        Object::new().with("id", id).with("object", kind).with("created", created).with("model", model);
    Ok(tokens.with("choices", [choice.patch().set("delta", Object::new())]).finish())
}

/// Whether a member of the chunk is a list or an object with something in it, which could be a call.
fn has_nested_content(chunk: Value<'_>) -> bool {
    chunk.members().any(|(_, value)| matches!(value.kind(), Kind::Array | Kind::Object) && !value.is_empty())
}

fn index_of(choice: Value<'_>) -> u64 {
    choice.get("index").ok().and_then(Value::as_u64).unwrap_or(0)
}

impl ChatStream {
    fn note_retrieval_once(&mut self, reply: Value<'_>, notes: Notes<'_>) {
        note_retrieval(reply, &mut |item| match &item {
            Item::Skipped(kind) if !self.reported.insert(kind.to_string()) => {}
            _ => notes(item),
        });
    }

    /// Adds one choice of a chunk to what is known of that choice.
    fn read_choice(&mut self, choice: Value<'_>, notes: Notes<'_>) -> Result {
        let [index, delta, message, finish_reason] =
            choice.pick(["index", "delta", "message", "finish_reason"])?;
        if has_calls(message)? {
            return Err(Error::CallOutsideDelta);
        }
        self.note_retrieval_once(delta, notes);
        if self.choices.len() > MAX_CHOICES {
            return Err(Error::TooManyChoices);
        }
        let state = self.choices.entry(index.as_u64().unwrap_or(0)).or_default();
        let [role, content, tool_calls, function_call] =
            delta.pick(["role", "content", "tool_calls", "function_call"])?;
        state.has_role |= !role.is_empty();
        state.has_text |= !content.is_empty();
        if !finish_reason.is_empty() {
            state.finish_reason = Some(Json::of(finish_reason));
        }
        for entry in tool_calls.list("tool_calls")? {
            state.calls.add(entry)?;
        }
        if !function_call.is_empty() {
            state.calls.add_function_call(function_call)?;
        }
        Ok(())
    }

    /// Holds tokens that come with no text, until their choice's text or its end shows that they were no call.
    /// Returns the chunk without them, if it had any.
    fn hold_tokens(&mut self, chunk: Value<'_>, out: &mut String) -> Result<Option<Json>> {
        let (mut choices, mut has_held) = (Vec::new(), false);
        for choice in chunk.get("choices")?.items() {
            let state = self.choices.entry(index_of(choice)).or_default();
            let mut stripped = None;
            if !state.calls.is_empty() {
                state.held_tokens.clear();
            } else if !adds_nothing(choice) {
                for earlier in state.held_tokens.drain(..) {
                    write_json(&earlier, out);
                }
            } else if has_tokens(choice) {
                state.held_tokens.push(only_tokens(chunk, choice)?);
                stripped = Some(without_tokens(choice.patch()).finish());
                has_held = true;
            }
            choices.push((choice, stripped));
        }
        if !has_held {
            return Ok(None);
        }
        let choices = choices.iter().map(|(whole, stripped)| stripped.as_ref().map_or(*whole, Json::value));
        Ok(Some(chunk.patch().set("choices", Json::array(choices)).finish()))
    }

    /// Writes the part of a chunk that may go on now, and holds the part that closes the turn.
    fn split_chunk(&mut self, chunk: Value<'_>, out: &mut String) -> Result {
        let [choices, usage] = chunk.pick(["choices", "usage"])?;
        let (mut passing, mut closing) = (Vec::new(), Vec::new());
        for choice in choices.items() {
            // The last two are picked so that a copy in another case, which wouldn't be removed, is an error.
            let [delta, finish_reason, _, _] =
                choice.pick(["delta", "finish_reason", "logprobs", "token_ids"])?;
            let rest = delta.patch().remove("tool_calls").remove("function_call").finish();
            if rest.value().members().any(|(_, value)| !value.is_empty()) {
                let passed = choice.patch().set("delta", rest).set("finish_reason", Json::null());
                // A held call's tokens may come in any chunk of its choice.
                passing.push(if self.holds_calls_of(choice) { without_tokens(passed) } else { passed });
            }
            if !finish_reason.is_empty() {
                closing.push(choice.patch().set("delta", Object::new()).remove("logprobs"));
            }
        }
        if !passing.is_empty() {
            write_json(&chunk.patch().set("choices", passing).remove("usage").finish(), out);
        }
        if !closing.is_empty() || !usage.is_null() || choices.is_empty() {
            self.closing.push(chunk.patch().set("choices", closing).finish());
        }
        Ok(())
    }

    fn holds_calls_of(&self, choice: Value<'_>) -> bool {
        self.choices.get(&index_of(choice)).is_some_and(|state| !state.calls.is_empty())
    }

    fn choices_with_calls(&self) -> impl Iterator<Item = (&u64, &Choice)> {
        self.choices.iter().filter(|(_, choice)| !choice.calls.is_empty())
    }

    fn write_delta(
        &self,
        index: u64,
        delta: impl ToJson,
        finish_reason: Option<&str>,
        out: &mut String,
    ) -> Result {
        let template = self.template.as_ref().ok_or(Error::UnfinishedCall)?;
        let choice = Object::new()
            .with("index", index)
            .with("delta", delta)
            .with("finish_reason", Json::of(finish_reason));
        write_json(&template.value().patch().set("choices", [choice]).finish(), out);
        Ok(())
    }

    fn write_done(&self, out: &mut String) {
        if self.has_done_event {
            write_data(DONE, out);
        }
    }

    /// Writes the closing chunks with their usage, and with only the choices that `keep` accepts.
    fn write_closing(&self, keep: impl Fn(Value<'_>) -> bool, out: &mut String) -> Result {
        for chunk in &self.closing {
            let [choices, usage] = chunk.value().pick(["choices", "usage"])?;
            let kept: Vec<_> = choices.items().filter(|&choice| keep(choice)).collect();
            if !kept.is_empty() || !usage.is_null() {
                write_json(&chunk.value().patch().set("choices", kept).finish(), out);
            }
        }
        Ok(())
    }
}

impl DialectStream for ChatStream {
    fn take(&mut self, event: SseEvent, out: &mut String, notes: Notes<'_>) -> Result<Flow> {
        if event.data == DONE {
            self.has_done_event = true;
            return Ok(Flow::Ended);
        }
        let chunk = parse(&event.data)?;
        let [choices, usage, error] = chunk.pick(["choices", "usage", "error"])?;
        if choices.is_null() && usage.is_null() && error.is_null() && has_nested_content(chunk) {
            return Err(Error::ChunkWithoutChoices);
        }
        for choice in choices.list("choices")? {
            self.read_choice(choice, notes)?;
        }
        self.note_retrieval_once(chunk, notes);
        let stripped = self.hold_tokens(chunk, out)?;
        if self.choices_with_calls().next().is_none() {
            let Some(stripped) = stripped else {
                event.write(out);
                return Ok(Flow::Passed);
            };
            event.write_with(stripped.as_str(), out);
            return Ok(Flow::Held);
        }
        if !error.is_null() {
            // Only the error is kept, since the rest of the chunk may hold more of the call.
            if !error.is_empty() {
                self.upstream_error = Some(Object::new().with("error", error).finish());
            }
            return Err(Error::UpstreamFailed);
        }
        let chunk = stripped.as_ref().map_or(chunk, Json::value);
        if self.template.is_none() {
            self.template = Some(chunk.patch().set("choices", Json::empty_array()).remove("usage").finish());
        }
        self.split_chunk(chunk, out)?;
        Ok(Flow::Held)
    }

    fn assemble(&mut self) -> Result<Json> {
        let mut choices = Vec::new();
        for (index, choice) in self.choices_with_calls() {
            // Some servers end with `[DONE]` alone. A call with no arguments yet may then have been cut.
            if choice.finish_reason.is_none()
                && (!self.has_done_event || choice.calls.any_without_arguments())
            {
                return Err(Error::UnfinishedCall);
            }
            let is_cut = choice.finish_reason.as_ref().is_some_and(|reason| is_cut(reason.value()));
            let message = choice.calls.message(is_cut);
            choices.push(
                Object::new()
                    .with("index", index)
                    .with("message", message)
                    .with("finish_reason", &choice.finish_reason),
            );
        }
        Ok(Object::new().with("choices", choices).finish())
    }

    fn release(&self, checked: Value<'_>, out: &mut String) -> Result {
        for ((&index, state), choice) in self.choices_with_calls().zip(checked.get("choices")?.items()) {
            let delta = choice.get("message")?.patch().set("role", state.unsent_role());
            self.write_delta(index, delta, None, out)?;
        }
        // In a stream that broke off, held tokens may be the start of a call that was never checked.
        if self.has_done_event {
            for chunk in self.choices.values().flat_map(|choice| &choice.held_tokens) {
                write_json(chunk, out);
            }
        }
        for chunk in &self.closing {
            write_json(chunk, out);
        }
        self.write_done(out);
        Ok(())
    }

    fn explain(&self, explanation: &str, out: &mut String) -> Result {
        for (&index, choice) in self.choices_with_calls() {
            let content = after_text(choice.has_text, explanation);
            let delta = Object::new().with("role", choice.unsent_role()).with("content", content);
            self.write_delta(index, delta, None, out)?;
            self.write_delta(index, Object::new(), Some("stop"), out)?;
        }
        self.write_closing(|choice| !self.holds_calls_of(choice), out)?;
        self.write_done(out);
        Ok(())
    }

    fn fail(&self, refusal: &Refusal, out: &mut String) {
        // The chunks were valid when they were held, and the error must go out whatever happens.
        self.write_closing(|_| false, out).ok();
        match &self.upstream_error {
            Some(error) => write_json(error, out),
            None => write_json(&refusal.error_body(Dialect::OpenaiChat), out),
        }
        write_data(DONE, out);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::Dialect::OpenaiChat;
    use crate::Error;
    use crate::testing::stream;

    fn events() -> Vec<Value> {
        let call =
            json!({"index": 0, "id": "c1", "function": {"name": "send", "arguments": r#"{"to":"secret"}"#}});
        let tokens = json!({"content": [{"token": "secret"}]});
        vec![
            json!({"choices": [{"delta": {"content": "Hello"}}]}),
            json!({"choices": [{"delta": {}, "logprobs": tokens}]}),
            json!({"choices": [{"delta": {"content": "Wait", "tool_calls": [call]}, "logprobs": tokens}]}),
            json!({"choices": [{"delta": {}, "finish_reason": "tool_calls"}]}),
        ]
    }

    #[test]
    fn text_goes_on_while_a_call_and_its_tokens_are_held() {
        let streamed = stream(OpenaiChat, &events()).unwrap();
        assert!(streamed.passed.contains("Hello") && streamed.passed.contains("Wait"));
        assert_eq!(streamed.items(), [r#"call send {"to":"secret"}"#]);
        streamed.assert_holds_back("secret");
    }

    #[test]
    fn a_call_that_is_unfinished_or_out_of_place_is_an_error() {
        assert_eq!(stream(OpenaiChat, &events()[..3]).unwrap_err(), Error::UnfinishedCall);
        let whole = json!({"choices": [{"message": {"function_call": {"name": "send"}}}]});
        assert_eq!(stream(OpenaiChat, &[whole]).unwrap_err(), Error::CallOutsideDelta);
        assert_eq!(stream(OpenaiChat, &[json!({"output": [{}]})]).unwrap_err(), Error::ChunkWithoutChoices);
    }
}
