//! Counts connections and their requests, so that idle clients can't keep out busy ones.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};

use rustix::process::{Resource, getrlimit, setrlimit};
use tokio::sync::Notify;
use tokio::time::sleep;

use crate::terminal;

/// Connections beyond the limit, on which a client can hear that it is refused, or ask for the server's health.
const SPARE: usize = 64;
/// For logs, stores and the like.
const OTHER_FILES: usize = 64;
/// A request has a connection to its client, and one to the upstream or to a service.
const FILES_EACH: usize = 2;
/// A new connection is idle too, and gets this long to send its request.
const NEW: Duration = Duration::from_millis(100);
const POLL: Duration = Duration::from_millis(10);

pub(super) struct Connections {
    limit: usize,
    /// Why a request past the limit is refused.
    refusal: String,
    next_id: AtomicU64,
    open: Mutex<HashMap<u64, Weak<Connection>>>,
    requests: AtomicUsize,
}

/// Raises the soft limit on open files, which is often 1,024, as far as it may go. Returns the new limit.
fn raise_file_limit(wanted: usize) -> usize {
    let mut limit = getrlimit(Resource::Nofile);
    if limit.current.is_some_and(|current| current < wanted as u64) {
        limit.current = Some(limit.maximum.unwrap_or(u64::MAX).min(wanted as u64));
        let _ = setrlimit(Resource::Nofile, limit);
    }
    getrlimit(Resource::Nofile).current.map_or(usize::MAX, |files| files as usize)
}

impl Connections {
    pub fn new(wanted: usize) -> Self {
        // A request may ask several services at once, so more is asked for than is counted on.
        let files = raise_file_limit(2 * (wanted * FILES_EACH + SPARE + OTHER_FILES));
        let limit = wanted.min(files.saturating_sub(SPARE + OTHER_FILES) / FILES_EACH).max(1);
        let mut reason = "--max-connections".to_owned();
        if limit < wanted {
            reason = format!("the system allows {files} open files");
            terminal::note(&format!("note: {reason}, so at most {limit} connections are served"));
        }
        Self {
            limit,
            refusal: format!("the limit of {limit} connections is reached ({reason})"),
            next_id: AtomicU64::default(),
            open: Mutex::default(),
            requests: AtomicUsize::default(),
        }
    }

    fn open(&self) -> MutexGuard<'_, HashMap<u64, Weak<Connection>>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn count(&self) -> usize {
        self.open().len()
    }

    pub fn is_full(&self) -> bool {
        // The request that asks is open too.
        self.requests.load(Ordering::Relaxed) > self.limit
    }

    pub fn add(self: &Arc<Self>) -> Arc<Connection> {
        let connection = Arc::new(Connection {
            id: self.next_id.fetch_add(1, Ordering::Relaxed),
            all: Arc::clone(self),
            activity: Mutex::new(Activity {
                requests: 0,
                last: Instant::now(),
                has_replied: false,
                is_sending: false,
                is_evicted: false,
            }),
            evicted: Notify::new(),
        });
        self.open().insert(connection.id, Arc::downgrade(&connection));
        connection
    }

    /// Ends when another connection may be accepted.
    pub async fn make_room(&self) {
        while self.count() >= self.limit + SPARE {
            if self.evict_idlest() {
                // Its task must get to close it, or the open files would run out.
                tokio::task::yield_now().await;
            } else {
                sleep(POLL).await;
            }
        }
    }

    /// False if no connection is idle.
    pub fn evict_idlest(&self) -> bool {
        // The last reference to a connection takes the lock, so none may be dropped under it.
        let open: Vec<_> = self.open().values().filter_map(Weak::upgrade).collect();
        let idle = open.iter().filter_map(|connection| Some((connection.idle_since()?, connection)));
        let idlest = idle.min_by_key(|(since, _)| *since).filter(|(since, _)| since.elapsed() >= NEW);
        let Some((_, connection)) = idlest else { return false };
        self.open().remove(&connection.id);
        connection.activity().is_evicted = true;
        connection.evicted.notify_one();
        true
    }

    pub async fn all_closed(&self) {
        while self.count() > 0 || self.requests.load(Ordering::Relaxed) > 0 {
            sleep(POLL).await;
        }
    }
}

struct Activity {
    requests: usize,
    last: Instant,
    has_replied: bool,
    /// A write waits for the client to read.
    is_sending: bool,
    is_evicted: bool,
}

pub(super) struct Connection {
    id: u64,
    all: Arc<Connections>,
    activity: Mutex<Activity>,
    evicted: Notify,
}

impl Connection {
    fn activity(&self) -> MutexGuard<'_, Activity> {
        self.activity.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn note_write(&self, must_wait: bool) {
        let mut activity = self.activity();
        (activity.last, activity.has_replied, activity.is_sending) = (Instant::now(), true, must_wait);
    }

    /// Why it is closed, if that is to make room and its client has heard nothing yet.
    pub fn last_word(&self) -> Option<&str> {
        let activity = self.activity();
        (activity.is_evicted && !activity.has_replied && activity.requests == 0).then_some(&self.all.refusal)
    }

    /// `None` while a request is open or its reply is going out. A head that comes byte by byte is no request yet.
    fn idle_since(&self) -> Option<Instant> {
        let activity = self.activity();
        (activity.requests == 0 && !activity.is_sending).then_some(activity.last)
    }

    pub async fn idle_for(&self, time: Duration) {
        loop {
            match self.idle_since().map(|since| time.saturating_sub(since.elapsed())) {
                Some(Duration::ZERO) => return,
                Some(left) => sleep(left).await,
                None => sleep(time.max(NEW)).await,
            }
        }
    }

    pub async fn evicted(&self) {
        self.evicted.notified().await;
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.all.open().remove(&self.id);
    }
}

/// Counts one request as open, for as long as it lives. Each request has one among its extensions.
pub struct Place {
    connection: Arc<Connection>,
    is_past_limit: bool,
}

impl Place {
    pub(super) fn on(connection: &Arc<Connection>) -> Arc<Self> {
        connection.activity().requests += 1;
        let is_past_limit = connection.all.requests.fetch_add(1, Ordering::Relaxed) >= connection.all.limit;
        Arc::new(Self { connection: Arc::clone(connection), is_past_limit })
    }

    /// An error, which names the limit, if this request is one too many.
    pub fn check(&self) -> Result<(), String> {
        if self.is_past_limit { Err(self.connection.all.refusal.clone()) } else { Ok(()) }
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        self.connection.all.requests.fetch_sub(1, Ordering::Relaxed);
        let mut activity = self.connection.activity();
        (activity.requests, activity.last) = (activity.requests - 1, Instant::now());
    }
}
