//! The compiled component, and the clock behind its deadlines.

use std::path::Path;
use std::sync::OnceLock;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use wasmtime::Engine;
use wasmtime::component::{Component, Linker};

use crate::bindings::ToolrailPre;
use crate::pool::Memory;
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

/// A compiled component. Cloning is cheap, and one serves any number of policies.
#[derive(Clone)]
pub struct Runtime {
    pub(crate) component: ToolrailPre<Memory>,
    pub(crate) limits: Limits,
    pub(crate) machine: Option<Machine>,
}

impl Runtime {
    /// The component that this crate was built with.
    pub fn embedded() -> Result<Self> {
        if let Ok(component) = in_place::load() {
            return Self::link(&component);
        }
        let engine = Engine::new(&crate::config::config())?;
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
        let (path, engine) = (path.as_ref(), Engine::new(&crate::config::config())?);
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
        Ok(Self { component, limits: Limits::default(), machine: None })
    }
}
