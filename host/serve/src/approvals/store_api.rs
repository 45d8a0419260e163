//! The store over HTTP, for gateways that can't hold one, such as Envoy. docs/store.md is the contract.

use std::sync::Arc;

use axum::Router;
use axum::extract::{DefaultBodyLimit, FromRequest, Request, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::post;
use tokio::sync::Semaphore;
use toolrail::{Store, StoreError};
use toolrail_store::{APPEND_PATH, MAX_BODY_BYTES, READ_PATH, RELEASE_PATH, RESERVE_PATH};

use super::access::{self, Refused};
use super::credentials::Credentials;

/// A store that hangs ties up this many threads at most. Other requests wait without one.
const THREADS: usize = 16;

struct Service {
    store: Store,
    credentials: Arc<Credentials>,
    threads: Arc<Semaphore>,
}

pub(super) fn router(store: Store, credentials: Arc<Credentials>) -> Router {
    Router::new()
        .route(READ_PATH, post(answer))
        .route(APPEND_PATH, post(answer))
        .route(RESERVE_PATH, post(answer))
        .route(RELEASE_PATH, post(answer))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .with_state(Arc::new(Service { store, credentials, threads: Arc::new(Semaphore::new(THREADS)) }))
}

async fn answer(State(service): State<Arc<Service>>, request: Request) -> Result<impl IntoResponse, Refused> {
    // The token comes first, so that a stranger can't make the service hold a large body.
    access::submitter(&service.credentials, request.headers(), "use the store")?;
    let path = request.uri().path().to_owned();
    let body = read_text(request).await?;
    let permit = Arc::clone(&service.threads).acquire_owned().await.map_err(anyhow::Error::new)?;
    let call = move || {
        // The thread runs on if the gateway leaves, so it keeps the permit.
        let _permit = permit;
        service.store.answer(&path, &body)
    };
    let json = tokio::task::spawn_blocking(call).await.map_err(anyhow::Error::new)??;
    Ok(([(CONTENT_TYPE, "application/json")], json))
}

async fn read_text(request: Request) -> Result<String, Refused> {
    String::from_request(request, &()).await.map_err(|rejection| match rejection.status() {
        StatusCode::PAYLOAD_TOO_LARGE => StoreError::BodyTooLarge(MAX_BODY_BYTES).into(),
        status => Refused(status, rejection.body_text()),
    })
}
