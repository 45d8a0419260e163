//! Verifies a JWT.

use std::sync::Arc;

use anyhow::Result;
use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{Validation, decode, decode_header};
use serde_json::{Map, Value};

use super::keys::{Key, Keys};

/// How far the issuer's clock may be from this one.
const LEEWAY_SECONDS: u64 = 30;

pub(super) struct Verifier {
    keys: Arc<Keys>,
    validation: Validation,
}

impl Verifier {
    pub async fn start(keys: &str, issuer: &str, audience: &str) -> Result<Self> {
        let mut validation = Validation::default();
        validation.set_required_spec_claims(&["exp", "iss", "aud"]);
        validation.set_issuer(&[issuer]);
        validation.set_audience(&[audience]);
        (validation.validate_nbf, validation.leeway) = (true, LEEWAY_SECONDS);
        Ok(Self { keys: Keys::start(keys).await?, validation })
    }

    /// Gives its claims. The error is the rest of a sentence about the token.
    pub async fn verify(&self, token: &str) -> Result<Map<String, Value>, String> {
        let header = decode_header(token).map_err(|_| "is no signed JWT")?;
        if header.crit.is_some() {
            return Err("has a critical header that Toolrail doesn't know".to_owned());
        }
        let mut validation = self.validation.clone();
        // The token chooses only among the algorithms that a key is for, and no key is a shared secret.
        validation.algorithms = vec![header.alg];
        let verify_with = |keys: Arc<[Key]>| {
            keys.iter().filter(|key| key.may_have_signed(&header)).find_map(|key| {
                match decode(token, &key.public, &validation) {
                    Ok(verified) => Some(Ok(verified.claims)),
                    Err(error) => cause_after_signature(error.kind()).map(Err),
                }
            })
        };
        if let Some(result) = verify_with(self.keys.current()) {
            return result;
        }
        // The issuer may have begun to sign with a new key.
        verify_with(self.keys.renewed().await).ok_or("is not signed by any of the issuer's keys")?
    }
}

/// `None` where another key might do better.
fn cause_after_signature(error: &ErrorKind) -> Option<String> {
    Some(match error {
        ErrorKind::ExpiredSignature => "has expired".to_owned(),
        ErrorKind::ImmatureSignature => "is not valid yet".to_owned(),
        ErrorKind::InvalidIssuer => "is from another issuer".to_owned(),
        ErrorKind::InvalidAudience => "is for another audience".to_owned(),
        ErrorKind::MissingRequiredClaim(name) | ErrorKind::InvalidClaimFormat(name) => {
            format!("has no valid `{name}`")
        }
        _ => return None,
    })
}
