//! An inspected request and its response, on their way through the guest.

use std::fmt::Display;
use std::future::Pending;
use std::pin::pin;
use std::sync::Arc;
use std::time::Instant;

use axum::body::{Body, Bytes};
use axum::extract::Request;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use futures_util::future::OptionFuture;
use futures_util::{FutureExt, Stream, StreamExt};
use toolrail::{Action, Context, Dialect, Exchange, Next, Step};
use toolrail_engine::McpTraffic;
use toolrail_wire::{MAX_BODY_BYTES, is_foreign_failure};

use super::audit::{CLIENT_LEFT, Entry};
use super::proxy::{AUDIT_FAILED, audited, fail, relay, respond, send};
use super::reload::Loaded;
use super::{Proxy, headers, stream};

/// A check of more than this would hold up the other requests on its thread.
const QUICK_BYTES: usize = 32 << 10;

/// A body that can't be handed to the guest.
struct Unreadable {
    status: u16,
    cause: String,
    /// The whole body, if there is one for monitor mode to pass on.
    bytes: Option<Vec<u8>>,
}

async fn read_text<E: Display>(
    noun: &str,
    headers: &HeaderMap,
    mut body: impl Stream<Item = Result<Bytes, E>> + Unpin,
) -> Result<String, Unreadable> {
    let unreadable =
        |status, cause: &str, bytes| Unreadable { status, cause: format!("the {noun} {cause}"), bytes };
    let mut bytes = Vec::new();
    let mut length = 0;
    // Reading on for a while lets a client finish sending, so that it gets to see the refusal.
    while let Some(chunk) = body.next().await.filter(|_| length <= 4 * MAX_BODY_BYTES) {
        let chunk =
            chunk.map_err(|_| unreadable(if noun == "request" { 400 } else { 502 }, "was cut off", None))?;
        length += chunk.len();
        bytes.extend_from_slice(if length <= MAX_BODY_BYTES { &chunk } else { &[] });
    }
    if length > MAX_BODY_BYTES {
        return Err(unreadable(413, "is over the limit of 32 MiB", None));
    }
    if headers::is_compressed(headers) {
        return Err(unreadable(415, "is compressed", Some(bytes)));
    }
    String::from_utf8(bytes).map_err(|error| unreadable(400, "is not valid UTF-8", Some(error.into_bytes())))
}

/// An inspected request.
pub(super) struct Check {
    pub exchange: Exchange,
    pub loaded: Arc<Loaded>,
    pub entry: Entry,
    pub dialect: Dialect,
    /// The most that one call into the guest may have to read.
    bytes: usize,
    is_waiting: bool,
    is_edited: bool,
}

/// The audit line of a client that left must show the call that was waiting.
impl Drop for Check {
    fn drop(&mut self) {
        if self.is_waiting {
            self.call(0, |exchange| {
                exchange.abort(CLIENT_LEFT, "the client left while a call was held", false)
            });
        }
    }
}

impl Check {
    pub fn new(
        proxy: &Proxy,
        loaded: Arc<Loaded>,
        dialect: Dialect,
        headers: &HeaderMap,
        entry: Entry,
    ) -> Self {
        let principal =
            proxy.principal_header.as_ref().and_then(|name| headers::text(headers, name.as_str()));
        let exchange = loaded.guard.begin(Context {
            principal,
            services: loaded.services.names(),
            ..Context::new(dialect, &entry.id)
        });
        Self { exchange, loaded, entry, dialect, bytes: 0, is_waiting: false, is_edited: false }
    }

    /// Calls the guest with `bytes` of new text.
    pub fn call(&mut self, bytes: usize, call: impl FnOnce(&mut Exchange) -> Step) -> Step {
        let start = Instant::now();
        self.bytes = self.bytes.max(bytes);
        let step = if bytes > QUICK_BYTES {
            tokio::task::block_in_place(|| call(&mut self.exchange))
        } else {
            call(&mut self.exchange)
        };
        self.entry.check_time += start.elapsed();
        self.is_waiting = matches!(step.next, Next::Wait(_));
        if let Next::Done(verdict) = &step.next {
            self.entry.report = Some(verdict.report.clone());
        }
        step
    }

    pub fn reopened(&self) -> Exchange {
        self.loaded.guard.begin(Context::new(self.dialect, &self.entry.id))
    }

    pub fn resume(&mut self, answers: &[toolrail::Answer]) -> Step {
        self.call(self.bytes, |exchange| exchange.resume(answers))
    }

    /// The text to pass on, or the reply to send in its place.
    async fn check(
        &mut self,
        text: Result<String, Unreadable>,
        hook: fn(&mut Exchange, &str) -> Step,
        cancelled: Option<impl Future<Output = ()>>,
    ) -> Result<Vec<u8>, Response> {
        let mut cancelled = pin!(OptionFuture::from(cancelled).fuse());
        let mut step = match &text {
            Ok(text) => self.call(text.len(), |exchange| hook(exchange, text)),
            Err(Unreadable { status, cause, .. }) => {
                self.call(0, |exchange| exchange.abort(*status, cause, false))
            }
        };
        while let Next::Wait(needs) = &step.next {
            step = tokio::select! {
                biased;
                Some(()) = &mut cancelled => {
                    self.call(0, |exchange| exchange.abort(400, "the client cancelled the call", false))
                }
                answers = self.loaded.services.answer(needs) => self.resume(&answers),
            };
        }
        let original = text.map_or_else(|unreadable| unreadable.bytes, |text| Some(text.into_bytes()));
        match self.exchange.finish(step, |_| Vec::new()).action {
            Action::Forward => Ok(original.unwrap_or_default()),
            Action::Replace(edited) => {
                self.is_edited = true;
                Ok(edited.into_bytes())
            }
            // Monitor mode reports a failure, and changes nothing.
            Action::Respond(reply) => {
                original.filter(|_| self.loaded.is_monitor()).ok_or_else(|| respond(reply))
            }
        }
    }

    pub async fn run(mut self, proxy: &Proxy, request: Request) -> Response {
        let (head, body) = request.into_parts();
        let text = read_text("request", &head.headers, body.into_data_stream()).await;
        text.iter().for_each(|text| self.entry.keep_request(self.dialect, text));
        let rpc = text.as_ref().ok().filter(|_| self.dialect == Dialect::Mcp);
        let rpc = rpc.map(|text| McpTraffic::of(text, |name| headers::text(&head.headers, name)));
        let cancelled = rpc.as_ref().map(|rpc| proxy.cancellations.watch(rpc));
        let body = match self.check(text, Exchange::pre_call, cancelled).await {
            Ok(body) => body,
            Err(refusal) => return audited(&mut self.entry, refusal),
        };
        // In MCP it is the request that runs the tool, so the log must have it before it goes.
        if rpc.is_some_and(|rpc| rpc.runs_a_tool) && !self.entry.write_ahead() {
            return fail(&mut self.entry, StatusCode::SERVICE_UNAVAILABLE, AUDIT_FAILED.to_owned());
        }
        let mut sent = headers::forwarded(&head.headers, true);
        if self.is_edited {
            headers::remove_argument_copies(&mut sent);
        }
        let upstream = match send(proxy, &head, sent, (!body.is_empty()).then(|| body.into())).await {
            Ok(upstream) => upstream,
            Err(cause) => return fail(&mut self.entry, StatusCode::BAD_GATEWAY, cause),
        };
        let (status, passed) = (upstream.status(), headers::forwarded(upstream.headers(), true));
        let text = match status {
            _ if status.is_redirection() && !self.loaded.is_monitor() => Err(Unreadable {
                status: 400,
                cause: "the upstream redirected, which would lead the client around the guard".to_owned(),
                bytes: None,
            }),
            _ if !status.is_success() && headers::is_read_failure(&passed, self.dialect) => {
                match read_text("response", &passed, upstream.bytes_stream()).await {
                    Ok(text) if is_foreign_failure(&text) => {
                        return audited(&mut self.entry, (status, passed, text).into_response());
                    }
                    text => text,
                }
            }
            _ if !status.is_success() => return audited(&mut self.entry, relay(upstream)),
            _ if headers::is_event_stream(&passed) && !headers::is_compressed(&passed) => {
                return (status, passed, stream::body(self, upstream)).into_response();
            }
            _ => read_text("response", &passed, upstream.bytes_stream()).await,
        };
        text.iter().for_each(|text| self.entry.keep_response(text));
        let response = self
            .check(text, Exchange::post_call, None::<Pending<()>>)
            .await
            .map(|body| (status, passed, Body::from(body)))
            .into_response();
        audited(&mut self.entry, response)
    }
}
