//! The store's two operations on counters. docs/store.md is the contract.

use serde::{Deserialize, Serialize};

use super::claim::Claim;
use crate::policy::{Policy, STORE};
use crate::services::need::{Answer, ServiceError};
use crate::services::{Case, Need};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Ask {
    /// Add the amounts for good.
    Use,
    /// Hold them for so many milliseconds, even past a limit that asks a person.
    Hold(u64),
    Renew(u64),
    Release,
    /// Only tell what is used.
    Try,
}

#[derive(Serialize)]
struct Reserve<'a> {
    counters: Vec<Counter<'a>>,
    hold: Option<&'a str>,
    hold_ms: Option<u64>,
    time_ms: Option<u64>,
    is_trial: bool,
}

#[derive(Serialize)]
struct Counter<'a> {
    key: &'a str,
    window_ms: u64,
    amount: String,
    max: Option<String>,
}

#[derive(Serialize)]
struct Release<'a> {
    keys: Vec<&'a String>,
    hold: Option<&'a str>,
}

#[derive(Deserialize)]
pub(super) struct Reserved<Amount = u128> {
    pub reserved: bool,
    pub used: Vec<Amount>,
    pub hold: Option<String>,
}

pub(super) fn need(ask: Ask, claim: &Claim, hold: Option<&str>, case: &Case<'_>) -> Need {
    let timeout_ms = case.policy.services.store.timeout_ms;
    if ask == Ask::Release {
        let release = Release { keys: claim.counters.keys().collect(), hold };
        return Need::new(0, STORE, "/v1/store/release", &release, timeout_ms);
    }
    let counters = claim.counters.iter().enumerate().map(|(position, (key, counter))| Counter {
        key,
        window_ms: counter.window_ms,
        amount: counter.amount.to_string(),
        max: claim.max_of(position, counter, matches!(ask, Ask::Hold(_))).map(|max| max.to_string()),
    });
    let reserve = Reserve {
        counters: counters.collect(),
        hold,
        hold_ms: if let Ask::Hold(hold_ms) | Ask::Renew(hold_ms) = ask { Some(hold_ms) } else { None },
        // An exchange may have begun minutes ago, so live traffic goes by the store's clock.
        time_ms: (!case.context.live).then_some(case.context.now_ms),
        is_trial: ask == Ask::Try,
    };
    Need::new(0, STORE, "/v1/store/reserve", &reserve, timeout_ms)
}

pub(super) fn read(answer: &Answer, claim: &Claim, policy: &Policy) -> Result<Reserved, ServiceError> {
    let body = answer.json(policy.services.store.timeout_ms)?;
    let Reserved::<String> { reserved, used, hold } =
        serde_json::from_str(body.raw()).map_err(|_| ServiceError::Unreadable)?;
    let used: Option<Vec<u128>> = used.iter().map(|total| total.parse().ok()).collect();
    let used = used.filter(|used| used.len() == claim.counters.len()).ok_or(ServiceError::Unreadable)?;
    Ok(Reserved { reserved, used, hold })
}
