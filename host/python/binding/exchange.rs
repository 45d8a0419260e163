//! One request and its response. Each step runs without the GIL.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::IntoPyDict;
use toolrail::{Action, Context, Next, Outcome, Reply, Verdict};

use crate::call::{Answer, Need};
use crate::guard::Loaded;
use crate::process::ProcessLocal;

#[pyclass(frozen, get_all)]
pub struct Step {
    emit: Vec<u8>,
    needs: Vec<Need>,
    verdict: Option<Py<PyAny>>,
}

impl Step {
    fn new(py: Python<'_>, step: toolrail::Step<impl Into<Vec<u8>>>) -> PyResult<Self> {
        let (needs, verdict) = match step.next {
            Next::More => (Vec::new(), None),
            Next::Wait(needs) => (needs.into_iter().map(|need| Need(Arc::new(need))).collect(), None),
            Next::Done(verdict) => (Vec::new(), Some(python_verdict(py, verdict)?.unbind())),
        };
        Ok(Self { emit: step.emit.into(), needs, verdict })
    }
}

fn python_verdict(py: Python<'_>, verdict: Verdict) -> PyResult<Bound<'_, PyAny>> {
    let class = py.import("toolrail._types")?.getattr("Verdict")?;
    let outcome = match verdict.outcome {
        Outcome::Allow => "allow",
        Outcome::Redact => "redact",
        Outcome::Review => "review",
        Outcome::Deny => "deny",
        Outcome::Error => "error",
    };
    match verdict.action {
        Action::Forward => class.call1((outcome, "forward", verdict.report)),
        Action::Replace(body) => class.call1((outcome, "replace", verdict.report, body)),
        Action::Respond(Reply { status, headers, body }) => {
            class.call1((outcome, "respond", verdict.report, body, status, headers.into_py_dict(py)?))
        }
    }
}

struct State {
    loaded: Arc<Loaded>,
    context: Context,
    /// It is begun by the first step, since taking an instance may be too slow for an event loop.
    begun: OnceLock<Mutex<toolrail::Exchange>>,
}

impl Drop for State {
    fn drop(&mut self) {
        // Ending an exchange waits for its instance, in which another exchange's check may be running.
        if let Some(exchange) = self.begun.take()
            && !self.loaded.is_idle()
        {
            self.loaded.shared.tokio.spawn_blocking(|| drop(exchange));
        }
    }
}

/// It ends with its last reference, so a cancelled task can't take it from a thread that is still in it.
#[pyclass(frozen)]
pub struct Exchange(ProcessLocal<State>);

impl Exchange {
    pub fn new(loaded: Arc<Loaded>, context: Context) -> Self {
        Self(ProcessLocal::new(State { loaded, context, begun: OnceLock::new() }))
    }

    fn run<T: Send>(
        &self,
        py: Python<'_>,
        call: impl Send + FnOnce(&mut toolrail::Exchange) -> T,
    ) -> PyResult<T> {
        let State { loaded, context, begun } = self.0.get()?;
        let check = || {
            let exchange = begun.get_or_init(|| Mutex::new(loaded.guard.begin(context.clone())));
            call(&mut exchange.lock().unwrap_or_else(PoisonError::into_inner))
        };
        Ok(py.detach(|| loaded.run(check)))
    }
}

#[pymethods]
impl Exchange {
    /// Whether a step would start at once, with no check to wait for and no instance to load.
    fn is_ready(&self) -> PyResult<bool> {
        let State { loaded, begun, .. } = self.0.get()?;
        Ok(loaded.is_idle() && (begun.get().is_some() || loaded.guard.has_instance_ready()))
    }

    fn pre_call(&self, py: Python<'_>, request: PyBackedBytes) -> PyResult<Step> {
        Step::new(py, self.run(py, |exchange| exchange.pre_call(&*request))?)
    }

    fn post_call(&self, py: Python<'_>, response: PyBackedBytes) -> PyResult<Step> {
        Step::new(py, self.run(py, |exchange| exchange.post_call(&*response))?)
    }

    fn post_call_chunk(&self, py: Python<'_>, chunk: &[u8], last: bool) -> PyResult<Step> {
        Step::new(py, self.run(py, |exchange| exchange.post_call_bytes(chunk, last))?)
    }

    fn resume(&self, py: Python<'_>, answers: Vec<Answer>) -> PyResult<Step> {
        let answers: Vec<_> = answers
            .into_iter()
            .map(|(id, status, body, elapsed_ms)| toolrail::Answer { id, status, body, elapsed_ms })
            .collect();
        Step::new(py, self.run(py, |exchange| exchange.resume(&answers))?)
    }

    fn abort(&self, py: Python<'_>, cause: &str, mid_stream: bool) -> PyResult<Step> {
        Step::new(py, self.run(py, |exchange| exchange.abort(400, cause, mid_stream))?)
    }

    fn keep_alive(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        self.run(py, |exchange| exchange.keep_alive().into())
    }
}
