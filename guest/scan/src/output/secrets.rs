//! Keys and tokens, by their issuers' prefixes, and credentials in assignments and URLs.

use std::ops::Range;

use crate::pattern::Pattern;

/// Each pattern, with what a text must hold for it to be worth compiling.
static FORMATS: [(&[&str], Pattern); 12] = [
    (
        &["PRIVATE KEY"],
        Pattern::new(concat!(
            r"-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----(?:(?:\s|\\[rn])+[\w-]+: [^\n\\]*)*",
            r"[A-Za-z0-9+/=\s\\:,]*(?:-----END [A-Z ]*-----)?",
        )),
    ),
    (&["AKIA", "ASIA"], Pattern::new(r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b")),
    (
        &["gh", "github_pat_", "glpat-"],
        Pattern::new(r"\b(?:gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}|glpat-[\w-]{20,})"),
    ),
    (&["sk-"], Pattern::new(r"\bsk-(?:(?:proj|ant|svcacct|admin|or)-[\w-]{20,}|[A-Za-z0-9]{20,})")),
    (&["k_live_", "k_test_", "whsec_"], Pattern::new(r"\b(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}")),
    (
        &["xox", "xapp-", "hooks.slack"],
        Pattern::new(
            r"\b(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{10,}|hooks\.slack\.com/services/T\w+/B\w+/\w{16,}",
        ),
    ),
    (&["AIza", "ya29.", "GOCSPX-"], Pattern::new(r"\b(?:AIza[\w-]{35}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,})")),
    (&["eyJ"], Pattern::new(r"\beyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}")),
    (
        &["hf_", "npm_", "pypi-", "SG.", "AccountKey="],
        Pattern::new(
            r"\b(?:(?:hf|npm)_[A-Za-z0-9]{30,}|pypi-AgE[\w-]{40,}|SG\.[\w-]{16,}\.[\w-]{30,}|AccountKey=[A-Za-z0-9+/]{40,}=*)",
        ),
    ),
    (
        &["@"],
        Pattern::new(
            r"\b(?:postgres(?:ql)?|mysql|mariadb|mongodb(?:\+srv)?|rediss?|amqps?|mssql|s?ftp)://[^\s:/@]*:[^\s:/@<{$*][^\s/@]{2,}@",
        ),
    ),
    (&["earer "], Pattern::new(r"\b[Bb]earer [\w.+/-]{24,}=*")),
    (
        &["key", "Key", "KEY", "ecret", "ECRET", "oken", "OKEN", "assw", "ASSW", "密", "金鑰"],
        Pattern::new(
            r#"(?i)(?:api[_ -]?key|secret(?:[_ -]?access)?[_ -]?key|client[_-]?secret|(?:access|auth)[_-]?token|passw(?:or)?d|密碼|密码|金鑰|密钥)["']? ?(?:[:=]|是|為|为)\s?["']?[\w+/!@#%^&*.-]{12,}"#,
        ),
    ),
];

/// The last two formats have no issuer's prefix, so their value must look random.
const GENERIC: usize = FORMATS.len() - 2;

pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for (index, (hints, pattern)) in FORMATS.iter().enumerate() {
        if text.len() >= 16 && hints.iter().any(|hint| text.contains(hint)) {
            found.extend(
                pattern
                    .find_iter(text)
                    .filter(|range| index < GENERIC || text.get(range.clone()).is_some_and(ends_in_noise)),
            );
        }
    }
    found
}

fn ends_in_noise(assignment: &str) -> bool {
    let value =
        assignment.trim_end_matches('=').rsplit([' ', '\n', ':', '=', '"', '\'']).next().unwrap_or_default();
    value.contains(|character: char| character.is_ascii_digit())
        && value.contains(|character: char| character.is_ascii_alphabetic())
}
