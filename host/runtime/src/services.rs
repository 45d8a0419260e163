//! The HTTP calls that the guest asks for. This file knows addresses and credentials, and no verdicts.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, ensure};
use futures_util::future::join_all;
use reqwest::header::CONTENT_TYPE;
use reqwest::{Client, ClientBuilder, Response, StatusCode, Url};
use serde::Deserialize;
use tokio::sync::Mutex;

use crate::{Answer, Exchange, Guard, Need, Next, Step, Verdict};

const MAX_ANSWER_BYTES: usize = 1 << 20;
/// A token from a file or a command is fetched again at this age, or when it is refused.
const TOKEN_AGE: Duration = Duration::from_secs(300);

#[derive(Deserialize)]
struct Service {
    url: String,
    api_key_env: Option<String>,
    token_file: Option<String>,
    token_command: Option<Vec<String>>,
    #[serde(skip)]
    key: Option<String>,
    #[serde(skip)]
    is_local: bool,
    #[serde(skip)]
    fetched: Mutex<Option<(String, Instant)>>,
}

/// The judge, Model Armor and approver that a policy names. It needs a Tokio runtime.
#[derive(Clone)]
pub struct Services {
    /// For remote services. It uses the proxy that the environment names, if any.
    client: Client,
    direct_client: Client,
    services: BTreeMap<String, Arc<Service>>,
}

/// A redirect would take a body somewhere else.
fn builder() -> ClientBuilder {
    #[expect(deprecated, reason = "aws-lc, which adds post-quantum key exchange, takes minutes to build")]
    // This fails only if the program has chosen a provider already.
    let _ = rustls::crypto::ring::default_provider().install_default();
    Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(Duration::from_secs(10))
        .tcp_nodelay(true)
}

/// A proxy would get a local service's token and arguments, and whatever it answered would be believed.
fn is_loopback(url: &str) -> bool {
    let Ok(url) = Url::parse(url) else { return false };
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']', '.']);
    match host.parse::<IpAddr>() {
        Ok(address) => address.to_canonical().is_loopback() || address.is_unspecified(),
        Err(_) => host == "localhost" || host.ends_with(".localhost"),
    }
}

impl Services {
    /// An error if a service's `api_key_env` is not set.
    pub fn new(guard: &Guard) -> Result<Self> {
        let mut services = BTreeMap::new();
        for (name, mut service) in BTreeMap::<String, Service>::deserialize(&guard.description()["services"])?
        {
            let read = |variable: &String| {
                std::env::var(variable)
                    .with_context(|| format!("the `{name}` service needs its key in ${variable}"))
            };
            service.key =
                service.api_key_env.as_ref().map(read).transpose()?.map(|key| key.trim().to_owned());
            service.is_local = is_loopback(&service.url);
            services.insert(name, Arc::new(service));
        }
        Ok(Self { client: builder().build()?, direct_client: builder().no_proxy().build()?, services })
    }

    /// An HTTP client for `url`. It follows no redirect, and reaches a loopback address with no proxy.
    pub fn client_for(url: &str) -> Result<Client> {
        Ok(if is_loopback(url) { builder().no_proxy() } else { builder() }.build()?)
    }

    /// Adds a service that the host provides itself, in place of any that the policy names.
    /// It is never reached through a proxy.
    pub fn provide(&mut self, name: &str, url: String, key: String) {
        let service = Service {
            url,
            key: Some(key),
            is_local: true,
            api_key_env: None,
            token_file: None,
            token_command: None,
            fetched: Mutex::default(),
        };
        self.services.insert(name.to_owned(), Arc::new(service));
    }

    /// For [`crate::Context::services`].
    pub fn names(&self) -> Vec<String> {
        self.services.keys().cloned().collect()
    }

    /// Makes the calls concurrently. A call that fails is an answer with no status.
    pub async fn answer(&self, needs: &[Need]) -> Vec<Answer> {
        join_all(needs.iter().map(|need| self.answer_one(need))).await
    }

    /// Takes an unstreamed step to its verdict.
    pub async fn finish(&self, exchange: &mut Exchange, mut step: Step) -> Verdict {
        while let Next::Wait(needs) = &step.next {
            step = exchange.resume(&self.answer(needs).await);
        }
        exchange.finish(step, |_| Vec::new())
    }

    async fn answer_one(&self, need: &Need) -> Answer {
        if need.delay_ms > 0 {
            tokio::time::sleep(Duration::from_millis(need.delay_ms.into())).await;
        }
        let start = Instant::now();
        let reply =
            tokio::time::timeout(Duration::from_millis(need.timeout_ms.into()), self.call(need)).await;
        let (status, body) = reply.ok().and_then(Result::ok).unzip();
        Answer {
            id: need.id,
            status,
            body: body.unwrap_or_default(),
            elapsed_ms: start.elapsed().as_millis().try_into().unwrap_or(u32::MAX),
        }
    }

    async fn call(&self, need: &Need) -> Result<(u16, String)> {
        let service = self.services.get(&need.service).context("no such service")?;
        let token = service.token(None).await?;
        let mut response = self.post(service, need, token.as_deref()).await?;
        if response.status() == StatusCode::UNAUTHORIZED {
            let renewed = service.token(token.as_deref()).await?;
            if renewed != token {
                response = self.post(service, need, renewed.as_deref()).await?;
            }
        }
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            body.extend_from_slice(&chunk);
            ensure!(body.len() <= MAX_ANSWER_BYTES, "the answer is too long");
        }
        Ok((response.status().as_u16(), String::from_utf8_lossy(&body).into_owned()))
    }

    async fn post(&self, service: &Service, need: &Need, token: Option<&str>) -> reqwest::Result<Response> {
        let client = if service.is_local { &self.direct_client } else { &self.client };
        let request = client
            .post(format!("{}{}", service.url, need.path))
            .header(CONTENT_TYPE, "application/json")
            .body(need.body.clone());
        token.into_iter().fold(request, reqwest::RequestBuilder::bearer_auth).send().await
    }
}

impl Service {
    async fn token(&self, refused: Option<&str>) -> Result<Option<String>> {
        let mut fetched = self.fetched.lock().await;
        if let Some((token, _)) =
            fetched.as_ref().filter(|(token, at)| at.elapsed() < TOKEN_AGE && Some(token.as_str()) != refused)
        {
            return Ok(Some(token.clone()));
        }
        let text = match (&self.token_file, self.token_command.as_deref()) {
            (Some(file), _) => tokio::fs::read_to_string(file).await?,
            (_, Some([program, arguments @ ..])) => {
                let output = tokio::process::Command::new(program)
                    .args(arguments)
                    .stderr(std::process::Stdio::inherit())
                    .kill_on_drop(true)
                    .output()
                    .await?;
                ensure!(output.status.success(), "the token command failed");
                String::from_utf8(output.stdout)?
            }
            _ => return Ok(self.key.clone()),
        };
        let token = text.trim_start_matches('\u{feff}').trim().to_owned();
        Ok(Some(fetched.insert((token, Instant::now())).0.clone()))
    }
}

#[cfg(test)]
mod tests {
    use super::is_loopback;

    #[test]
    fn knows_each_spelling_of_this_machine() {
        for host in [
            "127.0.0.1:8081",
            "127.8.9.1",
            "LOCALHOST.",
            "judge.localhost",
            "[::1]",
            "[::ffff:127.0.0.1]",
            "0.0.0.0",
        ] {
            assert!(is_loopback(&format!("http://{host}/v1")), "{host}");
        }
        for host in ["judge.example", "localhost.example", "127.0.0.1.example"] {
            assert!(!is_loopback(&format!("http://{host}/v1")), "{host}");
        }
    }
}
