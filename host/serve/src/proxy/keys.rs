//! The public keys of the tokens' issuer, from a JWKS file or URL. They are read again as the issuer rotates them.

use std::sync::{Arc, PoisonError, RwLock};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use jsonwebtoken::jwk::{Jwk, PublicKeyUse};
use jsonwebtoken::{AlgorithmFamily, DecodingKey, Header};
use reqwest::Client;
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::Mutex;
use toolrail::Services;

use crate::terminal;

const FILE_AGE: Duration = Duration::from_secs(1);
const URL_AGE: Duration = Duration::from_secs(60);
/// Anyone can send a token with an unknown key, and must not be able to flood the issuer with that.
const URL_PAUSE: Duration = Duration::from_secs(1);
const TIMEOUT: Duration = Duration::from_secs(5);
const MAX_BYTES: usize = 1 << 20;

pub(super) struct Key {
    pub public: DecodingKey,
    id: Option<String>,
    /// The one algorithm that it is for, if the set says so.
    algorithm: Option<Value>,
}

impl Key {
    pub fn may_have_signed(&self, header: &Header) -> bool {
        let has_other_id = self.id.as_ref().zip(header.kid.as_ref()).is_some_and(|(own, named)| own != named);
        let is_for_it = self.algorithm.as_ref().is_none_or(|own| *own == serde_json::json!(header.alg));
        !has_other_id && is_for_it && self.public.family() == header.alg.family()
    }

    /// `None` for a key that verifies no signatures here. A set often has some.
    fn read(written: Value) -> Option<Self> {
        let algorithm = written.get("alg").cloned();
        let key: Jwk = serde_json::from_value(written).ok()?;
        let is_for_signing =
            key.common.public_key_use.as_ref().is_none_or(|it| *it == PublicKeyUse::Signature);
        let public = DecodingKey::from_jwk(&key).ok()?;
        // Whoever can read a shared secret can sign with it.
        (is_for_signing && public.family() != AlgorithmFamily::Hmac).then_some(Self {
            public,
            id: key.common.key_id,
            algorithm,
        })
    }
}

struct Source {
    address: String,
    /// `None` for a file.
    client: Option<Client>,
}

impl Source {
    async fn read(&self) -> Result<Arc<[Key]>> {
        #[derive(Deserialize)]
        struct Set {
            keys: Vec<Value>,
        }
        let bytes = match &self.client {
            Some(client) => fetch(client, &self.address).await?,
            None => tokio::fs::read(&self.address).await?,
        };
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let set: Set = serde_json::from_slice(json).context("it is no JWKS")?;
        Ok(set.keys.into_iter().filter_map(Key::read).collect())
    }
}

async fn fetch(client: &Client, url: &str) -> Result<Vec<u8>> {
    let mut response = client.get(url).timeout(TIMEOUT).send().await?;
    ensure!(response.status().is_success(), "it answered {}", response.status());
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        bytes.extend_from_slice(&chunk);
        ensure!(bytes.len() <= MAX_BYTES, "it is larger than 1 MiB");
    }
    Ok(bytes)
}

pub(super) struct Keys {
    source: Source,
    current: RwLock<Arc<[Key]>>,
    last_read: Mutex<LastRead>,
}

struct LastRead {
    started: Instant,
    has_failed: bool,
}

impl Keys {
    pub async fn start(address: &str) -> Result<Arc<Self>> {
        let is_url = address.contains("://");
        ensure!(
            !is_url || address.starts_with("https://") || Services::is_loopback(address),
            "--jwks must be a file or an https URL: whoever could change the keys on their way could be any user"
        );
        let source = Source {
            address: address.to_owned(),
            client: is_url.then(|| Services::client_for(address)).transpose()?,
        };
        let last_read = Mutex::new(LastRead { started: Instant::now(), has_failed: false });
        let first = source.read().await.with_context(|| format!("can't read the keys in {address}"))?;
        ensure!(
            !first.is_empty(),
            "{address} has no public key for signatures: RSA, P-256, P-384 or Ed25519"
        );
        let keys = Arc::new(Self { source, current: RwLock::new(first), last_read });
        // A key that the issuer has withdrawn must stop working, though every token still verifies.
        let watched = Arc::clone(&keys);
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(if is_url { URL_AGE } else { FILE_AGE }).await;
                watched.renewed().await;
            }
        });
        Ok(keys)
    }

    pub fn current(&self) -> Arc<[Key]> {
        Arc::clone(&self.current.read().unwrap_or_else(PoisonError::into_inner))
    }

    /// The keys as they are from now on. All callers that wait at the same time share one read.
    pub async fn renewed(&self) -> Arc<[Key]> {
        let asked = Instant::now();
        let mut last_read = self.last_read.lock().await;
        if last_read.started < asked {
            if self.source.client.is_some() {
                tokio::time::sleep_until((last_read.started + URL_PAUSE).into()).await;
            }
            last_read.started = Instant::now();
            let keys = self.source.read().await;
            let had_failed = std::mem::replace(&mut last_read.has_failed, keys.is_err());
            match keys {
                Ok(keys) => *self.current.write().unwrap_or_else(PoisonError::into_inner) = keys,
                Err(_) if had_failed => {}
                Err(cause) => terminal::error(&terminal::plain(&format!(
                    "can't read the keys in {}, so the previous ones stay in force: {cause:#}",
                    self.source.address
                ))),
            }
        }
        self.current()
    }
}
