//! Who may use a route of the service, and how the others are refused.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use axum::Json;
use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, CONTENT_TYPE};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use serde::de::DeserializeOwned;
use serde_json::json;
use toolrail::StoreError;

use super::credentials::Credentials;
use super::service::Service;
use super::sign_on::SECRET_HEADER;
use crate::terminal;

const LOG_AGAIN: Duration = Duration::from_secs(10);
/// How long a body may take to arrive.
const BODY_TIMEOUT: Duration = Duration::from_secs(30);

const PROTECTIONS: [(&str, &str); 4] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    ("cache-control", "no-store"),
];

pub(super) struct Refused(pub StatusCode, pub String);

pub(super) type Reply<T> = Result<T, Refused>;

impl Refused {
    /// The operator hears of the service's own failures. One that lasts would otherwise be told for every poll.
    pub fn log(&self) {
        static LAST: Mutex<Option<(String, Instant)>> = Mutex::new(None);
        if !self.0.is_server_error() {
            return;
        }
        let mut last = LAST.lock().unwrap_or_else(PoisonError::into_inner);
        if last.as_ref().is_none_or(|(cause, time)| *cause != self.1 || time.elapsed() > LOG_AGAIN) {
            *last = Some((self.1.clone(), Instant::now()));
            drop(last);
            terminal::error(&self.1);
        }
    }
}

impl IntoResponse for Refused {
    fn into_response(self) -> Response {
        self.log();
        (self.0, Json(json!({"error": self.1}))).into_response()
    }
}

impl From<anyhow::Error> for Refused {
    fn from(error: anyhow::Error) -> Self {
        Self(StatusCode::SERVICE_UNAVAILABLE, format!("the store failed: {error:#}"))
    }
}

impl From<StoreError> for Refused {
    fn from(error: StoreError) -> Self {
        match StatusCode::from_u16(error.status()) {
            Ok(status) if status.is_client_error() => Self(status, error.to_string()),
            _ => anyhow::Error::new(error).into(),
        }
    }
}

/// Gives back a request that is `allowed`. No route reads a body before this, so a stranger can't make the service
/// hold a large one. A small one is read all the same, since the connection could not be used again otherwise.
pub(super) async fn admit<T>(allowed: Reply<T>, request: Request) -> Reply<(T, Request)> {
    match allowed {
        Ok(who) => Ok((who, request)),
        Err(refused) => {
            let _ = tokio::time::timeout(Duration::from_secs(1), read_body(request, 16 << 10)).await;
            Err(refused)
        }
    }
}

pub(super) async fn read_body(request: Request, limit: usize) -> Reply<Vec<u8>> {
    let (mut chunks, mut body) = (request.into_body().into_data_stream(), Vec::new());
    let read = async {
        while let Some(chunk) = chunks.next().await {
            let chunk = chunk.map_err(|_| Refused(StatusCode::BAD_REQUEST, "the body was cut".to_owned()))?;
            if body.len() + chunk.len() > limit {
                return Err(StoreError::BodyTooLarge(limit).into());
            }
            body.extend_from_slice(&chunk);
        }
        Ok(body)
    };
    let too_slow = |_| Refused(StatusCode::REQUEST_TIMEOUT, "the body took too long to arrive".to_owned());
    tokio::time::timeout(BODY_TIMEOUT, read).await.map_err(too_slow)?
}

pub(super) fn read<T: DeserializeOwned>(body: &[u8]) -> Reply<T> {
    serde_json::from_slice(body)
        .map_err(|cause| Refused(StatusCode::BAD_REQUEST, format!("the body is not valid: {cause}")))
}

/// Behind a sign-on proxy, a cookie stands for the approver, and another site could ride on it.
pub(super) async fn same_site_only(
    State(service): State<Arc<Service>>,
    request: Request,
    next: Next,
) -> Response {
    if is_cross_site(&request, &service.inbox_url) {
        let cause = "requests from other sites are refused".to_owned();
        return admit::<()>(Err(Refused(StatusCode::FORBIDDEN, cause)), request)
            .await
            .map(drop)
            .into_response();
    }
    (PROTECTIONS, next.run(request).await).into_response()
}

fn is_cross_site(request: &Request, inbox_url: &str) -> bool {
    let header = |name: &str| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
    // A proxy may have put its own `Host` there.
    let is_own = |origin: &str| {
        origin.split_once("://").is_some_and(|(_, host)| {
            Some(host) == header("host") || inbox_url.starts_with(&format!("{origin}/"))
        })
    };
    match header("sec-fetch-site") {
        Some("same-origin") => false,
        // A link from a chat may lead to the page, but never to the API.
        Some("cross-site" | "same-site") if request.uri().path().starts_with("/v1/") => true,
        _ => header("origin").is_some_and(|origin| !is_own(origin)),
    }
}

/// A page on another site can post a form without asking the service first, but no JSON.
pub(super) fn check_not_a_form(headers: &HeaderMap) -> Reply<()> {
    let kind = headers.get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok()?.split(';').next());
    let is_json = kind.is_some_and(|kind| kind.trim().eq_ignore_ascii_case("application/json"));
    if headers.contains_key(SECRET_HEADER) && !is_json {
        let cause = "a decision needs `Content-Type: application/json`".to_owned();
        return Err(Refused(StatusCode::UNSUPPORTED_MEDIA_TYPE, cause));
    }
    Ok(())
}

fn token(headers: &HeaderMap) -> &str {
    headers
        .get(AUTHORIZATION)
        .and_then(|value| value.to_str().ok()?.strip_prefix("Bearer "))
        .unwrap_or_default()
}

fn refuse(credentials: &Credentials, token: &str, action: &str) -> Refused {
    if credentials.may_submit(token) || credentials.decider(token).is_some() {
        Refused(StatusCode::FORBIDDEN, format!("this token may not {action}"))
    } else {
        Refused(StatusCode::UNAUTHORIZED, "the bearer token is missing or unknown".to_owned())
    }
}

/// Refuses all but a gateway. `action` completes "this token may not".
pub(super) async fn from_gateway(
    credentials: &Credentials,
    request: Request,
    action: &str,
) -> Reply<Request> {
    let token = token(request.headers());
    let allowed =
        if credentials.may_submit(token) { Ok(()) } else { Err(refuse(credentials, token, action)) };
    Ok(admit(allowed, request).await?.1)
}

/// The name of the person whom the sign-on proxy names, or else whose token this is.
pub(super) fn decider(credentials: &Credentials, headers: &HeaderMap) -> Reply<String> {
    if let Some(sign_on) = &credentials.sign_on
        && let Some(name) = sign_on.name(headers)?
    {
        return Ok(name);
    }
    let token = token(headers);
    let name = credentials.decider(token).ok_or_else(|| refuse(credentials, token, "see or decide calls"))?;
    Ok(name.to_owned())
}
