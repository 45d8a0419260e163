//! An MCP server's event stream.

use std::collections::VecDeque;

use toolrail_json::Value;

use super::refusal::refuse_streamed;
use crate::sse::{Splitter, SseEvent};
use crate::{Dialect, Refusal, Result};

/// An MCP server's stream, in which each event is a whole message and is checked on its own.
#[derive(Debug, Default)]
pub struct MessageStream {
    splitter: Splitter,
    waiting: VecDeque<SseEvent>,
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
            if !self.current.data.is_empty() {
                return Some(std::mem::take(&mut self.current.data));
            }
            if self.current.has_comment {
                out.push_str(Dialect::Mcp.keep_alive());
            } else {
                self.current.write(out);
            }
        }
    }

    /// The event of the last message, with `message` as its data.
    pub fn release(&self, message: &str) -> String {
        let mut out = String::new();
        self.current.write_with(message, &mut out);
        out
    }

    /// The events in the place of the last `message`, which was refused. A notification gets none.
    pub fn refuse_message(&self, message: Value<'_>, request: Value<'_>, refusal: &Refusal) -> String {
        // A message that can't be read may be the answer that the client waits for.
        if message.is_null() {
            return self.release(&super::refuse(request, refusal).body);
        }
        refuse_streamed(message, request, refusal).iter().map(|json| self.release(json.as_str())).collect()
    }

    /// An error for each call of `request`, where the stream itself can't be read.
    pub fn refuse(request: Value<'_>, refusal: &Refusal) -> String {
        Self::default().release(&super::refuse(request, refusal).body)
    }
}
