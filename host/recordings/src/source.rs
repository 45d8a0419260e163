//! Finding files and opening them as a stream of plain bytes.

use std::fs::{self, File};
use std::io::{self, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use flate2::read::MultiGzDecoder;
use walkdir::WalkDir;

const STDIN: &str = "-";
const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b];
const BUFFER_BYTES: usize = 64 << 10;
const EXTENSIONS: [&str; 4] = [".json", ".jsonl", ".ndjson", ".har"];

type Bytes = Box<dyn Read + Send>;

/// The files that `paths` name, folders walked in order. `-` is standard input.
pub fn files(paths: &[PathBuf]) -> Result<Vec<PathBuf>, String> {
    let mut found = Vec::new();
    for path in paths {
        let unreadable = |cause| format!("can't read `{}`: {cause}", path.display());
        if path.as_os_str() != STDIN && fs::metadata(path).map_err(unreadable)?.is_dir() {
            found.extend(walk(path)?);
        } else {
            found.push(path.clone());
        }
    }
    Ok(found)
}

fn walk(folder: &Path) -> Result<Vec<PathBuf>, String> {
    let visible =
        WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(|entry| {
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        });
    let mut found = Vec::new();
    for entry in visible {
        let entry = entry.map_err(|cause| format!("can't read `{}`: {cause}", folder.display()))?;
        let name = entry.file_name().to_string_lossy().to_ascii_lowercase();
        let is_recording = EXTENSIONS.iter().any(|ending| name.trim_end_matches(".gz").ends_with(ending));
        if is_recording && entry.file_type().is_file() {
            found.push(entry.into_path());
        }
    }
    if found.is_empty() {
        let endings = EXTENSIONS.join(", ");
        return Err(format!(
            "`{}` holds no recordings: expected {endings} files, gzipped or not",
            folder.display()
        ));
    }
    Ok(found)
}

pub(crate) fn name(file: &Path) -> String {
    if file.as_os_str() == STDIN { "<stdin>".to_owned() } else { file.display().to_string() }
}

pub(crate) fn open(file: &Path, progress: Arc<AtomicU64>) -> io::Result<BufReader<Bytes>> {
    let inner: Bytes =
        if file.as_os_str() == STDIN { Box::new(io::stdin()) } else { Box::new(File::open(file)?) };
    let mut counted = Counted { inner, progress };
    let mut magic = Vec::new();
    counted.by_ref().take(GZIP_MAGIC.len() as u64).read_to_end(&mut magic)?;
    let is_gzip = magic == GZIP_MAGIC;
    let whole = Cursor::new(magic).chain(counted);
    let plain: Bytes = if is_gzip { Box::new(MultiGzDecoder::new(whole)) } else { Box::new(whole) };
    Ok(BufReader::with_capacity(BUFFER_BYTES, plain))
}

struct Counted {
    inner: Bytes,
    progress: Arc<AtomicU64>,
}

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.progress.fetch_add(count as u64, Ordering::Relaxed);
        Ok(count)
    }
}
