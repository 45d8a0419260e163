//! The reasons why traffic can't be checked. Outside monitor mode, each of them stops it.

use toolrail_messages::{Language, Message, failures};
use toolrail_wire::Refusal;

use crate::checks::BodyError;

/// Unless it says otherwise, a `Message` here is what was being read, such as "request".
#[derive(Debug)]
pub(super) enum Failure {
    Unreadable(Message, BodyError),
    TooLarge(Message),
    NotUtf8(Message),
    UnknownCoding,
    Damaged,
    CompressedResponse,
    Redirected,
    AmbiguousRoute(String),
    UnknownRoute(String),
    WebSocket,
    Unsaved(Message),
    /// With what is wrong with the lock file.
    Unpinned(Message),
    OutOfOrder(&'static str),
    Closed,
    Aborted {
        status: u16,
        cause: String,
    },
}

impl Failure {
    pub fn message(&self) -> Message {
        match self {
            Self::Unreadable(what, cause) => failures::unreadable(what.clone(), Message::verbatim(cause)),
            Self::TooLarge(what) => failures::too_large(what.clone()),
            Self::NotUtf8(what) => failures::not_utf8(what.clone()),
            Self::UnknownCoding => failures::unknown_coding(),
            Self::Damaged => failures::damaged(),
            Self::CompressedResponse => failures::compressed_response(),
            Self::Redirected => failures::redirected(),
            Self::AmbiguousRoute(route) => failures::ambiguous_route(route),
            Self::UnknownRoute(route) => failures::unknown_route(route),
            Self::WebSocket => failures::web_socket(),
            Self::Unsaved(what) => failures::unsaved(what.clone()),
            Self::Unpinned(cause) => failures::unpinned(cause.clone()),
            Self::OutOfOrder(cause) => failures::out_of_order(Message::verbatim(cause)),
            Self::Closed => failures::closed(),
            Self::Aborted { cause, .. } => failures::aborted(Message::verbatim(cause)),
        }
    }

    pub fn refusal(&self, language: Language) -> Refusal {
        let (status, code) = match self {
            Self::AmbiguousRoute(_) | Self::UnknownRoute(_) => (403, "unchecked_route"),
            Self::TooLarge(_) => (413, "guard_error"),
            // At this status Codex goes over to HTTP. At any other it tries again.
            Self::WebSocket => (426, "unchecked_route"),
            Self::UnknownCoding | Self::CompressedResponse => (415, "guard_error"),
            Self::Aborted { status, .. } => (*status, "guard_error"),
            _ => (400, "guard_error"),
        };
        Refusal::error(status, code, self.message().text(language))
    }
}
