//! A Chat stream: tool-call deltas are taken out of their chunks, and the rest flows on.

mod deltas;

use std::collections::BTreeMap;

use toolrail_json::{Kind, Value, array, object, parse, quote};

use self::deltas::Drafts;
use super::{has_calls, note_search};
use crate::item::is_cut;
use crate::reply::after_text;
use crate::sse::{SseEvent, write_data};
use crate::stream::{Flow, Holder, Notes, UNFINISHED, UPSTREAM_FAILED};
use crate::{Dialect, Refusal, Result};

const NO_CALLS: [(&str, &str); 2] = [("tool_calls", ""), ("function_call", "")];

#[derive(Debug, Default)]
pub(crate) struct Held {
    choices: BTreeMap<u64, Choice>,
    /// The first chunk with a call, less its choices: the id, model and time for the chunks we write.
    envelope: String,
    /// Chunks with a finish reason or usage, which must follow the calls.
    closing: Vec<String>,
    /// Chunks with tokens but no text. A server that is still parsing a call spells it out in these.
    bare_tokens: Vec<SseEvent>,
    done: bool,
    upstream_error: Option<String>,
}

#[derive(Debug, Default)]
struct Choice {
    drafts: Drafts,
    has_role: bool,
    has_text: bool,
    finish_reason: String,
}

impl Choice {
    fn role(&self) -> &'static str {
        // SDKs append a repeated role to the first.
        if self.has_role { "" } else { "\"assistant\"" }
    }
}

fn has_only_tokens(choice: Value<'_>) -> bool {
    let [delta, finish_reason, logprobs, ids] =
        choice.pick(["delta", "finish_reason", "logprobs", "token_ids"]).unwrap_or_default();
    (!ids.is_empty() || logprobs.members().any(|(_, tokens)| !tokens.is_empty()))
        && finish_reason.is_empty()
        && delta.members().all(|(key, value)| value.is_empty() || key.text() == "role")
}

impl Held {
    fn note(&mut self, choice: Value<'_>, notes: Notes<'_>) -> Result {
        let [index, delta, message, finish_reason] =
            choice.pick(["index", "delta", "message", "finish_reason"])?;
        if has_calls(message)? {
            return Err("a chunk holds a tool call outside its `delta`".into());
        }
        note_search(delta, &mut |item| notes(item))?;
        if self.choices.len() > 1024 {
            return Err("the stream has more than 1024 choices".into());
        }
        let state = self.choices.entry(index.as_u64().unwrap_or(0)).or_default();
        let [role, content, tool_calls, function_call] =
            delta.pick(["role", "content", "tool_calls", "function_call"])?;
        state.has_role |= !role.is_empty();
        state.has_text |= !content.is_empty();
        if !finish_reason.is_empty() {
            finish_reason.raw().clone_into(&mut state.finish_reason);
        }
        tool_calls.list("tool_calls")?.try_for_each(|entry| state.drafts.add(entry))?;
        if !function_call.is_empty() {
            state.drafts.add_legacy(function_call)?;
        }
        Ok(())
    }

    /// Splits a chunk into the part that flows on now and the part that closes the turn.
    fn split(&mut self, chunk: Value<'_>, out: &mut String) -> Result {
        let [choices, usage] = chunk.pick(["choices", "usage"])?;
        let (mut flowing, mut closing) = (Vec::new(), Vec::new());
        for choice in choices.items() {
            let [delta, finish_reason, logprobs, ids] =
                choice.pick(["delta", "finish_reason", "logprobs", "token_ids"])?;
            // A held call's tokens may come in any chunk of its choice.
            let [logprobs, ids] =
                if self.holds_calls_of(choice) { [""; 2] } else { [logprobs.raw(), ids.raw()] };
            let rest = delta.with(&NO_CALLS);
            if parse(&rest)?.members().any(|(_, value)| !value.is_empty()) {
                flowing.push(choice.with(&[
                    ("delta", &rest),
                    ("finish_reason", "null"),
                    ("logprobs", logprobs),
                    ("token_ids", ids),
                ]));
            }
            if !finish_reason.is_empty() {
                closing.push(choice.with(&[("delta", "{}"), ("logprobs", "")]));
            }
        }
        if !flowing.is_empty() {
            write_data(&chunk.with(&[("choices", &array(flowing)), ("usage", "")]), out);
        }
        if !closing.is_empty() || !usage.is_null() || choices.is_empty() {
            self.closing.push(chunk.with(&[("choices", &array(closing))]));
        }
        Ok(())
    }

    fn holds_calls_of(&self, choice: Value<'_>) -> bool {
        let index = choice.get("index").ok().and_then(Value::as_u64).unwrap_or(0);
        self.choices.get(&index).is_some_and(|state| !state.drafts.is_empty())
    }

    fn with_calls(&self) -> impl Iterator<Item = (&u64, &Choice)> {
        self.choices.iter().filter(|(_, choice)| !choice.drafts.is_empty())
    }

    fn write_delta(&self, index: u64, delta: &str, finish_reason: &str, out: &mut String) -> Result {
        let choice =
            object(&[("index", &index.to_string()), ("delta", delta), ("finish_reason", finish_reason)]);
        write_data(&parse(&self.envelope)?.with(&[("choices", &array([choice]))]), out);
        Ok(())
    }

    fn write_done(&self, out: &mut String) {
        if self.done {
            write_data("[DONE]", out);
        }
    }

    /// The closing chunks, less the finish reasons of choices whose calls were refused.
    fn write_usage(&self, keep_others: bool, out: &mut String) -> Result {
        for chunk in &self.closing {
            let chunk = parse(chunk)?;
            let [choices, usage] = chunk.pick(["choices", "usage"])?;
            let had_no_call = |choice: &Value<'_>| keep_others && !self.holds_calls_of(*choice);
            let kept: Vec<_> = choices.items().filter(had_no_call).map(Value::raw).collect();
            if !kept.is_empty() || !usage.is_null() {
                write_data(&chunk.with(&[("choices", &array(kept))]), out);
            }
        }
        Ok(())
    }
}

impl Holder for Held {
    fn take(&mut self, event: SseEvent, out: &mut String, notes: Notes<'_>) -> Result<Flow> {
        if event.data == "[DONE]" {
            self.done = true;
            return Ok(Flow::Ended);
        }
        let chunk = parse(&event.data)?;
        let [choices, usage, error] = chunk.pick(["choices", "usage", "error"])?;
        let is_bare = choices.is_null() && usage.is_null() && error.is_null();
        if is_bare
            && !chunk
                .members()
                .all(|(_, value)| value.is_empty() || !matches!(value.kind(), Kind::Array | Kind::Object))
        {
            return Err("a chunk has no `choices` list".into());
        }
        choices.list("choices")?.try_for_each(|choice| self.note(choice, notes))?;
        if self.with_calls().next().is_none() {
            if error.is_null() && choices.items().any(has_only_tokens) && choices.items().all(has_only_tokens)
            {
                self.bare_tokens.push(event);
                return Ok(Flow::Held);
            }
            self.bare_tokens.drain(..).chain([event]).for_each(|event| event.write(out));
            return Ok(Flow::Passed);
        }
        if !error.is_null() {
            // The rest of the chunk may hold more of the call.
            self.upstream_error = (!error.is_empty()).then(|| object(&[("error", error.raw())]));
            return Err(UPSTREAM_FAILED.into());
        }
        if self.envelope.is_empty() {
            self.envelope = chunk.with(&[("choices", "[]"), ("usage", "")]);
        }
        for earlier in std::mem::take(&mut self.bare_tokens) {
            self.split(parse(&earlier.data)?, out)?;
        }
        self.split(chunk, out)?;
        Ok(Flow::Held)
    }

    fn assemble(&mut self) -> Result<String> {
        let mut choices = Vec::new();
        for (index, choice) in self.with_calls() {
            // Some servers end with `[DONE]` alone; then a call with no arguments yet may have been cut.
            if choice.finish_reason.is_empty() && (!self.done || choice.drafts.any_without_arguments()) {
                return Err(UNFINISHED.into());
            }
            let was_cut = parse(&choice.finish_reason).is_ok_and(is_cut);
            let (index, message) = (index.to_string(), choice.drafts.message(was_cut)?);
            choices.push(object(&[
                ("index", &index),
                ("message", &message),
                ("finish_reason", &choice.finish_reason),
            ]));
        }
        Ok(object(&[("choices", &array(choices))]))
    }

    fn release(&self, checked: Value<'_>, out: &mut String) -> Result {
        for ((&index, state), choice) in self.with_calls().zip(checked.get("choices")?.items()) {
            self.write_delta(index, &choice.get("message")?.with(&[("role", state.role())]), "null", out)?;
        }
        self.bare_tokens.iter().filter(|_| self.done).for_each(|event| event.write(out));
        self.closing.iter().for_each(|chunk| write_data(chunk, out));
        self.write_done(out);
        Ok(())
    }

    fn explain(&self, explanation: &str, out: &mut String) -> Result {
        for (&index, choice) in self.with_calls() {
            let content = quote(&after_text(choice.has_text, explanation));
            self.write_delta(index, &object(&[("role", choice.role()), ("content", &content)]), "null", out)?;
            self.write_delta(index, "{}", "\"stop\"", out)?;
        }
        self.write_usage(true, out)?;
        self.write_done(out);
        Ok(())
    }

    fn fail(&self, refusal: &Refusal, out: &mut String) {
        // The chunks were valid when they were held, and the error must go out whatever happens.
        self.write_usage(false, out).ok();
        write_data(
            &self.upstream_error.clone().unwrap_or_else(|| refusal.error_body(Dialect::OpenaiChat)),
            out,
        );
        write_data("[DONE]", out);
    }
}
