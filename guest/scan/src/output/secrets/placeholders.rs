//! Recognises what stands in a secret's place and is none: a variable, a call, a path or a dummy value.
//!
//! Whatever is accepted here is never redacted, so most tests also ask that the value doesn't look random.

use super::is_one_of;
use super::randomness::{is_random, pieces};

/// A value with one of these as a word is a dummy.
const DUMMY_WORDS: &str = "your example placeholder changeme changeit redacted dummy fake mock sample todo \
    insert generate replace xxx masked removed";

/// A value that is made of only these, such as `mysecretpassword`, is a dummy too.
const DUMMY_PARTS: [&str; 46] = [
    "password",
    "passwd",
    "passphrase",
    "pass",
    "pwd",
    "pw",
    "secret",
    "token",
    "key",
    "api",
    "access",
    "auth",
    "client",
    "username",
    "user",
    "name",
    "my",
    "your",
    "the",
    "some",
    "test",
    "testing",
    "db",
    "new",
    "old",
    "here",
    "goes",
    "value",
    "foo",
    "bar",
    "baz",
    "change",
    "me",
    "this",
    "wrong",
    "bad",
    "invalid",
    "proxy",
    "root",
    "admin",
    "postgres",
    "mysql",
    "redis",
    "guest",
    "app",
    "not",
];

/// Whether a token has had its body blanked, as in `ghp_xxxxxxxx` or `AKIA…EXAMPLE`.
pub(super) fn is_filler(value: &str) -> bool {
    let is_blank = |run: &[u8]| match run {
        [b'x' | b'X' | b'*', ..] => run.len() >= 6 || run.len() * 2 > value.len(),
        _ => run.len() >= 6 && run.len() * 2 > value.len(),
    };
    // A random key may spell one of these words by chance, so they count only in a value that reads as words.
    let is_marked = || pieces(value).any(|piece| is_one_of(piece, DUMMY_WORDS)) && !is_random(value);
    let is_all_blank = value.bytes().all(|byte| b"xX0*-_".contains(&byte));
    is_all_blank
        || value.as_bytes().chunk_by(u8::eq).any(is_blank)
        || value.contains("EXAMPLE")
        || is_marked()
}

pub(in crate::output) fn is_placeholder(value: &str) -> bool {
    is_template(value) || is_filler(value) || is_location(value) || is_dummy(value) || is_code(value)
}

/// Whether a value is a slot to fill in, such as `${TOKEN}`, `{{ token }}`, `<token>`, `%s` or `sk-...`.
fn is_template(value: &str) -> bool {
    let has_slot = ["${", "$(", "{{", "#{", "%(", "%env(", "=%s", "%s:", "<%", "...", "…", "***", "•"]
        .iter()
        .any(|it| value.contains(it));
    let is_bracketed = |open: char, close: char| match value.split_once(open) {
        Some((before, after)) => before.is_empty() || (after.contains(close) && !is_random(value)),
        None => false,
    };
    let between_at_signs = value.strip_prefix('@').and_then(|name| name.strip_suffix('@'));
    let is_variable = match value.strip_prefix(['$', '%']).or(between_at_signs) {
        Some(name) => is_variable_name(name.trim_start_matches("env:").trim_end_matches('%')),
        None => false,
    };
    has_slot
        || is_variable
        || is_bracketed('{', '}')
        || is_bracketed('<', '>')
        || value.starts_with(['[', '(', ')', ','])
}

/// A password may start with `$` too, but then it has other marks, or digits among letters of both cases.
fn is_variable_name(name: &str) -> bool {
    let has = |is_kind: fn(&u8) -> bool| name.as_bytes().iter().any(is_kind);
    let is_mixed = has(u8::is_ascii_digit) && has(u8::is_ascii_lowercase) && !name.contains('_');
    name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.->".contains(&byte)) && !is_mixed
}

/// Whether a value says where the secret is kept: a file, a URL, or an entry in a vault.
fn is_location(value: &str) -> bool {
    let starts = ["./", "../", "~/", "arn:", "vault:", "env:", "file:", "ssm:", "projects/", "ENC[", "ENC("];
    let is_path =
        (value.starts_with('/') || value.contains(":\\") || value.contains('/')) && !is_random(value);
    let is_plain = value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/\\:._-#".contains(&byte));
    value.contains("://") || starts.iter().any(|start| value.starts_with(start)) || (is_path && is_plain)
}

fn is_dummy(value: &str) -> bool {
    let letters = value.to_ascii_lowercase().replace(['_', '-', ' ', '.'], "");
    let mut rest = letters.as_str();
    while let Some(after) =
        DUMMY_PARTS.iter().filter_map(|part| rest.strip_prefix(part)).min_by_key(|it| it.len())
    {
        rest = after;
    }
    // `password2` is a form's second field, and `password123` is a password.
    rest.len() < letters.len() && matches!(rest.as_bytes(), [] | [b'0'..=b'9' | b's']) || letters.is_empty()
}

/// Whether one of a value's words is `password` or the like, as in a variable that holds one.
pub(super) fn names_a_secret(value: &str) -> bool {
    pieces(value).any(|piece| is_one_of(piece, "password passwd pass pwd secret token key auth"))
}

/// Whether a value without quotes is a stretch of code: `a??b`, `!0},{`, `&Block`, `*const`.
pub(super) fn is_expression(value: &str) -> bool {
    let operators = ["??", "&&", "||", "=>", "==", "?(", "})", "){", "),", ");", "},", "};", "null,"];
    let is_type = value.strip_prefix(['&', '*', '!', '_', '@', ':']).is_some_and(|name| {
        name.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_(".contains(&byte)) || names_a_secret(name)
    });
    // Base64 ends in `==` too.
    is_type || operators.iter().any(|operator| value.trim_end_matches('=').contains(operator))
}

/// Whether a value is code that fetches a secret, such as `b64decode(blob)`, `Config::TOKEN` or `OPENAI_API_KEY`.
fn is_code(value: &str) -> bool {
    let value = value.trim_start_matches(['&', '*', '@', '!', ':']);
    let in_name = |character: char| character.is_ascii_alphanumeric() || "_.:".contains(character);
    let value = value.replace("->", ".").replace("?.", ".").replace("!.", ".");
    let (name, after) =
        value.split_at_checked(value.find(|it| !in_name(it)).unwrap_or(value.len())).unwrap_or_default();
    if !name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        || (is_random(name) && !names_a_secret(name))
    {
        return false;
    }
    let is_member = |part: &str| part.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_');
    let ends_in_number = name.bytes().rev().take_while(u8::is_ascii_digit).count() >= 3;
    let is_path =
        name.contains(['.', ':']) && name.replace("::", ".").split('.').all(is_member) && !ends_in_number;
    let is_constant =
        name.contains('_') && !name.bytes().any(|byte| byte.is_ascii_lowercase()) && !ends_in_number;
    match after.as_bytes() {
        [] | [b'!' | b'?'] => is_path || is_constant,
        [b'(' | b'[' | b'<', inside @ ..] | [b'!', b'(', inside @ ..] => {
            // `Blue(42sky` is a password: a call closes its bracket, unless a space or a quote cut it short.
            is_path
                || inside.iter().any(|byte| b")]>".contains(byte))
                || !inside.first().is_some_and(u8::is_ascii_digit)
        }
        _ => is_path && after.starts_with([',', ')', ';', '+', '|']),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_only_refers_to_a_secret_is_a_placeholder() {
        for value in
            ["${TOKEN}", "<token>", "ghp_xxxxxxxx", "./keys/prod.pem", "mysecretpassword", "Config::TOKEN"]
        {
            assert!(is_placeholder(value), "{value}");
        }
    }

    #[test]
    fn a_password_that_resembles_one_is_not() {
        for value in ["$unshine42", "password123", "Blue(42sky"] {
            assert!(!is_placeholder(value), "{value}");
        }
    }
}
