//! Reports to Envoy's log, and counts to its stats.

use std::time::Duration;

use proxy_wasm::hostcalls;
use proxy_wasm::types::{LogLevel, MetricType};
use toolrail_engine::{Outcome, Verdict};

use crate::envoy;

/// What an exchange has come to so far.
#[derive(Default)]
pub struct Tally {
    pub outcome: Outcome,
    pub report: String,
    /// Time in the engine, without the waits for services.
    pub busy: Duration,
}

impl Tally {
    pub fn add(&mut self, verdict: &mut Verdict) {
        self.outcome = self.outcome.max(verdict.outcome);
        self.report = std::mem::take(&mut verdict.report);
    }
}

pub struct Telemetry {
    counters: [(Outcome, u32); 5],
    latency: u32,
}

fn define(kind: MetricType, name: &str) -> u32 {
    hostcalls::define_metric(kind, &format!("toolrail_{name}")).unwrap_or_default()
}

/// Envoy restarts a VM that trapped, and this is how an operator sees that it did.
pub fn count_vm_start() {
    let _ = hostcalls::increment_metric(define(MetricType::Counter, "vm_starts"), 1);
}

impl Telemetry {
    pub fn define() -> Self {
        let names = [
            (Outcome::Allow, "allow"),
            (Outcome::Redact, "redact"),
            (Outcome::Review, "review"),
            (Outcome::Deny, "deny"),
            (Outcome::Error, "error"),
        ];
        Self {
            counters: names.map(|(outcome, name)| (outcome, define(MetricType::Counter, name))),
            latency: define(MetricType::Histogram, "check_microseconds"),
        }
    }

    pub fn record(&self, tally: &Tally) {
        envoy::log(LogLevel::Info, &format!("toolrail report {}", tally.report));
        if let Some((_, counter)) = self.counters.iter().find(|(outcome, _)| *outcome == tally.outcome) {
            let _ = hostcalls::increment_metric(*counter, 1);
        }
        let _ = hostcalls::record_metric(self.latency, tally.busy.as_micros() as u64);
    }
}
