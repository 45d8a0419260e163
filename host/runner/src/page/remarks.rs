//! What the replay page says of a finding beyond its note: the sentence behind it, and the lines that would allow it.

use std::borrow::Cow;

use serde::Serialize;

use super::excerpt::shorten;
use super::listing::Checked;
use super::notes::{MESSAGE_BYTES, SharedValues};
use crate::explain::{Advisor, Clues, Explanation, PolicyMap};
use crate::locate::finding::Finding;

#[derive(Serialize)]
pub struct Remark<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    score: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    effects: Option<&'a [String]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sentence: Option<Cow<'a, str>>,
    /// An index into the shared values. `None` if the finding was not explained.
    #[serde(skip_serializing_if = "Option::is_none")]
    remedies: Option<usize>,
}

impl<'a> Remark<'a> {
    pub fn new(
        finding: &'a Finding,
        explanation: Option<&'a Explanation>,
        shared: &mut SharedValues,
    ) -> Self {
        let short = |text: Option<&'a str>| text.map(|text| shorten(text, MESSAGE_BYTES).0);
        Self {
            score: finding.score,
            reason: short(finding.reason.as_deref()),
            effects: finding.effects.as_deref(),
            sentence: short(explanation.and_then(|explanation| explanation.sentence.as_deref())),
            remedies: explanation.map(|explanation| shared.index(&explanation.remedies)),
        }
    }
}

pub fn explain(
    checked: &Checked<'_>,
    finding: &Finding,
    map: &PolicyMap,
    advisor: &mut Advisor<'_>,
) -> Explanation {
    let causes = &map.causes(finding, &checked.report.fired);
    let passed =
        checked.report.limits.iter().filter(|used| !used.passed && used.call_id == finding.at.call_id);
    let mut own =
        passed.filter(|used| map.key_of_rule(used.entry, &used.limit, "limit").as_ref() == causes.first());
    let clues = Clues { causes, percent: own.next().map(|used| used.percent), links: checked.links };
    advisor.explain(checked.record, checked.steps, finding, &clues)
}
