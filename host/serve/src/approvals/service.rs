//! What the routes of the approval service share, and how they reach the store.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use axum::http::StatusCode;
use tokio::sync::Semaphore;
use tokio::task::spawn_blocking;
use tokio::time::timeout;
use toolrail::Store;
use toolrail_store::{Approvals, Record};

use super::ServiceOptions;
use super::access::{Refused, Reply};
use super::credentials::Credentials;
use super::state::State;
use super::waiters::Waiters;
use super::webhook::Webhook;
use crate::listen::now_ms;

/// A store that hangs ties up this many threads at most. Other requests wait without one.
const THREADS: usize = 16;
const WAIT_FOR_A_THREAD: Duration = Duration::from_secs(10);
/// So many calls are in memory at once while they are submitted.
const SUBMISSIONS: usize = 16;
const HEALTH_TIMEOUT: Duration = Duration::from_secs(2);

pub(super) struct Service {
    store: Store,
    threads: Arc<Semaphore>,
    health_checks: Arc<Semaphore>,
    pub submissions: Semaphore,
    pub credentials: Credentials,
    pub waiters: Waiters,
    pub webhook: Option<Webhook>,
    /// Where people reach the inbox. It ends in a slash.
    pub inbox_url: String,
    pub max_pending: usize,
}

pub(super) fn unknown_request() -> Refused {
    Refused(StatusCode::NOT_FOUND, "there is no such request".to_owned())
}

impl Service {
    pub fn new(
        options: &ServiceOptions,
        store: Store,
        credentials: Credentials,
        inbox_url: String,
    ) -> anyhow::Result<Self> {
        Ok(Self {
            store,
            threads: Arc::new(Semaphore::new(THREADS)),
            health_checks: Arc::new(Semaphore::new(1)),
            submissions: Semaphore::new(SUBMISSIONS),
            credentials,
            waiters: Waiters::new(),
            webhook: options.webhook.clone().map(Webhook::new).transpose()?,
            inbox_url,
            max_pending: options.max_pending as usize,
        })
    }

    pub async fn with_store<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Store) -> Reply<T> + Send + 'static,
    ) -> Reply<T> {
        let thread = timeout(WAIT_FOR_A_THREAD, Arc::clone(&self.threads).acquire_owned());
        let (permit, store) = (thread.await.context("it doesn't answer")?, self.store.clone());
        let call = move || {
            // The thread runs on if the caller leaves, so it keeps the permit.
            let _permit = permit;
            work(&store)
        };
        spawn_blocking(call).await.map_err(anyhow::Error::new)?
    }

    pub async fn with_requests<T: Send + 'static>(
        &self,
        work: impl FnOnce(&dyn Approvals) -> Reply<T> + Send + 'static,
    ) -> Reply<T> {
        self.with_store(|store| work(&*toolrail_store::approvals(store))).await
    }

    /// Changes one request, and gives its new state.
    pub async fn update<T: Send + 'static>(
        &self,
        id: &str,
        change: impl Fn(&mut State, i64) -> Reply<T> + Send + 'static,
    ) -> Reply<(State, T)> {
        let id = id.to_owned();
        self.with_requests(move |store| update(store, &id, change)).await
    }

    /// The error is the cause. One check runs at a time, beside the other work, so a busy service is well.
    pub async fn check_health(&self) -> Result<(), String> {
        let check = async {
            let (permit, store) = (Arc::clone(&self.health_checks).acquire_owned().await, self.store.clone());
            spawn_blocking(move || (store.check(), permit).0).await
        };
        match timeout(HEALTH_TIMEOUT, check).await {
            Ok(Ok(checked)) => checked.map_err(|cause| format!("the store failed: {cause}")),
            _ => Err("the store doesn't answer".to_owned()),
        }
    }
}

pub(super) fn update<T>(
    store: &dyn Approvals,
    id: &str,
    change: impl Fn(&mut State, i64) -> Reply<T>,
) -> Reply<(State, T)> {
    let (mut states, result) = update_all(store, &[id], |states, now_ms| change(&mut states[0], now_ms))?;
    Ok((states.remove(0), result))
}

/// Changes all of these requests or none, after ending those whose time is up.
/// If another replica gets in between, `change` is run again on what that one left.
pub(super) fn update_all<T>(
    store: &dyn Approvals,
    ids: &[&str],
    change: impl Fn(&mut [State], i64) -> Reply<T>,
) -> Reply<(Vec<State>, T)> {
    loop {
        let stored = ids.iter().map(|id| store.state(id)?.ok_or_else(unknown_request));
        let stored = stored.collect::<Reply<Vec<_>>>()?;
        let before = stored.iter().map(|json| State::parse(json)).collect::<Reply<Vec<_>>>()?;
        let (mut after, now_ms) = (before.clone(), now_ms());
        after.iter_mut().for_each(|state| state.age(now_ms));
        let result = change(&mut after, now_ms)?;
        let swaps: Vec<_> = (stored.into_iter().zip(&before).zip(&after))
            .filter(|((_, old), new)| old != new)
            .map(|((state, old), new)| (Record { state, ..old.record() }, new.record()))
            .collect();
        if swaps.is_empty() || store.swap(&swaps)? {
            return Ok((after, result));
        }
    }
}
