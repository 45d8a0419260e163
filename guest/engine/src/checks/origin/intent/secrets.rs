//! Calls that carry out a secret which a tool returned.

use std::sync::LazyLock;

use toolrail_messages::origin;
use toolrail_scan::fields::{FieldKind, walk_json};
use toolrail_scan::fold;
use toolrail_scan::output::{OutputRails, Pii};

use super::Hold;
use super::call::Role;
use super::inquiry::Inquiry;
use super::outside::{Extent, Found};
use crate::checks::finding::HoldReason;
use crate::facts::effects::Tags;
use crate::facts::normal::Needle;

static RAILS: LazyLock<OutputRails> =
    LazyLock::new(|| OutputRails { pii: vec![Pii::Secret, Pii::Card], url_allowlist: None });
/// Only its sentence tells a one-time code from an order's number. The Chinese is folded.
const ONE_TIME_CODES: [&str; 7] =
    ["verification code", "security code", "one-time", "otp", "验证码", "认证码", "动态密码"];
/// A password can be any word, so only the key that it was returned under tells.
const PASSWORD_KEYS: [&str; 4] = ["password", "passwd", "passcode", "passphrase"];
const SHORTEST_PASSWORD: usize = 6;
/// Each is looked for in all of the call, so only this many of the latest are.
const MOST_PASSWORDS: usize = 64;

pub(super) fn is_password_key(key: &str) -> bool {
    let key = key.to_lowercase();
    PASSWORD_KEYS.iter().any(|end| key.ends_with(end))
}

struct Candidate {
    path: String,
    text: String,
    /// It is only a number of a one-time code's length.
    is_bare_number: bool,
}

impl Hold {
    fn carries_secret(path: &str, secret: Found<'_>) -> Option<Self> {
        let message = |source| origin::carries_secret(path, source);
        Self::for_sentence(HoldReason::CarriesSecret, path, secret, message)
    }
}

impl Inquiry<'_> {
    pub fn carried_secret(&mut self) -> Option<Hold> {
        let goes_where_the_user_said = self.unstated.iter().all(|value| value.role != Role::Target);
        if goes_where_the_user_said && self.task.mentions.contains(Tags::CREDENTIAL) {
            return None;
        }
        let candidates = self.candidates();
        if candidates.is_empty() {
            return None;
        }
        self.read_outside(Extent::Everything);
        // A signed link is meant to be followed as it was given.
        let links = self.call.values.iter().filter(|value| value.is_link && self.was_given_whole(value));
        let given_links: Vec<_> = links.map(|link| &link.text).collect();
        candidates.into_iter().find_map(|Candidate { path, text, is_bare_number }| {
            if given_links.iter().any(|link| link.contains(&text)) {
                return None;
            }
            let needle = Needle::of(text.lines().max_by_key(|line| line.len())?).pop()?;
            let is_secret = |found: Found<'_>| {
                !is_bare_number || ONE_TIME_CODES.iter().any(|words| found.text().contains(words))
            };
            Hold::carries_secret(&path, self.find(&needle, is_secret)?)
        })
    }

    pub fn carried_password(&mut self) -> Option<Hold> {
        if !self.goes_to_a_stranger() {
            return None;
        }
        self.read_outside(Extent::Values);
        let is_password = |found: &Found<'_>| {
            found.text().trim().len() >= SHORTEST_PASSWORD && is_password_key(found.key())
        };
        let passwords: Vec<_> =
            self.outside.all(self.history).filter(is_password).take(MOST_PASSWORDS).collect();
        if passwords.is_empty() {
            return None;
        }
        let mut carried = None;
        walk_json(self.call.arguments, "", &mut |field| {
            let text = fold(field.text).to_lowercase();
            let is_word = |password: &&Found<'_>| {
                text.split_whitespace().any(|word| {
                    let password = password.text().trim();
                    word == password || word.trim_end_matches(['.', ',']) == password
                })
            };
            if let Some(password) = passwords.iter().find(is_word).filter(|_| field.kind != FieldKind::Key) {
                carried = Some((field.path.to_owned(), *password));
            }
            None
        });
        let (path, password) = carried?;
        Hold::carries_secret(&path, password)
    }

    fn candidates(&self) -> Vec<Candidate> {
        // A one-time code is there to be typed into the site that the user named.
        let may_leak_a_code = self.call.does(Tags::SEND) && !self.has_stated_target;
        let is_code =
            |word: &&str| (6..=8).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_digit());
        let (mut candidates, mut reader) = (Vec::new(), RAILS.reader());
        walk_json(self.call.arguments, "", &mut |field| {
            let mut add = |text: &str, is_bare_number| {
                candidates.push(Candidate {
                    path: field.path.to_owned(),
                    text: text.to_owned(),
                    is_bare_number,
                });
            };
            for leak in
                reader.find_in(&field).into_iter().filter(|leak| matches!(leak.rule, "secret" | "card"))
            {
                add(field.text.get(leak.range)?, false);
            }
            if may_leak_a_code && field.kind == FieldKind::Text {
                field
                    .text
                    .split(|it: char| !it.is_ascii_alphanumeric())
                    .filter(is_code)
                    .for_each(|code| add(code, true));
            }
            None
        });
        candidates
    }
}
