//! Why the store refused a request, or failed.

use crate::backend::FORMAT;
use crate::protocol::MAX_KEY_CHARACTERS;

/// No message quotes an entry, or a server's address, which may hold a password.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("the store has no route `{0}`")]
    UnknownPath(String),
    #[error("the body is larger than {0} bytes")]
    BodyTooLarge(usize),
    #[error("the body is not valid: {0}")]
    InvalidBody(serde_json::Error),
    #[error("`key` must be 1 to {MAX_KEY_CHARACTERS} ASCII characters")]
    InvalidKey,
    #[error("a counter's `key` is there twice")]
    RepeatedKey,
    #[error("`{member}` is over its limit of {limit}")]
    OverLimit { member: &'static str, limit: u64 },

    #[error("the store's address is empty; write `memory`, a file's path or `redis://HOST`")]
    NoAddress,
    #[error("this store needs the cargo feature `{0}`")]
    MissingFeature(&'static str),
    #[error("can't open the store {place}: {cause}")]
    Open { place: String, cause: Box<Error> },
    #[error("it is another program's database")]
    ForeignDatabase,
    #[error("it has format {0}, and this release reads format {FORMAT}")]
    UnknownFormat(u32),
    #[error("the file {0} was deleted or replaced while in use; the store goes on with what is there now")]
    FileLost(String),

    /// The file or the server failed. An append may still have happened.
    #[error("{0}")]
    Backend(Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    /// The HTTP status that reports this error.
    pub fn status(&self) -> u16 {
        match self {
            Self::InvalidBody(_) | Self::InvalidKey | Self::RepeatedKey | Self::OverLimit { .. } => 400,
            Self::UnknownPath(_) => 404,
            Self::BodyTooLarge(_) => 413,
            _ => 503,
        }
    }

    #[cfg(any(feature = "sqlite", feature = "valkey"))]
    pub(crate) fn backend(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Backend(cause.into())
    }
}
