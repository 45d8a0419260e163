//! A streamed response: what is emitted, and when its held parts are checked.
//!
//! A client acts on a call as soon as it has its bytes. So the host sends on only what is emitted here, and no
//! byte of a call is emitted before its check has passed.

use toolrail_messages::failures;
use toolrail_wire::{Dialect, Item, MessageStream, Refusal, TextFilter, TurnStream};

use super::check::{Progress, Ruling};
use super::failure::Failure;
use super::step::{Action, Next, Step};
use super::{Exchange, State};
use crate::checks::{Outcome, Phase, ReplyLinks};
use crate::facts::{Excerpt, Fact, tool_label};

enum Reader {
    /// A model's turn, whose calls are checked together at its end.
    Turn(TurnStream),
    /// MCP's messages, each checked on its own.
    Messages(MessageStream),
    /// After an event, the bare text of a model's reply.
    Text,
}

pub(super) struct Stream {
    reader: Reader,
    links: ReplyLinks,
    /// The start of a character whose rest is in the next chunk.
    partial: Vec<u8>,
    has_last_chunk: bool,
    /// What was emitted, where the host handed over the whole stream as one body.
    gathered: Option<String>,
}

impl From<toolrail_wire::Error> for Failure {
    fn from(cause: toolrail_wire::Error) -> Self {
        Self::Unreadable(failures::stream(), cause.into())
    }
}

impl Exchange {
    /// The stream is over at `Done`, even if the upstream has more to send.
    pub fn post_call_chunk(&mut self, chunk: impl AsRef<[u8]>, last: bool) -> Step {
        let chunk = chunk.as_ref();
        let step = match std::mem::take(&mut self.state) {
            State::Idle => {
                let stream = self.open_stream();
                self.push(stream, chunk, last)
            }
            State::Streaming(stream) => self.push(stream, chunk, last),
            State::Echoing if !last => {
                self.state = State::Echoing;
                Next::More.into()
            }
            State::Echoing | State::Over => {
                self.state = State::Over;
                Next::Done(self.verdict(Action::Forward)).into()
            }
            state => {
                self.state = state;
                self.out_of_order("a chunk came during another check")
            }
        };
        if self.is_monitor() { Step { emit: chunk.to_owned(), ..step } } else { step }
    }

    pub(super) fn take_whole_stream(&mut self, text: &str) -> Step {
        let mut stream = self.open_stream();
        stream.gathered = Some(String::new());
        self.push(stream, text.as_bytes(), true)
    }

    fn open_stream(&mut self) -> Box<Stream> {
        self.outcome = Outcome::Allow;
        let reader = match TurnStream::new(self.dialect()) {
            Some(mut turn) => {
                if self.session.link.is_kept {
                    turn.keep_transcript();
                }
                Reader::Turn(turn)
            }
            None if self.dialect() == Dialect::Event => Reader::Text,
            None => Reader::Messages(MessageStream::default()),
        };
        Box::new(Stream {
            reader,
            links: ReplyLinks::default(),
            partial: Vec::new(),
            has_last_chunk: false,
            gathered: None,
        })
    }

    fn push(&mut self, mut stream: Box<Stream>, chunk: &[u8], last: bool) -> Step {
        stream.has_last_chunk = last;
        let mut out = String::new();
        match self.read_chunk(&mut stream, chunk, &mut out) {
            Ok(progress) => self.flow(stream, progress, out),
            Err(failure) => self.break_stream(stream, &failure, out),
        }
    }

    /// Starts the check of a turn's calls, if the chunk ends the turn.
    fn read_chunk(
        &mut self,
        stream: &mut Stream,
        chunk: &[u8],
        out: &mut String,
    ) -> Result<Option<Progress>, Failure> {
        let (last, mut joined) = (stream.has_last_chunk, std::mem::take(&mut stream.partial));
        let bytes = if joined.is_empty() {
            chunk
        } else {
            joined.extend_from_slice(chunk);
            &joined
        };
        let (text, partial) = split_text(bytes, last)?;
        stream.partial = partial.to_owned();
        let turn = match &mut stream.reader {
            Reader::Turn(turn) => turn,
            Reader::Messages(messages) => {
                messages.push(text, last)?;
                return Ok(None);
            }
            Reader::Text => {
                match stream.links.filter(&self.shared.policy, &self.history) {
                    Some(mut filter) => out.push_str(&filter.push((0, 0), text, last)?),
                    None => out.push_str(text),
                }
                self.report_links(&mut stream.links);
                return Ok(None);
            }
        };
        let mut provider_tools = Vec::new();
        let mut note = |item: Item<'_>| match item {
            Item::Skipped(kind) => self.report.skip(tool_label(&kind), None),
            Item::ProviderTool(kind) => provider_tools.push(Fact::ProviderTool(tool_label(&kind).to_owned())),
            _ => {}
        };
        let mut filter = stream.links.filter(&self.shared.policy, &self.history);
        let filter = filter.as_mut().map(|filter| filter as &mut dyn TextFilter);
        let calls = turn.push_noting(text, last, out, &mut note, filter);
        provider_tools.into_iter().for_each(|tool| self.history.add(tool));
        self.report_links(&mut stream.links);
        let Some(calls) = calls? else { return Ok(None) };
        // A stream that never finished has no transcript, and then its session gets no turn.
        let transcript = turn.transcript().unwrap_or_default();
        Ok(Some(self.start_check(Phase::Response, calls, Some(transcript))))
    }

    fn report_links(&mut self, links: &mut ReplyLinks) {
        let report = links.take_report(&self.shared.policy);
        self.outcome = self.outcome.max(report.outcome());
        self.report.merge(report);
    }

    /// Acts on `progress`, and then checks each further message that has arrived, until one has to wait.
    pub(super) fn flow(
        &mut self,
        mut stream: Box<Stream>,
        mut progress: Option<Progress>,
        mut out: String,
    ) -> Step {
        loop {
            if progress.is_none()
                && let Reader::Messages(messages) = &mut stream.reader
                && let Some(message) = messages.next_message(&mut out)
            {
                progress = Some(self.start_check(Phase::Response, message, None));
            }
            match progress.take() {
                None if stream.has_last_chunk => return self.end_stream(stream, out),
                None => {
                    let emit = self.emit(&mut stream, out);
                    self.state = State::Streaming(stream);
                    return Step { emit, next: Next::More };
                }
                Some(Progress::Wait(check, needs)) => {
                    let emit = self.emit(&mut stream, out);
                    self.state = State::StreamWaiting(stream, check);
                    return Step { emit, next: Next::Wait(needs) };
                }
                Some(Progress::Ruled(body, ruling)) => {
                    match self.release(&stream.reader, &body, &ruling) {
                        Ok(released) => out.push_str(&released),
                        Err(failure) => return self.break_stream(stream, &failure, out),
                    }
                    if matches!(stream.reader, Reader::Turn(_)) {
                        return self.end_stream(stream, out);
                    }
                }
            }
        }
    }

    /// The events that take the place of those that were held.
    fn release(&self, reader: &Reader, body: &Excerpt, ruling: &Ruling) -> Result<String, Failure> {
        Ok(match (reader, ruling) {
            _ if self.is_monitor() => String::new(),
            (Reader::Text, _) => String::new(),
            (Reader::Turn(turn), Ruling::Pass) => turn.release(body.whole_text())?,
            (Reader::Turn(turn), Ruling::Edited(edited)) => turn.release(edited)?,
            (Reader::Turn(turn), Ruling::Refused(refusal)) => turn.refuse(refusal),
            (Reader::Messages(messages), Ruling::Pass) => messages.release(body.whole_text()),
            (Reader::Messages(messages), Ruling::Edited(edited)) => messages.release(edited),
            (Reader::Messages(messages), Ruling::Refused(refusal)) => {
                messages.refuse_message(body.value(), self.request.value(), refusal)
            }
        })
    }

    /// Ends a stream on the host's word. It is over for the host even in monitor mode.
    pub(super) fn stop_stream(&mut self, failure: &Failure) -> Step {
        let stream = match std::mem::take(&mut self.state) {
            State::Streaming(stream) => stream,
            State::StreamWaiting(stream, check) => {
                self.report.merge(check.into_report());
                stream
            }
            State::Waiting(check) => {
                self.report.merge(check.into_report());
                self.open_stream()
            }
            State::Idle | State::ReadingFailure => self.open_stream(),
            state @ (State::Echoing | State::Over) => {
                self.state = state;
                self.fail(failure);
                return Next::Done(self.verdict(Action::Forward)).into();
            }
        };
        match self.break_stream(stream, failure, String::new()) {
            Step { next: Next::More, .. } => Next::Done(self.verdict(Action::Forward)).into(),
            step => step,
        }
    }

    fn break_stream(&mut self, stream: Box<Stream>, failure: &Failure, mut out: String) -> Step {
        let refusal: Refusal = self.fail(failure);
        out.push_str(&match &stream.reader {
            Reader::Turn(turn) => turn.refuse(&refusal),
            Reader::Messages(_) => MessageStream::refuse(self.request.value(), &refusal),
            Reader::Text => String::new(),
        });
        self.end_stream(stream, out)
    }

    fn end_stream(&mut self, mut stream: Box<Stream>, out: String) -> Step {
        // Monitor mode changes nothing, so it doesn't cut a stream short either.
        if self.is_monitor() && !stream.has_last_chunk {
            self.state = State::Echoing;
            return Next::More.into();
        }
        self.state = State::Over;
        let emit = self.emit(&mut stream, out);
        let action = match stream.gathered {
            Some(whole) if !self.is_monitor() => Action::Replace(whole),
            _ => Action::Forward,
        };
        Step { emit, next: Next::Done(self.verdict(action)) }
    }

    /// What of `out` goes to the host now.
    fn emit(&self, stream: &mut Stream, out: String) -> Vec<u8> {
        match &mut stream.gathered {
            // The host gets each chunk back as it came.
            _ if self.is_monitor() => Vec::new(),
            Some(gathered) => {
                gathered.push_str(&out);
                Vec::new()
            }
            None => out.into_bytes(),
        }
    }
}

/// The whole characters of `bytes`, and the start of one more if the stream goes on.
fn split_text(bytes: &[u8], last: bool) -> Result<(&str, &[u8]), Failure> {
    let whole = match simdutf8::compat::from_utf8(bytes) {
        Ok(text) => return Ok((text, &[])),
        Err(cut) if cut.error_len().is_none() && !last => cut.valid_up_to(),
        Err(_) => return Err(Failure::NotUtf8(failures::stream())),
    };
    let (text, partial) = bytes.split_at_checked(whole).ok_or(Failure::NotUtf8(failures::stream()))?;
    Ok((simdutf8::basic::from_utf8(text).map_err(|_| Failure::NotUtf8(failures::stream()))?, partial))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_character_may_span_chunks_but_not_the_end() {
        let cut = &"a中".as_bytes()[..3];
        assert_eq!(split_text(cut, false).unwrap(), ("a", &cut[1..]));
        assert!(split_text(cut, true).is_err());
        assert!(split_text(b"a\xff", false).is_err());
    }
}
