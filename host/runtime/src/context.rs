//! What the host tells the guest of an exchange.

use std::time::UNIX_EPOCH;

use crate::{Context, Dialect};

impl Context {
    /// Live traffic that begins now, with no services.
    pub fn new(dialect: Dialect, request_id: impl Into<String>) -> Self {
        Self { dialect: Some(dialect), ..Self::routed(request_id) }
    }

    /// The same for a proxy, where [`crate::Exchange::request_head`] finds the dialect.
    pub fn routed(request_id: impl Into<String>) -> Self {
        Self {
            dialect: None,
            request_id: request_id.into(),
            principal: None,
            claims: None,
            session: None,
            now_ms: UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64,
            services: Vec::new(),
            live: true,
            explain: false,
        }
    }
}

impl Dialect {
    pub const ALL: [Self; 7] = [
        Self::OpenaiChat,
        Self::OpenaiResponses,
        Self::Anthropic,
        Self::Gemini,
        Self::GeminiInteractions,
        Self::Mcp,
        Self::Event,
    ];

    /// As the WIT and recordings spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::OpenaiChat => "openai-chat",
            Self::OpenaiResponses => "openai-responses",
            Self::Anthropic => "anthropic",
            Self::Gemini => "gemini",
            Self::GeminiInteractions => "gemini-interactions",
            Self::Mcp => "mcp",
            Self::Event => "event",
        }
    }
}
