//! What outlives an exchange: logs for the guest's sessions, counters for its limits, and approval requests.
//!
//! The store knows no policy. docs/store.md has its protocol and its limits.
//!
//! ```
//! let store = toolrail_store::Store::memory();
//! let append = r#"{"key": "k", "entries": [1, "two"], "max_bytes": 1024, "ttl_ms": 60000}"#;
//! assert_eq!(store.answer("/v1/store/append", append)?, r#"{"appended":true}"#);
//! assert_eq!(store.answer("/v1/store/read", r#"{"key": "k"}"#)?, r#"{"dropped":0,"entries":[1,"two"]}"#);
//! # Ok::<(), toolrail_store::Error>(())
//! ```

mod approvals;
mod backend;
mod counters;
mod error;
mod fork;
mod ledger;
mod memory;
mod protocol;
#[cfg(feature = "sqlite")]
mod sqlite;
#[cfg(test)]
#[cfg(all(feature = "sqlite", feature = "valkey"))]
mod tests;
#[cfg(feature = "valkey")]
mod valkey;

use std::sync::Arc;

pub use approvals::{Approvals, Inserted, Listed, NewRequest, Record, Stage};
use backend::{Capacity, Logs};
use counters::{Counters, Release, Reserve};
pub use error::Error;
pub use protocol::{APPEND_PATH, MAX_BODY_BYTES, READ_PATH, RELEASE_PATH, RESERVE_PATH};
use protocol::{Append, Read};

/// Where sessions and the use of limits are kept. Clones share their data, and a store may be used on both sides of `fork()`.
#[derive(Clone)]
pub struct Store {
    logs: Arc<dyn Logs>,
    counters: Arc<dyn Counters>,
    approvals: Arc<dyn Approvals>,
    capacity: Capacity,
    has_logs_in_memory: bool,
    is_read_only: bool,
}

impl Store {
    /// An empty store that lasts as long as this process. A forked child gets a copy of its own.
    pub fn memory() -> Self {
        Self { has_logs_in_memory: true, ..Self::new(memory::Memory::default(), Capacity::MEMORY) }
    }

    /// Sessions in memory, and the use of limits in `limits.db` in the working directory, so that a restart
    /// lifts no limit. The file is made when it is first needed, and that needs the cargo feature `sqlite`.
    pub fn standard() -> Self {
        #[cfg(feature = "sqlite")]
        let counters = Arc::new(sqlite::Sqlite::new("limits.db"));
        #[cfg(not(feature = "sqlite"))]
        let counters = Arc::new(counters::WithoutSqlite);
        Self { counters, ..Self::memory() }
    }

    /// Opens `memory`, the path of an SQLite file, or a Valkey: `redis://HOST`, or `rediss://HOST` for TLS.
    ///
    /// The last two need the cargo features `sqlite` and `valkey`. A Valkey may be any node of a cluster, and
    /// its URL may also start with `valkey://` or `valkeys://`.
    pub fn open(address: &str) -> Result<Self, Error> {
        match address {
            "" => Err(Error::NoAddress),
            // Whoever writes SQLite's name for memory doesn't expect a file either.
            "memory" | ":memory:" => Ok(Self::memory()),
            _ if address.contains("://") => {
                #[cfg(feature = "valkey")]
                return Ok(Self::new(valkey::Valkey::open(address)?, Capacity::LASTING));
                #[cfg(not(feature = "valkey"))]
                return Err(Error::MissingFeature("valkey"));
            }
            _ => {
                #[cfg(feature = "sqlite")]
                return Ok(Self::new(sqlite::Sqlite::open(address)?, Capacity::LASTING));
                #[cfg(not(feature = "sqlite"))]
                return Err(Error::MissingFeature("sqlite"));
            }
        }
    }

    fn new(backend: impl Logs + Counters + Approvals + 'static, capacity: Capacity) -> Self {
        let backend = Arc::new(backend);
        Self {
            logs: backend.clone(),
            counters: backend.clone(),
            approvals: backend,
            capacity,
            has_logs_in_memory: false,
            is_read_only: false,
        }
    }

    /// Whether it can keep the use of limits. The [standard](Self::standard) store makes its file now.
    pub fn check_limits(&self) -> Result<(), Error> {
        self.answer(RESERVE_PATH, r#"{"counters": [], "is_trial": true}"#).map(drop)
    }

    /// Whether it can be written to now, for a health check. It blocks while a file or a server is reached.
    /// The [standard](Self::standard) store is well until it has needed its file.
    pub fn check(&self) -> Result<(), Error> {
        // The totals are in the one back end that lasts, if any does.
        self.counters.check()
    }

    /// The same store, for trying a call out. It answers as if it wrote, and changes nothing.
    pub fn read_only(self) -> Self {
        Self { is_read_only: true, ..self }
    }

    /// Answers one of the guest's requests with JSON. It blocks while a file or a server is reached.
    pub fn answer(&self, path: &str, body: &str) -> Result<String, Error> {
        match path {
            READ_PATH => self.logs.read(&Read::parse(body)?.key),
            APPEND_PATH => {
                let append = Append::parse(body)?;
                let appended = self.is_read_only || self.logs.append(&append, self.capacity)?;
                Ok(format!(r#"{{"appended":{appended}}}"#))
            }
            RESERVE_PATH => {
                let mut request = Reserve::parse(body)?;
                request.is_trial |= self.is_read_only;
                Ok(serde_json::json!(self.counters.reserve(&request)?).to_string())
            }
            RELEASE_PATH => {
                let request = Release::parse(body)?;
                if !self.is_read_only {
                    self.counters.release(&request)?;
                }
                Ok("{}".to_owned())
            }
            _ => Err(Error::UnknownPath(path.to_owned())),
        }
    }

    /// Whether [`Self::answer`] may have to wait for a file or a server, on this path.
    pub fn may_block(&self, path: &str) -> bool {
        !(self.has_logs_in_memory && [READ_PATH, APPEND_PATH].contains(&path))
    }
}

/// The approval requests that are kept in the same place as a store's logs.
pub fn approvals(store: &Store) -> Arc<dyn Approvals> {
    Arc::clone(&store.approvals)
}
