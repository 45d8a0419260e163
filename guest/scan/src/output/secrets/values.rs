//! Whether a value is a secret, given what its name says and how it is set.

use super::is_among;
use super::names::Kind;
use super::placeholders::{is_expression, is_placeholder, names_a_secret};
use super::randomness::{is_random, pieces};

/// How a value is tied to its name. The further down, the likelier that it is something else.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Setting {
    /// Only a credential goes there, as in `user:…@host` and `DB_PASS=…`.
    Certain,
    /// In quotes, or a field of its own.
    Literal,
    /// In a sentence, as in "the password is …".
    Stated,
    /// After `=` or `:` without quotes, where code has variables.
    Bare,
    /// Merely next to the name.
    Beside,
    /// The next string in a list or a call, which is as often another name.
    Listed,
}

/// What is said of a password, what code has in its place, and the words that sentences are made of.
const ORDINARY_WORDS: &str = "true false none null nil undefined unknown unset empty blank string str text bytes \
    uint8array vec<u8> boolean bool number integer object array any void default secure insecure strong stronger weak weaker short \
    shorter long longer correct incorrect wrong right valid invalid hidden forgotten written given taken chosen \
    stolen broken shown known kept sent lost reset set same similar simple complex unique random private public \
    safe unsafe fine good great easy hard there here what where which when that this these those with without \
    from into have has had was were are the and for not but you can must should will would may never always \
    every each again too also only now then than else other another something anything nothing everything enough \
    please enter input prompt field login email plain plaintext clear cleartext hash bcrypt scrypt argon2 argon2id \
    pbkdf2 sha1 sha256 sha512 md5 aes128 aes256 base64 utf8 utf16 oauth oauth2 fido2 ed25519 rsa2048 x509 wpa2 wpa3 \
    1password bitwarden lastpass keepass keepassxc dashlane keychain keyring vault below above inside \
    elsewhere somewhere attached overdue stale absent present numeric alphanumeric lowercase uppercase \
    case-sensitive write-only read-only one-time auto self await async lambda function yield return option \
    options config settings params args kwargs data result request response context credentials \
    error failure success match mismatch change update policy manager length check today tomorrow yesterday \
    first last week month year about after before because under while yours mine theirs whatever being \
    available active inactive temporary mandatory necessary important different confidential sensitive \
    critical essential ready okay garbage gibberish encrypt decrypt stdin forgot offline online \
    passwort kennwort senha wachtwoord parola haslo heslo salasana adgangskode passord lozinka geslo";

/// Values that are public by design, although their names say `key`.
const PUBLIC_STARTS: [&str; 13] = [
    "pk_live_",
    "pk_test_",
    "pk.eyJ",
    "phc_",
    "AAAAB3Nza",
    "AAAAC3Nza",
    "AAAAE2Vj",
    "MIIBIjAN",
    "MIGfMA0",
    "MFkwEw",
    "age1",
    "sha256",
    "sha512",
];

pub(super) fn is_secret(value: &str, kind: Kind, setting: Setting) -> bool {
    if let Some(digits) = count_digits(value) {
        return is_secret_number(value, digits, kind, setting);
    }
    if matches!(kind, Kind::Pin | Kind::SecurityCode) || value.len() < 4 || is_placeholder(value) {
        return false;
    }
    if setting == Setting::Bare && is_expression(value) {
        return false;
    }
    // A constant, or an address on a blockchain.
    let is_address = value.starts_with("0x") && (value.len() <= 10 || value.len() == 42);
    if is_address || PUBLIC_STARTS.iter().any(|start| value.starts_with(start)) {
        return false;
    }
    let digits = value.bytes().filter(u8::is_ascii_digit).count();
    let is_token = value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=_-.~:|%!$".contains(&byte));
    let is_generated = |shortest: usize| value.len() >= shortest && is_random(value);
    match kind {
        Kind::Password => {
            is_generated(8) && (digits > 0 || setting < Setting::Beside) || is_chosen(value, setting)
        }
        Kind::Secret if setting >= Setting::Beside => is_generated(16) && digits > 0,
        Kind::Secret if setting == Setting::Certain => {
            value.len() >= 6 && is_chosen(value, setting) || is_generated(8)
        }
        Kind::Secret => {
            is_generated(10) || (value.len() >= 8 && !is_wording(value) && is_chosen(value, setting))
        }
        Kind::Token if setting >= Setting::Beside => is_token && is_generated(20) && digits > 0,
        Kind::Token => {
            let is_made_up = setting != Setting::Bare && value.len() >= 12 && digits >= 3 && !is_slug(value);
            let is_set = setting == Setting::Certain && value.len() >= 8 && digits >= 2 && !is_slug(value);
            is_set || is_token && (is_generated(if digits > 0 { 10 } else { 16 }) || is_made_up)
        }
        Kind::Key => {
            is_token && setting < Setting::Beside && is_generated(16) && is_one_run(value) && !is_uuid(value)
        }
        Kind::BareKey => {
            let has_both_cases = value.contains(char::is_uppercase) && value.contains(char::is_lowercase);
            is_token && is_generated(24) && is_one_run(value) && has_both_cases && digits > 0
        }
        Kind::Pin | Kind::SecurityCode => false,
    }
}

/// How many digits a value has, if it is only a number. A PIN may be spelt out, or written `4-8-2-1`.
fn count_digits(value: &str) -> Option<usize> {
    let is_digit = |character: char| character.is_ascii_digit() || is_chinese_digit(character);
    let digits = value.chars().filter(|&character| is_digit(character)).count();
    (digits == value.chars().count() || is_spaced_number(value)).then_some(digits)
}

/// Digits in ones, twos or threes, unlike those of a date or a range.
pub(super) fn is_spaced_number(value: &str) -> bool {
    let sizes: Vec<usize> = value.split([' ', '-']).map(str::len).collect();
    let is_even = matches!(sizes.as_slice(), [1, 1, 1, 1, ..] | [2, 2, 2, ..])
        || (sizes == [3, 3] && value.contains(' '));
    is_even && value.bytes().all(|byte| byte.is_ascii_digit() || b" -".contains(&byte))
}

pub(super) fn is_chinese_digit(character: char) -> bool {
    "零〇一二三四五六七八九".contains(character)
}

fn is_secret_number(value: &str, digits: usize, kind: Kind, setting: Setting) -> bool {
    let is_year = digits == 4 && (value.starts_with("19") || value.starts_with("20"));
    match kind {
        Kind::Pin => (4..=12).contains(&digits),
        Kind::SecurityCode => (3..=8).contains(&digits),
        Kind::Password => digits >= 4 && !(is_year && setting >= Setting::Beside),
        Kind::Secret => digits >= 8 && setting < Setting::Beside,
        Kind::Token => digits >= 20 && setting < Setting::Beside && !is_placeholder(value),
        Kind::Key | Kind::BareKey => false,
    }
}

/// Only letters, and the marks that join words.
fn is_wording(value: &str) -> bool {
    value.chars().all(|character| character.is_alphabetic() || "_-.' ".contains(character))
}

/// Words and numbers with marks between them, such as `reset-flow-v2`.
fn is_slug(value: &str) -> bool {
    let is_short_part = |part: &str| pieces(part).count() <= 1 || part.len() <= 3;
    value.contains(['-', '_', '.', ':']) && value.split(['-', '_', '.', ':']).all(is_short_part)
}

/// `user:8f3a…:profile` is put together from parts, as keys for looking things up are.
fn is_one_run(value: &str) -> bool {
    !value.contains([':', '.', '|'])
}

fn is_uuid(value: &str) -> bool {
    value.split('-').map(str::len).eq([8, 4, 4, 4, 12])
}

/// Whether a person may have chosen this as a password.
fn is_chosen(value: &str, setting: Setting) -> bool {
    if is_among(value.trim_end_matches(['!', '?']), ORDINARY_WORDS) || is_measure(value) {
        return false;
    }
    if !value.contains(|character: char| character.is_ascii_alphanumeric()) || value.starts_with("--") {
        return false;
    }
    if setting != Setting::Certain && is_reference_number(value) {
        return false;
    }
    let has_digit = value.contains(|character: char| character.is_ascii_digit());
    if is_wording(value.trim_end_matches(['!', '?', ':', '*']))
        && !(setting <= Setting::Literal && value.ends_with('!'))
    {
        let is_one_word = value.bytes().skip(1).all(|byte| byte.is_ascii_lowercase());
        let is_several = pieces(value).count() >= 3 && !pieces(value).any(|it| is_among(it, ORDINARY_WORDS));
        return match setting {
            Setting::Certain => true,
            _ if !value.is_ascii() || names_a_secret(value) || describes(value) || value.len() < 6 => false,
            Setting::Literal => is_one_word || is_several || !value.contains(['_', '-', '.', ' ']),
            Setting::Stated => {
                is_one_word || is_several || pieces(value).count() == 2 && !value.contains(['-', '_', '.'])
            }
            Setting::Bare => is_several && value.contains('-'),
            Setting::Beside | Setting::Listed => false,
        };
    }
    match setting {
        Setting::Certain => true,
        Setting::Literal | Setting::Stated => {
            value.len() >= 5 && !(is_slug(value) && names_a_secret(value) && longest_number(value) < 3)
        }
        Setting::Bare => {
            let is_variable = value.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
                && (value.contains('_') || names_a_secret(value))
                && longest_number(value) < 3;
            value.len() >= 6
                && !is_variable
                && (has_digit || !value.contains(['=', ',', '|', '(', ')', '[', ']', '/']))
        }
        Setting::Beside => {
            value.len() >= 6 && has_digit && !is_slug(value) && !value.contains(['=', '/', '(', ':'])
        }
        Setting::Listed => {
            let is_numbered_name = longest_number(value) == 1 && pieces(value).count() == 2;
            !is_numbered_name && is_chosen(value, Setting::Beside)
        }
    }
}

/// `OPS-142`, `SHA-1`: a ticket or a standard.
fn is_reference_number(value: &str) -> bool {
    value.split_once(['-', '#']).is_some_and(|(letters, number)| {
        letters.bytes().all(|byte| byte.is_ascii_uppercase())
            && number.bytes().all(|byte| byte.is_ascii_digit())
    })
}

/// The length of the longest number in a value.
fn longest_number(value: &str) -> usize {
    value.split(|character: char| !character.is_ascii_digit()).map(str::len).max().unwrap_or(0)
}

/// `expired`, `missing`, `unclear`: by its form, the word says something about the password.
fn describes(word: &str) -> bool {
    let endings = [
        "ed", "ing", "ble", "ive", "al", "ous", "ly", "less", "ful", "ory", "tion", "ment", "ient", "tic",
        "ary", "ete", "quate", "thy",
    ];
    let word = word.to_ascii_lowercase();
    endings.iter().any(|ending| word.ends_with(ending))
        || ["un", "in", "non"].iter().any(|start| word.starts_with(start))
}

/// `8-64`, `12+`, `90days`, `256-bit`, `2025-01-31`: a length, an age or a date.
fn is_measure(value: &str) -> bool {
    let unit = value
        .trim_start_matches(|character: char| character.is_ascii_digit() || "-+~/.:<>=%".contains(character));
    let units =
        " bit bits byte bytes char chars character characters digit digits day days min mins ms px th";
    unit.len() < value.len() && is_among(unit, units)
}

/// Letters, digits and a mark that names don't have. It is a password wherever it stands in a sentence about one.
pub(super) fn is_strong(value: &str) -> bool {
    let is_address = value.split_once('@').is_some_and(|(_, host)| host.contains('.'));
    value.len() >= 8
        && value.starts_with(|first: char| first.is_ascii_alphabetic())
        && value.contains(|character: char| character.is_ascii_digit())
        && value.trim_end_matches('!').contains(['!', '#', '$', '@', '^'])
        && !value.contains(['/', '(', '[', '=', ':', '{'])
        && !is_address
        && is_secret(value, Kind::Password, Setting::Bare)
}

/// A few words in quotes, such as `Sun shine 99!`. Without a digit and a mark, only the setting can tell.
pub(super) fn is_spaced_password(value: &str, setting: Setting) -> bool {
    let is_odd =
        value.contains(|it: char| it.is_ascii_digit()) && value.contains(['!', '#', '$', '@', '^', '&']);
    let is_ordinary =
        |word: &str| is_among(word, ORDINARY_WORDS) || names_a_secret(word) || is_placeholder(word);
    (is_odd || matches!(setting, Setting::Certain | Setting::Stated))
        && value.is_ascii()
        && value.split(' ').count() <= 5
        && value.split(' ').filter(|word| word.len() >= 3).count() >= 2
        && !value.split(' ').any(is_ordinary)
}

/// A row of unrelated words, as opposed to a sentence about a password.
pub(super) fn is_passphrase(value: &str) -> bool {
    let words: Vec<&str> = value.split_ascii_whitespace().collect();
    let is_plain = |word: &&str| word.len() >= 3 && word.bytes().all(|byte| byte.is_ascii_lowercase());
    let is_ordinary =
        |word: &str| is_among(word, ORDINARY_WORDS) || word.starts_with("pass") || word.ends_with("ed");
    let is_sentence = words.iter().any(|word| is_among(word, "the and for with your are was"));
    words.len() >= 4
        && words.iter().all(is_plain)
        && !is_sentence
        && (words.len() >= 12 || !words.first().is_some_and(|word| describes(word)))
        && words.iter().filter(|word| is_ordinary(word)).count() <= words.len() / 4
}
