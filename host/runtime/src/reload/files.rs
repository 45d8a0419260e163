//! Notices when files change. A file is read only around the time that its metadata changes.

use std::fs::{self, Metadata};
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

/// Some file systems keep times in steps this long, and a second write within a step shows in no metadata.
const COARSEST_TIME: Duration = Duration::from_secs(2);
/// Longer than any wait for a file to be still.
const LONG_AGO: Duration = Duration::from_secs(60);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Change {
    None,
    /// A file was written or replaced, and holds what it held before.
    Metadata,
    Contents,
}

#[derive(Default)]
pub(super) struct Files(Vec<File>);

impl Files {
    /// Follows these from now on, and no others.
    pub fn follow(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        let mut known = std::mem::take(&mut self.0);
        for path in paths {
            let position = known.iter().position(|file| file.path == path);
            self.0.push(position.map_or_else(|| File::new(path), |position| known.swap_remove(position)));
        }
    }

    /// The greatest change since the last look.
    pub fn look(&mut self) -> Change {
        self.0.iter_mut().map(File::look).max().unwrap_or(Change::None)
    }

    pub fn are_still_for(&self, time: Duration) -> bool {
        self.0.iter().all(|file| file.changed.elapsed() >= time)
    }
}

/// It is of the file that a link leads to, so it changes when Kubernetes swaps a ConfigMap's folder.
#[derive(PartialEq, Eq)]
struct Stamp {
    inode: (u64, u64),
    bytes: u64,
    modified: (i64, i64),
    /// Unlike the time of modification, `cp -p` and `rsync` can't set this back.
    status_changed: (i64, i64),
}

impl Stamp {
    fn of(path: &Path) -> Option<Self> {
        // Opening a pipe would wait for a writer.
        let metadata = fs::metadata(path).ok().filter(Metadata::is_file)?;
        Some(Self {
            inode: (metadata.dev(), metadata.ino()),
            bytes: metadata.len(),
            modified: (metadata.mtime(), metadata.mtime_nsec()),
            status_changed: (metadata.ctime(), metadata.ctime_nsec()),
        })
    }

    /// Zero if the file system's clock is ahead of ours.
    fn age(&self) -> Duration {
        let (seconds, nanoseconds) = self.status_changed;
        let changed = Duration::new(seconds.try_into().unwrap_or(0), nanoseconds.try_into().unwrap_or(0));
        SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().saturating_sub(changed)
    }
}

struct File {
    path: PathBuf,
    stamp: Option<Stamp>,
    /// `None` if the file is missing or can't be read.
    hash: Option<u64>,
    /// When the contents last changed.
    changed: Instant,
    /// Until this time has passed, the same stamp is no proof of the same contents.
    doubted_until: Option<Instant>,
}

impl File {
    /// Nobody has watched it so far, so only its own time can tell how long it has been still.
    fn new(path: PathBuf) -> Self {
        let (now, stamp) = (Instant::now(), Stamp::of(&path));
        let age = stamp.as_ref().map_or(LONG_AGO, |stamp| stamp.age().min(LONG_AGO));
        let changed = now.checked_sub(age).unwrap_or(now);
        let hash = stamp.as_ref().and_then(|_| hash_of(&path).ok());
        Self { path, stamp, hash, changed, doubted_until: Some(changed + COARSEST_TIME) }
    }

    fn look(&mut self) -> Change {
        let (now, stamp) = (Instant::now(), Stamp::of(&self.path));
        let is_touched = stamp != self.stamp;
        if is_touched {
            (self.stamp, self.doubted_until) = (stamp, Some(now + COARSEST_TIME));
        }
        // A read may fail for a cause that passes by itself, such as too many open files.
        if self.doubted_until.is_none() && self.hash.is_some() {
            return Change::None;
        }
        self.doubted_until.take_if(|until| *until <= now);
        let hash = self.stamp.as_ref().and_then(|_| hash_of(&self.path).ok());
        if hash != self.hash {
            (self.hash, self.changed) = (hash, now);
            return Change::Contents;
        }
        if is_touched { Change::Metadata } else { Change::None }
    }
}

fn hash_of(path: &Path) -> io::Result<u64> {
    let (mut file, mut hasher) =
        (BufReader::with_capacity(64 << 10, fs::File::open(path)?), DefaultHasher::new());
    loop {
        let piece = file.fill_buf()?;
        let length = piece.len();
        if length == 0 {
            return Ok(hasher.finish());
        }
        hasher.write(piece);
        file.consume(length);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Writes as a file system with coarse times would, so that the stamp doesn't show it.
    fn write_unseen(file: &mut File, text: &str) -> io::Result<()> {
        fs::write(&file.path, text)?;
        file.stamp = Stamp::of(&file.path);
        Ok(())
    }

    #[test]
    fn a_file_is_read_only_while_its_stamp_is_in_doubt() -> io::Result<()> {
        let list = tempfile::NamedTempFile::new()?;
        let mut file = File::new(list.path().to_owned());
        file.doubted_until = Some(Instant::now());
        write_unseen(&mut file, "alice\n")?;
        assert_eq!(file.look(), Change::Contents);
        write_unseen(&mut file, "carol\n")?;
        assert_eq!(file.look(), Change::None);
        fs::write(&list, "bob\n")?;
        assert_eq!(file.look(), Change::Contents);
        Ok(())
    }

    #[test]
    fn a_copy_with_the_same_contents_leaves_a_file_still() -> io::Result<()> {
        let (list, copy) = (tempfile::NamedTempFile::new()?, tempfile::NamedTempFile::new()?);
        let mut file = File::new(list.path().to_owned());
        let changed = file.changed;
        fs::rename(&copy, &list)?;
        assert_eq!((file.look(), file.changed), (Change::Metadata, changed));
        Ok(())
    }
}
