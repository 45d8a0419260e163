//! The store in one SQLite file, which several processes may share.

mod approvals;
mod counters;
mod files;
mod logs;

use std::fs::{self, OpenOptions, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior};

use self::files::Files;
use crate::Error;
use crate::backend::FORMAT;
use crate::fork::Lock;

/// About how long to wait for another process's write.
const PATIENCE_MS: i32 = 5000;
const OWNER_ONLY: u32 = 0o600;
/// On a full disk, a small write may still fit into room that the journal has already.
const PROBE_BYTES_AFTER_FAILURE: i64 = 256 << 10;

/// `None` before the first use, and after a fork.
type Slot = Lock<Option<(Connection, Files)>>;

static SLOTS: Lock<Vec<Weak<Slot>>> = Lock::new(Vec::new());

/// Only for the thread that is about to fork. Each store connects again when it is next used.
pub(crate) fn close_all() {
    for slot in SLOTS.while_forking().iter().filter_map(Weak::upgrade) {
        *slot.while_forking() = None;
    }
}

pub(crate) struct Sqlite {
    /// Absolute, since a daemon changes its directory after it forks.
    path: PathBuf,
    slot: Arc<Slot>,
    was_used: AtomicBool,
    /// Since the last probe that went well.
    has_failed: AtomicBool,
}

impl Sqlite {
    /// It connects when it is first used.
    pub fn new(path: &str) -> Self {
        let store = Self {
            path: std::path::absolute(path).unwrap_or_else(|_| path.into()),
            slot: Arc::default(),
            was_used: AtomicBool::new(false),
            has_failed: AtomicBool::new(false),
        };
        SLOTS.with(|slots| {
            slots.retain(|slot| slot.strong_count() > 0);
            slots.push(Arc::downgrade(&store.slot));
        });
        store
    }

    pub fn open(path: &str) -> Result<Self, Error> {
        let store = Self::new(path);
        store.with_connection(|_| Ok(()))?;
        Ok(store)
    }

    fn with_connection<T>(
        &self,
        work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>,
    ) -> Result<T, Error> {
        self.was_used.store(true, Ordering::Relaxed);
        let result = self.slot.with(|slot| {
            if let Some((lost, files)) = slot.take_if(|(_, files)| !files.are_there()) {
                *slot = Some(self.start_again(lost, &files)?);
                // This one operation fails, so that the loss is reported.
                return Err(Error::FileLost(self.path.display().to_string()));
            }
            let (connection, _) = match slot {
                Some(open) => open,
                None => slot.insert(self.connect()?),
            };
            work(connection).map_err(Error::backend)
        });
        self.has_failed.fetch_or(result.is_err(), Ordering::Relaxed);
        result
    }

    fn connect(&self) -> Result<(Connection, Files), Error> {
        connect(&self.path)
            .map_err(|cause| Error::Open { place: self.path.display().to_string(), cause: Box::new(cause) })
    }

    fn start_again(&self, lost: Connection, files: &Files) -> Result<(Connection, Files), Error> {
        // The database may only have been moved, or have lost only its journal. It then gets what that holds.
        let _ = lost.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()));
        if files.has_database() {
            drop(lost);
            return self.connect();
        }
        files.remove_orphans();
        let (mut connection, files) = self.connect()?;
        counters::copy_uses(&lost, &mut connection).map_err(Error::backend)?;
        Ok((connection, files))
    }

    /// The write outlives this process at once. Only a crash of the whole machine can lose it, until the next sync.
    fn change_unsynced<T>(
        &self,
        change: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T, Error> {
        self.with_connection(|connection| {
            connection.pragma_update(None, "synchronous", "NORMAL")?;
            let result =
                connection.transaction_with_behavior(TransactionBehavior::Immediate).and_then(|open| {
                    let result = change(&open)?;
                    open.commit().map(|()| result)
                });
            connection.pragma_update(None, "synchronous", "FULL")?;
            result
        })
    }

    fn probe(&self) -> Result<(), Error> {
        if !self.was_used.load(Ordering::Relaxed) {
            return Ok(());
        }
        let bytes =
            if self.has_failed.swap(false, Ordering::Relaxed) { PROBE_BYTES_AFTER_FAILURE } else { 16 };
        let write = "INSERT OR REPLACE INTO probe (rowid, bytes) VALUES (1, randomblob(?))";
        self.change_unsynced(|connection| connection.execute(write, [bytes]).map(drop))
    }
}

impl Drop for Sqlite {
    /// Closing takes SQLite's own locks, so it too must not overlap a fork.
    fn drop(&mut self) {
        self.slot.with(|slot| *slot = None);
    }
}

fn connect(path: &Path) -> Result<(Connection, Files), Error> {
    create_file(path).map_err(Error::backend)?;
    let flags = OpenFlags::default() - OpenFlags::SQLITE_OPEN_URI;
    let mut connection = Connection::open_with_flags(path, flags).map_err(Error::backend)?;
    connection.busy_handler(Some(wait_for_writer)).map_err(Error::backend)?;
    create_tables(&mut connection)?;
    restrict_to_owner(path).map_err(Error::backend)?;
    configure(&connection).map_err(Error::backend)?;
    Ok((connection, Files::of(path).map_err(Error::backend)?))
}

/// A file that exists isn't opened here: closing it would release every lock that this process has on it.
fn create_file(path: &Path) -> io::Result<()> {
    match OpenOptions::new().write(true).create_new(true).mode(OWNER_ONLY).open(path) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}

/// The file holds users' conversations, and a copied one may be readable by all.
/// SQLite gives its journal the same permissions.
fn restrict_to_owner(path: &Path) -> io::Result<()> {
    match fs::set_permissions(path, Permissions::from_mode(OWNER_ONLY)) {
        // The file is another user's, who has chosen to share it.
        Err(error) if error.kind() == ErrorKind::PermissionDenied => Ok(()),
        result => result,
    }
}

/// SQLite's own handler sleeps for longer each time, so that a busy process starves the others.
fn wait_for_writer(attempts: i32) -> bool {
    thread::sleep(Duration::from_millis(1));
    attempts < PATIENCE_MS
}

/// Each format has only added tables.
fn create_tables(connection: &mut Connection) -> Result<(), Error> {
    let setup =
        connection.transaction_with_behavior(TransactionBehavior::Immediate).map_err(Error::backend)?;
    let query = "SELECT user_version, (SELECT count(*) = 0 FROM sqlite_schema) FROM pragma_user_version";
    let (format, is_empty): (u32, bool) =
        setup.query_row(query, [], |row| row.try_into()).map_err(Error::backend)?;
    match format {
        0 if is_empty => {}
        1..=FORMAT if setup.table_exists(None, "requests").map_err(Error::backend)? => {}
        0..=FORMAT => return Err(Error::ForeignDatabase),
        _ => return Err(Error::UnknownFormat(format)),
    }
    if format < FORMAT {
        setup.pragma_update(None, "user_version", FORMAT).map_err(Error::backend)?;
    }
    setup.execute_batch("CREATE TABLE IF NOT EXISTS probe (bytes BLOB)").map_err(Error::backend)?;
    approvals::create_tables(&setup).map_err(Error::backend)?;
    logs::create_tables(&setup).map_err(Error::backend)?;
    counters::create_tables(&setup).map_err(Error::backend)?;
    setup.commit().map_err(Error::backend)
}

fn configure(connection: &Connection) -> rusqlite::Result<()> {
    // With a write-ahead log, a read doesn't wait for another process's write.
    // SQLite doesn't call the busy handler when two processes race to turn it on.
    let mut attempts = 0;
    while let Err(error) = connection.pragma_update(None, "journal_mode", "WAL") {
        if error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy) || !wait_for_writer(attempts) {
            return Err(error);
        }
        attempts += 1;
    }
    // The first read makes the journal's files.
    connection.query_row("PRAGMA user_version", [], |_| Ok(()))?;
    connection.set_prepared_statement_cache_capacity(48);
    // A log that lost its end in a power cut would look whole, so each of its writes reaches the disk.
    connection.pragma_update(None, "synchronous", "FULL")?;
    connection.pragma_update(None, "secure_delete", "ON")
}
