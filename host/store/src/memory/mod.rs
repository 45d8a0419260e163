//! The store in this process's memory.

mod approvals;
mod counters;

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::sync::Arc;

use crate::Error;
use crate::backend::{Capacity, Logs, SWEEP, now_ms, weight};
use crate::fork::Lock;
use crate::protocol::{Append, ReadAnswer, size};

#[derive(Default)]
pub(crate) struct Memory {
    logs: Lock<Table>,
    counters: Lock<counters::Table>,
    requests: Lock<approvals::Table>,
}

#[derive(Default)]
struct Log {
    dropped: u64,
    entries: VecDeque<Box<str>>,
    bytes: usize,
    expires_ms: i64,
}

impl Log {
    fn length(&self) -> u64 {
        self.dropped + self.entries.len() as u64
    }

    fn weight(&self) -> usize {
        weight(self.entries.len(), self.bytes)
    }

    fn extend(&mut self, append: &Append<'_>) {
        for entry in append.entries() {
            self.bytes += size(entry);
            self.entries.push_back(entry.into());
        }
        while self.bytes > append.max_bytes
            && self.entries.len() > 1
            && let Some(oldest) = self.entries.pop_front()
        {
            self.bytes -= size(&oldest);
            self.dropped += 1;
        }
        // Room that dropped entries left behind counts towards no limit, so it is given back.
        self.entries.shrink_to(2 * self.entries.len());
    }
}

#[derive(Default)]
struct Table {
    by_key: HashMap<Arc<str>, Log>,
    by_expiry: BTreeSet<(i64, Arc<str>)>,
    weight: usize,
}

impl Table {
    fn unexpired(&self, key: &str, now_ms: i64) -> Option<&Log> {
        self.by_key.get(key).filter(|log| log.expires_ms > now_ms)
    }

    fn insert(&mut self, key: Arc<str>, log: Log) {
        self.weight += log.weight();
        self.by_expiry.insert((log.expires_ms, Arc::clone(&key)));
        self.by_key.insert(key, log);
    }

    fn remove(&mut self, key: &str) -> Option<Log> {
        let (key, log) = self.by_key.remove_entry(key)?;
        self.weight -= log.weight();
        self.by_expiry.remove(&(log.expires_ms, key));
        Some(log)
    }

    /// Deletes some expired logs, and then as many others as it takes for `log` to fit.
    fn make_room_for(&mut self, log: &Log, capacity: Capacity, now_ms: i64) {
        let mut deleted = 0;
        while let Some((expires_ms, key)) = self.by_expiry.first().cloned() {
            let fits = capacity.holds(self.by_key.len() + 1, self.weight + log.weight());
            if fits && (expires_ms > now_ms || deleted >= SWEEP) {
                break;
            }
            self.remove(&key);
            deleted += 1;
        }
    }
}

impl Logs for Memory {
    fn read(&self, key: &str) -> Result<String, Error> {
        self.logs.with(|table| {
            let Some(log) = table.unexpired(key, now_ms()) else { return Ok(ReadAnswer::of_unknown_key()) };
            let mut answer = ReadAnswer::new(log.dropped, log.bytes);
            for entry in &log.entries {
                answer.push(entry);
            }
            Ok(answer.finish())
        })
    }

    fn append(&self, append: &Append<'_>, capacity: Capacity) -> Result<bool, Error> {
        self.logs.with(|table| {
            let now_ms = now_ms();
            let length = table.unexpired(&append.key, now_ms).map_or(0, Log::length);
            if append.if_length.is_some_and(|expected| expected != length) {
                return Ok(false);
            }
            let mut log = table.remove(&append.key).filter(|log| log.expires_ms > now_ms).unwrap_or_default();
            log.extend(append);
            log.expires_ms = log.expires_ms.max(now_ms + append.ttl_ms());
            table.make_room_for(&log, capacity, now_ms);
            table.insert(append.key.as_str().into(), log);
            Ok(true)
        })
    }
}
