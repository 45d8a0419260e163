//! What makes a later call the same as one that a person was asked about.
//!
//! An approval is for one caller, one place, one conversation and one exact call. Each key is a hash of all four, so the
//! service learns no credential and compares only text. Ids of calls and of requests change on a retry, and
//! are left out.

use std::rc::Rc;

use serde::Serialize;
use sha2::{Digest as _, Sha256};
use toolrail_json::{Kind, Value, parse};
use toolrail_wire::{Dialect, Role};

use crate::checks::{HeldCall, LIMIT};
use crate::facts::own_words;
use crate::services::Case;

/// A conversation can go on for this many of the user's messages, and still find its request.
const MAX_LATER_MESSAGES: usize = 200;

/// Among its services, a host names the MCP server that it stands before.
const SERVER_PREFIX: &str = "server:";

pub(super) type Digest = [u8; 32];

/// What only the exchange knows of its caller and its conversation.
#[derive(Default)]
pub(crate) struct Attempt {
    /// A hash of the request's credentials.
    pub credentials: Digest,
    /// The path of an MCP request. One gateway may stand before several servers.
    pub mcp_path: Option<String>,
    /// The provider's id for this reply, if it keeps the reply.
    pub reply_id: Option<String>,
}

#[derive(Serialize)]
pub(super) struct Retry {
    /// What later attempts find this call's request by.
    keys: Vec<String>,
    /// The keys of earlier requests that this call may join.
    joins: Vec<String>,
    lifetime_ms: u32,
}

/// As a JSON list, no part can run into the next.
fn digest(parts: &impl Serialize) -> Digest {
    Sha256::digest(serde_json::to_vec(parts).unwrap_or_default()).into()
}

fn key(parts: &impl Serialize) -> String {
    format!("{:x}", Sha256::digest(digest(parts)))
}

/// One caller's conversation.
pub(super) struct Conversation {
    /// With the place where their call would run.
    caller: Digest,
    /// What it is known by now. An exact retry has the same first name.
    names: Vec<Digest>,
    /// What it was known by earlier.
    earlier_names: Vec<Digest>,
}

/// A token may be renewed while a person decides, so it names the caller only where nothing else does.
fn caller(case: &Case<'_>) -> Digest {
    if let Some(principal) = case.context.named_principal() {
        return digest(&("principal", principal));
    }
    let claims = case.context.claims.as_deref().unwrap_or_default();
    match parse(claims).and_then(|claims| claims.pick(["iss", "sub"])) {
        Ok([issuer, subject]) if subject.kind() != Kind::Null => {
            digest(&("subject", issuer.raw(), subject.raw()))
        }
        _ => digest(&("credentials", case.attempt.credentials, claims)),
    }
}

/// The same call does something else on another MCP server, or in another folder.
fn place(case: &Case<'_>) -> Digest {
    let is_mcp = case.context.dialect == Some(Dialect::Mcp);
    let server = case.context.services.iter().find(|name| is_mcp && name.starts_with(SERVER_PREFIX));
    digest(&(server, &case.attempt.mcp_path, &case.context.machine.folder))
}

impl Conversation {
    pub fn of(case: &Case<'_>) -> Self {
        let caller = digest(&(caller(case), place(case)));
        if let Some(name) = case.session.name() {
            return Self { caller, names: vec![digest(&("session", name))], earlier_names: Vec::new() };
        }
        let turn = |id: &str| digest(&("turn", id));
        let (mut names, earlier_names) = match case.session.link.previous.as_deref() {
            Some(previous) => {
                let chain: Vec<_> = case.session.first_id().map(turn).into_iter().collect();
                ([&[turn(previous)], chain.as_slice()].concat(), chain)
            }
            // The retry of a chain's first turn gets a new reply id, so it too is known by its messages.
            None => {
                let mut so_far = after_each_message(case);
                (vec![so_far.pop().unwrap_or_default()], so_far.into_iter().rev().collect())
            }
        };
        names.extend(case.attempt.reply_id.as_deref().map(turn));
        Self { caller, names, earlier_names }
    }

    /// `gist` is of `call`. Identical calls in one turn are told apart by their `occurrence`.
    pub fn retry(&self, call: &HeldCall, gist: &Digest, occurrence: usize, lifetime_ms: u32) -> Retry {
        // Whoever approved a call within its limits has not approved going past one. The reverse is harmless.
        let breaches = call.reviews.iter().filter(|review| review.rule == LIMIT);
        let breaches: Vec<_> = breaches.map(|review| (review.entry, review.message.to_string())).collect();
        let key_of = |name, breaches: &[_]| key(&(self.caller, name, gist, occurrence, breaches));
        let mut keys: Vec<_> = self.names.iter().map(|name| key_of(name, &breaches)).collect();
        if !breaches.is_empty() {
            keys.extend(self.names.iter().map(|name| key_of(name, &[])));
        }
        let earlier = self.earlier_names.iter().take(MAX_LATER_MESSAGES);
        Retry { keys, joins: earlier.map(|name| key_of(name, &breaches)).collect(), lifetime_ms }
    }
}

/// A name for these calls that only a retry of this very request has too.
pub(in crate::services) fn name_of_turn<'c>(
    calls: impl Iterator<Item = &'c HeldCall>,
    case: &Case<'_>,
) -> String {
    let conversation = Conversation::of(case);
    key(&(conversation.caller, conversation.names.first(), calls.map(gist).collect::<Vec<_>>()))
}

/// A hash of the dialogue up to each of the user's messages. System prompts often hold the time, and are left out.
fn after_each_message(case: &Case<'_>) -> Vec<Digest> {
    let mut so_far = digest(&case.context.dialect.map(|dialect| format!("{dialect:?}")));
    let mut all = Vec::new();
    let mut last_answered = None;
    for prompt in case.history.prompts().iter().filter(|prompt| prompt.role == Role::User) {
        let text = prompt.text.value().text();
        // A coding agent sends notes of its own after a result, and the user has then said nothing new.
        let words = own_words(&text);
        if words.is_empty() {
            continue;
        }
        // The parts of one message share what they answer.
        if !last_answered.replace(&prompt.answers).is_some_and(|last| Rc::ptr_eq(last, &prompt.answers)) {
            let answered: String = prompt.answers.iter().map(|part| part.value().text()).collect();
            so_far = digest(&(so_far, answered.trim()));
        }
        so_far = digest(&(so_far, words));
        all.push(so_far);
    }
    all
}

/// The tool, the meaning of the arguments, and who must approve.
pub(super) fn gist(call: &HeldCall) -> Digest {
    let mut arguments = Sha256::new();
    match parse(&call.arguments) {
        Ok(value) => add_value(value, &mut arguments),
        Err(_) => arguments.update(&call.arguments),
    }
    digest(&(&call.subject.tool, Digest::from(arguments.finalize()), call.quorum))
}

/// The order of members, white space and escapes don't count. A number counts as it is written, since a tool
/// may well tell `1` from `1.0`. The check of the arguments has bounded their depth.
fn add_value(value: Value<'_>, hash: &mut Sha256) {
    let mut add = |kind: u8, text: &str| {
        hash.update([kind]);
        hash.update((text.len() as u64).to_le_bytes());
        hash.update(text);
    };
    match value.kind() {
        Kind::String => add(b'"', &value.text()),
        Kind::Null | Kind::Bool | Kind::Number => add(b'=', value.raw()),
        Kind::Array => {
            hash.update("[");
            value.items().for_each(|item| add_value(item, hash));
            hash.update("]");
        }
        Kind::Object => {
            let mut members: Vec<_> = value.members().collect();
            members.sort_by_cached_key(|(name, _)| name.text());
            hash.update("{");
            for (name, member) in members {
                add_value(name, hash);
                add_value(member, hash);
            }
            hash.update("}");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn are_same(first: &str, second: &str) -> bool {
        let [first, second] = [first, second].map(|json| {
            let mut hash = Sha256::new();
            add_value(parse(json).unwrap(), &mut hash);
            hash.finalize()
        });
        first == second
    }

    #[test]
    fn arguments_are_the_same_only_if_every_tool_reads_them_alike() {
        assert!(are_same(r#"{"a": [1, {"b": "租", "c": null}]}"#, r#"{"a":[1,{"c":null,"b":"\u79df"}]}"#));
        for (first, second) in [
            ("9007199254740993", "9007199254740992"),
            ("1", "1.0"),
            ("1", r#""1""#),
            ("[1, 2]", "[2, 1]"),
            ("[[1], 2]", "[[1, 2]]"),
            (r#"["ab", "c"]"#, r#"["a", "bc"]"#),
        ] {
            assert!(!are_same(first, second), "{first} {second}");
        }
    }
}
