//! The approval service's HTTP routes and its inbox. docs/approvals.md is the contract.

use std::sync::Arc;

use axum::extract::{Path, Request, State};
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::{Json, Router};

use super::access::{self, Refused, Reply, read_body};
use super::service::Service;
use super::{inbox, page, submit, wait};

/// Arguments of 4 MiB, escaped once more.
const MAX_SUBMISSION_BYTES: usize = 16 << 20;
const MAX_OTHER_BYTES: usize = 256 << 10;

type Shared = State<Arc<Service>>;

pub(super) fn router(service: Arc<Service>) -> Router {
    Router::new()
        .route("/healthz", get(health))
        .route("/v1/requests", post(submit).get(list))
        .route("/v1/requests/{id}", get(show))
        .route("/v1/requests/{id}/wait", post(wait))
        .route("/v1/requests/{id}/decision", post(decide))
        .route("/v1/collect", post(collect))
        .with_state(service)
        .merge(page::router())
}

async fn health(State(service): Shared) -> Reply<&'static str> {
    service.check_health().await.map_err(|cause| Refused(StatusCode::SERVICE_UNAVAILABLE, cause))?;
    Ok("ok")
}

async fn submit(State(service): Shared, request: Request) -> Reply<impl IntoResponse> {
    let request = access::from_gateway(&service.credentials, request, "submit calls").await?;
    let _turn = service.submissions.acquire().await;
    let body = read_body(request, MAX_SUBMISSION_BYTES).await?;
    Ok((StatusCode::CREATED, Json(submit::submit(&service, body).await?)))
}

async fn wait(State(service): Shared, Path(id): Path<String>, request: Request) -> Reply<impl IntoResponse> {
    let request = access::from_gateway(&service.credentials, request, "submit calls").await?;
    wait::wait(&service, &id, &read_body(request, MAX_OTHER_BYTES).await?).await.map(Json)
}

async fn collect(State(service): Shared, request: Request) -> Reply<impl IntoResponse> {
    let request = access::from_gateway(&service.credentials, request, "submit calls").await?;
    wait::collect(&service, &read_body(request, MAX_OTHER_BYTES).await?).await.map(Json)
}

async fn list(State(service): Shared, headers: HeaderMap, uri: Uri) -> Reply<impl IntoResponse> {
    let you = access::decider(&service.credentials, &headers)?;
    let is_brief = uri.query().is_some_and(|query| query.split('&').any(|pair| pair == "brief=true"));
    Ok(([(CONTENT_TYPE, "application/json")], inbox::list(service, &you, is_brief).await?))
}

async fn show(
    State(service): Shared,
    Path(id): Path<String>,
    headers: HeaderMap,
) -> Reply<impl IntoResponse> {
    access::decider(&service.credentials, &headers)?;
    inbox::show(&service, &id).await.map(Json)
}

async fn decide(
    State(service): Shared,
    Path(id): Path<String>,
    request: Request,
) -> Reply<impl IntoResponse> {
    let allowed = access::decider(&service.credentials, request.headers())
        .and_then(|name| access::check_not_a_form(request.headers()).map(|()| name));
    let (name, request) = access::admit(allowed, request).await?;
    inbox::decide(&service, &id, name, &read_body(request, MAX_OTHER_BYTES).await?).await.map(Json)
}
