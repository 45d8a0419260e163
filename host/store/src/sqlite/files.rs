//! Notices that the files behind a connection have been deleted or replaced.
//!
//! SQLite would go on writing to a file that no longer has a name, and all of that would be gone at the next start.

use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// A path, and the device and inode that it led to.
struct Opened(PathBuf, Option<(u64, u64)>);

fn identity(path: &Path) -> Option<(u64, u64)> {
    fs::metadata(path).ok().map(|file| (file.dev(), file.ino()))
}

impl Opened {
    fn at(path: PathBuf) -> Self {
        let identity = identity(&path);
        Self(path, identity)
    }

    fn is_there(&self) -> bool {
        identity(&self.0) == self.1
    }
}

pub(super) struct Files {
    database: Opened,
    journal: Opened,
    index: Opened,
}

impl Files {
    /// For a database that is open, and has been read.
    pub fn of(path: &Path) -> io::Result<Self> {
        // SQLite puts its own files beside the target of a link.
        let target = fs::canonicalize(path)?;
        let beside = |suffix| {
            let mut name = target.clone().into_os_string();
            name.push(suffix);
            Opened::at(name.into())
        };
        Ok(Self { database: Opened::at(path.to_owned()), journal: beside("-wal"), index: beside("-shm") })
    }

    pub fn are_there(&self) -> bool {
        self.database.is_there() && self.journal.is_there()
    }

    pub fn has_database(&self) -> bool {
        self.database.is_there()
    }

    /// SQLite would take a lost database's journal for that of the new one, and corrupt it.
    pub fn remove_orphans(&self) {
        for file in [&self.journal, &self.index].into_iter().filter(|file| file.is_there()) {
            // Another process may have been first.
            let _ = fs::remove_file(&file.0);
        }
    }
}
