//! An MCP server's two names: its own, and the proxy's.

use axum::http::HeaderMap;
use axum::http::header::{HOST, WWW_AUTHENTICATE};
use axum::http::request::Parts;
use axum::http::uri::Authority;
use url::form_urlencoded;

use crate::proxy::upstream::Upstream;

pub(super) struct Names<'p> {
    pub upstream: &'p Upstream,
    /// The proxy's origin, as this client knows it.
    pub public: String,
}

/// What follows `base` in `url`, if `url` is that or lies below it.
pub(super) fn below<'u>(url: &'u str, base: &str) -> Option<&'u str> {
    url.strip_prefix(base).filter(|rest| rest.is_empty() || rest.starts_with(['/', '?']))
}

impl<'p> Names<'p> {
    /// A proxy in front, which adds TLS, says what the client dialled. A client that lies misleads only itself.
    pub fn of(upstream: &'p Upstream, head: &Parts) -> Self {
        let first = |name: &str| Some(head.headers.get(name)?.to_str().ok()?.split(',').next()?.trim());
        let scheme = first("x-forwarded-proto").filter(|&scheme| scheme == "https").unwrap_or("http");
        let host = first("x-forwarded-host").or(first(HOST.as_str()));
        let host = host.and_then(|host| host.parse::<Authority>().ok());
        let host = host.as_ref().or(head.uri.authority()).map_or("localhost", Authority::as_str);
        Self { upstream, public: format!("{scheme}://{host}") }
    }

    /// The name that the client must see for a resource of the upstream's.
    pub fn resource_for_client(&self, resource: &str) -> Option<String> {
        let base = &self.upstream.base;
        // A server may go by a name above the path in `--upstream`.
        let rest = below(resource, base).or(below(base, resource.trim_end_matches('/')).map(|_| ""))?;
        Some(format!("{}{rest}", self.public))
    }

    /// A query or a form, with the upstream's name as its `resource`.
    pub fn form_for_upstream(&self, form: &[u8]) -> String {
        let mut renamed = form_urlencoded::Serializer::new(String::new());
        for (key, value) in form_urlencoded::parse(form) {
            match below(&value, &self.public).filter(|_| key == "resource") {
                Some(rest) => renamed.append_pair(&key, &self.upstream.url_of(rest)),
                None => renamed.append_pair(&key, &value),
            };
        }
        renamed.finish()
    }

    /// Makes a challenge send the client to the proxy for the server's metadata.
    pub fn rename_challenges(&self, headers: &mut HeaderMap) {
        for (_, challenge) in headers.iter_mut().filter(|(name, _)| *name == WWW_AUTHENTICATE) {
            let Ok(text) = challenge.to_str() else { continue };
            if let Ok(renamed) =
                text.replace(&format!("{}/", self.upstream.origin), &format!("{}/", self.public)).parse()
            {
                *challenge = renamed;
            }
        }
    }
}
