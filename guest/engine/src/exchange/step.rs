//! What an exchange tells its host to do.

use toolrail_wire::{Dialect, Reply};

use crate::checks::Outcome;
use crate::services::Need;

/// A header's name, in any case, and its value.
pub type Header = (String, String);

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum HeaderEdit {
    Set(String, String),
    Remove(String),
}

/// What to do with a request or a response whose head has come.
#[derive(Debug)]
pub struct Plan {
    /// `None` where the route is not checked.
    pub dialect: Option<Dialect>,
    pub headers: Vec<HeaderEdit>,
    pub body: Handling,
}

#[derive(Debug)]
pub enum Handling {
    /// There is nothing in it to check.
    Pass,
    /// Hold it, and hand it over whole.
    Collect,
    /// Hand it over chunk by chunk. A host that can't do so may collect it.
    Stream,
    /// The head alone decides.
    Done(Verdict),
}

#[derive(Debug)]
pub struct Step {
    /// In a stream, what to send on now.
    pub emit: Vec<u8>,
    pub next: Next,
}

#[derive(Debug)]
pub enum Next {
    More,
    Wait(Vec<Need>),
    Done(Verdict),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Action {
    Forward,
    /// Forward this in the body's place. For an event it is the new content, or the new arguments.
    Replace(String),
    Respond(Reply),
}

#[derive(Debug)]
pub struct Verdict {
    /// Of this phase alone.
    pub outcome: Outcome,
    pub action: Action,
    /// The edits that go with a new body.
    pub headers: Vec<HeaderEdit>,
    /// The audit record of the exchange so far, as JSON.
    pub report: String,
}

impl From<Next> for Step {
    fn from(next: Next) -> Self {
        Self { emit: Vec::new(), next }
    }
}
