//! An MCP client gives up on a call with a second request, and may leave the first one open.

use axum::http::HeaderMap;
use tokio::sync::broadcast::Sender;
use toolrail_json::{Error, parse};

/// A session's id and a request's.
type Key = (Vec<u8>, String);

pub(super) struct Cancellations(Sender<Key>);

impl Default for Cancellations {
    fn default() -> Self {
        Self(Sender::new(1024))
    }
}

impl Cancellations {
    /// Passes on the cancellation that `body` may be. The future ends once `body`'s own request is cancelled.
    pub fn watch(&self, headers: &HeaderMap, body: &str) -> impl Future<Output = ()> + use<> {
        let session = headers.get("mcp-session-id").map(|id| id.as_bytes().to_vec()).unwrap_or_default();
        let read = || -> Result<String, Error> {
            let [id, method, params] = parse(body)?.pick(["id", "method", "params"])?;
            if method.text() == "notifications/cancelled" {
                // This fails only when no call is waiting.
                let _ = self.0.send((session.clone(), params.get("requestId")?.raw().to_owned()));
            }
            Ok(id.raw().to_owned())
        };
        let id = read().unwrap_or_default();
        let (own, mut cancelled) = ((session, id), self.0.subscribe());
        // A receiver that fell behind may have missed its own, so that ends the wait too.
        async move { while cancelled.recv().await.is_ok_and(|key| key != own) {} }
    }
}
