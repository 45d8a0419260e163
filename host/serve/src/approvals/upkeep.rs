//! What the service does by itself: it migrates its store, hears of other replicas, and ends and deletes requests.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde_json::json;
use tokio::time::sleep;
use toolrail_store::{Approvals, Stage};

use super::access::{Refused, Reply};
use super::call::Call;
use super::service::{Service, update};
use super::state::{State, Status};
use super::waiters::Newest;
use crate::listen::now_ms;

/// A decision on another replica is noticed this late at most.
const WATCH: Duration = Duration::from_millis(250);
const SWEEP: Duration = Duration::from_secs(1);
/// The waiters of a replica that was killed count for this much longer.
const NOTE_LASTS_MS: i64 = 3000;
const RENEW_NOTE: Duration = Duration::from_secs(1);
/// So many requests are changed at a time, so that other work gets its turn.
const BATCH: usize = 64;

/// Moves the requests of format 1. Each batch is atomic, so it can be cut short, and replicas can race.
pub(super) fn migrate(store: &dyn Approvals) -> Result<()> {
    let convert = |json: &String| {
        let (mut state, call): (State, Call) = (serde_json::from_str(json)?, serde_json::from_str(json)?);
        if matches!(state.status, Status::Approved | Status::Released) {
            state.approved_by.extend(state.decided_by.clone());
        }
        state.age(now_ms());
        serde_json::Result::Ok(call.into_stored(&state))
    };
    loop {
        let old = store.unmigrated(BATCH)?;
        if old.is_empty() {
            return Ok(());
        }
        let new: Result<Vec<_>, _> = old.iter().map(convert).collect();
        store.migrate(&new.context("the store holds a request that can't be read")?)?;
    }
}

pub(super) fn start(service: &Arc<Service>, retention: Option<Duration>) {
    tokio::spawn(Watcher::default().run(Arc::clone(service)));
    let service = Arc::clone(service);
    tokio::spawn(async move {
        loop {
            let swept = service.with_requests(move |store| sweep(store, retention)).await;
            if !matches!(swept.inspect_err(Refused::log), Ok(true)) {
                sleep(SWEEP).await;
            }
        }
    });
}

/// Returns whether there may be more to do.
fn sweep(store: &dyn Approvals, retention: Option<Duration>) -> Reply<bool> {
    let mut has_more = false;
    // This comes first, since it is what makes room in a store that is full.
    if let Some(retention) = retention {
        has_more = store.delete_ended(now_ms() - retention.as_millis() as i64, BATCH)? == BATCH;
    }
    for stage in [Stage::Pending, Stage::Decided] {
        let overdue = store.list(stage, now_ms(), BATCH)?;
        has_more |= overdue.len() == BATCH;
        for listed in overdue {
            update(store, &State::parse(&listed.state)?.id, |_, _| Ok(()))?;
        }
    }
    Ok(has_more)
}

/// Asks the store for all waiters at once, so that a waiter itself costs nothing while nothing happens.
#[derive(Default)]
struct Watcher {
    /// The last swap that it has heard of. It keeps no count while nobody waits.
    last_swap: Option<i64>,
    noted: Newest,
    noted_at: Option<Instant>,
}

impl Watcher {
    async fn run(mut self, service: Arc<Service>) {
        loop {
            sleep(WATCH).await;
            let waiting = service.waiters.here();
            let woken = if waiting.is_empty() { Ok(()) } else { self.wake_waiters(&service).await };
            // After a gap, every waiter looks for itself.
            if waiting.is_empty() || woken.is_err() {
                self.last_swap = None;
            }
            let told = self.tell_other_replicas(&service, waiting).await;
            [woken, told].iter().filter_map(|result| result.as_ref().err()).for_each(Refused::log);
        }
    }

    async fn wake_waiters(&mut self, service: &Service) -> Reply<()> {
        let since = self.last_swap.unwrap_or(i64::MAX);
        let (latest, changed) = service.with_requests(move |store| Ok(store.changes(since)?)).await?;
        if latest < since {
            service.waiters.wake_all();
        }
        changed.iter().for_each(|id| service.waiters.wake(id));
        self.last_swap = Some(latest);
        Ok(())
    }

    async fn tell_other_replicas(&mut self, service: &Service, waiting: Newest) -> Reply<()> {
        let is_fresh = waiting.is_empty() || self.noted_at.is_some_and(|time| time.elapsed() < RENEW_NOTE);
        if waiting == self.noted && is_fresh {
            return Ok(());
        }
        let (replica, note) = (service.waiters.replica.clone(), json!(waiting).to_string());
        service
            .with_requests(move |store| Ok(store.post_note(&replica, &note, now_ms() + NOTE_LASTS_MS)?))
            .await?;
        (self.noted, self.noted_at) = (waiting, Some(Instant::now()));
        Ok(())
    }
}
