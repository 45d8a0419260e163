//! A policy that is loaded again when its files change.

mod files;
mod losses;
#[cfg(test)]
mod tests;
mod watch;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use anyhow::Result;

use self::watch::{Progress, Watch};
use crate::{Guard, Policy, Runtime};

const POLL: Duration = Duration::from_millis(250);

/// The policy in force, for a program that runs for long. `T` is what the program makes of each [`Guard`].
///
/// An edit to the policy or a list takes effect once the files have been still for half a second, or for
/// three if they lost a line, since half of a file can be valid too. A broken edit leaves the policy as it
/// was, and so does a list that has lost all of its entries.
///
/// ```no_run
/// use toolrail::{Policy, Reloading, Runtime};
///
/// let policy = Reloading::new(&Runtime::embedded()?, Policy::from_file("policy.yaml")?, Ok)?;
/// let policy = policy.watch(|reload| {
///     if let Err(error) = reload {
///         eprintln!("the previous policy stays in force: {error:#}");
///     }
/// })?;
/// let verdict = policy.current().check_call("pay", r#"{"amount": 900}"#);
/// # anyhow::Ok(())
/// ```
pub struct Reloading<T> {
    current: Mutex<Arc<T>>,
    failure: Mutex<Option<String>>,
    /// It is held for as long as a load takes, so no check may need it.
    watch: Mutex<Watch>,
    prepare: Box<dyn Fn(Guard) -> Result<T> + Send + Sync>,
}

impl<T: Send + Sync + 'static> Reloading<T> {
    /// Loads `policy`. If it came from a file, later versions come from that file and the `lists/` beside it.
    ///
    /// `prepare` gets each version before it takes effect, and refuses it with an error. That is the place to
    /// make and check its [`crate::Services`]. Give them all one [`crate::Store`], so that sessions last.
    pub fn new(
        runtime: &Runtime,
        policy: Policy,
        prepare: impl Fn(Guard) -> Result<T> + Send + Sync + 'static,
    ) -> Result<Self> {
        let guard = Guard::with_runtime(runtime, &policy)?;
        Ok(Self {
            current: Mutex::new(Arc::new(prepare(guard.clone())?)),
            failure: Mutex::default(),
            watch: Mutex::new(Watch::new(runtime.clone(), policy, guard)),
            prepare: Box::new(prepare),
        })
    }

    /// Polls on a thread, which ends once the result is dropped. `report` gets what [`Self::poll`] gives.
    pub fn watch(self, mut report: impl FnMut(Result<Arc<T>>) + Send + 'static) -> Result<Arc<Self>> {
        let reloading = Arc::new(self);
        let watched = Arc::downgrade(&reloading);
        thread::Builder::new().name("toolrail-reload".to_owned()).spawn(move || {
            loop {
                thread::sleep(POLL);
                let Some(reloading) = watched.upgrade() else { return };
                // Freeing a large policy takes a while, and the report must not wait for that.
                let _previous = reloading.current();
                if let Some(reload) = reloading.poll() {
                    report(reload);
                }
            }
        })?;
        Ok(reloading)
    }

    /// Looks at the files once, for a program that has a timer of its own. Call it a few times a second.
    ///
    /// It gives the policy that has just taken effect, or why an edit has not. Each failure comes only once.
    /// It blocks while a policy loads, and otherwise reads little but the files' metadata.
    pub fn poll(&self) -> Option<Result<Arc<T>>> {
        let mut watch = lock(&self.watch);
        match watch.step(&self.prepare) {
            Ok(Progress::None) => None,
            Ok(Progress::SameAsInForce) => {
                *lock(&self.failure) = None;
                None
            }
            Ok(Progress::New(prepared)) => {
                let prepared = Arc::new(prepared);
                *lock(&self.failure) = None;
                // The previous one is dropped after the lock is free again.
                let _previous = std::mem::replace(&mut *lock(&self.current), Arc::clone(&prepared));
                Some(Ok(prepared))
            }
            Err(error) => {
                let cause = format!("{error:#}");
                let is_known = lock(&self.failure).replace(cause.clone()) == Some(cause);
                (!is_known).then_some(Err(error))
            }
        }
    }

    /// Take it once for each exchange, which then ends under the policy that it began with.
    pub fn current(&self) -> Arc<T> {
        Arc::clone(&lock(&self.current))
    }

    /// Why the files are not in force, until they are mended. It may quote the policy.
    pub fn failure(&self) -> Option<String> {
        lock(&self.failure).clone()
    }

    /// The policy in force, with the text of its lists. A forked process can start again from it.
    pub fn policy(&self) -> Policy {
        lock(&self.watch).policy()
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
