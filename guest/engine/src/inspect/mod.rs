//! One pass over a body: everything that can be decided without waiting for a service.

mod argument;
mod body;
mod call;
mod incoming;
mod outgoing;
mod scan;

use std::rc::Rc;

use toolrail_json::Edits;
use toolrail_scan::input::Scanner;

pub(crate) use self::body::Phase;
pub(crate) use self::scan::{Hit, Scan};
use crate::memo::Memo;
use crate::origin::History;
use crate::policy::Policy;
use crate::report::Report;
use crate::services::{Held, Remembered, Screening};

/// What lasts from one exchange to the next. None of it can change a local verdict.
#[derive(Default)]
pub(crate) struct Workspace {
    scanner: Scanner,
    scans: Memo<u64, (scan::Scanned, Rc<Scan>), { 3 << 20 }>,
    pub screened: Remembered,
    pub chained_ids: Memo<[u8; 32], String, { 256 << 10 }>,
}

/// What a pass found.
#[derive(Default)]
pub(crate) struct Findings {
    pub report: Report,
    pub edits: Edits,
    /// Calls that passed L1 and wait for a judge or a person.
    pub held: Vec<Held>,
    pub is_streamed: bool,
}

pub(crate) struct Inspector<'a> {
    pub policy: &'a Policy,
    pub workspace: &'a mut Workspace,
    pub history: &'a mut History,
    /// Model Armor's answers so far, if the policy has it and the host can reach it.
    pub screening: Option<&'a mut Screening>,
    pub explain: bool,
    pub found: Findings,
}

/// The path of a value as a whole.
pub(crate) fn shown_path(path: &str) -> &str {
    if path.is_empty() { "$" } else { path }
}
