//! The engine as a proxy-wasm filter, since Envoy loads no components. docs/envoy.md is its manual.

#![cfg(target_family = "wasm")]

mod callbacks;
mod caller;
mod environment;
mod envoy;
mod filter;
mod held_calls;
mod services;
mod setup;
mod telemetry;
mod wait;

use proxy_wasm::types::LogLevel;

proxy_wasm::main! {{
    // This installs the hook that logs a panic's message.
    proxy_wasm::set_log_level(LogLevel::Info);
    proxy_wasm::set_root_context(|_| Box::<callbacks::Root>::default());
}}
