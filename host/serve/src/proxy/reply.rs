//! The replies that the proxy makes itself, and the last step of every reply: its audit line.

use axum::Json;
use axum::http::header::RETRY_AFTER;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use serde_json::json;
use toolrail::Reply;

use super::audit::{AUDIT_FAILED, Entry};

pub(super) fn respond(Reply { status, headers, body }: Reply) -> Response {
    let headers: HeaderMap = headers
        .into_iter()
        .filter_map(|(name, value)| Some((name.parse().ok()?, value.parse().ok()?)))
        .collect();
    (StatusCode::from_u16(status).unwrap_or(StatusCode::BAD_REQUEST), headers, body).into_response()
}

fn failure(status: StatusCode, cause: &str) -> Response {
    let retry = (status == StatusCode::SERVICE_UNAVAILABLE).then_some([(RETRY_AFTER, "1")]);
    let error = json!({"error": {"code": "proxy_error", "message": format!("Toolrail: {cause}")}});
    (status, retry, Json(error)).into_response()
}

/// The reply for something that went wrong outside the guard. The audit line will have its cause.
pub(super) fn fail(entry: &mut Entry, status: StatusCode, cause: String) -> Response {
    let response = failure(status, &cause);
    entry.error = Some(cause);
    response
}

/// Nothing is released that the audit log doesn't have.
pub(super) async fn audited(entry: &mut Entry, response: Response) -> Response {
    if entry.write(response.status().as_u16()).await {
        response
    } else {
        failure(StatusCode::SERVICE_UNAVAILABLE, AUDIT_FAILED)
    }
}
