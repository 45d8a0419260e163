//! Why JSON text can't be read.

/// No message quotes the text, which may hold a user's secrets.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// Holds serde's account of the fault, with its line and column.
    #[error("invalid JSON: {0}")]
    Invalid(String),
    #[error("the key `{0}` is repeated or written in another case")]
    AmbiguousKey(String),
    #[error("`{0}` is not a list")]
    NotAList(String),
}
