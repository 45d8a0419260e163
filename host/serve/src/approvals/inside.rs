//! How a proxy reaches the approval service that it runs itself: by a call, so that a held call needs no socket.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde_json::{Value, json};
use toolrail::{LocalApprover, Need};

use super::access::{Refused, Reply};
use super::service::{Service, unknown_request};
use super::{submit, wait};

pub(super) struct Inside(pub Arc<Service>);

impl Inside {
    async fn route(&self, Need { path, body, .. }: &Need) -> Reply<Value> {
        let service = &self.0;
        match path.split('/').collect::<Vec<_>>().as_slice() {
            ["", "v1", "requests"] => {
                let _turn = service.submissions.acquire().await;
                submit::submit(service, body.clone().into_bytes()).await
            }
            ["", "v1", "requests", id, "wait"] => wait::wait(service, id, body.as_bytes()).await,
            ["", "v1", "collect"] => wait::collect(service, body.as_bytes()).await,
            _ => Err(unknown_request()),
        }
    }
}

impl LocalApprover for Inside {
    fn answer<'a>(&'a self, need: &'a Need) -> BoxFuture<'a, (u16, String)> {
        Box::pin(async {
            match self.route(need).await {
                Ok(reply) => (200, reply.to_string()),
                Err(refused) => {
                    refused.log();
                    let Refused(status, cause) = refused;
                    (status.as_u16(), json!({"error": cause}).to_string())
                }
            }
        })
    }

    fn people(&self) -> usize {
        self.0.credentials.people(None)
    }
}
