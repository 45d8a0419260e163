//! Refusals, in each dialect's own error shape.

use serde_json::json;

use crate::Dialect;

/// A whole HTTP reply.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reply {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: String,
}

impl Reply {
    pub(crate) fn json(status: u16, body: String) -> Self {
        let mut headers = vec![("content-type".to_owned(), "application/json".to_owned())];
        if status >= 400 {
            headers.push(("x-should-retry".to_owned(), "false".to_owned()));
        }
        Self { status, headers, body }
    }
}

#[derive(Debug, Clone)]
pub struct Refusal {
    /// Never 408, 409, 429 or 5xx, which SDKs retry.
    pub status: u16,
    pub code: &'static str,
    pub message: String,
    /// Answer as the assistant, where the dialect can, and not with an error.
    pub as_message: bool,
}

impl Refusal {
    pub fn error(status: u16, code: &'static str, message: String) -> Self {
        Self { status, code, message, as_message: false }
    }

    pub(crate) fn error_body(&self, dialect: Dialect) -> String {
        let Self { status, code, message, .. } = self;
        match dialect {
            Dialect::OpenaiChat | Dialect::OpenaiResponses => {
                json!({"error": {"message": message, "type": "invalid_request_error", "param": null, "code": code}})
            }
            Dialect::Anthropic => {
                json!({"type": "error", "error": {"type": "invalid_request_error", "message": message, "code": code}})
            }
            Dialect::Gemini => json!({"error": {"code": status, "message": message, "status": "FAILED_PRECONDITION"}}),
            Dialect::Mcp => json!({"jsonrpc": "2.0", "id": null, "error": self.rpc_error()}),
            Dialect::Event => json!({"error": code, "message": message}),
        }
        .to_string()
    }

    pub(crate) fn rpc_error(&self) -> serde_json::Value {
        json!({"code": -32602, "message": self.message, "data": {"code": self.code}})
    }
}

/// The explanation, set apart from any text that the model wrote before it.
pub(crate) fn after_text(has_text: bool, explanation: &str) -> String {
    if has_text { format!("\n\n{explanation}") } else { explanation.to_owned() }
}
