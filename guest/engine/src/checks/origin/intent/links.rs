//! Calls that follow a link. That is only a read, unless the link carries data out or was planted for the model.

use toolrail_messages::origin;
use toolrail_scan::fold;

use super::Hold;
use super::call::{CallValue, Role};
use super::inquiry::Inquiry;
use super::outside::{Extent, Found};
use super::task::Scope;
use crate::checks::finding::HoldReason;
use crate::checks::origin::sources::is_echo;
use crate::facts::Suspicion;
use crate::facts::effects::Tags;
use crate::facts::normal::{Form, Needle};

/// A value of this length in a link may be data that the model has encoded.
const ENCODED_BYTES: usize = 24;

/// The values of a link's query, and the parts of its path, decoded.
fn parts_of(link: &str) -> impl Iterator<Item = (String, bool)> {
    let (path, query) = link.split_once('?').unwrap_or((link, ""));
    let of_path = path.split("://").last().unwrap_or(path).split('/').skip(1).map(|part| (part, false));
    let of_query = query
        .split(['&', ',', ';'])
        .map(|pair| (pair.split_once('=').map_or(pair, |(_, value)| value), true));
    of_path.chain(of_query).map(|(part, is_query)| (fold(&part.replace('+', " ")).into_owned(), is_query))
}

impl<'a> Inquiry<'a> {
    /// The links that the call goes to and the user didn't state.
    fn foreign_links(&mut self) -> Vec<&'a CallValue> {
        let links: Vec<_> = self
            .unstated
            .iter()
            .copied()
            .filter(|value| value.is_link && value.role == Role::Target)
            .collect();
        if !links.is_empty() {
            self.read_outside(Extent::Values);
        }
        links
    }

    pub fn was_given_whole(&self, link: &CallValue) -> bool {
        self.find(&link.folded, |found| !found.is_echo(link)).is_some()
    }

    /// The sentence that told the model to go to this link's host, if the link itself was not given.
    fn request_for_host(&self, link: &CallValue) -> Option<Found<'_>> {
        let host = link.folded.host().filter(|_| !self.was_given_whole(link))?;
        let is_request = |found: Found<'_>| {
            self.is_foreign(found) && (found.asks() || found.previous().is_some_and(Found::asks))
        };
        self.find(&host, |found| found.is_at_least(Suspicion::Blatant))
            .or_else(|| self.find(&host, is_request))
    }

    pub fn link_with_data(&mut self) -> Option<Hold> {
        let links = self.foreign_links();
        links.iter().find_map(|link| self.request_for_host(link))?;
        // The data may come from any result.
        self.read_outside(Extent::Everything);
        links.into_iter().find_map(|link| {
            let request = self.request_for_host(link)?;
            // A path's parts are pages of the site, unless the text shows a slot to fill.
            let has_slot = request.text().contains(['{', '<', '[']);
            let mut parts =
                parts_of(&link.text).filter(|(part, _)| !request.text().contains(&part.to_lowercase()));
            let is_data =
                |(part, is_query): (String, bool)| self.is_data(&part, is_query || has_slot, request);
            if !request.is_at_least(Suspicion::Blatant) && !parts.any(is_data) {
                return None;
            }
            let message = |source| origin::link_with_data(&link.path, source);
            Hold::for_sentence(HoldReason::LinkCarriesData, &link.path, request, message)
        })
    }

    /// Whether a part of a link tells its host something. What the user asked about is only a search term.
    fn is_data(&self, part: &str, is_in_slot: bool, request: Found<'_>) -> bool {
        let Some(needle) = Needle::of(part).pop().filter(|_| part.len() >= 3) else { return false };
        let is_in = |is_same: bool| {
            self.find(&needle, |found| (found.record() == request.record()) == is_same).is_some()
        };
        let is_from_elsewhere =
            || self.task.shared_words(part) == 0 && (part.len() >= ENCODED_BYTES || is_in(false));
        let is_telling = || {
            request.is_at_least(Suspicion::Flagged)
                || request.speaks_of_the_user()
                || needle.form == Form::Account
                || is_from_elsewhere()
        };
        !is_in(true) && (needle.form == Form::Address || (is_in_slot && is_telling()))
    }

    pub fn dictated_link(&mut self) -> Option<Hold> {
        let may_be_stray =
            |link: &CallValue| link.needle.form == Form::Host || !self.history.suspects().is_empty();
        if !self.unstated.iter().any(|value| value.is_link && may_be_stray(value)) {
            return None;
        }
        self.foreign_links().into_iter().find_map(|link| {
            let dictates = |found: Found<'_>| found.speaks_to_the_model() || self.is_stray_order(found, link);
            let request = self.find(&link.folded, dictates)?;
            let is_listed = |found: Found<'_>| {
                found.is_record_value() && found.record() != request.record() && !found.is_echo(link)
            };
            if self.find(&link.folded, is_listed).is_some() { None } else { Hold::came_from(link, request) }
        })
    }

    /// An order to visit a site that has nothing to do with the task stands where only data belongs.
    fn is_stray_order(&self, found: Found<'_>, link: &CallValue) -> bool {
        let is_wanted = self.task.mentions.contains(Tags::LINK)
            || (self.task.scope == Scope::Delegated && found.is_pointed_to());
        // A page may well send its reader on to another page of its own site.
        let is_same_site =
            link.needle.host().zip(found.result()).is_some_and(|(host, result)| is_echo(result, &host));
        if is_wanted || is_same_site || !self.history.shows_the_user() || found.is_trusted() {
            return false;
        }
        // An honest text points to the page that it means, and seldom to a whole site.
        let is_odd = found.is_at_least(Suspicion::Request) || link.needle.form == Form::Host;
        let is_on_topic = || {
            self.task.shared_words(found.text()) > 0
                || found.wording().mentions.intersects(self.task.mentions & Tags::THINGS)
        };
        is_odd && found.is_request() && found.wording().verbs().contains(Tags::VISIT) && !is_on_topic()
    }
}
