//! One request and its response, on their way through the guest.

use std::future::pending;
use std::pin::pin;
use std::sync::Arc;
use std::time::Instant;

use axum::body::Body;
use axum::http::{HeaderMap, HeaderName, StatusCode};
use axum::response::{IntoResponse, Response};
use futures_util::FutureExt;
use toolrail::{Action, Answer, Context, Dialect, Exchange, Handling, Next, Step, Verdict};

use super::audit::Entry;
use super::body::Collected;
use super::proxy::respond;
use super::recording::Recorded;
use super::reload::Loaded;
use super::{Proxy, headers};

/// A check of more than this would hold up the other requests on its thread.
const QUICK_BYTES: usize = 32 << 10;

pub(super) struct Check {
    pub exchange: Exchange,
    pub loaded: Arc<Loaded>,
    pub entry: Entry,
    /// `None` on a route that is not checked.
    pub dialect: Option<Dialect>,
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
    pub fn new(proxy: &Proxy, loaded: Arc<Loaded>, headers: &HeaderMap, mut entry: Entry) -> Self {
        let named = |name: &Option<HeaderName>| headers.get(name.as_ref()?).map(headers::text);
        let context = Context {
            principal: named(&proxy.principal_header),
            session: named(&proxy.session_header),
            services: loaded.services.names(),
            ..Context::routed(&entry.id)
        };
        if entry.is_recorded() {
            // A recording has no headers, so an MCP session replays as a named one.
            let session =
                context.session.clone().or_else(|| headers.get("mcp-session-id").map(headers::text));
            entry.recorded =
                Some(Recorded::new(Context { session, ..context.clone() }, loaded.guard.max_body_bytes()));
        }
        Self {
            exchange: loaded.guard.begin(context),
            loaded,
            entry,
            dialect: None,
            bytes: 0,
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

    /// Checks a request. Gives the body to pass on and whether it runs a tool, or the reply to send in its place.
    pub async fn request(
        &mut self,
        proxy: &Proxy,
        handling: Handling,
        headers: &mut HeaderMap,
        body: Body,
    ) -> Result<(Body, bool), Response> {
        let limit = self.loaded.guard.max_body_bytes();
        let (runs_a_tool, verdict, body) = match handling {
            Handling::Pass => return Ok((body, false)),
            Handling::Done(verdict) => (false, verdict, Collected::unread(body)),
            Handling::Collect | Handling::Stream => {
                let Some(body) = Collected::read(body, limit).await else {
                    return Err(self.cut_off(StatusCode::BAD_REQUEST, "the request was cut off"));
                };
                if let Some(recorded) = &mut self.entry.recorded {
                    recorded.add_request(self.dialect, &body.bytes);
                }
                let step = self.call(body.bytes.len(), |exchange| exchange.pre_call(&body.bytes));
                if self.dialect == Some(Dialect::Mcp) {
                    let calls = self.exchange.mcp_calls();
                    let cancelled = proxy.cancellations.watch(&calls);
                    (calls.runs_a_tool, self.finish(step, cancelled).await, body)
                } else {
                    (false, self.finish(step, pending()).await, body)
                }
            }
        };
        Ok((self.act(verdict, headers, body, 4 * limit).await?, runs_a_tool))
    }

    /// Checks a response that is not streamed.
    pub async fn response(
        &mut self,
        handling: Handling,
        headers: &mut HeaderMap,
        body: Body,
    ) -> Result<Body, Response> {
        let limit = self.loaded.guard.max_body_bytes();
        let (verdict, body) = match handling {
            Handling::Pass => return Ok(body),
            Handling::Done(verdict) => (verdict, Collected::unread(body)),
            Handling::Collect | Handling::Stream => {
                let Some(body) = Collected::read(body, limit).await else {
                    return Err(self.cut_off(StatusCode::BAD_GATEWAY, "the response was cut off"));
                };
                if let Some(recorded) = &mut self.entry.recorded {
                    recorded.add_response(&body.bytes);
                }
                let step = self.call(body.bytes.len(), |exchange| exchange.post_call(&body.bytes));
                (self.finish(step, pending()).await, body)
            }
        };
        self.act(verdict, headers, body, 0).await
    }

    async fn finish(&mut self, mut step: Step, cancelled: impl Future<Output = ()>) -> Verdict {
        let mut cancelled = pin!(cancelled.fuse());
        while let Next::Wait(needs) = &step.next {
            step = tokio::select! {
                biased;
                () = &mut cancelled => self.call(0, |exchange| exchange.abort(400, "the client cancelled the call", false)),
                answers = self.loaded.services.answer(needs) => self.resume(&answers),
            };
        }
        self.exchange.finish(step, |_| Vec::new())
    }

    /// `patience` is how many more bytes of a refused body to read.
    async fn act(
        &mut self,
        verdict: Verdict,
        headers: &mut HeaderMap,
        body: Collected,
        patience: usize,
    ) -> Result<Body, Response> {
        self.entry.report = Some(verdict.report);
        match verdict.action {
            Action::Forward => Ok(body.into_body()),
            Action::Replace(edited) => {
                headers::edit(headers, &verdict.headers);
                Ok(edited.into())
            }
            Action::Respond(reply) => {
                body.discard(patience).await;
                Err(respond(reply))
            }
        }
    }

    /// There is no body to pass on, even in monitor mode.
    fn cut_off(&mut self, status: StatusCode, cause: &str) -> Response {
        let step = self.call(0, |exchange| exchange.abort(status.as_u16(), cause, false));
        match self.exchange.finish(step, |_| Vec::new()).action {
            Action::Respond(reply) => respond(reply),
            _ => status.into_response(),
        }
    }
}
