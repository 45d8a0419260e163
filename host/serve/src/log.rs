//! A file of lines that loses none: not after a crash, a full disk or a rotation.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};

use crate::terminal;

pub struct Log {
    pub(crate) name: &'static str,
    sink: Mutex<Sink>,
    is_failing: AtomicBool,
}

struct Sink {
    /// `None` for standard output.
    file: Option<(PathBuf, File)>,
    /// Half a line is there, and the next one must not run on from it.
    is_mid_line: bool,
}

fn open(path: &Path) -> io::Result<File> {
    OpenOptions::new().create(true).append(true).mode(0o600).open(path)
}

/// A file that can't be read is taken to be torn, since a blank line does no harm.
fn ends_mid_line(path: &Path) -> bool {
    let Some(file) = fs::metadata(path).ok().filter(|file| file.is_file() && file.len() > 0) else {
        return false;
    };
    let mut last = [0];
    File::open(path).and_then(|opened| opened.read_exact_at(&mut last, file.len() - 1)).is_err()
        || last != *b"\n"
}

/// Whether `path` no longer names the open file, because a rotation renamed or deleted that.
fn has_moved(file: &File, path: &Path) -> io::Result<bool> {
    let opened = file.metadata()?;
    Ok(!fs::metadata(path).is_ok_and(|named| (named.dev(), named.ino()) == (opened.dev(), opened.ino())))
}

impl Sink {
    fn write(&mut self, line: &str) -> io::Result<()> {
        if let Some((path, file)) = &mut self.file
            && has_moved(file, path)?
        {
            *file = open(path)?;
            self.is_mid_line = ends_mid_line(path);
        }
        let text = [if self.is_mid_line { "\n" } else { "" }, line, "\n"].concat();
        let written = match &mut self.file {
            Some((_, file)) => file.write_all(text.as_bytes()),
            None => io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush()),
        };
        self.is_mid_line = written.is_err();
        written
    }
}

impl Log {
    /// With no path, the lines go to standard output.
    pub fn open(name: &'static str, path: Option<&Path>) -> Result<Self> {
        let file = match path {
            Some(path) => Some((
                path.to_owned(),
                open(path).with_context(|| format!("can't write {}", path.display()))?,
            )),
            None => None,
        };
        // A shell's `>>` may have made standard output a file.
        let is_mid_line = ends_mid_line(path.unwrap_or(Path::new("/dev/stdout")));
        Ok(Self { name, sink: Mutex::new(Sink { file, is_mid_line }), is_failing: AtomicBool::new(false) })
    }

    /// False if the line could not be written.
    pub fn write(&self, line: &str) -> bool {
        let mut sink = self.sink.lock().unwrap_or_else(PoisonError::into_inner);
        let written = sink.write(line);
        let was_failing = self.is_failing.swap(written.is_err(), Ordering::Relaxed);
        if let Some(error) = written.as_ref().err().filter(|_| !was_failing) {
            terminal::error(&format!("can't write the {}: {error}", self.name));
        }
        written.is_ok()
    }

    pub(crate) fn is_failing(&self) -> bool {
        self.is_failing.load(Ordering::Relaxed)
    }
}
