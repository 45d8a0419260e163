//! Appends a turn to its session, before the client can send the next one.

use serde_json::value::{RawValue, to_raw_value};
use toolrail_wire::{Dialect, RefusedCall};

use super::key::{IdKind, Key};
use super::protocol::{self, Append, Entry, Log, Turn};
use crate::facts::{Gap, Journal, MAX_SESSION_BYTES, NewFacts};
use crate::policy::STORE;
use crate::services::need::ServiceError;
use crate::services::{Answers, Case, Need, Service};

/// A client that sends its whole history will hardly start to chain, and each of its turns is a whole copy.
const UNCHAINED_LIFETIME_MS: u64 = 3_600_000;

enum Write {
    ToNamedLog,
    /// After the turn that it continues, unless another request got there first.
    ToChain,
    /// In a log of its own, after a copy of any turns that it continues.
    ToNewLog,
}

pub(crate) struct Save {
    /// `None` once there is nothing left to do.
    write: Option<Write>,
    turn: Turn<Box<RawValue>>,
    /// The key by which a later request will look for this turn.
    turn_key: Option<Key>,
    lifetime_ms: u64,
    /// Later turns would be checked without suspect text that the model has read, if this one were lost.
    is_essential: bool,
    has_failed: bool,
}

impl Save {
    /// `reply_id` is there if the provider keeps the turn.
    pub fn start(case: &mut Case<'_>, reply_id: Option<String>, refused: Vec<RefusedCall>) -> Self {
        let new = case.history.journal.as_mut().map(Journal::take_new).unwrap_or_default();
        let (session, now_ms) = (&mut *case.session, case.context.now_ms);
        if new.has_injection {
            session.injection_ms = Some(now_ms);
        }
        let is_new_session = std::mem::take(&mut session.is_new);
        let is_named = session.name.is_some();
        // A client opens an Anthropic thread in order to continue it, but Responses keeps a reply by default.
        let is_responses = case.context.dialect == Some(Dialect::OpenaiResponses);
        let is_unchained = is_responses && !is_named && !session.is_continued() && new.has_results;
        let write = if is_named {
            let has_news = is_new_session || reply_id.is_some() || new.is_cut || !new.facts.is_empty();
            has_news.then_some(Write::ToNamedLog)
        } else if reply_id.is_none() {
            None
        } else if session.earlier.as_ref().is_some_and(|earlier| earlier.length_if_last.is_some()) {
            Some(Write::ToChain)
        } else {
            Some(Write::ToNewLog)
        };
        let is_first = if is_named { is_new_session } else { session.earlier.is_none() };
        let has_suspect_text = new.has_evidence || (!is_named && !case.history.suspects().is_empty());
        let (injection_ms, gap) = (session.injection_ms, gap_to_keep(case, &new));
        if !is_named {
            case.history.journal = None;
        }
        let lifetime_ms = case.policy.session_ms;
        let mut save = Self {
            write,
            turn_key: reply_id
                .as_deref()
                .map(|id| Key::new(case.context.principal.as_deref(), IdKind::Turn, id)),
            lifetime_ms: if is_unchained { lifetime_ms.min(UNCHAINED_LIFETIME_MS) } else { lifetime_ms },
            is_essential: has_suspect_text && !is_unchained,
            has_failed: false,
            turn: Turn {
                id: reply_id,
                time_ms: now_ms,
                is_first,
                gap,
                injection_ms,
                refused,
                digests: new.digests,
                facts: new.facts,
            },
        };
        if !case.context.has_service(STORE) {
            save.write = None;
            if !save.turn.refused.is_empty() {
                save.remember_here(case);
            }
        }
        save
    }

    /// Whether the traffic must not go on, since the session could not keep what was found in it.
    pub fn has_lost_evidence(&self) -> bool {
        self.has_failed && self.is_essential
    }

    /// With no store to ask, only this instance can know of the turn.
    fn remember_here(&mut self, case: &mut Case<'_>) {
        if let Some(key) = &self.turn_key {
            let refused = std::mem::take(&mut self.turn.refused);
            let bytes = refused.iter().map(|call| size_of_val(call) + call.id.len()).sum();
            case.memory.unsaved_turns.insert(key.digest(), refused, bytes);
        }
    }

    /// The store takes no more than one session's worth at once.
    fn cut_if_too_large(&mut self, case: &mut Case<'_>) {
        let own_bytes: usize = self.turn.facts.iter().map(|fact| fact.get().len()).sum();
        if case
            .session
            .earlier
            .take_if(|earlier| earlier.text.len() + own_bytes > MAX_SESSION_BYTES)
            .is_some()
        {
            self.turn.is_first = true;
            self.turn.gap = Some(Gap::Cut);
        }
    }

    fn append(
        &self,
        id: usize,
        key: &Key,
        entries: Vec<&RawValue>,
        if_length: Option<u64>,
        case: &Case<'_>,
    ) -> Need {
        let append =
            Append { key, entries, if_length, max_bytes: MAX_SESSION_BYTES, ttl_ms: self.lifetime_ms };
        protocol::append(id, &append, case.policy)
    }

    fn requests(&self, case: &Case<'_>) -> Option<Vec<Need>> {
        let (write, session) = (self.write.as_ref()?, &case.session);
        let turn = to_raw_value(&Entry::Turn(&self.turn)).ok()?;
        match write {
            Write::ToNamedLog => {
                Some(vec![self.append(0, &session.name.as_ref()?.1, vec![&turn], None, case)])
            }
            Write::ToChain => {
                let (earlier, turn_key) = (session.earlier.as_ref()?, self.turn_key.as_ref()?);
                let mut needs = vec![self.append(0, &earlier.key, vec![&turn], earlier.length_if_last, case)];
                // Some servers give every reply the same id.
                if *turn_key != earlier.key {
                    let pointer = to_raw_value(&Entry::<()>::See(earlier.key.clone())).ok()?;
                    needs.push(self.append(1, turn_key, vec![&pointer], None, case));
                }
                Some(needs)
            }
            Write::ToNewLog => {
                let mut entries = Vec::new();
                if let Some(earlier) = &session.earlier {
                    let log: Log<&RawValue> = serde_json::from_str(&earlier.text).ok()?;
                    entries.extend(log.entries.get(earlier.entries.clone())?);
                }
                entries.push(&*turn);
                Some(vec![self.append(0, self.turn_key.as_ref()?, entries, None, case)])
            }
        }
    }

    /// Returns false if another request has continued the same turn meanwhile.
    fn read(&self, answers: &mut Answers, case: &Case<'_>) -> Result<bool, ServiceError> {
        let was_appended = protocol::was_appended(&answers.take(0), case.policy)?;
        let earlier_key = case.session.earlier.as_ref().map(|earlier| &earlier.key);
        if was_appended && matches!(self.write, Some(Write::ToChain)) && self.turn_key.as_ref() != earlier_key
        {
            protocol::was_appended(&answers.take(1), case.policy)?;
        }
        Ok(was_appended)
    }
}

impl Service for Save {
    fn needs(&mut self, case: &mut Case<'_>) -> Vec<Need> {
        if matches!(self.write, Some(Write::ToNewLog)) {
            self.cut_if_too_large(case);
        }
        self.requests(case).unwrap_or_default()
    }

    fn resume(&mut self, mut answers: Answers, case: &mut Case<'_>) {
        let outcome = self.read(&mut answers, case);
        match (outcome, self.write.take()) {
            (Ok(false), Some(Write::ToChain)) => self.write = Some(Write::ToNewLog),
            (Ok(_), _) => {}
            (Err(cause), _) => {
                self.has_failed = true;
                case.session.status.store_error = Some(format!("the store {cause}"));
                self.remember_here(case);
            }
        }
    }
}

/// The gap that later turns inherit from this one.
fn gap_to_keep(case: &Case<'_>, new: &NewFacts) -> Option<Gap> {
    let session = &case.session;
    if new.is_cut {
        let is_grave = session.name.is_none() || new.has_injection;
        return Some(if is_grave { Gap::Cut } else { Gap::Missing });
    }
    match session.name {
        // A second reply to one request comes after the request's facts have been taken.
        None if case.history.journal.is_none() => Some(Gap::Missing),
        None => case.history.gap(),
        // A named log stays whole when one read of it fails, and each read finds its own cuts.
        Some(_) if session.link.is_kept => case.history.gap().filter(|&gap| gap <= Gap::Missing),
        Some(_) => None,
    }
}
