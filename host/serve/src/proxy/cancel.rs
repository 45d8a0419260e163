//! Ends the wait of an MCP call that its client has cancelled.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use tokio::sync::Notify;
use toolrail::McpCalls;

/// By its key, each open request that makes a call. A retry may be open under the same key.
#[derive(Default)]
pub(super) struct Cancellations(Mutex<HashMap<Vec<u8>, Vec<Weak<Notify>>>>);

impl Cancellations {
    /// Passes on the request's cancellations. The future ends once one of its own calls is cancelled.
    pub fn watch(&self, request: &McpCalls) -> impl Future<Output = ()> + use<> {
        let mut open = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        for requests in request.cancels.iter().filter_map(|key| open.get(key)) {
            let waiting: Vec<_> = requests.iter().filter_map(Weak::upgrade).collect();
            if request.cancels_retries || waiting.len() == 1 {
                waiting.iter().for_each(|call| call.notify_one());
            }
        }
        // Requests that have ended are forgotten whenever the map would otherwise grow.
        if open.len() == open.capacity() {
            open.retain(|_, requests| requests.iter().any(|request| request.strong_count() > 0));
        }
        let own = Arc::new(Notify::new());
        for key in &request.keys {
            let requests = open.entry(key.clone()).or_default();
            requests.retain(|request| request.strong_count() > 0);
            requests.push(Arc::downgrade(&own));
        }
        async move { own.notified().await }
    }
}
