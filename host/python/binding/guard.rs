//! A loaded policy, with its services.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde_json::Value;
use tokio::sync::Semaphore;
use toolrail::{Context, Dialect, Limits, Policy, Route, Services, Store};

use crate::exchange::Exchange;
use crate::process::{Process, ProcessLocal, Shared};
use crate::{GuardError, PolicyError, UncheckedRoute};

/// All that a forked process needs to load the same guard again.
#[derive(Clone)]
struct Settings {
    policy: Policy,
    limits: Limits,
    threads: usize,
    store: Store,
    live: bool,
}

pub struct Loaded {
    pub shared: &'static Shared,
    pub guard: toolrail::Guard,
    pub services: Services,
    threads: usize,
    /// One for each check that may run at once.
    permits: Semaphore,
}

impl Loaded {
    /// Runs a check as soon as fewer than `threads` are running.
    pub fn run<T>(&self, check: impl FnOnce() -> T) -> T {
        let _permit = self.shared.tokio.block_on(self.permits.acquire());
        check()
    }

    /// Whether no check is running, so that another has nothing to wait for.
    pub fn is_idle(&self) -> bool {
        self.permits.available_permits() == self.threads
    }
}

#[pyclass(frozen)]
pub struct Guard {
    settings: Settings,
    pub loaded: ProcessLocal<Arc<Loaded>>,
}

impl Guard {
    fn load(process: &Process, mut settings: Settings) -> anyhow::Result<Self> {
        let (shared, threads) = (process.shared, settings.threads);
        let runtime = shared.runtime.clone().with_limits(settings.limits);
        let guard = toolrail::Guard::with_runtime(&runtime, &settings.policy)?;
        // The files may have changed or gone by the time of a fork.
        settings.policy = settings.policy.with_lists(guard.lists());
        let services = if settings.live { Services::new(&guard)? } else { Services::for_replay(&guard)? };
        let services = services.with_store(settings.store.clone());
        services.check_store(&guard)?;
        let loaded = Loaded { shared, guard, services, threads, permits: Semaphore::new(threads) };
        Ok(Self { settings, loaded: ProcessLocal::new(Arc::new(loaded)) })
    }
}

#[pymethods]
impl Guard {
    #[new]
    fn new(
        process: PyRef<'_, Process>,
        policy_file: Option<PathBuf>,
        store: Option<&str>,
        live: bool,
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
            Self::load(process, Settings { policy, limits, threads: threads.into(), store, live })
        };
        py.detach(load).map_err(policy_error)
    }

    fn load_again(&self, py: Python<'_>, process: &Process) -> PyResult<Self> {
        py.detach(|| Self::load(process, self.settings.clone())).map_err(policy_error)
    }

    fn description(&self) -> PyResult<String> {
        Ok(self.loaded.get()?.guard.description().to_string())
    }

    fn service_names(&self) -> PyResult<Vec<String>> {
        Ok(self.loaded.get()?.services.names())
    }

    fn check_services(&self, services: Vec<String>) -> PyResult<()> {
        self.loaded.get()?.guard.check_services(&services).map_err(policy_error)
    }

    fn route(&self, py: Python<'_>, method: &str, path: &str) -> PyResult<Option<&'static str>> {
        let loaded = self.loaded.get()?;
        match py.detach(|| loaded.guard.route(method, path)) {
            Ok(Route::Pass) => Ok(None),
            Ok(Route::Inspect(dialect)) => Ok(Some(dialect.name())),
            Ok(Route::Refuse(reply)) => {
                let body: Value = serde_json::from_str(&reply.body).unwrap_or_default();
                Err(UncheckedRoute::new_err(body["error"]["message"].as_str().unwrap_or_default().to_owned()))
            }
            Err(error) => Err(GuardError::new_err(error.to_string())),
        }
    }

    #[expect(clippy::too_many_arguments, reason = "Python passes them by name")]
    fn begin(
        &self,
        dialect: &str,
        request_id: String,
        principal: Option<String>,
        claims: Option<String>,
        session: Option<String>,
        services: Vec<String>,
        explain: bool,
    ) -> PyResult<Exchange> {
        let Some(dialect) = Dialect::ALL.into_iter().find(|known| known.name() == dialect) else {
            let names = Dialect::ALL.map(Dialect::name).join(", ");
            return Err(PyValueError::new_err(format!(
                "unknown dialect `{dialect}`: expected one of {names}"
            )));
        };
        let live = self.settings.live;
        let context = Context {
            principal,
            claims,
            session,
            services,
            live,
            explain,
            ..Context::new(dialect, request_id)
        };
        Ok(Exchange::new(Arc::clone(self.loaded.get()?), context))
    }
}

fn policy_error(error: anyhow::Error) -> PyErr {
    PolicyError::new_err(format!("{error:#}"))
}
