//! Where in the store a session is.
//!
//! A client chooses the id that it continues, and could name someone else's: to make their words vouch for its
//! calls, or to plant text in their history. So a key is made from the principal too, which only the host can
//! set. It is a hash, so whoever can list the store's keys learns no session's id.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// Ids of different kinds never meet.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum IdKind {
    /// The provider's id for one reply, or for one turn of a thread.
    Turn,
    Conversation,
    Mcp,
    /// The operator's own.
    Named,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Key(String);

impl Key {
    pub fn new(principal: Option<&str>, kind: IdKind, id: &str) -> Self {
        // As a JSON list, no part can run into the next.
        let parts = serde_json::to_string(&(principal, kind, id)).unwrap_or_default();
        Self(format!("session:{:x}", Sha256::digest(parts)))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Enough of the hash to tell sessions apart in a log.
    pub fn short(&self) -> &str {
        self.0.get(self.0.len().saturating_sub(16)..).unwrap_or_default()
    }

    pub fn digest(&self) -> [u8; 32] {
        Sha256::digest(&self.0).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_choice_of_id_reaches_another_principal() {
        let key = |principal, id| Key::new(principal, IdKind::Turn, id);
        assert_ne!(key(Some("ann"), "1"), key(Some("bob"), "1"));
        assert_ne!(key(Some(""), "1"), key(None, "1"));
        assert_ne!(key(Some("a"), r#"b","turn","1"#), key(Some(r#"a","turn","b"#), "1"));
    }
}
