//! Counters over sliding windows, for a policy's limits.
//!
//! Each use of a counter is kept with the counter's running total before and after it. What a window holds is
//! then the difference of two totals, however many uses lie between them.
//!
//! A *hold* is a use that may still be taken back, while a judge or a person decides. It lapses by itself, so a
//! replica that dies while it waits blocks nothing for long.

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::protocol::{check_key, check_limit, parse};

const MAX_COUNTERS: u64 = 20_000;
/// Ten years. It keeps every time exact in Valkey's scripts, whose numbers are floats.
const MAX_SPAN_MS: u64 = 3650 * 24 * 60 * 60 * 1000;
/// The end of the year 9999.
const MAX_TIME_MS: u64 = 253_402_300_800_000;
/// A use is kept this much longer than its window, in case the clock is set back or a replay is slow.
const GRACE_MS: i64 = 3_600_000;

/// Each operation is atomic over all of its counters.
pub(crate) trait Counters: Send + Sync {
    fn reserve(&self, request: &Reserve) -> Result<Reserved, Error>;
    fn release(&self, request: &Release) -> Result<(), Error>;

    /// Makes a small write, where one can fail.
    fn check(&self) -> Result<(), Error> {
        Ok(())
    }
}

/// A whole number. It is a string in JSON, whose numbers many parsers round.
#[derive(Debug, Clone, Copy, Default, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Amount(pub u128);

impl TryFrom<String> for Amount {
    type Error = std::num::ParseIntError;

    fn try_from(digits: String) -> Result<Self, Self::Error> {
        digits.parse().map(Self)
    }
}

impl From<Amount> for String {
    fn from(amount: Amount) -> Self {
        amount.0.to_string()
    }
}

/// Unknown members are refused, since a misspelt `max` would lift a limit.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Counter {
    pub key: String,
    pub window_ms: u64,
    pub amount: Amount,
    pub max: Option<Amount>,
}

impl Counter {
    pub fn kept_ms(&self) -> i64 {
        self.window_ms as i64 + GRACE_MS
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Reserve {
    pub counters: Vec<Counter>,
    /// The hold that this takes the place of. While it lasts, it has passed `max` already.
    pub hold: Option<String>,
    /// With this, the amounts are only held, for so long.
    pub hold_ms: Option<u64>,
    /// A recording's time, in place of the store's clock.
    pub time_ms: Option<u64>,
    /// Nothing is written.
    #[serde(default)]
    pub is_trial: bool,
}

#[derive(Serialize)]
pub(crate) struct Reserved {
    pub reserved: bool,
    /// Of each counter, without this request and its hold.
    pub used: Vec<Amount>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hold: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Release {
    pub keys: Vec<String>,
    pub hold: String,
}

impl Reserve {
    pub fn parse(body: &str) -> Result<Self, Error> {
        let mut request: Self = parse(body)?;
        check_limit("counters", request.counters.len() as u64, MAX_COUNTERS)?;
        check_limit("hold_ms", request.hold_ms.unwrap_or(0), MAX_SPAN_MS)?;
        check_limit("time_ms", request.time_ms.unwrap_or(0), MAX_TIME_MS)?;
        let mut keys = std::collections::HashSet::new();
        for counter in &request.counters {
            check_key(&counter.key)?;
            check_limit("window_ms", counter.window_ms, MAX_SPAN_MS)?;
            // Two amounts for one key would each be compared with `max` alone.
            if !keys.insert(&counter.key) {
                return Err(Error::RepeatedKey);
            }
        }
        request.hold.as_deref().map(check_key).transpose()?;
        // The guest has no randomness, and a client may choose its request's id. So the store names a hold,
        // unless the guest wants a retry to find it.
        if request.hold_ms.is_some() {
            request.hold.get_or_insert_with(|| uuid::Uuid::new_v4().to_string());
        }
        Ok(request)
    }

    pub fn answer(&self, reserved: bool, used: Vec<Amount>) -> Reserved {
        Reserved { reserved, used, hold: self.hold.clone().filter(|_| reserved && self.hold_ms.is_some()) }
    }
}

impl Release {
    pub fn parse(body: &str) -> Result<Self, Error> {
        let request: Self = parse(body)?;
        check_limit("keys", request.keys.len() as u64, MAX_COUNTERS)?;
        request.keys.iter().chain([&request.hold]).try_for_each(|key| check_key(key))?;
        Ok(request)
    }
}

/// A limit that a restart would lift must be asked for, so the standard store doesn't fall back on memory.
#[cfg(not(feature = "sqlite"))]
pub(crate) struct WithoutSqlite;

#[cfg(not(feature = "sqlite"))]
impl Counters for WithoutSqlite {
    fn reserve(&self, _: &Reserve) -> Result<Reserved, Error> {
        Err(Error::MissingFeature("sqlite"))
    }

    fn release(&self, _: &Release) -> Result<(), Error> {
        Err(Error::MissingFeature("sqlite"))
    }
}
