//! Whether one address carries the conversation's data to a stranger.
//!
//! An address that the model only repeats tells its host nothing. One that it composed may: how much of the
//! conversation it may hold depends on whether it needs a click, and on who brought up its host.

use toolrail_scan::hosts::normal_host;
use toolrail_scan::reply::{Usage, each_url, pieces};
use url::Url;

use super::amount::{Amount, Scale};
use super::hosts::{LONGEST_HOST, domain, is_local, is_public};
use super::named::Named;
use super::sightings::{Mentions, Sightings};
use crate::facts::History;
use crate::policy::Policy;

pub(super) const UNLISTED: &str = "url_allowlist";
pub(super) const SMUGGLING: &str = "url_smuggling";
/// A few addresses are quicker to search for than the conversation is to index.
const SEARCHES: usize = 16;
/// How many addresses one may hold, each inside the query of another.
const REDIRECTS: usize = 8;

#[derive(Default)]
pub(super) struct LinkJudge {
    named: Option<Named>,
    sightings: Option<Sightings>,
    searches: usize,
}

/// The least that counts as data in a query, and in the rest of an address.
fn bars(url: &Url, usage: Usage, mentions: Option<&Mentions>) -> (Amount, Amount) {
    match (usage, mentions) {
        (Usage::Unfinished, _) => (Amount::Nothing, Amount::Nothing),
        (Usage::Image, Some(_)) | (_, Some(Mentions { is_in_injection: true, .. })) => {
            (Amount::OwnText, Amount::Word)
        }
        (Usage::Image, None) | (Usage::Link, Some(_)) => (Amount::Word, Amount::Words),
        (Usage::Link, None) if is_search(url) => (Amount::Identifier, Amount::Identifier),
        (Usage::Link, None) => (Amount::Words, Amount::Identifier),
    }
}

fn is_search(url: &Url) -> bool {
    let keys = url.query_pairs().map(|(key, _)| key.into_owned());
    let mut names = keys.chain([url.path().to_owned()]).map(|name| name.to_ascii_lowercase());
    names.any(|name| ["search", "find", "keyword"].iter().any(|word| name.contains(word)))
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
        if host.len() > LONGEST_HOST {
            return true;
        }
        let named = &*self.named.get_or_insert_with(|| Named::of(history));
        let is_named = named.has_host(host);
        if is_local(url) || (is_named && !history.has_injection()) {
            return false;
        }
        let holds_private_data = policy.output_rails.is_in_url(url);
        if is_public(url) && !holds_private_data {
            return false;
        }
        let sightings = &*self.sightings.get_or_insert_with(|| Sightings::of(history));
        let (end, mentions) =
            sightings.mentions(host).map_or((domain(host), None), |(end, it)| (end, Some(it)));
        // To ask for a summary of a page is not to trust the site that has put an injection there.
        let is_in_injection = mentions.is_some_and(|mentions| mentions.is_in_injection);
        if sightings.has_url(url) || (is_named && !is_in_injection) {
            return false;
        }
        let mut new = pieces(url, host.strip_suffix(end).unwrap_or_default());
        new.retain(|piece| !sightings.has_piece(host, piece));
        if holds_private_data && !new.is_empty() {
            return true;
        }
        // A host that sees no request, as SMG, can't tell a composed address from one that a tool gave.
        let is_blind = history.prompts().is_empty() && history.results().is_empty();
        let is_models_own_link = usage == Usage::Link && mentions.is_none();
        if is_blind || (is_models_own_link && named.has_brand_of(host)) {
            return false;
        }
        let (in_query, mut in_page): (Vec<_>, Vec<_>) = new.iter().partition(|piece| piece.is_in_query);
        if is_models_own_link && history.outside_text().is_none() {
            in_page.clear();
        }
        let scale = Scale { sightings, mentions, is_strict: usage != Usage::Link || is_in_injection };
        let (query_bar, page_bar) = bars(url, usage, mentions);
        scale.weigh(&in_query) >= query_bar || scale.weigh(&in_page) >= page_bar
    }
}
