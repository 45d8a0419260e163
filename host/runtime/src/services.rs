//! The calls that the guest asks for. This file knows addresses and credentials, and no verdicts.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::process::Stdio;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, bail, ensure};
use futures_util::future::{BoxFuture, join_all};
use reqwest::header::CONTENT_TYPE;
use reqwest::{Client, ClientBuilder, Response, StatusCode, Url};
use serde::Deserialize;
use tokio::sync::{Mutex, Semaphore};

use crate::{Answer, Exchange, Guard, LockFile, Need, Next, Step, Store, Verdict};

const APPROVER: &str = "approver";
const STORE: &str = "store";
const PINS: &str = "pins";
/// A store that hangs ties up this many threads at most. Other calls wait without one, and can time out.
const STORE_THREADS: usize = 16;
/// A token from a file or a command is fetched again at this age, or when it is refused.
const TOKEN_AGE: Duration = Duration::from_secs(300);

/// A service's entry in the policy.
#[derive(Deserialize)]
struct Settings {
    url: String,
    api_key_env: Option<String>,
    token_file: Option<String>,
    token_command: Option<Vec<String>>,
}

struct Service {
    settings: Settings,
    client: Client,
    key: Option<String>,
    fetched: Mutex<Option<(String, Instant)>>,
}

/// An approval service that is reached by a call, and not over HTTP.
pub trait LocalApprover: Send + Sync {
    /// The status and the body that the service's HTTP API would give.
    fn answer<'a>(&'a self, need: &'a Need) -> BoxFuture<'a, (u16, String)>;

    /// How many different people it can name as approvers.
    fn people(&self) -> usize;
}

/// The judge, Model Armor and approver that a policy names, and the store. It needs a Tokio runtime.
#[derive(Clone)]
pub struct Services {
    services: BTreeMap<String, Arc<Service>>,
    /// Used unless `services` has a store to reach over HTTP.
    store: Store,
    store_threads: Arc<Semaphore>,
    lock_file: Option<Arc<LockFile>>,
    approver: Option<Arc<dyn LocalApprover>>,
    has_principals: bool,
    server: Option<String>,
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

fn client(url: &str, builder: impl Fn() -> ClientBuilder) -> Result<Client> {
    match builder().build() {
        // A slim image has no CA roots, and plain HTTP needs none.
        Err(_) if Url::parse(url).is_ok_and(|url| url.scheme() == "http") => {
            Ok(builder().tls_certs_only([]).build()?)
        }
        built => built
            .context("can't set up TLS: install CA certificates, or name a file of them in SSL_CERT_FILE"),
    }
}

impl Services {
    /// The policy's services, with the [standard store](Store::standard).
    /// An error if a service's `api_key_env` is unset or empty.
    pub fn new(guard: &Guard) -> Result<Self> {
        Self::from_settings(BTreeMap::deserialize(&guard.description()["services"])?, Store::standard())
    }

    /// Like [`Self::new`], but with an empty store in memory, whatever the policy says. Recorded traffic
    /// must neither read nor change live sessions and limits.
    pub fn for_replay(guard: &Guard) -> Result<Self> {
        let mut settings = BTreeMap::deserialize(&guard.description()["services"])?;
        settings.remove(STORE);
        Self::from_settings(settings, Store::memory())
    }

    fn from_settings(settings: BTreeMap<String, Settings>, store: Store) -> Result<Self> {
        let mut services = BTreeMap::new();
        for (name, settings) in settings {
            let mut key = None;
            if let Some(variable) = &settings.api_key_env {
                let value = std::env::var(variable).unwrap_or_default();
                ensure!(!value.trim().is_empty(), "the `{name}` service needs its key in ${variable}");
                key = Some(value.trim().to_owned());
            }
            let client = Self::client_for(&settings.url)
                .with_context(|| format!("can't make an HTTP client for the `{name}` service"))?;
            services.insert(name, Arc::new(Service { settings, client, key, fetched: Mutex::default() }));
        }
        let store_threads = Arc::new(Semaphore::new(STORE_THREADS));
        Ok(Self {
            services,
            store,
            store_threads,
            lock_file: None,
            approver: None,
            has_principals: true,
            server: None,
        })
    }

    /// Keeps sessions and the use of limits in `store`, unless the policy's `services.store` has a `url`.
    pub fn with_store(self, store: Store) -> Self {
        Self { store, ..self }
    }

    /// Pins the tools of the MCP server whose traffic is checked.
    pub fn with_lock_file(self, lock_file: Option<Arc<LockFile>>) -> Self {
        Self { lock_file, ..self }
    }

    /// An error if the policy has limits, and the store can't keep their use. Call it at start-up.
    pub fn check_store(&self, guard: &Guard) -> Result<()> {
        if guard.description()["has_limits"] != true || self.services.contains_key(STORE) {
            return Ok(());
        }
        self.store.check_limits().context("the policy has `limits`, so name a store that can keep their use")
    }

    /// Whether `url` is on this machine.
    pub fn is_loopback(url: &str) -> bool {
        let Ok(url) = Url::parse(url) else { return false };
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']', '.']);
        match host.parse::<IpAddr>() {
            Ok(address) => address.to_canonical().is_loopback() || address.is_unspecified(),
            Err(_) => host == "localhost" || host.ends_with(".localhost"),
        }
    }

    /// An HTTP client for `url`. It follows no redirect, and reaches a loopback address with no proxy.
    pub fn client_for(url: &str) -> Result<Client> {
        // A proxy would get a local service's token and arguments, and whatever it answered would be believed.
        client(url, || if Self::is_loopback(url) { builder().no_proxy() } else { builder() })
    }

    /// Puts an approval service in this process in the place of any that the policy names.
    pub fn with_approver(self, approver: Option<Arc<dyn LocalApprover>>) -> Self {
        Self { approver, ..self }
    }

    /// Says whether this host can name a principal at all. It is taken to, unless it says otherwise.
    pub fn with_principals(self, has_principals: bool) -> Self {
        Self { has_principals, ..self }
    }

    /// Names the MCP server whose traffic is checked, so that an approval for one server releases no call on another.
    pub fn with_server(self, name: &str) -> Self {
        Self { server: Some(format!("server:{name}")), ..self }
    }

    /// For [`crate::Context::services`] and [`Guard::check_services`].
    pub fn names(&self) -> Vec<String> {
        let mut names: Vec<_> = self.services.keys().cloned().collect();
        if !self.services.contains_key(STORE) {
            names.push(STORE.to_owned());
        }
        names.extend(self.lock_file.as_ref().map(|_| PINS.to_owned()));
        if let Some(approver) = &self.approver {
            names.extend([APPROVER.to_owned(), format!("approvers:{}", approver.people().min(1000))]);
        }
        names.extend((!self.has_principals).then(|| "anonymous".to_owned()));
        names.extend(self.server.clone());
        names
    }

    /// Makes the calls concurrently. A call that fails is an answer with no status.
    pub async fn answer(&self, needs: &[Need]) -> Vec<Answer> {
        let answers = join_all(needs.iter().map(|need| self.answer_with_cause(need))).await;
        answers.into_iter().map(|(answer, _)| answer).collect()
    }

    /// Takes an unstreamed step to its verdict.
    pub async fn finish(&self, exchange: &mut Exchange, mut step: Step) -> Verdict {
        while let Next::Wait(needs) = &step.next {
            step = exchange.resume(&self.answer(needs).await);
        }
        exchange.finish(step, |_| Vec::new())
    }

    /// Makes one call. If it fails, the text says why, for a log. It never quotes a token.
    pub async fn answer_with_cause(&self, need: &Need) -> (Answer, Option<String>) {
        if need.delay_ms > 0 {
            tokio::time::sleep(Duration::from_millis(need.delay_ms.into())).await;
        }
        let start = Instant::now();
        let reply =
            tokio::time::timeout(Duration::from_millis(need.timeout_ms.into()), self.call(need)).await;
        let elapsed_ms = start.elapsed().as_millis().try_into().unwrap_or(u32::MAX);
        let (status, body, cause) = match reply {
            Ok(Ok((status, body))) => (Some(status), body, None),
            Ok(Err(error)) => (None, String::new(), Some(format!("{error:#}"))),
            Err(_) => (None, String::new(), Some(format!("no answer in {} ms", need.timeout_ms))),
        };
        (Answer { id: need.id, status, body, elapsed_ms }, cause)
    }

    async fn call(&self, need: &Need) -> Result<(u16, String)> {
        if let Some(approver) = self.approver.as_ref().filter(|_| need.service == APPROVER) {
            return Ok(approver.answer(need).await);
        }
        match (self.services.get(&need.service), self.lock_file.clone()) {
            (Some(service), _) => service.call(need).await,
            (None, _) if need.service == STORE => self.call_store(need).await,
            (None, Some(file)) if need.service == PINS => {
                let (path, body) = (need.path.clone(), need.body.clone());
                Ok((200, tokio::task::spawn_blocking(move || file.answer(&path, &body)).await??))
            }
            _ => bail!("no such service"),
        }
    }

    async fn call_store(&self, need: &Need) -> Result<(u16, String)> {
        let result = if !self.store.may_block(&need.path) {
            self.store.answer(&need.path, &need.body)
        } else {
            let permit = Arc::clone(&self.store_threads).acquire_owned().await?;
            let (store, path, body) = (self.store.clone(), need.path.clone(), need.body.clone());
            let call = move || {
                // The thread runs on after a timeout, so it keeps the permit.
                let _permit = permit;
                store.answer(&path, &body)
            };
            tokio::task::spawn_blocking(call).await?
        };
        match result {
            Ok(body) => Ok((200, body)),
            Err(error) if error.status() < 500 => {
                Ok((error.status(), serde_json::json!({"error": error.to_string()}).to_string()))
            }
            Err(error) => Err(error).context("the store failed"),
        }
    }
}

impl Service {
    async fn call(&self, need: &Need) -> Result<(u16, String)> {
        let token = self.token(None).await?;
        let mut response = self.post(need, token.as_deref()).await?;
        if response.status() == StatusCode::UNAUTHORIZED {
            let renewed = self.token(token.as_deref()).await?;
            if renewed != token {
                response = self.post(need, renewed.as_deref()).await?;
            }
        }
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            body.extend_from_slice(&chunk);
            if body.len() > need.max_answer_bytes as usize {
                break;
            }
        }
        Ok((response.status().as_u16(), String::from_utf8_lossy(&body).into_owned()))
    }

    async fn post(&self, need: &Need, token: Option<&str>) -> reqwest::Result<Response> {
        let url = format!("{}{}", self.settings.url, need.path);
        let mut request = self.client.post(url).header(CONTENT_TYPE, "application/json");
        if let Some(token) = token {
            request = request.bearer_auth(token);
        }
        request.body(need.body.clone()).send().await
    }

    async fn token(&self, refused: Option<&str>) -> Result<Option<String>> {
        let mut fetched = self.fetched.lock().await;
        if let Some((token, at)) = &*fetched
            && at.elapsed() < TOKEN_AGE
            && Some(token.as_str()) != refused
        {
            return Ok(Some(token.clone()));
        }
        let text = match (&self.settings.token_file, self.settings.token_command.as_deref()) {
            (Some(file), _) => tokio::fs::read_to_string(file)
                .await
                .with_context(|| format!("can't read the token file {file}"))?,
            (_, Some([program, arguments @ ..])) => output_of(program, arguments)
                .await
                .with_context(|| format!("the token command `{program}` failed"))?,
            _ => return Ok(self.key.clone()),
        };
        let token = text.trim_start_matches('\u{feff}').trim().to_owned();
        *fetched = Some((token.clone(), Instant::now()));
        Ok(Some(token))
    }
}

async fn output_of(program: &str, arguments: &[String]) -> Result<String> {
    let mut command = tokio::process::Command::new(program);
    // Standard input belongs to the program that the guard runs in.
    command.args(arguments).stdin(Stdio::null()).stdout(Stdio::piped()).kill_on_drop(true);
    let output = command.spawn()?.wait_with_output().await?;
    ensure!(output.status.success(), "{}", output.status);
    Ok(String::from_utf8(output.stdout)?)
}

#[cfg(test)]
mod tests {
    use super::Services;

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
            assert!(Services::is_loopback(&format!("http://{host}/v1")), "{host}");
        }
        for host in ["judge.example", "localhost.example", "127.0.0.1.example"] {
            assert!(!Services::is_loopback(&format!("http://{host}/v1")), "{host}");
        }
    }
}
