//! The JSON of requests and answers, and the limits on a request.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::Error;

pub const READ_PATH: &str = "/v1/store/read";
pub const APPEND_PATH: &str = "/v1/store/append";
pub const RESERVE_PATH: &str = "/v1/store/reserve";
pub const RELEASE_PATH: &str = "/v1/store/release";

/// For a request, and so for an answer too. A full log fits, with room to spare.
pub const MAX_BODY_BYTES: usize = 17 << 20;
pub(crate) const MAX_KEY_CHARACTERS: usize = 128;
const MAX_LOG_BYTES: u64 = 16 << 20;
const MAX_ENTRIES: u64 = 100_000;
/// Ten years. It keeps every time exact in Valkey's scripts, whose numbers are floats.
const MAX_TTL_MS: u64 = 3650 * 24 * 60 * 60 * 1000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Read {
    pub key: String,
}

/// Unknown members are refused, since a misspelt `if_length` would make an append unconditional.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Append<'a> {
    pub key: String,
    #[serde(borrow)]
    entries: Vec<&'a RawValue>,
    pub if_length: Option<u64>,
    pub max_bytes: usize,
    ttl_ms: u64,
}

impl Read {
    pub fn parse(body: &str) -> Result<Self, Error> {
        let read: Self = parse(body)?;
        check_key(&read.key)?;
        Ok(read)
    }
}

impl<'a> Append<'a> {
    pub fn parse(body: &'a str) -> Result<Self, Error> {
        let append: Self = parse(body)?;
        check_key(&append.key)?;
        check_limit("entries", append.entries.len() as u64, MAX_ENTRIES)?;
        check_limit("max_bytes", append.max_bytes as u64, MAX_LOG_BYTES)?;
        check_limit("ttl_ms", append.ttl_ms, MAX_TTL_MS)?;
        Ok(append)
    }

    pub fn entries(&self) -> impl Iterator<Item = &'a str> {
        self.entries.iter().map(|entry| entry.get())
    }

    pub fn ttl_ms(&self) -> i64 {
        self.ttl_ms as i64
    }
}

pub(crate) fn parse<'a, T: Deserialize<'a>>(body: &'a str) -> Result<T, Error> {
    if body.len() > MAX_BODY_BYTES {
        return Err(Error::BodyTooLarge(MAX_BODY_BYTES));
    }
    serde_json::from_str(body).map_err(Error::InvalidBody)
}

pub(crate) fn check_key(key: &str) -> Result<(), Error> {
    if key.is_empty() || key.len() > MAX_KEY_CHARACTERS || !key.is_ascii() {
        return Err(Error::InvalidKey);
    }
    Ok(())
}

pub(crate) fn check_limit(member: &'static str, value: u64, limit: u64) -> Result<(), Error> {
    if value > limit {
        return Err(Error::OverLimit { member, limit });
    }
    Ok(())
}

/// What an entry counts towards `max_bytes`. Its comma is included, so that `max_bytes` bounds a read.
pub(crate) fn size(entry: &str) -> usize {
    entry.len() + 1
}

/// The answer to a read. Entries were checked as they came in, so they are copied and not parsed again.
pub(crate) struct ReadAnswer(String);

impl ReadAnswer {
    /// `bytes` is the sum of the entries' sizes.
    pub fn new(dropped: u64, bytes: usize) -> Self {
        let mut json = format!(r#"{{"dropped":{dropped},"entries":["#);
        json.reserve_exact(bytes + "]}".len());
        Self(json)
    }

    pub fn of_unknown_key() -> String {
        Self::new(0, 0).finish()
    }

    pub fn push(&mut self, entry: &str) {
        self.0.push_str(entry);
        self.0.push(',');
    }

    pub fn finish(mut self) -> String {
        if self.0.ends_with(',') {
            self.0.pop();
        }
        self.0 + "]}"
    }
}
