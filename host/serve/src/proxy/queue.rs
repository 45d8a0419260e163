//! A log that is written on a thread of its own, so that a pipe which nobody reads hangs no request.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use tokio::sync::oneshot;

use crate::log::Log;
use crate::terminal;

/// A log is blocked once a line has waited for this long.
const PATIENCE: Duration = Duration::from_secs(2);
const RETRY: Duration = Duration::from_millis(100);

struct Job {
    line: String,
    queued: Instant,
    /// `None` if nobody waits for the line.
    written: Option<oneshot::Sender<bool>>,
    is_withdrawn: Arc<AtomicBool>,
}

struct Writer {
    log: Log,
    /// When the line that is being written was queued.
    oldest: Mutex<Option<Instant>>,
    queued_bytes: AtomicUsize,
    was_blocked: AtomicBool,
}

pub(super) struct Queue {
    jobs: mpsc::Sender<Job>,
    writer: Arc<Writer>,
}

impl Writer {
    fn run(&self, jobs: mpsc::Receiver<Job>) {
        for mut job in jobs {
            *self.oldest.lock().unwrap_or_else(PoisonError::into_inner) = Some(job.queued);
            while !job.is_withdrawn.load(Ordering::Relaxed) {
                let is_written = self.log.write(&job.line);
                let is_told = job.written.take().is_some_and(|written| written.send(is_written).is_ok());
                if is_written || is_told {
                    break;
                }
                thread::sleep(RETRY);
            }
            if self.queued_bytes.fetch_sub(job.line.len(), Ordering::Relaxed) == job.line.len() {
                *self.oldest.lock().unwrap_or_else(PoisonError::into_inner) = None;
            }
        }
    }
}

impl Queue {
    pub fn start(log: Log) -> Self {
        let (oldest, queued_bytes, was_blocked) = Default::default();
        let writer = Arc::new(Writer { log, oldest, queued_bytes, was_blocked });
        let (jobs, taken) = mpsc::channel();
        let own = Arc::clone(&writer);
        thread::spawn(move || own.run(taken));
        Self { jobs, writer }
    }

    pub fn queued_bytes(&self) -> usize {
        self.writer.queued_bytes.load(Ordering::Relaxed)
    }

    /// Whether the last write failed, or a line has waited too long.
    pub fn is_failing(&self) -> bool {
        let Writer { log, oldest, was_blocked, .. } = &*self.writer;
        let oldest = *oldest.lock().unwrap_or_else(PoisonError::into_inner);
        let is_blocked = oldest.is_some_and(|queued| queued.elapsed() >= PATIENCE);
        if was_blocked.swap(is_blocked, Ordering::Relaxed) != is_blocked && is_blocked && !log.is_failing() {
            terminal::error(&format!("can't write the {}: it is blocked. Does anything read it?", log.name));
        }
        is_blocked || log.is_failing()
    }

    fn send(&self, line: String, written: Option<oneshot::Sender<bool>>) -> Arc<AtomicBool> {
        let is_withdrawn = Arc::default();
        self.writer.queued_bytes.fetch_add(line.len(), Ordering::Relaxed);
        let _ = self.jobs.send(Job {
            line,
            queued: Instant::now(),
            written,
            is_withdrawn: Arc::clone(&is_withdrawn),
        });
        is_withdrawn
    }

    /// The line is tried until it is written. So a log that failed is known to work again with no new traffic.
    pub fn push(&self, line: String) {
        self.send(line, None);
    }

    /// False if the line was not written in time. It is then left out, unless the write had begun.
    pub async fn write(&self, line: String) -> bool {
        let (written, is_written) = oneshot::channel();
        let is_withdrawn = self.send(line, Some(written));
        let is_written = matches!(tokio::time::timeout(PATIENCE, is_written).await, Ok(Ok(true)));
        is_withdrawn.store(!is_written, Ordering::Relaxed);
        is_written
    }
}
