//! Drafts the rules on strings: choices, domains, hosts, length and origin.

use std::collections::BTreeSet;

use super::{Candidate, HEADROOM};
use crate::effect::Effect;
use crate::evidence::{Argument, Tally};
use crate::proposal::{Proposal, Strictness, count, round_up};
use crate::provenance::USER;
use crate::{names, yaml};

const MAX_CHOICES: usize = 6;
const MAX_DECLARED_CHOICES: usize = 40;
const MAX_HOSTS: usize = 8;
const MAX_SOURCES: usize = 4;
/// Anyone can get an address at these, so allowing one limits nothing.
const PUBLIC_MAIL: [&str; 10] = [
    "gmail.com",
    "outlook.com",
    "hotmail.com",
    "yahoo.com",
    "yahoo.com.tw",
    "icloud.com",
    "proton.me",
    "qq.com",
    "163.com",
    "126.com",
];

pub(super) fn rules(candidate: &Candidate<'_>) -> Vec<Proposal> {
    // Of these four, only the narrowest that fits is drafted.
    let limit = choices(candidate)
        .or_else(|| domain_allowlist(candidate))
        .or_else(|| url_allowlist(candidate))
        .or_else(|| max_len(candidate));
    [limit, origin(candidate), output_scan(candidate)].into_iter().flatten().collect()
}

fn choices(candidate: &Candidate<'_>) -> Option<Proposal> {
    if let Some(declared) = candidate.declared().and_then(|declared| declared.choices.as_ref()) {
        return declared_choices(candidate, declared);
    }
    let seen = &candidate.argument.choices;
    let is_label = |choice: &String| {
        choice.len() <= 24
            && choice.chars().all(|letter| letter.is_alphabetic() || matches!(letter, '_' | '-'))
    };
    let are_few_labels = seen.is_within(MAX_CHOICES) && seen.counts.keys().all(is_label);
    let are_repeated = seen.total() >= 2 * seen.counts.len();
    if !names::is_category(candidate.key) || !are_few_labels || !are_repeated {
        return None;
    }
    // However often a few choices come, a rare one may be just as legitimate.
    Some(list_rule(candidate, "enum", seen, "value", Strictness::Review))
}

fn declared_choices(candidate: &Candidate<'_>, declared: &BTreeSet<String>) -> Option<Proposal> {
    let seen = &candidate.argument.choices;
    let traffic_agrees = seen.others == 0 && seen.counts.keys().all(|choice| declared.contains(choice));
    if !traffic_agrees || declared.len() > MAX_DECLARED_CHOICES {
        return None;
    }
    // A schema may list the user's own accounts or contacts.
    if names::is_destination(candidate.key) || declared.iter().any(|choice| names::is_personal(choice)) {
        return None;
    }
    Some(candidate.schema_rule("enum", yaml::list(declared)))
}

fn domain_allowlist(candidate: &Candidate<'_>) -> Option<Proposal> {
    let seen = &candidate.argument.domains;
    if !seen.is_within(MAX_HOSTS) {
        return None;
    }
    let mut proposal = list_rule(candidate, "domain_allowlist", seen, "recipient", Strictness::Deny);
    if seen.counts.keys().any(|domain| PUBLIC_MAIL.contains(&domain.as_str())) {
        proposal.strictness = Strictness::CommentedOut;
        proposal.evidence.push_str(", but anyone can get an address at one of these");
    }
    Some(proposal)
}

fn url_allowlist(candidate: &Candidate<'_>) -> Option<Proposal> {
    let is_ip_address = |host: &str| !host.contains(char::is_alphabetic) || host.contains('[');
    let seen = &candidate.argument.hosts;
    if !seen.is_within(MAX_HOSTS)
        || seen.counts.keys().any(|host| is_ip_address(host) || names::is_personal(host))
    {
        return None;
    }
    Some(list_rule(candidate, "url_allowlist", seen, "URL", Strictness::Deny))
}

/// A rule that allows only the texts in `seen`. `noun` is what the evidence calls one of them.
fn list_rule(
    candidate: &Candidate<'_>,
    key: &'static str,
    seen: &Tally,
    noun: &str,
    at_most: Strictness,
) -> Proposal {
    let mut strictness = candidate.strictness_of_traffic().min(at_most);
    if !seen.looks_complete() {
        strictness = strictness.min(Strictness::Review);
    }
    let evidence = format!("no other in {}", count(seen.total(), noun));
    Proposal::new(key, yaml::list(seen.counts.keys()), strictness, evidence)
}

fn max_len(candidate: &Candidate<'_>) -> Option<Proposal> {
    let Argument { longest, values, .. } = *candidate.argument;
    if let Some(limit) = candidate.declared().and_then(|declared| declared.max_length)
        && limit >= longest as f64
    {
        return Some(candidate.schema_rule("max_len", limit as u32));
    }
    if values == 0 {
        return None;
    }
    let limit = round_up(longest as f64 * HEADROOM).max(200.0);
    let evidence = format!("the longest of {} had {}", count(values, "value"), count(longest, "character"));
    Some(Proposal::new("max_len", limit, candidate.strictness_of_traffic(), evidence))
}

/// This rule never denies, since the user can settle a review by stating the value.
fn origin(candidate: &Candidate<'_>) -> Option<Proposal> {
    let seen = &candidate.argument.sources;
    let (traced, untraced) = (seen.total(), seen.others);
    if traced <= untraced || seen.counts.len() > MAX_SOURCES {
        return None;
    }
    let mut sources = vec![USER];
    sources.extend(seen.counts.keys().map(String::as_str).filter(|&source| source != USER));
    let at_most = if untraced == 0 { Strictness::Review } else { Strictness::CommentedOut };
    let evidence = format!("{traced} of {} came from there", count(traced + untraced, "value"));
    Some(Proposal::new(
        "origin",
        yaml::list(sources),
        candidate.strictness_of_traffic().min(at_most),
        evidence,
    ))
}

/// This rule is commented out. It always denies, and traffic can't tell whether the tool is meant to send
/// personal data.
fn output_scan(candidate: &Candidate<'_>) -> Option<Proposal> {
    if !names::is_prose(candidate.key) || candidate.effect != Effect::Sends {
        return None;
    }
    Some(Proposal::new("output_scan", true, Strictness::CommentedOut, "this text leaves the agent"))
}
