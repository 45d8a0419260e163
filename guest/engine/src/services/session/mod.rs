//! Sessions: the history that a request leaves out, kept in the store.
//!
//! Where a provider keeps the conversation, an injection arrives in one request and the hijacked call in the
//! reply to a later one. A guard with no memory would see a call with no cause. So each turn's facts are
//! appended to a log, and the next turn starts from them. Turns that can't be had are a gap in the history,
//! never an empty history.
//!
//! A *chain* is a run of turns in which each request names the reply before it. It can branch, as when a client
//! retries. A *named* session has one id for all of its turns.

mod key;
mod load;
mod protocol;
mod save;

use std::collections::BTreeSet;
use std::rc::Rc;

use serde::Serialize;
use toolrail_wire::{Link, RefusedCall};

use self::key::{IdKind, Key};
pub(crate) use self::load::Load;
pub(crate) use self::save::Save;
use crate::checks::Memo;
use crate::facts::{Context, Gap, History, Journal};
use crate::policy::STORE;

/// By key, the refused calls of each recent turn that no store took.
pub(super) type UnsavedTurns = Memo<[u8; 32], Vec<RefusedCall>, { 1 << 20 }>;

/// The session of one exchange. The default is none.
#[derive(Default)]
pub(crate) struct Session {
    /// What the request says of the provider's chain. Loading adds the calls that were refused in a stream.
    pub link: Link,
    name: Option<(IdKind, Key)>,
    /// The MCP server has just given out the name, so nothing came before.
    is_new: bool,
    earlier: Option<EarlierTurns>,
    /// The id of the chain's first reply.
    first_id: Option<String>,
    injection_ms: Option<u64>,
    pub status: SessionStatus,
}

/// The part of a chain's log that this turn follows.
struct EarlierTurns {
    key: Key,
    /// The log as the store gave it, and which of its entries they are.
    text: Rc<String>,
    entries: std::ops::Range<usize>,
    /// The log's length, if they are its last entries, so that this turn can be appended to them.
    length_if_last: Option<u64>,
}

/// What the report says of a session.
#[derive(Debug, Default, Serialize)]
pub(crate) struct SessionStatus {
    #[serde(skip_serializing_if = "Option::is_none")]
    earlier_turns: Option<usize>,
    /// Why the store could not be read or written.
    #[serde(skip_serializing_if = "Option::is_none")]
    store_error: Option<String>,
}

impl Session {
    pub fn new(context: &Context, link: Link, mcp_session: Option<&str>) -> Self {
        let ids = [
            (IdKind::Named, context.session.as_deref()),
            (IdKind::Mcp, mcp_session),
            (IdKind::Conversation, link.conversation.as_deref()),
        ];
        let name = ids.into_iter().find_map(|(kind, id)| {
            let id = id.filter(|id| !id.is_empty())?;
            Some((kind, Key::new(context.principal.as_deref(), kind, id)))
        });
        Self { link, name, ..Self::default() }
    }

    /// For the reply in which an MCP server opens a session.
    pub fn open_mcp(&mut self, context: &Context, id: &str, history: &mut History) {
        if self.name.is_none() && context.has_service(STORE) {
            *self = Self { is_new: true, ..Self::new(context, Link::default(), Some(id)) };
            history.journal = Some(Journal::new(BTreeSet::new(), false));
        }
    }

    /// Whether anything of this exchange is to be kept.
    pub fn is_kept(&self) -> bool {
        self.name.is_some() || self.link.is_kept
    }

    /// Whether the request leaves earlier turns to the provider.
    pub fn is_continued(&self) -> bool {
        self.link.previous.is_some() || self.link.conversation.is_some()
    }

    /// Whether the next request of this conversation can be expected to come with this turn, or to find it.
    pub fn can_go_on(&self, context: &Context) -> bool {
        !self.is_continued() || (context.has_service(STORE) && self.status.store_error.is_none())
    }

    /// What tells this session from all others, if that is known. `reply_id` is the provider's, for this exchange.
    pub fn identity(&self, context: &Context, history: &History, reply_id: Option<String>) -> Option<String> {
        if let Some((_, key)) = &self.name {
            return Some(key.as_str().to_owned());
        }
        // A client that sends its earlier calls along would begin a new chain with each request.
        let begins_chain = self.link.is_kept && !self.is_continued() && history.past_calls == 0;
        let first_id = if begins_chain { reply_id } else { self.first_id.clone() };
        let is_whole = history.gap() <= Some(Gap::Partial);
        first_id
            .filter(|_| is_whole)
            .map(|id| Key::new(context.principal.as_deref(), IdKind::Turn, &id).as_str().to_owned())
    }

    /// The key of a session that has one name for all of its turns.
    pub fn name(&self) -> Option<&str> {
        self.name.as_ref().map(|(_, key)| key.as_str())
    }

    pub fn first_id(&self) -> Option<&str> {
        self.first_id.as_deref()
    }

    pub fn note_store_error(&mut self, cause: String) {
        self.status.store_error = Some(cause);
    }

    fn is_of(&self, kind: IdKind) -> bool {
        self.name.as_ref().is_some_and(|(own, _)| *own == kind)
    }
}
