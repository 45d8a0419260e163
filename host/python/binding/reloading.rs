//! A policy that follows its files. Python polls it, so that one thread serves all guards and can log.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use pyo3::prelude::*;
use tokio::sync::Semaphore;
use toolrail::{Limits, Policy, Services, Store};

use crate::guard::{Guard, Loaded};
use crate::policy_error;
use crate::process::{Process, ProcessLocal};

/// What stays the same across reloads and forks.
#[derive(Clone)]
pub struct Settings {
    limits: Limits,
    threads: usize,
    store: Store,
    pub live: bool,
    local_approval: bool,
}

impl Settings {
    /// An error if the policy needs what this host doesn't have.
    fn services_for(&self, guard: &toolrail::Guard) -> anyhow::Result<Services> {
        let services = if self.live { Services::new(guard)? } else { Services::for_replay(guard)? };
        let services = services.with_store(self.store.clone());
        services.check_store(guard)?;
        if self.live {
            let mut names = services.names();
            names.extend(self.local_approval.then(|| "approver".to_owned()));
            guard.check_services(&names)?;
        }
        Ok(services)
    }
}

#[pyclass(frozen)]
pub struct Reloading {
    settings: Settings,
    reloading: ProcessLocal<toolrail::Reloading<Loaded>>,
}

impl Reloading {
    pub fn load(process: &Process, policy: Policy, settings: Settings) -> anyhow::Result<Self> {
        let (shared, threads, own_settings) = (process.shared, settings.threads, settings.clone());
        let permits = Arc::new(Semaphore::new(threads));
        let prepare = move |guard| {
            let services = own_settings.services_for(&guard)?;
            Ok(Loaded { shared, guard, services, threads, permits: Arc::clone(&permits) })
        };
        let runtime = shared.runtime.clone().with_limits(settings.limits);
        let reloading = toolrail::Reloading::new(&runtime, policy, prepare)?;
        Ok(Self { settings, reloading: ProcessLocal::new(reloading) })
    }
}

#[pymethods]
impl Reloading {
    #[new]
    #[expect(clippy::too_many_arguments, reason = "Python passes them by name")]
    fn new(
        process: PyRef<'_, Process>,
        policy_file: Option<PathBuf>,
        store: Option<&str>,
        live: bool,
        local_approval: bool,
        deadline_seconds: f64,
        memory_bytes: usize,
        threads: u16,
    ) -> PyResult<Self> {
        let (py, process) = (process.py(), &*process);
        let deadline = Duration::try_from_secs_f64(deadline_seconds).unwrap_or(Duration::MAX);
        let limits = Limits { deadline, memory_bytes };
        let load = || {
            let policy = policy_file.map(Policy::from_file).transpose()?.unwrap_or_default();
            let standard = if live { Store::standard } else { Store::memory };
            let store = store.map(Store::open).transpose()?.unwrap_or_else(standard);
            let settings = Settings { limits, threads: threads.into(), store, live, local_approval };
            Self::load(process, policy, settings)
        };
        py.detach(load).map_err(policy_error)
    }

    fn current(&self) -> PyResult<Guard> {
        let reloading = self.reloading.get()?;
        let loaded = ProcessLocal::new(reloading.current());
        Ok(Guard { settings: self.settings.clone(), policy: reloading.policy(), loaded })
    }

    /// Whether an edit has taken effect. Raises `PolicyError`, once, for one that can't.
    fn poll(&self, py: Python<'_>) -> PyResult<bool> {
        let reloading = self.reloading.get()?;
        Ok(py.detach(|| reloading.poll()).transpose().map_err(policy_error)?.is_some())
    }
}
