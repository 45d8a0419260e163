//! Which of an upstream's failures hold text that reaches the model.

use toolrail_json::parse;

use crate::Dialect;

impl Dialect {
    /// MCP's clients read a JSON-RPC error whatever its status, and agents show it to the model.
    pub fn reads_failures(self, content_type: &str) -> bool {
        self == Self::Mcp && content_type.trim().to_ascii_lowercase().starts_with("application/json")
    }
}

/// Whether such a failure is surely not JSON-RPC, as a refused token's is not.
pub fn is_foreign_failure(body: &str) -> bool {
    let is_foreign = |body: toolrail_json::Value<'_>| {
        body.items().next().is_none() && body.get("jsonrpc").is_ok_and(|version| version.is_null())
    };
    body.trim().is_empty() || parse(body).is_ok_and(is_foreign)
}
