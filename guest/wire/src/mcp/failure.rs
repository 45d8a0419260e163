//! An MCP server's failures, whose text reaches the model.
//!
//! A client reads a JSON-RPC error whatever its HTTP status, and the TypeScript SDK quotes any other body in its
//! exception. An agent shows either to the model, so a server could put an injection behind a 500.

use toolrail_json::{Json, Object, Value, parse};

use super::{id_of, one_or_many};

const RPC_INTERNAL_ERROR: i32 = -32603;

/// Whether such a body is surely not JSON-RPC. An OAuth error and a gateway's page are examples.
pub fn is_foreign_failure(body: &str) -> bool {
    let Ok(value) = parse(body) else { return !body.to_ascii_lowercase().contains("jsonrpc") };
    let is_batch = value.items().next().is_some();
    !is_batch && value.get("jsonrpc").is_ok_and(|version| version.is_null())
}

/// A foreign failure as a JSON-RPC error, in which form it can be checked. `None` if no call waits for it.
pub fn failure_as_error(body: &str, request: Value<'_>) -> Option<String> {
    let id = one_or_many(request).map(id_of).find(|id| !id.is_null())?;
    let error = Object::new().with("code", RPC_INTERNAL_ERROR).with("message", "The server failed.");
    let error = error.with("data", parse(body).map_or_else(|_| Json::of(body), Json::of));
    Some(Object::new().with("jsonrpc", "2.0").with("id", id).with("error", error).into_string())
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
