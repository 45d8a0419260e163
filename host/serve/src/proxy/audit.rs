//! What the proxy writes down of each request: its audit line, its recording, its spans and its counts.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;
use axum::http::HeaderMap;
use reqwest::Url;
use toolrail_json::{Object, parse};

use super::metrics::Metrics;
use super::queue::Queue;
use super::recording::Recorded;
use super::spans::{CallerIds, Spans};
use crate::listen::Server;
use crate::log::Log;
use crate::report::Report;

pub(super) const AUDIT_FAILED: &str = "the audit log can't be written";

/// nginx's status for a client that left before its reply.
const CLIENT_LEFT: u16 = 499;
/// HTTP's "Processing": the call is about to run, and a second line will say how it ended.
const RELEASED: u16 = 102;
const UNAVAILABLE: u16 = 503;
/// The lines of requests that were refused because the log is failing wait for it, up to this size.
const BACKLOG_BYTES: usize = 16 << 20;
/// How long the last lines get when the proxy stops.
const LAST_LINES: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
#[group(id = "records")]
pub(super) struct Options {
    /// Append a line for every request here [default: standard output]
    #[arg(long, value_name = "FILE")]
    audit: Option<PathBuf>,
    /// Append each checked exchange here, for `replay`. It holds your users' data
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Send each verdict as OpenTelemetry spans to this OTLP/HTTP collector
    #[arg(long, value_name = "URL")]
    otlp_endpoint: Option<Url>,
}

pub(super) struct Audit {
    log: Queue,
    recording: Option<Queue>,
    spans: Option<Spans>,
    server: Server,
    pub metrics: Metrics,
}

impl Audit {
    pub fn open(options: &Options, server: &Server) -> Result<Self> {
        let recording = options.record.as_deref().map(|path| Log::open("recording", Some(path)));
        Ok(Self {
            log: Queue::start(Log::open("audit log", options.audit.as_deref())?),
            recording: recording.transpose()?.map(Queue::start),
            spans: options.otlp_endpoint.as_ref().map(Spans::start).transpose()?,
            server: server.clone(),
            metrics: Metrics::new(),
        })
    }

    pub fn open_requests(&self) -> usize {
        self.metrics.open_requests.get() as usize
    }

    pub fn is_recording(&self) -> bool {
        self.recording.is_some()
    }

    pub fn is_failing(&self) -> bool {
        self.log.is_failing()
    }

    /// Waits a little for the lines of the requests that were cut off, and sends the last spans.
    pub async fn close(&self) {
        let start = Instant::now();
        let is_queued = || self.recording.iter().chain([&self.log]).any(|queue| queue.queued_bytes() > 0);
        while (self.open_requests() > 0 || is_queued()) && start.elapsed() < LAST_LINES {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        if let Some(spans) = &self.spans {
            tokio::task::block_in_place(|| spans.close(LAST_LINES));
        }
    }
}

/// One request's audit line. It is written once, at the latest when the client vanishes.
pub(super) struct Entry {
    audit: Arc<Audit>,
    pub id: String,
    began: SystemTime,
    method: String,
    path: String,
    policy: String,
    caller_ids: CallerIds,
    /// For a line with no report, which would have them.
    pub principal: Option<String>,
    pub session: Option<String>,
    /// The guest's latest report; `None` on a route that isn't inspected.
    pub report: Option<String>,
    /// What went wrong outside the guard.
    pub error: Option<String>,
    pub check_time: Duration,
    /// Kept only for `--record`.
    pub recorded: Option<Recorded>,
    /// Of the line that the log has been given.
    status: Option<u16>,
}

impl Entry {
    /// `path` has no query, which may hold a key.
    pub fn new(audit: &Arc<Audit>, method: &str, path: &str, headers: &HeaderMap, policy: &str) -> Self {
        audit.metrics.open_requests.inc();
        Self {
            audit: Arc::clone(audit),
            id: uuid::Uuid::new_v4().to_string(),
            began: SystemTime::now(),
            method: method.to_owned(),
            path: path.to_owned(),
            policy: policy.to_owned(),
            caller_ids: CallerIds::of(headers),
            principal: None,
            session: None,
            report: None,
            error: None,
            check_time: Duration::ZERO,
            recorded: None,
            status: None,
        }
    }

    /// `reported` is the guard's outcome, or empty. An exchange that the proxy gave up on was not allowed.
    fn outcome<'r>(&self, status: u16, reported: &'r str) -> &'r str {
        match (reported, &self.error) {
            ("", None) => "pass",
            ("", Some(_)) => "error",
            ("allow" | "redact", Some(_)) if status == UNAVAILABLE => "error",
            _ => reported,
        }
    }

    fn line(&self, status: u16) -> String {
        let uninspected = Object::new()
            .with("id", &self.id)
            .with("outcome", "")
            .with("principal", &self.principal)
            .with("session", &self.session)
            .into_string();
        let report = parse(self.report.as_ref().unwrap_or(&uninspected)).unwrap_or_default();
        report
            .patch()
            .set("outcome", self.outcome(status, report.get("outcome").unwrap_or_default().text().as_ref()))
            .set("time", jiff::Timestamp::now().to_string())
            .set("method", &self.method)
            .set("path", &self.path)
            .set("policy", &*self.policy)
            .set("trace_id", self.caller_ids.trace_id())
            .set("client_request_id", &self.caller_ids.request_id)
            .set("proxy_error", &self.error)
            .set("status", status)
            .into_string()
    }

    /// Writes a line for the request alone, before it is forwarded. False if it could not be written.
    pub async fn write_ahead(&self) -> bool {
        !self.audit.is_failing() && self.audit.log.write(self.line(RELEASED)).await
    }

    /// False if the line could not be written. The request must then be refused, and its line will say so.
    pub async fn write(&mut self, status: u16) -> bool {
        // A recording that can't be written stops nothing.
        if let Some((recording, line)) = self.recorded_line(false) {
            recording.write(line).await;
        }
        self.status = Some(status);
        if !self.audit.is_failing() && self.audit.log.write(self.line(status)).await {
            return true;
        }
        (self.status, self.error) = (Some(UNAVAILABLE), Some(AUDIT_FAILED.to_owned()));
        // There is no end to new requests, but those that were checked are as many as were open.
        if self.report.is_some() || self.audit.log.queued_bytes() < BACKLOG_BYTES {
            self.audit.log.push(self.line(UNAVAILABLE));
        } else {
            self.audit.metrics.dropped_lines.inc();
        }
        false
    }

    fn recorded_line(&mut self, has_client_left: bool) -> Option<(&Queue, String)> {
        let (recorded, recording) = (self.recorded.take()?, self.audit.recording.as_ref()?);
        // A line that is waiting for a failed recording shows when that works again.
        if recording.is_failing() && recording.queued_bytes() > 0 {
            return None;
        }
        Some((recording, tokio::task::block_in_place(|| recorded.line(has_client_left))?))
    }

    fn write_cut_off(&mut self) -> u16 {
        let (status, cause) = if self.audit.server.has_stopped() {
            (UNAVAILABLE, "the proxy was stopped")
        } else {
            (CLIENT_LEFT, "the client left")
        };
        self.error.get_or_insert_with(|| cause.to_owned());
        if let Some((recording, line)) = self.recorded_line(true) {
            recording.push(line);
        }
        self.audit.log.push(self.line(status));
        status
    }

    fn count(&self, status: u16) {
        let report = self.report.as_deref().and_then(|report| Report::parse(report).ok());
        let outcome = self.outcome(status, report.as_ref().map_or("", |report| report.outcome.name()));
        self.audit.metrics.count_request(outcome, report, self.check_time);
        if let Some(spans) = &self.audit.spans {
            spans.add(&self.caller_ids, self.began, &self.line(status));
        }
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        let status = self.status.unwrap_or_else(|| self.write_cut_off());
        self.count(status);
        self.audit.metrics.open_requests.dec();
    }
}
