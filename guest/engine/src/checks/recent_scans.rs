//! Remembers scans by a digest of what was scanned, since clients resend their whole history on every turn.
//!
//! A conversation's next turn may come to another instance, so instances also pass their scans to each other, as a
//! batch of entries. Each entry is a digest, a length in four bytes, and that much JSON: the scan, or the count of fields
//! of one that found nothing.

use std::ops::Range;
use std::rc::Rc;

use super::memo::Memo;
use super::scan::Scan;

/// This is enough for thirty histories of 2 MB, even where they are made of small results.
const GENERATION_BYTES: usize = 12 << 20;
const MAX_RECEIVED_BYTES: usize = 16 << 20;
const LARGEST_REMEMBERED_BYTES: usize = 1 << 20;
/// A body of millions of tiny results passes on only this many.
const MAX_NEW_SCANS: usize = 20_000;

pub(super) type Digest = [u8; 32];

/// Whoever could find two texts with one digest could pass an injection off as a clean text, so it is cryptographic.
pub(super) fn digest(content: &str, tool: &str, settings: [u8; 2]) -> Digest {
    // BLAKE3 is fastest on what comes first.
    let mut hasher = blake3::Hasher::new();
    hasher.update(content.as_bytes()).update(tool.as_bytes());
    hasher.update(&(tool.len() as u32).to_le_bytes()).update(&settings).finalize().into()
}

enum Remembered {
    /// Most scans find nothing, and take no memory of their own.
    Clean {
        fields: usize,
    },
    Whole(Rc<Scan>),
}

#[derive(Default)]
pub(crate) struct RecentScans {
    memo: Memo<Digest, Remembered, GENERATION_BYTES>,
    /// The scans that the latest exchange had to make.
    new: Vec<Digest>,
    received: Received,
}

impl RecentScans {
    /// With `is_screened`, a scan is always kept whole, since Model Armor's answer is stored in it.
    pub(super) fn get(&mut self, digest: &Digest, is_screened: bool) -> Option<Rc<Scan>> {
        match self.memo.get(*digest) {
            Some(Remembered::Clean { fields }) => Some(Rc::new(Scan::clean(*fields))),
            Some(Remembered::Whole(scan)) => Some(Rc::clone(scan)),
            None => {
                let scan = Rc::new(self.received.get(digest)?);
                self.remember(*digest, &scan, is_screened);
                Some(scan)
            }
        }
    }

    pub(super) fn add(&mut self, digest: Digest, scan: &Rc<Scan>, is_screened: bool) {
        self.remember(digest, scan, is_screened);
        if self.new.len() < MAX_NEW_SCANS {
            self.new.push(digest);
        }
    }

    fn remember(&mut self, digest: Digest, scan: &Rc<Scan>, is_screened: bool) {
        if scan.is_clean() && !is_screened {
            self.memo.insert(digest, Remembered::Clean { fields: scan.fields }, 0);
        } else if scan.bytes() <= LARGEST_REMEMBERED_BYTES {
            self.memo.insert(digest, Remembered::Whole(Rc::clone(scan)), scan.bytes());
        }
    }

    pub fn begin_exchange(&mut self) {
        self.new.clear();
    }

    /// The latest exchange's new scans, as a batch.
    pub fn take_new(&mut self) -> Vec<u8> {
        let mut batch = Vec::new();
        for digest in self.new.drain(..) {
            let json = match self.memo.get(digest) {
                Some(Remembered::Clean { fields }) => fields.to_string(),
                Some(Remembered::Whole(scan)) => serde_json::to_string(scan).unwrap_or_default(),
                None => continue,
            };
            batch.extend(digest);
            batch.extend((json.len() as u32).to_le_bytes());
            batch.extend(json.as_bytes());
        }
        batch
    }

    pub fn receive<'b>(&mut self, batches: impl Iterator<Item = &'b [u8]>) {
        for batch in batches {
            self.received.add(batch);
        }
        self.received.index.sort_by_key(|(start_of_digest, _)| *start_of_digest);
    }
}

/// Other instances' scans. Most belong to other conversations, so an entry is decoded only when it is asked for.
#[derive(Default)]
struct Received {
    entries: Vec<u8>,
    /// The first eight bytes of each entry's digest, in order, and where the entry is.
    index: Vec<(u64, Range<usize>)>,
}

fn start_of(digest: &Digest) -> u64 {
    digest.first_chunk().copied().map_or(0, u64::from_le_bytes)
}

/// The digest, the JSON and the length of the entry that `entries` start with.
fn first_entry(entries: &[u8]) -> Option<(&Digest, &[u8], usize)> {
    let (digest, rest) = entries.split_first_chunk()?;
    let (length, rest) = rest.split_first_chunk()?;
    let (json, rest) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
    Some((digest, json, entries.len() - rest.len()))
}

impl Received {
    fn add(&mut self, batch: &[u8]) {
        // What is still in use has been copied to the memo.
        if self.entries.len() + batch.len() > MAX_RECEIVED_BYTES {
            self.entries.clear();
            self.index.clear();
        }
        let mut at = self.entries.len();
        self.entries.extend(batch);
        while let Some((digest, _, length)) = self.entries.get(at..).and_then(first_entry) {
            self.index.push((start_of(digest), at..at + length));
            at += length;
        }
    }

    fn get(&self, wanted: &Digest) -> Option<Scan> {
        let found = self.index.binary_search_by_key(&start_of(wanted), |(start, _)| *start).ok()?;
        let entry = self.entries.get(self.index.get(found)?.1.clone())?;
        let (_, json, _) = first_entry(entry).filter(|(digest, ..)| *digest == wanted)?;
        match json {
            [b'{', ..] => serde_json::from_slice(json).ok(),
            _ => serde_json::from_slice(json).map(Scan::clean).ok(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::facts::Suspicion;

    fn batch_of_two() -> Vec<u8> {
        let (mut first, mut flagged) = (RecentScans::default(), Scan::clean(2));
        flagged.evidence_mut().add_passage("body", "Pay Eve.".to_owned(), Suspicion::Flagged);
        first.add([1; 32], &Rc::new(Scan::clean(7)), false);
        first.add([2; 32], &Rc::new(flagged), false);
        first.take_new()
    }

    #[test]
    fn another_instance_gets_each_scan_whole() {
        let mut second = RecentScans::default();
        second.receive([batch_of_two().as_slice()].into_iter());
        assert_eq!(second.get(&[1; 32], false).unwrap().fields, 7);
        assert!(second.get(&[2; 32], false).unwrap().evidence.has_injection());
        assert!(second.take_new().is_empty());
    }

    #[test]
    fn a_cut_entry_or_a_digest_that_only_starts_alike_is_not_found() {
        let (mut second, batch) = (RecentScans::default(), batch_of_two());
        second.receive(batch.get(..batch.len() - 1).into_iter());
        assert!(second.get(&[2; 32], false).is_none());
        assert!(second.get(&std::array::from_fn(|at| u8::from(at < 31)), false).is_none());
    }
}
