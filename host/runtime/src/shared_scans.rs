//! Passes scans from one instance to the others, so that a long history is scanned once, whichever instance gets its
//! next turn. The batches are opaque here.

use std::collections::VecDeque;

/// A smaller request is scanned in about the time that sharing would take.
pub(crate) const SMALLEST_REQUEST_BYTES: usize = 32 << 10;
const MAX_BYTES: usize = 16 << 20;
/// An instance is given at most this many times its request's size, so catching up never costs more than the check.
const MAX_SHARE_OF_REQUEST: usize = 4;

#[derive(Default)]
pub(crate) struct SharedScans {
    /// The newest is last.
    batches: VecDeque<Vec<u8>>,
    bytes: usize,
    /// How many batches were ever added.
    count: usize,
}

impl SharedScans {
    /// The newest batches for an instance that has `seen` this many. It has then seen all.
    pub fn unseen(&self, seen: &mut usize, request_bytes: usize) -> Vec<Vec<u8>> {
        let (unseen, mut bytes) = (self.count - std::mem::replace(seen, self.count), 0);
        let fits = |batch: &&Vec<u8>| {
            bytes += batch.len();
            bytes <= request_bytes * MAX_SHARE_OF_REQUEST
        };
        self.batches.iter().rev().take(unseen).take_while(fits).cloned().collect()
    }

    /// Adds a batch of an instance that has `seen` this many.
    pub fn add(&mut self, batch: Vec<u8>, seen: &mut usize) {
        if batch.is_empty() {
            return;
        }
        *seen += usize::from(*seen == self.count);
        self.count += 1;
        self.bytes += batch.len();
        self.batches.push_back(batch);
        while self.bytes > MAX_BYTES {
            self.bytes -= self.batches.pop_front().map_or(self.bytes, |oldest| oldest.len());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_instance_gets_each_batch_of_the_others_once() {
        let (mut shared, mut first, mut second) = (SharedScans::default(), 0, 0);
        shared.add(vec![1], &mut first);
        shared.add(vec![2], &mut first);
        assert!(shared.unseen(&mut first, 100).is_empty());
        assert_eq!(shared.unseen(&mut second, 100), [[2], [1]]);
        assert!(shared.unseen(&mut second, 100).is_empty());
    }

    #[test]
    fn what_is_kept_and_what_is_handed_out_are_bounded() {
        let mut shared = SharedScans::default();
        (0..20).for_each(|_| shared.add(vec![0; 1 << 20], &mut 0));
        assert_eq!(shared.unseen(&mut 0, 1 << 25).len(), 16);
        assert_eq!(shared.unseen(&mut 0, 1 << 20).len(), 4);
    }
}
