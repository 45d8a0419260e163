//! Approval requests, as JSON text that the store doesn't read.
//!
//! A request has three parts. Its *state* is small, and changes only by compare-and-swap, so a race has one
//! winner. Its *summary* and its *call* never change, and only the call can be large.

use crate::Error;

/// Which of three lists a request is in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// People have still to decide.
    Pending,
    /// A gateway has still to hear of the decision.
    Decided,
    Ended,
}

/// A request's state, and what the store finds it by.
#[derive(Debug, Clone)]
pub struct Record {
    pub id: String,
    pub state: String,
    pub stage: Stage,
    /// Its place in its stage's list.
    pub time_ms: i64,
    /// A retry finds it under any of these. A key leads to one request.
    pub keys: Vec<String>,
}

#[derive(Debug, Clone)]
pub struct NewRequest {
    pub record: Record,
    pub summary: String,
    pub call: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Inserted {
    Yes,
    /// Another request has taken its first key meanwhile.
    Overtaken,
    /// There is no room for another pending request.
    Full,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Listed {
    pub state: String,
    pub summary: String,
}

/// Each operation is atomic.
pub trait Approvals: Send + Sync {
    /// Adds a request, if its first key still leads to `replaces`, or to nothing. All of its keys then lead to it.
    fn insert(&self, new: &NewRequest, replaces: Option<&str>, max_pending: usize)
    -> Result<Inserted, Error>;
    /// The id that each key leads to.
    fn find(&self, keys: &[String]) -> Result<Vec<Option<String>>, Error>;
    fn state(&self, id: &str) -> Result<Option<String>, Error>;
    fn summary(&self, id: &str) -> Result<Option<String>, Error>;
    fn call(&self, id: &str) -> Result<Option<String>, Error>;
    /// Puts the second of each pair in the place of the first. False, with nothing changed, if any state is no
    /// longer the first's. A new key that leads to another request stays that one's.
    fn swap(&self, changes: &[(Record, Record)]) -> Result<bool, Error>;
    /// At most `limit` requests of a stage whose time is `until_ms` or earlier, the latest first.
    fn list(&self, stage: Stage, until_ms: i64, limit: usize) -> Result<Vec<Listed>, Error>;
    /// Deletes at most `limit` requests that ended at `until_ms` or earlier, and says how many.
    fn delete_ended(&self, until_ms: i64, limit: usize) -> Result<usize, Error>;
    /// The number of the latest swap, and the requests that were swapped after swap number `since`.
    fn changes(&self, since: i64) -> Result<(i64, Vec<String>), Error>;

    /// Leaves a note for the other replicas, in the place of this replica's last one.
    fn post_note(&self, replica: &str, note: &str, until_ms: i64) -> Result<(), Error>;
    /// The notes of all other replicas that last beyond `now_ms`.
    fn notes(&self, replica: &str, now_ms: i64) -> Result<Vec<String>, Error>;

    /// Some of the requests that are still in format 1, where each was one JSON object.
    fn unmigrated(&self, limit: usize) -> Result<Vec<String>, Error>;
    /// Puts these in the place of the requests of format 1 with the same ids, where those are still there.
    fn migrate(&self, requests: &[NewRequest]) -> Result<(), Error>;
}
