//! What is sent in place of a refused body, in each dialect's own error shape.

use toolrail_json::{Json, Object};

use crate::Dialect;

/// The `type` of an error in OpenAI's and Anthropic's APIs.
pub(crate) const INVALID_REQUEST: &str = "invalid_request_error";
const BLOCKED_BY_POLICY: &str = "blocked_by_policy";
const RPC_INVALID_PARAMS: i32 = -32602;

/// A whole HTTP reply.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reply {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: String,
}

impl Reply {
    pub(crate) fn json(status: u16, body: Json) -> Self {
        let mut headers = vec![("content-type".to_owned(), "application/json".to_owned())];
        // Only a host that is overloaded or stopping gives these two, and then another attempt may succeed.
        if status >= 400 && !matches!(status, 429 | 503) {
            headers.push(("x-should-retry".to_owned(), "false".to_owned()));
        }
        Self { status, headers, body: body.into_string() }
    }
}

#[derive(Debug, Clone)]
pub struct Refusal {
    /// SDKs retry 408, 409, 429 and 5xx, so no verdict has those.
    pub status: u16,
    pub code: &'static str,
    pub message: String,
    /// Answer as the assistant, where the dialect can, and not with an error.
    pub as_message: bool,
    /// What the assistant says in the place of `message`. It shows values, so no API's error holds it.
    pub notice: Option<String>,
}

impl Refusal {
    pub fn error(status: u16, code: &'static str, message: String) -> Self {
        Self { status, code, message, as_message: false, notice: None }
    }

    /// The policy's own refusal, as opposed to a failure.
    pub fn denial(message: String) -> Self {
        Self::error(400, BLOCKED_BY_POLICY, message)
    }

    /// A failure may not come again, so an agent may retry it. A denial must be shown once.
    pub(crate) fn is_denial(&self) -> bool {
        self.code == BLOCKED_BY_POLICY
    }

    pub(crate) fn explanation(&self) -> &str {
        self.notice.as_ref().unwrap_or(&self.message)
    }

    pub(crate) fn error_body(&self, dialect: Dialect) -> Json {
        let Self { status, code, message, .. } = self;
        let body = match dialect {
            Dialect::OpenaiChat | Dialect::OpenaiResponses => {
                let error = Object::new()
                    .with("message", message)
                    .with("type", INVALID_REQUEST)
                    .with("param", Json::null())
                    .with("code", code);
                Object::new().with("error", error)
            }
            Dialect::Anthropic => {
                let error =
                    Object::new().with("type", INVALID_REQUEST).with("message", message).with("code", code);
                Object::new().with("type", "error").with("error", error)
            }
            Dialect::Gemini => {
                let error = Object::new()
                    .with("code", status)
                    .with("message", message)
                    .with("status", "FAILED_PRECONDITION");
                Object::new().with("error", error)
            }
            Dialect::GeminiInteractions => {
                Object::new().with("error", Object::new().with("code", code).with("message", message))
            }
            Dialect::Mcp => {
                Object::new().with("jsonrpc", "2.0").with("id", Json::null()).with("error", self.rpc_error())
            }
            Dialect::Event => {
                Object::new().with("error", code).with("message", message).with("notice", &self.notice)
            }
        };
        body.finish()
    }

    pub(crate) fn rpc_error(&self) -> Object {
        let data = Object::new().with("code", self.code);
        Object::new().with("code", RPC_INVALID_PARAMS).with("message", &self.message).with("data", data)
    }
}

/// The explanation, set apart from any text that the model wrote before it.
pub(crate) fn after_text(has_text: bool, explanation: &str) -> String {
    if has_text { format!("\n\n{explanation}") } else { explanation.to_owned() }
}
