//! Tells a chat channel of each new request.

use std::time::Duration;

use reqwest::{Client, Response, Url};
use serde_json::Value;

use crate::terminal;

pub(super) struct Webhook {
    client: Client,
    url: Url,
}

impl Webhook {
    pub fn new(url: Url) -> anyhow::Result<Self> {
        Ok(Self { client: toolrail::Services::client_for(url.as_str())?, url })
    }

    pub fn post(&self, note: &Value) {
        let sent = self.client.post(self.url.clone()).json(note).timeout(Duration::from_secs(10)).send();
        tokio::spawn(async move {
            if let Err(error) = sent.await.and_then(Response::error_for_status) {
                terminal::error(&format!("the webhook failed: {}", error.without_url()));
            }
        });
    }
}
