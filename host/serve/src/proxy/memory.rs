//! Keeps the whole process under its limit on memory.
//!
//! It goes by the resident size that the system reports, so bodies, instances, sessions and buffers all count.
//! What is cheapest to refuse is refused first, and that leaves room for the rest: a large request, then any new
//! request, and last an exchange that is under way.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

/// Percentages of the limit.
const TIGHT: usize = 45;
const FOR_LARGE_REQUESTS: usize = 70;
const FOR_REQUESTS: usize = 80;
const FOR_OPEN_EXCHANGES: usize = 90;

pub(super) const LARGE_BYTES: usize = 1 << 20;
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
}

/// The memory that one check is expected to take.
pub(super) struct Reservation<'m> {
    memory: &'m Memory,
    bytes: usize,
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

/// Left to itself, glibc keeps tens of megabytes for each thread that has freed a large body, and can't be made to
/// give them back.
fn never_keep_large_blocks() {
    // SAFETY: these only change when memory is returned to the system.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 1 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 1 << 20);
    }
}

impl Memory {
    pub fn new(limit: usize) -> Self {
        never_keep_large_blocks();
        Self {
            limit,
            sample: Mutex::new((Instant::now(), resident_bytes())),
            reserved: AtomicUsize::default(),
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

    /// For a large body. It waits for other checks to end, if that may make room for this one.
    pub async fn reserve(&self, side: Side, body_bytes: usize) -> Result<Reservation<'_>, String> {
        if body_bytes <= LARGE_BYTES {
            return Ok(Reservation { memory: self, bytes: 0 });
        }
        loop {
            let reservation = Reservation { memory: self, bytes: CHECK_FACTOR * body_bytes };
            let of_others = self.reserved.fetch_add(reservation.bytes, Ordering::Relaxed);
            match self.check(of_others + reservation.bytes, Self::ceiling(side, body_bytes)) {
                Ok(()) => return Ok(reservation),
                Err(cause) if of_others == 0 => return Err(cause),
                Err(_) => drop(reservation),
            }
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        self.memory.reserved.fetch_sub(self.bytes, Ordering::Relaxed);
    }
}
