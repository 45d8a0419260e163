//! Approval requests in Valkey.

use super::{Valkey, script};
use crate::{Approvals, Error};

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

impl Valkey {
    /// A hash of requests by id, a sorted set of all ids by when they ended or else began, and a set of the pending ones.
    fn approval_keys(&self) -> [String; 3] {
        ["requests", "by_time", "pending"].map(|name| self.key(name))
    }
}

impl Approvals for Valkey {
    fn insert(&self, id: &str, created_ms: i64, json: &str) -> Result<(), Error> {
        self.query(script(INSERT, &self.approval_keys()).arg(id).arg(created_ms).arg(json))
    }

    fn get(&self, id: &str) -> Result<Option<String>, Error> {
        self.query(redis::cmd("HGET").arg(self.key("requests")).arg(id))
    }

    fn swap(&self, id: &str, old: &str, new: &str, ended_ms: i64) -> Result<bool, Error> {
        self.query(script(SWAP, &self.approval_keys()).arg(id).arg(old).arg(new).arg(ended_ms))
    }

    fn list(&self, recent: usize) -> Result<Vec<String>, Error> {
        self.query(script(LIST, &self.approval_keys()).arg(recent))
    }
}
