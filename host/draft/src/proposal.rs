//! A proposed rule, and how far its evidence carries it.

/// Fewer values than this give a rule that is commented out.
pub(crate) const SOME: usize = 5;
/// Fewer values than this give a rule that asks for review.
pub(crate) const ENOUGH: usize = 30;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Standing {
    CommentedOut,
    Review,
    Deny,
}

impl Standing {
    pub fn of(observations: usize) -> Self {
        match observations {
            ..SOME => Self::CommentedOut,
            SOME..ENOUGH => Self::Review,
            _ => Self::Deny,
        }
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Proposal {
    pub key: &'static str,
    /// YAML on one line.
    pub value: String,
    /// It holds counts and rounded numbers, and no text from the traffic.
    pub evidence: String,
    pub standing: Standing,
}

impl Proposal {
    pub fn new(
        key: &'static str,
        value: impl ToString,
        standing: Standing,
        evidence: impl Into<String>,
    ) -> Self {
        Self { key, value: value.to_string(), evidence: evidence.into(), standing }
    }

    pub fn is_live(&self) -> bool {
        self.standing != Standing::CommentedOut
    }
}

/// Such as `1 call` and `3 calls`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The next of 1, 2, 5, 10, 20… at or above `number`.
pub(crate) fn round_up(number: f64) -> f64 {
    let steps = (-9..=300).flat_map(|exponent| [1, 2, 5].map(|digit| format!("{digit}e{exponent}")));
    steps.filter_map(|step| step.parse().ok()).find(|&step| step >= number).unwrap_or(f64::MAX)
}

/// Two significant digits: enough to judge a limit by, and not someone's exact payment.
pub(crate) fn roughly(number: f64) -> String {
    let rounded = format!("{number:.1e}").parse().unwrap_or(number);
    if rounded == number { rounded.to_string() } else { format!("about {rounded}") }
}
