//! One request and its response, on their way through the guest.

use std::pin::pin;
use std::sync::Arc;
use std::time::Instant;

use axum::body::Body;
use axum::http::header::CONTENT_ENCODING;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use futures_util::future::{FutureExt, OptionFuture};
use toolrail::{Action, Answer, Context, Dialect, Exchange, Handling, Next, Step, Verdict};

use super::audit::Entry;
use super::body::Held;
use super::cancel::Cancellations;
use super::forward::respond;
use super::identity::Caller;
use super::recording::Recorded;
use super::reload::Loaded;
use super::{Proxy, headers};

/// A check of more than this would hold up the other requests on its thread.
const QUICK_BYTES: usize = 32 << 10;
const CANCELLED: &str = "the client cancelled the call";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    Request,
    Response,
}

pub(super) struct Check {
    pub exchange: Exchange,
    pub loaded: Arc<Loaded>,
    pub entry: Entry,
    /// `None` on a route that is not checked.
    pub dialect: Option<Dialect>,
    /// In MCP it is the request that runs a tool.
    pub runs_a_tool: bool,
    cancellations: Arc<Cancellations>,
    /// The most that one call into the guest may have to read.
    bytes: usize,
    is_finished: bool,
}

/// The audit line of a client that left must show what was found, and the call that was waiting.
impl Drop for Check {
    fn drop(&mut self) {
        if !self.is_finished {
            self.entry.report = Some(self.exchange.close().report);
        }
    }
}

impl Check {
    pub fn new(
        proxy: &Proxy,
        loaded: Arc<Loaded>,
        caller: Caller,
        headers: &HeaderMap,
        mut entry: Entry,
    ) -> Self {
        let Caller { principal, claims, session } = caller;
        let context = Context {
            dialect: proxy.dialect,
            principal,
            claims,
            session,
            services: loaded.services.names(),
            ..Context::routed(&entry.id)
        };
        if proxy.audit.is_recording() {
            entry.recorded = Some(Recorded::new(&context, headers, loaded.guard.max_body_bytes()));
        }
        let (exchange, cancellations) = (loaded.guard.begin(context), Arc::clone(&proxy.cancellations));
        Self {
            exchange,
            loaded,
            entry,
            dialect: None,
            runs_a_tool: false,
            cancellations,
            // A small body may unpack to the largest.
            bytes: if headers.contains_key(CONTENT_ENCODING) { usize::MAX } else { 0 },
            is_finished: true,
        }
    }

    /// Calls the guest with `bytes` of new text.
    pub fn call<Emit>(&mut self, bytes: usize, call: impl FnOnce(&mut Exchange) -> Step<Emit>) -> Step<Emit> {
        let start = Instant::now();
        self.bytes = self.bytes.max(bytes);
        let step = if bytes > QUICK_BYTES {
            tokio::task::block_in_place(|| call(&mut self.exchange))
        } else {
            call(&mut self.exchange)
        };
        self.entry.check_time += start.elapsed();
        self.is_finished = matches!(step.next, Next::Done(_));
        if let Next::Done(verdict) = &step.next {
            self.entry.report = Some(verdict.report.clone());
        }
        step
    }

    pub fn resume(&mut self, answers: &[Answer]) -> Step {
        let bytes = answers.iter().map(|answer| answer.body.len()).fold(self.bytes, usize::max);
        self.call(bytes, |exchange| exchange.resume(answers))
    }

    /// Checks a body that is not streamed. Gives the body to pass on, or the reply to send in its place.
    pub async fn body(
        &mut self,
        side: Side,
        plan: Handling,
        headers: &mut HeaderMap,
        body: Body,
    ) -> Result<reqwest::Body, Response> {
        let (mut body, limit) = (Held::new(body), self.loaded.guard.max_body_bytes());
        let verdict = match plan {
            Handling::Pass => return Ok(body.release()),
            Handling::Done(verdict) => verdict,
            Handling::Collect | Handling::Stream => match body.read(limit).await {
                Ok(()) => self.verdict(side, &body.bytes).await,
                Err(_) => return Err(self.cut_off(side)),
            },
        };
        self.entry.report = Some(verdict.report);
        headers::edit(headers, &verdict.headers);
        match verdict.action {
            Action::Forward => Ok(body.release()),
            Action::Replace(edited) => Ok(edited.into()),
            Action::Respond(reply) => {
                if side == Side::Request {
                    body.discard(limit).await;
                }
                Err(respond(reply))
            }
        }
    }

    async fn verdict(&mut self, side: Side, body: &[u8]) -> Verdict {
        self.record(side, body);
        let bytes = if side == Side::Request { body.len().max(self.bytes) } else { body.len() };
        let mut step = self.call(bytes, |exchange| match side {
            Side::Request => exchange.pre_call(body),
            Side::Response => exchange.post_call(body),
        });
        let calls =
            (side == Side::Request && self.dialect == Some(Dialect::Mcp)).then(|| self.exchange.mcp_calls());
        self.runs_a_tool = calls.as_ref().is_some_and(|calls| calls.runs_a_tool);
        let mut cancelled =
            pin!(OptionFuture::from(calls.map(|calls| self.cancellations.watch(&calls))).fuse());
        while let Next::Wait(needs) = &step.next {
            step = tokio::select! {
                biased;
                Some(()) = &mut cancelled => self.call(0, |exchange| exchange.abort(400, CANCELLED, false)),
                answers = self.loaded.services.answer(needs) => self.resume(&answers),
            };
        }
        self.exchange.finish(step, |_| Vec::new())
    }

    pub fn record(&mut self, side: Side, bytes: &[u8]) {
        match (&mut self.entry.recorded, side) {
            (Some(recorded), Side::Request) => recorded.add_request(self.dialect, bytes),
            (Some(recorded), Side::Response) => recorded.add_response(bytes),
            (None, _) => {}
        }
    }

    /// There is no body to pass on, even in monitor mode.
    fn cut_off(&mut self, side: Side) -> Response {
        let (status, cause) = match side {
            Side::Request => (StatusCode::BAD_REQUEST, "the request was cut off"),
            Side::Response => (StatusCode::BAD_GATEWAY, "the response was cut off"),
        };
        match self.call(0, |exchange| exchange.abort(status.as_u16(), cause, false)).next {
            Next::Done(Verdict { action: Action::Respond(reply), .. }) => respond(reply),
            _ => status.into_response(),
        }
    }
}
