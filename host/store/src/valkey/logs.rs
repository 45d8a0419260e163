//! Logs in Valkey. append.lua describes the keys.

use super::{Valkey, script};
use crate::Error;
use crate::backend::{Capacity, ENTRY_OVERHEAD, LOG_OVERHEAD, Logs, SWEEP};
use crate::protocol::{Append, ReadAnswer};

impl Valkey {
    fn log_key(&self, key: &str) -> String {
        self.key(&format!("log:{key}"))
    }
}

/// The first item of a log's list: how many entries were dropped, and the size of the rest.
fn parse_header(header: &str) -> Option<(u64, usize)> {
    let (dropped, bytes) = header.split_once(' ')?;
    Some((dropped.parse().ok()?, bytes.parse().ok()?))
}

impl Logs for Valkey {
    fn read(&self, key: &str) -> Result<String, Error> {
        let items: Vec<String> = self.query(redis::cmd("LRANGE").arg(self.log_key(key)).arg(0).arg(-1))?;
        let Some((header, entries)) = items.split_first() else { return Ok(ReadAnswer::of_unknown_key()) };
        let (dropped, bytes) = parse_header(header).ok_or_else(|| Error::backend("a log has no header"))?;
        let mut answer = ReadAnswer::new(dropped, bytes.min(crate::MAX_BODY_BYTES));
        for entry in entries {
            answer.push(entry);
        }
        Ok(answer.finish())
    }

    fn append(&self, append: &Append<'_>, capacity: Capacity) -> Result<bool, Error> {
        let keys = [self.log_key(&append.key), self.key("logs_by_expiry"), self.key("log_weights")];
        let settings = serde_json::json!({
            "if_length": append.if_length,
            "max_bytes": append.max_bytes,
            "ttl_ms": append.ttl_ms(),
            "max_logs": capacity.logs,
            "max_weight": capacity.bytes,
            "log_overhead": LOG_OVERHEAD,
            "entry_overhead": ENTRY_OVERHEAD,
            "sweep": SWEEP,
        });
        let mut command = script(include_str!("append.lua"), &keys);
        command.arg(settings.to_string());
        for entry in append.entries() {
            command.arg(entry);
        }
        self.query(&command)
    }
}
