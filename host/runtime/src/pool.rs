//! Instances of the component, each with the policy loaded.
//!
//! An exchange takes the first idle instance, whose cache of scans is the warmest. When all are busy
//! and the pool is full, exchanges share one: a stream spends nearly all its time waiting.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use wasmtime::component::ResourceAny;
use wasmtime::{ResourceLimiter, Store, Trap};

use crate::bindings::exports::toolrail::guard::hooks::{Guest, Source};
use crate::runtime::{Limits, Runtime, TICK};

const MAX_INSTANCES: usize = 64;
/// A WebAssembly memory never shrinks, so an instance that traffic has grown by this much is let go.
const MAX_GROWTH_BYTES: usize = 96 << 20;

pub(crate) struct Memory {
    bytes: usize,
    limit: usize,
}

impl ResourceLimiter for Memory {
    fn memory_growing(&mut self, _: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        wasmtime::ensure!(
            desired <= self.limit,
            "the guard reached its memory cap of {} MiB",
            self.limit >> 20
        );
        self.bytes = desired;
        Ok(true)
    }

    fn table_growing(&mut self, _: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        Ok(desired <= 1 << 20)
    }
}

pub(crate) struct Instance {
    pub store: Store<Memory>,
    pub hooks: Guest,
}

impl Instance {
    pub fn new(runtime: &Runtime) -> Result<Self> {
        let mut store =
            Store::new(runtime.component.engine(), Memory { bytes: 0, limit: runtime.limits.memory_bytes });
        store.limiter(|memory| memory);
        set_deadline(&mut store, Limits::default().deadline);
        let hooks = runtime.component.instantiate(&mut store)?.toolrail_guard_hooks().clone();
        Ok(Self { store, hooks })
    }
}

fn set_deadline(store: &mut Store<Memory>, deadline: Duration) {
    store.set_epoch_deadline(deadline.as_millis().div_ceil(TICK.as_millis()).min(u32::MAX.into()) as u64);
}

pub(crate) struct Slot {
    /// `None` after a trap.
    instance: Mutex<Option<Instance>>,
    pub guard: ResourceAny,
    /// A retired instance finishes its open exchanges, and takes no new one.
    is_retired: AtomicBool,
    retire_above_bytes: usize,
}

impl Slot {
    pub fn call<T>(
        &self,
        deadline: Duration,
        call: impl FnOnce(&Guest, &mut Store<Memory>) -> wasmtime::Result<T>,
    ) -> Result<T> {
        let mut held = self.instance.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(Instance { store, hooks }) = &mut *held else {
            bail!("the guard's instance was lost to an earlier failure")
        };
        set_deadline(store, deadline);
        let result = call(hooks, store);
        if result.is_err() || store.data().bytes > self.retire_above_bytes {
            self.is_retired.store(true, Ordering::Relaxed);
        }
        result.map_err(|error| {
            *held = None;
            match error.downcast_ref() {
                Some(Trap::Interrupt) => {
                    anyhow!("the guard passed its deadline of {} ms", deadline.as_millis())
                }
                _ => anyhow!("{}", error.root_cause()),
            }
        })
    }

    pub fn memory_bytes(&self) -> usize {
        self.instance
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .as_ref()
            .map_or(0, |instance| instance.store.data().bytes)
    }
}

pub(crate) struct Pool {
    pub runtime: Runtime,
    pub policy: Source,
    pub lists: Vec<Source>,
    /// Each open exchange holds a reference to its slot.
    slots: Mutex<Vec<Arc<Slot>>>,
}

impl Pool {
    pub fn new(runtime: Runtime, policy: Source, lists: Vec<Source>, first: Instance) -> Result<Self> {
        let pool = Self { runtime, policy, lists, slots: Mutex::default() };
        pool.add(first)?;
        Ok(pool)
    }

    pub fn take(&self) -> Result<Arc<Slot>> {
        match self.take_loaded() {
            Some(slot) => Ok(slot),
            None => self.add(Instance::new(&self.runtime)?),
        }
    }

    /// An idle instance, or the quietest one of a full pool.
    pub fn take_loaded(&self) -> Option<Arc<Slot>> {
        let mut slots = self.slots.lock().unwrap_or_else(PoisonError::into_inner);
        slots.retain(|slot| !slot.is_retired.load(Ordering::Relaxed));
        let quietest = slots.iter().min_by_key(|slot| Arc::strong_count(slot))?;
        if Arc::strong_count(quietest) == 1 || slots.len() >= MAX_INSTANCES {
            return Some(Arc::clone(quietest));
        }
        None
    }

    fn add(&self, mut instance: Instance) -> Result<Arc<Slot>> {
        let guard = instance
            .hooks
            .guard()
            .call_load(&mut instance.store, &self.policy, &self.lists)?
            .map_err(|diagnostic| anyhow!(diagnostic))?;
        if let Some(machine) = &self.runtime.machine {
            let set = instance.hooks.guard().call_set_machine(&mut instance.store, guard, machine)?;
            set.map_err(|cause| anyhow!(cause))?;
        }
        // Most of the room under the cap is kept for the open exchanges, whose responses are still to come.
        let Memory { bytes, limit } = *instance.store.data();
        let slot = Arc::new(Slot {
            retire_above_bytes: bytes + MAX_GROWTH_BYTES.min((limit - bytes) / 4),
            instance: Mutex::new(Some(instance)),
            guard,
            is_retired: AtomicBool::new(false),
        });
        self.slots.lock().unwrap_or_else(PoisonError::into_inner).push(Arc::clone(&slot));
        Ok(slot)
    }
}
