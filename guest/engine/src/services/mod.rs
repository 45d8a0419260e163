//! What the guard asks of outside services, and how it reads their answers. The host only posts.

mod approver;
mod armor;
mod judge;
mod limits;
mod need;
mod pins;
mod quoting;
mod reviews;
mod session;

pub(crate) use self::approver::{Approver, Attempt};
pub(crate) use self::armor::Armor;
pub(crate) use self::judge::Judge;
pub(crate) use self::limits::Limits;
pub(crate) use self::need::Answers;
pub use self::need::{Answer, Need};
pub use self::pins::Lock;
pub(crate) use self::pins::{PINS, Pins};
pub(crate) use self::session::{Load, Save, Session, SessionStatus};
use crate::checks::Findings;
use crate::facts::{Context, History};
use crate::policy::Policy;

/// A conversation with one outside service about one body. It goes in rounds, until there is nothing to ask.
pub(crate) trait Service {
    /// The next round of questions. With none, the service is done.
    fn needs(&mut self, case: &mut Case<'_>) -> Vec<Need>;

    /// Takes the answers to the last round. A question with no answer has failed.
    fn resume(&mut self, answers: Answers, case: &mut Case<'_>);
}

/// What a service may read and change.
pub(crate) struct Case<'a> {
    pub policy: &'a Policy,
    pub context: &'a Context,
    pub attempt: &'a Attempt,
    pub history: &'a mut History,
    pub session: &'a mut Session,
    pub findings: &'a mut Findings,
    pub memory: &'a mut Memory,
    /// The held calls are one turn's, so one denial ends the waiting for all. In a replay they are not.
    pub is_one_turn: bool,
}

/// What the services remember from one exchange to the next, within one instance of the guard.
#[derive(Default)]
pub(crate) struct Memory {
    screened: armor::Screened,
    /// Model Armor's last answer showed that its template has no injection filter.
    pub armor_lacks_filter: bool,
    unsaved_turns: session::UnsavedTurns,
}
