//! The policy in force. It is loaded again when its files change; a broken edit leaves it as it was.

use std::sync::{Arc, PoisonError, RwLock};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use toolrail::{Guard, Policy, Runtime, Services};

use super::audit::Audit;
use crate::approvals::Approver;
use crate::load::{self, GuardOptions};
use crate::terminal;

const POLL: Duration = Duration::from_millis(250);

pub(super) struct Loaded {
    pub guard: Guard,
    pub services: Services,
}

impl Loaded {
    fn new(runtime: &Runtime, policy: &Policy, approver: Option<&Approver>) -> Result<Self> {
        let guard = Guard::with_runtime(runtime, policy)?;
        let mut services = Services::new(&guard)?;
        if let Some(Approver { url, token }) = approver {
            services.provide("approver", url.clone(), token.clone());
        }
        guard.check_services(&services.names())?;
        Ok(Self { guard, services })
    }

    pub fn is_monitor(&self) -> bool {
        self.guard.description()["mode"] == "monitor"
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
        approver: Option<Approver>,
        audit: Arc<Audit>,
    ) -> Result<Arc<Self>> {
        let first = Loaded::new(&runtime, &options.read_policy()?, approver.as_ref())?;
        load::show_warnings(&first.guard);
        let reloading = Arc::new(Self(RwLock::new(Arc::new(first))));
        let shared = Arc::clone(&reloading);
        thread::spawn(move || {
            let mut last_failure = None;
            loop {
                thread::sleep(POLL);
                let failure = shared
                    .reload(&runtime, &options, approver.as_ref(), &audit)
                    .err()
                    .map(|error| format!("{error:#}"));
                if let Some(cause) = failure.as_ref().filter(|_| failure != last_failure) {
                    audit.count_reload("failed");
                    terminal::error(&format!("{cause}\nnote: the previous policy stays in force"));
                }
                last_failure = failure;
            }
        });
        Ok(reloading)
    }

    pub fn current(&self) -> Arc<Loaded> {
        Arc::clone(&self.0.read().unwrap_or_else(PoisonError::into_inner))
    }

    fn reload(
        &self,
        runtime: &Runtime,
        options: &GuardOptions,
        approver: Option<&Approver>,
        audit: &Audit,
    ) -> Result<()> {
        let policy = options.read_policy()?;
        if self.current().guard.is_loaded_from(&policy) {
            return Ok(());
        }
        let loaded = Loaded::new(runtime, &policy, approver)?;
        // Half of a file that is being written can be a valid policy with fewer rules.
        thread::sleep(POLL / 2);
        if loaded.guard.is_loaded_from(&options.read_policy()?) {
            load::show_warnings(&loaded.guard);
            let digest = loaded.digest().to_owned();
            *self.0.write().unwrap_or_else(PoisonError::into_inner) = Arc::new(loaded);
            audit.count_reload("loaded");
            terminal::note(&format!("reloaded the policy: {digest}"));
        }
        Ok(())
    }
}
