//! One inspected request and its response: when Envoy pauses, and what it sends on.

use std::mem;
use std::rc::Rc;

use proxy_wasm::types::Action as Flow;
use toolrail_engine::{
    Action, Context, Exchange, Handling, HeaderEdit, MAX_BODY_BYTES, Next, Plan, Step, Verdict,
};

use crate::envoy::{self, Side};
use crate::held_calls::{self, HeldCalls};
use crate::setup::Setup;
use crate::telemetry::Tally;
use crate::wait::Wait;

/// Names the reply's report.
const ID_HEADER: &str = "x-toolrail-request-id";

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// This much of a body is held, with its headers, in Envoy's buffer.
    Holding(Side, usize),
    /// The request has gone upstream.
    Forwarded,
    Streaming,
    /// The report is written, and the rest of the response goes on as it is.
    Passing,
    /// The report is written, and no further byte goes on.
    Discarding,
}

/// A streamed response's bytes, on their way into the engine and out of it.
#[derive(Default)]
struct Feed {
    /// What came during a wait. Envoy's own buffer is left empty.
    unread: Vec<u8>,
    emitted: Vec<u8>,
    /// The upstream has sent its last byte.
    is_complete: bool,
}

pub struct Filter {
    setup: Rc<Setup>,
    id: String,
    exchange: Exchange,
    state: State,
    /// The calls to services that the check is paused for.
    pub wait: Option<Wait>,
    /// The request's MCP calls, while they wait and their client can cancel them.
    held_calls: Option<HeldCalls>,
    feed: Feed,
    tally: Tally,
}

impl Filter {
    /// Takes a request's headers. A route that passes needs no filter.
    pub fn open(setup: &Rc<Setup>, is_last: bool) -> Option<(Self, Flow)> {
        let headers = Side::Request.headers();
        let find = |name: &str| envoy::find(&headers, name).unwrap_or_default();
        let caller = setup.identity.of(&headers);
        let id = find("x-request-id").to_owned();
        let mut exchange = setup.guard.begin(Context {
            request_id: id.clone(),
            principal: caller.principal,
            claims: caller.claims,
            session: caller.session,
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
        let (setup, feed, tally) = (Rc::clone(setup), Feed::default(), Tally::default());
        let mut filter =
            Self { setup, id, exchange, state: State::Forwarded, wait: None, held_calls: None, feed, tally };
        let flow = filter.follow(Side::Request, plan, is_last);
        Some((filter, flow))
    }

    pub fn on_response_headers(&mut self, is_last: bool) -> Flow {
        Side::Response.edit_headers(&[HeaderEdit::Set(ID_HEADER.to_owned(), self.id.clone())]);
        if self.state != State::Forwarded {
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
        match self.state {
            State::Holding(held, _) if held == side && self.wait.is_none() => {
                self.collect(side, size, is_last)
            }
            State::Streaming if side == Side::Response => {
                self.feed.unread.extend(side.body(size));
                self.feed.is_complete = is_last;
                let emitted = self.stream();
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
        match self.state {
            State::Holding(held, size) if held == side && self.wait.is_none() => {
                self.collect(side, size, true)
            }
            State::Streaming if side == Side::Response => {
                self.feed.is_complete = true;
                if self.wait.is_some() {
                    return Flow::Pause;
                }
                if self.stream().is_some_and(|emitted| emitted.is_empty()) {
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

    /// Whether only the clock can wake it: for a delayed call to a service, or to look for a cancellation.
    pub fn needs_ticks(&self) -> bool {
        self.held_calls.is_some() || self.wait.as_ref().is_some_and(Wait::has_delayed)
    }

    /// Goes on from a pause, if the wait is over. Envoy's current stream must be this one.
    pub fn wake(&mut self) {
        if let State::Holding(side, size) = self.state {
            if self.resume().is_some_and(|verdict| self.act(side, size, verdict) == Flow::Continue) {
                side.resume();
            }
        } else if self.wait.is_some()
            && let Some(emitted) = self.stream()
        {
            Side::Response.replace_body(0, &emitted);
            Side::Response.resume();
        }
    }

    /// Writes the report of an exchange that was cut short.
    pub fn on_close(&mut self) {
        match self.state {
            State::Passing | State::Discarding => return,
            // The engine has seen nothing of this body, so it can't know that it was cut short.
            State::Holding(..) if self.wait.is_none() => {
                self.run(|exchange| exchange.abort(400, "it ended before the check did", false));
            }
            _ => self.tally.add(&mut self.exchange.close()),
        }
        self.finish(State::Discarding);
    }

    fn follow(&mut self, side: Side, plan: Plan, is_last: bool) -> Flow {
        side.edit_headers(&plan.headers);
        match plan.body {
            Handling::Pass => self.finish(State::Passing),
            Handling::Stream => self.state = State::Streaming,
            Handling::Collect => return self.collect(side, 0, is_last),
            Handling::Done(mut verdict) => {
                self.tally.add(&mut verdict);
                return self.act(side, 0, verdict);
            }
        }
        Flow::Continue
    }

    fn collect(&mut self, side: Side, size: usize, is_last: bool) -> Flow {
        self.state = State::Holding(side, size);
        if !is_last && size <= MAX_BODY_BYTES {
            return Flow::Pause;
        }
        let body = side.body(size.min(MAX_BODY_BYTES + 1));
        let verdict = self.run(|exchange| match side {
            Side::Request => exchange.pre_call(body),
            Side::Response => exchange.post_call(body),
        });
        if side == Side::Request {
            let calls = self.exchange.mcp_calls();
            held_calls::cancel(&calls);
            if verdict.is_none() && !calls.keys.is_empty() {
                self.held_calls = Some(HeldCalls::add(calls.keys));
            }
        }
        verdict.map_or(Flow::Pause, |verdict| self.act(side, size, verdict))
    }

    fn act(&mut self, side: Side, size: usize, verdict: Verdict) -> Flow {
        self.held_calls = None;
        match verdict.action {
            Action::Forward => {}
            Action::Replace(body) => side.replace_body(size, body.as_bytes()),
            Action::Respond(mut reply) => {
                reply.headers.push((ID_HEADER.to_owned(), self.id.clone()));
                self.finish(State::Discarding);
                envoy::respond(&reply);
                return Flow::Pause;
            }
        }
        side.edit_headers(&verdict.headers);
        match side {
            Side::Request => self.state = State::Forwarded,
            Side::Response => self.finish(State::Passing),
        }
        Flow::Continue
    }

    /// Runs a stream as far as it can go. Returns what to send on, or `None` while it waits.
    fn stream(&mut self) -> Option<Vec<u8>> {
        if self.feed.unread.len() > MAX_BODY_BYTES && self.wait.take().is_some() {
            // The chunk below then ends the stream, unless monitor mode passes it on.
            self.run(|exchange| exchange.abort(400, "over 32 MiB came while a check was waiting", true));
        }
        let (mut verdict, is_last) = (self.resume(), self.feed.is_complete);
        if verdict.is_none() && self.wait.is_none() {
            let chunk = mem::take(&mut self.feed.unread);
            verdict = self.run(|exchange| exchange.post_call_chunk(chunk, is_last));
        }
        if verdict.is_some() {
            self.finish(State::Discarding);
        }
        self.wait.is_none().then(|| mem::take(&mut self.feed.emitted))
    }

    /// Gives the engine its answers, if it waits and they have all come.
    fn resume(&mut self) -> Option<Verdict> {
        if self.held_calls.as_ref().is_some_and(HeldCalls::is_cancelled) {
            self.wait = None;
            return self.run(|exchange| exchange.abort(400, "the client cancelled the call", false));
        }
        let answers = self.wait.take_if(|wait| wait.is_over())?.into_answers();
        self.run(|exchange| exchange.resume(answers))
    }

    /// Calls the engine, and starts the calls that it asks for. Returns its verdict, once it has one.
    fn run(&mut self, call: impl FnOnce(&mut Exchange) -> Step) -> Option<Verdict> {
        let start = envoy::now();
        let Step { emit, next } = call(&mut self.exchange);
        self.tally.busy += envoy::now().saturating_sub(start);
        self.feed.emitted.extend(emit);
        match next {
            Next::More => None,
            Next::Wait(needs) => {
                self.wait = Some(Wait::start(needs, &self.setup.services));
                // A call to a cluster that doesn't exist has failed already.
                self.resume()
            }
            Next::Done(mut verdict) => {
                self.tally.add(&mut verdict);
                Some(verdict)
            }
        }
    }

    fn finish(&mut self, state: State) {
        self.setup.telemetry.record(&self.tally);
        (self.state, self.wait, self.held_calls) = (state, None, None);
    }
}
