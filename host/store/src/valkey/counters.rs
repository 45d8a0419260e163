//! Counters in Valkey. reserve.lua describes the keys.

use super::{Valkey, script};
use crate::Error;
use crate::counters::{Amount, Counters, Release, Reserve, Reserved};

const RELEASE: &str = "for _, key in ipairs(KEYS) do redis.call('HDEL', key, ARGV[1]) end return 1";

impl Valkey {
    fn holds_key(&self, key: &str) -> String {
        self.key(&format!("counter_holds:{key}"))
    }
}

/// As the script writes its numbers, so that their order as text is their order by size.
fn padded(amount: Amount) -> String {
    format!("{:045}", amount.0)
}

impl Counters for Valkey {
    fn reserve(&self, request: &Reserve) -> Result<Reserved, Error> {
        let (mut keys, mut counters) = (Vec::new(), Vec::new());
        for counter in &request.counters {
            keys.extend([self.key(&format!("counter:{}", counter.key)), self.holds_key(&counter.key)]);
            counters.push(serde_json::json!({
                "window_ms": counter.window_ms,
                "kept_ms": counter.kept_ms(),
                "amount": padded(counter.amount),
                "max": counter.max.map(padded),
            }));
        }
        let settings = serde_json::json!({
            "counters": counters,
            "hold": request.hold,
            "hold_ms": request.hold_ms,
            "time_ms": request.time_ms,
            "is_trial": request.is_trial,
        });
        let (fits, used): (bool, Vec<String>) =
            self.query(script(include_str!("reserve.lua"), &keys).arg(settings.to_string()))?;
        // Only a total that is past every `max` can be too large to read.
        Ok(request
            .answer(fits, used.iter().map(|total| Amount(total.parse().unwrap_or(u128::MAX))).collect()))
    }

    fn release(&self, request: &Release) -> Result<(), Error> {
        let keys: Vec<_> = request.keys.iter().map(|key| self.holds_key(key)).collect();
        self.query(script(RELEASE, &keys).arg(&request.hold))
    }

    /// A server whose memory or disk is full still answers `PING`.
    fn check(&self) -> Result<(), Error> {
        self.query(redis::cmd("SET").arg(self.key("probe")).arg(1).arg("PX").arg(1000))
    }
}
