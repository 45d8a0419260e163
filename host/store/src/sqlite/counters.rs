//! Counters in SQLite. Amounts are blobs, since its integers are too small.

use rusqlite::{Connection, OptionalExtension, Row, TransactionBehavior, params};

use super::Sqlite;
use crate::Error;
use crate::backend::now_ms;
use crate::counters::{Counters, Release, Reserve, Reserved};
use crate::ledger::{self, Hold, Ledger, Use};

const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS counter_uses (
        key TEXT NOT NULL, time_ms INTEGER NOT NULL, total_before BLOB NOT NULL, total_after BLOB NOT NULL,
        expires_ms INTEGER NOT NULL, PRIMARY KEY (key, time_ms)) WITHOUT ROWID;
    CREATE INDEX IF NOT EXISTS counter_uses_by_expiry ON counter_uses (expires_ms);
    CREATE TABLE IF NOT EXISTS counter_holds (
        key TEXT NOT NULL, id TEXT NOT NULL, amount BLOB NOT NULL, expires_ms INTEGER NOT NULL,
        PRIMARY KEY (key, id)) WITHOUT ROWID;
    CREATE INDEX IF NOT EXISTS counter_holds_by_expiry ON counter_holds (expires_ms);";

pub(super) fn create_tables(connection: &Connection) -> rusqlite::Result<()> {
    connection.execute_batch(SCHEMA)
}

fn amount(row: &Row<'_>, column: usize) -> rusqlite::Result<u128> {
    row.get(column).map(u128::from_be_bytes)
}

fn read_use(row: &Row<'_>) -> rusqlite::Result<Use> {
    Ok(Use { time_ms: row.get(0)?, before: amount(row, 1)?, after: amount(row, 2)? })
}

impl Ledger for &Connection {
    type Error = rusqlite::Error;

    fn last_use(&self, key: &str) -> rusqlite::Result<Option<Use>> {
        let query = "SELECT time_ms, total_before, total_after FROM counter_uses
            WHERE key = ? ORDER BY time_ms DESC LIMIT 1";
        self.prepare_cached(query)?.query_row([key], read_use).optional()
    }

    fn first_use_after(&self, key: &str, time_ms: i64) -> rusqlite::Result<Option<Use>> {
        let query = "SELECT time_ms, total_before, total_after FROM counter_uses
            WHERE key = ? AND time_ms > ? ORDER BY time_ms LIMIT 1";
        self.prepare_cached(query)?.query_row(params![key, time_ms], read_use).optional()
    }

    fn holds(&self, key: &str) -> rusqlite::Result<Vec<Hold>> {
        self.prepare_cached("SELECT id, amount, expires_ms FROM counter_holds WHERE key = ?")?
            .query_map([key], |row| {
                Ok(Hold { id: row.get(0)?, amount: amount(row, 1)?, expires_ms: row.get(2)? })
            })?
            .collect()
    }

    fn put_use(&mut self, key: &str, added: Use, expires_ms: i64) -> rusqlite::Result<()> {
        let (before, after) = (added.before.to_be_bytes(), added.after.to_be_bytes());
        self.prepare_cached("INSERT OR REPLACE INTO counter_uses VALUES (?, ?, ?, ?, ?)")?
            .execute(params![key, added.time_ms, before, after, expires_ms])
            .map(drop)
    }

    fn put_hold(&mut self, key: &str, hold: Hold) -> rusqlite::Result<()> {
        self.prepare_cached("INSERT INTO counter_holds VALUES (?, ?, ?, ?)")?
            .execute(params![key, hold.id, hold.amount.to_be_bytes(), hold.expires_ms])
            .map(drop)
    }

    fn remove_hold(&mut self, key: &str, id: &str) -> rusqlite::Result<()> {
        self.prepare_cached("DELETE FROM counter_holds WHERE key = ? AND id = ?")?
            .execute([key, id])
            .map(drop)
    }

    fn sweep(&mut self, now_ms: i64, count: usize) -> rusqlite::Result<()> {
        let deletions = [
            "DELETE FROM counter_uses WHERE (key, time_ms) =
                (SELECT key, time_ms FROM counter_uses WHERE expires_ms <= ? ORDER BY expires_ms LIMIT 1)",
            "DELETE FROM counter_holds WHERE (key, id) =
                (SELECT key, id FROM counter_holds WHERE expires_ms <= ? ORDER BY expires_ms LIMIT 1)",
        ];
        for deletion in deletions {
            let mut delete = self.prepare_cached(deletion)?;
            let mut deleted = 0;
            while deleted < count && delete.execute([now_ms])? > 0 {
                deleted += 1;
            }
        }
        Ok(())
    }
}

/// The uses of a lost file, so that deleting a file lifts no limit.
pub(super) fn copy_uses(lost: &Connection, new: &mut Connection) -> rusqlite::Result<()> {
    let copy = new.transaction_with_behavior(TransactionBehavior::Immediate)?;
    // The running totals of two files can't be mixed.
    if copy.prepare("SELECT * FROM counter_uses")?.exists([])? {
        return Ok(());
    }
    let mut query =
        lost.prepare("SELECT time_ms, total_before, total_after, key, expires_ms FROM counter_uses")?;
    let mut rows = query.query([])?;
    while let Some(row) = rows.next()? {
        (&*copy).put_use(&row.get::<_, String>(3)?, read_use(row)?, row.get(4)?)?;
    }
    copy.commit()
}

/// A limit is on the path of every call that it counts, so its write doesn't wait for the disk.
impl Counters for Sqlite {
    fn reserve(&self, request: &Reserve) -> Result<Reserved, Error> {
        self.change_unsynced(|mut connection| ledger::reserve(&mut connection, request, now_ms()))
    }

    fn release(&self, Release { keys, hold }: &Release) -> Result<(), Error> {
        self.change_unsynced(|mut connection| {
            keys.iter().try_for_each(|key| connection.remove_hold(key, hold))
        })
    }

    fn check(&self) -> Result<(), Error> {
        self.probe()
    }
}
