//! The six-tier checklist, as a view over the checks. It requests nothing itself.

mod inputs;
mod rule;

use std::sync::LazyLock;

use serde::Serialize;

pub use self::inputs::{ChecklistInputs, RepositoryGuide};
use self::rule::{Rule, Sources};
use crate::{CheckResult, Evidence};

/// One line of the checklist.
#[derive(Debug)]
#[non_exhaustive]
pub struct ChecklistItem {
    pub id: &'static str,
    /// 1 to 6, and 7 for the closing section.
    pub tier: u8,
    pub group: &'static str,
    pub title: &'static str,
    pub next_step: &'static str,
    rule: Rule,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ItemStatus {
    Done,
    NotDone,
    NotApplicable,
    /// The evidence was not seen, or does not settle it.
    Unknown,
    /// Only a person can judge it. An attestation is shown beside this status, and never turns it into `Done`.
    Manual,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ItemResult {
    pub item: &'static ChecklistItem,
    pub status: ItemStatus,
    /// Why it is not done, unknown or not applicable. It may quote the site.
    pub reason: Option<String>,
    /// The owner's note, which may be empty, if the config attests the item.
    pub attestation: Option<String>,
}

static ITEMS: LazyLock<Vec<ChecklistItem>> = LazyLock::new(|| {
    let (mut items, mut tier, mut group) = (Vec::new(), 0, "");
    for line in include_str!("items.txt").lines().filter(|line| !line.starts_with('#')) {
        if let Some((number, name)) = line.strip_prefix("= ").and_then(|heading| heading.split_once(' ')) {
            (tier, group) = (number.parse().expect("a group starts with its tier"), name);
            continue;
        }
        let columns: Vec<&str> = line.split(" | ").collect();
        let [id, rule, title, next_step] = columns.try_into().expect("an item has four columns");
        items.push(ChecklistItem { id, tier, group, title, next_step, rule: Rule::parse(rule) });
    }
    items
});

impl ChecklistItem {
    pub fn all() -> &'static [Self] {
        &ITEMS
    }

    pub fn is_manual(&self) -> bool {
        self.rule.is_manual
    }

    /// The checks that decide it or, for a manual item, whether it applies.
    pub fn checks(&self) -> impl Iterator<Item = &'static str> {
        self.rule.terms.iter().map(|term| term.check)
    }

    pub fn tier_name(&self) -> &'static str {
        match self.tier {
            1 => "Foundation",
            2 => "Content quality",
            3 => "Structured data",
            4 => "Discovery endpoints",
            5 => "Developer experience",
            6 => "Advanced",
            _ => "End to end",
        }
    }

    /// What to do about one point of a check.
    pub(crate) fn step_for(check: &str, point: &str) -> Option<&'static str> {
        let item = ITEMS.iter().find(|item| !item.is_manual() && item.rule.rests_on(check, point));
        item.map(|item| item.next_step)
    }
}

/// `blinded_by` says why nothing of the site could be seen, if that is so.
pub(crate) fn of(evidence: &Evidence, results: &[CheckResult], blinded_by: Option<&str>) -> Vec<ItemResult> {
    let sources = Sources::new(evidence, results, blinded_by);
    let result = |item: &'static ChecklistItem| {
        let (status, reason) = item.rule.decide(&sources);
        let attestation = evidence.settings().checklist.attested.get(item.id).filter(|_| status == ItemStatus::Manual);
        ItemResult { item, status, reason, attestation: attestation.cloned() }
    };
    ITEMS.iter().map(result).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::testing::{Response, Site};
    use crate::{Assessment, Budget, Cause, Check, Settings};

    fn result(site: &Site, id: &str, adjust: impl FnOnce(&mut Settings)) -> ItemResult {
        let list = Assessment::of(&site.evidence_with(adjust)).checklist;
        list.into_iter().find(|result| result.item.id == id).unwrap()
    }

    #[test]
    fn every_item_is_mapped_to_checks_or_manual() {
        let ids: BTreeSet<&str> = ITEMS.iter().map(|item| item.id).collect();
        assert_eq!(ids.len(), ITEMS.len());
        for item in ChecklistItem::all() {
            assert!(item.is_manual() || item.checks().next().is_some(), "{}", item.id);
            assert!(item.checks().all(|id| Check::named(id).is_some()), "{}", item.id);
        }
    }

    #[test]
    fn nothing_is_done_on_a_site_that_is_down() {
        let site = Site::healthy().with("/", Response::failing(Cause::TimedOut));
        let list = Assessment::of(&site.evidence_with(|_| {})).checklist;
        assert!(list.iter().all(|result| matches!(result.status, ItemStatus::Unknown | ItemStatus::Manual)));
    }

    #[test]
    fn what_was_not_seen_is_unknown() {
        let slow = Site::healthy().with("/llms.txt", Response::failing(Cause::TimedOut));
        assert_eq!(result(&slow, "llms-summary", |_| {}).status, ItemStatus::Unknown);
        for id in ["ai-present", "skills-digests", "full-present", "repo-present", "analytics-agents", "ask-answers"] {
            let unasked = result(&Site::healthy(), id, |settings| settings.budget = Budget::Fixture);
            assert_eq!(unasked.status, ItemStatus::Unknown, "{id}");
        }
    }

    #[test]
    fn an_item_fails_only_for_its_own_reason() {
        let site = Site::healthy().with("/llms.txt", Response::text("# Tea\n\n## Pages\n\n- [Gone](/gone): Lost\n"));
        let status = |id| result(&site, id, |_| {}).status;
        assert_eq!([status("llms-h1"), status("llms-descriptions")], [ItemStatus::Done; 2]);
        assert_eq!(status("llms-summary"), ItemStatus::NotDone);
    }

    #[test]
    fn an_attested_item_stays_manual() {
        let attested = result(&Site::healthy(), "answer-first", |settings| {
            settings.checklist.attested.insert("answer-first".to_owned(), "Read in May".to_owned());
        });
        assert_eq!((attested.status, attested.attestation.as_deref()), (ItemStatus::Manual, Some("Read in May")));
    }
}
