//! The reasons why traffic can't be checked. Outside monitor mode, each of them stops it.

use toolrail_wire::Refusal;

use crate::checks::BodyError;

/// A `&str` here says what was being read, such as "request".
#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error("Toolrail can't check the {0}: {1}")]
    Unreadable(&'static str, BodyError),
    #[error("Toolrail can't check the {0}: it is over the limit of 32 MiB")]
    TooLarge(&'static str),
    #[error("Toolrail can't check the {0}: it is not valid UTF-8")]
    NotUtf8(&'static str),
    #[error("Toolrail can't check the request: it is compressed, and not once with gzip or zstd")]
    UnknownCoding,
    #[error(
        "Toolrail can't check the request: it is damaged, or not compressed as its `Content-Encoding` says"
    )]
    Damaged,
    #[error("Toolrail can't check the response: it is compressed")]
    CompressedResponse,
    #[error(
        "Toolrail can't check the response: the upstream redirected, which would lead the client around the guard"
    )]
    Redirected,
    #[error("Toolrail refused `{0}`: servers would read its path differently.")]
    AmbiguousRoute(String),
    #[error(
        "Toolrail refused `{0}`: it can't check this route. To forward it unchecked, list it under `exempt_routes`."
    )]
    UnknownRoute(String),
    #[error("Toolrail can't check a WebSocket. It checks this route over HTTP.")]
    WebSocket,
    #[error("Toolrail withheld the {0}: the store failed, so later calls could not be checked against it")]
    Unsaved(&'static str),
    #[error("Toolrail can't check the server's tools: the lock file {0}")]
    Unpinned(String),
    #[error("Toolrail stopped the exchange: its host called out of order: {0}")]
    OutOfOrder(&'static str),
    #[error("Toolrail stopped the exchange: it ended before the check did")]
    Closed,
    #[error("Toolrail stopped the exchange: {cause}")]
    Aborted { status: u16, cause: String },
}

impl Failure {
    pub fn refusal(&self) -> Refusal {
        let (status, code) = match self {
            Self::AmbiguousRoute(_) | Self::UnknownRoute(_) => (403, "unchecked_route"),
            Self::TooLarge(_) => (413, "guard_error"),
            // At this status Codex goes over to HTTP. At any other it tries again.
            Self::WebSocket => (426, "unchecked_route"),
            Self::UnknownCoding | Self::CompressedResponse => (415, "guard_error"),
            Self::Aborted { status, .. } => (*status, "guard_error"),
            _ => (400, "guard_error"),
        };
        Refusal::error(status, code, self.to_string())
    }
}
