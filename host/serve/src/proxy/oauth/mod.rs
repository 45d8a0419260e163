//! Lets an MCP client sign in through the proxy.
//!
//! A client accepts only a server whose metadata has the URL that it dialled, and asks for a token for that URL. The
//! server knows only its own. So each side gets the name that it expects. The proxy holds no token and decides
//! nothing, and the guest sees these requests as it does any other.

mod metadata;
mod names;

use axum::body::{Body, to_bytes};
use axum::http::header::{ACCEPT_ENCODING, CONTENT_LENGTH, LOCATION, SET_COOKIE};
use axum::http::request::Parts;
use axum::http::{HeaderMap, Method, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use url::Url;

use self::metadata::{AUTHORIZATION, ENDPOINT_PREFIX, ENDPOINTS, Metadata};
use self::names::Names;
use super::Proxy;

const MAX_FORM_BYTES: usize = 1 << 20;

/// A request's part in a sign-in.
enum Part {
    Metadata,
    /// One that the proxy offers in the place of an authorization server's. `name` is its key in the metadata.
    Endpoint {
        issuer_path: String,
        name: &'static str,
    },
    None,
}

pub(super) struct SignIn<'p> {
    proxy: &'p Proxy,
    names: Names<'p>,
    part: Part,
}

impl Part {
    fn of(head: &Parts) -> Self {
        let path = head.uri.path();
        if head.method == Method::GET && metadata::is_at(path) {
            return Self::Metadata;
        }
        let endpoint = ENDPOINTS.iter().find_map(|(name, ending)| {
            let issuer_path = names::below(path.strip_suffix(ending)?, ENDPOINT_PREFIX)?.to_owned();
            Some(Self::Endpoint { issuer_path, name })
        });
        endpoint.unwrap_or(Self::None)
    }
}

impl<'p> SignIn<'p> {
    /// Of a request that the guest checks, only the server's challenge is renamed.
    pub fn of(proxy: &'p Proxy, head: &Parts, is_checked: bool) -> Self {
        let part = if is_checked { Part::None } else { Part::of(head) };
        Self { proxy, names: Names::of(&proxy.upstream, head), part }
    }

    /// Gives the body to check and to send.
    pub async fn edit_request(&self, headers: &mut HeaderMap, body: Body) -> Result<Body, String> {
        match self.part {
            Part::Metadata => drop(headers.remove(ACCEPT_ENCODING)),
            Part::Endpoint { .. } => {
                let form = to_bytes(body, MAX_FORM_BYTES).await;
                let form = form.map_err(|_| "the sign-in's form was cut off, or is over 1 MiB")?;
                headers.remove(CONTENT_LENGTH);
                // A client registers with JSON, which names no resource.
                let is_form = form.first().is_some_and(u8::is_ascii_alphabetic);
                return Ok(if is_form { self.names.form_for_upstream(&form).into() } else { form.into() });
            }
            Part::None => {}
        }
        Ok(body)
    }

    /// Where the request goes.
    pub async fn url(&self, target: &str) -> Result<String, String> {
        let upstream = &self.proxy.upstream;
        let (issuer_path, name) = match &self.part {
            Part::None => return Ok(upstream.url_of(target)),
            // Well-known paths start at the root, even if `--upstream` has a path.
            Part::Metadata => return Ok(format!("{}{target}", upstream.origin)),
            Part::Endpoint { issuer_path, name } => (issuer_path, name),
        };
        // Only the server's metadata says where this is, or a client could reach any of its routes unchecked.
        let endpoint = self.metadata().endpoint(issuer_path, name).await;
        let endpoint = endpoint.ok_or_else(|| format!("the upstream's OAuth metadata has no `{name}`"))?;
        let Some((_, query)) = target.split_once('?') else { return Ok(endpoint) };
        let separator = if endpoint.contains('?') { '&' } else { '?' };
        Ok(format!("{endpoint}{separator}{}", self.names.form_for_upstream(query.as_bytes())))
    }

    /// Gives the upstream's reply for the usual treatment, or else the one to send in its place.
    pub async fn edit_response(
        &self,
        mut upstream: reqwest::Response,
    ) -> Result<reqwest::Response, Response> {
        self.names.rename_challenges(upstream.headers_mut());
        match self.part {
            // A login page and its cookies work only on the upstream's own origin.
            Part::Endpoint { name: AUTHORIZATION, .. } if !only_redirects(&upstream) => {
                Err(Redirect::to(upstream.url().as_str()).into_response())
            }
            Part::Metadata if upstream.status() == StatusCode::OK => {
                Err(self.metadata().renamed(upstream).await)
            }
            _ => Ok(upstream),
        }
    }

    fn metadata(&self) -> Metadata<'_> {
        Metadata { client: &self.proxy.client, names: &self.names }
    }
}

fn only_redirects(reply: &reqwest::Response) -> bool {
    let destination = reply.headers().get(LOCATION).and_then(|url| Url::parse(url.to_str().ok()?).ok());
    reply.status().is_redirection() && destination.is_some() && !reply.headers().contains_key(SET_COOKIE)
}
