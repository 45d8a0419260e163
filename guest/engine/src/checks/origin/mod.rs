//! Where a call's values came from: the user, an ordinary result, or text that tried to steer the model.

mod declared;
mod index;
mod passages;
mod placeholder;
mod sources;
mod suspect;
mod values;

use toolrail_json::Value;

pub(super) use self::declared::WrongOrigin;
use self::passages::Passages;
use self::placeholder::Sightings;
use self::sources::Sources;
pub(crate) use self::suspect::SUSPECT_ORIGIN;
use self::suspect::SuspectCall;
use crate::facts::History;
use crate::policy::rules::OriginSource;

/// Indexes of one history. Most replies have no call, so each is built only when a check needs it, and then
/// catches up with what the history has gained.
#[derive(Debug, Default)]
pub(super) struct Origins {
    sources: Sources,
    passages: Passages,
    sightings: Sightings,
}

impl Origins {
    /// The `origin` rule.
    pub fn vouch(
        &mut self,
        history: &History,
        value: &str,
        allowed: &[OriginSource],
    ) -> Result<(), Box<WrongOrigin>> {
        declared::vouch(history, &mut self.sources, &mut self.passages, value, allowed)
    }

    /// The `suspect_origin` rule. `is_declared` says that the policy names it, and doesn't just leave it on.
    pub fn suspect(
        &mut self,
        history: &History,
        tool: &str,
        arguments: Value<'_>,
        is_declared: bool,
    ) -> Option<SuspectCall> {
        suspect::check(history, &mut self.sources, &mut self.passages, tool, arguments, is_declared)
    }

    /// The `placeholder` rule. It gives the path of the argument that holds one.
    pub fn stored_placeholder(
        &mut self,
        history: &History,
        tool: &str,
        arguments: Value<'_>,
    ) -> Option<String> {
        placeholder::check(history, &mut self.sightings, tool, arguments)
    }
}
