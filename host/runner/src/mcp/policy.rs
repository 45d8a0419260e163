//! The wrapper's policy, with its services. It is loaded again when its files change.

use std::sync::Arc;

use anyhow::Result;
use toolrail::{Guard, LockFile, Reloading, Services, Store};

use crate::load::{self, GuardOptions};
use crate::state;

pub struct Loaded {
    pub guard: Guard,
    pub services: Services,
}

/// `is_shared` says that other wrappers have the same session.
pub fn start(
    options: &GuardOptions,
    server: String,
    is_shared: bool,
    lock_file: Option<Arc<LockFile>>,
) -> Result<Arc<Reloading<Loaded>>> {
    let sessions = if is_shared { state::store()? } else { Store::memory() };
    let prepare = move |guard: Guard| {
        let mut store = sessions.clone();
        // An edit may add the first limit. Its totals must outlast the wrapper, and the session must go on.
        if !is_shared && guard.description()["has_limits"] == true {
            store = store.with_limits_in(state::store()?);
        }
        let services =
            Services::new(&guard)?.with_store(store).with_lock_file(lock_file.clone()).with_server(&server);
        guard.check_services(&services.names())?;
        Ok(Loaded { guard, services })
    };
    Reloading::new(&options.runtime()?, options.read_policy()?, prepare)?
        .watch(|reload| load::show_reload(reload.as_ref().map(|loaded| &loaded.guard)))
}
