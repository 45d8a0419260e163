//! The store over HTTP, for gateways that can't hold one, such as Envoy. docs/store.md is the contract.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::post;
use toolrail_store::{APPEND_PATH, MAX_BODY_BYTES, READ_PATH, RELEASE_PATH, RESERVE_PATH};

use super::access::{self, Refused, Reply, read_body};
use super::service::Service;

pub(super) fn router(service: Arc<Service>) -> Router {
    Router::new()
        .route(READ_PATH, post(answer))
        .route(APPEND_PATH, post(answer))
        .route(RESERVE_PATH, post(answer))
        .route(RELEASE_PATH, post(answer))
        .with_state(service)
}

async fn answer(State(service): State<Arc<Service>>, request: Request) -> Reply<impl IntoResponse> {
    let request = access::from_gateway(&service.credentials, request, "use the store").await?;
    let path = request.uri().path().to_owned();
    let body = String::from_utf8(read_body(request, MAX_BODY_BYTES).await?)
        .map_err(|_| Refused(StatusCode::BAD_REQUEST, "the body is not UTF-8".to_owned()))?;
    let json = service.with_store(move |store| Ok(store.answer(&path, &body)?)).await?;
    Ok(([(CONTENT_TYPE, "application/json")], json))
}
