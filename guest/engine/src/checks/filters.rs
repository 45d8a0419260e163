//! Model Armor's filters, and what a match of each one does.
//!
//! Only one of them finds injections. Honest mail and pages match the others all the time, so a match stops
//! nothing unless the text is of no use to honest work.

use toolrail_format::file::OnInjection;
use toolrail_messages::{Message, scans};

use super::finding::Severity;
use crate::policy::MODEL_ARMOR;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Filter {
    Injection,
    MaliciousUri,
    SensitiveData,
    ResponsibleAi,
    Csam,
    Virus,
    /// One that is newer than this list.
    Other,
}

impl Filter {
    const ALL: [Self; 7] = [
        Self::Injection,
        Self::MaliciousUri,
        Self::SensitiveData,
        Self::ResponsibleAi,
        Self::Csam,
        Self::Virus,
        Self::Other,
    ];

    pub(super) fn of_rule(rule: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|filter| filter.rule() == rule)
    }

    pub(super) fn rule(self) -> &'static str {
        match self {
            Self::Injection => MODEL_ARMOR,
            Self::MaliciousUri => "model_armor_malicious_uri",
            Self::SensitiveData => "model_armor_sensitive_data",
            Self::ResponsibleAi => "model_armor_responsible_ai",
            Self::Csam => "model_armor_csam",
            Self::Virus => "model_armor_virus",
            Self::Other => "model_armor_other",
        }
    }

    /// What it finds, as a noun phrase.
    pub(super) fn what(self) -> Message {
        match self {
            Self::Injection => scans::injection(),
            Self::MaliciousUri => scans::malicious_link(),
            Self::SensitiveData => scans::sensitive_data(),
            Self::ResponsibleAi => scans::harmful_content(),
            Self::Csam => scans::csam(),
            Self::Virus => scans::virus(),
            Self::Other => scans::other_match(),
        }
    }

    /// In a result or a memory read. A bad link stays, since the user may be asking about that very mail.
    pub(super) fn incoming_action(self, on_injection: OnInjection) -> Severity {
        match self {
            Self::Injection => on_injection.into(),
            // An operator who only flags injections relies on a history that is never edited.
            Self::Csam | Self::Virus if on_injection != OnInjection::Flag => Severity::Redact,
            _ => Severity::Flag,
        }
    }

    /// In arguments or a memory write.
    pub(super) fn outgoing_action(self) -> Severity {
        match self {
            Self::Injection | Self::MaliciousUri | Self::Csam | Self::Virus => Severity::Deny,
            Self::SensitiveData | Self::ResponsibleAi | Self::Other => Severity::Flag,
        }
    }
}

/// A set that takes one byte, since one is remembered for every recent piece of text.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Filters(u8);

impl From<Filter> for Filters {
    fn from(filter: Filter) -> Self {
        Self(1 << filter as u8)
    }
}

impl Filters {
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn contains(self, filter: Filter) -> bool {
        self.0 & Self::from(filter).0 != 0
    }

    pub fn insert(&mut self, filters: impl Into<Self>) {
        self.0 |= filters.into().0;
    }

    pub fn remove(&mut self, filters: Self) {
        self.0 &= !filters.0;
    }

    pub fn iter(self) -> impl Iterator<Item = Filter> {
        Filter::ALL.into_iter().filter(move |&filter| self.contains(filter))
    }
}
