//! The shape of a check: a constant descriptor above one function.

use serde::{Deserialize, Serialize};

use crate::evidence::Page;
use crate::outcome::Judged;
use crate::{Evidence, Row};

#[derive(Debug)]
pub struct Check {
    /// States the healthy condition, and outlives any rewording.
    pub id: &'static str,
    /// Raised whenever the same evidence could get another outcome, so that an upgrade never fails a build.
    pub revision: u16,
    pub level: Level,
    pub title: &'static str,
    pub why: &'static str,
    pub fix: &'static str,
    pub(crate) run: Run,
}

/// What a new failing finding does to the gate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Block,
    /// For heuristics.
    Warn,
    /// The gate says nothing of it.
    Off,
}

impl Level {
    pub fn name(self) -> &'static str {
        match self {
            Self::Block => "block",
            Self::Warn => "warn",
            Self::Off => "off",
        }
    }
}

/// A check asks for the evidence that it needs. What has not been fetched comes back as a gap, which the planner
/// turns into a request before it runs the check again; so a check is also its own plan.
#[derive(Debug)]
pub(crate) enum Run {
    /// Runs on each HTML page while its parsed form is at hand.
    Page(fn(&Page<'_>) -> Judged),
    /// Runs once, on the documents and on what is kept of the pages.
    Site(fn(&Evidence) -> Judged),
    Reserved,
}

impl Check {
    /// The methodology's rows in their order, then the checks beyond them.
    pub fn all() -> impl Iterator<Item = &'static Self> {
        crate::checks::CHECKS.iter().copied()
    }

    pub fn named(id: &str) -> Option<&'static Self> {
        Self::all().find(|check| check.id == id)
    }

    /// Whether the check still has something to say when the entry page is down.
    pub(crate) fn judges_the_entry(&self) -> bool {
        self.id == crate::checks::access::secure_entry::CHECK.id
    }

    /// The check's row in the methodology, if it has one.
    pub fn row(&self) -> Option<&'static Row> {
        Row::of(self.id)
    }
}
