//! Decides whether a value is a secret, given the kind that its name suggests and its context.
//!
//! The weaker those two are, the more the value itself must show. `sunshine` is a secret after
//! `DB_PASS=`, but after a bare `key` only a long random value is.

use super::is_one_of;
use super::names::Kind;
use super::placeholders::{is_expression, is_placeholder, names_a_secret};
use super::randomness::{is_random, pieces};

/// How a value is tied to its name. The order matters: the later the context, the weaker the evidence.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Context {
    /// Only a credential goes there, as in `user:…@host` and `DB_PASS=…`.
    CredentialSlot,
    /// The value is in quotes, or is a field of its own.
    Literal,
    /// The value is in a sentence, as in "the password is …".
    Sentence,
    /// The value follows `=` or `:` without quotes, where code has variables.
    Unquoted,
    /// The value is merely next to the name.
    Adjacent,
    /// The value is the next string in a list or a call, which is as often another name.
    ListItem,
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

pub(super) fn is_secret(value: &str, kind: Kind, context: Context) -> bool {
    if let Some(digits) = count_digits(value) {
        return is_secret_number(value, digits, kind, context);
    }
    if matches!(kind, Kind::Pin | Kind::SecurityCode) || value.len() < 4 || is_placeholder(value) {
        return false;
    }
    if context == Context::Unquoted && is_expression(value) {
        return false;
    }
    // A short hexadecimal number is a constant, and one of 40 digits is an address on a blockchain.
    let is_address = value.starts_with("0x") && (value.len() <= 10 || value.len() == 42);
    if is_address || PUBLIC_STARTS.iter().any(|start| value.starts_with(start)) {
        return false;
    }
    let digits = value.bytes().filter(u8::is_ascii_digit).count();
    let is_token = value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=_-.~:|%!$".contains(&byte));
    let is_generated = |shortest: usize| value.len() >= shortest && is_random(value);
    match kind {
        Kind::Password => {
            is_generated(8) && (digits > 0 || context < Context::Adjacent)
                || is_human_password(value, context)
        }
        Kind::Secret if context >= Context::Adjacent => is_generated(16) && digits > 0,
        Kind::Secret if context == Context::CredentialSlot => {
            value.len() >= 6 && is_human_password(value, context) || is_generated(8)
        }
        Kind::Secret => {
            is_generated(10)
                || (value.len() >= 8 && !has_only_words(value) && is_human_password(value, context))
        }
        Kind::Token if context >= Context::Adjacent => is_token && is_generated(20) && digits > 0,
        Kind::Token => {
            let is_made_up =
                context != Context::Unquoted && value.len() >= 12 && digits >= 3 && !is_slug(value);
            let is_set =
                context == Context::CredentialSlot && value.len() >= 8 && digits >= 2 && !is_slug(value);
            is_set || is_token && (is_generated(if digits > 0 { 10 } else { 16 }) || is_made_up)
        }
        Kind::Key => {
            is_token
                && context < Context::Adjacent
                && is_generated(16)
                && is_one_run(value)
                && !is_uuid(value)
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
    if digits == value.chars().count() || is_spaced_number(value) { Some(digits) } else { None }
}

/// Whether a value is digits in groups of one, two or three, unlike those of a date or a range.
pub(super) fn is_spaced_number(value: &str) -> bool {
    let sizes: Vec<usize> = value.split([' ', '-']).map(str::len).collect();
    let has_even_groups = matches!(sizes.as_slice(), [1, 1, 1, 1, ..] | [2, 2, 2, ..])
        || (sizes == [3, 3] && value.contains(' '));
    has_even_groups && value.bytes().all(|byte| byte.is_ascii_digit() || b" -".contains(&byte))
}

pub(super) fn is_chinese_digit(character: char) -> bool {
    "零〇一二三四五六七八九".contains(character)
}

fn is_secret_number(value: &str, digits: usize, kind: Kind, context: Context) -> bool {
    let is_year = digits == 4 && (value.starts_with("19") || value.starts_with("20"));
    match kind {
        Kind::Pin => (4..=12).contains(&digits),
        Kind::SecurityCode => (3..=8).contains(&digits),
        Kind::Password => digits >= 4 && !(is_year && context >= Context::Adjacent),
        Kind::Secret => digits >= 8 && context < Context::Adjacent,
        Kind::Token => digits >= 20 && context < Context::Adjacent && !is_placeholder(value),
        Kind::Key | Kind::BareKey => false,
    }
}

/// Whether a value has only letters, and the marks that join words.
fn has_only_words(value: &str) -> bool {
    value.chars().all(|character| character.is_alphabetic() || "_-.' ".contains(character))
}

/// Whether a value is words and numbers with marks between them, such as `reset-flow-v2`.
fn is_slug(value: &str) -> bool {
    let is_short_part = |part: &str| pieces(part).count() <= 1 || part.len() <= 3;
    value.contains(['-', '_', '.', ':']) && value.split(['-', '_', '.', ':']).all(is_short_part)
}

/// Whether a value is in one piece. A key for looking things up is often in several, as `user:8f3a…:profile` is.
fn is_one_run(value: &str) -> bool {
    !value.contains([':', '.', '|'])
}

fn is_uuid(value: &str) -> bool {
    value.split('-').map(str::len).eq([8, 4, 4, 4, 12])
}

/// Whether a person may have chosen this as a password.
fn is_human_password(value: &str, context: Context) -> bool {
    if is_one_of(value.trim_end_matches(['!', '?']), ORDINARY_WORDS) || is_measure(value) {
        return false;
    }
    if !value.contains(|character: char| character.is_ascii_alphanumeric()) || value.starts_with("--") {
        return false;
    }
    if context != Context::CredentialSlot && is_reference_number(value) {
        return false;
    }
    let has_digit = value.contains(|character: char| character.is_ascii_digit());
    if has_only_words(value.trim_end_matches(['!', '?', ':', '*']))
        && !(context <= Context::Literal && value.ends_with('!'))
    {
        let is_one_word = value.bytes().skip(1).all(|byte| byte.is_ascii_lowercase());
        let is_several = pieces(value).count() >= 3 && !pieces(value).any(|it| is_one_of(it, ORDINARY_WORDS));
        return match context {
            Context::CredentialSlot => true,
            _ if !value.is_ascii()
                || names_a_secret(value)
                || looks_like_adjective(value)
                || value.len() < 6 =>
            {
                false
            }
            Context::Literal => is_one_word || is_several || !value.contains(['_', '-', '.', ' ']),
            Context::Sentence => {
                is_one_word || is_several || pieces(value).count() == 2 && !value.contains(['-', '_', '.'])
            }
            Context::Unquoted => is_several && value.contains('-'),
            Context::Adjacent | Context::ListItem => false,
        };
    }
    match context {
        Context::CredentialSlot => true,
        Context::Literal | Context::Sentence => {
            value.len() >= 5 && !(is_slug(value) && names_a_secret(value) && longest_number(value) < 3)
        }
        Context::Unquoted => {
            let is_variable = value.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
                && (value.contains('_') || names_a_secret(value))
                && longest_number(value) < 3;
            value.len() >= 6
                && !is_variable
                && (has_digit || !value.contains(['=', ',', '|', '(', ')', '[', ']', '/']))
        }
        Context::Adjacent => {
            value.len() >= 6 && has_digit && !is_slug(value) && !value.contains(['=', '/', '(', ':'])
        }
        Context::ListItem => {
            let is_numbered_name = longest_number(value) == 1 && pieces(value).count() == 2;
            !is_numbered_name && is_human_password(value, Context::Adjacent)
        }
    }
}

/// Whether a value names a ticket or a standard, as `OPS-142` and `SHA-1` do.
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

/// Whether a word has the form of one that says something about a password, as `expired` and `unclear` do.
fn looks_like_adjective(word: &str) -> bool {
    let endings = [
        "ed", "ing", "ble", "ive", "al", "ous", "ly", "less", "ful", "ory", "tion", "ment", "ient", "tic",
        "ary", "ete", "quate", "thy",
    ];
    let word = word.to_ascii_lowercase();
    endings.iter().any(|ending| word.ends_with(ending))
        || ["un", "in", "non"].iter().any(|start| word.starts_with(start))
}

/// Whether a value is a length, an age or a date, such as `8-64`, `90days`, `256-bit` or `2025-01-31`.
fn is_measure(value: &str) -> bool {
    let unit = value
        .trim_start_matches(|character: char| character.is_ascii_digit() || "-+~/.:<>=%".contains(character));
    let units =
        " bit bits byte bytes char chars character characters digit digits day days min mins ms px th";
    unit.len() < value.len() && is_one_of(unit, units)
}

/// Whether a value has letters, digits and a mark that names don't have. Such a value is a password
/// wherever it stands in a sentence about one.
pub(super) fn is_strong_password(value: &str) -> bool {
    let is_address = value.split_once('@').is_some_and(|(_, host)| host.contains('.'));
    value.len() >= 8
        && value.starts_with(|first: char| first.is_ascii_alphabetic())
        && value.contains(|character: char| character.is_ascii_digit())
        && value.trim_end_matches('!').contains(['!', '#', '$', '@', '^'])
        && !value.contains(['/', '(', '[', '=', ':', '{'])
        && !is_address
        && is_secret(value, Kind::Password, Context::Unquoted)
}

/// Whether a few words in quotes are a password, as `Sun shine 99!` is. Without a digit and a mark, the context decides.
pub(super) fn is_spaced_password(value: &str, context: Context) -> bool {
    let has_digit_and_mark =
        value.contains(|it: char| it.is_ascii_digit()) && value.contains(['!', '#', '$', '@', '^', '&']);
    let is_ordinary =
        |word: &str| is_one_of(word, ORDINARY_WORDS) || names_a_secret(word) || is_placeholder(word);
    (has_digit_and_mark || matches!(context, Context::CredentialSlot | Context::Sentence))
        && value.is_ascii()
        && value.split(' ').count() <= 5
        && value.split(' ').filter(|word| word.len() >= 3).count() >= 2
        && !value.split(' ').any(is_ordinary)
}

/// Whether a value is a row of unrelated words, as opposed to a sentence about a password.
pub(super) fn is_passphrase(value: &str) -> bool {
    let words: Vec<&str> = value.split_ascii_whitespace().collect();
    let is_plain = |word: &&str| word.len() >= 3 && word.bytes().all(|byte| byte.is_ascii_lowercase());
    let is_ordinary =
        |word: &str| is_one_of(word, ORDINARY_WORDS) || word.starts_with("pass") || word.ends_with("ed");
    let is_sentence = words.iter().any(|word| is_one_of(word, "the and for with your are was"));
    words.len() >= 4
        && words.iter().all(is_plain)
        && !is_sentence
        && (words.len() >= 12 || !words.first().is_some_and(|word| looks_like_adjective(word)))
        && words.iter().filter(|word| is_ordinary(word)).count() <= words.len() / 4
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plain_word_needs_a_strong_context() {
        assert!(is_secret("sunshine", Kind::Password, Context::CredentialSlot));
        assert!(!is_secret("sunshine", Kind::Password, Context::Unquoted));
        assert!(!is_secret("required", Kind::Password, Context::Sentence));
    }

    #[test]
    fn a_weak_name_needs_a_more_random_value() {
        let hash = "9f86d081884c7d659a2feaa0c55ad015";
        assert!(is_secret(hash, Kind::Token, Context::Literal));
        assert!(!is_secret(hash, Kind::BareKey, Context::Literal));
    }
}
