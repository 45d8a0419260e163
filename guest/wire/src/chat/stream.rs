//! A Chat stream: tool-call deltas are taken out of their chunks, and the rest flows on.

mod deltas;

use std::collections::{BTreeMap, BTreeSet};

use toolrail_json::{Kind, Value, array, object, parse, quote};

use self::deltas::Drafts;
use super::has_calls;
use crate::extras::note_retrieval;
use crate::item::is_cut;
use crate::reply::after_text;
use crate::sse::{SseEvent, write_data};
use crate::stream::{Flow, Holder, Notes, UNFINISHED, UPSTREAM_FAILED};
use crate::{Dialect, Item, Refusal, Result};

const NO_CALLS: [(&str, &str); 2] = [("tool_calls", ""), ("function_call", "")];

#[derive(Debug, Default)]
pub(crate) struct Held {
    choices: BTreeMap<u64, Choice>,
    /// The first chunk with a call, less its choices: the id, model and time for the chunks we write.
    envelope: String,
    /// Chunks with a finish reason or usage, which must follow the calls.
    closing: Vec<String>,
    /// Members that showed a search. Some servers repeat them in every chunk.
    noted: BTreeSet<String>,
    done: bool,
    upstream_error: Option<String>,
}

#[derive(Debug, Default)]
struct Choice {
    drafts: Drafts,
    /// Chunks with tokens but no text. A server that is still parsing a call spells it out in these.
    bare_tokens: Vec<String>,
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

/// Whether a choice of a chunk neither ends nor adds to its message.
fn is_silent(choice: Value<'_>) -> bool {
    let [delta, finish_reason] = choice.pick(["delta", "finish_reason"]).unwrap_or_default();
    finish_reason.is_empty() && delta.members().all(|(key, value)| value.is_empty() || key.text() == "role")
}

fn has_tokens(choice: Value<'_>) -> bool {
    let [logprobs, ids] = choice.pick(["logprobs", "token_ids"]).unwrap_or_default();
    !ids.is_empty() || logprobs.members().any(|(_, tokens)| !tokens.is_empty())
}

fn index_of(choice: Value<'_>) -> u64 {
    choice.get("index").ok().and_then(Value::as_u64).unwrap_or(0)
}

impl Held {
    fn note_retrieval(&mut self, reply: Value<'_>, notes: Notes<'_>) {
        note_retrieval(reply, &mut |item| match &item {
            Item::Skipped(kind) if !self.noted.insert(kind.to_string()) => {}
            _ => notes(item),
        });
    }

    /// Holds back each choice's bare tokens until its own text or its end shows that they were no call.
    /// Returns the chunk without them, if it had any.
    fn hold_bare_tokens(&mut self, chunk: Value<'_>, out: &mut String) -> Result<Option<String>> {
        let (mut rest, mut has_held) = (Vec::new(), false);
        for choice in chunk.get("choices")?.items() {
            let state = self.choices.entry(index_of(choice)).or_default();
            if !state.drafts.is_empty() {
                state.bare_tokens.clear();
            } else if !is_silent(choice) {
                state.bare_tokens.drain(..).for_each(|earlier| write_data(&earlier, out));
            } else if has_tokens(choice) {
                let tokens = array([choice.with(&[("delta", "{}")])]);
                let [id, kind, created, model] =
                    chunk.pick(["id", "object", "created", "model"])?.map(Value::raw);
                let envelope = [("id", id), ("object", kind), ("created", created), ("model", model)];
                state.bare_tokens.push(object(&[&envelope[..], &[("choices", &tokens)]].concat()));
                rest.push(choice.with(&[("logprobs", ""), ("token_ids", "")]));
                has_held = true;
                continue;
            }
            rest.push(choice.raw().to_owned());
        }
        Ok(has_held.then(|| chunk.with(&[("choices", &array(rest))])))
    }

    fn note(&mut self, choice: Value<'_>, notes: Notes<'_>) -> Result {
        let [index, delta, message, finish_reason] =
            choice.pick(["index", "delta", "message", "finish_reason"])?;
        if has_calls(message)? {
            return Err("a chunk holds a tool call outside its `delta`".into());
        }
        self.note_retrieval(delta, notes);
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
        self.choices.get(&index_of(choice)).is_some_and(|state| !state.drafts.is_empty())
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
        self.note_retrieval(chunk, notes);
        let without_tokens = self.hold_bare_tokens(chunk, out)?;
        if self.with_calls().next().is_none() {
            event.write_with(without_tokens.as_deref().unwrap_or(&event.data), out);
            return Ok(if without_tokens.is_some() { Flow::Held } else { Flow::Passed });
        }
        let chunk = without_tokens.as_deref().map_or(Ok(chunk), parse)?;
        if !error.is_null() {
            // The rest of the chunk may hold more of the call.
            self.upstream_error = (!error.is_empty()).then(|| object(&[("error", error.raw())]));
            return Err(UPSTREAM_FAILED.into());
        }
        if self.envelope.is_empty() {
            self.envelope = chunk.with(&[("choices", "[]"), ("usage", "")]);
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
        if self.done {
            self.choices
                .values()
                .flat_map(|choice| &choice.bare_tokens)
                .for_each(|chunk| write_data(chunk, out));
        }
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
