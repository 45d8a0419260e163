//! A settings file of the user's. It is changed in one step, or not at all.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub struct SettingsFile {
    pub path: PathBuf,
    /// It is empty if there is no such file yet.
    pub text: String,
}

impl SettingsFile {
    pub fn read(path: PathBuf) -> Result<Self> {
        let text = match fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
            text => text.with_context(|| format!("can't read {}", path.display()))?,
        };
        Ok(Self { path, text: text.trim_start_matches('\u{feff}').to_owned() })
    }

    /// With no text left, the file is deleted.
    pub fn write(&self, text: &str) -> Result<()> {
        if text == self.text {
            return Ok(());
        }
        let is_empty = text.trim().is_empty() && !self.path.is_symlink();
        let written = if is_empty { Ok(fs::remove_file(&self.path)?) } else { replace(&self.path, text) };
        written.with_context(|| format!("can't write {}", self.path.display()))
    }
}

fn replace(path: &Path, text: &str) -> Result<()> {
    // Settings are often a link into a folder of dotfiles.
    let path = fs::canonicalize(path).unwrap_or_else(|_| match fs::read_link(path) {
        Ok(missing) => path.with_file_name("").join(missing),
        Err(_) => path.to_owned(),
    });
    let folder = path.parent().context("it is no file")?;
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    if let Ok(old) = fs::metadata(&path) {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(&path)?;
    Ok(())
}
