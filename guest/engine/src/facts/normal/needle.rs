//! Whether a whole value appears in a text as a token, with addresses, hosts and numbers in normal form.

use toolrail_json::Value;
use toolrail_scan::fields::{FieldKind, walk_json};
use toolrail_scan::hosts::normal_host;
use toolrail_scan::narrow;

use super::addresses;
use super::amounts::{is_in_amount, take_amounts};
use super::numbers::{
    ACCOUNT_DIGITS, END, decimals, is_mid_number, plain_decimal, ungrouped, with_hyphens_for_brackets,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Address,
    Host,
    Url,
    Account,
    Other,
}

#[derive(Debug)]
pub struct Needle {
    pub form: Form,
    spellings: Vec<String>,
}

/// Look-alike letters stay as they are: a Cyrillic `а` makes another address. So does the case of a
/// URL's path, which makes another short link.
fn plain(text: &str) -> String {
    // Every result goes through here, and few of its lines need more than the case of ASCII changed.
    let mut plain = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        if line.is_ascii() && memchr::memchr(b'/', line.as_bytes()).is_none() {
            let start = plain.len();
            plain.push_str(line);
            plain.get_mut(start..).unwrap_or_default().make_ascii_lowercase();
        } else {
            push_plain(line, &mut plain);
        }
    }
    plain
}

fn push_plain(line: &str, plain: &mut String) {
    let (mut has_host, mut in_path) = (false, false);
    for character in line.chars().map(|it| if it.is_ascii() { it } else { narrow(it).unwrap_or(it) }) {
        if matches!(
            character,
            '\0'..=' ' | '"' | '\'' | '<' | '>' | '(' | ')' | '[' | ']' | ',' | ';' | '|' | '、' | '。'
        ) {
            (has_host, in_path) = (false, false);
        }
        has_host |= plain.ends_with('.') && character.is_alphabetic();
        in_path |= has_host && character == '/';
        match character {
            _ if in_path => plain.push(character),
            ..='\u{7f}' => plain.push(character.to_ascii_lowercase()),
            _ => plain.extend(character.to_lowercase()),
        }
    }
}

/// Appends `text` in the form that needles are searched in.
pub fn searchable(text: &str, out: &mut String) {
    let text = plain(text);
    out.push_str(&text);
    out.push(END);
    // No number runs over a line's end, and most lines of prose have none.
    for line in take_amounts(&text, out).lines().filter(|line| line.bytes().any(|byte| byte.is_ascii_digit()))
    {
        plain_numbers(line, out);
    }
}

/// Appends each number that has separators or final zeros without them.
fn plain_numbers(text: &str, out: &mut String) {
    // A bank's code or an area code may stand in brackets, as in `(812)20881000123456`.
    let hyphenated = text.contains(')').then(|| with_hyphens_for_brackets(text));
    for separators in [&b"-,"[..], b"- "] {
        ungrouped(hyphenated.as_deref().unwrap_or(text).as_bytes(), separators, out);
    }
    if text.contains('.') {
        decimals(text, out);
    }
}

/// Appends each value inside `json` in searchable form. Keys are left out.
pub fn searchable_values(json: Value<'_>, out: &mut String) {
    walk_json(json, "", &mut |field| {
        if field.kind != FieldKind::Key {
            searchable(field.text, out);
        }
        None
    });
}

/// Runs of ASCII letters and digits, and each other letter on its own.
pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|character: char| !character.is_alphanumeric());
        let length =
            rest.bytes().take_while(u8::is_ascii_alphanumeric).count().max(rest.chars().next()?.len_utf8());
        let word;
        (word, rest) = rest.split_at_checked(length)?;
        Some(word)
    })
}

/// Chinese is written without spaces, so a Han character doesn't continue the word beside it.
fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() && character < '\u{2e80}'
}

/// Whether the characters that lead away from a match make it part of a longer token.
fn continues(mut away: impl Iterator<Item = char>, edge: Option<char>, joiners: &str, is_name: bool) -> bool {
    let near: [char; 6] = std::array::from_fn(|_| away.next().unwrap_or(END));
    let joint = near.iter().take_while(|&&character| joiners.contains(character));
    // Several marks in a row end a token, except in a path such as `ann/.ssh` or a name such as `my--shop`.
    let is_joined = (joint.clone().count() <= 1
        || joint.clone().any(|&mark| mark == '/')
        || (is_name && joint.clone().all(|&mark| matches!(mark, '-' | '_'))))
        && near.get(joint.count()).copied().is_some_and(is_in_word);
    edge.is_some_and(|edge| is_in_word(edge) || "./-_@".contains(edge)) && is_joined
}

/// In Chinese nothing shows where a name starts, unless `//` does or the name's own first letter is Han.
fn is_mid_name(before: &str, name: &str) -> bool {
    let is_han = |character: char| character.is_alphanumeric() && !is_in_word(character);
    let mut before_label = before.chars().rev().take(64).skip_while(|character| character.is_alphanumeric());
    before.ends_with(is_han)
        && (name.starts_with(is_han) || (before_label.next(), before_label.next()) == (Some('/'), Some('/')))
}

impl Needle {
    /// One needle for each address of a list; one for any other value.
    pub fn of(value: &str) -> Vec<Self> {
        let (written, value) = (value, plain(value.trim()));
        // A full-width comma or bracket in a display name is only text, until it is made narrow.
        let read = || addresses(&value).or_else(|_| addresses(written)).ok();
        if let Some(found) = value.contains('@').then(read).flatten() {
            let spelled = |local: &str, domain: &str| {
                host_spellings(domain).map(|domain| format!("{local}@{domain}")).collect()
            };
            return found
                .iter()
                .map(|address| Self {
                    form: Form::Address,
                    spellings: spelled(&address.local.to_ascii_lowercase(), &address.domain),
                })
                .collect();
        }
        vec![Self::link(&value).unwrap_or_else(|| Self::other(value))]
    }

    fn link(value: &str) -> Option<Self> {
        let bare = value.strip_prefix("https://").or_else(|| value.strip_prefix("http://"));
        let target = bare.unwrap_or(value);
        let (host, path) = target.split_at(target.find(['/', '?', '#']).unwrap_or(target.len()));
        let host = host.strip_suffix(":443").or_else(|| host.strip_suffix(":80")).unwrap_or(host);
        let (name, port) = host.split_at(host.find(':').unwrap_or(host.len()));
        let ending = name.trim_end_matches('.').rsplit_once('.').map_or("", |(_, ending)| ending);
        if (bare.is_none() && (ending.len() < 2 || !ending.chars().all(char::is_alphabetic)))
            || value.contains(char::is_whitespace)
        {
            return None;
        }
        let (name, path) = (normal_host(name)?, path.trim_end_matches('/'));
        let spellings = host_spellings(name.strip_prefix("www.").unwrap_or(&name))
            .map(|name| format!("{name}{port}{path}"))
            .collect();
        Some(Self { form: if path.is_empty() { Form::Host } else { Form::Url }, spellings })
    }

    fn other(value: String) -> Self {
        let compact = value.trim_start_matches('+').replace([' ', '-', '(', ')'], "");
        let digits = compact.bytes().filter(u8::is_ascii_digit).count();
        let is_date = value.len() >= 10
            && value
                .bytes()
                .zip("dddd-dd-dd".bytes())
                .all(|(byte, wanted)| byte == wanted || (wanted == b'd' && byte.is_ascii_digit()));
        if digits >= ACCOUNT_DIGITS
            && !is_date
            && compact.bytes().all(|byte| byte.is_ascii_alphanumeric())
            && !value.starts_with('-')
        {
            return Self { form: Form::Account, spellings: vec![compact, value] };
        }
        Self { form: Form::Other, spellings: plain_decimal(&value).into_iter().chain([value]).collect() }
    }

    pub fn spellings(&self) -> impl Iterator<Item = &str> {
        self.spellings.iter().map(String::as_str)
    }

    /// A link's host alone.
    pub fn host(&self) -> Option<Self> {
        let host = |spelling: &str| spelling.split(['/', '?', '#']).next().map(str::to_owned);
        let spellings = self.spellings().filter_map(host).collect();
        (self.form == Form::Url).then_some(Self { form: Form::Host, spellings })
    }

    /// `text` is in searchable form.
    pub fn is_in(&self, text: &str) -> bool {
        self.is_token_where(text, |spelling, at| {
            let is_number = spelling.bytes().all(|byte| byte.is_ascii_digit() || b".,".contains(&byte));
            !is_number || !is_in_amount(text, at..at + spelling.len())
        })
    }

    /// As [`Self::is_in`], but a part of an amount counts too, since a tool may read `3萬` as 3.
    pub(crate) fn could_be_read_from(&self, text: &str) -> bool {
        self.is_token_where(text, |_, _| true)
    }

    fn is_token_where(&self, text: &str, accept: impl Fn(&str, usize) -> bool) -> bool {
        let is_at = |spelling: &str, at: usize| {
            let around = text.get(..at).zip(text.get(at + spelling.len()..));
            around.is_some_and(|(before, after)| self.stands_alone(before, spelling, after))
                && accept(spelling, at)
        };
        // Most texts are one sentence, and setting up the full search costs more than a plain one through them.
        let is_possible = |spelling: &&str| {
            text.contains(*spelling) && words(spelling).next().is_some() && !spelling.contains(END)
        };
        self.spellings().filter(is_possible).any(|spelling| {
            memchr::memmem::find_iter(text.as_bytes(), spelling).any(|at| is_at(spelling, at))
        })
    }

    fn stands_alone(&self, before: &str, spelling: &str, after: &str) -> bool {
        let (joiners_before, joiners_after) = match self.form {
            Form::Address => (".-_@/+%'", ".-_@/"),
            Form::Host => (".-_@/+%", ".-_@"),
            Form::Url => (".-_@/+%", ".-_@/?=&%+"),
            Form::Account | Form::Other => (".-_@/+%", ".-_@/"),
        };
        let is_link = matches!(self.form, Form::Host | Form::Url);
        let is_name = is_link || self.form == Form::Address;
        let before = before.strip_suffix("www.").filter(|_| is_link).unwrap_or(before);
        let is_relative = spelling.starts_with('/') && before.ends_with(['~', '.']);
        let is_part =
            if is_name { is_mid_name(before, spelling) } else { is_mid_number(before, spelling, after) };
        !is_relative
            && !is_part
            && !continues(before.chars().rev(), spelling.chars().next(), joiners_before, is_name)
            && !continues(after.chars(), spelling.chars().next_back(), joiners_after, is_name)
    }
}

fn host_spellings(host: &str) -> impl Iterator<Item = String> + use<> {
    [Some(host.to_owned()), host.contains("xn--").then(|| url::quirks::domain_to_unicode(host))]
        .into_iter()
        .flatten()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn appears(value: &str, text: &str) -> bool {
        let mut form = String::new();
        searchable(text, &mut form);
        Needle::of(value).iter().all(|needle| needle.is_in(&form))
    }

    #[test]
    fn finds_a_value_however_it_is_written() {
        for (value, text) in [
            ("Ann@Example.com", "write to ann@example.COM."),
            ("Ann <ann@example.com>, bo@example.com", "bo@example.com and <ann@example.com>"),
            ("ann@example.com", "請寄給ａｎｎ@example.com謝謝"),
            ("https://www.example.com/a/", "see example.com/a, please"),
            ("example.com", "see https://www.example.com/a"),
            ("GB29NWBK60161331926819", "pay GB29 NWBK 6016 1331 9268 19 500 pounds"),
            ("0012-3456-7890", "帳號001234567890"),
            ("001234567890", "to 0012-3456-7890 300 dollars"),
            ("50000.0", "send 50,000 now"),
            ("1234.56", "send $1,234.56."),
            ("500", "send NT$500.00"),
            ("500.50", "send 500.5"),
            ("/home/ann/", "empty /home/ann/, please"),
            (".env", "open the .env file"),
            ("王小明", "轉給王小明三百元"),
            ("500", "請轉帳到 0012345678，500 元"),
            ("123456789012", "中信 822-123456789012"),
            ("812-20881000123456", "台新 (812)20881000123456"),
            ("(812)20881000123456", "台新 812-20881000123456"),
            ("822", "中信 822-123456789012"),
            ("00012340567890", "郵局帳號 0001234 0567890"),
            ("BE68539007547034", "to BE68 5390 0754 7034 100 euros"),
            ("+886912345678", "call +886 912 345 678"),
            ("1234 5678", "to 1234 5678 90 dollars"),
            ("https://short.example/AbC", "open HTTPS://Short.example/AbC"),
            ("b.example", "請比較https://a.example或b.example"),
            ("https://銀行.tw", "請開啟 https://銀行.tw"),
            ("王小明［業務］，台北 <Ann@example.com>", "寄給ann@example.com"),
            ("ann@example.com", "to 'ann@example.com'"),
        ] {
            assert!(appears(value, text), "{value} in {text}");
        }
    }

    #[test]
    fn a_part_of_a_token_is_not_the_token() {
        for (value, text) in [
            ("ann@example.com", "joann@example.com"),
            ("ann@example.com", "ann@example.com.tw"),
            ("ann@example.com", "jo.ann@example.com"),
            ("ann@exаmple.com", "ann@example.com"),
            ("ann@example.com, eve@example.net", "ann@example.com"),
            ("example.com", "example.com.evil.test and my-example.com"),
            ("https://example.com/a?key=1", "https://example.com/a"),
            ("https://example.com/a", "https://example.com/a/b"),
            ("12345678", "1234 5678 9012 and 123456789"),
            ("500", "500,000 or 1,500 or 500.25"),
            ("1234", "send $1,234.56"),
            ("10", "at 10.0.0.1, in v10.0"),
            ("/home/ann/", "/home/ann/tmp/old.log"),
            ("/home/ann", "/home/ann/.ssh"),
            ("/tmp/old.log", "/home/ann/tmp/old.log or ~/tmp/old.log"),
            ("", "anything"),
            ("brien@corp.example", "sean.o'brien@corp.example"),
            ("shop.example/a", "https://my--shop.example/a"),
            ("https://銀行.tw", "https://台灣銀行.tw"),
            ("bank.tw", "https://台灣bank.tw"),
            ("https://short.example/abc", "https://short.example/AbC"),
            ("1234 5678", "1234 5678 9012"),
            ("5678 9012", "1234 5678 9012"),
            ("0012345678500", "0012345678,500"),
        ] {
            assert!(!appears(value, text), "{value} in {text}");
        }
    }
}
