//! The store in one SQLite file, which several processes may share.

mod approvals;
mod counters;
mod logs;

use std::fs::{self, OpenOptions, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior};

use crate::Error;
use crate::backend::FORMAT;
use crate::fork::Lock;

/// About how long to wait for another process's write.
const PATIENCE_MS: i32 = 5000;
const OWNER_ONLY: u32 = 0o600;

/// `None` before the first use, and after a fork.
type Slot = Lock<Option<Connection>>;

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
}

impl Sqlite {
    /// It connects when it is first used.
    pub fn new(path: &str) -> Self {
        let store =
            Self { path: std::path::absolute(path).unwrap_or_else(|_| path.into()), slot: Arc::default() };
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
        self.slot.with(|slot| {
            let connection = match slot {
                Some(connection) => connection,
                None => slot.insert(connect(&self.path).map_err(|cause| Error::Open {
                    place: self.path.display().to_string(),
                    cause: Box::new(cause),
                })?),
            };
            work(connection).map_err(Error::backend)
        })
    }
}

impl Drop for Sqlite {
    /// Closing takes SQLite's own locks, so it too must not overlap a fork.
    fn drop(&mut self) {
        self.slot.with(|slot| *slot = None);
    }
}

fn connect(path: &Path) -> Result<Connection, Error> {
    create_file(path).map_err(Error::backend)?;
    let flags = OpenFlags::default() - OpenFlags::SQLITE_OPEN_URI;
    let mut connection = Connection::open_with_flags(path, flags).map_err(Error::backend)?;
    connection.busy_handler(Some(wait_for_writer)).map_err(Error::backend)?;
    create_tables(&mut connection)?;
    restrict_to_owner(path).map_err(Error::backend)?;
    configure(&connection).map_err(Error::backend)?;
    Ok(connection)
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

/// The tables of logs and counters are an addition to format 1, which releases without them ignore.
fn create_tables(connection: &mut Connection) -> Result<(), Error> {
    let setup =
        connection.transaction_with_behavior(TransactionBehavior::Immediate).map_err(Error::backend)?;
    let query = "SELECT user_version, (SELECT count(*) = 0 FROM sqlite_schema) FROM pragma_user_version";
    let (format, is_empty): (u32, bool) =
        setup.query_row(query, [], |row| row.try_into()).map_err(Error::backend)?;
    match format {
        0 if is_empty => setup.pragma_update(None, "user_version", FORMAT).map_err(Error::backend)?,
        0 => return Err(Error::ForeignDatabase),
        FORMAT if setup.table_exists(None, "requests").map_err(Error::backend)? => {}
        FORMAT => return Err(Error::ForeignDatabase),
        _ => return Err(Error::UnknownFormat(format)),
    }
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
    connection.set_prepared_statement_cache_capacity(32);
    // A log that lost its end in a power cut would look whole, so each of its writes reaches the disk.
    connection.pragma_update(None, "synchronous", "FULL")?;
    connection.pragma_update(None, "secure_delete", "ON")
}
