//! One request through the proxy.

use std::fmt::Display;
use std::sync::Arc;
use std::time::Instant;

use axum::Json;
use axum::body::{Body, Bytes};
use axum::extract::{Request, State};
use axum::http::header::UPGRADE;
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use futures_util::{Stream, StreamExt};
use serde_json::json;
use toolrail::{Action, Context, Dialect, Exchange, Next, Reply, Route, Step};
use toolrail_wire::MAX_BODY_BYTES;

use super::audit::Entry;
use super::reload::Loaded;
use super::{Proxy, headers, stream, tunnel};

/// A check of more than this would hold up the other requests on its thread.
const QUICK_BYTES: usize = 32 << 10;

pub(super) async fn handle(State(proxy): State<Arc<Proxy>>, request: Request) -> Response {
    let loaded = proxy.policy.current();
    let is_upgrade = request.headers().get(UPGRADE).is_some_and(|protocol| protocol != "h2c");
    let method = if is_upgrade { "WEBSOCKET" } else { request.method().as_str() };
    let mut entry = Entry::new(&proxy.audit, method, request.uri().path(), loaded.digest());
    if proxy.audit.is_failing() {
        return fail(&mut entry, StatusCode::SERVICE_UNAVAILABLE, AUDIT_FAILED.to_owned());
    }
    let response = match loaded.guard.route(method, target(request.uri())) {
        Ok(Route::Inspect(dialect)) => {
            return Check::new(&proxy, loaded, dialect, request.headers(), entry).run(&proxy, request).await;
        }
        Ok(Route::Pass) if is_upgrade => tunnel::open(&proxy, request).await,
        Ok(Route::Pass) => {
            let (head, body) = request.into_parts();
            let body = (!axum::body::HttpBody::is_end_stream(&body))
                .then(|| reqwest::Body::wrap_stream(body.into_data_stream()));
            send(&proxy, &head, headers::forwarded(&head.headers, false), body).await.map(relay)
        }
        Ok(Route::Refuse(reply)) => {
            entry.error = Some("the route is not checked".to_owned());
            Ok(respond(reply))
        }
        Err(cause) => return fail(&mut entry, StatusCode::SERVICE_UNAVAILABLE, cause.to_string()),
    };
    match response {
        Ok(response) => audited(&mut entry, response),
        Err(cause) => fail(&mut entry, StatusCode::BAD_GATEWAY, cause),
    }
}

pub(super) const AUDIT_FAILED: &str = "the audit log can't be written";

fn target(uri: &axum::http::Uri) -> &str {
    uri.path_and_query().map_or("", |target| target.as_str())
}

pub(super) async fn send(
    proxy: &Proxy,
    head: &Parts,
    headers: HeaderMap,
    body: Option<reqwest::Body>,
) -> Result<reqwest::Response, String> {
    let request = proxy
        .client
        .request(head.method.clone(), format!("{}{}", proxy.upstream, target(&head.uri)))
        .headers(headers);
    // The URL's query may hold a key.
    let unreachable = |error: reqwest::Error| {
        format!("the upstream did not answer: {}", anyhow::Error::new(error.without_url()).root_cause())
    };
    body.into_iter().fold(request, reqwest::RequestBuilder::body).send().await.map_err(unreachable)
}

pub(super) fn relay(upstream: reqwest::Response) -> Response {
    (
        upstream.status(),
        headers::forwarded(upstream.headers(), false),
        Body::from_stream(upstream.bytes_stream()),
    )
        .into_response()
}

fn respond(Reply { status, headers, body }: Reply) -> Response {
    let headers: HeaderMap = headers
        .into_iter()
        .filter_map(|(name, value)| Some((name.parse().ok()?, value.parse().ok()?)))
        .collect();
    (StatusCode::from_u16(status).unwrap_or(StatusCode::BAD_REQUEST), headers, body).into_response()
}

fn failure(status: StatusCode, cause: &str) -> Response {
    (status, Json(json!({"error": {"code": "proxy_error", "message": format!("Toolrail: {cause}")}})))
        .into_response()
}

fn fail(entry: &mut Entry, status: StatusCode, cause: String) -> Response {
    let response = failure(status, &cause);
    entry.error = Some(cause);
    audited(entry, response)
}

/// Nothing is released that the audit log doesn't have.
fn audited(entry: &mut Entry, response: Response) -> Response {
    if entry.write(response.status().as_u16()) {
        response
    } else {
        failure(StatusCode::SERVICE_UNAVAILABLE, AUDIT_FAILED)
    }
}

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
}

impl Check {
    fn new(proxy: &Proxy, loaded: Arc<Loaded>, dialect: Dialect, headers: &HeaderMap, entry: Entry) -> Self {
        let principal = proxy
            .principal_header
            .as_ref()
            .and_then(|name| headers.get(name))
            .map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned());
        let exchange = loaded.guard.begin(Context {
            principal,
            services: loaded.services.names(),
            ..Context::new(dialect, &entry.id)
        });
        Self { exchange, loaded, entry, dialect, bytes: 0 }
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
    ) -> Result<Vec<u8>, Response> {
        let mut step = match &text {
            Ok(text) => self.call(text.len(), |exchange| hook(exchange, text)),
            Err(Unreadable { status, cause, .. }) => {
                self.call(0, |exchange| exchange.abort(*status, cause, false))
            }
        };
        while let Next::Wait(needs) = &step.next {
            let answers = self.loaded.services.answer(needs).await;
            step = self.resume(&answers);
        }
        let original = text.map_or_else(|unreadable| unreadable.bytes, |text| Some(text.into_bytes()));
        match self.exchange.finish(step, |_| Vec::new()).action {
            Action::Forward => Ok(original.unwrap_or_default()),
            Action::Replace(edited) => Ok(edited.into_bytes()),
            // Monitor mode reports a failure, and changes nothing.
            Action::Respond(reply) => {
                original.filter(|_| self.loaded.is_monitor()).ok_or_else(|| respond(reply))
            }
        }
    }

    async fn run(mut self, proxy: &Proxy, request: Request) -> Response {
        let (head, body) = request.into_parts();
        let text = read_text("request", &head.headers, body.into_data_stream()).await;
        text.iter().for_each(|text| self.entry.keep_request(self.dialect, text));
        let body = match self.check(text, Exchange::pre_call).await {
            Ok(body) => body,
            Err(refusal) => return audited(&mut self.entry, refusal),
        };
        let upstream = match send(
            proxy,
            &head,
            headers::forwarded(&head.headers, true),
            (!body.is_empty()).then(|| body.into()),
        )
        .await
        {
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
            _ if !status.is_success() => return audited(&mut self.entry, relay(upstream)),
            _ if headers::is_event_stream(&passed) && !headers::is_compressed(&passed) => {
                return (status, passed, stream::body(self, upstream)).into_response();
            }
            _ => read_text("response", &passed, upstream.bytes_stream()).await,
        };
        text.iter().for_each(|text| self.entry.keep_response(text));
        let response = self
            .check(text, Exchange::post_call)
            .await
            .map(|body| (status, passed, Body::from(body)))
            .into_response();
        audited(&mut self.entry, response)
    }
}
