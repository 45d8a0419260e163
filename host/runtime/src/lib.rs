//! A guard for LLM agents. It checks tool calls, tool results and memory writes against a policy,
//! inside a WebAssembly component that has no imports.
//!
//! ```
//! use toolrail::{Guard, Outcome, Policy};
//!
//! let policy = Policy::from_text("[{tool: pay, policy: {amount: {min: 1, max: 100}}}]");
//! let guard = Guard::new(&policy)?;
//! assert_eq!(guard.check_call("pay", r#"{"amount": 900}"#).outcome, Outcome::Deny);
//! # anyhow::Ok(())
//! ```
//!
//! [`Guard::begin`] checks whole API requests and responses, streamed or not, and [`Services`] makes
//! the calls to a judge, Model Armor or an approver. Only [`Action::Forward`] and [`Action::Replace`]
//! let traffic pass. A trap, a deadline or the memory cap gives [`Outcome::Error`].

mod config;
mod context;
mod exchange;
mod guard;
mod in_place;
mod instance;
mod lock_file;
mod memory;
mod policy;
mod pool;
mod reload;
mod runtime;
mod services;
mod shared_scans;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/rust.md")]
struct Manual;

mod bindings {
    wasmtime::component::bindgen!({ path: "../../wit", world: "toolrail", additional_derives: [PartialEq, Eq] });
}

pub use bindings::exports::toolrail::guard::hooks::{
    Action, Answer, Context, Dialect, Handling, Header, HeaderEdit, Machine, McpCalls, Need, Next, Outcome,
    Plan, Reply, Route, Verdict,
};
pub use exchange::{Exchange, Step};
pub use guard::Guard;
pub use lock_file::LockFile;
pub use policy::Policy;
pub use reload::Reloading;
pub use runtime::{Limits, Runtime};
pub use services::{LocalApprover, Services};
pub use toolrail_store::{Error as StoreError, Store};
