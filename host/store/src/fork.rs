//! Makes the store safe across `fork()`, which Python's servers call while other threads run.
//!
//! A child has only the thread that forked, so a lock that another thread held would stay locked for
//! ever. And SQLite remembers the file locks of its connections, which a child doesn't inherit: two
//! processes would then write at once, and corrupt the file. So `fork()` waits until no thread is
//! inside a [`Lock`], and closes SQLite's connections first.

use std::cell::Cell;
use std::sync::{Mutex, Once, PoisonError, RwLock, RwLockWriteGuard};

/// Threads inside a [`Lock`] share this, and a thread that forks has it alone.
static GATE: RwLock<()> = RwLock::new(());

thread_local! {
    static FORKING: Cell<Option<RwLockWriteGuard<'static, ()>>> = const { Cell::new(None) };
}

/// A mutex that is never held while the process forks.
#[derive(Default)]
pub(crate) struct Lock<T>(Mutex<T>);

impl<T> Lock<T> {
    /// `work` must not enter another `Lock`: that would deadlock with a waiting `fork()`.
    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        without_fork(|| work(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner)))
    }
}

/// Makes `fork()` wait for `work`, which may take a library's own lock, and must not enter a [`Lock`].
pub(crate) fn without_fork<R>(work: impl FnOnce() -> R) -> R {
    register_handlers();
    let _no_fork = GATE.read().unwrap_or_else(PoisonError::into_inner);
    work()
}

#[cfg(any(feature = "sqlite", feature = "valkey"))]
impl<T> Lock<T> {
    pub const fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    /// For the thread that forks, which has the gate already.
    #[cfg(feature = "sqlite")]
    pub fn while_forking(&self) -> std::sync::MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[expect(unsafe_code, reason = "the standard library has no way to hear of a fork")]
fn register_handlers() {
    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(|| {
        // SAFETY: the handlers are plain functions that last as long as this code is loaded.
        unsafe { libc::pthread_atfork(Some(before_fork), Some(after_fork), Some(after_fork)) };
    });
}

extern "C" fn before_fork() {
    FORKING.set(Some(GATE.write().unwrap_or_else(PoisonError::into_inner)));
    #[cfg(feature = "sqlite")]
    crate::sqlite::close_all();
}

extern "C" fn after_fork() {
    FORKING.set(None);
}
