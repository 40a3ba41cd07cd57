//! A budget that refills with time.

use std::time::Duration;

use tokio::time::Instant;

/// It can be overdrawn once, since a cost is known only afterwards.
pub struct Allowance {
    per_second: f64,
    /// The time that it takes to fill from empty.
    depth: Duration,
    full_at: Instant,
}

impl Allowance {
    pub fn new(per_second: f64, most: f64) -> Self {
        Self { per_second, depth: Duration::from_secs_f64(most / per_second), full_at: Instant::now() }
    }

    pub fn spend(&mut self, amount: f64, now: Instant) {
        self.full_at = self.full_at.max(now) + Duration::from_secs_f64(amount / self.per_second);
    }

    /// How long until something is left.
    pub fn wait(&self, now: Instant) -> Duration {
        self.full_at.saturating_duration_since(now).saturating_sub(self.depth)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_overdraft_is_waited_off_and_idle_time_is_not_hoarded() {
        let (mut allowance, later) = (Allowance::new(5.0, 100.0), Instant::now() + Duration::from_secs(3600));
        allowance.spend(100.0, later);
        assert_eq!(allowance.wait(later), Duration::ZERO);
        allowance.spend(50.0, later);
        assert_eq!(allowance.wait(later), Duration::from_secs(10));
    }
}
