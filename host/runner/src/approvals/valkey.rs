//! The store in Valkey or Redis, for several replicas.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result};
use redis::{Client, Cmd, Connection, FromRedisValue};

use super::store::{FORMAT, Store, check_format};

const TIMEOUT: Duration = Duration::from_secs(5);
const FORMAT_KEY: &str = "toolrail:format";
/// A hash of requests by id, a sorted set of all ids by when they ended or else began, and a set of the pending ones.
const KEYS: [&str; 3] = ["toolrail:requests", "toolrail:by_time", "toolrail:pending"];

const INSERT: &str = "redis.call('HSET', KEYS[1], ARGV[1], ARGV[3]) redis.call('ZADD', KEYS[2], ARGV[2], ARGV[1]) redis.call('SADD', KEYS[3], ARGV[1])";
const SWAP: &str = "if redis.call('HGET', KEYS[1], ARGV[1]) ~= ARGV[2] then return 0 end
    redis.call('HSET', KEYS[1], ARGV[1], ARGV[3]) redis.call('ZADD', KEYS[2], ARGV[4], ARGV[1])
    redis.call('SREM', KEYS[3], ARGV[1]) return 1";
const LIST: &str = "local found = {}
    for _, id in ipairs(redis.call('SMEMBERS', KEYS[3])) do table.insert(found, redis.call('HGET', KEYS[1], id)) end
    for _, id in ipairs(redis.call('ZREVRANGE', KEYS[2], 0, ARGV[1] + #found - 1)) do
        if redis.call('SISMEMBER', KEYS[3], id) == 0 then table.insert(found, redis.call('HGET', KEYS[1], id)) end
    end
    return found";

pub(super) struct Valkey {
    client: Client,
    /// `None` after a failure, so that the next command connects again.
    connection: Mutex<Option<Connection>>,
}

fn script(source: &str) -> Cmd {
    redis::cmd("EVAL").arg(source).arg(KEYS.len()).arg(&KEYS).clone()
}

impl Valkey {
    pub fn open(url: &str) -> Result<Self> {
        let open = || -> Result<_> {
            let store = Self { client: Client::open(url)?, connection: Mutex::default() };
            store.query::<bool>(redis::cmd("SETNX").arg(FORMAT_KEY).arg(FORMAT))?;
            check_format(store.query(redis::cmd("GET").arg(FORMAT_KEY))?)?;
            Ok(store)
        };
        // The URL may hold a password.
        open().context("can't open the approval store in Valkey or Redis")
    }

    fn query<T: FromRedisValue>(&self, command: &Cmd) -> Result<T> {
        let mut held = self.connection.lock().unwrap_or_else(PoisonError::into_inner);
        let mut connection =
            held.take().map_or_else(|| self.client.get_connection_with_timeout(TIMEOUT), Ok)?;
        connection.set_read_timeout(Some(TIMEOUT))?;
        let value = command.query(&mut connection)?;
        *held = Some(connection);
        Ok(value)
    }
}

impl Store for Valkey {
    fn insert(&self, id: &str, created_ms: i64, json: &str) -> Result<()> {
        self.query(script(INSERT).arg(id).arg(created_ms).arg(json))
    }

    fn get(&self, id: &str) -> Result<Option<String>> {
        self.query(redis::cmd("HGET").arg(KEYS[0]).arg(id))
    }

    fn swap(&self, id: &str, old: &str, new: &str, ended_ms: i64) -> Result<bool> {
        self.query(script(SWAP).arg(id).arg(old).arg(new).arg(ended_ms))
    }

    fn list(&self, recent: usize) -> Result<Vec<String>> {
        self.query(script(LIST).arg(recent))
    }
}
