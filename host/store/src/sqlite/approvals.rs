//! Approval requests in SQLite. The calls have a table of their own, so that a swap rewrites no large row.

use rusqlite::{Connection, OptionalExtension, TransactionBehavior, params};

use super::Sqlite;
use crate::Error;
use crate::approvals::{Approvals, Inserted, Listed, NewRequest, Record, Stage};
use crate::backend::now_ms;

/// `requests` is the table of format 1. It stays, empty, since it marks the file as a store.
const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS requests (
        id TEXT PRIMARY KEY, created_ms INTEGER NOT NULL, pending INTEGER NOT NULL, json TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS approvals (
        id TEXT PRIMARY KEY, stage INTEGER NOT NULL, time_ms INTEGER NOT NULL, swap INTEGER NOT NULL,
        state TEXT NOT NULL, summary TEXT NOT NULL);
    CREATE INDEX IF NOT EXISTS approvals_by_time ON approvals (stage, time_ms);
    CREATE INDEX IF NOT EXISTS approvals_by_swap ON approvals (swap);
    CREATE TABLE IF NOT EXISTS approval_calls (id TEXT PRIMARY KEY, call TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS approval_keys (key TEXT PRIMARY KEY, id TEXT NOT NULL) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS approval_notes (
        replica TEXT PRIMARY KEY, until_ms INTEGER NOT NULL, note TEXT NOT NULL);
    CREATE TRIGGER IF NOT EXISTS approval_deleted AFTER DELETE ON approvals BEGIN
        DELETE FROM approval_calls WHERE id = old.id;
    END;";

const STATE: &str = "SELECT state FROM approvals WHERE id = ?";
const HOLDER: &str = "SELECT id FROM approval_keys WHERE key = ?";
const LAST_SWAP: &str = "SELECT coalesce(max(swap), 0) FROM approvals";

pub(super) fn create_tables(connection: &Connection) -> rusqlite::Result<()> {
    connection.execute_batch(SCHEMA)
}

fn text(connection: &Connection, query: &str, key: &str) -> rusqlite::Result<Option<String>> {
    connection.prepare_cached(query)?.query_row([key], |row| row.get(0)).optional()
}

fn texts(
    connection: &Connection,
    query: &str,
    values: impl rusqlite::Params,
) -> rusqlite::Result<Vec<String>> {
    connection.prepare_cached(query)?.query_map(values, |row| row.get(0))?.collect()
}

fn add(connection: &Connection, NewRequest { record, summary, call }: &NewRequest) -> rusqlite::Result<()> {
    let Record { id, state, stage, time_ms, keys } = record;
    let row = params![id, *stage as i64, time_ms, state, summary];
    connection.execute("INSERT INTO approvals VALUES (?, ?, ?, 0, ?, ?)", row)?;
    connection.execute("INSERT INTO approval_calls VALUES (?, ?)", [id, call])?;
    for key in keys {
        connection.execute("INSERT OR REPLACE INTO approval_keys VALUES (?, ?)", [key, id])?;
    }
    Ok(())
}

fn replace(connection: &Connection, old: &Record, new: &Record) -> rusqlite::Result<()> {
    let update = format!(
        "UPDATE approvals SET stage = ?, time_ms = ?, state = ?, swap = 1 + ({LAST_SWAP}) WHERE id = ?"
    );
    connection.execute(&update, params![new.stage as i64, new.time_ms, new.state, new.id])?;
    for key in &old.keys {
        connection.execute("DELETE FROM approval_keys WHERE key = ? AND id = ?", [key, &old.id])?;
    }
    for key in &new.keys {
        connection.execute("INSERT OR IGNORE INTO approval_keys VALUES (?, ?)", [key, &new.id])?;
    }
    Ok(())
}

impl Sqlite {
    fn in_transaction<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T, Error> {
        self.with_connection(|connection| {
            let open = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let result = work(&open)?;
            open.commit().map(|()| result)
        })
    }
}

impl Approvals for Sqlite {
    fn insert(
        &self,
        new: &NewRequest,
        replaces: Option<&str>,
        max_pending: usize,
    ) -> Result<Inserted, Error> {
        self.in_transaction(|connection| {
            if let Some(key) = new.record.keys.first()
                && text(connection, HOLDER, key)?.is_some_and(|holder| Some(holder.as_str()) != replaces)
            {
                return Ok(Inserted::Overtaken);
            }
            let count = "SELECT count(*) FROM approvals WHERE stage = ?";
            let pending: i64 = connection.query_row(count, [Stage::Pending as i64], |row| row.get(0))?;
            if pending as usize >= max_pending {
                return Ok(Inserted::Full);
            }
            add(connection, new).map(|()| Inserted::Yes)
        })
    }

    fn find(&self, keys: &[String]) -> Result<Vec<Option<String>>, Error> {
        self.with_connection(|connection| keys.iter().map(|key| text(connection, HOLDER, key)).collect())
    }

    fn state(&self, id: &str) -> Result<Option<String>, Error> {
        self.with_connection(|connection| text(connection, STATE, id))
    }

    fn summary(&self, id: &str) -> Result<Option<String>, Error> {
        self.with_connection(|connection| text(connection, "SELECT summary FROM approvals WHERE id = ?", id))
    }

    fn call(&self, id: &str) -> Result<Option<String>, Error> {
        self.with_connection(|connection| {
            text(connection, "SELECT call FROM approval_calls WHERE id = ?", id)
        })
    }

    fn swap(&self, changes: &[(Record, Record)]) -> Result<bool, Error> {
        self.in_transaction(|connection| {
            for (old, _) in changes {
                if text(connection, STATE, &old.id)?.as_ref() != Some(&old.state) {
                    return Ok(false);
                }
            }
            changes.iter().try_for_each(|(old, new)| replace(connection, old, new)).map(|()| true)
        })
    }

    fn list(&self, stage: Stage, until_ms: i64, limit: usize) -> Result<Vec<Listed>, Error> {
        let query = "SELECT state, summary FROM approvals WHERE stage = ? AND time_ms <= ? ORDER BY time_ms DESC LIMIT ?";
        self.with_connection(|connection| {
            connection
                .prepare_cached(query)?
                .query_map([stage as i64, until_ms, limit as i64], |row| {
                    Ok(Listed { state: row.get(0)?, summary: row.get(1)? })
                })?
                .collect()
        })
    }

    fn delete_ended(&self, until_ms: i64, limit: usize) -> Result<usize, Error> {
        let delete = "DELETE FROM approvals WHERE id IN
            (SELECT id FROM approvals WHERE stage = ? AND time_ms <= ? ORDER BY time_ms LIMIT ?)";
        self.with_connection(|connection| {
            let deleted = connection.execute(delete, [Stage::Ended as i64, until_ms, limit as i64])?;
            if deleted > 0 {
                // The journal would keep a copy of what was deleted until it is next overwritten.
                connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))?;
            }
            Ok(deleted)
        })
    }

    fn changes(&self, since: i64) -> Result<(i64, Vec<String>), Error> {
        self.with_connection(|connection| {
            let latest = connection.prepare_cached(LAST_SWAP)?.query_row([], |row| row.get(0))?;
            Ok((latest, texts(connection, "SELECT id FROM approvals WHERE swap > ?", [since])?))
        })
    }

    fn post_note(&self, replica: &str, note: &str, until_ms: i64) -> Result<(), Error> {
        self.change_unsynced(|connection| {
            connection.execute("DELETE FROM approval_notes WHERE until_ms <= ?", [now_ms()])?;
            let insert = "INSERT OR REPLACE INTO approval_notes VALUES (?, ?, ?)";
            connection.execute(insert, params![replica, until_ms, note]).map(drop)
        })
    }

    fn notes(&self, replica: &str, now_ms: i64) -> Result<Vec<String>, Error> {
        let query = "SELECT note FROM approval_notes WHERE replica != ? AND until_ms > ?";
        self.with_connection(|connection| texts(connection, query, params![replica, now_ms]))
    }

    fn unmigrated(&self, limit: usize) -> Result<Vec<String>, Error> {
        self.with_connection(|connection| {
            texts(connection, "SELECT json FROM requests LIMIT ?", [limit as i64])
        })
    }

    fn migrate(&self, requests: &[NewRequest]) -> Result<(), Error> {
        self.in_transaction(|connection| {
            for new in requests {
                if connection.execute("DELETE FROM requests WHERE id = ?", [&new.record.id])? == 1 {
                    add(connection, new)?;
                }
            }
            Ok(())
        })
    }
}
