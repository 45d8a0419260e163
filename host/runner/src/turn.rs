//! Keeps a replay's use of the store in the recording's order, while several threads check records.
//!
//! A chained request reads what the one before it wrote. Without this, its verdict would depend on
//! which thread was quicker. A record that doesn't use the store never waits.

use std::sync::{Condvar, Mutex, PoisonError};

#[derive(Default)]
pub struct Turns {
    finished_batches: Mutex<usize>,
    changed: Condvar,
}

/// A batch's place in the recording.
#[derive(Clone, Copy)]
pub struct Turn<'a> {
    turns: Option<&'a Turns>,
    index: usize,
}

impl Turns {
    pub fn of_batch(&self, index: usize) -> Turn<'_> {
        Turn { turns: Some(self), index }
    }

    /// Batches must be reported in their order.
    pub fn finish_batch(&self) {
        *self.finished_batches.lock().unwrap_or_else(PoisonError::into_inner) += 1;
        self.changed.notify_all();
    }

    /// For a run that has ended, perhaps early, so that no thread waits for ever.
    pub fn release_all(&self) {
        *self.finished_batches.lock().unwrap_or_else(PoisonError::into_inner) = usize::MAX;
        self.changed.notify_all();
    }
}

impl Turn<'_> {
    pub const ALONE: Self = Self { turns: None, index: 0 };

    /// Returns once every earlier batch is finished.
    pub fn wait(self) {
        let Some(turns) = self.turns else { return };
        let finished = turns.finished_batches.lock().unwrap_or_else(PoisonError::into_inner);
        drop(turns.changed.wait_while(finished, |finished| *finished < self.index));
    }
}
