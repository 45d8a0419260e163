//! Audit lines as OpenTelemetry spans, under the caller's own trace. They hold no more than the lines do.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use anyhow::{Context as _, Result};
use axum::body::Bytes;
use axum::http::{self, HeaderMap};
use opentelemetry::propagation::TextMapPropagator;
use opentelemetry::trace::{Span, SpanKind, Status, TraceContextExt, Tracer, TracerProvider};
use opentelemetry::{Context, KeyValue, StringValue};
use opentelemetry_http::{HeaderExtractor, HttpClient, HttpError};
use opentelemetry_otlp::{SpanExporter, WithExportConfig, WithHttpConfig};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use opentelemetry_sdk::trace::{SdkTracer, SdkTracerProvider};
use reqwest::Url;
use serde_json::Value;
use tokio::runtime::Handle;
use toolrail::Services;

use crate::terminal;

const TRACES_PATH: &str = "/v1/traces";
const EXPORT_TIMEOUT: Duration = Duration::from_secs(10);
const REQUEST_ID_HEADERS: [&str; 4] =
    ["x-request-id", "x-client-request-id", "x-ms-client-request-id", "x-correlation-id"];
const MAX_REQUEST_ID_CHARACTERS: usize = 200;

/// Pairs of a member of the audit line and the attribute that it becomes.
type Names = [(&'static str, &'static str)];

const OF_REQUEST: &Names = &[
    ("id", "toolrail.id"),
    ("outcome", "toolrail.outcome"),
    ("mode", "toolrail.mode"),
    ("policy", "toolrail.policy"),
    ("client_request_id", "toolrail.client_request_id"),
    ("principal", "user.id"),
    ("session", "gen_ai.conversation.id"),
    ("method", "http.request.method"),
    ("path", "url.path"),
    ("status", "http.response.status_code"),
];
const OF_CALL: &Names = &[
    ("tool", "gen_ai.tool.name"),
    ("call_id", "gen_ai.tool.call.id"),
    ("effects", "toolrail.effects"),
    ("outcome", "toolrail.outcome"),
];
const OF_FINDING: &Names = &[
    ("stage", "toolrail.stage"),
    ("tool", "gen_ai.tool.name"),
    ("call_id", "gen_ai.tool.call.id"),
    ("action", "toolrail.action"),
    ("rule", "toolrail.rule"),
    ("path", "toolrail.path"),
    ("message", "toolrail.message"),
];
const OF_DECISION: &Names = &[
    ("tool", "gen_ai.tool.name"),
    ("call_id", "gen_ai.tool.call.id"),
    ("layer", "toolrail.layer"),
    ("allowed", "toolrail.allowed"),
    ("by", "toolrail.by"),
];

/// How the caller knows this request. A client may choose these freely, so they only help to find things.
pub(super) struct CallerIds {
    trace: Context,
    pub request_id: Option<String>,
}

impl CallerIds {
    pub fn of(headers: &HeaderMap) -> Self {
        let request_id =
            REQUEST_ID_HEADERS.iter().find_map(|name| headers.get(*name)).map(super::headers::text);
        Self {
            trace: TraceContextPropagator::new()
                .extract_with_context(&Context::new(), &HeaderExtractor(headers)),
            request_id: request_id.map(|id| id.chars().take(MAX_REQUEST_ID_CHARACTERS).collect()),
        }
    }

    pub fn trace_id(&self) -> Option<String> {
        self.trace.has_active_span().then(|| self.trace.span().span_context().trace_id().to_string())
    }
}

pub(super) struct Spans {
    provider: SdkTracerProvider,
    tracer: SdkTracer,
}

impl Spans {
    pub fn start(endpoint: &Url) -> Result<Self> {
        let base = endpoint.as_str().trim_end_matches('/').trim_end_matches(TRACES_PATH);
        let client = Services::client_for(base)?;
        let exporter = SpanExporter::builder()
            .with_http()
            .with_endpoint(format!("{base}{TRACES_PATH}"))
            .with_http_client(Collector {
                client,
                runtime: Handle::current(),
                is_failing: AtomicBool::new(false),
            })
            .build()
            .context("can't send spans to --otlp-endpoint")?;
        let name = std::env::var("OTEL_SERVICE_NAME").unwrap_or_else(|_| "toolrail".to_owned());
        let provider = SdkTracerProvider::builder()
            .with_resource(Resource::builder().with_service_name(name).build())
            .with_batch_exporter(exporter)
            .build();
        Ok(Self { tracer: provider.tracer("toolrail"), provider })
    }

    /// Adds a span for the request, and one below it for each call.
    pub fn add(&self, caller: &CallerIds, began: SystemTime, line: &str) {
        let line: Value = serde_json::from_str(line).unwrap_or_default();
        let each = |name: &str| line[name].as_array().into_iter().flatten();
        let mut span = self
            .tracer
            .span_builder("toolrail.check")
            .with_kind(SpanKind::Server)
            .with_start_time(began)
            .with_attributes(attributes(&line, OF_REQUEST))
            .start_with_context(&self.tracer, &caller.trace);
        each("findings")
            .for_each(|finding| span.add_event("toolrail.finding", attributes(finding, OF_FINDING)));
        each("decisions")
            .for_each(|decision| span.add_event("toolrail.decision", attributes(decision, OF_DECISION)));
        // A denial is the guard at work, and no error.
        if line["outcome"] == "error" || line["status"].as_u64() >= Some(500) {
            let cause = line["proxy_error"].as_str().or(line["error"].as_str()).unwrap_or_default();
            span.set_status(Status::error(cause.to_owned()));
        }
        let request = caller.trace.with_span(span);
        for call in each("calls") {
            let span = self.tracer.span_builder("toolrail.call").with_attributes(attributes(call, OF_CALL));
            span.start_with_context(&self.tracer, &request).end();
        }
        request.span().end();
    }

    pub fn close(&self, patience: Duration) {
        let _ = self.provider.shutdown_with_timeout(patience);
    }
}

fn attributes(object: &Value, names: &Names) -> Vec<KeyValue> {
    let attribute = |&(member, name): &(&str, &'static str)| {
        Some(match &object[member] {
            Value::String(text) => KeyValue::new(name, text.clone()),
            Value::Bool(truth) => KeyValue::new(name, *truth),
            Value::Number(number) => KeyValue::new(name, number.as_i64()?),
            Value::Array(items) => {
                let texts =
                    items.iter().filter_map(Value::as_str).map(|text| StringValue::from(text.to_owned()));
                KeyValue::new(name, opentelemetry::Value::Array(texts.collect::<Vec<_>>().into()))
            }
            Value::Null | Value::Object(_) => return None,
        })
    };
    names.iter().filter_map(attribute).collect()
}

/// The exporter has a thread of its own, and this lends it the proxy's kind of client.
#[derive(Debug)]
struct Collector {
    client: reqwest::Client,
    runtime: Handle,
    is_failing: AtomicBool,
}

#[async_trait::async_trait]
impl HttpClient for Collector {
    async fn send_bytes(&self, request: http::Request<Bytes>) -> Result<http::Response<Bytes>, HttpError> {
        let (client, request) = (self.client.clone(), reqwest::Request::try_from(request)?);
        let send = async move {
            let request = reqwest::RequestBuilder::from_parts(client, request).timeout(EXPORT_TIMEOUT);
            request.send().await?.error_for_status()
        };
        let sent = self.runtime.spawn(send).await?.map_err(|error| anyhow::Error::new(error.without_url()));
        let was_failing = self.is_failing.swap(sent.is_err(), Ordering::Relaxed);
        if let Some(error) = sent.as_ref().err().filter(|_| !was_failing) {
            terminal::error(&format!("can't send spans: {}", error.root_cause()));
        }
        Ok(sent.map(|_| http::Response::default())?)
    }
}
