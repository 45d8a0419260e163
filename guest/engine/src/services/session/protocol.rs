//! The store's two operations, and the entries that sessions keep in its logs.
//!
//! The entries are a stored format: a later release must still read what these types wrote.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use toolrail_wire::RefusedCall;

use super::key::Key;
use crate::facts::{Gap, MAX_SESSION_BYTES};
use crate::policy::{Policy, STORE};
use crate::services::need::{Answer, Need, ServiceError};

/// A full log, with room for what surrounds its entries.
const MAX_LOG_BYTES: u32 = MAX_SESSION_BYTES as u32 + (1 << 20);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Entry<T> {
    Turn(T),
    /// The turn with this log's key is in another log.
    See(Key),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Turn<Facts> {
    /// The provider's id for the reply, by which a later request names this turn.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    pub time_ms: u64,
    /// The session begins here, and any entries before it are another's.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_first: bool,
    /// What was already unknown at this turn.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gap: Option<Gap>,
    /// When the model last read an injection, in this turn or before it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub injection_ms: Option<u64>,
    /// The calls that the client never got, and that the provider still wants an answer to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub refused: Vec<RefusedCall>,
    /// Of the facts that a client may send again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub digests: Vec<String>,
    pub facts: Vec<Facts>,
}

#[derive(Deserialize)]
pub(super) struct Log<E> {
    /// How many older entries the store has dropped.
    pub dropped: u64,
    pub entries: Vec<E>,
}

#[derive(Serialize)]
struct Read<'a> {
    key: &'a Key,
}

#[derive(Serialize)]
pub(super) struct Append<'a> {
    pub key: &'a Key,
    pub entries: Vec<&'a RawValue>,
    /// The append happens only if the log has ever had just this many entries.
    pub if_length: Option<u64>,
    pub max_bytes: usize,
    pub ttl_ms: u64,
}

#[derive(Deserialize)]
struct Appended {
    appended: bool,
}

pub(super) fn read(key: &Key, policy: &Policy) -> Need {
    let need = Need::new(0, STORE, "/v1/store/read", &Read { key }, policy.services.store.timeout_ms);
    Need { max_answer_bytes: MAX_LOG_BYTES, ..need }
}

/// The text of the log that a read gave.
pub(super) fn log_text(answer: Answer, policy: &Policy) -> Result<String, ServiceError> {
    answer.check(policy.services.store.timeout_ms, MAX_LOG_BYTES)?;
    Ok(answer.body)
}

pub(super) fn append(id: usize, append: &Append<'_>, policy: &Policy) -> Need {
    Need::new(id, STORE, "/v1/store/append", append, policy.services.store.timeout_ms)
}

/// False where `if_length` did not hold.
pub(super) fn was_appended(answer: &Answer, policy: &Policy) -> Result<bool, ServiceError> {
    let body = answer.json(policy.services.store.timeout_ms)?;
    let Appended { appended } = serde_json::from_str(body.raw()).map_err(|_| ServiceError::Unreadable)?;
    Ok(appended)
}
