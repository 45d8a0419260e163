//! Logs in SQLite. An entry is a row, so that an append doesn't rewrite its log.

use rusqlite::{Connection, OptionalExtension, TransactionBehavior, params};

use super::Sqlite;
use crate::Error;
use crate::backend::{Capacity, Logs, SWEEP, now_ms, weight};
use crate::protocol::{Append, ReadAnswer, size};

/// The triggers keep the totals, which would otherwise take a pass over every log.
const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS logs (
        id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, dropped INTEGER NOT NULL, kept INTEGER NOT NULL,
        bytes INTEGER NOT NULL, weight INTEGER NOT NULL, expires_ms INTEGER NOT NULL);
    CREATE INDEX IF NOT EXISTS logs_by_expiry ON logs (expires_ms);
    CREATE TABLE IF NOT EXISTS log_entries (
        log INTEGER NOT NULL, position INTEGER NOT NULL, size INTEGER NOT NULL, json TEXT NOT NULL,
        PRIMARY KEY (log, position));
    CREATE TABLE IF NOT EXISTS log_totals (logs INTEGER NOT NULL, weight INTEGER NOT NULL);
    INSERT INTO log_totals SELECT 0, 0 WHERE NOT EXISTS (SELECT * FROM log_totals);
    CREATE TRIGGER IF NOT EXISTS log_added AFTER INSERT ON logs BEGIN
        UPDATE log_totals SET logs = logs + 1, weight = weight + new.weight;
    END;
    CREATE TRIGGER IF NOT EXISTS log_changed AFTER UPDATE ON logs BEGIN
        UPDATE log_totals SET weight = weight - old.weight + new.weight;
    END;
    CREATE TRIGGER IF NOT EXISTS log_deleted AFTER DELETE ON logs BEGIN
        UPDATE log_totals SET logs = logs - 1, weight = weight - old.weight;
        DELETE FROM log_entries WHERE log = old.id;
    END;";

pub(super) fn create_tables(connection: &Connection) -> rusqlite::Result<()> {
    connection.execute_batch(SCHEMA)
}

/// A row of `logs`. Its entries have the positions from `dropped` up to `length()`.
#[derive(Default)]
struct Log {
    id: i64,
    dropped: i64,
    kept: i64,
    bytes: i64,
    expires_ms: i64,
}

impl Log {
    fn unexpired(connection: &Connection, key: &str, now_ms: i64) -> rusqlite::Result<Option<Self>> {
        let query = "SELECT id, dropped, kept, bytes, expires_ms FROM logs WHERE key = ? AND expires_ms > ?";
        let mut query = connection.prepare_cached(query)?;
        let log = query.query_row(params![key, now_ms], |row| {
            let (id, dropped, kept, bytes, expires_ms) = row.try_into()?;
            Ok(Self { id, dropped, kept, bytes, expires_ms })
        });
        log.optional()
    }

    /// It takes the place of an expired log with the same key.
    fn create(connection: &Connection, key: &str) -> rusqlite::Result<Self> {
        connection.prepare_cached("DELETE FROM logs WHERE key = ?")?.execute([key])?;
        let id =
            connection.prepare_cached("INSERT INTO logs VALUES (NULL, ?, 0, 0, 0, 0, 0)")?.insert([key])?;
        Ok(Self { id, ..Self::default() })
    }

    fn length(&self) -> i64 {
        self.dropped + self.kept
    }

    fn extend(&mut self, connection: &Connection, append: &Append<'_>) -> rusqlite::Result<()> {
        let mut insert = connection.prepare_cached("INSERT INTO log_entries VALUES (?, ?, ?, ?)")?;
        for entry in append.entries() {
            let size = size(entry) as i64;
            insert.execute(params![self.id, self.length(), size, entry])?;
            self.kept += 1;
            self.bytes += size;
        }
        let mut delete = connection
            .prepare_cached("DELETE FROM log_entries WHERE log = ? AND position = ? RETURNING size")?;
        while self.bytes > append.max_bytes as i64 && self.kept > 1 {
            self.bytes -= delete.query_one([self.id, self.dropped], |row| row.get::<_, i64>(0))?;
            self.kept -= 1;
            self.dropped += 1;
        }
        Ok(())
    }

    fn save(&self, connection: &Connection) -> rusqlite::Result<()> {
        let weight = weight(self.kept as usize, self.bytes as usize) as i64;
        connection
            .prepare_cached(
                "UPDATE logs SET dropped = ?, kept = ?, bytes = ?, weight = ?, expires_ms = ? WHERE id = ?",
            )?
            .execute([self.dropped, self.kept, self.bytes, weight, self.expires_ms, self.id])?;
        Ok(())
    }
}

/// Deletes some expired logs, and then as many others as it takes for `log` to fit.
fn make_room_for(
    connection: &Connection,
    log: &Log,
    capacity: Capacity,
    now_ms: i64,
) -> rusqlite::Result<()> {
    let mut totals = connection.prepare_cached("SELECT logs, weight FROM log_totals")?;
    let mut soonest = connection
        .prepare_cached("SELECT id, expires_ms FROM logs WHERE id != ? ORDER BY expires_ms LIMIT 1")?;
    let mut deleted = 0;
    while let Some((id, expires_ms)) =
        soonest.query_row([log.id], |row| <(i64, i64)>::try_from(row)).optional()?
    {
        let (logs, weight): (i64, i64) = totals.query_row([], |row| row.try_into())?;
        if capacity.holds(logs as usize, weight as usize) && (expires_ms > now_ms || deleted >= SWEEP) {
            break;
        }
        connection.prepare_cached("DELETE FROM logs WHERE id = ?")?.execute([id])?;
        deleted += 1;
    }
    Ok(())
}

impl Logs for Sqlite {
    fn read(&self, key: &str) -> Result<String, Error> {
        self.with_connection(|connection| {
            let snapshot = connection.transaction()?;
            let Some(log) = Log::unexpired(&snapshot, key, now_ms())? else {
                return Ok(ReadAnswer::of_unknown_key());
            };
            let mut answer = ReadAnswer::new(log.dropped as u64, log.bytes as usize);
            let mut query =
                snapshot.prepare_cached("SELECT json FROM log_entries WHERE log = ? ORDER BY position")?;
            let mut rows = query.query([log.id])?;
            while let Some(row) = rows.next()? {
                answer.push(row.get_ref(0)?.as_str()?);
            }
            Ok(answer.finish())
        })
    }

    fn append(&self, append: &Append<'_>, capacity: Capacity) -> Result<bool, Error> {
        self.with_connection(|connection| {
            let change = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let now_ms = now_ms();
            let found = Log::unexpired(&change, &append.key, now_ms)?;
            let length = found.as_ref().map_or(0, Log::length);
            if append.if_length.is_some_and(|expected| expected != length as u64) {
                return Ok(false);
            }
            let mut log = match found {
                Some(log) => log,
                None => Log::create(&change, &append.key)?,
            };
            log.extend(&change, append)?;
            log.expires_ms = log.expires_ms.max(now_ms + append.ttl_ms());
            log.save(&change)?;
            make_room_for(&change, &log, capacity, now_ms)?;
            change.commit()?;
            Ok(true)
        })
    }
}
