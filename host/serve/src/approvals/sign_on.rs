//! Approvers whom a sign-on proxy names in a header.
//!
//! The gateways reach the same port, often from the same address as the proxy, and an agent may too. So the
//! header counts only beside a secret that the proxy adds.

use anyhow::{Context, Result, ensure};
use axum::http::{HeaderMap, HeaderName, StatusCode};
use subtle::ConstantTimeEq;

use super::access::{Refused, Reply};
use super::credentials::variable;
use super::state::is_same_name;

pub(super) const SECRET: &str = "TOOLRAIL_SIGN_ON_SECRET";
pub(super) const SECRET_HEADER: &str = "x-toolrail-sign-on";
const MIN_SECRET_BYTES: usize = 16;
const MAX_NAME_BYTES: usize = 200;

pub(super) struct SignOn {
    header: HeaderName,
    pub secret: String,
    /// With none, everyone whom the proxy lets through may decide.
    pub names: Vec<String>,
}

impl SignOn {
    pub fn new(header: HeaderName, names: &[String]) -> Result<Self> {
        ensure!(header != SECRET_HEADER, "--approver-header names the header with the approver's name");
        let secret = variable(SECRET).with_context(|| {
            format!("--approver-header needs ${SECRET}, which the proxy must send in `{SECRET_HEADER}`")
        })?;
        ensure!(secret.len() >= MIN_SECRET_BYTES, "${SECRET} needs at least {MIN_SECRET_BYTES} characters");
        ensure!(names.iter().all(|name| !name.trim().is_empty()), "--approver-names has an empty name");
        Ok(Self { header, secret, names: names.to_vec() })
    }

    /// `None` if the request doesn't claim to come through the proxy.
    pub fn name(&self, headers: &HeaderMap) -> Reply<Option<String>> {
        let unknown = |cause: String| Refused(StatusCode::UNAUTHORIZED, cause);
        // A proxy may add its header after one that the client sent, so of two neither counts.
        let only = |name: &str| match headers.get_all(name).iter().collect::<Vec<_>>().as_slice() {
            [] => Ok(None),
            [value] => Ok(Some(value.as_bytes())),
            _ => Err(unknown(format!("the header `{name}` is there more than once"))),
        };
        let Some(secret) = only(SECRET_HEADER)? else { return Ok(None) };
        if !bool::from(secret.ct_eq(self.secret.as_bytes())) {
            return Err(unknown(format!("`{SECRET_HEADER}` doesn't hold the sign-on proxy's secret")));
        }
        let Some(name) = only(self.header.as_str())? else { return Ok(None) };
        // A comma is how a proxy joins a repeated header.
        let is_one_name = |name: &&str| (1..=MAX_NAME_BYTES).contains(&name.len()) && !name.contains(',');
        let name = str::from_utf8(name).ok().map(str::trim).filter(is_one_name);
        let name = name.ok_or_else(|| unknown(format!("`{}` doesn't hold one name", self.header)))?;
        if !self.names.is_empty() && !self.names.iter().any(|listed| is_same_name(listed, name)) {
            return Err(Refused(StatusCode::FORBIDDEN, format!("{name} is not among the approvers")));
        }
        Ok(Some(name.to_owned()))
    }
}
