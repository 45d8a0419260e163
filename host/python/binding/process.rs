//! What belongs to one process.
//!
//! `fork()` copies memory but only one thread. In the child, a lock may be held for good, the deadline
//! clock stands still, and each connection is shared with the parent. So the child makes everything
//! anew, and neither uses nor drops what it inherited.

use std::sync::{Mutex, mpsc};
use std::{mem, process};

use pyo3::prelude::*;
use toolrail::Runtime;

use crate::GuardError;
use crate::call::Finished;

/// What all the guards of a process share. It is never dropped.
pub struct Shared {
    pub runtime: Runtime,
    pub tokio: tokio::runtime::Runtime,
    pub finished: mpsc::Sender<Finished>,
}

#[pyclass(frozen)]
pub struct Process {
    pub shared: &'static Shared,
    finished: Mutex<mpsc::Receiver<Finished>>,
}

#[pymethods]
impl Process {
    /// This keeps the GIL, so that no thread can fork while wasmtime holds its global locks.
    #[new]
    fn new() -> PyResult<Self> {
        let runtime = Runtime::embedded().map_err(|error| GuardError::new_err(format!("{error:#}")))?;
        let tokio = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .thread_name("toolrail-services")
            .enable_all()
            .build()?;
        let (sender, receiver) = mpsc::channel();
        let shared = Box::leak(Box::new(Shared { runtime, tokio, finished: sender }));
        Ok(Self { shared, finished: Mutex::new(receiver) })
    }

    /// Waits until a service call ends.
    fn next_finished(&self, py: Python<'_>) -> Option<Finished> {
        py.detach(|| self.finished.lock().ok()?.recv().ok())
    }
}

/// A value that only the process that made it can use or drop.
pub struct ProcessLocal<T> {
    owner: u32,
    value: Option<T>,
}

impl<T> ProcessLocal<T> {
    pub fn new(value: T) -> Self {
        Self { owner: process::id(), value: Some(value) }
    }

    pub fn get(&self) -> PyResult<&T> {
        match &self.value {
            Some(value) if self.owner == process::id() => Ok(value),
            _ => Err(GuardError::new_err("an exchange can't go on in a forked process: begin a new one")),
        }
    }
}

impl<T> Drop for ProcessLocal<T> {
    fn drop(&mut self) {
        if self.owner != process::id() {
            mem::forget(self.value.take());
        }
    }
}
