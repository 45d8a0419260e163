//! Approval requests in memory. When they fill their room, those that ended first make way.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::Memory;
use crate::Error;
use crate::approvals::{Approvals, Inserted, Listed, NewRequest, Record, Stage};

const MAX_BYTES: usize = 256 << 20;
/// Roughly what a request's state and its places in the indexes take.
const OVERHEAD: usize = 2048;

#[derive(Default)]
pub(super) struct Table {
    /// Each with the number of its last swap.
    by_id: HashMap<String, (NewRequest, i64)>,
    by_key: HashMap<String, String>,
    by_time: BTreeMap<Stage, BTreeSet<(i64, String)>>,
    by_swap: BTreeMap<i64, String>,
    swaps: i64,
    bytes: usize,
}

fn weight(request: &NewRequest) -> usize {
    OVERHEAD + request.summary.len() + request.call.len()
}

impl Table {
    fn stage(&mut self, stage: Stage) -> &mut BTreeSet<(i64, String)> {
        self.by_time.entry(stage).or_default()
    }

    fn put(&mut self, request: NewRequest, swap: i64) {
        let Record { id, stage, time_ms, keys, .. } = request.record.clone();
        for key in keys {
            self.by_key.entry(key).or_insert_with(|| id.clone());
        }
        self.stage(stage).insert((time_ms, id.clone()));
        if swap > 0 {
            self.by_swap.insert(swap, id.clone());
        }
        self.bytes += weight(&request);
        self.by_id.insert(id, (request, swap));
    }

    fn take(&mut self, id: &str) -> Option<NewRequest> {
        let (request, swap) = self.by_id.remove(id)?;
        for key in &request.record.keys {
            if self.by_key.get(key).is_some_and(|holder| holder == id) {
                self.by_key.remove(key);
            }
        }
        self.stage(request.record.stage).remove(&(request.record.time_ms, id.to_owned()));
        self.by_swap.remove(&swap);
        self.bytes -= weight(&request);
        Some(request)
    }

    /// False if no request ended at `until_ms` or earlier.
    fn delete_first_ended(&mut self, until_ms: i64) -> bool {
        let first = self.stage(Stage::Ended).first().filter(|(time_ms, _)| *time_ms <= until_ms).cloned();
        first.and_then(|(_, id)| self.take(&id)).is_some()
    }
}

impl Memory {
    fn part(&self, id: &str, pick: fn(&NewRequest) -> &String) -> Result<Option<String>, Error> {
        Ok(self.requests.with(|table| table.by_id.get(id).map(|(request, _)| pick(request).clone())))
    }
}

impl Approvals for Memory {
    fn insert(
        &self,
        new: &NewRequest,
        replaces: Option<&str>,
        max_pending: usize,
    ) -> Result<Inserted, Error> {
        Ok(self.requests.with(|table| {
            let holder = new.record.keys.first().and_then(|key| table.by_key.get(key));
            if holder.is_some_and(|holder| Some(holder.as_str()) != replaces) {
                return Inserted::Overtaken;
            }
            if table.stage(Stage::Pending).len() >= max_pending {
                return Inserted::Full;
            }
            while table.bytes + weight(new) > MAX_BYTES {
                if !table.delete_first_ended(i64::MAX) {
                    return Inserted::Full;
                }
            }
            for key in &new.record.keys {
                table.by_key.remove(key);
            }
            table.put(new.clone(), 0);
            Inserted::Yes
        }))
    }

    fn find(&self, keys: &[String]) -> Result<Vec<Option<String>>, Error> {
        Ok(self.requests.with(|table| keys.iter().map(|key| table.by_key.get(key).cloned()).collect()))
    }

    fn state(&self, id: &str) -> Result<Option<String>, Error> {
        self.part(id, |request| &request.record.state)
    }

    fn summary(&self, id: &str) -> Result<Option<String>, Error> {
        self.part(id, |request| &request.summary)
    }

    fn call(&self, id: &str) -> Result<Option<String>, Error> {
        self.part(id, |request| &request.call)
    }

    fn swap(&self, changes: &[(Record, Record)]) -> Result<bool, Error> {
        Ok(self.requests.with(|table| {
            let is_current = |old: &Record| {
                table.by_id.get(&old.id).is_some_and(|(kept, _)| kept.record.state == old.state)
            };
            if !changes.iter().all(|(old, _)| is_current(old)) {
                return false;
            }
            for (old, new) in changes {
                if let Some(request) = table.take(&old.id) {
                    table.swaps += 1;
                    table.put(NewRequest { record: new.clone(), ..request }, table.swaps);
                }
            }
            true
        }))
    }

    fn list(&self, stage: Stage, until_ms: i64, limit: usize) -> Result<Vec<Listed>, Error> {
        Ok(self.requests.with(|table| {
            let latest_first = table.by_time.get(&stage).into_iter().flatten().rev();
            latest_first
                .filter(|(time_ms, _)| *time_ms <= until_ms)
                .filter_map(|(_, id)| table.by_id.get(id))
                .take(limit)
                .map(|(kept, _)| Listed { state: kept.record.state.clone(), summary: kept.summary.clone() })
                .collect()
        }))
    }

    fn delete_ended(&self, until_ms: i64, limit: usize) -> Result<usize, Error> {
        Ok(self.requests.with(|table| (0..limit).take_while(|_| table.delete_first_ended(until_ms)).count()))
    }

    fn changes(&self, since: i64) -> Result<(i64, Vec<String>), Error> {
        Ok(self.requests.with(|table| {
            (table.swaps, table.by_swap.range(since.saturating_add(1)..).map(|(_, id)| id.clone()).collect())
        }))
    }

    /// No other replica can reach this memory.
    fn post_note(&self, _: &str, _: &str, _: i64) -> Result<(), Error> {
        Ok(())
    }

    fn notes(&self, _: &str, _: i64) -> Result<Vec<String>, Error> {
        Ok(Vec::new())
    }

    /// No earlier release wrote here.
    fn unmigrated(&self, _: usize) -> Result<Vec<String>, Error> {
        Ok(Vec::new())
    }

    fn migrate(&self, _: &[NewRequest]) -> Result<(), Error> {
        Ok(())
    }
}
