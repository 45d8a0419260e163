//! The instances of one policy.
//!
//! Each open exchange has an instance to itself, so a slow check delays no other and a trap ends no other. The
//! instances are copies of one template, and share its memory.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;

use crate::bindings::exports::toolrail::guard::hooks::Source;
use crate::instance::{Blank, Instance, Template};
use crate::runtime::{Limits, Runtime};
use crate::shared_scans::SharedScans;

const MAX_IDLE: usize = 64;
/// What traffic may have added to the idle instances, all together.
const MAX_IDLE_GROWTH_BYTES: usize = 128 << 20;
/// A policy with less text than this loads so quickly that its template can wait until it is needed. A hook makes
/// one check and never needs it.
const QUICK_POLICY_BYTES: usize = 64 << 10;

pub(crate) struct Pool {
    pub runtime: Runtime,
    pub policy: Source,
    pub lists: Vec<Source>,
    template: Mutex<Option<Arc<Template>>>,
    /// The last one was used last, so its cache of scans is the warmest.
    idle: Mutex<Vec<Instance>>,
    scans: Mutex<SharedScans>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Pool {
    pub fn new(runtime: Runtime, policy: Source, lists: Vec<Source>, first: Blank) -> Result<Self> {
        let first = first.load(&runtime, &policy, &lists)?;
        let bytes: usize = lists.iter().chain([&policy]).map(|source| source.text.len()).sum();
        let (template, idle) = if bytes < QUICK_POLICY_BYTES {
            (None, vec![first])
        } else {
            (Some(Arc::new(first.into_template()?)), Vec::new())
        };
        let (template, idle) = (Mutex::new(template), Mutex::new(idle));
        Ok(Self { runtime, policy, lists, template, idle, scans: Mutex::default() })
    }

    pub fn take(&self) -> Result<Instance> {
        let idle = lock(&self.idle).pop();
        idle.map_or_else(|| self.template()?.copy(&self.runtime), Ok)
    }

    fn template(&self) -> Result<Arc<Template>> {
        let mut template = lock(&self.template);
        if let Some(template) = &*template {
            return Ok(Arc::clone(template));
        }
        let loaded = Blank::new(&self.runtime)?.load(&self.runtime, &self.policy, &self.lists)?;
        Ok(Arc::clone(template.insert(Arc::new(loaded.into_template()?))))
    }

    /// Gives an instance the scans that the others have made, before it checks a request of this size.
    pub fn catch_up(&self, instance: &mut Instance, request_bytes: usize) -> Result<()> {
        let batches = lock(&self.scans).unseen(&mut instance.batches_seen, request_bytes);
        instance.call(Limits::default().deadline, |hooks, store, guard| {
            hooks.guard().call_add_scans(store, guard, &batches)
        })
    }

    pub fn share_scans(&self, instance: &mut Instance) -> Result<()> {
        let batch = instance.call(Limits::default().deadline, |hooks, store, guard| {
            hooks.guard().call_take_new_scans(store, guard)
        })?;
        lock(&self.scans).add(batch, &mut instance.batches_seen);
        Ok(())
    }

    pub fn has_idle(&self) -> bool {
        !lock(&self.idle).is_empty()
    }

    /// Keeps an instance for a later exchange, if there is room.
    pub fn give_back(&self, instance: Instance) {
        // The next exchange must find most of the room under the cap.
        if instance.growth_bytes() > MAX_IDLE_GROWTH_BYTES.min(self.runtime.limits.memory_bytes / 4) {
            return;
        }
        let mut idle = lock(&self.idle);
        idle.push(instance);
        let mut coldest = Vec::new();
        while idle.len() > MAX_IDLE
            || idle.iter().map(Instance::growth_bytes).sum::<usize>() > MAX_IDLE_GROWTH_BYTES
        {
            coldest.push(idle.remove(0));
        }
        // Unmapping takes time, which other threads need not wait for.
        drop(idle);
    }

    pub fn drop_idle(&self) {
        let _idle = std::mem::take(&mut *lock(&self.idle));
    }
}
