//! Routes one request, and talks to the upstream and the client.

use std::sync::Arc;

use axum::Json;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::header::{HOST, ORIGIN, UPGRADE, WWW_AUTHENTICATE};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use serde_json::json;
use toolrail::{Dialect, Handling, Reply, Services};

use super::audit::Entry;
use super::check::{Check, Side};
use super::oauth::SignIn;
use super::{Proxy, headers, stream, tunnel};

pub(super) async fn handle(State(proxy): State<Arc<Proxy>>, request: Request) -> Response {
    let (loaded, (mut head, body)) = (proxy.policy.current(), request.into_parts());
    let is_upgrade = head.headers.get(UPGRADE).is_some_and(|protocol| protocol != "h2c");
    let method = if is_upgrade { "WEBSOCKET" } else { head.method.as_str() };
    let mut entry = Entry::new(&proxy.audit, method, head.uri.path(), loaded.digest());
    if proxy.audit.is_failing() {
        return fail(&mut entry, StatusCode::SERVICE_UNAVAILABLE, AUDIT_FAILED.to_owned());
    }
    let caller = match proxy.identity.of(&head.headers).await {
        Ok(caller) => caller,
        Err(cause) => {
            let refusal = fail(&mut entry, StatusCode::UNAUTHORIZED, cause);
            return ([(WWW_AUTHENTICATE, r#"Bearer error="invalid_token""#)], refusal).into_response();
        }
    };
    let mut check = Check::new(&proxy, loaded, caller, &head.headers, entry);
    let shown = headers::for_guest(&head.headers);
    let plan = check.exchange.request_head(head.method.as_str(), target(&head.uri), &shown);
    check.dialect = plan.dialect;
    let mut sent = headers::forwarded(&head.headers, &plan.headers);
    proxy.identity.remove_own_headers(&mut sent);
    if is_upgrade && plan.body == Handling::Pass {
        return match tunnel::open(&proxy, &mut head, sent).await {
            Ok(response) => audited(&mut check.entry, response),
            Err(cause) => fail(&mut check.entry, StatusCode::BAD_GATEWAY, cause),
        };
    }
    if proxy.is_local && check.dialect == Some(Dialect::Mcp) && is_rebound(&head.headers) {
        return fail(&mut check.entry, StatusCode::FORBIDDEN, REBOUND.to_owned());
    }
    let sign_in = SignIn::of(&proxy, &head, check.dialect.is_some());
    let body = match sign_in.edit_request(&mut sent, body).await {
        Ok(body) => body,
        Err(cause) => return fail(&mut check.entry, StatusCode::BAD_REQUEST, cause),
    };
    let body = match check.body(Side::Request, plan.body, &mut sent, body).await {
        Ok(body) => body,
        Err(refusal) => return audited(&mut check.entry, refusal),
    };
    // The log must have a call before it runs.
    if check.runs_a_tool && !check.entry.write_ahead() {
        return fail(&mut check.entry, StatusCode::SERVICE_UNAVAILABLE, AUDIT_FAILED.to_owned());
    }
    let sending = async { send(&proxy, &head, sign_in.url(target(&head.uri)).await?, sent, body).await };
    let upstream = match sending.await {
        Ok(upstream) => upstream,
        Err(cause) => return fail(&mut check.entry, StatusCode::BAD_GATEWAY, cause),
    };
    match sign_in.edit_response(upstream).await {
        Ok(upstream) => answer(check, upstream).await,
        Err(reply) => audited(&mut check.entry, reply),
    }
}

async fn answer(mut check: Check, upstream: reqwest::Response) -> Response {
    let status = upstream.status();
    let plan = check.exchange.response_head(status.as_u16(), &headers::for_guest(upstream.headers()));
    let mut passed = headers::forwarded(upstream.headers(), &plan.headers);
    if plan.body == Handling::Stream {
        return (status, passed, stream::body(check, upstream)).into_response();
    }
    let body =
        check.body(Side::Response, plan.body, &mut passed, Body::from_stream(upstream.bytes_stream())).await;
    let response = body.map(|body| (status, passed, Body::new(body))).into_response();
    audited(&mut check.entry, response)
}

pub(super) const AUDIT_FAILED: &str = "the audit log can't be written";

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

pub(super) fn respond(Reply { status, headers, body }: Reply) -> Response {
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

pub(super) fn fail(entry: &mut Entry, status: StatusCode, cause: String) -> Response {
    let response = failure(status, &cause);
    entry.error = Some(cause);
    audited(entry, response)
}

/// Nothing is released that the audit log doesn't have.
pub(super) fn audited(entry: &mut Entry, response: Response) -> Response {
    if entry.write(response.status().as_u16()) {
        response
    } else {
        failure(StatusCode::SERVICE_UNAVAILABLE, AUDIT_FAILED)
    }
}
