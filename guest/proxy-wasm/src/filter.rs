//! One inspected request and its response: when Envoy pauses, and what it sends on.

use std::mem;
use std::rc::Rc;

use proxy_wasm::types::Action as Flow;
use toolrail_engine::{
    ARGUMENT_HEADERS, Action, BYTE_HEADERS, Dialect, Exchange, MAX_BODY_BYTES, McpTraffic, Next, RequestKey,
    Step, is_foreign_failure,
};

use crate::envoy::{self, Side};
use crate::feed::Feed;
use crate::held_calls::{self, HeldCalls};
use crate::setup::Setup;
use crate::telemetry::Tally;
use crate::wait::Wait;

/// A body that is held, with its headers, in Envoy's buffer.
#[derive(Clone, Copy)]
struct Held {
    side: Side,
    size: usize,
}

#[derive(Default)]
enum State {
    Collecting(Held),
    /// A whole body is paused for services.
    Waiting(Held, Wait),
    /// The request has gone upstream.
    Forwarded,
    Streaming(Feed),
    /// A stream is paused for services, with Envoy's buffer left empty.
    StreamWaiting(Feed, Wait),
    /// The report is written, and the rest of the response goes on as it is.
    Passing,
    /// The report is written, and no further byte goes on.
    #[default]
    Discarding,
}

pub struct Filter {
    setup: Rc<Setup>,
    exchange: Exchange,
    dialect: Dialect,
    /// The response has an error's status.
    is_failure: bool,
    /// The request's MCP calls that its client can cancel, and then their place among those that wait.
    calls: Vec<RequestKey>,
    held_calls: Option<HeldCalls>,
    state: State,
    tally: Tally,
}

impl Filter {
    pub fn new(setup: Rc<Setup>, exchange: Exchange, dialect: Dialect) -> Self {
        Self {
            setup,
            exchange,
            dialect,
            is_failure: false,
            calls: Vec::new(),
            held_calls: None,
            state: State::default(),
            tally: Tally::default(),
        }
    }

    pub fn on_request_headers(&mut self, is_last: bool) -> Flow {
        self.open(Side::Request, is_last)
    }

    pub fn on_response_headers(&mut self, is_last: bool) -> Flow {
        if !matches!(self.state, State::Forwarded) {
            // The upstream was never asked, so this is the filter's own reply or Envoy's.
            self.on_close();
            self.state = State::Passing;
            return Flow::Continue;
        }
        match Side::Response.header(":status").and_then(|status| status.parse().ok()) {
            Some(400..=999_u16)
                if self
                    .dialect
                    .reads_failures(&Side::Response.header("content-type").unwrap_or_default()) =>
            {
                self.is_failure = true;
                self.open(Side::Response, is_last)
            }
            Some(400..=999) => {
                self.finish(State::Passing);
                Flow::Continue
            }
            Some(200..=299) => self.open(Side::Response, is_last),
            _ => self.abort(
                Side::Response,
                400,
                "the upstream redirected, and the client would follow unchecked",
            ),
        }
    }

    /// After a pause, `size` counts all that Envoy has buffered.
    pub fn on_body(&mut self, side: Side, size: usize, is_last: bool) -> Flow {
        match &self.state {
            State::Collecting(held) if held.side == side => self.collect(Held { side, size }, is_last),
            State::Streaming(_) | State::StreamWaiting(..) if side == Side::Response => {
                self.take_chunk(&side.body(size), is_last);
                let emitted = self.flow();
                side.replace_body(size, emitted.as_deref().unwrap_or_default());
                if emitted.is_some() { Flow::Continue } else { Flow::Pause }
            }
            State::Discarding if side == Side::Response => {
                side.replace_body(size, &[]);
                Flow::Continue
            }
            State::Passing => Flow::Continue,
            _ => Flow::Pause,
        }
    }

    /// Trailers end a body, and no chunk before them was marked as the last.
    pub fn on_trailers(&mut self, side: Side) -> Flow {
        match &self.state {
            State::Collecting(held) if held.side == side => self.collect(*held, true),
            State::StreamWaiting(..) if side == Side::Response => {
                self.take_chunk(&[], true);
                Flow::Pause
            }
            State::Streaming(_) if side == Side::Response => {
                self.take_chunk(&[], true);
                if self.flow().is_some_and(|emitted| emitted.is_empty()) {
                    return Flow::Continue;
                }
                // Envoy has no buffer left to write to, and a clean end would hide the loss.
                self.on_close();
                envoy::reset_stream();
                Flow::Pause
            }
            State::Passing => Flow::Continue,
            State::Discarding if side == Side::Response => Flow::Continue,
            _ => Flow::Pause,
        }
    }

    pub fn wait(&mut self) -> Option<&mut Wait> {
        match &mut self.state {
            State::Waiting(_, wait) | State::StreamWaiting(_, wait) => Some(wait),
            _ => None,
        }
    }

    /// Whether only the clock can wake it: for a delayed call to a service, or to look for a cancellation.
    pub fn needs_ticks(&mut self) -> bool {
        self.held_calls.is_some() || self.wait().is_some_and(|wait| wait.has_delayed())
    }

    /// Goes on from a pause, if the wait is over. Envoy's current stream must be this one.
    pub fn wake(&mut self) {
        match mem::take(&mut self.state) {
            State::Waiting(held, wait) => {
                if self.settle_after(held, wait) == Flow::Continue {
                    held.side.resume();
                }
            }
            state @ State::StreamWaiting(..) => {
                self.state = state;
                if let Some(emitted) = self.flow() {
                    Side::Response.replace_body(0, &emitted);
                    Side::Response.resume();
                }
            }
            state => self.state = state,
        }
    }

    /// Writes the report of an exchange that was cut short.
    pub fn on_close(&mut self) {
        let is_ruled = match self.state {
            State::Passing | State::Discarding => return,
            State::Forwarded => true,
            // Clients often leave a stream once they have read enough.
            State::Streaming(_) => {
                matches!(self.run(|exchange| exchange.post_call_chunk("", true)).next, Next::Done(_))
            }
            _ => false,
        };
        if !is_ruled {
            self.run(|exchange| exchange.abort(400, "it ended before the check did", false));
        }
        self.finish(State::Discarding);
    }

    fn open(&mut self, side: Side, is_last: bool) -> Flow {
        side.remove_headers(|name| BYTE_HEADERS.contains(&name));
        if side.header("content-encoding").is_some_and(|coding| !coding.eq_ignore_ascii_case("identity")) {
            return self.abort(side, 415, &format!("the {} is compressed", side.noun()));
        }
        let is_events = |kind: String| kind.to_ascii_lowercase().starts_with("text/event-stream");
        // Nothing can be written once trailers have come, so a stream that announces them is held whole.
        let is_stream = side == Side::Response
            && !is_last
            && side.header("content-type").is_some_and(is_events)
            && side.header("trailer").is_none();
        if !is_stream {
            return self.collect(Held { side, size: 0 }, is_last);
        }
        side.set_header("content-length", None);
        self.state = State::Streaming(Feed::default());
        Flow::Continue
    }

    fn collect(&mut self, held @ Held { side, size }: Held, is_last: bool) -> Flow {
        if size > MAX_BODY_BYTES {
            return self.abort(side, 413, &format!("the {} is over the limit of 32 MiB", side.noun()));
        }
        if !is_last {
            self.state = State::Collecting(held);
            return Flow::Pause;
        }
        let Ok(body) = String::from_utf8(side.body(size)) else {
            return self.abort(side, 400, &format!("the {} is not valid UTF-8", side.noun()));
        };
        if self.is_failure && is_foreign_failure(&body) {
            self.finish(State::Passing);
            return Flow::Continue;
        }
        if side == Side::Request && self.dialect == Dialect::Mcp {
            let traffic = McpTraffic::of(&body, |name| side.header(name));
            held_calls::cancel(&traffic);
            self.calls = traffic.calls;
        }
        let step = self.run(|exchange| match side {
            Side::Request => exchange.pre_call(body),
            Side::Response => exchange.post_call(body),
        });
        self.settle(held, step)
    }

    fn settle(&mut self, held @ Held { side, size }: Held, step: Step) -> Flow {
        let action = match step.next {
            Next::Done(verdict) => verdict.action,
            Next::Wait(needs) => {
                if side == Side::Request && !self.calls.is_empty() && !self.setup.is_monitor {
                    self.held_calls = Some(HeldCalls::add(mem::take(&mut self.calls)));
                }
                return self.settle_after(held, Wait::start(needs, &self.setup.services));
            }
            Next::More => return self.abort(side, 400, "the guard gave no verdict"),
        };
        self.held_calls = None;
        match action {
            Action::Forward => {}
            Action::Replace(body) => {
                side.replace_body(size, body.as_bytes());
                side.remove_headers(|name| name.starts_with(ARGUMENT_HEADERS));
                // Envoy leaves the old length, and the upstream would read the surplus as a new request.
                if side.header("content-length").is_some() {
                    side.set_header("content-length", Some(&body.len().to_string()));
                }
            }
            Action::Respond(reply) => {
                self.finish(State::Discarding);
                envoy::respond(&reply);
                return Flow::Pause;
            }
        }
        match side {
            Side::Request => self.state = State::Forwarded,
            Side::Response => self.finish(State::Passing),
        }
        Flow::Continue
    }

    fn settle_after(&mut self, held: Held, wait: Wait) -> Flow {
        if self.held_calls.as_ref().is_some_and(HeldCalls::is_cancelled) {
            return self.abort(held.side, 400, "the client cancelled the call");
        }
        match wait.answers() {
            Ok(answers) => {
                let step = self.run(|exchange| exchange.resume(&answers));
                self.settle(held, step)
            }
            Err(wait) => {
                self.state = State::Waiting(held, wait);
                Flow::Pause
            }
        }
    }

    /// Refuses a body that can't be handed to the engine. Monitor mode only reports it.
    fn abort(&mut self, side: Side, status: u16, cause: &str) -> Flow {
        let step = self.run(|exchange| exchange.abort(status, cause, false));
        if self.setup.is_monitor {
            self.finish(State::Passing);
            return Flow::Continue;
        }
        self.settle(Held { side, size: 0 }, step)
    }

    fn take_chunk(&mut self, chunk: &[u8], is_last: bool) {
        if let State::Streaming(feed) | State::StreamWaiting(feed, _) = &mut self.state {
            feed.unread.extend_from_slice(chunk);
            feed.is_complete = is_last;
        }
    }

    /// Runs a stream as far as it can go. Returns what to send on, or `None` while it waits.
    fn flow(&mut self) -> Option<Vec<u8>> {
        loop {
            let (mut feed, step) = match mem::take(&mut self.state) {
                State::Streaming(mut feed) => match feed.take_text() {
                    None => return Some(self.abort_stream(feed, "the stream is not valid UTF-8")),
                    Some(text) if text.is_empty() && !feed.is_complete => {
                        let emitted = mem::take(&mut feed.emitted);
                        self.state = State::Streaming(feed);
                        return Some(emitted);
                    }
                    Some(text) => {
                        let step = self.run(|exchange| exchange.post_call_chunk(&text, feed.is_complete));
                        (feed, step)
                    }
                },
                State::StreamWaiting(feed, _) if feed.unread.len() > MAX_BODY_BYTES => {
                    return Some(self.abort_stream(feed, "over 32 MiB came while a check was waiting"));
                }
                State::StreamWaiting(feed, wait) => match wait.answers() {
                    Ok(answers) => (feed, self.run(|exchange| exchange.resume(&answers))),
                    Err(wait) => {
                        self.state = State::StreamWaiting(feed, wait);
                        return None;
                    }
                },
                _ => return None,
            };
            feed.emitted.extend_from_slice(step.emit.as_bytes());
            self.state = match step.next {
                Next::More => State::Streaming(feed),
                Next::Wait(needs) => State::StreamWaiting(feed, Wait::start(needs, &self.setup.services)),
                Next::Done(_) => {
                    self.finish(State::Discarding);
                    return Some(feed.emitted);
                }
            };
        }
    }

    fn abort_stream(&mut self, feed: Feed, cause: &str) -> Vec<u8> {
        let step = self.run(|exchange| exchange.abort(400, cause, true));
        let (rest, state) = match self.setup.is_monitor {
            true => (feed.unread, State::Passing),
            false => (step.emit.into_bytes(), State::Discarding),
        };
        self.finish(state);
        [feed.emitted, rest].concat()
    }

    fn run(&mut self, call: impl FnOnce(&mut Exchange) -> Step) -> Step {
        let start = envoy::now();
        let mut step = call(&mut self.exchange);
        self.tally.busy += envoy::now().saturating_sub(start);
        if let Next::Done(verdict) = &mut step.next {
            self.tally.outcome = self.tally.outcome.max(verdict.outcome);
            self.tally.report = mem::take(&mut verdict.report);
        }
        step
    }

    fn finish(&mut self, state: State) {
        self.setup.telemetry.record(&self.tally);
        self.state = state;
    }
}
