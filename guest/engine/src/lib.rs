//! Toolrail's policy, its checks, and the state machine of one exchange.
//!
//! The modules are layers, and each uses only those before it: `facts`, `policy`, `checks`, `services`,
//! `exchange`. The engine has no clock, network or randomness. When it needs a service it returns
//! [`Next::Wait`], and the host makes the call.

mod checks;
mod exchange;
mod facts;
mod policy;
mod services;

pub use checks::Outcome;
pub use exchange::{
    Action, Exchange, Guard, Handling, Header, HeaderEdit, McpCalls, Next, Plan, RequestKey, Route, Step,
    Verdict,
};
pub use facts::{Context, Machine};
pub use policy::{ShellExample, bundle, can_name_path, can_name_tool, list_names, shell_examples};
pub use services::{Answer, Lock, Need};
pub use toolrail_format::Source;
pub use toolrail_wire::{Dialect, MAX_BODY_BYTES, Reply};

/// How the engine matches names and values, for tools that read recordings beside it and must agree with it.
pub mod matching {
    pub use crate::checks::{count_items, has_valid_arguments, is_copy, is_recipient};
    pub use crate::facts::effects::{Action, ToolFacts, spaced};
    pub use crate::facts::normal::{Address, Form, Needle, addresses, searchable, searchable_values};
    pub use crate::facts::{CallRecord, Calls, amount_in_text, clip_name};
    pub use crate::policy::ToolNames;
    pub use toolrail_format::file::Effect;
}
