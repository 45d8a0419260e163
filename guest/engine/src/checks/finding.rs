//! One thing that a check found. Its message names rules and paths, and never the user's values.

use serde::{Deserialize, Serialize, Serializer};
use toolrail_format::file::{Effect, OnBreach, OnInjection, Treatment};
use toolrail_messages::{Language, Message, scans};

use crate::facts::{Location, Subject, shown_path};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    #[default]
    Allow,
    Redact,
    Review,
    Deny,
    Error,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Severity {
    Flag,
    Redact,
    Review,
    Deny,
}

impl Severity {
    /// `None` where the policy allows the thing.
    pub(super) fn of(treatment: Treatment) -> Option<Self> {
        match treatment {
            Treatment::Allow => None,
            Treatment::Review => Some(Self::Review),
            Treatment::Deny => Some(Self::Deny),
        }
    }
}

impl From<OnInjection> for Severity {
    fn from(on_injection: OnInjection) -> Self {
        match on_injection {
            OnInjection::Redact | OnInjection::RedactField => Self::Redact,
            OnInjection::Deny => Self::Deny,
            OnInjection::Flag => Self::Flag,
        }
    }
}

impl From<OnBreach> for Severity {
    fn from(on_breach: OnBreach) -> Self {
        match on_breach {
            OnBreach::Deny => Self::Deny,
            OnBreach::Review => Self::Review,
        }
    }
}

impl From<Severity> for Outcome {
    fn from(severity: Severity) -> Self {
        match severity {
            Severity::Flag => Self::Allow,
            Severity::Redact => Self::Redact,
            Severity::Review => Self::Review,
            Severity::Deny => Self::Deny,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Layer {
    /// Exact rules.
    L1,
    /// The classifier and Model Armor.
    L2,
    /// The judge.
    L3,
    Human,
}

/// Thousandths, written as a fraction.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Score(pub u16);

impl Serialize for Score {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(f64::from(self.0) / 1000.0)
    }
}

/// Why `suspect_origin` holds a call. A notice words it for the user.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum HoldReason {
    UnaskedDelete,
    UnaskedGrant,
    UnaskedSpend,
    UnaskedSend,
    DictatedAction,
    DictatedValue,
    CarriesSecret,
    CarriesMaskedValue,
    LinkCarriesData,
    UnknownHistory,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Finding {
    #[serde(flatten)]
    pub subject: Subject,
    pub action: Severity,
    pub layer: Layer,
    pub rule: String,
    pub path: String,
    #[serde(flatten, serialize_with = "in_both_languages")]
    pub message: Message,
    /// The number of its entry in the policy, if that has a `when` or a `message`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub entry: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score: Option<Score>,
    /// Where the sentence that scored stands in the field's text, in bytes of UTF-8.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub span: Option<[usize; 2]>,
    /// What a call that `suspect_origin` stopped was taken to do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effects: Option<Vec<Effect>>,
    /// The field that a call's value came from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Location>,
    /// A judge's own words, or a service's error. They go to the report only, never to the client.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The approval service's id for the call's request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval_id: Option<String>,
    #[serde(skip)]
    pub hold_reason: Option<HoldReason>,
}

fn in_both_languages<S: Serializer>(message: &Message, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map([
        ("message", message.text(Language::English)),
        ("message_zh", message.text(Language::Chinese)),
    ])
}

impl Finding {
    /// A finding of an exact rule. An empty `path` means the whole subject.
    pub fn new(subject: &Subject, action: Severity, rule: &str, path: &str, message: Message) -> Self {
        Self {
            subject: subject.clone(),
            action,
            layer: Layer::L1,
            rule: rule.to_owned(),
            path: shown_path(path).to_owned(),
            message,
            entry: None,
            score: None,
            span: None,
            effects: None,
            source: None,
            reason: None,
            approval_id: None,
            hold_reason: None,
        }
    }

    pub fn in_layer(self, layer: Layer) -> Self {
        Self { layer, ..self }
    }
}

/// How a message speaks of a field.
pub(super) fn place(path: &str) -> Message {
    if path.is_empty() { scans::the_text() } else { scans::field(path) }
}

/// The findings of one call or memory write.
#[derive(Debug, Default)]
pub(super) struct CallFindings(Vec<Finding>);

impl CallFindings {
    /// Past this many, only a finding of a new kind is kept.
    const LISTED: usize = 100;

    /// Two rules may scan the same field, which is one finding.
    pub fn add(&mut self, finding: Finding) {
        let is_full = self.0.len() >= Self::LISTED;
        let repeats = |other: &Finding| {
            let is_alike =
                other.rule == finding.rule && other.action == finding.action && other.entry == finding.entry;
            // What the call waits for, and each reason that a judge or a person needs, must not be crowded out.
            is_alike && if is_full { other.layer == finding.layer } else { other.path == finding.path }
        };
        if !self.0.iter().any(repeats) {
            self.0.push(finding);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Finding> {
        self.0.iter()
    }

    pub fn strongest(&self) -> Option<Severity> {
        self.0.iter().map(|finding| finding.action).max()
    }

    pub fn into_vec(self) -> Vec<Finding> {
        self.0
    }
}

#[cfg(test)]
mod tests {
    use toolrail_wire::EventKind;

    use super::*;

    #[test]
    fn a_flood_of_flags_does_not_crowd_out_a_denial() {
        let subject = Subject::new(EventKind::ToolCall, "pay", "");
        let mut findings = CallFindings::default();
        for number in 0..1000 {
            findings.add(Finding::new(
                &subject,
                Severity::Flag,
                "classifier",
                &number.to_string(),
                Message::verbatim(""),
            ));
        }
        findings.add(Finding::new(&subject, Severity::Deny, "max", "amount", Message::verbatim("")));
        assert_eq!(findings.strongest(), Some(Severity::Deny));
        assert_eq!(findings.into_vec().len(), CallFindings::LISTED + 1);
    }
}
