//! What `hook` and `mcp` keep from one run to the next: a store and an audit log, in the user's state folder.

use std::env;
use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use toolrail::{Guard, Store};
use toolrail_json::{Patch, parse};
use toolrail_serve::log::Log;

/// The path in an environment variable. One that is empty or relative counts as unset.
pub fn path_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute())
}

pub fn home() -> Result<PathBuf> {
    env::home_dir().context("there is no home folder: set HOME")
}

pub fn folder() -> Result<PathBuf> {
    let base =
        path_in("XDG_STATE_HOME").map_or_else(|| Ok::<_, anyhow::Error>(home()?.join(".local/state")), Ok)?;
    let folder = base.join("toolrail");
    let made = DirBuilder::new().recursive(true).mode(0o700).create(&folder);
    made.with_context(|| format!("can't make the state folder {}", folder.display()))?;
    Ok(folder)
}

pub fn store() -> Result<Store> {
    Ok(Store::open(&folder()?.join("store.db").to_string_lossy())?)
}

/// Limits `per: principal` count for the user of this machine.
pub fn principal() -> String {
    env::var("USER").unwrap_or_else(|_| rustix::process::getuid().as_raw().to_string())
}

pub struct Audit {
    log: Log,
    host: &'static str,
}

impl Audit {
    pub fn open(path: Option<&Path>, host: &'static str) -> Result<Self> {
        let path = path.map_or_else(
            || Ok::<_, anyhow::Error>(folder()?.join("audit.jsonl")),
            |path| Ok(path.to_owned()),
        )?;
        Ok(Self { log: Log::open("audit log", Some(&path))?, host })
    }

    /// Nothing is released that the log doesn't have, so a failure here is an error. `add` adds the host's own members.
    pub fn write<'r>(
        &self,
        guard: &Guard,
        report: &'r str,
        add: impl FnOnce(Patch<'r>) -> Patch<'r>,
    ) -> Result<()> {
        let policy = guard.description()["digest"].as_str().unwrap_or_default();
        let line = parse(report)?.patch().set("time", jiff::Timestamp::now().to_string());
        let line = add(line.set("host", self.host).set("policy", policy));
        ensure!(self.log.write(&line.into_string()), "the audit log can't be written");
        Ok(())
    }
}
