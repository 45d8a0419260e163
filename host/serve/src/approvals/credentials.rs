//! Who may submit a call, and who may decide one. No token does both, so an agent can't approve itself.

use std::collections::BTreeSet;
use std::env;

use anyhow::{Context, Result, ensure};
use subtle::ConstantTimeEq;

use super::ServiceOptions;
use super::sign_on::{self, SignOn};
use super::state::is_same_name;

const SUBMIT: &str = "TOOLRAIL_SUBMIT_TOKEN";
const DECIDE: &str = "TOOLRAIL_DECIDE_TOKENS";

pub(super) struct Credentials {
    submit: String,
    /// Each person's name and token.
    deciders: Vec<(String, String)>,
    is_decider_made_up: bool,
    pub sign_on: Option<SignOn>,
}

fn random_token() -> String {
    uuid::Uuid::new_v4().simple().to_string()
}

pub(super) fn variable(name: &str) -> Option<String> {
    env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

impl Credentials {
    /// A service inside the proxy needs no submit token from outside.
    pub fn from_environment(options: &ServiceOptions, is_inside_proxy: bool) -> Result<Self> {
        let sign_on =
            options.approver_header.clone().map(|header| SignOn::new(header, &options.approver_names));
        let sign_on = sign_on.transpose()?;
        let submit = variable(SUBMIT).or_else(|| is_inside_proxy.then(random_token));
        let submit = submit
            .with_context(|| format!("set ${SUBMIT} to the token that gateways will submit calls with"))?;
        let listed = variable(DECIDE);
        let decider = |entry: &str| {
            let (name, token) = entry
                .split_once(':')
                .map(|(name, token)| (name.trim(), token.trim()))
                .filter(|(name, token)| !name.is_empty() && !token.is_empty())?;
            Some((name.to_owned(), token.to_owned()))
        };
        let deciders = match &listed {
            Some(list) => list
                .split(',')
                .filter(|entry| !entry.trim().is_empty())
                .map(decider)
                .collect::<Option<Vec<_>>>(),
            None if sign_on.is_some() => Some(Vec::new()),
            None => Some(vec![("operator".to_owned(), random_token())]),
        };
        let deciders = deciders.with_context(|| format!("write ${DECIDE} as NAME:TOKEN,NAME:TOKEN"))?;
        let tokens: BTreeSet<_> = deciders.iter().map(|(_, token)| token).chain([&submit]).collect();
        ensure!(tokens.len() == deciders.len() + 1, "the tokens in ${SUBMIT} and ${DECIDE} must all differ");
        let is_secret_shared = sign_on.as_ref().is_some_and(|sign_on| tokens.contains(&sign_on.secret));
        ensure!(!is_secret_shared, "${} must differ from every token", sign_on::SECRET);
        let is_decider_made_up = listed.is_none() && sign_on.is_none();
        Ok(Self { submit, deciders, is_decider_made_up, sign_on })
    }

    /// How many different people may decide, other than `excluded`. Whoever has the made-up token could be anyone.
    pub fn people(&self, excluded: Option<&str>) -> usize {
        let signed_on = match &self.sign_on {
            Some(sign_on) if sign_on.names.is_empty() => return usize::MAX,
            Some(sign_on) => sign_on.names.as_slice(),
            None if self.is_decider_made_up => return 0,
            None => &[],
        };
        let names = self.deciders.iter().map(|(name, _)| name).chain(signed_on);
        let others = names.filter(|name| !excluded.is_some_and(|excluded| is_same_name(name, excluded)));
        others.map(|name| name.trim().to_lowercase()).collect::<BTreeSet<_>>().len()
    }

    /// What signs the operator in, where nobody else was given a token.
    pub fn link_fragment(&self) -> String {
        self.deciders
            .first()
            .filter(|_| self.is_decider_made_up)
            .map_or(String::new(), |(_, token)| format!("#token={token}"))
    }

    pub fn may_submit(&self, token: &str) -> bool {
        self.submit.as_bytes().ct_eq(token.as_bytes()).into()
    }

    pub fn decider(&self, token: &str) -> Option<&str> {
        self.deciders
            .iter()
            .find(|(_, known)| known.as_bytes().ct_eq(token.as_bytes()).into())
            .map(|(name, _)| name.as_str())
    }
}
