//! Routes one request, and talks to the upstream and the client.

use std::sync::Arc;

use axum::Json;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::header::UPGRADE;
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use serde_json::json;
use toolrail::{Reply, Route};

use super::audit::Entry;
use super::check::Check;
use super::{Proxy, headers, tunnel};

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
