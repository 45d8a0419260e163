//! When a hold is the user's to answer.

use super::Exchange;
use crate::checks::{Consent, Findings, HeldCall, Outcome, Phase};
use crate::policy::{APPROVER, JUDGE};

impl Exchange {
    /// Releases the held calls that the user has agreed to. Gives the notice, if they are still to be asked.
    pub(super) fn turn_to_the_user(&self, phase: Phase, findings: &mut Findings) -> Option<String> {
        if findings.held.is_empty() || !findings.can_ask_the_user || self.has_another_decider() {
            return None;
        }
        let Findings { held, report, .. } = findings;
        if phase == Phase::Conversation {
            held.extract_if(.., |call| call.is_confirmed).for_each(|call| call.release(report));
            return None;
        }
        if report.outcome() >= Outcome::Review || !held.iter().all(HeldCall::is_for_the_user) {
            return None;
        }
        // A turn is withheld whole. A new notice must show an agreed call again, or that yes would be lost.
        if held.iter().all(|call| call.is_confirmed) {
            held.drain(..).for_each(|call| call.release(report));
            return None;
        }
        let can_read_the_answer = self.session.can_go_on(&self.context);
        (can_read_the_answer && self.history.shows_the_user())
            .then(|| Consent::notice(&self.history, held, self.language()))
    }

    fn has_another_decider(&self) -> bool {
        let has_judge = self.shared.policy.services.judge.is_configured && self.context.has_service(JUDGE);
        has_judge || self.context.has_service(APPROVER)
    }
}
