//! One version of a policy, with its services.

use std::sync::Arc;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde_json::Value;
use tokio::sync::Semaphore;
use toolrail::{Context, Dialect, Policy, Route, Services};

use crate::exchange::Exchange;
use crate::process::{Process, ProcessLocal, Shared};
use crate::reloading::{Reloading, Settings};
use crate::{GuardError, UncheckedRoute, policy_error};

pub struct Loaded {
    pub shared: &'static Shared,
    pub guard: toolrail::Guard,
    pub services: Services,
    pub threads: usize,
    /// One for each check that may run at once, under this policy and those before it.
    pub permits: Arc<Semaphore>,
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
    pub settings: Settings,
    /// With the text of its lists, since the files may be broken or gone by the time of a fork.
    pub policy: Policy,
    pub loaded: ProcessLocal<Arc<Loaded>>,
}

#[pymethods]
impl Guard {
    /// For a forked process. It takes no lock, which a thread of the parent might have held.
    fn load_again(&self, py: Python<'_>, process: &Process) -> PyResult<Reloading> {
        py.detach(|| Reloading::load(process, self.policy.clone(), self.settings.clone()))
            .map_err(policy_error)
    }

    fn description(&self) -> PyResult<String> {
        Ok(self.loaded.get()?.guard.description().to_string())
    }

    fn service_names(&self) -> PyResult<Vec<String>> {
        Ok(self.loaded.get()?.services.names())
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
