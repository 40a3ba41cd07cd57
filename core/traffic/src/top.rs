//! Counts the commonest of endlessly many subjects in bounded memory (lossy counting).

use std::collections::HashMap;

use crate::AgentId;

#[derive(Debug)]
pub(crate) struct Top {
    capacity: usize,
    len: usize,
    /// The most that a subject which is not in the table can have had.
    floor: u64,
    by_agent: Vec<HashMap<Box<str>, Entry>>,
    /// Requests whose subject was pushed out before they were taken.
    pub forgotten: u64,
}

#[derive(Debug)]
struct Entry {
    /// Never more than the truth.
    count: u64,
    /// The floor when it came in, so that a subject which becomes common late can still displace an old one.
    head_start: u64,
    taken: u64,
}

impl Top {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, len: 0, floor: 0, by_agent: Vec::new(), forgotten: 0 }
    }

    pub fn add(&mut self, agent: AgentId, subject: &str) {
        if self.by_agent.len() <= agent.0 {
            self.by_agent.resize_with(agent.0 + 1, HashMap::new);
        }
        if let Some(entry) = self.by_agent[agent.0].get_mut(subject) {
            entry.count += 1;
            return;
        }
        if self.len >= self.capacity {
            self.drop_rarer_half();
        }
        self.by_agent[agent.0].insert(subject.into(), Entry { count: 1, head_start: self.floor, taken: 0 });
        self.len += 1;
    }

    fn drop_rarer_half(&mut self) {
        let entries = self.by_agent.iter().flat_map(HashMap::values);
        let mut ranks: Vec<u64> = entries.map(|entry| entry.count + entry.head_start).collect();
        self.floor = *ranks.select_nth_unstable(self.len / 2).1;
        for table in &mut self.by_agent {
            let rare = table.extract_if(|_, entry| entry.count + entry.head_start <= self.floor);
            self.forgotten += rare.map(|(_, entry)| entry.count - entry.taken).sum::<u64>();
            table.shrink_to(2 * table.len());
        }
        self.len = self.by_agent.iter().map(HashMap::len).sum();
    }

    /// What was added since the last time, for the subjects that `release` lets out, given their count so far.
    pub fn take(&mut self, mut release: impl FnMut(&str, u64) -> bool) -> Vec<(AgentId, String, u64)> {
        let mut taken = Vec::new();
        for (agent, table) in self.by_agent.iter_mut().enumerate() {
            for (subject, entry) in table {
                if entry.count > entry.taken && release(subject, entry.count) {
                    taken.push((AgentId(agent), subject.to_string(), entry.count - entry.taken));
                    entry.taken = entry.count;
                }
            }
        }
        taken
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_common_subject_outlasts_a_flood_even_if_it_comes_late() {
        let mut top = Top::new(64);
        for number in 0..20_000 {
            top.add(AgentId(number % 3), &format!("/{number}"));
            if number >= 10_000 && number % 10 == 0 {
                top.add(AgentId(0), "/tea");
            }
            assert!(top.len <= 64);
        }
        let taken = top.take(|_, _| true);
        let tea = taken.iter().find(|row| row.1 == "/tea").unwrap().2;
        assert!((990..=1000).contains(&tea), "{tea}");
        assert_eq!(taken.iter().map(|row| row.2).sum::<u64>() + top.forgotten, 21_000);
        assert!(top.take(|_, _| true).is_empty());
    }
}
