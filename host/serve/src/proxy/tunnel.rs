//! A WebSocket on a route that the operator has exempted. Nothing in it is checked.

use std::sync::Arc;

use axum::body::Body;
use axum::http::header::{CONNECTION, UPGRADE};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;
use tokio_io_timeout::TimeoutReader;

use super::forward::{send, target};
use super::{Proxy, headers};
use crate::listen::Place;

pub(super) async fn open(proxy: &Proxy, head: &mut Parts, mut passed: HeaderMap) -> Result<Response, String> {
    let client = head.extensions.remove::<OnUpgrade>();
    passed.insert(CONNECTION, HeaderValue::from_static("upgrade"));
    passed.extend(head.headers.get(UPGRADE).map(|protocol| (UPGRADE, protocol.clone())));
    let url = proxy.upstream.url_of(target(&head.uri));
    let upstream = send(proxy, head, url, passed, reqwest::Body::default()).await?;
    if upstream.status() != StatusCode::SWITCHING_PROTOCOLS {
        let (status, passed) = (upstream.status(), headers::forwarded(upstream.headers(), &[]));
        return Ok((status, passed, Body::from_stream(upstream.bytes_stream())).into_response());
    }
    let response = (upstream.status(), upstream.headers().clone()).into_response();
    let place = head.extensions.remove::<Arc<Place>>();
    let timeout = proxy.upstream_timeout;
    tokio::spawn(async move {
        // It counts as an open request for as long as it lasts.
        let _place = place;
        let (client, mut upstream) =
            (client?.await.ok()?, TimeoutReader::new(upstream.upgrade().await.ok()?));
        upstream.set_timeout(Some(timeout));
        tokio::io::copy_bidirectional(&mut TokioIo::new(client), &mut Box::pin(upstream)).await.ok()
    });
    Ok(response)
}
