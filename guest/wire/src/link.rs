//! Conversations that the provider keeps, so that a request holds only the new turn.
//!
//! A request that continues one hides the earlier turns: a result that hijacked the model, or the user's own
//! words. If it were taken for a whole history, rules about what came before would pass. So each way to name
//! earlier turns is either read into a [`Link`], or reported as [`crate::Item::HistoryMissing`].

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use toolrail_json::{Edits, Value};

use crate::{Dialect, Result, anthropic, interactions, responses};

/// What the model is told that a refused call returned.
const REFUSED_OUTPUT: &str = r#"{"error":"blocked_by_policy"}"#;
/// In a chain the model never sees the notice, so it would not know what the user's yes is about.
const CONFIRMED_OUTPUT: &str = concat!(
    r#"{"error":"held_for_confirmation","message":"The call did not run. The user was asked about it, "#,
    r#"and has said yes. Make the same call again, with the same arguments."}"#
);
/// Nor does it see the refusal that says where a call is pending.
const APPROVABLE_OUTPUT: &str = concat!(
    r#"{"error":"blocked_by_policy","message":"The call did not run. It may be waiting for a person's approval. "#,
    r#"If the user says that it was approved, make the same call again, with the same arguments."}"#
);

/// What a request says about its place in a chain that the provider keeps.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Link {
    /// The provider's id of the reply that this request continues.
    pub previous: Option<String>,
    /// The Responses conversation that this request adds to.
    pub conversation: Option<String>,
    /// Whether the provider will keep this turn, so that a later request can continue it.
    pub is_kept: bool,
    /// Calls of the previous reply that the client never got, and that the provider still wants an answer to.
    pub refused: Vec<RefusedCall>,
    /// The user has since said yes to those calls.
    pub is_confirmed: bool,
    /// There is an approver, who may have let them go since.
    pub may_be_approved: bool,
}

/// What is needed to answer a call that was refused.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RefusedCall {
    pub id: String,
    /// The call's `type`, such as `function_call` or `tool_use`.
    pub kind: String,
    /// Anthropic rejects a result that doesn't repeat its call's `toolset_name`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub toolset: Option<String>,
    /// Gemini's results name their tool.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
}

impl RefusedCall {
    pub(crate) fn new(id: impl Into<String>, kind: impl Into<String>) -> Self {
        Self { id: id.into(), kind: kind.into(), toolset: None, name: None }
    }
}

impl Link {
    pub(crate) fn refused_text(&self) -> &'static str {
        if self.is_confirmed {
            CONFIRMED_OUTPUT
        } else if self.may_be_approved {
            APPROVABLE_OUTPUT
        } else {
            REFUSED_OUTPUT
        }
    }

    /// Each refused call once, less those whose ids are in `answered`. Providers reject a second answer.
    pub(crate) fn unanswered(&self, mut answered: BTreeSet<String>) -> impl Iterator<Item = &RefusedCall> {
        self.refused.iter().filter(move |call| answered.insert(call.id.clone()))
    }
}

impl Dialect {
    /// A dialect with no chains gives an empty link.
    pub fn link(self, request: Value<'_>) -> Result<Link> {
        match self {
            Self::OpenaiResponses => responses::link(request),
            Self::Anthropic => anthropic::link(request),
            Self::GeminiInteractions => interactions::link(request),
            _ => Ok(Link::default()),
        }
    }

    /// Whether the provider keeps a reply unless it is told not to, so that a client may never have meant to chain.
    pub fn keeps_replies_unasked(self) -> bool {
        matches!(self, Self::OpenaiResponses | Self::GeminiInteractions)
    }

    /// Makes a request that follows a refusal valid for the provider: it names the previous reply by the
    /// provider's own id, and answers each refused call with an error. Any other request gets no edit.
    /// `text` is what `request` was parsed from.
    pub fn mend(self, request: Value<'_>, text: &str, link: &Link, edits: &mut Edits) -> Result {
        if link.refused.is_empty() {
            return Ok(());
        }
        match self {
            Self::OpenaiResponses => responses::mend(request, text, link, edits),
            Self::GeminiInteractions => interactions::mend(request, text, link, edits),
            Self::Anthropic => anthropic::mend(request, link, edits),
            _ => Ok(()),
        }
    }

    /// The [`Link::previous`] of a request that continues this reply.
    pub fn reply_id(self, response: Value<'_>) -> Option<String> {
        let id = read_id(response.get("id").ok()?)?;
        match self {
            Self::OpenaiResponses => Some(responses::decode_id(id).0),
            Self::Anthropic | Self::GeminiInteractions => Some(id),
            _ => None,
        }
    }

    /// The calls of a provider's reply that it expects the next turn of the chain to answer.
    pub fn refused_calls(self, response: Value<'_>) -> Vec<RefusedCall> {
        match self {
            Self::OpenaiResponses => responses::refused_calls(response).unwrap_or_default(),
            Self::Anthropic => anthropic::refused_calls(response).unwrap_or_default(),
            Self::GeminiInteractions => interactions::refused_calls(response).unwrap_or_default(),
            _ => Vec::new(),
        }
    }
}

/// The text of a string that isn't empty.
pub(crate) fn read_id(id: Value<'_>) -> Option<String> {
    let id = id.text();
    if id.is_empty() { None } else { Some(id.into_owned()) }
}
