//! The options that say where the guarded tools run.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use toolrail::Machine;

#[derive(Default, clap::Args)]
pub struct MachineOptions {
    /// A folder that `$WORKSPACE` stands for in path rules; may be repeated [default: the current folder]
    #[arg(long, value_name = "FOLDER")]
    pub workspace: Vec<PathBuf>,
    /// The folder that `~` stands for in path rules [default: your own]
    #[arg(long, value_name = "FOLDER")]
    pub home: Option<PathBuf>,
}

/// A path as it is written and as its links resolve. A tool may be given either.
pub fn spellings(path: &Path) -> Result<Vec<String>> {
    let mut spellings = vec![std::path::absolute(path)?];
    spellings.extend(fs::canonicalize(path).ok());
    spellings.dedup();
    Ok(spellings.iter().map(|path| path.to_string_lossy().into_owned()).collect())
}

impl MachineOptions {
    /// With `is_here` the tools run on this machine, so the defaults are this process's own folder and home.
    pub fn machine(&self, is_here: bool) -> Result<Machine> {
        let home = self.home.clone().or(std::env::home_dir().filter(|_| is_here));
        // A program is often started in the root or the home, and neither is a project.
        let is_project = |folder: &PathBuf| {
            folder.parent().is_some() && !home.as_ref().is_some_and(|home| home.starts_with(folder))
        };
        let current = std::env::current_dir()
            .ok()
            .filter(|folder| is_here && self.workspace.is_empty() && is_project(folder));
        let mut workspaces = Vec::new();
        for folder in self.workspace.iter().chain(&current) {
            workspaces.extend(spellings(folder)?);
        }
        let home = home.map(|home| spellings(&home)).transpose()?.into_iter().flatten().next();
        Ok(Machine { workspaces, home, folder: None, own_files: Vec::new() })
    }
}
