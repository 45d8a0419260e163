//! The policy in force. It is loaded again when its files change; a broken edit leaves it as it was.
//!
//! Half of a file that is being written can be a valid policy with fewer rules, or a denylist with fewer
//! entries. So new files take effect only once they have been still, and for longer if they drop something.

use std::collections::HashSet;
use std::sync::{Arc, PoisonError, RwLock};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use toolrail::{Guard, LocalApprover, LockFile, Policy, Runtime, Services, Store};

use super::audit::Audit;
use crate::load::{self, GuardOptions};
use crate::terminal;

const POLL: Duration = Duration::from_millis(250);
const STILL: Duration = Duration::from_millis(500);
const STILL_AFTER_A_LOSS: Duration = Duration::from_secs(3);

/// The services that the proxy provides itself. They outlast a reload.
pub(super) struct OwnServices {
    pub approver: Option<Arc<dyn LocalApprover>>,
    pub has_principals: bool,
    pub store: Store,
    pub lock_file: Option<Arc<LockFile>>,
}

pub(super) struct Loaded {
    pub guard: Guard,
    pub services: Services,
    policy_lines: usize,
}

impl Loaded {
    fn new(runtime: &Runtime, policy: &Policy, own: &OwnServices) -> Result<Self> {
        let guard = Guard::with_runtime(runtime, policy)?;
        let services =
            Services::new(&guard)?.with_store(own.store.clone()).with_lock_file(own.lock_file.clone());
        let services = services.with_approver(own.approver.clone()).with_principals(own.has_principals);
        guard.check_services(&services.names())?;
        services.check_store(&guard)?;
        Ok(Self { guard, services, policy_lines: policy.text().lines().count() })
    }

    fn list(&self, name: &str) -> Option<&str> {
        self.guard.lists().find(|(other, _)| *other == name).map(|(_, text)| text)
    }

    /// Whether `newer` could be these files, cut short.
    fn loses_lines_in(&self, newer: &Self) -> bool {
        let loses_an_entry = |(name, text): (&str, &str)| {
            let Some(new_text) = newer.list(name) else { return false };
            let kept: HashSet<_> = new_text.lines().collect();
            text.lines().any(|line| !kept.contains(line))
        };
        newer.policy_lines < self.policy_lines || self.guard.lists().any(loses_an_entry)
    }

    /// An export that fails leaves a blank file, or only its opening comment or its heading.
    fn check_not_emptied_in(&self, newer: &Self) -> Result<()> {
        for (name, text) in newer.guard.lists() {
            let (old, new) =
                (&self.guard.description()["lists"][name], &newer.guard.description()["lists"][name]);
            let has_lost = |count: &str| old[count].as_u64().is_some_and(|had| had > 0) && new[count] == 0;
            let has_only_a_heading =
                new["is_denylist"] == true && new["entries"] == 1 && has_lost("identifiers");
            let is_emptied = has_lost("entries") || has_only_a_heading;
            // An allowlist with only a comment is how an operator revokes it, and that fails closed.
            let is_revoked = new["is_denylist"] == false && text.contains('#');
            ensure!(
                !is_emptied || is_revoked,
                "lists/{name}.txt has lost all of its entries\nhelp: if that is meant, write `lists: {{{name}: []}}` in the policy"
            );
        }
        Ok(())
    }

    pub fn digest(&self) -> &str {
        self.guard.description()["digest"].as_str().unwrap_or_default()
    }
}

pub(super) struct Reloading(RwLock<Arc<Loaded>>);

impl Reloading {
    pub fn start(
        runtime: Runtime,
        options: GuardOptions,
        own: OwnServices,
        audit: Arc<Audit>,
    ) -> Result<Arc<Self>> {
        let first = Loaded::new(&runtime, &options.read_policy()?, &own)?;
        load::show_warnings(&first.guard);
        let reloading = Arc::new(Self(RwLock::new(Arc::new(first))));
        let watcher =
            Watcher { reloading: Arc::clone(&reloading), runtime, options, own, audit, candidate: None };
        thread::spawn(move || watcher.run());
        Ok(reloading)
    }

    pub fn current(&self) -> Arc<Loaded> {
        Arc::clone(&self.0.read().unwrap_or_else(PoisonError::into_inner))
    }
}

/// Files that have loaded, and that take effect at `due` unless they change again.
struct Candidate {
    loaded: Arc<Loaded>,
    due: Instant,
}

struct Watcher {
    reloading: Arc<Reloading>,
    runtime: Runtime,
    options: GuardOptions,
    own: OwnServices,
    audit: Arc<Audit>,
    candidate: Option<Candidate>,
}

impl Watcher {
    fn run(mut self) {
        let (mut last_failure, mut is_reported) = (None, false);
        loop {
            thread::sleep(POLL);
            let failure = self.poll().err().map(|error| format!("{error:#}"));
            // A failure that is gone by the next look was only a file in the middle of being written.
            if failure != last_failure {
                (last_failure, is_reported) = (failure, false);
            } else if let Some(cause) = failure.filter(|_| !is_reported) {
                is_reported = true;
                self.audit.count_reload("failed");
                terminal::error(&format!("{cause}\nnote: the previous policy stays in force"));
            }
        }
    }

    fn poll(&mut self) -> Result<()> {
        let (candidate, current) = (self.candidate.take(), self.reloading.current());
        let policy = self.options.read_policy()?;
        if current.guard.is_loaded_from(&policy) {
            return Ok(());
        }
        match candidate.filter(|candidate| candidate.loaded.guard.is_loaded_from(&policy)) {
            Some(Candidate { loaded, due }) if due <= Instant::now() => {
                load::show_warnings(&loaded.guard);
                let note = format!("reloaded the policy: {}", loaded.digest());
                self.audit.count_reload("loaded");
                *self.reloading.0.write().unwrap_or_else(PoisonError::into_inner) = loaded;
                terminal::note(&note);
            }
            Some(candidate) => self.candidate = Some(candidate),
            None => {
                let loaded = Arc::new(Loaded::new(&self.runtime, &policy, &self.own)?);
                current.check_not_emptied_in(&loaded)?;
                let still = if current.loses_lines_in(&loaded) { STILL_AFTER_A_LOSS } else { STILL };
                self.candidate = Some(Candidate { loaded, due: Instant::now() + still });
            }
        }
        Ok(())
    }
}
