//! The options that choose a policy and a component.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use toolrail::{Guard, Policy, Runtime};

use crate::machine::MachineOptions;
use crate::terminal;

#[derive(clap::Args)]
pub struct GuardOptions {
    /// The policy. Without one, results and memory are scanned and no tool has rules
    #[arg(long, value_name = "FILE")]
    pub policy: Option<PathBuf>,
    /// Another build of the component, in place of the embedded one
    #[arg(long, value_name = "FILE")]
    wasm: Option<PathBuf>,
    #[command(flatten)]
    pub machine: MachineOptions,
}

impl GuardOptions {
    pub fn runtime(&self) -> Result<Runtime> {
        let runtime = self.wasm.as_ref().map_or_else(Runtime::embedded, Runtime::from_file)?;
        Ok(runtime.with_machine(self.machine.machine(true)?))
    }

    pub fn read_policy(&self) -> Result<Policy> {
        self.policy.as_ref().map_or_else(|| Ok(Policy::default()), Policy::from_file)
    }

    pub fn guard(&self) -> Result<Guard> {
        Guard::with_runtime(&self.runtime()?, &self.read_policy()?)
    }
}

pub fn guard(runtime: &Runtime, policy: &Path) -> Result<Guard> {
    Guard::with_runtime(runtime, &Policy::from_file(policy)?)
}

/// Returns how many there were.
pub fn show_warnings(guard: &Guard) -> usize {
    let warnings = guard.description()["warnings"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|warning| warning.as_str());
    warnings.map(|warning| terminal::note(&format!("{warning}\n\n"))).count()
}

/// Says that an edit has taken effect, or why it has not.
pub fn show_reload(reload: Result<&Guard, &anyhow::Error>) {
    match reload {
        Ok(guard) => {
            show_warnings(guard);
            let digest = guard.description()["digest"].as_str().unwrap_or_default();
            terminal::note(&format!("reloaded the policy: {digest}"));
        }
        Err(error) => terminal::error(&format!("{error:#}\nnote: the previous policy stays in force")),
    }
}

/// `policies/*.yaml` names the case files too. Each stands for its policy.
pub fn policies_among(paths: &[PathBuf]) -> BTreeSet<PathBuf> {
    let policy_of = |path: &PathBuf| {
        let stem = path.file_stem().map(Path::new);
        match stem.filter(|stem| stem.extension().is_some_and(|inner| inner == "test")) {
            Some(stem) => path.with_file_name(stem).with_extension(path.extension().unwrap_or_default()),
            None => path.clone(),
        }
    };
    paths.iter().map(policy_of).collect()
}
