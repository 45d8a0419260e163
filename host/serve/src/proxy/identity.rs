//! Who a request is from: a token that is verified here, or headers that a trusted proxy has set.
//!
//! Nothing is taken from the body, which the client writes.

use anyhow::Result;
use axum::http::{HeaderMap, HeaderName};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::{Map, Value};
use toolrail::Guard;

use super::headers;
use super::token::Verifier;
use crate::terminal;

#[derive(clap::Args)]
#[group(id = "identity")]
pub(super) struct Options {
    /// Require a JWT that is signed by one of these keys. It names the user, and conditions see its claims
    #[arg(long, value_name = "FILE|URL", requires_all = ["jwt_issuer", "jwt_audience"])]
    jwks: Option<String>,
    /// The token's `iss`
    #[arg(long, value_name = "ISSUER", requires = "jwks")]
    jwt_issuer: Option<String>,
    /// What the token's `aud` must hold
    #[arg(long, value_name = "AUDIENCE", requires = "jwks")]
    jwt_audience: Option<String>,
    /// The header that carries the token
    #[arg(long, value_name = "NAME", default_value = "authorization", requires = "jwks")]
    jwt_header: HeaderName,
    /// Pass the token on to the upstream too
    #[arg(long, requires = "jwks")]
    jwt_forward: bool,
    /// The claim that names the user
    #[arg(long, value_name = "NAME", default_value = "sub", requires = "jwks")]
    principal_claim: String,
    /// A header, set by a proxy that you trust, that names the user
    #[arg(long, value_name = "NAME", conflicts_with = "jwks")]
    principal_header: Option<HeaderName>,
    /// A header, set by a proxy that you trust, with the user's claims: a JSON object, plain or in base64
    #[arg(long, value_name = "NAME", conflicts_with = "jwks")]
    claims_header: Option<HeaderName>,
    /// A header that names the conversation, for clients that don't send all of their history
    #[arg(long, value_name = "NAME")]
    session_header: Option<HeaderName>,
}

pub(super) struct Identity {
    options: Options,
    verifier: Option<Verifier>,
}

pub(super) struct Caller {
    pub principal: Option<String>,
    /// A JSON object.
    pub claims: Option<String>,
    pub session: Option<String>,
}

impl Identity {
    pub async fn start(options: Options) -> Result<Self> {
        let verifier = match (&options.jwks, &options.jwt_issuer, &options.jwt_audience) {
            (Some(keys), Some(issuer), Some(audience)) => {
                Some(Verifier::start(keys, issuer, audience).await?)
            }
            _ => None,
        };
        Ok(Self { options, verifier })
    }

    pub fn has_principals(&self) -> bool {
        self.verifier.is_some() || self.options.principal_header.is_some()
    }

    /// With nobody to name the user, each entry that asks about one applies to every call.
    pub fn warn_of_gaps(&self, guard: &Guard) {
        let Options { principal_header, claims_header, .. } = &self.options;
        for (name, header) in [("principal", principal_header), ("claims", claims_header)] {
            if guard.reads(name) && header.is_none() && self.verifier.is_none() {
                terminal::note(&format!(
                    "warning: the policy reads `{name}`, so add --jwks or --{name}-header"
                ));
            }
        }
    }

    /// The error says why the request is refused. It never quotes a header.
    pub async fn of(&self, headers: &HeaderMap) -> Result<Caller, String> {
        let options = &self.options;
        let session = only_value(headers, options.session_header.as_ref())?;
        let Some(verifier) = &self.verifier else {
            let claims = only_value(headers, options.claims_header.as_ref())?.map(|text| read_claims(&text));
            let principal = only_value(headers, options.principal_header.as_ref())?;
            return Ok(Caller { principal, claims: claims.transpose()?, session });
        };
        let name = &options.jwt_header;
        let value =
            only_value(headers, Some(name))?.ok_or_else(|| format!("there is no token in `{name}`"))?;
        let token = match value.trim().split_once(' ') {
            Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => token.trim(),
            _ => value.trim(),
        };
        let claims = verifier.verify(token).await.map_err(|cause| format!("the token {cause}"))?;
        let principal = match claims.get(&options.principal_claim) {
            Some(Value::String(name)) if !name.trim().is_empty() => name.clone(),
            Some(Value::Number(id)) => id.to_string(),
            _ => return Err(format!("the token names no user in `{}`", options.principal_claim)),
        };
        Ok(Caller { principal: Some(principal), claims: Some(Value::Object(claims).to_string()), session })
    }

    /// A model's provider has no business with a user's token or claims.
    pub fn remove_own_headers(&self, headers: &mut HeaderMap) {
        let token =
            Some(&self.options.jwt_header).filter(|_| self.verifier.is_some() && !self.options.jwt_forward);
        for name in token.into_iter().chain(&self.options.claims_header) {
            headers.remove(name);
        }
    }
}

/// A proxy may add its header after one that the client sent, so of two neither counts.
fn only_value(headers: &HeaderMap, name: Option<&HeaderName>) -> Result<Option<String>, String> {
    let Some(name) = name else { return Ok(None) };
    match headers.get_all(name).iter().collect::<Vec<_>>().as_slice() {
        [] => Ok(None),
        [value] => Ok(Some(headers::text(value))),
        _ => Err(format!("the header `{name}` is there more than once")),
    }
}

fn read_claims(text: &str) -> Result<String, String> {
    let unpadded = text.trim().trim_end_matches('=').replace('+', "-").replace('/', "_");
    let json = URL_SAFE_NO_PAD.decode(unpadded).unwrap_or_else(|_| text.into());
    let claims: Map<String, Value> =
        serde_json::from_slice(&json).map_err(|_| "the header with the claims holds no JSON object")?;
    Ok(Value::Object(claims).to_string())
}
