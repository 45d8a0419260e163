//! `toolrail._native`: the `toolrail` crate, for the Python package. `_native.pyi` gives its types.
//!
//! No thread that Rust starts ever calls Python, so the interpreter may exit or fork at any moment.

mod call;
mod exchange;
mod guard;
mod process;
mod reloading;

pyo3::import_exception!(toolrail._types, GuardError);
pyo3::import_exception!(toolrail._types, PolicyError);
pyo3::import_exception!(toolrail._types, UncheckedRoute);

fn policy_error(error: anyhow::Error) -> pyo3::PyErr {
    PolicyError::new_err(format!("{error:#}"))
}

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        call::{Call, Need},
        exchange::{Exchange, Step},
        guard::Guard,
        process::Process,
        reloading::Reloading,
    };
}
