//! The store in one file.

use std::fs::OpenOptions;
use std::os::unix::fs::OpenOptionsExt;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, ensure};
use rusqlite::{Connection, OptionalExtension, TransactionBehavior, params};

use super::store::{FORMAT, Store, check_format};

const SCHEMA: &str = "
    CREATE TABLE requests (id TEXT PRIMARY KEY, created_ms INTEGER NOT NULL, pending INTEGER NOT NULL, json TEXT NOT NULL);
    CREATE INDEX still_pending ON requests (pending) WHERE pending = 1;";
/// It is read from the JSON, so that a store from an earlier release needs only a new index.
const ENDED_MS: &str = "coalesce(json_extract(json, '$.decided_ms'), json_extract(json, '$.expires_ms'))";

pub(super) struct Sqlite(Mutex<Connection>);

impl Sqlite {
    pub fn open(path: &str) -> Result<Self> {
        let open = || -> Result<_> {
            // It holds users' arguments, so only its owner may read it.
            OpenOptions::new().create(true).append(true).mode(0o600).open(path)?;
            let mut connection = Connection::open(path)?;
            let setup = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            match setup.pragma_query_value(None, "user_version", |row| row.get(0))? {
                0 => {
                    let is_new: bool =
                        setup.query_row("SELECT count(*) = 0 FROM sqlite_schema", [], |row| row.get(0))?;
                    ensure!(is_new, "it is another program's database");
                    setup.execute_batch(SCHEMA)?;
                    setup.pragma_update(None, "user_version", FORMAT)?;
                }
                format => check_format(format)?,
            }
            setup.execute_batch(&format!(
                "CREATE INDEX IF NOT EXISTS by_end ON requests ({ENDED_MS}) WHERE pending = 0"
            ))?;
            setup.commit()?;
            Ok(Self(Mutex::new(connection)))
        };
        open().with_context(|| format!("can't open the approval store {path}"))
    }

    fn connection(&self) -> MutexGuard<'_, Connection> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Store for Sqlite {
    fn insert(&self, id: &str, created_ms: i64, json: &str) -> Result<()> {
        self.connection()
            .execute("INSERT INTO requests VALUES (?, ?, 1, ?)", params![id, created_ms, json])?;
        Ok(())
    }

    fn get(&self, id: &str) -> Result<Option<String>> {
        Ok(self
            .connection()
            .query_row("SELECT json FROM requests WHERE id = ?", [id], |row| row.get(0))
            .optional()?)
    }

    fn swap(&self, id: &str, old: &str, new: &str, _: i64) -> Result<bool> {
        Ok(self
            .connection()
            .execute("UPDATE requests SET json = ?, pending = 0 WHERE id = ? AND json = ?", [new, id, old])?
            == 1)
    }

    fn list(&self, recent: usize) -> Result<Vec<String>> {
        let query = format!(
            "SELECT json FROM requests WHERE pending = 1 UNION ALL
             SELECT * FROM (SELECT json FROM requests WHERE pending = 0 ORDER BY {ENDED_MS} DESC LIMIT ?)"
        );
        Ok(self
            .connection()
            .prepare(&query)?
            .query_map([recent as i64], |row| row.get(0))?
            .collect::<Result<_, _>>()?)
    }
}
