//! Which held call an MCP cancellation is about.
//!
//! A client gives up on a call with a second request, and may leave the first one open. If that call then got
//! its approval it would still run. But every client numbers its requests from 1, so the id alone could be
//! anyone's: a cancellation counts only within a session, or else under the same credentials.

use sha2::{Digest, Sha256};
use toolrail_json::Value;
use toolrail_wire::McpRequest;

/// Stands for one request of one client.
pub type RequestKey = [u8; 32];

/// What a gateway must know of an MCP request, apart from its verdict.
#[derive(Debug, Default)]
pub struct McpTraffic {
    /// The calls that it makes. It is empty if nothing tells its client from others.
    pub calls: Vec<RequestKey>,
    /// The calls that it cancels.
    pub cancels: Vec<RequestKey>,
    pub runs_a_tool: bool,
    has_session: bool,
}

impl McpTraffic {
    /// Whether a cancellation ends the `open` calls that have its key. In a session, a second one is a retry.
    /// Clients may share their credentials, so outside a session it could be someone else's.
    pub fn may_cancel(&self, open: usize) -> bool {
        self.has_session || open == 1
    }

    /// `header` gives the value of one of the request's headers.
    pub fn of(body: &str, header: impl Fn(&str) -> Option<String>) -> Self {
        // A body that can't be read is refused by its own check.
        let request = toolrail_json::parse(body).and_then(McpRequest::read).unwrap_or_default();
        let named =
            |name: &'static str| header(name).filter(|value| !value.is_empty()).map(|value| (name, value));
        let client = named("mcp-session-id").or_else(|| named("authorization"));
        let keys = |ids: &[Value<'_>]| match &client {
            Some((name, value)) => ids
                .iter()
                .map(|id| Sha256::digest([name, value.as_str(), id.raw()].join("\n")).into())
                .collect(),
            None => Vec::new(),
        };
        Self {
            calls: keys(&request.calls),
            cancels: keys(&request.cancelled),
            runs_a_tool: !request.calls.is_empty(),
            has_session: named("mcp-session-id").is_some(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CALL: &str = r#"{"id": 1, "method": "tools/call", "params": {"name": "pay"}}"#;
    const CANCEL: &str = r#"{"method": "notifications/cancelled", "params": {"requestId": 1}}"#;

    fn cancels(caller: (&str, &str), canceller: (&str, &str)) -> bool {
        let read = |body, (name, value): (&str, &str)| {
            McpTraffic::of(body, |wanted| (wanted == name).then(|| value.to_owned()))
        };
        read(CANCEL, canceller).cancels.iter().any(|key| read(CALL, caller).calls.contains(key))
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
