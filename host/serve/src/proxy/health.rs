//! `/healthz` and `/metrics`. They wait for nothing, so they answer whatever else is stuck.

use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::thread;
use std::time::{Duration, Instant};

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use serde::Serialize;
use toolrail::Store;

use super::Proxy;
use super::audit::AUDIT_FAILED;
use super::memory::{self, Side};

const UPKEEP: Duration = Duration::from_millis(100);
const STORE_CHECKS: Duration = Duration::from_millis(500);
const STORE_PATIENCE: Duration = Duration::from_secs(3);

/// When the stores were last checked, and what was wrong then.
pub(super) struct Stores(Mutex<(Instant, Option<String>)>);

impl Stores {
    pub fn watch(stores: Vec<Store>) -> Arc<Self> {
        let health = Arc::new(Self(Mutex::new((Instant::now(), None))));
        let watched = Arc::clone(&health);
        thread::spawn(move || {
            loop {
                let failure = stores.iter().try_for_each(Store::check).err();
                let failure = failure.map(|cause| format!("the store failed: {cause}"));
                *watched.0.lock().unwrap_or_else(PoisonError::into_inner) = (Instant::now(), failure);
                thread::sleep(STORE_CHECKS);
            }
        });
        health
    }

    fn problem(&self) -> Option<String> {
        let (checked, failure) = self.0.lock().unwrap_or_else(PoisonError::into_inner).clone();
        failure
            .or_else(|| (checked.elapsed() > STORE_PATIENCE).then(|| "the store doesn't answer".to_owned()))
    }
}

#[derive(Serialize)]
struct Health {
    status: String,
    policy: String,
    /// The cause may quote the policy, so only standard error has it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    reload_failed: bool,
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
        let stays_full = no_room.filter(|_| proxy.audit.open_requests() == 0);
        proxy.stores.problem().or(stays_full)
    };
    let code = if problem.is_some() { StatusCode::SERVICE_UNAVAILABLE } else { StatusCode::OK };
    let health = Health {
        status: problem.unwrap_or_else(|| "ok".to_owned()),
        policy: proxy.policy.current().digest().to_owned(),
        reload_failed: proxy.policy.failure().is_some(),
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
