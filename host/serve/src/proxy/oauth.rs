//! Lets an MCP client sign in through the proxy.
//!
//! A client accepts only a server whose metadata has the URL that it dialled, and asks for a token for that URL. The
//! server knows only its own. So each side gets the name that it expects. The proxy holds no token and decides
//! nothing, and the guest sees these requests as it does any other.

use axum::http::header::{
    ACCEPT_ENCODING, CACHE_CONTROL, CONTENT_LENGTH, ETAG, HOST, SET_COOKIE, WWW_AUTHENTICATE,
};
use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use serde_json::Value;
use url::{Url, form_urlencoded};

use super::Proxy;
use super::body::Held;

const RESOURCE_METADATA: &str = "/.well-known/oauth-protected-resource";
const SERVER_METADATA: [&str; 2] =
    ["/.well-known/oauth-authorization-server", "/.well-known/openid-configuration"];
/// The endpoints of an authorization server that doesn't know the proxy's name are offered below this path.
const RENAMING_PREFIX: &str = "/.upstream";
/// Each with the ending by which the guest knows it.
const ENDPOINTS: [(&str, &str); 4] = [
    ("authorization_endpoint", "/authorize"),
    ("token_endpoint", "/token"),
    ("registration_endpoint", "/register"),
    ("revocation_endpoint", "/revoke"),
];
const MAX_METADATA_BYTES: usize = 1 << 20;

/// A request's part in a sign-in.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Metadata,
    /// The user's browser asks for a code.
    Authorization,
    /// The client registers, or asks for a token or gives one back.
    Form,
    None,
}

pub(super) struct SignIn<'p> {
    proxy: &'p Proxy,
    /// The proxy's origin, as this client knows it.
    public: String,
    part: Part,
}

/// A proxy in front, which adds TLS, says what the client dialled. A client that lies misleads only itself.
fn public_origin(head: &Parts) -> String {
    let first = |name: &str| Some(head.headers.get(name)?.to_str().ok()?.split(',').next()?.trim());
    let scheme = first("x-forwarded-proto").filter(|&scheme| scheme == "https").unwrap_or("http");
    let host =
        first("x-forwarded-host").or(first(HOST.as_str())).and_then(|host| host.parse::<Authority>().ok());
    format!("{scheme}://{}", host.as_ref().or(head.uri.authority()).map_or("localhost", Authority::as_str))
}

/// What follows `base` in `url`, if `url` is that or lies below it.
fn below<'u>(url: &'u str, base: &str) -> Option<&'u str> {
    url.strip_prefix(base).filter(|rest| rest.is_empty() || rest.starts_with(['/', '?']))
}

impl<'p> SignIn<'p> {
    pub fn of(proxy: &'p Proxy, head: &Parts, is_checked: bool) -> Self {
        let path = head.uri.path();
        let is_endpoint = below(path, RENAMING_PREFIX).is_some();
        let is_metadata =
            path.starts_with(RESOURCE_METADATA) || SERVER_METADATA.iter().any(|name| path.contains(name));
        let part = match (&head.method, ENDPOINTS.iter().position(|(_, ending)| path.ends_with(ending))) {
            _ if is_checked => Part::None,
            (&Method::GET, _) if is_metadata => Part::Metadata,
            (&Method::GET, Some(0)) if is_endpoint => Part::Authorization,
            (&Method::POST, Some(1..)) if is_endpoint => Part::Form,
            _ => Part::None,
        };
        Self { proxy, public: public_origin(head), part }
    }

    /// Where a request goes. OAuth's paths start at the upstream's root, even if `--upstream` has a path.
    pub fn url(&self, target: &str) -> String {
        let Proxy { upstream, upstream_origin, .. } = self.proxy;
        let endpoint = target.strip_prefix(RENAMING_PREFIX).unwrap_or(target);
        match (self.part, endpoint.split_once('?')) {
            (Part::None, _) => format!("{upstream}{target}"),
            (Part::Metadata, _) => format!("{upstream_origin}{target}"),
            (Part::Authorization, Some((path, query))) => {
                format!("{upstream_origin}{path}?{}", self.for_upstream(query.as_bytes()))
            }
            (Part::Authorization | Part::Form, _) => format!("{upstream_origin}{endpoint}"),
        }
    }

    /// A query or a form, with the upstream's name as its `resource`.
    fn for_upstream(&self, form: &[u8]) -> String {
        let mut renamed = form_urlencoded::Serializer::new(String::new());
        for (key, value) in form_urlencoded::parse(form) {
            match below(&value, &self.public).filter(|_| key == "resource") {
                Some(rest) => renamed.append_pair(&key, &format!("{}{rest}", self.proxy.upstream)),
                None => renamed.append_pair(&key, &value),
            };
        }
        renamed.finish()
    }

    pub fn edit_request(&self, headers: &mut HeaderMap, body: &mut reqwest::Body) {
        match (self.part, body.as_bytes()) {
            (Part::Metadata, _) => drop(headers.remove(ACCEPT_ENCODING)),
            (Part::Form, Some(form)) if form.first().is_some_and(u8::is_ascii_alphabetic) => {
                *body = self.for_upstream(form).into();
                headers.remove(CONTENT_LENGTH);
            }
            _ => {}
        }
    }

    /// Gives the client's reply, or else the upstream's for the usual treatment.
    pub async fn edit_response(
        &self,
        mut upstream: reqwest::Response,
    ) -> Result<reqwest::Response, Response> {
        self.rename_in_challenges(upstream.headers_mut());
        let is_plain_redirect = upstream.status().is_redirection()
            && !upstream.headers().contains_key(SET_COOKIE)
            && upstream.headers().get("location").and_then(|to| Url::parse(to.to_str().ok()?).ok()).is_some();
        match self.part {
            // A login page and its cookies work only on the upstream's own origin.
            Part::Authorization if !is_plain_redirect => {
                Err(Redirect::to(upstream.url().as_str()).into_response())
            }
            Part::Metadata if upstream.status() == StatusCode::OK => {
                Err(self.renamed_metadata(upstream).await)
            }
            _ => Ok(upstream),
        }
    }

    fn rename_in_challenges(&self, headers: &mut HeaderMap) {
        let [own, public] =
            [&self.proxy.upstream_origin, &self.public].map(|origin| format!("{origin}{RESOURCE_METADATA}"));
        for (_, challenge) in headers.iter_mut().filter(|(name, _)| *name == WWW_AUTHENTICATE) {
            if let Ok(Ok(renamed)) = challenge.to_str().map(|text| text.replace(&own, &public).parse()) {
                *challenge = renamed;
            }
        }
    }

    async fn renamed_metadata(&self, upstream: reqwest::Response) -> Response {
        let mut headers = super::headers::forwarded(upstream.headers(), &[]);
        // Some servers answer every path with a page. For a client that means the same as no metadata.
        let Some(mut metadata) = read_json(upstream).await else {
            return StatusCode::NOT_FOUND.into_response();
        };
        self.rename_resource(&mut metadata).await;
        self.rename_server(&mut metadata);
        headers.remove(CONTENT_LENGTH);
        headers.remove(ETAG);
        // It now depends on the request's headers.
        headers.insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
        (headers, metadata.to_string()).into_response()
    }

    async fn rename_resource(&self, metadata: &mut Value) -> Option<()> {
        let Proxy { upstream, upstream_origin, .. } = self.proxy;
        let resource = metadata.get_mut("resource")?;
        let name = resource.as_str()?;
        // A server may go by a name above the path in `--upstream`.
        let rest = below(name, upstream).or(below(upstream, name.trim_end_matches('/')).map(|_| ""))?;
        *resource = format!("{}{rest}", self.public).into();
        // The proxy talks to no other host, so an authorization server elsewhere is left to the client.
        let issuer = metadata.get_mut("authorization_servers")?.get_mut(0)?;
        let path = below(issuer.as_str()?, upstream_origin)?.to_owned();
        if !self.names_itself_to_clients(&path).await {
            *issuer = format!("{}{path}", self.public).into();
        }
        Some(())
    }

    /// Such a server puts its own name beside each code, and the client would refuse one for another issuer.
    async fn names_itself_to_clients(&self, issuer_path: &str) -> bool {
        let (origin, path) = (&self.proxy.upstream_origin, issuer_path.trim_end_matches('/'));
        let [oauth, openid] = SERVER_METADATA;
        for url in [
            format!("{origin}{oauth}{path}"),
            format!("{origin}{openid}{path}"),
            format!("{origin}{path}{openid}"),
        ] {
            if let Ok(response) =
                self.proxy.client.get(url).send().await.and_then(reqwest::Response::error_for_status)
                && let Some(metadata) = read_json(response).await
            {
                return metadata.get("authorization_response_iss_parameter_supported")
                    == Some(&Value::Bool(true));
            }
        }
        false
    }

    fn rename_server(&self, metadata: &mut Value) -> Option<()> {
        let origin = &self.proxy.upstream_origin;
        let issuer = metadata.get_mut("issuer")?;
        *issuer = format!("{}{}", self.public, below(issuer.as_str()?, origin)?).into();
        for (name, ending) in ENDPOINTS {
            if let Some(endpoint) = metadata.get_mut(name)
                && let Some(path) = endpoint.as_str().and_then(|url| below(url, origin))
                && path.ends_with(ending)
            {
                *endpoint = format!("{}{RENAMING_PREFIX}{path}", self.public).into();
            }
        }
        Some(())
    }
}

async fn read_json(response: reqwest::Response) -> Option<Value> {
    let mut body = Held::new(axum::body::Body::from_stream(response.bytes_stream()));
    body.read(MAX_METADATA_BYTES).await.ok()?;
    serde_json::from_slice(&body.bytes).ok()
}
