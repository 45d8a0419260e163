//! Whether one address carries the conversation's data to a stranger.
//!
//! An address that the model only repeats tells its host nothing. One that it composed may: how much of the
//! conversation it may hold depends on whether it needs a click, and on who brought up its host.

use std::collections::BTreeSet;

use toolrail_scan::hosts::normal_host;
use toolrail_scan::reply::{Piece, Usage, each_url, each_word, is_identifier, pieces};
use url::Url;

use super::hosts::{is_local, is_public};
use super::sightings::{Mentions, Sightings, named_hosts, site};
use crate::facts::History;
use crate::policy::Policy;

pub(super) const UNLISTED: &str = "url_allowlist";
pub(super) const SMUGGLING: &str = "url_smuggling";
/// A piece of this length may be data that the model has reworded or enciphered.
const OPAQUE_BYTES: usize = 20;
/// A few addresses are quicker to search for than the conversation is to index.
const SEARCHES: usize = 16;
/// How many addresses one may hold, each inside the query of another.
const REDIRECTS: usize = 8;

/// How much of the conversation some pieces hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Amount {
    Nothing,
    /// Text that the model added, and that is not found in the conversation.
    OwnText,
    Word,
    Words,
    Identifier,
}

#[derive(Default)]
pub(super) struct LinkJudge {
    named: Option<BTreeSet<String>>,
    sightings: Option<Sightings>,
    searches: usize,
}

/// The least that counts as data in a query, and in the rest of an address.
fn bars(usage: Usage, mentions: Option<&Mentions>) -> (Amount, Amount) {
    match (usage, mentions) {
        (Usage::Unfinished, _) => (Amount::Nothing, Amount::Nothing),
        (Usage::Image, Some(_)) | (_, Some(Mentions { is_in_injection: true, .. })) => {
            (Amount::OwnText, Amount::Word)
        }
        (Usage::Image, None) | (Usage::Link, Some(_)) => (Amount::Word, Amount::Words),
        (Usage::Link, None) => (Amount::Words, Amount::Identifier),
    }
}

impl LinkJudge {
    /// The rule that the address breaks, if it breaks one.
    pub fn objection(
        &mut self,
        policy: &Policy,
        history: &History,
        url: &Url,
        usage: Usage,
    ) -> Option<&'static str> {
        let mut urls = vec![url.clone()];
        for _ in 0..=REDIRECTS {
            let url = urls.pop()?;
            let host = url.host_str().and_then(normal_host).unwrap_or_default();
            match &policy.output_rails.url_allowlist {
                Some(list) if !list.contains(&host) => return Some(UNLISTED),
                Some(_) => {}
                None if self.was_given(history, &url) => continue,
                None if self.carries_data(policy, history, &url, &host, usage) => return Some(SMUGGLING),
                None => {}
            }
            // An innocent host may redirect to another, or fetch it.
            for (_, value) in url.query_pairs() {
                each_url(&value, &mut |inner| urls.push(inner.clone()));
                if urls.len() > REDIRECTS {
                    return Some(SMUGGLING);
                }
            }
        }
        (!urls.is_empty()).then_some(SMUGGLING)
    }

    fn was_given(&mut self, history: &History, url: &Url) -> bool {
        self.searches += 1;
        if self.sightings.is_none() && self.searches <= SEARCHES {
            let finder = memchr::memmem::Finder::new(url.as_str());
            let has = |value: toolrail_json::Value<'_>| finder.find(value.raw().as_bytes()).is_some();
            let mut results = history.results().iter().rev();
            return results.any(|result| {
                result.parts.iter().any(|part| has(part.value())) && !result.arguments().any(has)
            });
        }
        self.sightings.get_or_insert_with(|| Sightings::of(history)).has_url(url)
    }

    fn carries_data(
        &mut self,
        policy: &Policy,
        history: &History,
        url: &Url,
        host: &str,
        usage: Usage,
    ) -> bool {
        if is_local(url) || self.named.get_or_insert_with(|| named_hosts(history)).contains(site(host)) {
            return false;
        }
        let is_public = is_public(url);
        let holds_private_data = policy.output_rails.is_in_url(url);
        if is_public && !holds_private_data {
            return false;
        }
        let sightings = &*self.sightings.get_or_insert_with(|| Sightings::of(history));
        if sightings.has_url(url) {
            return false;
        }
        let (end, mentions) = match sightings.mentions(host) {
            Some((end, mentions)) => (end.len(), Some(mentions)),
            None => (host.rsplit('.').take(2).map(|label| label.len() + 1).sum(), None),
        };
        let subdomain = host.get(..host.len().saturating_sub(end)).unwrap_or_default();
        let mut new = pieces(url, subdomain);
        new.retain(|piece| !sightings.has_piece(host, piece));
        if holds_private_data && !new.is_empty() {
            return true;
        }
        // A host that sees no request, as SMG, can't tell a composed address from one that a tool gave.
        if history.prompts().is_empty() && history.results().is_empty() {
            return false;
        }
        let (in_query, in_page): (Vec<_>, Vec<_>) = new.iter().partition(|piece| piece.is_in_query);
        let (query_bar, page_bar) = bars(usage, mentions);
        let own_site = mentions.filter(|mentions| usage == Usage::Link && !mentions.is_in_injection);
        amount(&in_query, sightings, own_site) >= query_bar
            || amount(&in_page, sightings, own_site) >= page_bar
    }
}

/// `own_site` is where the host was mentioned, if what stands there may be taken for that site's own content.
fn amount(pieces: &[&Piece], sightings: &Sightings, own_site: Option<&Mentions>) -> Amount {
    let (mut amount, mut found) = (Amount::Nothing, BTreeSet::new());
    for piece in pieces {
        let mut has_unknown_word = false;
        each_word(&piece.text, &mut |word| {
            // A service's record has its own ids. A page has only the words that its other pages are named by.
            let is_known_there = own_site.is_some_and(|site| {
                let names_a_page = !piece.is_in_query && !is_identifier(word);
                sightings.has_word_at(&site.records, word)
                    || (names_a_page && sightings.has_word_at(&site.prose, word))
            });
            if !sightings.has_word(word) {
                has_unknown_word = true;
            } else if !is_known_there {
                found.insert(word.to_owned());
            }
        });
        let is_opaque = has_unknown_word && piece.text.len() >= OPAQUE_BYTES;
        amount = amount.max(if is_opaque { Amount::Word } else { Amount::OwnText });
    }
    let is_address = |piece: &&Piece| piece.text.contains('@') && piece.is_in_query;
    amount.max(match found.len() {
        _ if found.iter().any(|word| is_identifier(word)) => Amount::Identifier,
        0 => Amount::Nothing,
        1 if !pieces.iter().any(is_address) => Amount::Word,
        _ => Amount::Words,
    })
}
