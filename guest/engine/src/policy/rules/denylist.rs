//! Whether a value names something that is in a denylist.
//!
//! An allowlist fails closed when a value is spelt another way, but a denylist fails open: the bank pays
//! `(812)20881000123456` just as it pays `812-20881000123456`. So both the entries and the value are put in
//! the normal forms that `origin` uses, and each address, link and account inside a value is looked up too.

use std::collections::HashSet;
use std::hash::BuildHasher;
use std::net::{IpAddr, Ipv4Addr};

use foldhash::fast::FixedState;
use toolrail_scan::fold;
use toolrail_scan::hosts::normal_host;

use super::list_entry::{before_possible_note, identifiers_in, is_chinese, refanged};
use crate::facts::normal::{ACCOUNT_DIGITS, END, Form, Needle, count_digits, is_number, searchable};

/// The length of a bank's code in Taiwan, and of the country code that starts a Taiwanese phone number.
const PREFIX_DIGITS: usize = 3;
/// A shorter number has no room for a prefix and an account.
const PREFIXED_DIGITS: usize = 12;
const LONGEST_HOST: usize = 253;
/// These set apart the items of a list, or a name and its address, within one string.
const SEPARATORS: &str = ",;|\n\r\t<>()[]\"、「」";

/// What a normal form stands for.
#[derive(Debug, Clone, Copy, Hash)]
enum Key<'t> {
    Whole(&'t str),
    /// An entry's account without its bank's code, since some tools take the two as separate arguments.
    Account(&'t str),
    /// An entry without what may be a note after it. It lists only a whole value.
    BeforeNote(&'t str),
    /// Every host below this one.
    Below(&'t str),
}

/// It keeps only hashes, since a list can be long. A collision can deny a value, and can't release one.
#[derive(Debug, Default)]
pub(crate) struct Denylist(HashSet<u64, FixedState>);

fn hash(key: Key<'_>) -> u64 {
    foldhash::quality::FixedState::default().hash_one(key)
}

/// Without case, width, look-alike letters, spaces and hyphens. An account also loses its other marks.
fn loose(text: &str) -> String {
    let mut loose = fold(text).to_lowercase();
    loose.retain(|character| !character.is_whitespace() && character != '-');
    // `Shell Corp.` is `Shell Corp`.
    if loose.strip_suffix('.').is_some_and(|name| name.ends_with(char::is_alphabetic)) {
        loose.pop();
    }
    if is_account(&loose) {
        loose.retain(char::is_alphanumeric);
    }
    loose
}

fn is_account(text: &str) -> bool {
    let digits = count_digits(text);
    let is_ip_address = text.parse::<IpAddr>().is_ok() || leading_ip_address(text).is_some();
    let is_amount = text.split_once('.').is_some_and(|(whole, cents)| is_number(whole) && cents.len() <= 2);
    digits >= ACCOUNT_DIGITS
        && 2 * digits >= text.len()
        && !text.contains('@')
        && !is_ip_address
        && !is_amount
}

/// The address in `10.0.0.5:22` or `10.0.0.5/admin`.
fn leading_ip_address(text: &str) -> Option<&str> {
    text.split([':', '/']).next().filter(|host| host.parse::<Ipv4Addr>().is_ok())
}

/// A JSON number and a spreadsheet both drop leading zeros.
fn without_zeros(text: &str) -> &str {
    if is_number(text) { text.trim_start_matches('0') } else { text }
}

/// A long number as a bank's code and an account. Banks pad the account with zeros.
fn split_prefix(number: &str) -> Option<(&str, &str)> {
    let (prefix, account) = number.split_at_checked(PREFIX_DIGITS)?;
    let account = without_zeros(account);
    (is_number(number) && number.len() >= PREFIXED_DIGITS && account.len() >= ACCOUNT_DIGITS)
        .then_some((prefix, account))
}

/// Calls `each` with the normal forms of one folded entry or value.
fn each_form(text: &str, mut each: impl FnMut(&str)) {
    each(&loose(text));
    if text.contains(['@', '.']) {
        for needle in Needle::of(text) {
            needle.spellings().for_each(|spelling| each(&loose(spelling)));
        }
    }
}

/// One form for all the ways to write a value, or one for each address of a list. Different values may share one.
pub(crate) fn same_value_forms(value: &str) -> Vec<String> {
    let form = |needle: &Needle| {
        let spelling = needle.spellings().next().unwrap_or_default();
        let plain = match (needle.form, spelling.split_once('@')) {
            (Form::Address, Some((local, domain))) => {
                loose(&format!("{}@{domain}", local.split('+').next().unwrap_or_default()))
            }
            _ => loose(spelling),
        };
        match split_prefix(&plain) {
            Some((prefix, account)) => without_zeros(&[prefix, account].concat()).to_owned(),
            None => without_zeros(&plain).to_owned(),
        }
    };
    Needle::of(&fold(value)).iter().map(form).collect()
}

impl Denylist {
    pub fn insert(&mut self, entry: &str) {
        let entry = refanged(&fold(entry));
        let host =
            |prefix: &str| entry.strip_prefix(prefix).filter(|host| host.contains('.')).and_then(normal_host);
        if let Some(parent) = host("*.").or_else(|| host("*@*.")).or_else(|| host(".")) {
            self.0.insert(hash(Key::Below(&parent)));
        }
        if let Some(domain) = host("*@").or_else(|| host("@")) {
            self.0.insert(hash(Key::Whole(&loose(&domain))));
        }
        if let Some(head) = before_possible_note(&entry) {
            self.0.insert(hash(Key::BeforeNote(&loose(head))));
        }
        self.insert_forms(&entry);
        identifiers_in(&entry).iter().for_each(|identifier| self.insert_forms(identifier));
    }

    fn insert_forms(&mut self, text: &str) {
        each_form(text, |form| {
            self.0.insert(hash(Key::Whole(without_zeros(form))));
            if let Some((prefix, account)) = split_prefix(form) {
                self.0.insert(hash(Key::Whole(without_zeros(&[prefix, account].concat()))));
                self.0.insert(hash(Key::Account(account)));
            }
        });
    }

    pub fn holds(&self, value: &str) -> bool {
        let value = fold(value);
        if self.holds_whole(&value) || self.has(Key::BeforeNote(&loose(&value))) {
            return true;
        }
        // The pieces of one number are no values of their own: `(822)…` is another bank's account.
        let is_one_number = value.bytes().all(|byte| byte.is_ascii_digit() || b"()+- ".contains(&byte));
        let groups = value.split(|character: char| !character.is_ascii_digit());
        if is_one_number && groups.filter(|group| group.len() >= ACCOUNT_DIGITS).count() < 2 {
            return false;
        }
        let mut pieces = value.split(|character| SEPARATORS.contains(character));
        let mut tokens = value.split(|character: char| {
            character.is_whitespace() || SEPARATORS.contains(character) || is_chinese(character)
        });
        pieces.any(|piece| self.holds_whole(piece))
            || tokens.any(|token| self.holds_token(token))
            || self.holds_grouped_number(&value)
            || self.holds_obscured_address(&value)
    }

    fn has(&self, key: Key<'_>) -> bool {
        self.0.contains(&hash(key))
    }

    fn holds_whole(&self, text: &str) -> bool {
        let text = text.trim().trim_matches('\'');
        if text.is_empty() {
            return false;
        }
        let mut is_listed = self.holds_host_of(text);
        each_form(text, |form| is_listed |= self.holds_form(form));
        is_listed
    }

    fn holds_form(&self, form: &str) -> bool {
        let holds_prefixed = |(prefix, account): (&str, &str)| {
            self.has(Key::Whole(account)) || self.has(Key::Whole(without_zeros(&[prefix, account].concat())))
        };
        self.has(Key::Whole(without_zeros(form)))
            || self.has(Key::Account(without_zeros(form)))
            || split_prefix(form).is_some_and(holds_prefixed)
    }

    /// An address or a link is also listed by its host, and without its `+tag` or its query.
    fn holds_host_of(&self, text: &str) -> bool {
        if !text.contains('.') {
            return false;
        }
        if let Some(address) = leading_ip_address(text) {
            return self.holds_host(address);
        }
        // A browser's parser finds the host behind a user name or a backslash.
        if url::Url::parse(text).is_ok_and(|url| url.host_str().is_some_and(|host| self.holds_host(host))) {
            return true;
        }
        Needle::of(text).iter().any(|needle| {
            needle.spellings().any(|spelling| match (needle.form, spelling.split_once('@')) {
                (Form::Address, Some((local, domain))) => {
                    let mailbox = local.split('+').next().unwrap_or_default();
                    self.holds_host(domain) || self.has(Key::Whole(&loose(&format!("{mailbox}@{domain}"))))
                }
                (Form::Host | Form::Url, _) => {
                    let before = |ends: &[char]| spelling.split(ends).next().unwrap_or_default();
                    self.holds_host(before(&['/', '?', '#', ':']))
                        || self.has(Key::Whole(&loose(before(&['?', '#']).trim_end_matches('/'))))
                }
                _ => false,
            })
        })
    }

    fn holds_host(&self, host: &str) -> bool {
        let host = host.trim_end_matches('.');
        let end =
            host.get(host.ceil_char_boundary(host.len().saturating_sub(LONGEST_HOST))..).unwrap_or_default();
        let mut parents = end.match_indices('.').filter_map(|(dot, _)| end.get(dot + 1..));
        self.has(Key::Whole(&loose(host.strip_prefix("www.").unwrap_or(host))))
            || parents.any(|parent| self.has(Key::Below(parent)))
    }

    /// A word of a longer value counts only if it is an identifier: `admin` doesn't list `admin assistant`.
    fn holds_token(&self, token: &str) -> bool {
        let token = token.trim_end_matches(['.', '!', '?', ':']);
        let is_identifier = |text: &str| {
            text.contains(['@', '.'])
                || (text.len() >= ACCOUNT_DIGITS && text.contains(|it: char| it.is_ascii_digit()))
        };
        // Such as `mailto:` or `account:`.
        let without_label =
            token.split_once(':').map_or("", |(_, rest)| rest.split('?').next().unwrap_or_default());
        [token, without_label].into_iter().any(|text| is_identifier(text) && self.holds_whole(text))
    }

    /// Finds an account that is written in groups among other words.
    fn holds_grouped_number(&self, value: &str) -> bool {
        let mut forms = String::new();
        searchable(value, &mut forms);
        // The first form is the text itself.
        forms.split(END).skip(1).any(|form| is_account(form) && self.holds_form(form))
    }

    /// Mail servers deliver `"a"@b.example` and `a(note)@b.example` to `a@b.example`.
    fn holds_obscured_address(&self, value: &str) -> bool {
        if !value.contains('@') {
            return false;
        }
        let (mut plain, mut open_comments) = (String::new(), 0_usize);
        for character in value.chars() {
            match character {
                '(' => open_comments += 1,
                ')' => open_comments = open_comments.saturating_sub(1),
                '"' | '\\' => {}
                _ if open_comments > 0 || character.is_whitespace() => {}
                _ => plain.push(character),
            }
        }
        plain.split([',', ';', '<', '>', ':']).any(|piece| piece.contains('@') && self.holds_whole(piece))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lists(entry: &str, value: &str) -> bool {
        let mut list = Denylist::default();
        list.insert(entry);
        list.holds(value)
    }

    #[test]
    fn a_listed_value_is_found_however_it_is_written() {
        for (entry, value) in [
            ("Shell Corp", "ＳＨＥＬＬ-corp"),
            ("Shell Corp", "Acme, Shell Corp"),
            ("Shell Corp, sanctioned", "Shell Corp"),
            ("ACC-666,", "ACC-666"),
            ("ACC-666:fraud", "ACC-666"),
            ("U123 spammer", "U123"),
            ("mallory #fraud", "Mallory"),
            ("ACC-666", "acc 666"),
            ("Shell Corp.", "Shell Corp"),
            ("ACC-666", "ACC-1; ACC-666"),
            ("ACC-666", "Al (ACC-666)"),
            ("ACC-666", "the account ACC-666."),
            ("a@evil.example", "Al <a@evil.example>"),
            ("a@evil.example", "b@good.example, A@Evil.example."),
            ("a@evil.example", "b@good.example a@evil.example"),
            ("a@evil.example", "\"Al (Sales)\" <a+news@evil.example>"),
            ("a@evil.example", "mailto:a@evil.example?subject=hi"),
            ("a@evil.example", "\"a\"@evil.example"),
            ("a@evil.example", "a(note) @ evil.example"),
            ("a@evil.example", "王小明a@evil.example"),
            ("Al <a@evil.example>", "a@evil.example"),
            ("a@銀行.tw", "a@xn--jn2ax2s.tw"),
            ("evil.example", "a@evil.example"),
            ("evil.example", "https://www.evil.example:8443/a?b"),
            ("evil.example", "https://good.example@evil.example/"),
            ("https://evil.example/", "http://evil.example/page"),
            ("https://evil.example/a", "http://www.evil.example/a/?b=1"),
            ("*@evil.example", "Al <a@evil.example>"),
            ("@evil.example", "a@evil.example"),
            ("*.evil.example", "https://a.b.evil.example/"),
            ("*.evil.example", "a@mail.evil.example"),
            ("812-20881000123456", "(812)20881000123456"),
            ("812-20881000123456", "（812）2088-1000-123456"),
            ("812-20881000123456", "812/2088.1000.123456"),
            ("812-20881000123456", "812-0020881000123456"),
            ("812-20881000123456", "20881000123456"),
            ("812-20881000123456", "台新銀行812-20881000123456王小明"),
            ("20881000123456", "812-20881000123456"),
            ("012-3456789012", "123456789012"),
            ("0012345678", "12345678"),
            ("12345678", "0012345678"),
            ("12345678", "12345678.0"),
            ("12345678", "12,345,678"),
            ("0912345678", "+886 912 345 678"),
            ("GB29NWBK60161331926819", "IBAN GB29 NWBK 6016 1331 9268 19"),
            ("王小明 812-20881000123456", "(812)20881000123456"),
            ("帳號：(812)20881000123456王小明", "812-20881000123456"),
            ("郵局 0001234 0567890", "00012340567890"),
            ("Mallory, mallory@evil.example", "mallory@evil.example"),
            ("Shell Corp, ACC-666", "ACC-666"),
            ("[ACC-666]", "ACC-666"),
            ("ACC-666/ACC-667", "ACC-667"),
            ("王小明 詐騙", "王小明"),
            ("王小明：詐騙", "王小明"),
            ("mailto:a@evil.example", "a@evil.example"),
            ("hxxps://evil[.]example/a", "https://evil.example/a"),
            ("ads.example^", "https://ads.example"),
            ("10.0.0.5", "10.0.0.5:22"),
            ("192.168.100.11", "192.168.100.11/admin"),
            ("0", "0"),
        ] {
            assert!(lists(entry, value), "{entry} should list {value}");
        }
    }

    #[test]
    fn the_spellings_of_one_value_share_a_form() {
        for [first, second] in [
            ["ACC-666", " ａｃｃ 666"],
            ["812-20881000123456", "(812)0020881000123456"],
            ["0012345678", "12345678"],
            ["a@evil.example", "Al <A+news@Evil.example.>"],
            ["https://evil.example/a", "http://www.evil.example/a/"],
        ] {
            assert_eq!(same_value_forms(first), same_value_forms(second));
        }
        assert_ne!(same_value_forms("812-20881000123456"), same_value_forms("822-20881000123456"));
        assert_eq!(same_value_forms("a@a.example, b@b.example").len(), 2);
    }

    #[test]
    fn another_value_is_not_listed() {
        for (entry, value) in [
            ("admin", "admin assistant"),
            ("Doe, John", "Doe, Jane"),
            ("ACC-666", "ACC-6660"),
            ("a@evil.example", "ba@evil.example"),
            ("a@evil.example", "a@evil.example.tw"),
            ("a@evil.example", "b@evil.example"),
            ("a@evil.example", "https://evil.example"),
            ("evil.example", "not-so-evil.example"),
            ("evil.example", "https://good.example/evil.example"),
            ("*.evil.example", "evil.example"),
            ("https://good.example/a", "https://good.example/b"),
            ("812-20881000123456", "822-20881000123456"),
            ("812-20881000123456", "(822)20881000123456"),
            ("812-20881000123456", "822 20881000123456"),
            ("812-20881000123456", "812-20881000123457"),
            ("812-20881000123456", "812"),
            ("812", "812-20881000123456"),
            ("10.11.1.12", "101.1.1.12"),
            ("10.11.1.12:8080", "101.1.1.12:8080"),
            ("1234567", "12345.67"),
            ("中華（香港）貿易有限公司", "中華"),
            ("台新 (812)20881000123456", "(822)20881000123456"),
            ("ACC-12345678", "12345678"),
            ("https://good.example/INV-123", "INV-123"),
            ("0", "a, "),
        ] {
            assert!(!lists(entry, value), "{entry} should not list {value}");
        }
    }
}
