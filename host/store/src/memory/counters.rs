//! Counters in this process's memory.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::convert::Infallible;

use super::Memory;
use crate::Error;
use crate::backend::now_ms;
use crate::counters::{Counters, Release, Reserve, Reserved};
use crate::ledger::{self, Hold, Ledger, Use};

#[derive(Default)]
pub(super) struct Table {
    by_key: HashMap<String, Counter>,
    /// Each counter once, by when something in it may next be deleted.
    by_expiry: BTreeSet<(i64, String)>,
}

#[derive(Default)]
struct Counter {
    /// Each with its expiry, oldest first.
    uses: VecDeque<(Use, i64)>,
    holds: Vec<Hold>,
    listed_ms: i64,
}

impl Table {
    /// Changes a counter, and keeps its place in `by_expiry` right. An empty one is deleted.
    fn change(&mut self, key: &str, change: impl FnOnce(&mut Counter)) {
        let (key, mut counter) =
            self.by_key.remove_entry(key).unwrap_or_else(|| (key.to_owned(), Counter::default()));
        self.by_expiry.remove(&(counter.listed_ms, key.clone()));
        change(&mut counter);
        let of_holds = counter.holds.iter().map(|hold| hold.expires_ms);
        if let Some(soonest) =
            counter.uses.front().map(|&(_, expiry)| expiry).into_iter().chain(of_holds).min()
        {
            counter.listed_ms = soonest;
            self.by_expiry.insert((soonest, key.clone()));
            self.by_key.insert(key, counter);
        }
    }
}

impl Ledger for Table {
    type Error = Infallible;

    fn last_use(&self, key: &str) -> Result<Option<Use>, Infallible> {
        Ok(self.by_key.get(key).and_then(|counter| Some(counter.uses.back()?.0)))
    }

    fn first_use_after(&self, key: &str, time_ms: i64) -> Result<Option<Use>, Infallible> {
        let Some(Counter { uses, .. }) = self.by_key.get(key) else { return Ok(None) };
        Ok(uses.get(uses.partition_point(|(used, _)| used.time_ms <= time_ms)).map(|&(used, _)| used))
    }

    fn holds(&self, key: &str) -> Result<Vec<Hold>, Infallible> {
        Ok(self.by_key.get(key).map(|counter| counter.holds.clone()).unwrap_or_default())
    }

    fn put_use(&mut self, key: &str, added: Use, expires_ms: i64) -> Result<(), Infallible> {
        self.change(key, |counter| {
            counter.uses.pop_back_if(|(last, _)| last.time_ms == added.time_ms);
            counter.uses.push_back((added, expires_ms));
        });
        Ok(())
    }

    fn put_hold(&mut self, key: &str, hold: Hold) -> Result<(), Infallible> {
        self.change(key, |counter| counter.holds.push(hold));
        Ok(())
    }

    fn remove_hold(&mut self, key: &str, id: &str) -> Result<(), Infallible> {
        self.change(key, |counter| counter.holds.retain(|hold| hold.id != id));
        Ok(())
    }

    fn sweep(&mut self, now_ms: i64, count: usize) -> Result<(), Infallible> {
        for _ in 0..count {
            let Some((_, key)) = self.by_expiry.first().filter(|(due_ms, _)| *due_ms <= now_ms).cloned()
            else {
                break;
            };
            self.change(&key, |counter| {
                counter.uses.pop_front_if(|(_, expires_ms)| *expires_ms <= now_ms);
                counter.holds.retain(|hold| hold.expires_ms > now_ms);
            });
        }
        Ok(())
    }
}

impl Counters for Memory {
    fn reserve(&self, request: &Reserve) -> Result<Reserved, Error> {
        let Ok(reserved) = self.counters.with(|table| ledger::reserve(table, request, now_ms()));
        Ok(reserved)
    }

    fn release(&self, Release { keys, hold }: &Release) -> Result<(), Error> {
        let Ok(()) = self.counters.with(|table| keys.iter().try_for_each(|key| table.remove_hold(key, hold)));
        Ok(())
    }
}
