//! Who a request is from: what Envoy's `jwt_authn` filter verified, or what a trusted proxy put in a header.
//!
//! A token's payload is taken from Envoy's metadata and not from a header, since no client can write there.

use std::collections::{BTreeMap, HashMap};

use prost::Message;
use prost_types::Struct;
use prost_types::value::Kind;
use serde_json::Value;
use toolrail_engine::Header;

use crate::envoy;

const JWT_FILTER: &str = "envoy.filters.http.jwt_authn";
/// Envoy keeps numbers as floats, which past this size stand for several whole numbers.
const LARGEST_EXACT: f64 = 9_007_199_254_740_991.0;

/// The part of `envoy.config.core.v3.Metadata` that is read.
#[derive(Message)]
struct Metadata {
    #[prost(btree_map = "string, message", tag = "1")]
    filter_metadata: BTreeMap<String, Struct>,
}

pub struct Identity {
    /// The `payload_in_metadata` of the token's provider.
    payload: Option<String>,
    principal_claim: String,
    principal_header: Option<String>,
    session_header: Option<String>,
}

pub struct Caller {
    pub principal: Option<String>,
    pub claims: Option<String>,
    pub session: Option<String>,
}

impl Identity {
    pub fn new(environment: &mut HashMap<String, String>) -> Result<Self, String> {
        let mut take =
            |name| environment.remove(name).map(|value| value.trim().to_owned()).filter(|it| !it.is_empty());
        let identity = Self {
            payload: take("TOOLRAIL_JWT_PAYLOAD"),
            principal_claim: take("TOOLRAIL_PRINCIPAL_CLAIM").unwrap_or_else(|| "sub".to_owned()),
            principal_header: take("TOOLRAIL_PRINCIPAL_HEADER"),
            session_header: take("TOOLRAIL_SESSION_HEADER"),
        };
        if identity.payload.is_some() && identity.principal_header.is_some() {
            return Err("set only one of `TOOLRAIL_JWT_PAYLOAD` and `TOOLRAIL_PRINCIPAL_HEADER`".to_owned());
        }
        Ok(identity)
    }

    pub fn has_principals(&self) -> bool {
        self.payload.is_some() || self.principal_header.is_some()
    }

    pub fn of(&self, headers: &[Header]) -> Caller {
        let claims = self.payload.as_deref().and_then(verified_claims);
        let principal = match claims.as_ref().map(|claims| claims.get(&self.principal_claim)) {
            Some(Some(Value::String(name))) => Some(name.clone()),
            Some(Some(Value::Number(id))) => Some(id.to_string()),
            Some(_) => None,
            None => only_value(headers, self.principal_header.as_deref()),
        };
        let session = only_value(headers, self.session_header.as_deref());
        Caller { principal, claims: claims.map(|claims| claims.to_string()), session }
    }
}

/// Of two values, one may be the client's own. Neither then counts.
fn only_value(headers: &[Header], wanted: Option<&str>) -> Option<String> {
    let wanted = wanted?;
    let mut values = headers.iter().filter(|(name, _)| name.eq_ignore_ascii_case(wanted));
    values.next().filter(|_| values.next().is_none()).map(|(_, value)| value.clone())
}

fn verified_claims(payload: &str) -> Option<Value> {
    let mut metadata = Metadata::decode(envoy::metadata().as_slice()).ok()?;
    let claims = metadata.filter_metadata.remove(JWT_FILTER)?.fields.remove(payload)?;
    Some(to_json(claims)).filter(Value::is_object)
}

fn to_json(value: prost_types::Value) -> Value {
    match value.kind {
        Some(Kind::StringValue(text)) => text.into(),
        Some(Kind::BoolValue(truth)) => truth.into(),
        Some(Kind::NumberValue(number)) if number.abs() > LARGEST_EXACT => Value::Null,
        Some(Kind::NumberValue(number)) if number.fract() == 0.0 => (number as i64).into(),
        Some(Kind::NumberValue(number)) => number.into(),
        Some(Kind::ListValue(list)) => list.values.into_iter().map(to_json).collect(),
        Some(Kind::StructValue(inner)) => {
            inner.fields.into_iter().map(|(key, value)| (key, to_json(value))).collect()
        }
        Some(Kind::NullValue(_)) | None => Value::Null,
    }
}
