//! The way of an edit from the files to the policy in force.
//!
//! Half of a file that is being written can be a valid policy with fewer rules, or a denylist with fewer
//! entries. So new files take effect only once they have been still, and for longer if they drop something.

use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::files::{Change, Files};
use super::losses;
use crate::{Guard, Policy, Runtime};

const STILL: Duration = Duration::from_millis(500);
const STILL_AFTER_A_LOSS: Duration = Duration::from_secs(3);
/// After a failure that may pass with no edit and is cheap to try again, such as a store that is down.
const RETRY_SOON: Duration = Duration::from_secs(3);
/// After a load that failed. That is nearly always a mistake in the files, but may be a starved machine.
const RETRY_LATE: Duration = Duration::from_secs(300);

pub(super) enum Progress<T> {
    None,
    SameAsInForce,
    New(T),
}

#[derive(Clone)]
struct Version {
    /// Without its lists, which the guard has.
    policy: Policy,
    guard: Guard,
}

/// How far the files as they are now have come.
enum Stage {
    Unread,
    /// They take effect once they have been still for this long.
    Loaded(Version, Duration),
    InForce,
}

pub(super) struct Watch {
    runtime: Runtime,
    in_force: Version,
    files: Files,
    stage: Stage,
    retry_at: Instant,
}

impl Watch {
    pub fn new(runtime: Runtime, policy: Policy, guard: Guard) -> Self {
        // A pipe, as in `--policy <(…)`, can be read only once.
        let file = policy.file().filter(|file| !file.exists() || file.is_file()).map(Path::to_owned);
        // The files may have changed since they were read, so they are compared once in any case.
        let stage = if file.is_some() { Stage::Unread } else { Stage::InForce };
        let mut files = Files::default();
        files.follow(file);
        let in_force = Version { policy: policy.with_lists([]), guard };
        Self { runtime, in_force, files, stage, retry_at: Instant::now() }
    }

    pub fn policy(&self) -> Policy {
        self.in_force.policy.clone().with_lists(self.in_force.guard.lists())
    }

    /// Takes the files as far as they may go now.
    pub fn step<T>(&mut self, prepare: impl Fn(Guard) -> Result<T>) -> Result<Progress<T>> {
        self.look();
        if Instant::now() < self.retry_at {
            return Ok(Progress::None);
        }
        if matches!(self.stage, Stage::Unread) && self.files.are_still_for(STILL) {
            let read = self.read();
            // What was read may be half of a file, or have a new list that is still being written.
            if self.look() != Change::None || !self.files.are_still_for(STILL) {
                return Ok(Progress::None);
            }
            self.stage = read.and_then(|policy| self.load(policy)).inspect_err(|error| {
                let is_unreadable = error.root_cause().is::<io::Error>();
                self.retry_at = Instant::now() + if is_unreadable { RETRY_SOON } else { RETRY_LATE };
            })?;
            if matches!(self.stage, Stage::InForce) {
                return Ok(Progress::SameAsInForce);
            }
            // A large list takes seconds to load.
            self.look();
        }
        match &self.stage {
            Stage::Loaded(version, still) if self.files.are_still_for(*still) => {
                let prepared = prepare(version.guard.clone())
                    .inspect_err(|_| self.retry_at = Instant::now() + RETRY_SOON)?;
                (self.in_force, self.stage) = (version.clone(), Stage::InForce);
                Ok(Progress::New(prepared))
            }
            _ => Ok(Progress::None),
        }
    }

    fn look(&mut self) -> Change {
        let change = self.files.look();
        if change == Change::Contents {
            (self.stage, self.retry_at) = (Stage::Unread, Instant::now());
        }
        change
    }

    /// Reads the policy and the lists that it names. Those are followed from now on, even the missing ones.
    fn read(&mut self) -> Result<Policy> {
        let policy = self.in_force.policy.read_again()?;
        let names = policy.list_names(&self.runtime)?;
        self.files.follow(policy.paths(&names));
        policy.with_lists_read(&names)
    }

    fn load(&self, policy: Policy) -> Result<Stage> {
        let old = &self.in_force;
        if old.guard.is_loaded_from(&policy) {
            return Ok(Stage::InForce);
        }
        let guard = Guard::with_runtime(&self.runtime, &policy)?;
        losses::check_not_emptied(&old.guard, &guard)?;
        let is_shorter = policy.text().lines().count() < old.policy.text().lines().count();
        let has_lost = is_shorter || losses::loses_a_line(&old.guard, &guard);
        let still = if has_lost { STILL_AFTER_A_LOSS } else { STILL };
        Ok(Stage::Loaded(Version { policy: policy.with_lists([]), guard }, still))
    }
}
