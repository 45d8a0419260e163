//! The documents in which an MCP server and its authorization server describe themselves.

use std::time::Duration;

use axum::body::{Body, to_bytes};
use axum::http::header::{CACHE_CONTROL, CONTENT_LENGTH, ETAG};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use serde_json::Value;

use super::names::{Names, below};
use crate::proxy::headers;
use crate::terminal;

const OF_RESOURCE: &str = "/.well-known/oauth-protected-resource";
const OF_OAUTH_SERVER: &str = "/.well-known/oauth-authorization-server";
const OF_OPENID_SERVER: &str = "/.well-known/openid-configuration";
const MAX_BYTES: usize = 1 << 20;
const TIMEOUT: Duration = Duration::from_secs(10);

/// The proxy offers an authorization server's endpoints at this, the issuer's path, and an ending.
pub(super) const ENDPOINT_PREFIX: &str = "/.upstream";
pub(super) const AUTHORIZATION: &str = "authorization_endpoint";
/// Each endpoint, with the ending by which the guest knows it.
pub(super) const ENDPOINTS: [(&str, &str); 4] = [
    (AUTHORIZATION, "/authorize"),
    ("token_endpoint", "/token"),
    ("registration_endpoint", "/register"),
    ("revocation_endpoint", "/revoke"),
];

pub(super) fn is_at(path: &str) -> bool {
    [OF_RESOURCE, OF_OAUTH_SERVER, OF_OPENID_SERVER].iter().any(|name| path.contains(name))
}

async fn read(response: reqwest::Response) -> Option<Value> {
    serde_json::from_slice(&to_bytes(Body::from_stream(response.bytes_stream()), MAX_BYTES).await.ok()?).ok()
}

pub(super) struct Metadata<'m> {
    pub client: &'m reqwest::Client,
    pub names: &'m Names<'m>,
}

impl Metadata<'_> {
    /// The path of a URL on the upstream's origin. The proxy talks to no other host.
    fn own_path<'v>(&self, url: &'v Value) -> Option<&'v str> {
        below(url.as_str()?, &self.names.upstream.origin)
    }

    /// Looks for an authorization server's document where clients do.
    async fn fetch(&self, issuer_path: &str) -> Option<Value> {
        let (origin, path) = (&self.names.upstream.origin, issuer_path.trim_end_matches('/'));
        for url in [
            format!("{origin}{OF_OAUTH_SERVER}{path}"),
            format!("{origin}{OF_OPENID_SERVER}{path}"),
            format!("{origin}{path}{OF_OPENID_SERVER}"),
        ] {
            let response = self.client.get(url).timeout(TIMEOUT).send().await.ok()?;
            if response.status() == StatusCode::OK
                && let Some(document) = read(response).await
            {
                return Some(document);
            }
        }
        None
    }

    /// The upstream's own URL for an endpoint.
    pub async fn endpoint(&self, issuer_path: &str, name: &str) -> Option<String> {
        let document = self.fetch(issuer_path).await?;
        Some(format!("{}{}", self.names.upstream.origin, self.own_path(document.get(name)?)?))
    }

    /// The upstream's reply with a document, as the client must see it.
    pub async fn renamed(&self, upstream: reqwest::Response) -> Response {
        let mut headers = headers::forwarded(upstream.headers(), &[]);
        // Some servers answer every path with a page. For a client that means the same as no document.
        let Some(mut document) = read(upstream).await else { return StatusCode::NOT_FOUND.into_response() };
        self.rename_resource(&mut document).await;
        self.rename_server(&mut document);
        headers.remove(CONTENT_LENGTH);
        headers.remove(ETAG);
        // It now depends on the request's headers.
        headers.insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
        (headers, document.to_string()).into_response()
    }

    async fn rename_resource(&self, document: &mut Value) -> Option<()> {
        let resource = document.get_mut("resource")?;
        let own_name = resource.as_str()?;
        let Some(renamed) = self.names.resource_for_client(own_name) else {
            if below(own_name, &self.names.public).is_none() {
                terminal::note(&format!(
                    "warning: the MCP server calls itself {own_name:.200}, so clients won't sign in; \
                     spell --upstream as it does"
                ));
            }
            return None;
        };
        *resource = renamed.into();
        let issuer = document.get_mut("authorization_servers")?.get_mut(0)?;
        let path = self.own_path(issuer)?;
        // Such a server puts its own name beside each code, and the client would refuse one for another issuer.
        let names_itself = self.fetch(path).await?.get("authorization_response_iss_parameter_supported")
            == Some(&Value::Bool(true));
        if !names_itself {
            *issuer = format!("{}{path}", self.names.public).into();
        }
        Some(())
    }

    fn rename_server(&self, document: &mut Value) -> Option<()> {
        let (public, issuer) = (&self.names.public, document.get_mut("issuer")?);
        let path = self.own_path(issuer)?.to_owned();
        *issuer = format!("{public}{path}").into();
        for (name, ending) in ENDPOINTS {
            if let Some(endpoint) = document.get_mut(name).filter(|url| self.own_path(url).is_some()) {
                *endpoint = format!("{public}{ENDPOINT_PREFIX}{}{ending}", path.trim_end_matches('/')).into();
            }
        }
        Some(())
    }
}
