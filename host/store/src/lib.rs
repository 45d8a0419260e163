//! What outlives an exchange: logs for the guest's sessions, and approval requests.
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

mod backend;
mod error;
mod fork;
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

pub use backend::Approvals;
use backend::{Capacity, Logs};
pub use error::Error;
pub use protocol::{APPEND_PATH, MAX_BODY_BYTES, READ_PATH};
use protocol::{Append, Read};

/// Where sessions are kept. Clones share their data, and a store may be used on both sides of `fork()`.
#[derive(Clone)]
pub struct Store {
    logs: Arc<dyn Logs>,
    approvals: Arc<dyn Approvals>,
    capacity: Capacity,
    is_in_memory: bool,
}

impl Store {
    /// An empty store that lasts as long as this process. A forked child gets a copy of its own.
    pub fn memory() -> Self {
        Self { is_in_memory: true, ..Self::new(memory::Memory::default(), Capacity::MEMORY) }
    }

    /// Opens `memory`, the path of an SQLite file, or `redis://HOST`.
    ///
    /// The last two need the cargo features `sqlite` and `valkey`.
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

    fn new(backend: impl Logs + Approvals + 'static, capacity: Capacity) -> Self {
        let backend = Arc::new(backend);
        Self { logs: backend.clone(), approvals: backend, capacity, is_in_memory: false }
    }

    /// Answers one of the guest's requests with JSON. It blocks while a file or a server is reached.
    pub fn answer(&self, path: &str, body: &str) -> Result<String, Error> {
        match path {
            READ_PATH => self.logs.read(&Read::parse(body)?.key),
            APPEND_PATH => {
                let appended = self.logs.append(&Append::parse(body)?, self.capacity)?;
                Ok(format!(r#"{{"appended":{appended}}}"#))
            }
            _ => Err(Error::UnknownPath(path.to_owned())),
        }
    }

    /// Whether [`Self::answer`] returns without waiting for a file or a server.
    pub fn is_in_memory(&self) -> bool {
        self.is_in_memory
    }
}

/// The approval requests that are kept in the same place as a store's logs.
pub fn approvals(store: &Store) -> Arc<dyn Approvals> {
    Arc::clone(&store.approvals)
}
