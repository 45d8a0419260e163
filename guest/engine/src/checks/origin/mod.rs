//! Where a call's values came from: the user, an ordinary result, or text that tried to steer the model.

mod declared;
mod index;
mod intent;
mod placeholder;
mod sources;

use toolrail_json::Value;

pub(super) use self::declared::WrongOrigin;
pub(crate) use self::intent::SUSPECT_ORIGIN;
pub(super) use self::intent::is_exposed;
use self::intent::{Hold, Intent};
use self::placeholder::Sightings;
pub(super) use self::placeholder::{holds_placeholder, is_brief, stores_nothing};
use self::sources::Sources;
use crate::facts::History;
use crate::facts::effects::Action;
use crate::policy::rules::OriginSource;

/// Indexes of one history. Most replies have no call, so each is built only when a check needs it, and then
/// catches up with what the history has gained.
#[derive(Debug, Default)]
pub(super) struct Origins {
    sources: Sources,
    intent: Intent,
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
        declared::vouch(history, &mut self.sources, value, allowed)
    }

    /// The `suspect_origin` rule. `is_declared` says that the policy names it, and doesn't just leave it on.
    pub fn suspect(
        &mut self,
        history: &History,
        action: &Action,
        arguments: Value<'_>,
        is_declared: bool,
    ) -> Option<Hold> {
        self.intent.check(history, &mut self.sources, action, arguments, is_declared)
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
