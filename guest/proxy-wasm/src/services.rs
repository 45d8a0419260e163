//! The policy's services, each reached through the cluster of the same name.

use std::collections::HashMap;
use std::time::Duration;

use proxy_wasm::hostcalls;
use proxy_wasm::types::{BufferType, LogLevel, MapType, Status};
use serde_json::Value;
use toolrail_engine::Need;
use url::{Position, Url};

use crate::envoy;

struct Address {
    authority: String,
    path: String,
    authorization: Option<String>,
}

pub struct Services(HashMap<String, Address>);

/// What came of a call. `status` is `None` where the service was not reached in time.
#[derive(Default)]
pub struct Heard {
    pub status: Option<u16>,
    pub body: String,
}

impl Address {
    fn new(name: &str, service: &Value, environment: &HashMap<String, String>) -> Result<Self, String> {
        if let Some(key) = ["token_file", "token_command"].iter().find(|key| service.get(key).is_some()) {
            return Err(format!(
                "`{name}` has `{key}`, but a filter can't read files or run commands\nhelp: use `api_key_env`"
            ));
        }
        let text = |key| service.get(key).and_then(Value::as_str);
        let url =
            Url::parse(text("url").unwrap_or_default()).map_err(|cause| format!("`{name}`: {cause}"))?;
        let bearer = |variable: &str| match environment.get(variable).map_or("", |key| key.trim()) {
            "" => Err(format!(
                "`{name}` takes its key from `{variable}`, which is not set\n\
                 help: list it under `vm_config.environment_variables.host_env_keys`"
            )),
            key if key.contains(char::is_control) => Err(format!("`{variable}` has a control character")),
            key => Ok(format!("Bearer {key}")),
        };
        Ok(Self {
            authority: url[Position::BeforeHost..Position::AfterPort].to_owned(),
            path: url.path().trim_end_matches('/').to_owned(),
            authorization: text("api_key_env").map(bearer).transpose()?,
        })
    }
}

impl Services {
    /// `described` is the `services` of the guard's description.
    pub fn new(described: Option<&Value>, environment: &HashMap<String, String>) -> Result<Self, String> {
        let services = described.and_then(Value::as_object).into_iter().flatten();
        let addresses =
            services.map(|(name, service)| Ok((name.clone(), Address::new(name, service, environment)?)));
        addresses.collect::<Result<_, String>>().map(Self)
    }

    pub fn names(&self) -> Vec<String> {
        self.0.keys().cloned().collect()
    }

    /// The call's token, or `None` if it failed at once.
    pub fn call(&self, need: &Need) -> Option<u32> {
        let address = self.0.get(&need.service)?;
        let path = format!("{}{}", address.path, need.path);
        let mut headers = vec![
            (":method", "POST"),
            (":authority", address.authority.as_str()),
            (":path", path.as_str()),
            ("content-type", "application/json"),
        ];
        headers.extend(address.authorization.as_deref().map(|value| ("authorization", value)));
        // To Envoy, zero means no limit.
        let timeout = Duration::from_millis(need.timeout_ms.max(1).into());
        let body = Some(need.body.as_bytes());
        let sent = hostcalls::dispatch_http_call(&need.service, headers, body, Vec::new(), timeout);
        if sent == Err(Status::BadArgument) {
            envoy::log(LogLevel::Error, &format!("toolrail: there is no cluster `{}`", need.service));
        }
        sent.ok()
    }
}

impl Heard {
    /// Reads the reply that Envoy is delivering.
    pub fn read(header_count: usize, body_size: usize) -> Self {
        // A reset call has no headers, and asking for one would panic.
        if header_count == 0 {
            return Self::default();
        }
        let header = |name| envoy::header(MapType::HttpCallResponseHeaders, name);
        // Envoy words a timeout or a failed connection as a reply of its own, which lacks this header.
        let is_envoys_own = || header("x-envoy-upstream-service-time").is_none();
        let status = header(":status").and_then(|status| status.parse().ok());
        Self {
            status: status.filter(|status| !(matches!(status, 503 | 504) && is_envoys_own())),
            body: String::from_utf8_lossy(&envoy::bytes(BufferType::HttpCallResponseBody, body_size))
                .into_owned(),
        }
    }
}
