//! A model's streamed turn. Text goes on at once, and tool calls wait for the end of the turn.
//!
//! A client may run a call as soon as it has arrived, so no byte of one can go out before it is checked. The held
//! calls are assembled into the dialect's unstreamed reply, so that one code path decides both forms. What is then
//! released is written from that checked reply, and never from the events as they came.

use std::fmt::Debug;

use toolrail_json::{Json, Value, parse};

use crate::said::{FilteredEvents, TextFilter};
use crate::sse::{Splitter, SseEvent};
use crate::{
    Dialect, Error, Item, MAX_BODY_BYTES, Refusal, Result, anthropic, chat, gemini, interactions, responses,
};

/// Takes what a stream holds beside its calls: [`Item::Skipped`] and [`Item::ProviderTool`].
pub(crate) type Notes<'s> = &'s mut dyn FnMut(Item<'_>);

/// What a dialect did with an event.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Flow {
    Passed,
    /// All of the event, or a part of it, waits for the end of the turn.
    Held,
    /// The turn is over. Nothing after this event is forwarded.
    Ended,
}

/// One dialect's side of a [`TurnStream`].
pub(crate) trait DialectStream: Debug {
    /// Holds an event, or adds it to `out`. `notes` gets what the assembled reply will leave out.
    fn take(&mut self, event: SseEvent, out: &mut String, notes: Notes<'_>) -> Result<Flow>;
    /// The held calls as an unstreamed reply.
    fn assemble(&mut self) -> Result<Json>;
    /// The rest of the stream, with the calls of `checked`.
    fn release(&self, checked: Value<'_>, out: &mut String) -> Result;
    /// The rest of the stream, with `explanation` in place of the calls.
    fn explain(&self, explanation: &str, out: &mut String) -> Result;
    /// The rest of the stream, as an error: the upstream's own, if it sent one.
    fn fail(&self, refusal: &Refusal, out: &mut String);
    /// Only a dialect with chains has a use for a transcript.
    fn keep_transcript(&mut self) {}
    fn transcript(&self) -> Option<Json> {
        None
    }
}

/// One streamed turn of a model.
#[derive(Debug)]
pub struct TurnStream {
    dialect: Dialect,
    splitter: Splitter,
    inner: Box<dyn DialectStream>,
    filtered: FilteredEvents,
    held_bytes: usize,
    has_ended: bool,
    is_assembled: bool,
}

impl TurnStream {
    /// `None` for dialects that carry no model's turn.
    pub fn new(dialect: Dialect) -> Option<Self> {
        let inner: Box<dyn DialectStream> = match dialect {
            Dialect::OpenaiChat => Box::<chat::ChatStream>::default(),
            Dialect::OpenaiResponses => Box::<responses::ResponsesStream>::default(),
            Dialect::Anthropic => Box::<anthropic::AnthropicStream>::default(),
            Dialect::Gemini => Box::<gemini::GeminiStream>::default(),
            Dialect::GeminiInteractions => Box::<interactions::InteractionsStream>::default(),
            Dialect::Mcp | Dialect::Event => return None,
        };
        Some(Self {
            dialect,
            splitter: Splitter::default(),
            inner,
            filtered: FilteredEvents::default(),
            held_bytes: 0,
            has_ended: false,
            is_assembled: false,
        })
    }

    /// Asks for [`Self::transcript`]. It must be called before the first chunk.
    pub fn keep_transcript(&mut self) {
        self.inner.keep_transcript();
    }

    /// The finished turn as an unstreamed reply, as the provider keeps it: no refusal or edit shows in it.
    /// It is `None` in a dialect with no chains, and if the stream broke or was over [`MAX_BODY_BYTES`].
    pub fn transcript(&self) -> Option<String> {
        if !self.is_assembled {
            return None;
        }
        self.inner.transcript().map(Json::into_string)
    }

    /// Adds to `out` what may go on now. Once the turn is over, returns its calls as an unstreamed reply.
    pub fn push(&mut self, chunk: &str, last: bool, out: &mut String) -> Result<Option<String>> {
        self.push_noting(chunk, last, out, &mut |_| {}, None)
    }

    /// As [`Self::push`], and `notes` gets the skipped parts and the provider's tools that its reply leaves out.
    /// The model's text goes through `filter`.
    pub fn push_noting(
        &mut self,
        chunk: &str,
        last: bool,
        out: &mut String,
        notes: Notes<'_>,
        mut filter: Option<&mut dyn TextFilter>,
    ) -> Result<Option<String>> {
        let mut splitter = std::mem::take(&mut self.splitter);
        let read = splitter.push(chunk, last, &mut |event| match &mut filter {
            Some(filter) if !self.has_ended && !event.data.is_empty() => {
                let events = self.filtered.take(self.dialect, event, *filter)?;
                events.into_iter().try_for_each(|event| self.take(event, out, notes))
            }
            _ => self.take(event, out, notes),
        });
        self.splitter = splitter;
        // What follows the end of the turn is dropped, so a fault in it does no harm.
        if !self.has_ended {
            read?;
        }
        if !self.has_ended && !last {
            return Ok(None);
        }
        if let Some(filter) = filter {
            for event in self.filtered.finish(self.dialect, filter)? {
                self.take(event, out, notes)?;
            }
        }
        let reply = self.inner.assemble()?;
        self.is_assembled = true;
        Ok(Some(reply.into_string()))
    }

    fn take(&mut self, event: SseEvent, out: &mut String, notes: Notes<'_>) -> Result {
        if self.has_ended {
            return Ok(());
        }
        let (size, written) = (event.data.len(), out.len());
        // An event with no data is the upstream's keep-alive, and is replaced with ours.
        let flow = if size == 0 { Flow::Held } else { self.inner.take(event, out, notes)? };
        self.has_ended = flow == Flow::Ended;
        if flow == Flow::Held {
            self.held_bytes += size;
            if out.len() == written {
                out.push_str(self.dialect.keep_alive());
            }
        }
        if self.held_bytes > MAX_BODY_BYTES { Err(Error::HeldCallsTooLarge) } else { Ok(()) }
    }

    /// The end of the stream, with the calls of `checked`: the assembled reply, perhaps edited.
    pub fn release(&self, checked: &str) -> Result<String> {
        let mut out = String::new();
        self.inner.release(parse(checked)?, &mut out)?;
        Ok(out)
    }

    /// The end of the stream, with no byte of any held call.
    pub fn refuse(&self, refusal: &Refusal) -> String {
        let mut out = String::new();
        if !refusal.as_message || self.inner.explain(refusal.explanation(), &mut out).is_err() {
            out.clear();
            self.inner.fail(refusal, &mut out);
        }
        out
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CALL: &str =
        "data: {\"choices\":[{\"delta\":{\"tool_calls\":[{\"function\":{\"name\":\"send\"}}]}}]}\n\n";

    #[test]
    fn a_held_event_keeps_the_connection_alive() {
        let (mut stream, mut out) = (TurnStream::new(Dialect::OpenaiChat).unwrap(), String::new());
        assert_eq!(stream.push(CALL, false, &mut out), Ok(None));
        assert_eq!(out, Dialect::OpenaiChat.keep_alive());
    }

    #[test]
    fn nothing_after_the_end_of_the_turn_goes_on() {
        let (mut stream, mut out) = (TurnStream::new(Dialect::OpenaiChat).unwrap(), String::new());
        let reply =
            stream.push(&format!("data: [DONE]\n\n{CALL}not an event\n"), false, &mut out).unwrap().unwrap();
        assert_eq!(out + &stream.release(&reply).unwrap(), "data: [DONE]\n\n");
    }
}
