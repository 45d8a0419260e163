//! How a reservation is decided, in memory and in SQLite. Valkey does the same in reserve.lua.

use crate::counters::{Amount, Counter, Reserve, Reserved};

/// What was added to a counter in one millisecond. The totals may wrap around, and their difference stays right.
#[derive(Clone, Copy)]
pub(crate) struct Use {
    pub time_ms: i64,
    pub before: u128,
    pub after: u128,
}

#[derive(Clone)]
pub(crate) struct Hold {
    pub id: String,
    pub amount: u128,
    pub expires_ms: i64,
}

/// The counters of one back end, while nobody else can change them.
pub(crate) trait Ledger {
    type Error;

    fn last_use(&self, key: &str) -> Result<Option<Use>, Self::Error>;
    fn first_use_after(&self, key: &str, time_ms: i64) -> Result<Option<Use>, Self::Error>;
    /// Lapsed ones may be among them.
    fn holds(&self, key: &str) -> Result<Vec<Hold>, Self::Error>;
    /// It takes the place of a use with the same time.
    fn put_use(&mut self, key: &str, added: Use, expires_ms: i64) -> Result<(), Self::Error>;
    fn put_hold(&mut self, key: &str, hold: Hold) -> Result<(), Self::Error>;
    fn remove_hold(&mut self, key: &str, id: &str) -> Result<(), Self::Error>;
    /// Deletes at most `count` expired uses, and as many lapsed holds.
    fn sweep(&mut self, now_ms: i64, count: usize) -> Result<(), Self::Error>;
}

pub(crate) fn reserve<L: Ledger>(
    ledger: &mut L,
    request: &Reserve,
    now_ms: i64,
) -> Result<Reserved, L::Error> {
    let time_ms = request.time_ms.map_or(now_ms, |time_ms| time_ms as i64);
    let (mut used, mut fits) = (Vec::new(), true);
    for counter in &request.counters {
        let mut total = in_window(ledger, counter, time_ms)?;
        let mut is_held = false;
        for hold in ledger.holds(&counter.key)?.iter().filter(|hold| hold.expires_ms > now_ms) {
            if Some(&hold.id) == request.hold.as_ref() && hold.amount >= counter.amount.0 {
                is_held = true;
            } else {
                total = total.saturating_add(hold.amount);
            }
        }
        let is_within = counter.max.is_none_or(|max| total.saturating_add(counter.amount.0) <= max.0);
        fits &= is_held || is_within || counter.amount.0 == 0;
        used.push(Amount(total));
    }
    if fits && !request.is_trial {
        for counter in request.counters.iter().filter(|counter| counter.amount.0 > 0) {
            write(ledger, request, counter, time_ms, now_ms)?;
        }
        // More can go than has come, so what has expired never piles up.
        ledger.sweep(now_ms, request.counters.len() + 1)?;
    }
    Ok(request.answer(fits, used))
}

fn in_window<L: Ledger>(ledger: &L, counter: &Counter, time_ms: i64) -> Result<u128, L::Error> {
    let Some(first) = ledger.first_use_after(&counter.key, time_ms - counter.window_ms as i64)? else {
        return Ok(0);
    };
    Ok(ledger.last_use(&counter.key)?.unwrap_or(first).after.wrapping_sub(first.before))
}

fn write<L: Ledger>(
    ledger: &mut L,
    request: &Reserve,
    counter: &Counter,
    time_ms: i64,
    now_ms: i64,
) -> Result<(), L::Error> {
    let (key, amount) = (&counter.key, counter.amount.0);
    if let Some(id) = &request.hold {
        ledger.remove_hold(key, id)?;
        if let Some(hold_ms) = request.hold_ms {
            return ledger
                .put_hold(key, Hold { id: id.clone(), amount, expires_ms: now_ms + hold_ms as i64 });
        }
    }
    let added = match ledger.last_use(key)? {
        // Totals must grow with time, so a use from a clock that is behind joins the latest one.
        Some(last) if last.time_ms >= time_ms => Use { after: last.after.wrapping_add(amount), ..last },
        Some(last) => Use { time_ms, before: last.after, after: last.after.wrapping_add(amount) },
        None => Use { time_ms, before: 0, after: amount },
    };
    ledger.put_use(key, added, now_ms + counter.kept_ms())
}
