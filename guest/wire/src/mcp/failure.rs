//! Which of an upstream's failures hold text that reaches the model.
//!
//! An MCP client reads a JSON-RPC error whatever its HTTP status, and an agent shows it to the model. A server could
//! otherwise put an injection behind a 500, so such a body is checked as any other.

use toolrail_json::parse;

use crate::Dialect;

impl Dialect {
    /// Whether a body of this type must be checked even if its status is a failure.
    pub fn reads_failures(self, content_type: &str) -> bool {
        self == Self::Mcp && content_type.trim().to_ascii_lowercase().starts_with("application/json")
    }
}

/// Whether such a body is surely not JSON-RPC, and so can pass unchecked. An OAuth error is one example.
pub fn is_foreign_failure(body: &str) -> bool {
    let Ok(value) = parse(body) else { return body.trim().is_empty() };
    let is_batch = value.items().next().is_some();
    !is_batch && value.get("jsonrpc").is_ok_and(|version| version.is_null())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_body_that_a_client_might_read_as_json_rpc_is_not_foreign() {
        assert!(is_foreign_failure(" ") && is_foreign_failure(r#"{"error": "invalid_token"}"#));
        for body in [r#"{"jsonrpc": "2.0"}"#, r#"{"JSONRPC": "2.0"}"#, "[{}]", r#"{"jsonrpc": NaN}"#] {
            assert!(!is_foreign_failure(body), "{body}");
        }
    }
}
