//! Bounds the work of expressions by counting it, since the guest has no clock.
//!
//! A unit is about one byte that is read or kept. All the calls of a turn share one budget, so a reply with very
//! many calls can't multiply it.

use std::cell::Cell;

use cel::ExecutionError;

const PER_TURN: usize = 40_000_000;
/// Of evaluating one node of an expression.
pub(super) const STEP: usize = 16;
/// Of one value in a list or a map, besides its text.
pub(super) const VALUE: usize = 64;

thread_local! {
    /// The crate gives a function no way to reach its caller's state, so the budget is here during an evaluation.
    static LEFT: Cell<usize> = const { Cell::new(0) };
}

pub(crate) struct Budget(usize);

impl Default for Budget {
    fn default() -> Self {
        Self(PER_TURN)
    }
}

impl Budget {
    pub(super) fn lend<T>(&mut self, work: impl FnOnce() -> T) -> T {
        LEFT.set(self.0);
        let result = work();
        self.0 = LEFT.get();
        result
    }

    /// For work that is done for an expression, outside it. False if there isn't enough left.
    pub fn spend_steps(&mut self, steps: usize) -> bool {
        self.lend(|| spend(steps.saturating_mul(STEP)).is_ok())
    }
}

/// `||` and `exists` pass over other errors, but not over this one.
pub(super) fn spend(units: usize) -> Result<(), ExecutionError> {
    LEFT.set(LEFT.get().checked_sub(units).ok_or(ExecutionError::Interrupted)?);
    Ok(())
}
