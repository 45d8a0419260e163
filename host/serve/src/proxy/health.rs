//! `/healthz` and `/metrics`. They wait for nothing, so they answer whatever else is stuck.

use std::sync::{Arc, Weak};
use std::thread;
use std::time::Duration;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use serde::Serialize;

use super::Proxy;
use super::audit::AUDIT_FAILED;
use super::memory::{self, Side};

const UPKEEP: Duration = Duration::from_millis(100);

#[derive(Serialize)]
struct Health {
    status: String,
    policy: String,
    /// A proxy at a limit is healthy. Restarting it would only end its work, and move its load to the others.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    full: Vec<&'static str>,
}

pub(super) async fn health(State(proxy): State<Arc<Proxy>>) -> impl IntoResponse {
    let no_room = proxy.memory.check_room(Side::Request, 0).err();
    let limits = [
        ("memory", no_room.is_some()),
        ("connections", proxy.server.is_full()),
        ("held_calls", proxy.held_calls.is_full()),
    ];
    let problem = if proxy.audit.is_failing() {
        Some(AUDIT_FAILED.to_owned())
    } else {
        // With no request open, none can end and make room.
        no_room.filter(|_| proxy.audit.metrics.open_requests.get() == 0)
    };
    let code = if problem.is_some() { StatusCode::SERVICE_UNAVAILABLE } else { StatusCode::OK };
    let health = Health {
        status: problem.unwrap_or_else(|| "ok".to_owned()),
        policy: proxy.policy.current().digest().to_owned(),
        full: limits.into_iter().filter_map(|(name, is_full)| is_full.then_some(name)).collect(),
    };
    (code, Json(health))
}

pub(super) async fn metrics(State(proxy): State<Arc<Proxy>>) -> impl IntoResponse {
    let metrics = &proxy.audit.metrics;
    metrics.open_connections.set(proxy.server.open_connections() as i64);
    metrics.held_calls.set(proxy.held_calls.count() as i64);
    metrics.memory_bytes.set(proxy.memory.used() as i64);
    metrics.response()
}

/// Gives back memory while it is tight, so that the proxy recovers with no traffic to help it.
pub(super) fn start_upkeep(proxy: Weak<Proxy>) {
    thread::spawn(move || {
        while let Some(proxy) = proxy.upgrade() {
            if proxy.memory.is_tight() {
                proxy.policy.current().guard.trim();
                memory::release_freed();
            }
            thread::sleep(UPKEEP);
        }
    });
}
