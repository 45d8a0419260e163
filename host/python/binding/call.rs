//! One call to a service.

use std::sync::{Arc, OnceLock};

use futures_util::FutureExt;
use pyo3::prelude::*;
use tokio::task::JoinHandle;

use crate::guard::Guard;
use crate::process::ProcessLocal;

/// A `toolrail::Answer`: its id, status, body and elapsed milliseconds.
pub type Answer = (u32, Option<u16>, String, u32);

/// A call's ticket, its answer, and why it failed if it did.
pub type Finished = (u64, Answer, Option<String>);

#[pyclass(frozen)]
#[derive(Clone)]
pub struct Need(pub Arc<toolrail::Need>);

#[pymethods]
impl Need {
    #[getter]
    fn id(&self) -> u32 {
        self.0.id
    }

    #[getter]
    fn service(&self) -> &str {
        &self.0.service
    }

    #[getter]
    fn body(&self) -> &str {
        &self.0.body
    }
}

/// It is made before it starts, so that Ctrl-C can't come at a moment when nobody could cancel it.
#[pyclass(frozen)]
pub struct Call(ProcessLocal<OnceLock<JoinHandle<()>>>);

#[pymethods]
impl Call {
    #[new]
    fn new() -> Self {
        Self(ProcessLocal::new(OnceLock::new()))
    }

    /// A store in memory answers at once. Any other answer comes from `Process.next_finished`.
    fn start(&self, py: Python<'_>, guard: &Guard, need: &Need, ticket: u64) -> PyResult<Option<Finished>> {
        let (task, loaded, need) = (self.0.get()?, Arc::clone(guard.loaded.get()?), Arc::clone(&need.0));
        let shared = loaded.shared;
        let mut call = Box::pin(async move {
            let (answer, failure) = loaded.services.answer_with_cause(&need).await;
            (ticket, (answer.id, answer.status, answer.body, answer.elapsed_ms), failure)
        });
        let _context = shared.tokio.enter();
        let finished = py.detach(|| call.as_mut().now_or_never());
        if finished.is_none() {
            task.get_or_init(|| tokio::spawn(async move { drop(shared.finished.send(call.await)) }));
        }
        Ok(finished)
    }

    /// Hangs up on the service.
    fn cancel(&self) {
        if let Ok(Some(task)) = self.0.get().map(OnceLock::get) {
            task.abort();
        }
    }
}
