//! What the judge and the approver both do with a held call.

use toolrail_messages::Message;

use super::Case;
use crate::checks::{Finding, HeldCall, Layer, Outcome, Report, Severity};

/// A recording may hold thousands of calls, and a service would take them all at once for an attack.
pub(super) const MAX_AT_ONCE: usize = 32;

impl Case<'_> {
    /// Parallel calls stand or fall together, so nobody is asked about the rest once one is denied.
    pub(super) fn is_already_denied(&self) -> bool {
        self.is_one_turn && self.findings.report.outcome() == Outcome::Deny
    }
}

impl HeldCall {
    pub(super) fn waits_for(&self, layers: &[Layer]) -> bool {
        self.reviews.iter().any(|review| layers.contains(&review.layer))
    }

    /// Closes the reviews of these layers. Those of the exact rules stay in the report, as flags.
    pub(super) fn close(&mut self, layers: &[Layer], report: &mut Report) {
        for review in self.reviews.extract_if(.., |review| layers.contains(&review.layer)) {
            if review.layer == Layer::L1 {
                report.add(Finding { action: Severity::Flag, ..review });
            }
        }
    }

    pub(super) fn deny(&mut self, denial: Finding, report: &mut Report) {
        self.is_denied = true;
        report.add(denial);
        self.close(&[Layer::L1, Layer::L3, Layer::Human], report);
    }

    /// A finding about the call as a whole.
    pub(super) fn finding(&self, action: Severity, layer: Layer, rule: &str, message: Message) -> Finding {
        Finding::new(&self.subject, action, rule, "", message).in_layer(layer)
    }
}
