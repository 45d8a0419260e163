//! Who may use a route of the service, and how the others are refused.

use axum::Json;
use axum::http::header::AUTHORIZATION;
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use serde_json::json;
use toolrail::StoreError;

use super::credentials::Credentials;
use crate::terminal;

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

impl IntoResponse for Refused {
    fn into_response(self) -> Response {
        (self.0, Json(json!({"error": self.1}))).into_response()
    }
}

impl From<anyhow::Error> for Refused {
    fn from(error: anyhow::Error) -> Self {
        terminal::error(&format!("the store failed: {error:#}"));
        Self(StatusCode::SERVICE_UNAVAILABLE, "the store failed".to_owned())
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

/// Tokens are never cookies, so another site has none to ride on. This is a second line.
pub(super) async fn same_site_only(request: axum::extract::Request, next: Next) -> Response {
    match is_cross_site(request.headers()) {
        true => {
            Refused(StatusCode::FORBIDDEN, "requests from other sites are refused".to_owned()).into_response()
        }
        false => (PROTECTIONS, next.run(request).await).into_response(),
    }
}

fn is_cross_site(headers: &HeaderMap) -> bool {
    let header = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let is_foreign = |origin: &str| origin.split_once("://").map(|(_, host)| host) != header("host");
    header("origin").is_some_and(is_foreign) && header("sec-fetch-site") != Some("same-origin")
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
pub(super) fn submitter(credentials: &Credentials, headers: &HeaderMap, action: &str) -> Result<(), Refused> {
    let token = token(headers);
    if credentials.may_submit(token) { Ok(()) } else { Err(refuse(credentials, token, action)) }
}

/// The name of the person whose token this is.
pub(super) fn decider<'a>(credentials: &'a Credentials, headers: &HeaderMap) -> Result<&'a str, Refused> {
    let token = token(headers);
    credentials.decider(token).ok_or_else(|| refuse(credentials, token, "see or decide calls"))
}
