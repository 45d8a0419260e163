//! What each back end does, and how much it may hold.

use std::time::{SystemTime, UNIX_EPOCH};

use crate::Error;
use crate::protocol::Append;

/// Append-only logs of JSON values. Each operation is atomic.
pub(crate) trait Logs: Send + Sync {
    /// The whole answer to a read, as JSON.
    fn read(&self, key: &str) -> Result<String, Error>;
    /// False, with nothing changed, if the log's length isn't `if_length`.
    /// It then makes room, but never by evicting this log, which the caller was told is kept.
    fn append(&self, append: &Append<'_>, capacity: Capacity) -> Result<bool, Error>;
}

/// The version of the stored format. A change that an earlier release would misread needs a migration.
///
/// Format 2 differs from 1 only in its approval requests. Opening a store raises its number, and the approval service
/// then [moves the requests](crate::Approvals::migrate).
pub(crate) const FORMAT: u32 = 2;

/// An append deletes at most this many expired logs, so that the first one after a quiet night is quick.
pub(crate) const SWEEP: usize = 32;

/// What all logs together may hold.
#[derive(Clone, Copy)]
pub(crate) struct Capacity {
    pub logs: usize,
    /// Compared with the sum of each log's [`weight`].
    pub bytes: usize,
}

impl Capacity {
    pub const MEMORY: Self = Self { logs: 200_000, bytes: 256 << 20 };
    #[cfg(any(feature = "sqlite", feature = "valkey"))]
    pub const LASTING: Self = Self { logs: 200_000, bytes: 1 << 30 };

    pub fn holds(self, logs: usize, bytes: usize) -> bool {
        logs <= self.logs && bytes <= self.bytes
    }
}

/// Roughly what a back end spends on a log and on an entry, besides their text.
pub(crate) const LOG_OVERHEAD: usize = 512;
pub(crate) const ENTRY_OVERHEAD: usize = 64;

/// The room that a log takes. With its text alone, a flood of tiny entries would pass the capacity.
pub(crate) fn weight(entries: usize, bytes: usize) -> usize {
    LOG_OVERHEAD + entries * ENTRY_OVERHEAD + bytes
}

pub(crate) fn now_ms() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |elapsed| elapsed.as_millis() as i64)
}
