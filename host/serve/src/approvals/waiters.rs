//! Which calls a gateway is holding right now.
//!
//! This is not part of a request's state, since it must end with the process. Each replica keeps its own
//! waiters in memory, and tells the others in a note that soon lapses.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tokio::sync::Notify;
use toolrail_store::Approvals;

use super::access::Reply;
use crate::listen::now_ms;

/// How long a gateway counts as waiting between two of its polls.
const BETWEEN_POLLS: Duration = Duration::from_secs(3);

/// By a request's id, the number of its newest attempt that is waiting.
pub(super) type Newest = BTreeMap<String, usize>;

pub(super) struct Waiters {
    /// This process's name among the replicas.
    pub replica: String,
    by_request: Mutex<HashMap<String, OfRequest>>,
    is_stopping: AtomicBool,
}

#[derive(Default)]
struct OfRequest {
    by_attempt: BTreeMap<usize, Waiter>,
    changed: Arc<Notify>,
}

#[derive(Default)]
struct Waiter {
    open_polls: usize,
    is_expected_until: Option<Instant>,
}

/// A gateway's presence, for as long as this value lasts.
pub(super) struct Visit<'a> {
    waiters: &'a Waiters,
    id: &'a str,
    attempt: usize,
    pub changed: Arc<Notify>,
    /// It stays false if the gateway hangs up.
    pub will_return: bool,
}

impl Drop for Visit<'_> {
    fn drop(&mut self) {
        let mut requests = self.waiters.lock();
        if let Some(waiter) = requests.get_mut(self.id).and_then(|it| it.by_attempt.get_mut(&self.attempt)) {
            waiter.open_polls -= 1;
            waiter.is_expected_until = self.will_return.then(|| Instant::now() + BETWEEN_POLLS);
        }
    }
}

impl Waiters {
    pub fn new() -> Self {
        let replica = uuid::Uuid::new_v4().simple().to_string();
        Self { replica, by_request: Mutex::default(), is_stopping: AtomicBool::new(false) }
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<String, OfRequest>> {
        self.by_request.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn visit<'a>(&'a self, id: &'a str, attempt: usize) -> Visit<'a> {
        let mut requests = self.lock();
        let request = requests.entry(id.to_owned()).or_default();
        request.by_attempt.entry(attempt).or_default().open_polls += 1;
        Visit { waiters: self, id, attempt, changed: Arc::clone(&request.changed), will_return: false }
    }

    pub fn wake(&self, id: &str) {
        if let Some(request) = self.lock().get(id) {
            request.changed.notify_waiters();
        }
    }

    pub fn wake_all(&self) {
        self.lock().values().for_each(|request| request.changed.notify_waiters());
    }

    /// Ends every poll, so that the service can stop. The gateways come back by themselves.
    pub fn stop(&self) {
        self.is_stopping.store(true, Ordering::SeqCst);
        self.wake_all();
    }

    pub fn is_stopping(&self) -> bool {
        self.is_stopping.load(Ordering::SeqCst)
    }

    /// The waiters of this replica. It forgets those that have left.
    pub fn here(&self) -> Newest {
        let (mut requests, now) = (self.lock(), Instant::now());
        requests.retain(|_, request| {
            request.by_attempt.retain(|_, it| it.open_polls > 0 || it.is_expected_until > Some(now));
            !request.by_attempt.is_empty()
        });
        let newest = |request: &OfRequest| request.by_attempt.keys().next_back().copied().unwrap_or_default();
        requests.iter().map(|(id, request)| (id.clone(), newest(request))).collect()
    }

    /// The waiters of all replicas.
    pub fn everywhere(&self, store: &dyn Approvals) -> Reply<Newest> {
        let notes = store.notes(&self.replica, now_ms())?;
        let mut all = self.here();
        for note in notes {
            for (id, attempt) in serde_json::from_str::<Newest>(&note).map_err(anyhow::Error::new)? {
                let newest = all.entry(id).or_default();
                *newest = attempt.max(*newest);
            }
        }
        Ok(all)
    }
}
