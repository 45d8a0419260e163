//! The engine as a plugin for the SMG gateway. docs/smg.md is its manual.
//!
//! SMG makes a fresh instance for each call, and forwards the traffic if that call traps or runs long.

#![cfg(target_family = "wasm")]

mod request;
mod response;
mod slot;

#[expect(unsafe_code, reason = "the generated bindings implement the canonical ABI")]
mod bindings {
    use super::Plugin;

    wit_bindgen::generate!({ path: "wit", world: "smg" });
    export!(Plugin);
}

use bindings::exports::smg::gateway::{middleware_on_request, middleware_on_response};
use bindings::smg::gateway::middleware_types as smg;
use toolrail_engine::Header;

/// Keeps a check inside SMG's second and its 64 MB.
const MAX_BODY_BYTES: usize = 2_000_000;

struct Plugin;

impl middleware_on_request::Guest for Plugin {
    fn on_request(request: smg::Request) -> smg::Action {
        request::check(request).map_or_else(smg::Action::Reject, smg::Action::Modify)
    }
}

impl middleware_on_response::Guest for Plugin {
    /// Never `Reject`, with which SMG would still send the body.
    fn on_response(response: smg::Response) -> smg::Action {
        response::check(response).map_or(smg::Action::Continue, smg::Action::Modify)
    }
}

fn headers(headers: &[smg::Header]) -> Vec<Header> {
    headers.iter().map(|header| (header.name.clone(), header.value.clone())).collect()
}

/// SMG leaves the old `content-length` on a new body.
fn edit(body: Option<String>) -> smg::ModifyAction {
    let length =
        |body: &String| smg::Header { name: "content-length".to_owned(), value: body.len().to_string() };
    smg::ModifyAction {
        status: None,
        headers_set: body.iter().map(length).collect(),
        headers_add: Vec::new(),
        headers_remove: Vec::new(),
        body_replace: body.map(String::into_bytes),
    }
}
