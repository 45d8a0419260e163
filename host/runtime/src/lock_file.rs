//! The file that pins an MCP server's tools. The guest reads and writes its text.

use std::fs::{self, File, Permissions};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde_json::json;

/// A lock file, which several processes may share.
pub struct LockFile {
    path: PathBuf,
    /// A file that has gone is no first use.
    has_existed: AtomicBool,
}

#[derive(Deserialize)]
struct Replacement {
    old: Option<String>,
    new: String,
}

impl LockFile {
    pub fn new(path: impl AsRef<Path>) -> Result<Self> {
        // A link is followed now, since replacing the file would otherwise replace the link.
        let path = fs::canonicalize(&path).or_else(|_| std::path::absolute(&path))?;
        Ok(Self { has_existed: path.exists().into(), path })
    }

    /// `None` before its first use.
    pub fn read(&self) -> Result<Option<String>> {
        match fs::read_to_string(&self.path) {
            Err(error)
                if error.kind() == ErrorKind::NotFound && !self.has_existed.load(Ordering::Relaxed) =>
            {
                Ok(None)
            }
            text => {
                self.has_existed.store(true, Ordering::Relaxed);
                text.map(Some).with_context(|| format!("can't read the lock file {}", self.path.display()))
            }
        }
    }

    /// False if the file no longer holds `old`. A reader never sees half of it.
    pub fn replace(&self, old: Option<&str>, new: &str) -> Result<bool> {
        let write = || {
            let folder = self.path.parent().context("it is no file")?;
            // The file itself is replaced, so writers take turns on its folder.
            let turn = File::open(folder)?;
            turn.lock()?;
            if self.read()?.as_deref() != old {
                return Ok(false);
            }
            let permissions =
                fs::metadata(&self.path).map_or(Permissions::from_mode(0o644), |file| file.permissions());
            let mut file = tempfile::Builder::new().permissions(permissions).tempfile_in(folder)?;
            file.write_all(new.as_bytes())?;
            file.as_file().sync_all()?;
            file.persist(&self.path)?;
            self.has_existed.store(true, Ordering::Relaxed);
            anyhow::Ok(true)
        };
        write().with_context(|| format!("can't write the lock file {}", self.path.display()))
    }

    pub(crate) fn answer(&self, path: &str, body: &str) -> Result<String> {
        let answer = match path {
            "/v1/lock/read" => json!({"text": self.read()?}),
            "/v1/lock/write" => {
                let Replacement { old, new } = serde_json::from_str(body)?;
                json!({"written": self.replace(old.as_deref(), &new)?})
            }
            _ => bail!("the lock file has no operation `{path}`"),
        };
        Ok(answer.to_string())
    }
}
