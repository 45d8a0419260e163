//! What a plugin's configuration comes to, shared by its streams.

use proxy_wasm::types::LogLevel;
use serde_json::Value;
use toolrail_engine::{Guard, Source};

use crate::caller::Identity;
use crate::services::Services;
use crate::telemetry::Telemetry;
use crate::{environment, envoy};

pub struct Setup {
    pub guard: Guard,
    pub services: Services,
    pub telemetry: Telemetry,
    pub identity: Identity,
}

impl Setup {
    /// The error is a diagnostic for Envoy's log.
    pub fn new(configuration: Vec<u8>) -> Result<Self, String> {
        let text = String::from_utf8(configuration).map_err(|_| "the policy is not UTF-8")?;
        let guard = Guard::load(&Source { name: "configuration".to_owned(), text }, &[])?;
        let described: Value = serde_json::from_str(&guard.describe()).map_err(|cause| cause.to_string())?;
        let mut environment = environment::variables();
        let services = Services::new(described.get("services"), &environment)?;
        let (identity, mut available) = (Identity::new(&mut environment)?, services.names());
        available.extend((!identity.has_principals()).then(|| "anonymous".to_owned()));
        guard.check_services(&available)?;

        let warnings = described.get("warnings").and_then(Value::as_array).into_iter().flatten();
        for warning in warnings.filter_map(Value::as_str) {
            envoy::log(LogLevel::Warn, &format!("toolrail: {warning}"));
        }
        let text = |key| described.get(key).and_then(Value::as_str).unwrap_or_default();
        envoy::log(LogLevel::Info, &format!("toolrail: policy {} in {} mode", text("digest"), text("mode")));
        Ok(Self { guard, services, telemetry: Telemetry::define(), identity })
    }
}
