//! What the hook itself must remember of a conversation, since no later event says it.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};
use toolrail::Store;

/// As long as any session may last.
const LIFETIME_MS: u64 = 30 * 24 * 3_600_000;
const MAX_BYTES: usize = 1 << 20;

/// A stored format: a later release must still read it.
#[derive(PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Note {
    /// A folder in which the user gave a prompt. The folder of a call is the model's choice.
    Workspace(String),
    /// The digest of a prompt that the model wrote, and that will come as if from the user.
    Scheduled(String),
}

fn digest(text: &str) -> String {
    format!("{:x}", Sha256::digest(text))
}

impl Note {
    pub fn scheduled(prompt: &str) -> Self {
        Self::Scheduled(digest(prompt.trim()))
    }
}

#[derive(Deserialize)]
struct Log {
    entries: Vec<Note>,
}

pub struct Notes<'s> {
    store: &'s Store,
    key: String,
    pub all: Vec<Note>,
}

impl<'s> Notes<'s> {
    pub fn read(store: &'s Store, session: &str) -> Result<Self> {
        let key = format!("hook:{}", digest(session));
        let log: Log =
            serde_json::from_str(&store.answer("/v1/store/read", &json!({"key": key}).to_string())?)?;
        Ok(Self { store, key, all: log.entries })
    }

    pub fn add(&mut self, note: Note) -> Result<()> {
        if !self.all.contains(&note) {
            let append =
                json!({"key": self.key, "entries": [note], "max_bytes": MAX_BYTES, "ttl_ms": LIFETIME_MS});
            self.store.answer("/v1/store/append", &append.to_string())?;
            self.all.push(note);
        }
        Ok(())
    }

    pub fn workspaces(&self) -> impl Iterator<Item = &str> {
        self.all
            .iter()
            .filter_map(|note| if let Note::Workspace(folder) = note { Some(folder.as_str()) } else { None })
    }
}
