//! A bounded memory of recent answers. What hasn't been used for a whole generation is dropped.

use std::collections::BTreeMap;

/// A guess at what the map itself spends on an entry.
const ENTRY_BYTES: usize = 96;

#[derive(Debug)]
pub(crate) struct Memo<K, V, const GENERATION_BYTES: usize> {
    young: BTreeMap<K, (V, usize)>,
    old: BTreeMap<K, (V, usize)>,
    young_bytes: usize,
}

impl<K, V, const GENERATION_BYTES: usize> Default for Memo<K, V, GENERATION_BYTES> {
    fn default() -> Self {
        Self { young: BTreeMap::new(), old: BTreeMap::new(), young_bytes: 0 }
    }
}

impl<K: Ord + Copy, V, const GENERATION_BYTES: usize> Memo<K, V, GENERATION_BYTES> {
    pub fn get(&mut self, key: K) -> Option<&V> {
        if let Some((value, bytes)) = self.old.remove(&key) {
            self.insert(key, value, bytes);
        }
        self.young.get(&key).map(|(value, _)| value)
    }

    pub fn insert(&mut self, key: K, value: V, bytes: usize) {
        if self.young_bytes + bytes > GENERATION_BYTES {
            self.old = std::mem::take(&mut self.young);
            self.young_bytes = 0;
        }
        self.young_bytes += bytes + ENTRY_BYTES;
        self.young.insert(key, (value, bytes));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_what_is_used_and_drops_the_rest() {
        let mut memo = Memo::<u32, u32, 1000>::default();
        for key in 0..100 {
            memo.insert(key, key, 100);
            assert_eq!(memo.get(0), Some(&0));
        }
        assert_eq!(memo.get(1), None);
        assert!(memo.young.len() + memo.old.len() <= 12);
    }
}
