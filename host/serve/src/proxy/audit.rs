//! What the proxy writes down: the audit log, the recording and the metrics.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use axum::Json;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use serde_json::json;
use toolrail_json::{Object, parse};

use super::recording::Recorded;
use crate::log::Log;
use crate::report::{Outcome, Report};

/// nginx's status for a client that left before its reply.
const CLIENT_LEFT: u16 = 499;
/// HTTP's "Processing": the call is about to run, and a second line will say how it ended.
const RELEASED: u16 = 102;

type Counters<const N: usize> = Family<[(&'static str, String); N], Counter>;

pub(super) struct Audit {
    log: Log,
    recording: Option<Log>,
    registry: Registry,
    requests: Counters<1>,
    findings: Counters<2>,
    reloads: Counters<1>,
    open: Gauge,
    check_seconds: Histogram,
}

impl Audit {
    pub fn open(log: Option<&Path>, recording: Option<&Path>) -> Result<Self> {
        let mut audit = Self {
            log: Log::open("audit log", log)?,
            recording: recording.map(|path| Log::open("recording", Some(path))).transpose()?,
            registry: Registry::with_prefix("toolrail"),
            requests: Family::default(),
            findings: Family::default(),
            reloads: Family::default(),
            open: Gauge::default(),
            check_seconds: Histogram::new(exponential_buckets(0.000_025, 4.0, 10)),
        };
        audit.registry.register("requests", "Requests by outcome", audit.requests.clone());
        audit.registry.register("findings", "Findings by action and rule", audit.findings.clone());
        audit.registry.register("policy_reloads", "Edits of the policy by result", audit.reloads.clone());
        audit.registry.register("open_requests", "Requests in progress", audit.open.clone());
        audit.registry.register(
            "check_seconds",
            "Time in the guard for one request, without waits",
            audit.check_seconds.clone(),
        );
        Outcome::ALL.iter().for_each(|outcome| {
            drop(audit.requests.get_or_create(&[("outcome", outcome.name().to_owned())]))
        });
        Ok(audit)
    }

    pub fn count_reload(&self, result: &str) {
        self.reloads.get_or_create(&[("result", result.to_owned())]).inc();
    }

    pub fn metrics(&self) -> impl IntoResponse + use<> {
        let mut text = String::new();
        let encoded = prometheus_client::encoding::text::encode(&mut text, &self.registry);
        encoded
            .map(|()| ([(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text))
            .map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)
    }

    pub fn is_recording(&self) -> bool {
        self.recording.is_some()
    }

    pub fn is_failing(&self) -> bool {
        self.log.is_failing()
    }

    pub fn health(&self, digest: &str) -> impl IntoResponse + use<> {
        let (status, word) = if self.is_failing() {
            (StatusCode::SERVICE_UNAVAILABLE, "the audit log can't be written")
        } else {
            (StatusCode::OK, "ok")
        };
        (status, Json(json!({"status": word, "policy": digest})))
    }
}

/// One request's audit line. It is written once, at the latest when the client vanishes.
pub(super) struct Entry {
    audit: Arc<Audit>,
    pub id: String,
    method: String,
    path: String,
    policy: String,
    /// The guest's latest report; `None` on a route that isn't inspected.
    pub report: Option<String>,
    /// What went wrong outside the guard.
    pub error: Option<String>,
    pub check_time: Duration,
    /// Kept only for `--record`.
    pub recorded: Option<Recorded>,
    is_written: bool,
}

impl Entry {
    /// `path` has no query, which may hold a key.
    pub fn new(audit: &Arc<Audit>, method: &str, path: &str, policy: &str) -> Self {
        audit.open.inc();
        let (id, method, path, policy) =
            (uuid::Uuid::new_v4().to_string(), method.to_owned(), path.to_owned(), policy.to_owned());
        Self {
            audit: Arc::clone(audit),
            id,
            method,
            path,
            policy,
            report: None,
            error: None,
            check_time: Duration::ZERO,
            recorded: None,
            is_written: false,
        }
    }

    /// Writes a line for the request alone, before it is forwarded. False if it could not be written.
    pub fn write_ahead(&self) -> bool {
        self.audit.log.write(&self.line(RELEASED))
    }

    fn line(&self, status: u16) -> String {
        let outcome = if self.error.is_some() { "error" } else { "pass" };
        let uninspected = Object::new().with("id", &self.id).with("outcome", outcome).into_string();
        let report = parse(self.report.as_ref().unwrap_or(&uninspected)).unwrap_or_default();
        report
            .patch()
            .set("time", jiff::Timestamp::now().to_string())
            .set("method", &self.method)
            .set("path", &self.path)
            .set("policy", &*self.policy)
            .set("proxy_error", &self.error)
            .set("status", status)
            .into_string()
    }

    /// False if the line could not be written.
    pub fn write(&mut self, status: u16) -> bool {
        if std::mem::replace(&mut self.is_written, true) {
            return true;
        }
        let audit = &self.audit;
        let report = self.report.as_deref().and_then(|report| Report::parse(report).ok());
        let outcome = report
            .as_ref()
            .map_or(if self.error.is_some() { "error" } else { "pass" }, |report| report.outcome.name());
        audit.open.dec();
        audit.requests.get_or_create(&[("outcome", outcome.to_owned())]).inc();
        if let Some(report) = report {
            // A request that its head alone refused had no check to time.
            if !self.check_time.is_zero() {
                audit.check_seconds.observe(self.check_time.as_secs_f64());
            }
            for finding in report.findings {
                let rule = finding.rule.replace(|character: char| !character.is_alphanumeric(), "_");
                audit.findings.get_or_create(&[("action", finding.action), ("rule", rule)]).inc();
            }
        }
        if let (Some(log), Some(recorded)) = (&audit.recording, self.recorded.take())
            && let Some(line) = recorded.line(status == CLIENT_LEFT)
        {
            log.write(&line);
        }
        audit.log.write(&self.line(status))
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        self.error.get_or_insert_with(|| "the client left".to_owned());
        self.write(CLIENT_LEFT);
    }
}
