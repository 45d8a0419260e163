//! Which held call an MCP cancellation is about.
//!
//! A client gives up on a call with a second request, and may leave the first one open. If that call then got
//! its approval it would still run. But every client numbers its requests from 1, so the id alone could be
//! anyone's: a cancellation counts only within a session, or else under the same credentials.

use sha2::{Digest, Sha256};
use toolrail_json::Value;
use toolrail_wire::{Dialect, McpRequest};

use super::Exchange;

/// Stands for one request of one client.
pub type RequestKey = [u8; 32];

/// What a gateway must know of an MCP request, apart from its verdict.
#[derive(Debug, Default)]
pub struct McpCalls {
    /// Forwarding the request is what runs the tool.
    pub runs_a_tool: bool,
    /// The calls that it makes. It is empty if nothing tells its client from others.
    pub keys: Vec<RequestKey>,
    /// The calls that it cancels.
    pub cancels: Vec<RequestKey>,
    /// Whether to cancel even if several calls wait under one key. In a session they are retries. Clients may
    /// share their credentials, so outside a session one of them could be someone else's.
    pub cancels_retries: bool,
}

impl Exchange {
    /// Of the request that `pre_call` was given, even while its check waits.
    pub fn mcp_calls(&self) -> McpCalls {
        if self.dialect() != Dialect::Mcp {
            return McpCalls::default();
        }
        // A body that can't be read is refused by its own check.
        let request = McpRequest::read(self.request.value()).unwrap_or_default();
        let session = self.head.mcp_session.as_deref();
        let credentials = self.head.authorization.as_deref().filter(|_| session.is_none());
        let key = |id: &Value<'_>| {
            session.or(credentials)?;
            let parts =
                serde_json::to_vec(&(&self.context.principal, session, credentials, id.raw())).ok()?;
            Some(RequestKey::from(Sha256::digest(parts)))
        };
        McpCalls {
            runs_a_tool: !request.calls.is_empty(),
            keys: request.calls.iter().filter_map(key).collect(),
            cancels: request.cancelled.iter().filter_map(key).collect(),
            cancels_retries: session.is_some(),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::{Context, Guard, Source};

    const CALL: &str = r#"{"id": 1, "method": "tools/call", "params": {"name": "pay"}}"#;
    const CANCEL: &str = r#"{"method": "notifications/cancelled", "params": {"requestId": 1}}"#;

    fn cancels(caller: (&str, &str), canceller: (&str, &str)) -> bool {
        let guard = Guard::load(&Source { name: "policy".to_owned(), text: "[]".to_owned() }, &[]).unwrap();
        let read = |body, (name, value): (&str, &str)| {
            let mut exchange = guard.begin(Context::default());
            exchange.request_head("POST", "/mcp", &[(name.to_owned(), value.to_owned())]);
            exchange.pre_call(body);
            exchange.mcp_calls()
        };
        read(CANCEL, canceller).cancels.iter().any(|key| read(CALL, caller).keys.contains(key))
    }

    #[test]
    fn only_the_caller_can_cancel() {
        assert!(cancels(("mcp-session-id", "a"), ("mcp-session-id", "a")));
        assert!(cancels(("authorization", "a"), ("authorization", "a")));
        assert!(!cancels(("mcp-session-id", "a"), ("mcp-session-id", "b")));
        assert!(!cancels(("mcp-session-id", "a"), ("authorization", "a")));
        assert!(!cancels(("accept", "a"), ("accept", "a")));
    }
}
