//! Approval requests in SQLite.

use rusqlite::{Connection, OptionalExtension, params};

use super::Sqlite;
use crate::{Approvals, Error};

/// It is read from the JSON, so that a store from an earlier release needs only a new index.
const ENDED_MS: &str = "coalesce(json_extract(json, '$.decided_ms'), json_extract(json, '$.expires_ms'))";

pub(super) fn create_tables(connection: &Connection) -> rusqlite::Result<()> {
    connection.execute_batch(&format!(
        "CREATE TABLE IF NOT EXISTS requests (
             id TEXT PRIMARY KEY, created_ms INTEGER NOT NULL, pending INTEGER NOT NULL, json TEXT NOT NULL);
         CREATE INDEX IF NOT EXISTS still_pending ON requests (pending) WHERE pending = 1;
         CREATE INDEX IF NOT EXISTS by_end ON requests ({ENDED_MS}) WHERE pending = 0;"
    ))
}

impl Approvals for Sqlite {
    fn insert(&self, id: &str, created_ms: i64, json: &str) -> Result<(), Error> {
        let insert = "INSERT INTO requests VALUES (?, ?, 1, ?)";
        self.with_connection(|connection| connection.execute(insert, params![id, created_ms, json]))?;
        Ok(())
    }

    fn get(&self, id: &str) -> Result<Option<String>, Error> {
        let query = "SELECT json FROM requests WHERE id = ?";
        self.with_connection(|connection| connection.query_row(query, [id], |row| row.get(0)).optional())
    }

    fn swap(&self, id: &str, old: &str, new: &str, _ended_ms: i64) -> Result<bool, Error> {
        let update = "UPDATE requests SET json = ?, pending = 0 WHERE id = ? AND json = ?";
        Ok(self.with_connection(|connection| connection.execute(update, [new, id, old]))? == 1)
    }

    fn list(&self, recent: usize) -> Result<Vec<String>, Error> {
        let query = format!(
            "SELECT json FROM requests WHERE pending = 1 UNION ALL
             SELECT * FROM (SELECT json FROM requests WHERE pending = 0 ORDER BY {ENDED_MS} DESC LIMIT ?)"
        );
        self.with_connection(|connection| {
            connection.prepare(&query)?.query_map([recent as i64], |row| row.get(0))?.collect()
        })
    }
}
