//! One request and its response, on their way through the guest.

use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::Body;
use axum::http::header::CONTENT_ENCODING;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use futures_util::future::{FutureExt, OptionFuture};
use tokio::sync::OwnedSemaphorePermit;
use toolrail::{Action, Answer, Context, Dialect, Exchange, Handling, Need, Next, Step, Verdict};
use toolrail_wire::Coding;

use super::audit::Entry;
use super::body::{Held, ReadError};
use super::forward::SILENT_UPSTREAM;
use super::identity::Caller;
use super::lanes::{self, Turn};
use super::memory::Side;
use super::recording::Recorded;
use super::reload::Loaded;
use super::reply::{fail, respond};
use super::{Proxy, headers};

/// With more open requests than this, their memory matters more than the time to fetch their scans again.
const CROWD: usize = 128;
/// When the proxy stops, an approval that is just being collected gets this long, or it would be used up for nothing.
const LAST_ANSWER: Duration = Duration::from_secs(1);
const APPROVER: &str = "approver";
const CANCELLED: &str = "the client cancelled the call";
const STOPPING: &str = "the proxy is stopping. The call still waits for approval, so send it again";

/// Why the proxy ends a wait: a status and a cause.
pub(super) type Interruption = (u16, String);

/// A few kilobytes may unpack to the largest body, and only unpacking them tells.
fn unpacked_size(encoding: &str, body: &[u8]) -> Option<usize> {
    if encoding.eq_ignore_ascii_case("identity") {
        return Some(body.len());
    }
    Some(Coding::named(encoding)?.unpack(body).ok()?.len())
}

fn is_for_a_person(needs: &[Need]) -> bool {
    needs.iter().any(|need| need.service == APPROVER)
}

pub(super) struct Check {
    pub exchange: Exchange,
    pub loaded: Arc<Loaded>,
    pub entry: Entry,
    /// `None` on a route that is not checked.
    pub dialect: Option<Dialect>,
    /// In MCP it is the request that runs a tool.
    pub runs_a_tool: bool,
    pub proxy: Arc<Proxy>,
    /// How much text the guest has been given. Any call may have to read all of it.
    bytes: usize,
    /// The request's `Content-Encoding`.
    encoding: Option<String>,
    /// Whose body is being checked.
    side: Side,
    /// Its place among the held calls, while it waits for a person.
    held: Option<OwnedSemaphorePermit>,
    is_finished: bool,
}

/// The audit line of a client that left must show what was found, and the call that was waiting.
impl Drop for Check {
    fn drop(&mut self) {
        if !self.is_finished {
            self.entry.report = Some(lanes::run_now(self.bytes, || self.exchange.close()).report);
        }
    }
}

impl Check {
    pub fn new(
        proxy: &Arc<Proxy>,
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
        Self {
            exchange: loaded.guard.begin(context),
            loaded,
            entry,
            dialect: None,
            runs_a_tool: false,
            proxy: Arc::clone(proxy),
            bytes: 0,
            encoding: headers.get(CONTENT_ENCODING).map(headers::text),
            side: Side::Request,
            held: None,
            is_finished: true,
        }
    }

    /// Calls the guest with `bytes` of new text.
    async fn call(&mut self, bytes: usize, call: impl FnOnce(&mut Exchange) -> Step) -> Step {
        let proxy = Arc::clone(&self.proxy);
        self.bytes = self.bytes.saturating_add(bytes);
        let turn = proxy.lanes.for_check(self.bytes, proxy.audit.open_requests()).await;
        self.call_in(turn, call)
    }

    /// The same, in a stream that is flowing.
    pub async fn call_in_stream<Emit>(
        &mut self,
        bytes: usize,
        call: impl FnOnce(&mut Exchange) -> Step<Emit>,
    ) -> Step<Emit> {
        let proxy = Arc::clone(&self.proxy);
        (self.bytes, self.side) = (self.bytes.saturating_add(bytes), Side::Response);
        let turn = proxy.lanes.for_chunk(self.bytes).await;
        self.call_in(turn, call)
    }

    fn call_in<Emit>(
        &mut self,
        turn: Turn<'_>,
        call: impl FnOnce(&mut Exchange) -> Step<Emit>,
    ) -> Step<Emit> {
        let step = turn.run(|| {
            let start = Instant::now();
            let step = call(&mut self.exchange);
            self.entry.check_time += start.elapsed();
            if self.should_trim_before(&step.next) {
                self.exchange.trim();
            }
            step
        });
        self.note(&step.next);
        step
    }

    fn note(&mut self, next: &Next) {
        self.is_finished = matches!(next, Next::Done(_));
        if let Next::Done(verdict) = next {
            (self.entry.report, self.held) = (Some(verdict.report.clone()), None);
        }
    }

    /// Before a long wait, giving memory back is worth its time, and the loss of the recent scans.
    fn should_trim_before(&self, next: &Next) -> bool {
        let waits = match next {
            Next::Wait(needs) if is_for_a_person(needs) => return true,
            Next::Wait(_) => true,
            Next::Done(_) => self.side == Side::Request,
            Next::More => false,
        };
        waits && (self.proxy.audit.open_requests() > CROWD || self.proxy.memory.is_tight())
    }

    /// Makes the calls that the guest needs. A stream goes on using this check meanwhile, so the future doesn't.
    pub fn answer(
        &mut self,
        needs: Vec<Need>,
    ) -> impl Future<Output = Result<Vec<Answer>, Interruption>> + use<> {
        let (proxy, loaded) = (Arc::clone(&self.proxy), Arc::clone(&self.loaded));
        let is_for_a_person = is_for_a_person(&needs);
        let mut place = Ok(());
        if is_for_a_person && self.held.is_none() {
            place = proxy.held_calls.add().map(|held| self.held = Some(held));
        }
        async move {
            if let Err(cause) = place {
                proxy.audit.metrics.count_overload("held_calls");
                return Err((429, cause));
            }
            // A person takes longer than the grace period, and their decision outlasts this process.
            let stopped = proxy.server.stopping().then(|()| tokio::time::sleep(LAST_ANSWER));
            tokio::select! {
                biased;
                answers = loaded.services.answer(&needs) => Ok(answers),
                () = stopped, if is_for_a_person => Err((503, STOPPING.to_owned())),
            }
        }
    }

    pub async fn resume(&mut self, answered: Result<Vec<Answer>, Interruption>, mid_stream: bool) -> Step {
        match answered {
            Ok(answers) => {
                let bytes = answers.iter().map(|answer| answer.body.len()).sum();
                self.call(bytes, |exchange| exchange.resume(&answers)).await
            }
            Err((status, cause)) => {
                let step = self.abort(status, &cause, mid_stream);
                self.entry.error = Some(cause).filter(|cause| cause != CANCELLED);
                step
            }
        }
    }

    pub fn abort(&mut self, status: u16, cause: &str, mid_stream: bool) -> Step {
        let step = lanes::run_now(self.bytes, || self.exchange.abort(status, cause, mid_stream));
        self.note(&step.next);
        step
    }

    /// Checks a body that is not streamed. Gives the body to pass on, or the reply to send in its place.
    pub async fn body(
        &mut self,
        side: Side,
        plan: Handling,
        headers: &mut HeaderMap,
        body: Body,
    ) -> Result<reqwest::Body, Response> {
        let mut body = Held::new(headers, body);
        let verdict = match plan {
            Handling::Pass => return Ok(body.release()),
            Handling::Done(verdict) => {
                self.entry.report = Some(verdict.report.clone());
                Ok(verdict)
            }
            Handling::Collect | Handling::Stream => self.verdict(side, &mut body).await,
        };
        let refusal = match verdict {
            Ok(verdict) => {
                headers::edit(headers, &verdict.headers);
                match verdict.action {
                    Action::Forward => return Ok(body.release()),
                    Action::Replace(edited) => return Ok(edited.into()),
                    Action::Respond(reply) => respond(reply),
                }
            }
            Err(error) => self.unread(side, error),
        };
        if side == Side::Request {
            body.drain();
        }
        Err(refusal)
    }

    async fn verdict(&mut self, side: Side, body: &mut Held) -> Result<Verdict, ReadError> {
        let (proxy, limit) = (Arc::clone(&self.proxy), self.loaded.guard.max_body_bytes());
        body.read(limit, |bytes| proxy.memory.check_room(side, bytes)).await?;
        let body = &body.bytes;
        let bytes = match self.encoding.as_deref().filter(|_| side == Side::Request) {
            Some(encoding) => {
                proxy.lanes.for_unpacking().await.run(|| unpacked_size(encoding, body)).unwrap_or(limit)
            }
            None => body.len(),
        };
        let reservation = proxy.memory.reserve(side, bytes).await.map_err(ReadError::NoRoom)?;
        self.record(side, body);
        self.side = side;
        let check = |exchange: &mut Exchange| match side {
            Side::Request => exchange.pre_call(body),
            Side::Response => exchange.post_call(body),
        };
        let mut step = self.call(bytes, check).await;
        drop(reservation);
        let is_mcp_request = side == Side::Request && self.dialect == Some(Dialect::Mcp);
        let calls = is_mcp_request.then(|| lanes::run_now(self.bytes, || self.exchange.mcp_calls()));
        self.runs_a_tool = calls.as_ref().is_some_and(|calls| calls.runs_a_tool);
        let mut cancelled =
            pin!(OptionFuture::from(calls.map(|calls| proxy.cancellations.watch(&calls))).fuse());
        while let Next::Wait(needs) = step.next {
            let answered = tokio::select! {
                biased;
                Some(()) = &mut cancelled => Err((400, CANCELLED.to_owned())),
                answered = self.answer(needs) => answered,
            };
            step = self.resume(answered, false).await;
        }
        Ok(self.exchange.finish(step, |_| Vec::new()))
    }

    pub fn record(&mut self, side: Side, bytes: &[u8]) {
        match (&mut self.entry.recorded, side) {
            (Some(recorded), Side::Request) => recorded.add_request(self.dialect, bytes),
            (Some(recorded), Side::Response) => recorded.add_response(bytes),
            (None, _) => {}
        }
    }

    /// There is no body to pass on, even in monitor mode.
    fn unread(&mut self, side: Side, error: ReadError) -> Response {
        let (status, cause) = match (error, side) {
            (ReadError::NoRoom(cause), _) => {
                self.proxy.audit.metrics.count_overload("memory");
                return fail(&mut self.entry, StatusCode::SERVICE_UNAVAILABLE, cause);
            }
            (ReadError::CutOff, Side::Request) => (StatusCode::BAD_REQUEST, "the request was cut off"),
            (ReadError::CutOff, Side::Response) => (StatusCode::BAD_GATEWAY, "the response was cut off"),
            (ReadError::Silent, Side::Request) => {
                (StatusCode::REQUEST_TIMEOUT, "the client was silent for too long (--client-timeout)")
            }
            (ReadError::Silent, Side::Response) => (StatusCode::GATEWAY_TIMEOUT, SILENT_UPSTREAM),
        };
        match self.abort(status.as_u16(), cause, false).next {
            Next::Done(Verdict { action: Action::Respond(reply), .. }) => respond(reply),
            _ => status.into_response(),
        }
    }
}
