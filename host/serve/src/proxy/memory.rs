//! Keeps the whole process under its limit on memory.
//!
//! It goes by the resident size that the system reports, so bodies, instances, sessions and buffers all count.
//! What is cheapest to refuse is refused first, and that leaves room for the rest: a large request, then any new
//! request, and last an exchange that is under way.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use tokio::sync::{Semaphore, SemaphorePermit};

/// Percentages of the limit.
const TIGHT: usize = 45;
const FOR_LARGE_REQUESTS: usize = 70;
const FOR_REQUESTS: usize = 80;
const FOR_OPEN_EXCHANGES: usize = 90;

const LARGE_BYTES: usize = 1 << 20;
/// A check takes about this many times its body.
const CHECK_FACTOR: usize = 4;
/// Asking the system costs more than a small check does.
const SAMPLE_AGE: Duration = Duration::from_millis(2);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    Request,
    Response,
}

pub(super) struct Memory {
    limit: usize,
    sample: Mutex<(Instant, usize)>,
    /// What the large checks that are running may still take.
    reserved: AtomicUsize,
    /// Large checks queue apart, so that the others never wait behind them.
    large_checks: Semaphore,
    other_checks: Semaphore,
}

/// One check's turn to run, and its memory.
pub(super) struct Turn<'m> {
    memory: &'m Memory,
    reserved: usize,
    _permit: Option<SemaphorePermit<'m>>,
}

fn resident_bytes() -> usize {
    memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem)
}

/// The allocator keeps what was freed, which would count as used.
pub(super) fn release_freed() {
    // SAFETY: it only returns free pages to the system.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::malloc_trim(0);
    }
}

impl Memory {
    pub fn new(limit: usize) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self {
            limit,
            sample: Mutex::new((Instant::now(), resident_bytes())),
            reserved: AtomicUsize::default(),
            large_checks: Semaphore::new(cores.max(2)),
            other_checks: Semaphore::new(8 * cores),
        }
    }

    /// An error if the policy alone leaves too little.
    pub fn check_at_start(&self) -> Result<()> {
        release_freed();
        let used = resident_bytes();
        ensure!(
            used < self.share(FOR_LARGE_REQUESTS),
            "the policy takes {} MiB, so raise --max-memory-mib",
            used >> 20
        );
        Ok(())
    }

    pub fn used(&self) -> usize {
        let mut sample = self.sample.lock().unwrap_or_else(PoisonError::into_inner);
        if sample.0.elapsed() > SAMPLE_AGE {
            *sample = (Instant::now(), resident_bytes());
        }
        sample.1
    }

    fn share(&self, percent: usize) -> usize {
        self.limit / 100 * percent
    }

    /// Whether memory is worth more now than the caches that it holds.
    pub fn is_tight(&self) -> bool {
        self.used() > self.share(TIGHT)
    }

    fn check(&self, more: usize, percent: usize) -> Result<(), String> {
        if self.used().saturating_add(more) <= self.share(percent) {
            return Ok(());
        }
        Err(format!(
            "there is no room under the limit of {} MiB of memory (--max-memory-mib)",
            self.limit >> 20
        ))
    }

    fn ceiling(side: Side, body_bytes: usize) -> usize {
        match side {
            Side::Request if body_bytes > LARGE_BYTES => FOR_LARGE_REQUESTS,
            Side::Request => FOR_REQUESTS,
            Side::Response => FOR_OPEN_EXCHANGES,
        }
    }

    /// An error, which names the limit, unless a body of this size could be checked.
    pub fn check_room(&self, side: Side, body_bytes: usize) -> Result<(), String> {
        self.check(CHECK_FACTOR * body_bytes, Self::ceiling(side, body_bytes))
    }

    /// For a check that turns out to need more than was thought.
    pub fn check_growth(&self, bytes: usize) -> Result<(), String> {
        self.check(bytes, FOR_OPEN_EXCHANGES)
    }

    /// Waits for other checks to end, if that will make room for this one.
    pub async fn turn(&self, side: Side, body_bytes: usize) -> Result<Turn<'_>, String> {
        if body_bytes <= LARGE_BYTES {
            return Ok(Turn { memory: self, reserved: 0, _permit: self.other_checks.acquire().await.ok() });
        }
        let permit = self.large_checks.acquire().await.ok();
        let needed = CHECK_FACTOR * body_bytes;
        loop {
            let of_others = self.reserved.fetch_add(needed, Ordering::Relaxed);
            match self.check(of_others + needed, Self::ceiling(side, body_bytes)) {
                Ok(()) => return Ok(Turn { memory: self, reserved: needed, _permit: permit }),
                Err(cause) => {
                    self.reserved.fetch_sub(needed, Ordering::Relaxed);
                    if of_others == 0 {
                        return Err(cause);
                    }
                }
            }
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.memory.reserved.fetch_sub(self.reserved, Ordering::Relaxed);
    }
}
