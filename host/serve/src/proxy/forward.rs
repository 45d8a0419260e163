//! Routes one request, and talks to the upstream and the client.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::header::{HOST, ORIGIN, UPGRADE, WWW_AUTHENTICATE};
use axum::http::request::Parts;
use axum::http::{HeaderMap, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use toolrail::{Dialect, Handling, Services};
use tower_http::timeout::TimeoutBody;

use super::audit::{AUDIT_FAILED, Entry};
use super::body::Held;
use super::check::Check;
use super::identity::Caller;
use super::lanes::Turn;
use super::memory::Side;
use super::oauth::SignIn;
use super::reply::{audited, fail};
use super::{Proxy, headers, stream, tunnel};
use crate::listen::Place;

/// Names the reply's audit line.
const ID_HEADER: &str = "x-toolrail-request-id";

enum Reply {
    Whole(Response),
    /// The upstream's reply, whose events are still to be checked.
    Stream(StatusCode, HeaderMap, Body),
}

pub(super) async fn handle(State(proxy): State<Arc<Proxy>>, request: Request) -> Response {
    let (loaded, (head, body)) = (proxy.policy.current(), request.into_parts());
    let method = if is_upgrade(&head) { "WEBSOCKET" } else { head.method.as_str() };
    let mut entry = Entry::new(&proxy.audit, method, head.uri.path(), &head.headers, loaded.digest());
    let id = [(ID_HEADER, entry.id.clone())];
    let (caller, turn) = match admit(&proxy, &head, &mut entry).await {
        Ok(admitted) => admitted,
        Err(refusal) => {
            Held::new(&head.headers, body).drain();
            return (id, audited(&mut entry, refusal).await).into_response();
        }
    };
    let mut check = turn.run(|| Check::new(&proxy, loaded, caller, &head.headers, entry));
    match exchange(&proxy, &mut check, head, body).await.unwrap_or_else(Reply::Whole) {
        Reply::Whole(response) => (id, audited(&mut check.entry, response).await).into_response(),
        Reply::Stream(status, headers, body) => {
            (status, headers, id, stream::body(check, status, body)).into_response()
        }
    }
}

fn is_upgrade(head: &Parts) -> bool {
    head.headers.get(UPGRADE).is_some_and(|protocol| protocol != "h2c")
}

/// Finds out who asks, and whether there is room for their request. The turn is for making its instance.
async fn admit<'p>(
    proxy: &'p Proxy,
    head: &Parts,
    entry: &mut Entry,
) -> Result<(Caller, Turn<'p>), Response> {
    let caller = proxy.identity.of(&head.headers).await.map_err(|cause| {
        let refusal = fail(entry, StatusCode::UNAUTHORIZED, cause);
        ([(WWW_AUTHENTICATE, r#"Bearer error="invalid_token""#)], refusal).into_response()
    })?;
    (entry.principal, entry.session) = (caller.principal.clone(), caller.session.clone());
    let mut refuse = |limit: &str, cause: String| {
        proxy.audit.metrics.count_overload(limit);
        fail(entry, StatusCode::SERVICE_UNAVAILABLE, cause)
    };
    if proxy.audit.is_failing() {
        return Err(refuse("audit_log", AUDIT_FAILED.to_owned()));
    }
    if let Some(place) = head.extensions.get::<Arc<Place>>() {
        place.check().map_err(|cause| refuse("connections", cause))?;
    }
    // In a burst, memory shows what the earlier requests take only once they have had their turns.
    let turn = proxy.lanes.for_check(0, proxy.audit.open_requests()).await;
    proxy.memory.check_room(Side::Request, 0).map_err(|cause| refuse("memory", cause))?;
    Ok((caller, turn))
}

/// The error is the reply that ends the exchange early.
async fn exchange(proxy: &Proxy, check: &mut Check, mut head: Parts, body: Body) -> Result<Reply, Response> {
    let shown = headers::for_guest(&head.headers);
    let plan = check.exchange.request_head(head.method.as_str(), target(&head.uri), &shown);
    check.dialect = plan.dialect;
    let mut sent = headers::forwarded(&head.headers, &plan.headers);
    proxy.identity.remove_own_headers(&mut sent);
    if is_upgrade(&head) && plan.body == Handling::Pass {
        let opened = ask_upstream(proxy, &mut check.entry, tunnel::open(proxy, &mut head, sent));
        return opened.await.map(Reply::Whole);
    }
    if proxy.is_local && check.dialect == Some(Dialect::Mcp) && is_rebound(&head.headers) {
        return Err(fail(&mut check.entry, StatusCode::FORBIDDEN, REBOUND.to_owned()));
    }
    let sign_in = SignIn::of(proxy, &head, check.dialect.is_some());
    let body = sign_in.edit_request(&mut sent, body).await;
    let body = body.map_err(|cause| fail(&mut check.entry, StatusCode::BAD_REQUEST, cause))?;
    let body = check.body(Side::Request, plan.body, &mut sent, body).await?;
    // The log must have a call before it runs.
    if check.runs_a_tool && !check.entry.write_ahead().await {
        return Err(fail(&mut check.entry, StatusCode::SERVICE_UNAVAILABLE, AUDIT_FAILED.to_owned()));
    }
    let sending = async {
        let upstream = send(proxy, &head, sign_in.url(target(&head.uri)).await?, sent, body).await?;
        Ok(sign_in.edit_response(upstream).await)
    };
    let upstream = ask_upstream(proxy, &mut check.entry, sending).await??;
    // An MCP client keeps a stream open for the server's own messages, of which there may be none all day.
    let is_listening = check.dialect == Some(Dialect::Mcp) && head.method == Method::GET;
    answer(check, upstream, if is_listening { Duration::MAX } else { proxy.upstream_timeout }).await
}

async fn ask_upstream<T>(
    proxy: &Proxy,
    entry: &mut Entry,
    asking: impl Future<Output = Result<T, String>>,
) -> Result<T, Response> {
    match tokio::time::timeout(proxy.upstream_timeout, asking).await {
        Ok(answer) => answer.map_err(|cause| fail(entry, StatusCode::BAD_GATEWAY, cause)),
        Err(_) => Err(fail(entry, StatusCode::GATEWAY_TIMEOUT, SILENT_UPSTREAM.to_owned())),
    }
}

async fn answer(
    check: &mut Check,
    upstream: reqwest::Response,
    timeout: Duration,
) -> Result<Reply, Response> {
    let status = upstream.status();
    let plan = check.exchange.response_head(status.as_u16(), &headers::for_guest(upstream.headers()));
    let mut passed = headers::forwarded(upstream.headers(), &plan.headers);
    let body = Body::new(TimeoutBody::new(timeout, reqwest::Body::from(upstream)));
    if plan.body == Handling::Stream {
        return Ok(Reply::Stream(status, passed, body));
    }
    let body = check.body(Side::Response, plan.body, &mut passed, body).await?;
    Ok(Reply::Whole((status, passed, Body::new(body)).into_response()))
}

pub(super) const SILENT_UPSTREAM: &str = "the upstream was silent for too long (--upstream-timeout)";

const REBOUND: &str =
    "a web page under another name than this machine's may not use an MCP server through it";

/// Whether a browser takes this proxy for its page's own site, whose name an attacker has pointed at loopback. A
/// local MCP server would refuse that `Host`, but it only gets to see the proxy's.
fn is_rebound(headers: &HeaderMap) -> bool {
    let text = |name| headers.get(name).and_then(|value| value.to_str().ok());
    let Some(origin) = text(ORIGIN) else { return false };
    origin.strip_prefix("http://").is_some_and(|site| Some(site) == text(HOST))
        && !Services::is_loopback(origin)
}

pub(super) fn target(uri: &axum::http::Uri) -> &str {
    uri.path_and_query().map_or("", |target| target.as_str())
}

pub(super) async fn send(
    proxy: &Proxy,
    head: &Parts,
    url: String,
    headers: HeaderMap,
    body: reqwest::Body,
) -> Result<reqwest::Response, String> {
    proxy.client.request(head.method.clone(), url).headers(headers).body(body).send().await.map_err(|error| {
        // The URL's query may hold a key.
        format!("the upstream did not answer: {}", anyhow::Error::new(error.without_url()).root_cause())
    })
}
