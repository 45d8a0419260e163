//! Reads a session's earlier turns into the history.
//!
//! A log may also hold the turns of a sibling branch, whose user's words must not vouch for this one. And it may
//! have lost turns, to its limit or to an attacker's padding. So only an unbroken run back to the session's first
//! turn counts as whole.

use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;

use toolrail_wire::Dialect;

use super::EarlierTurns;
use super::key::{IdKind, Key};
use super::protocol::{self, Entry, Log, Turn};
use crate::facts::{Gap, Journal, StoredFact};
use crate::policy::STORE;
use crate::services::need::ServiceError;
use crate::services::{Answers, Case, Need, Service};

type StoredEntry<'a> = Entry<Turn<StoredFact<'a>>>;

pub(crate) struct Load {
    /// The log to read next.
    key: Option<Key>,
    has_followed_pointer: bool,
}

impl Load {
    /// Without `wants_history` the store is not read, and the exchange only adds to its session.
    pub fn start(case: &mut Case<'_>, wants_history: bool) -> Self {
        let session = &mut *case.session;
        let principal = case.context.principal.as_deref();
        let previous = session.link.previous.as_deref().map(|id| Key::new(principal, IdKind::Turn, id));
        let has_store = case.context.has_service(STORE);
        if let Some(refused) = previous.as_ref().and_then(|key| case.memory.unsaved_turns.get(key.digest())) {
            if session.link.refused.is_empty() {
                session.link.refused.clone_from(refused);
            }
            if has_store {
                case.history.note_gap(Gap::StoreDown);
            }
        }
        // A conversation's items can be added by other routes, which the guard doesn't read.
        if session.link.conversation.is_some() {
            case.history.note_gap(Gap::Partial);
        }
        if !has_store {
            if previous.is_some() {
                case.history.note_gap(Gap::Missing);
            }
            return Self { key: None, has_followed_pointer: false };
        }
        let has_lone_calls = matches!(case.context.dialect, Some(Dialect::Mcp | Dialect::Event));
        case.history.is_in_session_of_calls = has_lone_calls && case.session.name.is_some();
        start_journal(case, BTreeSet::new());
        let key = case.session.name.as_ref().map(|(_, key)| key.clone()).or(previous);
        Self { key: key.filter(|_| wants_history), has_followed_pointer: false }
    }

    fn read(&mut self, key: Key, text: &Rc<String>, case: &mut Case<'_>) -> Result<(), ServiceError> {
        let log: Log<StoredEntry<'_>> = serde_json::from_str(text).map_err(|_| ServiceError::Unreadable)?;
        if let Some(Entry::See(other)) = log.entries.last()
            && !std::mem::replace(&mut self.has_followed_pointer, true)
        {
            self.key = Some(other.clone());
            return Ok(());
        }
        let (chosen, gap) = choose(&log, case);
        if let Some(gap) = gap {
            case.history.note_gap(gap);
        }
        if !chosen.is_empty() {
            let is_last = chosen.end == log.entries.len();
            let length_if_last = is_last.then_some(log.dropped + log.entries.len() as u64);
            let (text, entries) = (Rc::clone(text), chosen.clone());
            case.session.earlier = Some(EarlierTurns { key, text, entries, length_if_last });
        }
        case.session.status.earlier_turns = Some(chosen.len());
        let (mut digests, mut last_id) = (BTreeSet::new(), None);
        for entry in log.entries.into_iter().take(chosen.end).skip(chosen.start) {
            if let Entry::Turn(mut turn) = entry {
                digests.extend(turn.digests.drain(..));
                last_id.clone_from(&turn.id);
                if turn.is_first {
                    case.session.first_id.clone_from(&turn.id);
                }
                restore(turn, text, case);
            }
        }
        // One name may serve many conversations, so its last reply need not be the one that the user now answers.
        let follows_last = case.session.is_of(IdKind::Conversation)
            || (last_id.is_some() && last_id == case.session.link.previous);
        if !follows_last {
            case.history.dialogue.interrupt();
        }
        start_journal(case, digests);
        Ok(())
    }
}

impl Service for Load {
    fn needs(&mut self, case: &mut Case<'_>) -> Vec<Need> {
        self.key.iter().map(|key| protocol::read(key, case.policy)).collect()
    }

    fn resume(&mut self, mut answers: Answers, case: &mut Case<'_>) {
        let Some(key) = self.key.take() else { return };
        let text = protocol::log_text(answers.take(0), case.policy);
        if let Err(cause) = text.and_then(|text| self.read(key, &Rc::new(text), case)) {
            case.history.note_gap(Gap::StoreDown);
            case.session.status.store_error = Some(format!("the store {cause}"));
        }
    }
}

fn start_journal(case: &mut Case<'_>, known: BTreeSet<String>) {
    let session = &case.session;
    if session.is_kept() {
        let may_resend_messages = session.is_of(IdKind::Named) && !session.is_continued();
        case.history.journal = Some(Journal::new(known, may_resend_messages));
    }
}

fn restore(turn: Turn<StoredFact<'_>>, text: &Rc<String>, case: &mut Case<'_>) {
    let session = &mut *case.session;
    if let Some(gap) = turn.gap {
        case.history.note_gap(gap);
    }
    session.injection_ms = session.injection_ms.max(turn.injection_ms);
    // A request follows the last reply of its conversation, or else the one that it names.
    let is_previous = turn.id == session.link.previous && !turn.refused.is_empty();
    if turn.id.is_some() && (session.is_of(IdKind::Conversation) || is_previous) {
        session.link.refused = turn.refused;
    }
    for fact in turn.facts {
        // As in a whole history, a result ends the turn of the calls before it.
        if matches!(fact, StoredFact::Result { .. }) {
            case.history.calls.end_turn();
        }
        fact.restore(text, case.history);
    }
}

fn as_turn<'e, 'a>(entry: &'e StoredEntry<'a>) -> Option<&'e Turn<StoredFact<'a>>> {
    match entry {
        Entry::Turn(turn) => Some(turn),
        Entry::See(_) => None,
    }
}

/// Which of the log's entries this request follows, and what is unknown even with them.
fn choose(log: &Log<StoredEntry<'_>>, case: &Case<'_>) -> (Range<usize>, Option<Gap>) {
    let (session, lifetime_ms) = (&case.session, case.policy.session_ms);
    let previous = &session.link.previous;
    let is_previous = |entry: &StoredEntry<'_>| as_turn(entry).is_some_and(|turn| turn.id == *previous);
    let end = match session.name {
        Some(_) => log.entries.len(),
        None => log.entries.iter().rposition(is_previous).map_or(0, |position| position + 1),
    };

    // Walk back to the session's first turn. A replay's store doesn't expire by the recording's clock, so a
    // pause that is longer than a session's life ends the walk too.
    let (mut start, mut later_ms, mut has_first) = (end, case.context.now_ms, false);
    for turn in log.entries.iter().take(end).rev().map_while(as_turn) {
        if later_ms.saturating_sub(turn.time_ms) > lifetime_ms {
            break;
        }
        (start, later_ms, has_first) = (start - 1, turn.time_ms, turn.is_first);
        if has_first {
            break;
        }
    }

    let chosen = log.entries.get(start..end).unwrap_or_default();
    let was_cut = start == 0 && log.dropped > 0 && !has_first;
    let lacks_previous = previous.is_some() && !chosen.iter().any(is_previous);
    // The guard sees where a chain or an MCP session begins. Any other name may simply be new.
    let lacks_first = !has_first && (session.name.is_none() || session.is_of(IdKind::Mcp));
    let gap = if was_cut && session.is_continued() {
        Some(Gap::Cut)
    } else if was_cut {
        Some(gap_of_long_session(chosen, case))
    } else if lacks_previous || lacks_first {
        Some(Gap::Missing)
    } else {
        None
    };
    (start..end, gap)
}

/// A client may keep one named session for many conversations, so that it outgrows its limit in honest use.
/// That is as grave as a cut only if a recent injection may be among the turns that were lost.
fn gap_of_long_session(remaining: &[StoredEntry<'_>], case: &Case<'_>) -> Gap {
    let mut turns = remaining.iter().filter_map(as_turn).peekable();
    let first_ms = turns.peek().map_or(0, |turn| turn.time_ms);
    let recent_ms = case.context.now_ms.saturating_sub(case.policy.session_ms)..=first_ms;
    let has_lost_injection =
        turns.filter_map(|turn| turn.injection_ms).any(|time_ms| recent_ms.contains(&time_ms));
    if has_lost_injection { Gap::Cut } else { Gap::Missing }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};
    use toolrail_wire::Link;

    use super::*;
    use crate::checks::Findings;
    use crate::facts::{Context, History};
    use crate::policy::Policy;
    use crate::services::{Answer, Memory, Session};

    const HOUR_MS: u64 = 3_600_000;
    const NOW_MS: u64 = 100 * HOUR_MS;

    fn turn(id: &str, is_first: bool) -> Value {
        json!({"turn": {"id": id, "time_ms": NOW_MS, "is_first": is_first, "facts": [{"user": id}]}})
    }

    /// The user's messages that a request gets from this log, and its gap. With no `previous` it is MCP's.
    fn load(previous: Option<&str>, status: u16, log: Value) -> (Vec<String>, Option<Gap>) {
        let context = Context { services: vec![STORE.to_owned()], now_ms: NOW_MS, ..Context::default() };
        let link = Link { previous: previous.map(str::to_owned), ..Link::default() };
        let mut session = Session::new(&context, link, previous.is_none().then_some("mcp"));
        let mut case = Case {
            policy: &Policy::for_test("[]"),
            context: &context,
            attempt: &Default::default(),
            history: &mut History::default(),
            session: &mut session,
            findings: &mut Findings::default(),
            memory: &mut Memory::default(),
            is_one_turn: true,
        };
        let answer = Answer { status: Some(status), body: log.to_string(), ..Answer::default() };
        Load::start(&mut case, true).resume(Answers::new(vec![answer]), &mut case);
        (case.history.task(usize::MAX), case.history.gap())
    }

    #[test]
    fn a_branch_gets_only_the_turns_that_led_to_it() {
        let entries = [turn("other", true), turn("a", true), turn("b", false), turn("c", false)];
        let (task, gap) = load(Some("b"), 200, json!({"dropped": 0, "entries": entries}));
        assert_eq!((task, gap), (vec!["a".to_owned(), "b".to_owned()], None));
    }

    #[test]
    fn turns_that_are_not_there_are_a_gap() {
        let gap = |status, log| load(Some("b"), status, log).1;
        let mut expired = turn("b", true);
        expired["turn"]["time_ms"] = (NOW_MS - 25 * HOUR_MS).into();
        assert_eq!(gap(200, json!({"dropped": 0, "entries": []})), Some(Gap::Missing));
        assert_eq!(gap(200, json!({"dropped": 0, "entries": [expired]})), Some(Gap::Missing));
        assert_eq!(gap(200, json!({"dropped": 1, "entries": [turn("b", false)]})), Some(Gap::Cut));
        assert_eq!(gap(200, json!({"entries": "none"})), Some(Gap::StoreDown));
        assert_eq!(gap(503, json!({"dropped": 0, "entries": [turn("b", true)]})), Some(Gap::StoreDown));
    }

    #[test]
    fn padding_an_mcp_session_does_not_make_it_forget_an_injection() {
        let mut padding = turn("padding", false);
        assert_eq!(load(None, 200, json!({"dropped": 1, "entries": [padding]})).1, Some(Gap::Missing));
        padding["turn"]["injection_ms"] = (NOW_MS - HOUR_MS).into();
        assert_eq!(load(None, 200, json!({"dropped": 1, "entries": [padding]})).1, Some(Gap::Cut));
    }
}
