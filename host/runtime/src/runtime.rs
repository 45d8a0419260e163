//! The compiled component, and the clock behind its deadlines.

use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use wasmtime::Engine;
use wasmtime::component::{Component, Linker};

use crate::bindings::ToolrailPre;
use crate::instance::Limiter;
use crate::memory::Creator;
use crate::{Machine, in_place};

pub(crate) const TICK: Duration = Duration::from_millis(10);

static COMPONENT: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/toolrail.wasm"));

/// What the guest may spend. Past either, its instance is discarded and the verdict is an error.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// For one call into the guest. Waiting for a service doesn't count.
    pub deadline: Duration,
    /// For one instance.
    pub memory_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { deadline: Duration::from_secs(20), memory_bytes: 512 << 20 }
    }
}

pub(crate) type GrowthCheck = Arc<dyn Fn(usize) -> Result<(), String> + Send + Sync>;

pub(crate) fn config() -> wasmtime::Config {
    let mut config = crate::config::config();
    config.with_host_memory(Arc::new(Creator));
    config
}

/// A compiled component. Cloning is cheap, and one serves any number of policies.
#[derive(Clone)]
pub struct Runtime {
    pub(crate) component: ToolrailPre<Limiter>,
    pub(crate) limits: Limits,
    pub(crate) machine: Option<Machine>,
    pub(crate) growth_check: Option<GrowthCheck>,
}

impl Runtime {
    /// The component that this crate was built with.
    pub fn embedded() -> Result<Self> {
        if let Some(component) = in_place::load() {
            return Self::link(&component);
        }
        let engine = Engine::new(&config())?;
        // SAFETY: the bytes are this crate's own build output.
        if let Ok(component) = unsafe { Component::deserialize(&engine, in_place::compiled()) } {
            return Self::link(&component);
        }
        // An older processor needs code of its own. That is kept, since the compiler's threads don't
        // survive `fork()`, and a child that compiled again would wait for them for ever.
        static RECOMPILED: OnceLock<Vec<u8>> = OnceLock::new();
        let compiled = match RECOMPILED.get() {
            Some(compiled) => compiled,
            None => {
                let compiled = engine.precompile_component(COMPONENT)?;
                RECOMPILED.get_or_init(|| compiled)
            }
        };
        // SAFETY: wasmtime made these bytes in this program, with the same settings.
        Self::link(&unsafe { Component::deserialize(&engine, compiled) }?)
    }

    /// Compiles another build of the component, which takes seconds.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        let (path, engine) = (path.as_ref(), Engine::new(&config())?);
        let load = || Self::link(&Component::new(&engine, std::fs::read(path)?)?);
        load().with_context(|| format!("can't load {} as Toolrail's component", path.display()))
    }

    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Vouches for the workspace and the home in which the tools run.
    pub fn with_machine(self, machine: Machine) -> Self {
        Self { machine: Some(machine), ..self }
    }

    /// For a limit on all instances together. `check` is asked whether a check may take this many more bytes. Its
    /// error ends that check with the status 503.
    pub fn with_growth_check(
        self,
        check: impl Fn(usize) -> Result<(), String> + Send + Sync + 'static,
    ) -> Self {
        Self { growth_check: Some(Arc::new(check)), ..self }
    }

    fn link(component: &Component) -> Result<Self> {
        // The linker is empty, so a component with any import is refused.
        let component = ToolrailPre::new(Linker::new(component.engine()).instantiate_pre(component)?)?;
        let engine = component.engine().weak();
        thread::Builder::new().name("toolrail-clock".to_owned()).spawn(move || {
            while let Some(engine) = engine.upgrade() {
                engine.increment_epoch();
                thread::sleep(TICK);
            }
        })?;
        Ok(Self { component, limits: Limits::default(), machine: None, growth_check: None })
    }
}
