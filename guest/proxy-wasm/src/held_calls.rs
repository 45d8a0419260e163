//! The MCP calls that wait for a judge or a person, in memory that Envoy's workers share.
//!
//! A cancellation may reach another worker than its call did. It takes the call out of this list, and the
//! call's own worker ends the wait once it finds that gone. So the list holds only calls that are waiting.

use proxy_wasm::hostcalls;
use proxy_wasm::types::Status;
use toolrail_engine::{McpCalls, RequestKey};

const NAME: &str = "toolrail.held_mcp_calls";

fn read() -> (Vec<RequestKey>, Option<u32>) {
    let (bytes, version) = hostcalls::get_shared_data(NAME).unwrap_or_default();
    (bytes.unwrap_or_default().as_chunks().0.to_vec(), version)
}

fn change(edit: impl Fn(&mut Vec<RequestKey>)) {
    loop {
        let (mut keys, version) = read();
        edit(&mut keys);
        // With no version a write would go through whatever another worker has written meanwhile. Envoy
        // compares one only with a list that exists, so one that no list has yet will do for the first.
        let version = version.or(Some(u32::MAX));
        if hostcalls::set_shared_data(NAME, Some(keys.as_flattened()), version) != Err(Status::CasMismatch) {
            return;
        }
    }
}

pub fn cancel(request: &McpCalls) {
    for cancelled in &request.cancels {
        change(|keys| {
            if request.cancels_retries || keys.iter().filter(|key| *key == cancelled).count() == 1 {
                keys.retain(|key| key != cancelled);
            }
        });
    }
}

/// One request's calls. They are in the list for as long as this lives.
pub struct HeldCalls(Vec<RequestKey>);

impl HeldCalls {
    pub fn add(calls: Vec<RequestKey>) -> Self {
        change(|keys| keys.extend(&calls));
        Self(calls)
    }

    pub fn is_cancelled(&self) -> bool {
        let (keys, _) = read();
        self.0.iter().any(|call| !keys.contains(call))
    }
}

impl Drop for HeldCalls {
    fn drop(&mut self) {
        change(|keys| {
            // A retry may wait under the same key, and its copy must stay.
            for call in &self.0 {
                if let Some(position) = keys.iter().position(|key| key == call) {
                    keys.swap_remove(position);
                }
            }
        });
    }
}
