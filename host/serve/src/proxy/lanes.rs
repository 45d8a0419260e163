//! Where calls into the guest run.
//!
//! The threads that serve connections must stay free for `/healthz` and for streams. So only a quick call runs on one
//! of them. The others queue by their kind, so that none waits behind a slower kind, and a few of each run at a time.

use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::task::block_in_place;

use super::memory::LARGE_BYTES;

/// With no more text than this in its exchange, a call is quick.
const QUICK_BYTES: usize = 8 << 10;
const SMALL_BYTES: usize = 64 << 10;
/// With more open requests than this, even their quick calls could add up to a long wait.
const FEW_REQUESTS: usize = 16;

pub(super) struct Lanes {
    chunks: Semaphore,
    small: Semaphore,
    medium: Semaphore,
    large: Semaphore,
    unpacking: Semaphore,
}

/// The right to run now. With no permit, it runs where it is.
pub(super) struct Turn<'l>(Option<SemaphorePermit<'l>>);

impl Turn<'_> {
    pub fn run<T>(self, call: impl FnOnce() -> T) -> T {
        if self.0.is_some() { block_in_place(call) } else { call() }
    }
}

impl Lanes {
    pub fn new() -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from).max(2);
        let [chunks, small, medium, large, unpacking] =
            [8, 1, 4, 1, 1].map(|each_core| Semaphore::new(each_core * cores));
        Self { chunks, small, medium, large, unpacking }
    }

    /// For a call that may read all the `bytes` of its exchange.
    pub async fn for_check(&self, bytes: usize, open_requests: usize) -> Turn<'_> {
        let lane = match bytes {
            ..=QUICK_BYTES if open_requests <= FEW_REQUESTS => return Turn(None),
            ..=SMALL_BYTES => &self.small,
            _ if bytes <= LARGE_BYTES => &self.medium,
            _ => &self.large,
        };
        Turn(lane.acquire().await.ok())
    }

    pub async fn for_unpacking(&self) -> Turn<'_> {
        Turn(self.unpacking.acquire().await.ok())
    }

    /// Nearly every chunk is quick, but the one that ends the calls has them checked against the whole request.
    pub async fn for_chunk(&self, bytes: usize) -> Turn<'_> {
        Turn(if bytes <= QUICK_BYTES { None } else { self.chunks.acquire().await.ok() })
    }
}

/// For a call that can't wait for a turn.
pub(super) fn run_now<T>(bytes: usize, call: impl FnOnce() -> T) -> T {
    if bytes <= QUICK_BYTES { call() } else { block_in_place(call) }
}
