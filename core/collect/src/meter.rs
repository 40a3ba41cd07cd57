//! Counts what goes over the wire, and stops at the budget.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use porchlight_checks::{Limit, Settings, Usage};
use tokio::time::Instant;

#[derive(Debug)]
pub(crate) struct Meter {
    allowed: Usage,
    pub deadline: Instant,
    requests: AtomicU64,
    bytes: AtomicU64,
}

impl Meter {
    pub fn new(settings: &Settings) -> Self {
        let pages = settings.max_pages.count();
        Self {
            allowed: settings.budget.total(pages),
            deadline: Instant::now() + settings.budget.time(pages),
            requests: AtomicU64::new(0),
            bytes: AtomicU64::new(0),
        }
    }

    /// Whether there is room for another request.
    pub fn peek(&self) -> Result<(), Limit> {
        match self.usage() {
            _ if Instant::now() >= self.deadline => Err(Limit::Time),
            used if used.bytes >= self.allowed.bytes => Err(Limit::Bytes),
            used if used.requests >= self.allowed.requests => Err(Limit::Requests),
            _ => Ok(()),
        }
    }

    /// Call before each request that is sent.
    pub fn take_request(&self) -> Result<(), Limit> {
        self.peek()?;
        let one_more = |sent: u64| (sent < self.allowed.requests).then_some(sent + 1);
        self.requests.fetch_update(Relaxed, Relaxed, one_more).map(drop).map_err(|_| Limit::Requests)
    }

    /// How many of `wanted` bytes may be kept.
    pub fn take_bytes(&self, wanted: usize) -> usize {
        let room = |used: u64| (self.allowed.bytes - used).min(wanted as u64);
        let (Ok(before) | Err(before)) = self.bytes.fetch_update(Relaxed, Relaxed, |used| Some(used + room(used)));
        room(before) as usize
    }

    pub fn usage(&self) -> Usage {
        Usage { requests: self.requests.load(Relaxed), bytes: self.bytes.load(Relaxed) }
    }
}
