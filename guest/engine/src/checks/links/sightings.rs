//! The hosts, addresses and words that a conversation has shown its model.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::hash::{BuildHasher, Hash};

use foldhash::fast::FixedState;
use toolrail_scan::reply::{Piece, each_url, each_word, pieces};
use url::Url;

use crate::facts::{History, PastResult, own_words};

/// How many of the places that mention a host are remembered.
const PLACES: usize = 8;

/// `www.example.com` and `example.com` are one site.
pub(super) fn site(host: &str) -> &str {
    host.strip_prefix("www.").unwrap_or(host).trim_end_matches('.')
}

/// The words of a text that could be hosts. The domain of an e-mail address is not named as a site.
fn hosts_in(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|it: char| !it.is_ascii_alphanumeric() && !".-@".contains(it));
    let names = words
        .map(|word| word.trim_matches(['.', '-']))
        .filter(|word| word.contains('.') && !word.contains('@'));
    names.map(|name| site(&name.to_ascii_lowercase()).to_owned())
}

/// The hosts that the user, the operator or a trusted tool has named.
pub(super) fn named_hosts(history: &History) -> BTreeSet<String> {
    let mut hosts = BTreeSet::new();
    let mut add = |text: &str| {
        hosts.extend(hosts_in(text));
        each_url(text, &mut |url| hosts.extend(url.host_str().map(|host| site(host).to_owned())));
    };
    for prompt in history.prompts() {
        add(own_words(&prompt.text.value().text()));
    }
    // A private memory is unscanned too, but a model wrote it.
    for result in history.results().iter().filter(|result| result.is_trusted && !result.is_of_memory()) {
        result.each_field(&mut |field| add(field.text));
    }
    hosts
}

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
            all.add_text(&prompt.text.value().text(), &BTreeSet::new());
        }
        history.results().iter().for_each(|result| all.add_result(result));
        all
    }

    fn add_text(&mut self, text: &str, echoed: &BTreeSet<String>) {
        each_word(text, &mut |word| self.words.extend([digest(word)]));
        self.add_urls(text, echoed);
    }

    fn add_urls(&mut self, text: &str, echoed: &BTreeSet<String>) {
        each_url(text, &mut |url| {
            if !echoed.contains(url.as_str()) && self.given.insert(url.as_str().to_owned()) {
                let known =
                    self.given_pieces.entry(site(url.host_str().unwrap_or_default()).to_owned()).or_default();
                known.extend(pieces(url, "").into_iter().map(|piece| piece.text));
            }
        });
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
        result.parts.iter().for_each(|part| self.add_urls(&part.value().text(), &echoed));
        let is_injected = result.evidence.iter().any(|evidence| evidence.has_injection());
        self.places += 1;
        let (record, mut has_own_link) = (self.places, false);
        result.each_field(&mut |field| {
            self.add_text(field.text, &echoed);
            self.places += 1;
            let (is_alone, mut has_host) = (!field.text.contains(' ') && field.text.contains("://"), false);
            for host in hosts_in(field.text) {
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
            if has_host && !is_alone {
                self.add_words_at(self.places, field.text);
            }
        });
        if has_own_link {
            result.each_field(&mut |field| self.add_words_at(record, field.text));
        }
    }

    fn add_words_at(&mut self, place: usize, text: &str) {
        each_word(text, &mut |word| self.words.extend([digest((place, word))]));
    }

    pub fn has_url(&self, url: &Url) -> bool {
        self.given.contains(url.as_str())
    }

    /// Whether an address on this host was given with this piece.
    pub fn has_piece(&self, host: &str, piece: &Piece) -> bool {
        self.given_pieces.get(site(host)).is_some_and(|known| known.contains(&piece.text))
    }

    pub fn has_word(&self, word: &str) -> bool {
        self.words.contains(&digest(word))
    }

    pub fn has_word_at(&self, places: &[usize], word: &str) -> bool {
        places.iter().any(|&place| self.words.contains(&digest((place, word))))
    }

    /// The longest end of `host` that outside text has mentioned.
    pub fn mentions<'h>(&self, host: &'h str) -> Option<(&'h str, &Mentions)> {
        let parents = host.match_indices('.').filter_map(|(dot, _)| host.get(dot + 1..));
        [host].into_iter().chain(parents).find_map(|end| Some((end, self.hosts.get(end)?)))
    }
}
