//! A streamed response: what is emitted, and when its held parts become a [`Job`].

use toolrail_json::Error;
use toolrail_wire::{Item, MessageStream, Refusal, TurnStream};

use super::job::{Job, Progress, Ruling};
use super::{Action, Exchange, Next, Step};
use crate::inspect::Phase;
use crate::report::{Outcome, tool_label};

enum Reader {
    Turn(TurnStream),
    Messages(MessageStream),
    /// The stream has had its last event, or its error.
    Over,
}

pub(super) struct Stream {
    reader: Reader,
    has_last_chunk: bool,
    /// What was emitted, where the host handed over the whole stream as one body.
    gathered: Option<String>,
}

impl Exchange {
    pub(super) fn open_stream(&mut self, is_whole: bool) {
        let reader = TurnStream::new(self.context.dialect)
            .map_or_else(|| Reader::Messages(MessageStream::default()), Reader::Turn);
        self.stream = Some(Stream { reader, has_last_chunk: false, gathered: is_whole.then(String::new) });
        self.outcome = Outcome::Allow;
    }

    /// The stream is over at `Done`, even if the upstream has more to send.
    pub fn post_call_chunk(&mut self, chunk: &str, last: bool) -> Step {
        if self.waiting.is_some() {
            return self.misused("a chunk came during a wait");
        }
        if self.stream.is_none() {
            self.open_stream(false);
        }
        let mut out = String::new();
        let mut notes = |item: Item<'_>| match item {
            Item::Skipped(kind) => self.report.skip(tool_label(&kind), None),
            Item::ProviderTool(kind) => self.history.provider_tool = Some(tool_label(&kind).to_owned()),
            _ => {}
        };
        let read =
            self.stream.as_mut().map_or(Ok(None), |stream| stream.push(chunk, last, &mut out, &mut notes));
        let step = match read {
            Ok(turn) => self.flow(turn.map(|reply| Job::new(Phase::Response, reply)), out),
            Err(cause) => self.unreadable(&cause, out),
        };
        let is_live_monitor = self.shared.policy.is_monitor
            && self.stream.as_ref().is_some_and(|stream| stream.gathered.is_none());
        if is_live_monitor { Step { emit: chunk.to_owned(), ..step } } else { step }
    }

    /// Checks `job`, then each further message that has arrived, until one has to wait.
    pub(super) fn flow(&mut self, mut job: Option<Job>, mut out: String) -> Step {
        loop {
            if let Some(Stream { reader: Reader::Messages(messages), .. }) = &mut self.stream {
                job = job.or_else(|| {
                    messages.next_message(&mut out).map(|message| Job::new(Phase::Response, message))
                });
            }
            let (body, ruling) = match job.take().map(|job| self.advance(job)) {
                None => return self.step(out, None),
                Some(Progress::Wait(needs)) => return self.step(out, Some(Next::Wait(needs))),
                Some(Progress::Ruled(body, ruling)) => (body, ruling),
            };
            let released = match (self.stream.as_ref().map(|stream| &stream.reader), &ruling) {
                (Some(Reader::Turn(turn)), Ruling::Pass) => turn.release(&body),
                (Some(Reader::Turn(turn)), Ruling::Edited(edited)) => turn.release(edited),
                (Some(Reader::Turn(turn)), Ruling::Refused(refusal)) => {
                    self.remember_chained_id(&body, refusal);
                    Ok(turn.refuse(refusal))
                }
                (Some(Reader::Messages(messages)), Ruling::Pass) => Ok(messages.release(&body)),
                (Some(Reader::Messages(messages)), Ruling::Edited(edited)) => Ok(messages.release(edited)),
                (Some(Reader::Messages(messages)), Ruling::Refused(refusal)) => {
                    Ok(messages.release(&self.refuse(&body, refusal).body))
                }
                (Some(Reader::Over) | None, _) => Ok(String::new()),
            };
            match released {
                Ok(text) => out.push_str(&text),
                Err(cause) => return self.unreadable(&cause, out),
            }
            if let Some(Stream { reader: reader @ Reader::Turn(_), .. }) = &mut self.stream {
                *reader = Reader::Over;
            }
        }
    }

    fn unreadable(&mut self, cause: &Error, out: String) -> Step {
        let refusal = self.fail(400, format!("Toolrail can't check the stream: {cause}"));
        match &mut self.stream {
            Some(stream) if self.shared.policy.is_monitor => {
                stream.reader = Reader::Over;
                self.step(out, None)
            }
            _ => self.break_stream(&refusal, out),
        }
    }

    pub(super) fn break_stream(&mut self, refusal: &Refusal, mut out: String) -> Step {
        if self.stream.is_none() {
            self.open_stream(false);
            self.outcome = Outcome::Error;
        }
        if let Some(stream) = &mut self.stream {
            stream.has_last_chunk = true;
            match std::mem::replace(&mut stream.reader, Reader::Over) {
                Reader::Turn(turn) => out.push_str(&turn.refuse(refusal)),
                Reader::Messages(_) => {
                    out.push_str(&MessageStream::refuse(self.history.request_value(), refusal))
                }
                Reader::Over => {}
            }
        }
        self.step(out, None)
    }

    fn step(&mut self, mut emit: String, next: Option<Next>) -> Step {
        let is_monitor = self.shared.policy.is_monitor;
        let Some(stream) = &mut self.stream else { return Step { emit, next: next.unwrap_or(Next::More) } };
        if is_monitor {
            emit.clear();
        }
        if let Some(gathered) = &mut stream.gathered {
            gathered.push_str(&std::mem::take(&mut emit));
        }
        // Monitor mode changes nothing, so it doesn't cut a stream short either.
        let is_over = stream.has_last_chunk || (matches!(stream.reader, Reader::Over) && !is_monitor);
        let next = match next {
            Some(next) => next,
            None if is_over => {
                stream.reader = Reader::Over;
                let action =
                    stream.gathered.take().filter(|_| !is_monitor).map_or(Action::Forward, Action::Replace);
                self.done(action)
            }
            None => Next::More,
        };
        Step { emit, next }
    }
}

impl Stream {
    /// Returns a turn's calls, as an unstreamed reply, once the turn is over.
    fn push(
        &mut self,
        chunk: &str,
        last: bool,
        out: &mut String,
        notes: &mut dyn FnMut(Item<'_>),
    ) -> Result<Option<String>, Error> {
        self.has_last_chunk |= last;
        match &mut self.reader {
            Reader::Turn(turn) => turn.push_noting(chunk, last, out, notes),
            Reader::Messages(messages) => messages.push(chunk, last).map(|()| None),
            Reader::Over => Ok(None),
        }
    }
}
