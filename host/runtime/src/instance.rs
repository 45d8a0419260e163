//! One instance of the component, with a policy in it.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use wasmtime::component::ResourceAny;
use wasmtime::{ResourceLimiter, Store, Trap};

use crate::bindings::exports::toolrail::guard::hooks::{Guest, Source};
use crate::memory::{self, Image, Mapping};
use crate::runtime::{GrowthCheck, Limits, Runtime, TICK};

/// The owner's check of growth is asked once for each step of this size.
const GROWTH_STEP_BYTES: usize = 4 << 20;

/// A list of a million entries takes seconds to load, and many more on a machine that is busy.
const LOAD_DEADLINE: Duration = Duration::from_secs(120);

pub(crate) struct Limiter {
    cap: usize,
    /// Of the image, these bytes are left over from loading, and will never be used.
    unused: usize,
    check: Option<GrowthCheck>,
    /// The size up to which `check` has agreed.
    agreed: usize,
}

impl ResourceLimiter for Limiter {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        wasmtime::ensure!(
            desired <= self.cap.saturating_add(self.unused),
            "the guard reached its memory cap of {} MiB",
            self.cap >> 20
        );
        if let Some(check) = self.check.as_ref().filter(|_| desired > self.agreed) {
            check(desired - current + GROWTH_STEP_BYTES)
                .map_err(|cause| wasmtime::Error::new(NoRoom(cause)))?;
            self.agreed = desired + GROWTH_STEP_BYTES;
        }
        Ok(true)
    }

    fn table_growing(&mut self, _: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        Ok(desired <= 1 << 20)
    }
}

/// The owner has refused more memory. Unlike other failures, this one may pass.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{0}")]
pub(crate) struct NoRoom(String);

/// An instance with no policy yet.
pub(crate) struct Blank {
    pub store: Store<Limiter>,
    pub hooks: Guest,
    mapping: Arc<Mapping>,
}

impl Blank {
    pub fn new(runtime: &Runtime) -> Result<Self> {
        Self::with_size(runtime, 0)
    }

    fn with_size(runtime: &Runtime, bytes: usize) -> Result<Self> {
        let limiter = Limiter { cap: runtime.limits.memory_bytes, unused: 0, check: None, agreed: 0 };
        let mut store = Store::new(runtime.component.engine(), limiter);
        store.limiter(|limiter| limiter);
        set_deadline(&mut store, Limits::default().deadline);
        let (instance, mapping) = memory::with_mapping(bytes, || runtime.component.instantiate(&mut store));
        let hooks = instance?.toolrail_guard_hooks().clone();
        Ok(Self { store, hooks, mapping: mapping.context("the component has no memory")? })
    }

    pub fn load(mut self, runtime: &Runtime, policy: &Source, lists: &[Source]) -> Result<Instance> {
        set_deadline(&mut self.store, LOAD_DEADLINE);
        let loaded = self.hooks.guard().call_load(&mut self.store, policy, lists);
        let guard = loaded
            .map_err(|error| failure(&error, LOAD_DEADLINE))
            .context("can't load the policy and its lists")?
            .map_err(|diagnostic| anyhow!(diagnostic))?;
        if let Some(machine) = &runtime.machine {
            self.hooks
                .guard()
                .call_set_machine(&mut self.store, guard, machine)?
                .map_err(|cause| anyhow!(cause))?;
        }
        Ok(self.with_guard(runtime, guard, 0))
    }

    fn with_guard(self, runtime: &Runtime, guard: ResourceAny, image_bytes: usize) -> Instance {
        let Self { mut store, hooks, mapping } = self;
        let (limiter, first_bytes) = (store.data_mut(), mapping.size());
        (limiter.check, limiter.agreed) = (runtime.growth_check.clone(), first_bytes + GROWTH_STEP_BYTES);
        Instance { store, hooks, guard, mapping, first_bytes, image_bytes, batches_seen: 0 }
    }
}

fn set_deadline(store: &mut Store<Limiter>, deadline: Duration) {
    store.set_epoch_deadline(deadline.as_millis().div_ceil(TICK.as_millis()).min(u32::MAX.into()) as u64);
}

fn failure(error: &wasmtime::Error, deadline: Duration) -> anyhow::Error {
    match (error.downcast_ref::<Trap>(), error.downcast_ref::<NoRoom>()) {
        (Some(Trap::Interrupt), _) => anyhow!("the guard passed its deadline of {} ms", deadline.as_millis()),
        (_, Some(no_room)) => no_room.clone().into(),
        _ => anyhow!("{}", error.root_cause()),
    }
}

/// What new instances are copies of.
pub(crate) struct Template {
    image: Image,
    unused_bytes: usize,
}

impl Template {
    pub fn copy(&self, runtime: &Runtime) -> Result<Instance> {
        let mut blank = Blank::with_size(runtime, self.image.bytes)?;
        // SAFETY: no call is running. Between calls the guest has no state outside its memory.
        unsafe { blank.mapping.start_from(&self.image) }?;
        blank.store.data_mut().unused = self.unused_bytes;
        let guard = blank.hooks.guard().call_prepared(&mut blank.store)?.context("the copy has no policy")?;
        Ok(blank.with_guard(runtime, guard, self.image.bytes))
    }
}

pub(crate) struct Instance {
    store: Store<Limiter>,
    hooks: Guest,
    guard: ResourceAny,
    mapping: Arc<Mapping>,
    first_bytes: usize,
    /// How much of its memory it shares with the other copies of a template.
    #[cfg_attr(
        not(target_os = "linux"),
        expect(dead_code, reason = "only Linux says which pages were written")
    )]
    image_bytes: usize,
    /// How far it has read in the pool's shared scans.
    pub batches_seen: usize,
}

impl Instance {
    /// `call` gets the guard too. After an error the instance is of no more use.
    pub fn call<T>(
        &mut self,
        deadline: Duration,
        call: impl FnOnce(&Guest, &mut Store<Limiter>, ResourceAny) -> wasmtime::Result<T>,
    ) -> Result<T> {
        set_deadline(&mut self.store, deadline);
        call(&self.hooks, &mut self.store, self.guard).map_err(|error| failure(&error, deadline))
    }

    pub fn memory_bytes(&self) -> usize {
        self.mapping.size()
    }

    /// How much traffic has added to its memory.
    pub fn growth_bytes(&self) -> usize {
        self.memory_bytes() - self.first_bytes
    }

    /// Gives back the memory that is free, and that of the recent scans.
    pub fn trim(&mut self) -> Result<()> {
        self.batches_seen = 0;
        let (spare, _) = self.discard_spare_memory()?;
        self.call(Limits::default().deadline, |_, store, _| spare.resource_drop(store))?;
        // SAFETY: no call is running. A sandbox may hide the kernel's table of pages, and then they stay.
        #[cfg(target_os = "linux")]
        let _ = unsafe { self.mapping.unmap_shared(self.image_bytes) };
        Ok(())
    }

    /// The instance must have seen no traffic.
    pub fn into_template(mut self) -> Result<Template> {
        self.store.data_mut().check = None;
        self.call(Limits::default().deadline, |hooks, store, guard| {
            hooks.guard().call_prepare(store, guard)
        })?;
        // The spare memory stays taken, so that a copy's size shows all that it uses.
        let (_, unused_bytes) = self.discard_spare_memory()?;
        // SAFETY: no call is running.
        let image = unsafe { self.mapping.image() }.context("can't keep a copy of the loaded policy")?;
        Ok(Template { image, unused_bytes })
    }

    /// Gives the guest's hold on that memory, and its size.
    fn discard_spare_memory(&mut self) -> Result<(ResourceAny, usize)> {
        let (spare, ranges) = self.call(Limits::default().deadline, |hooks, store, guard| {
            let spare = hooks.guard().call_take_spare_memory(&mut *store, guard)?;
            Ok((spare, hooks.spare_memory().call_ranges(store, spare)?))
        })?;
        let mut bytes = 0;
        for (start, length) in ranges.into_iter().map(|(start, length)| (start as usize, length as usize)) {
            // SAFETY: no call is running.
            unsafe { self.mapping.discard(start..start + length) }?;
            bytes += length;
        }
        Ok((spare, bytes))
    }
}
