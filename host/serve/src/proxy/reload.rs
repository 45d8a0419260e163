//! The policy in force, with its services. It is loaded again when its files change.

use std::sync::Arc;

use anyhow::Result;
use toolrail::{Guard, LocalApprover, LockFile, Runtime, Services, Store};

use super::audit::Audit;
use crate::load::{self, GuardOptions};

pub(super) type Reloading = toolrail::Reloading<Loaded>;

/// The services that the proxy provides itself. They outlast a reload.
pub(super) struct OwnServices {
    pub approver: Option<Arc<dyn LocalApprover>>,
    pub has_principals: bool,
    pub upstream: String,
    pub store: Store,
    pub lock_file: Option<Arc<LockFile>>,
}

pub(super) struct Loaded {
    pub guard: Guard,
    pub services: Services,
}

impl Loaded {
    fn new(guard: Guard, own: &OwnServices) -> Result<Self> {
        let services =
            Services::new(&guard)?.with_store(own.store.clone()).with_lock_file(own.lock_file.clone());
        let services = services.with_approver(own.approver.clone()).with_principals(own.has_principals);
        let services = services.with_server(&own.upstream);
        guard.check_services(&services.names())?;
        services.check_store(&guard)?;
        Ok(Self { guard, services })
    }

    pub fn digest(&self) -> &str {
        self.guard.description()["digest"].as_str().unwrap_or_default()
    }
}

pub(super) fn start(
    runtime: Runtime,
    options: GuardOptions,
    own: OwnServices,
    audit: Arc<Audit>,
) -> Result<Arc<Reloading>> {
    let policy = Reloading::new(&runtime, options.read_policy()?, move |guard| Loaded::new(guard, &own))?;
    load::show_warnings(&policy.current().guard);
    policy.watch(move |reload| {
        audit.metrics.count_reload(if reload.is_ok() { "loaded" } else { "failed" });
        load::show_reload(reload.as_ref().map(|loaded| &loaded.guard));
    })
}
