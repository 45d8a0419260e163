//! The policy's outside services.

use serde::Serialize;

use toolrail_format::diagnostic::{Checked, Diagnostic};
use toolrail_format::file::{self, OnError};
use toolrail_format::forms::{At, Setting};

pub(crate) const JUDGE: &str = "judge";
pub(crate) const MODEL_ARMOR: &str = "model_armor";
pub(crate) const APPROVER: &str = "approver";
pub(crate) const STORE: &str = "store";

const DEFAULT_WAIT_MS: u32 = 5 * 60_000;
const DEFAULT_LIFETIME_MS: u32 = 24 * 3_600_000;

/// Serialised, this is what a host needs in order to reach the service.
#[derive(Debug, Clone, Default, Serialize)]
pub(crate) struct ServiceSettings {
    #[serde(skip_serializing_if = "Option::is_none")]
    url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    api_key_env: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    token_file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    token_command: Option<Vec<String>>,
    #[serde(skip)]
    pub is_configured: bool,
    #[serde(skip)]
    pub model: String,
    #[serde(skip)]
    pub timeout_ms: u32,
    /// For the approver, how much of `timeout_ms` a gateway holds its connection.
    #[serde(skip)]
    pub wait_ms: u32,
    #[serde(skip)]
    pub on_error: OnError,
}

/// A service that the policy leaves out still has settings, since a host may provide it itself.
#[derive(Debug)]
pub(crate) struct Services {
    pub judge: ServiceSettings,
    pub model_armor: ServiceSettings,
    pub approver: ServiceSettings,
    pub store: ServiceSettings,
}

impl Services {
    pub(super) fn compile(written: Option<&file::Services>) -> Checked<Self> {
        let service = |name, pick: fn(&file::Services) -> &Setting<file::Service>| {
            ServiceSettings::compile(name, written.map(pick).and_then(Setting::at))
        };
        Ok(Self {
            judge: service(JUDGE, |services| &services.judge)?,
            model_armor: service(MODEL_ARMOR, |services| &services.model_armor)?,
            approver: service(APPROVER, |services| &services.approver)?,
            store: service(STORE, |services| &services.store)?,
        })
    }

    /// Those that have an address.
    pub fn addressed(&self) -> impl Iterator<Item = (&'static str, &ServiceSettings)> {
        let all = [
            (JUDGE, &self.judge),
            (MODEL_ARMOR, &self.model_armor),
            (APPROVER, &self.approver),
            (STORE, &self.store),
        ];
        all.into_iter().filter(|(_, service)| service.url.is_some())
    }
}

impl ServiceSettings {
    fn compile(name: &str, written: Option<&At<file::Service>>) -> Checked<Self> {
        let timeout_ms = match name {
            APPROVER => DEFAULT_LIFETIME_MS,
            STORE => 5_000,
            _ => 10_000,
        };
        let Some(written) = written else {
            return Ok(Self { timeout_ms, wait_ms: DEFAULT_WAIT_MS, ..Self::default() });
        };
        check(name, written)?;
        let wait_ms = written.wait_ms.get().or(written.timeout_ms.get()).copied().unwrap_or(DEFAULT_WAIT_MS);
        let timeout_ms = if name == APPROVER { timeout_ms.max(wait_ms) } else { timeout_ms };
        Ok(Self {
            url: written.url.get().map(|url| url.trim().trim_end_matches('/').to_owned()),
            api_key_env: written.api_key_env.get().cloned(),
            token_file: written.token_file.get().cloned(),
            token_command: written.token_command.get().cloned(),
            is_configured: true,
            model: written.model.get().cloned().unwrap_or_default(),
            timeout_ms: written.timeout_ms.get().copied().unwrap_or(timeout_ms),
            wait_ms,
            on_error: written.on_error.or_default(),
        })
    }
}

fn check(name: &str, service: &At<file::Service>) -> Checked<()> {
    let is_plain_http = |url: url::Url| {
        matches!(url.scheme(), "http" | "https") && url.username().is_empty() && url.query().is_none()
    };
    match service.url.at() {
        // A host may be the approver itself.
        None if name != APPROVER => {
            return Err(Diagnostic::new(&service.span, format!("`{name}` has no `url`")));
        }
        Some(url) if !url.parse().is_ok_and(is_plain_http) => {
            let problem =
                Diagnostic::new(&url.span, "expected an http or https URL with no query and no credentials");
            return Err(problem.help("credentials come from `api_key_env`"));
        }
        _ => {}
    }
    match service.model.at() {
        None if name == JUDGE => return Err(Diagnostic::new(&service.span, "the judge has no `model`")),
        Some(model) if name != JUDGE => {
            return Err(Diagnostic::new(&model.span, "only the judge takes a `model`"));
        }
        _ => {}
    }
    let credentials = [
        service.api_key_env.at().is_some(),
        service.token_file.at().is_some(),
        service.token_command.at().is_some(),
    ];
    if credentials.into_iter().filter(|&is_set| is_set).count() > 1 {
        return Err(Diagnostic::new(
            &service.span,
            "set only one of `api_key_env`, `token_file` and `token_command`",
        ));
    }
    if let Some(command) = service.token_command.at().filter(|command| command.is_empty()) {
        return Err(Diagnostic::new(&command.span, "`token_command` is empty"));
    }
    if let Some(timeout) = service.timeout_ms.at().filter(|timeout| timeout.value == 0) {
        return Err(Diagnostic::new(&timeout.span, "`timeout_ms` must be above zero"));
    }
    match service.wait_ms.at() {
        Some(wait) if name != APPROVER => {
            return Err(
                Diagnostic::new(&wait.span, "only the approver takes a `wait_ms`").help("write `timeout_ms`")
            );
        }
        Some(wait) if service.timeout_ms.get().is_some_and(|&timeout_ms| wait.value > timeout_ms) => {
            return Err(Diagnostic::new(&wait.span, "the request would expire before this wait is over")
                .help("make `timeout_ms` at least as long"));
        }
        _ => {}
    }
    match (name, service.on_error.at()) {
        (APPROVER, Some(on_error)) if on_error.value != OnError::Deny => {
            Err(Diagnostic::new(&on_error.span, "a call that no person approved is always denied")
                .help("remove `on_error`"))
        }
        (STORE, Some(on_error)) => {
            Err(Diagnostic::new(&on_error.span, "a store that fails always leaves the history unknown")
                .help("remove `on_error`"))
        }
        (MODEL_ARMOR, Some(on_error)) if on_error.value == OnError::Review => {
            Err(Diagnostic::new(&on_error.span, "only the judge can fall back on a review")
                .help("write `deny` or `allow`"))
        }
        _ => Ok(()),
    }
}
