//! A proposed rule, and how strictly its evidence allows it to be enforced.

/// A rule that is learned from fewer calls than this is commented out.
pub(crate) const CALLS_TO_REVIEW: usize = 5;
/// A rule that is learned from fewer calls than this doesn't deny.
pub(crate) const CALLS_TO_DENY: usize = 30;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Strictness {
    CommentedOut,
    Review,
    Deny,
}

impl Strictness {
    pub fn after(calls: usize) -> Self {
        match calls {
            ..CALLS_TO_REVIEW => Self::CommentedOut,
            CALLS_TO_REVIEW..CALLS_TO_DENY => Self::Review,
            _ => Self::Deny,
        }
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Proposal {
    pub key: &'static str,
    /// The rule's value, as YAML on one line.
    pub value: String,
    /// The comment beside the rule. It holds counts and rounded numbers, and no text from the traffic.
    pub evidence: String,
    pub strictness: Strictness,
}

impl Proposal {
    pub fn new(
        key: &'static str,
        value: impl ToString,
        strictness: Strictness,
        evidence: impl Into<String>,
    ) -> Self {
        Self { key, value: value.to_string(), evidence: evidence.into(), strictness }
    }

    /// Whether the rule is in force, and not commented out.
    pub fn is_live(&self) -> bool {
        self.strictness != Strictness::CommentedOut
    }
}

/// Writes a number with its noun, such as `1 call` or `3 calls`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The next of 1, 2, 5, 10, 20… at or above `number`.
pub(crate) fn round_up(number: f64) -> f64 {
    let steps = (-9..=300).flat_map(|exponent| [1, 2, 5].map(|digit| format!("{digit}e{exponent}")));
    steps.filter_map(|step| step.parse().ok()).find(|&step| step >= number).unwrap_or(f64::MAX)
}

/// Rounds to two significant digits, which is enough to judge a limit by and hides someone's exact payment.
pub(crate) fn roughly(number: f64) -> String {
    let rounded = format!("{number:.1e}").parse().unwrap_or(number);
    if rounded == number { rounded.to_string() } else { format!("about {rounded}") }
}
