//! Facts that the host vouches for.

use std::rc::Rc;

use toolrail_wire::Dialect;

use super::machine::Machine;

/// None of this is read from a body, so a client can't choose it.
#[derive(Debug, Clone, Default)]
pub struct Context {
    /// With none, the route decides.
    pub dialect: Option<Dialect>,
    pub request_id: String,
    /// Who the agent acts for. A session belongs to its principal.
    pub principal: Option<String>,
    /// What the host has verified about the principal, as a JSON object.
    pub claims: Option<String>,
    /// The operator's name for the conversation.
    pub session: Option<String>,
    /// Milliseconds since 1970, when the exchange began.
    pub now_ms: u64,
    /// The services that the host can answer for.
    pub services: Vec<String>,
    /// False in a replay, where an undecided review is reported and nothing is withheld.
    pub live: bool,
    /// Also report every field's score and every rule's result.
    pub explain: bool,
    /// The guard fills it in from its own.
    pub machine: Rc<Machine>,
}

impl Context {
    /// Live traffic in one dialect, with no services.
    pub fn new(dialect: Dialect) -> Self {
        Self { dialect: Some(dialect), live: true, ..Self::default() }
    }

    /// An empty name is nobody's.
    pub(crate) fn named_principal(&self) -> Option<&str> {
        self.principal.as_deref().filter(|name| !name.trim().is_empty())
    }

    /// Whether the report lists each condition's result and each limit's use.
    pub(crate) fn lists_controls(&self) -> bool {
        self.explain || !self.live
    }

    pub(crate) fn has_service(&self, service: &str) -> bool {
        self.services.iter().any(|name| name == service)
    }
}
