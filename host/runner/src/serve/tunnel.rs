//! A WebSocket on a route that the operator has exempted. Nothing in it is checked.

use axum::extract::Request;
use axum::http::header::{CONNECTION, UPGRADE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use hyper_util::rt::TokioIo;

use super::proxy::{relay, send};
use super::{Proxy, headers};

pub(super) async fn open(proxy: &Proxy, mut request: Request) -> Result<Response, String> {
    let client = hyper::upgrade::on(&mut request);
    let (head, _) = request.into_parts();
    let mut passed = headers::forwarded(&head.headers, false);
    passed.insert(CONNECTION, HeaderValue::from_static("upgrade"));
    passed.extend(head.headers.get(UPGRADE).map(|protocol| (UPGRADE, protocol.clone())));
    let upstream = send(proxy, &head, passed, None).await?;
    if upstream.status() != StatusCode::SWITCHING_PROTOCOLS {
        return Ok(relay(upstream));
    }
    let response = (upstream.status(), upstream.headers().clone()).into_response();
    tokio::spawn(async move {
        let (client, mut upstream) = (client.await.ok()?, upstream.upgrade().await.ok()?);
        tokio::io::copy_bidirectional(&mut TokioIo::new(client), &mut upstream).await.ok()
    });
    Ok(response)
}
