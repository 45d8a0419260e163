//! One inspected request and its response: when Envoy pauses, and what it sends on.

use std::mem;
use std::rc::Rc;

use proxy_wasm::types::Action as Flow;
use toolrail_engine::{
    Action, Context, Exchange, Handling, MAX_BODY_BYTES, Next, Plan, RequestKey, Step, Verdict,
};

use crate::envoy::{self, Side};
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

/// A streamed response's bytes, on their way into the engine and out of it.
#[derive(Default)]
struct Feed {
    /// Taken from Envoy during a wait, and not yet given to the engine.
    unread: Vec<u8>,
    /// Emitted by the engine and not yet given to Envoy.
    emitted: Vec<u8>,
    /// The upstream has sent its last byte.
    is_complete: bool,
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
    /// The request's MCP calls that its client can cancel, and then their place among those that wait.
    calls: Vec<RequestKey>,
    held_calls: Option<HeldCalls>,
    state: State,
    tally: Tally,
}

impl Filter {
    /// Takes a request's headers. A route that passes needs no filter.
    pub fn open(setup: &Rc<Setup>, is_last: bool) -> Option<(Self, Flow)> {
        let headers = Side::Request.headers();
        let find = |name: &str| envoy::find(&headers, name).unwrap_or_default();
        let named = |name: &Option<String>| envoy::find(&headers, name.as_deref()?).map(str::to_owned);
        let mut exchange = setup.guard.begin(Context {
            request_id: find("x-request-id").to_owned(),
            principal: named(&setup.principal_header),
            session: named(&setup.session_header),
            now_ms: envoy::now().as_millis() as u64,
            services: setup.services.names(),
            live: true,
            ..Context::default()
        });
        let plan = exchange.request_head(find(":method"), find(":path"), &headers);
        if matches!(plan.body, Handling::Pass) {
            Side::Request.edit_headers(&plan.headers);
            return None;
        }
        let (setup, state, tally) = (Rc::clone(setup), State::default(), Tally::default());
        let mut filter = Self { setup, exchange, calls: Vec::new(), held_calls: None, state, tally };
        let flow = filter.follow(Side::Request, plan, is_last);
        Some((filter, flow))
    }

    pub fn on_response_headers(&mut self, is_last: bool) -> Flow {
        if !matches!(self.state, State::Forwarded) {
            // The upstream was never asked, so this is the filter's own reply or Envoy's.
            self.on_close();
            self.state = State::Passing;
            return Flow::Continue;
        }
        let headers = Side::Response.headers();
        let status = envoy::find(&headers, ":status").and_then(|status| status.parse().ok());
        let mut plan = self.exchange.response_head(status.unwrap_or_default(), &headers);
        // Nothing can be written once trailers have come, so a stream that announces them is held whole.
        if matches!(plan.body, Handling::Stream) && (is_last || envoy::find(&headers, "trailer").is_some()) {
            plan.body = Handling::Collect;
        }
        self.follow(Side::Response, plan, is_last)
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
            State::Passing | State::Forwarded => Flow::Continue,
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
            State::Passing | State::Forwarded => Flow::Continue,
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
        match self.state {
            State::Passing | State::Discarding => return,
            // The engine has seen nothing of this body, so it can't know that it was cut short.
            State::Collecting(_) => {
                drop(self.run(|exchange| exchange.abort(400, "it ended before the check did", false)))
            }
            _ => {
                let mut verdict = self.exchange.close();
                self.tally.add(&mut verdict);
            }
        }
        self.finish(State::Discarding);
    }

    fn follow(&mut self, side: Side, plan: Plan, is_last: bool) -> Flow {
        side.edit_headers(&plan.headers);
        let held = Held { side, size: 0 };
        match plan.body {
            Handling::Pass => self.finish(State::Passing),
            Handling::Stream => self.state = State::Streaming(Feed::default()),
            Handling::Collect => return self.collect(held, is_last),
            Handling::Done(mut verdict) => {
                self.tally.add(&mut verdict);
                return self.act(held, verdict);
            }
        }
        Flow::Continue
    }

    fn collect(&mut self, held @ Held { side, size }: Held, is_last: bool) -> Flow {
        if !is_last && size <= MAX_BODY_BYTES {
            self.state = State::Collecting(held);
            return Flow::Pause;
        }
        let body = side.body(size.min(MAX_BODY_BYTES + 1));
        let step = self.run(|exchange| match side {
            Side::Request => exchange.pre_call(body),
            Side::Response => exchange.post_call(body),
        });
        if side == Side::Request {
            let calls = self.exchange.mcp_calls();
            held_calls::cancel(&calls);
            self.calls = calls.keys;
        }
        self.settle(held, step)
    }

    fn settle(&mut self, held: Held, step: Step) -> Flow {
        match step.next {
            Next::Done(verdict) => self.act(held, verdict),
            Next::Wait(needs) => {
                if held.side == Side::Request && !self.calls.is_empty() {
                    self.held_calls = Some(HeldCalls::add(mem::take(&mut self.calls)));
                }
                self.settle_after(held, Wait::start(needs, &self.setup.services))
            }
            Next::More => self.abort(held, "the guard gave no verdict"),
        }
    }

    fn act(&mut self, Held { side, size }: Held, verdict: Verdict) -> Flow {
        self.held_calls = None;
        match verdict.action {
            Action::Forward => {}
            Action::Replace(body) => {
                side.replace_body(size, body.as_bytes());
                side.edit_headers(&verdict.headers);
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
            return self.abort(held, "the client cancelled the call");
        }
        match wait.answers() {
            Ok(answers) => {
                let step = self.run(|exchange| exchange.resume(answers));
                self.settle(held, step)
            }
            Err(wait) => {
                self.state = State::Waiting(held, wait);
                Flow::Pause
            }
        }
    }

    fn abort(&mut self, held: Held, cause: &str) -> Flow {
        let step = self.run(|exchange| exchange.abort(400, cause, false));
        self.settle(held, step)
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
                State::Streaming(mut feed) if feed.unread.is_empty() && !feed.is_complete => {
                    let emitted = mem::take(&mut feed.emitted);
                    self.state = State::Streaming(feed);
                    return Some(emitted);
                }
                State::Streaming(mut feed) => {
                    let chunk = mem::take(&mut feed.unread);
                    let step = self.run(|exchange| exchange.post_call_chunk(chunk, feed.is_complete));
                    (feed, step)
                }
                // The engine ends the stream at the next chunk, unless it is in monitor mode.
                State::StreamWaiting(feed, _) if feed.unread.len() > MAX_BODY_BYTES => {
                    let cause = "over 32 MiB came while a check was waiting";
                    let step = self.run(|exchange| exchange.abort(400, cause, true));
                    (feed, Step { next: Next::More, ..step })
                }
                State::StreamWaiting(feed, wait) => match wait.answers() {
                    Ok(answers) => (feed, self.run(|exchange| exchange.resume(answers))),
                    Err(wait) => {
                        self.state = State::StreamWaiting(feed, wait);
                        return None;
                    }
                },
                _ => return None,
            };
            feed.emitted.extend(step.emit);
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

    fn run(&mut self, call: impl FnOnce(&mut Exchange) -> Step) -> Step {
        let start = envoy::now();
        let mut step = call(&mut self.exchange);
        self.tally.busy += envoy::now().saturating_sub(start);
        if let Next::Done(verdict) = &mut step.next {
            self.tally.add(verdict);
        }
        step
    }

    fn finish(&mut self, state: State) {
        self.setup.telemetry.record(&self.tally);
        self.state = state;
    }
}
