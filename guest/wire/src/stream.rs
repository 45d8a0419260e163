//! Streamed replies. Text flows on at once; tool calls wait for the end of the turn.
//!
//! The held calls are assembled into the dialect's unstreamed reply, so that one code path decides
//! both forms, and what is released is written from that checked reply.

use std::fmt::Debug;

use toolrail_json::{Value, parse};

use crate::sse::{Splitter, SseEvent};
use crate::{Dialect, Item, MAX_BODY_BYTES, Refusal, Result, anthropic, chat, gemini, mcp, responses};

pub(crate) const UNFINISHED: &str = "the stream ended before a tool call was finished";
pub(crate) const UPSTREAM_FAILED: &str = "the upstream sent an error while a tool call was held";

/// Takes what a stream holds beside its calls: [`Item::Skipped`] and [`Item::ProviderTool`].
pub(crate) type Notes<'s> = &'s mut dyn FnMut(Item<'_>);

/// What a dialect did with an event.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Flow {
    Passed,
    Held,
    /// The turn is over. Nothing after this event is forwarded.
    Ended,
}

/// One dialect's side of a [`TurnStream`].
pub(crate) trait Holder: Debug {
    /// `notes` gets what the assembled reply will leave out.
    fn take(&mut self, event: SseEvent, out: &mut String, notes: Notes<'_>) -> Result<Flow>;
    /// The held calls as an unstreamed reply.
    fn assemble(&mut self) -> Result<String>;
    /// The rest of the stream, with the calls of `checked`.
    fn release(&self, checked: Value<'_>, out: &mut String) -> Result;
    /// The rest of the stream, with `explanation` in place of the calls.
    fn explain(&self, explanation: &str, out: &mut String) -> Result;
    /// The rest of the stream, as an error: the upstream's own, if it sent one.
    fn fail(&self, refusal: &Refusal, out: &mut String);
}

/// One streamed turn of a model.
#[derive(Debug)]
pub struct TurnStream {
    dialect: Dialect,
    splitter: Splitter,
    holder: Box<dyn Holder>,
    held_bytes: usize,
    ended: bool,
}

impl TurnStream {
    /// `None` for dialects that carry no model's turn.
    pub fn new(dialect: Dialect) -> Option<Self> {
        let holder: Box<dyn Holder> = match dialect {
            Dialect::OpenaiChat => Box::<chat::Held>::default(),
            Dialect::OpenaiResponses => Box::<responses::Held>::default(),
            Dialect::Anthropic => Box::<anthropic::Held>::default(),
            Dialect::Gemini => Box::<gemini::Held>::default(),
            Dialect::Mcp | Dialect::Event => return None,
        };
        Some(Self { dialect, splitter: Splitter::default(), holder, held_bytes: 0, ended: false })
    }

    /// Adds to `out` what may go on now. Once the turn is over, returns its calls as an unstreamed reply.
    pub fn push(&mut self, chunk: &str, last: bool, out: &mut String) -> Result<Option<String>> {
        self.push_noting(chunk, last, out, &mut |_| {})
    }

    /// As [`Self::push`], and `notes` gets the skipped parts and the provider's tools that its reply leaves out.
    pub fn push_noting(
        &mut self,
        chunk: &str,
        last: bool,
        out: &mut String,
        notes: Notes<'_>,
    ) -> Result<Option<String>> {
        let read = self.splitter.push(chunk, last, &mut |event| {
            let (size, written) = (event.data.len(), out.len());
            let flow = match size {
                _ if self.ended => return Ok(()),
                0 => Flow::Held,
                _ => self.holder.take(event, out, notes)?,
            };
            self.ended = flow == Flow::Ended;
            if flow == Flow::Held {
                self.held_bytes += size;
                if out.len() == written {
                    out.push_str(self.dialect.keep_alive());
                }
            }
            if self.held_bytes > MAX_BODY_BYTES {
                return Err("the held tool calls are over the limit of 32 MiB".into());
            }
            Ok(())
        });
        if !self.ended {
            read?;
        }
        (self.ended || last).then(|| self.holder.assemble()).transpose()
    }

    /// The end of the stream, with the calls of `checked`: the assembled reply, perhaps edited.
    pub fn release(&self, checked: &str) -> Result<String> {
        let mut out = String::new();
        self.holder.release(parse(checked)?, &mut out)?;
        Ok(out)
    }

    /// The end of the stream, with no byte of any held call.
    pub fn refuse(&self, refusal: &Refusal) -> String {
        let mut out = String::new();
        if !refusal.as_message || self.holder.explain(&refusal.message, &mut out).is_err() {
            out.clear();
            self.holder.fail(refusal, &mut out);
        }
        out
    }
}

/// An MCP server's stream, in which each event is a whole message and is checked on its own.
#[derive(Debug, Default)]
pub struct MessageStream {
    splitter: Splitter,
    waiting: std::collections::VecDeque<SseEvent>,
    current: SseEvent,
}

impl MessageStream {
    pub fn push(&mut self, chunk: &str, last: bool) -> Result {
        self.splitter.push(chunk, last, &mut |event| {
            self.waiting.push_back(event);
            Ok(())
        })
    }

    /// The next message to check. Events that hold none are added to `out`.
    pub fn next_message(&mut self, out: &mut String) -> Option<String> {
        loop {
            self.current = self.waiting.pop_front()?;
            match (self.current.data.is_empty(), self.current.commented) {
                (false, _) => return Some(std::mem::take(&mut self.current.data)),
                (true, true) => out.push_str(Dialect::Mcp.keep_alive()),
                (true, false) => self.current.write(out),
            }
        }
    }

    /// The event of the last message, with `message` as its data.
    pub fn release(&self, message: &str) -> String {
        let mut out = String::new();
        self.current.write_with(message, &mut out);
        out
    }

    /// An error for each call of `request`, where the stream itself can't be read.
    pub fn refuse(request: Value<'_>, refusal: &Refusal) -> String {
        Self::default().release(&mcp::refuse(request, refusal).body)
    }
}
