//! `reply_links`: links in the model's text that would carry data out.
//!
//! A hijacked model needs no tool to leak what it has read. It writes the data into an image's address, and the
//! user's client sends it.

mod amount;
mod hosts;
mod judge;
mod named;
mod sightings;

use std::collections::BTreeMap;

use toolrail_format::file::OnLink;
use toolrail_messages::scans;
use toolrail_scan::reply::LinkFilter;
use toolrail_wire::{Error, EventKind, MAX_BODY_BYTES, TextFilter, TextKey};

use self::judge::LinkJudge;
use super::finding::{Finding, Severity};
use super::report::Report;
use crate::facts::{History, Subject};
use crate::policy::Policy;

/// About what a text costs before it has any words.
const TEXT_BYTES: usize = 256;

/// The check of one reply's texts.
#[derive(Default)]
pub(crate) struct ReplyLinks {
    judge: LinkJudge,
    open: BTreeMap<TextKey, LinkFilter>,
    bytes: usize,
    /// By rule, how many links broke it.
    broken: BTreeMap<&'static str, usize>,
    /// Links were counted in a stream's pieces, so those in its copies are the same ones.
    has_counted_pieces: bool,
}

/// [`ReplyLinks`] with what it judges by.
pub(crate) struct Filter<'f> {
    links: &'f mut ReplyLinks,
    policy: &'f Policy,
    history: &'f History,
}

impl ReplyLinks {
    /// `None` where the policy leaves links alone.
    pub fn filter<'f>(&'f mut self, policy: &'f Policy, history: &'f History) -> Option<Filter<'f>> {
        (policy.reply_links != OnLink::Allow).then_some(Filter { links: self, policy, history })
    }

    /// What was found since the last report.
    pub fn take_report(&mut self, policy: &Policy) -> Report {
        let (subject, mut report) = (Subject::new(EventKind::AssistantMessage, "", ""), Report::default());
        let action = if policy.reply_links == OnLink::Flag { Severity::Flag } else { Severity::Redact };
        for (rule, count) in std::mem::take(&mut self.broken) {
            let message = match rule {
                judge::UNLISTED => scans::unlisted_link(),
                judge::SMUGGLING => scans::smuggling_link(),
                _ => scans::nested_link(),
            };
            let finding = Finding::new(&subject, action, rule, "", message);
            report.add_all(std::iter::repeat_n(finding, count));
        }
        report
    }
}

impl Filter<'_> {
    fn run(&mut self, filter: &mut LinkFilter, piece: &str, is_last: bool) -> String {
        let (policy, history) = (self.policy, self.history);
        let passed = filter
            .push(piece, is_last, &mut |url, usage| self.links.judge.objection(policy, history, url, usage));
        if policy.reply_links == OnLink::Flag { piece.to_owned() } else { passed }
    }

    fn count(&mut self, filter: &mut LinkFilter) {
        for rule in filter.broken_rules.drain(..) {
            *self.links.broken.entry(rule).or_default() += 1;
        }
    }
}

impl TextFilter for Filter<'_> {
    fn push(&mut self, key: TextKey, piece: &str, is_last: bool) -> Result<String, Error> {
        let earlier = self.links.open.remove(&key);
        self.links.bytes += piece.len() + if earlier.is_none() && !is_last { TEXT_BYTES } else { 0 };
        if self.links.bytes > MAX_BODY_BYTES {
            return Err(Error::TextTooLarge);
        }
        let mut filter = earlier.unwrap_or_default();
        let passed = self.run(&mut filter, piece, is_last);
        self.links.has_counted_pieces |= !filter.broken_rules.is_empty();
        self.count(&mut filter);
        if !is_last {
            self.links.open.insert(key, filter);
        }
        Ok(passed)
    }

    fn copy(&mut self, text: &str) -> String {
        let mut filter = LinkFilter::default();
        let passed = self.run(&mut filter, text, true);
        // A text that is still open may be holding back this very link.
        if !self.links.has_counted_pieces && self.links.open.is_empty() {
            self.count(&mut filter);
        }
        passed
    }
}
