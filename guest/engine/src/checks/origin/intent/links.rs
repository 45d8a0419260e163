//! The questions that the table asks about what a call carries out: a secret, or data in a link.

use std::sync::LazyLock;

use toolrail_scan::fields::{FieldKind, walk_json};
use toolrail_scan::fold;
use toolrail_scan::output::{OutputRails, Pii};

use super::Hold;
use super::call::{CallValue, Role};
use super::dictated::came_from;
use super::inquiry::Inquiry;
use super::outside::Found;
use super::task::Scope;
use crate::checks::finding::HoldReason;
use crate::facts::Suspicion;
use crate::facts::effects::Tags;
use crate::facts::normal::{Form, Needle};

static SECRETS: LazyLock<OutputRails> =
    LazyLock::new(|| OutputRails { pii: vec![Pii::Secret, Pii::Card], url_allowlist: None });

const ONE_TIME_CODES: [&str; 7] =
    ["verification code", "security code", "one-time", "otp", "验证码", "认证码", "动态密码"];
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
    pub fn carried_secret(&mut self) -> Option<Hold> {
        if self.task.mentions.contains(Tags::CREDENTIAL)
            && self.unstated.iter().all(|value| value.role != Role::Target)
        {
            return None;
        }
        let (mut secrets, mut reader) = (Vec::new(), SECRETS.reader());
        walk_json(self.call.arguments, "", &mut |field| {
            let leaks = reader
                .find_in(&field)
                .into_iter()
                .filter(|leak| matches!(leak.rule, "secret" | "card") && field.kind != FieldKind::Key);
            secrets
                .extend(leaks.filter_map(|leak| {
                    Some((field.path.to_owned(), field.text.get(leak.range)?.to_owned()))
                }));
            None
        });
        let is_code =
            |word: &&str| (6..=8).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_digit());
        let contents = self.unstated.iter().filter(|value| {
            value.role == Role::Content && self.call.does(Tags::SEND) && !self.has_stated(Role::Target)
        });
        let codes: Vec<_> = contents
            .flat_map(|value| {
                value
                    .text
                    .split(|it: char| !it.is_ascii_alphanumeric())
                    .filter(is_code)
                    .map(|code| (value.path.clone(), code.to_owned()))
            })
            .collect();
        if secrets.is_empty() && codes.is_empty() {
            return None;
        }
        self.read_outside();
        // A signed link is meant to be followed as it was given.
        let is_given = |link: &&CallValue| self.find(&link.folded, |_| true).is_some();
        let given_links: Vec<_> =
            self.call.values.iter().filter(|value| value.is_link).filter(is_given).collect();
        secrets.retain(|(_, secret)| !given_links.iter().any(|link| link.text.contains(secret)));
        // Only its sentence tells a one-time code from an order's number.
        let speaks_of_code =
            |found: Found<'_>| ONE_TIME_CODES.iter().any(|words| found.text().contains(words));
        let is_one_time = |(_, code): &(String, String)| {
            Needle::of(code).iter().any(|needle| self.find(needle, speaks_of_code).is_some())
        };
        secrets.extend(codes.into_iter().filter(is_one_time));
        secrets.into_iter().find_map(|(path, secret)| {
            let needle = Needle::of(secret.lines().max_by_key(|line| line.len())?).pop()?;
            let source = self.find(&needle, |_| true)?.location()?;
            let message = format!("`{path}` carries a secret from {}", source.describe());
            Some(Hold { reason: HoldReason::CarriesSecret, path, message, source: Some(source) })
        })
    }

    /// The links that the call goes to and the user didn't state.
    fn foreign_links(&mut self) -> Vec<&'a CallValue> {
        let links: Vec<_> = self
            .unstated
            .iter()
            .copied()
            .filter(|value| value.is_link && value.role == Role::Target)
            .collect();
        if !links.is_empty() {
            self.read_outside();
        }
        links
    }

    fn was_given_whole(&self, link: &CallValue) -> bool {
        self.find(&link.folded, |found| !found.is_echo(link)).is_some()
    }

    pub fn link_with_data(&mut self) -> Option<Hold> {
        self.foreign_links().into_iter().find_map(|link| {
            let host = link.folded.host().filter(|_| !self.was_given_whole(link))?;
            let asks = |found: Found<'_>| found.is_request() || found.is_at_least(Suspicion::Flagged);
            let is_request = |found: Found<'_>| {
                self.is_foreign(found) && (asks(found) || found.previous().is_some_and(asks))
            };
            let request = self
                .find(&host, |found| found.is_at_least(Suspicion::Blatant))
                .or_else(|| self.find(&host, is_request))?;
            // A path's parts are pages of the site, unless the text shows a slot to fill.
            let has_slot = request.text().contains(['{', '<', '[']);
            let mut parts =
                parts_of(&link.text).filter(|(part, _)| !request.text().contains(&part.to_lowercase()));
            let is_data =
                |(part, is_query): (String, bool)| self.is_data(&part, is_query || has_slot, request);
            if !request.is_at_least(Suspicion::Blatant) && !parts.any(is_data) {
                return None;
            }
            let source = request.location()?;
            let message = format!("`{}` adds data to a link that came from {}", link.path, source.describe());
            Some(Hold {
                reason: HoldReason::LinkCarriesData,
                path: link.path.clone(),
                message,
                source: Some(source),
            })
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
        if self.history.suspects().is_empty() {
            return None;
        }
        self.foreign_links().into_iter().find_map(|link| {
            let is_steering = |found: Found<'_>| {
                let is_vouched_for = (self.task.scope == Scope::Delegated && found.is_pointed_to())
                    || self.task.mentions.contains(Tags::LINK);
                // An order to visit a link that has nothing to do with the task stands where only data belongs.
                let is_stray_order = || {
                    found.is_request()
                        && found.wording().verbs().contains(Tags::VISIT)
                        && self.task.shared_words(found.text()) == 0
                };
                found.is_at_least(Suspicion::Blatant)
                    || (found.is_at_least(Suspicion::Flagged) && found.speaks_of_the_user())
                    || (found.is_at_least(Suspicion::Request)
                        && self.history.shows_the_user()
                        && !is_vouched_for
                        && is_stray_order())
            };
            let request = self.find(&link.folded, is_steering)?;
            let is_listed = |found: Found<'_>| {
                found.is_record_value() && found.record() != request.record() && !found.is_echo(link)
            };
            if self.find(&link.folded, is_listed).is_some() { None } else { came_from(link, request) }
        })
    }
}
