//! What `/metrics` counts.

use std::time::Duration;

use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Metric, Registry};

use crate::report::{Outcome, Report};

type Counters<const N: usize> = Family<[(&'static str, String); N], Counter>;

pub(super) struct Metrics {
    registry: Registry,
    requests: Counters<1>,
    findings: Counters<2>,
    reloads: Counters<1>,
    overloads: Counters<1>,
    check_seconds: Histogram,
    pub dropped_lines: Counter,
    pub open_requests: Gauge,
    pub open_connections: Gauge,
    pub held_calls: Gauge,
    pub memory_bytes: Gauge,
}

fn add<M: Metric + Clone + Default>(registry: &mut Registry, name: &str, help: &str) -> M {
    let metric = M::default();
    registry.register(name, help, metric.clone());
    metric
}

impl Metrics {
    pub fn new() -> Self {
        let mut registry = Registry::with_prefix("toolrail");
        let check_seconds = Histogram::new(exponential_buckets(0.000_025, 4.0, 10));
        registry.register(
            "check_seconds",
            "Time in the guard for one request, without waits",
            check_seconds.clone(),
        );
        let metrics = Self {
            requests: add(&mut registry, "requests", "Requests by outcome"),
            findings: add(&mut registry, "findings", "Findings by action and rule"),
            reloads: add(&mut registry, "policy_reloads", "Edits of the policy by result"),
            overloads: add(&mut registry, "overloads", "Requests refused at a limit, by its name"),
            dropped_lines: add(
                &mut registry,
                "audit_lines_dropped",
                "Refusals that a blocked log had no room for",
            ),
            open_requests: add(&mut registry, "open_requests", "Requests in progress"),
            open_connections: add(&mut registry, "open_connections", "Connections of clients"),
            held_calls: add(&mut registry, "held_calls", "Requests that wait for a person"),
            memory_bytes: add(&mut registry, "memory_bytes", "Resident memory"),
            check_seconds,
            registry,
        };
        for outcome in Outcome::ALL {
            drop(metrics.requests.get_or_create(&[("outcome", outcome.name().to_owned())]));
        }
        metrics
    }

    pub fn count_reload(&self, result: &str) {
        self.reloads.get_or_create(&[("result", result.to_owned())]).inc();
    }

    pub fn count_overload(&self, limit: &str) {
        self.overloads.get_or_create(&[("limit", limit.to_owned())]).inc();
    }

    pub fn count_request(&self, outcome: &str, report: Option<Report>, check_time: Duration) {
        self.requests.get_or_create(&[("outcome", outcome.to_owned())]).inc();
        let Some(report) = report else { return };
        // A request that its head alone refused had no check to time.
        if !check_time.is_zero() {
            self.check_seconds.observe(check_time.as_secs_f64());
        }
        for finding in report.findings {
            let rule = finding.rule.replace(|character: char| !character.is_alphanumeric(), "_");
            self.findings.get_or_create(&[("action", finding.action), ("rule", rule)]).inc();
        }
    }

    pub fn response(&self) -> impl IntoResponse + use<> {
        let mut text = String::new();
        let encoded = prometheus_client::encoding::text::encode(&mut text, &self.registry);
        encoded
            .map(|()| ([(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text))
            .map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)
    }
}
