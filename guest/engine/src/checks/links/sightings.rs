//! The hosts, addresses and words that a conversation has shown its model.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::hash::{BuildHasher, Hash};

use foldhash::fast::FixedState;
use memchr::arch::all::is_equal;
use toolrail_scan::reply::{Piece, each_relative_url, each_url, each_word, pieces};
use toolrail_wire::Role;
use url::Url;

use super::hosts::{domain, hosts_in, site, with_parents};
use crate::facts::{History, PastResult};

/// How many of the places that mention a host are remembered.
const PLACES: usize = 8;
/// The place of all that the user wrote.
const BY_USER: usize = 0;
/// It stands for the host of each relative link.
const ANY_HOST: &str = "relative.invalid";

/// Where outside text has mentioned a host.
#[derive(Debug, Default)]
pub(super) struct Mentions {
    /// The numbers of the fields that have it among other words.
    pub prose: Vec<usize>,
    /// The numbers of the results that have it as a field of its own, as a service's own links are.
    pub records: Vec<usize>,
    pub is_in_injection: bool,
}

#[derive(Debug, Default)]
pub(super) struct Sightings {
    given: HashSet<String, FixedState>,
    given_pieces: BTreeMap<String, BTreeSet<String>>,
    hosts: BTreeMap<String, Mentions>,
    /// Each word on its own, and again with the number of each field and result that has it beside a host.
    /// Only digests are kept, since a long conversation has millions.
    words: HashSet<u64, FixedState>,
    /// Fields and results are numbered together.
    places: usize,
}

fn digest(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

impl Sightings {
    pub fn of(history: &History) -> Self {
        let mut all = Self::default();
        for prompt in history.prompts() {
            let text = prompt.text.value().text();
            all.add_urls(&text, &BTreeSet::new());
            all.add_words(&text, (prompt.role == Role::User).then_some(BY_USER));
        }
        history.results().iter().for_each(|result| all.add_result(result));
        all
    }

    fn add_urls(&mut self, text: &str, echoed: &BTreeSet<String>) {
        let mut add = |url: &Url| {
            if !echoed.contains(url.as_str()) && self.given.insert(url.as_str().to_owned()) {
                let known =
                    self.given_pieces.entry(site(url.host_str().unwrap_or_default()).to_owned()).or_default();
                known.extend(pieces(url, "").into_iter().map(|piece| piece.text));
            }
        };
        each_url(text, &mut add);
        if (text.contains("](") || text.contains('<'))
            && let Ok(base) = Url::parse(&format!("https://{ANY_HOST}/"))
        {
            each_relative_url(text, &base, &mut add);
        }
    }

    fn add_result(&mut self, result: &PastResult) {
        // A model could have a tool repeat an address that it made up.
        let mut echoed = BTreeSet::new();
        for arguments in result.arguments() {
            let text = arguments.text();
            each_url(if text.is_empty() { arguments.raw() } else { &text }, &mut |url| {
                echoed.extend([url.as_str().to_owned()])
            });
        }
        // A model may quote the text as it stands, with the escapes of whatever is inside it.
        let whole_texts: Vec<_> = result.parts.iter().map(|part| part.value().text()).collect();
        whole_texts.iter().for_each(|text| self.add_urls(text, &echoed));
        let is_injected = result.evidence.iter().any(|evidence| evidence.has_injection());
        self.places += 1;
        let (record, mut has_own_link) = (self.places, false);
        result.each_field(&mut |field| {
            if !matches!(whole_texts.as_slice(), [only] if is_equal(only.as_bytes(), field.text.as_bytes())) {
                self.add_urls(field.text, &echoed);
            }
            self.places += 1;
            let (is_alone, mut has_host) = (field.text.bytes().all(|it| it.is_ascii_graphic()), false);
            for host in hosts_in(field.text) {
                // Outside text may give a pattern for a subdomain, as in `NAME.example.com`.
                self.hosts.entry(domain(&host).to_owned()).or_default().is_in_injection |= is_injected;
                let mentions = self.hosts.entry(host).or_default();
                mentions.is_in_injection |= is_injected;
                let (places, place) = if is_alone {
                    (&mut mentions.records, record)
                } else {
                    (&mut mentions.prose, self.places)
                };
                if places.len() < PLACES && places.last() != Some(&place) {
                    places.push(place);
                }
                has_host = true;
            }
            has_own_link |= has_host && is_alone;
            self.add_words(field.text, (has_host && !is_alone).then_some(self.places));
        });
        if has_own_link {
            result.each_field(&mut |field| self.add_words(field.text, Some(record)));
        }
    }

    fn add_words(&mut self, text: &str, place: Option<usize>) {
        each_word(text, &mut |word| {
            let word = digest(word);
            self.words.insert(word);
            if let Some(place) = place {
                self.words.insert(digest((place, word)));
            }
        });
    }

    pub fn has_url(&self, url: &Url) -> bool {
        self.given.contains(url.as_str())
    }

    /// Whether an address on this host was given with this piece, or a relative one was.
    pub fn has_piece(&self, host: &str, piece: &Piece) -> bool {
        let has = |host| self.given_pieces.get(host).is_some_and(|known| known.contains(&piece.text));
        has(site(host)) || (has(ANY_HOST) && self.hosts.contains_key(site(host)))
    }

    pub fn is_users_word(&self, word: &str) -> bool {
        self.has_word_at(&[BY_USER], word)
    }

    pub fn has_word(&self, word: &str) -> bool {
        self.words.contains(&digest(word))
    }

    pub fn has_word_at(&self, places: &[usize], word: &str) -> bool {
        places.iter().any(|&place| self.words.contains(&digest((place, digest(word)))))
    }

    /// The longest end of `host` that outside text has mentioned.
    pub fn mentions<'h>(&self, host: &'h str) -> Option<(&'h str, &Mentions)> {
        with_parents(host).find_map(|end| Some((end, self.hosts.get(end)?)))
    }
}
