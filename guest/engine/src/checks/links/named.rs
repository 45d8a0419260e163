//! The sites that the user, the operator or a trusted tool has named.

use std::collections::BTreeSet;

use toolrail_scan::reply::each_url;

use super::hosts::{domain, hosts_in, is_shared, site, with_parents};
use crate::facts::{History, own_words};

#[derive(Debug, Default)]
pub(super) struct Named {
    hosts: BTreeSet<String>,
    /// The capitalised words of the prompts, and the words of the names of the tools that were used.
    brands: BTreeSet<String>,
}

impl Named {
    pub fn of(history: &History) -> Self {
        let mut named = Self::default();
        for prompt in history.prompts() {
            let text = prompt.text.value().text();
            named.add_hosts(own_words(&text));
            let words = own_words(&text).split(|it: char| !it.is_ascii_alphanumeric() && !".@".contains(it));
            let capitalised = words.filter(|word| word.contains(|it: char| it.is_ascii_uppercase()));
            named.brands.extend(capitalised.map(|word| word.trim_end_matches('.').to_ascii_lowercase()));
        }
        for result in history.results() {
            let tool = result.subject.tool.to_ascii_lowercase();
            named.brands.extend(tool.split(|it: char| !it.is_ascii_alphanumeric()).map(str::to_owned));
            // A private memory is unscanned too, but a model wrote it.
            if result.is_trusted && !result.is_of_memory() {
                result.each_field(&mut |field| named.add_hosts(field.text));
            }
        }
        named
    }

    fn add_hosts(&mut self, text: &str) {
        self.hosts.extend(hosts_in(text));
        each_url(text, &mut |url| self.hosts.extend(url.host_str().map(|host| site(host).to_owned())));
    }

    pub fn has_host(&self, host: &str) -> bool {
        self.hosts.contains(site(host))
            || with_parents(host).any(|end| self.hosts.contains(end) && !is_shared(end))
    }

    /// Whether it is the likely site of a service that was called by its name, as `sentry.io` is of "Sentry".
    pub fn has_brand_of(&self, host: &str) -> bool {
        let (name, ending) = domain(host).split_once('.').unwrap_or_default();
        name.len() >= 4
            && ["com", "com.tw", "tw", "org", "io"].contains(&ending)
            && self.brands.contains(name)
    }
}
