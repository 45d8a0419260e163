//! The servers of `host-runner`: the proxy and the approval service, and the little that its other commands share
//! with them.
//!
//! This crate reaches the guard only through the component. It doesn't depend on the engine or on `wire`, so it
//! can't have a rule of its own about the traffic.

pub mod approvals;
mod listen;
pub mod load;
pub mod log;
pub mod machine;
pub mod proxy;
pub mod report;
pub mod terminal;

/// The script with which every page shows hidden characters.
pub const VISIBLE_JS: &str = include_str!("../assets/visible.js");

/// A command's exit status.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Ran,
    Failed,
    BadInput,
}
