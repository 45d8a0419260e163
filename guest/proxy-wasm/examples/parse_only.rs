//! The baseline of tests/bench/envoy.py: a filter that buffers and parses both bodies, and checks nothing.

#![cfg(target_family = "wasm")]

use proxy_wasm::traits::{Context, HttpContext};
use proxy_wasm::types::Action;
use serde_json::Value;

proxy_wasm::main! {{
    proxy_wasm::set_http_context(|_, _| Box::new(ParseOnly));
}}

struct ParseOnly;

fn hold_until(is_last: bool, body: impl FnOnce() -> Option<Vec<u8>>) -> Action {
    if !is_last {
        return Action::Pause;
    }
    std::hint::black_box(body().map(|body| serde_json::from_slice::<Value>(&body)));
    Action::Continue
}

impl Context for ParseOnly {}

impl HttpContext for ParseOnly {
    fn on_http_request_headers(&mut self, _: usize, is_last: bool) -> Action {
        hold_until(is_last, || None)
    }

    fn on_http_request_body(&mut self, size: usize, is_last: bool) -> Action {
        hold_until(is_last, || self.get_http_request_body(0, size))
    }

    fn on_http_response_headers(&mut self, _: usize, is_last: bool) -> Action {
        hold_until(is_last, || None)
    }

    fn on_http_response_body(&mut self, size: usize, is_last: bool) -> Action {
        hold_until(is_last, || self.get_http_response_body(0, size))
    }
}
