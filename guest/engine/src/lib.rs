//! Toolrail's policy, its rules, and the state machine of one exchange.
//!
//! Data flows one way: body, spans, findings, verdict, edits. The engine has no clock, network or
//! randomness; when it needs a service it returns [`Next::Wait`] and the host makes the call.

mod cancellation;
mod decimal;
mod exchange;
mod guard;
mod inspect;
mod memo;
mod normal;
mod origin;
mod policy;
mod report;
mod rules;
mod services;

pub use cancellation::{McpTraffic, RequestKey};
pub use exchange::{Action, Context, Exchange, Next, Step, Verdict};
pub use guard::{Guard, Route};
pub use policy::{bundle, can_name_path, can_name_tool, list_names};
pub use report::Outcome;
pub use services::{Answer, Need};
pub use toolrail_format::Source;
pub use toolrail_wire::{
    ARGUMENT_HEADERS, BYTE_HEADERS, Dialect, MAX_BODY_BYTES, REROUTING_HEADERS, Reply, is_foreign_failure,
};
