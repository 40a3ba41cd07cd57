//! Remembers what lookups found, and that they failed.

use std::collections::HashMap;
use std::hash::Hash;

const FAILURE_MS: i64 = 300_000;

#[derive(Debug)]
pub(super) struct Cache<K, V> {
    capacity: usize,
    entries: HashMap<K, Entry<V>>,
    next_sweep_ms: i64,
}

#[derive(Debug)]
pub(super) struct Entry<V> {
    /// The last good answer, which outlives a failure.
    pub value: Option<V>,
    pub found_ms: i64,
    expires_ms: i64,
}

impl<K: Hash + Eq, V> Cache<K, V> {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, entries: HashMap::new(), next_sweep_ms: i64::MIN }
    }

    pub fn fresh(&self, key: &K, now_ms: i64) -> Option<&Entry<V>> {
        self.entries.get(key).filter(|entry| now_ms < entry.expires_ms)
    }

    /// Fresh entries are never pushed out, so the capacity also limits how many lookups visitors can cause.
    pub fn has_room(&mut self, key: &K, now_ms: i64) -> bool {
        if self.entries.len() >= self.capacity && now_ms >= self.next_sweep_ms {
            self.entries.retain(|own, entry| own == key || now_ms < entry.expires_ms);
            self.next_sweep_ms = now_ms + 1000;
        }
        self.entries.len() < self.capacity || self.entries.contains_key(key)
    }

    pub fn learn(&mut self, key: K, value: Option<V>, lifetime_ms: i64, now_ms: i64) {
        let entry = self.entries.entry(key).or_insert(Entry { value: None, found_ms: now_ms, expires_ms: now_ms });
        match value {
            Some(_) => *entry = Entry { value, found_ms: now_ms, expires_ms: now_ms + lifetime_ms },
            None => entry.expires_ms = now_ms + FAILURE_MS,
        }
    }
}
