//! Every check's outcome for one body of evidence.

use std::collections::{BTreeMap, BTreeSet};

use url::Url;

use crate::baseline::Survey;
use crate::check::Run;
use crate::evidence::Visit;
use crate::{Budget, Check, Evidence, Finding, Obstacle, ObstacleKind, Outcome, Place, Profile, Usage, limits};

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Assessment {
    /// `None` when a folder or a local server does not say where it will live.
    pub public_origin: Option<Url>,
    pub profile: Profile,
    pub budget: Budget,
    pub usage: Usage,
    /// Why the site could not be judged, if it could not.
    pub obstacle: Option<Obstacle>,
    /// In the order of [`Check::all`].
    pub results: Vec<CheckResult>,
    /// The HTML pages that were read whole, the entry page first.
    pub pages: Vec<PageSummary>,
    pub(crate) survey: Survey,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CheckResult {
    pub check: &'static Check,
    pub outcome: Outcome,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PageSummary {
    pub place: Place,
    pub status: u16,
}

impl Assessment {
    pub fn of(evidence: &Evidence) -> Self {
        let obstacle = evidence.obstacle();
        let blinding = obstacle.as_ref().filter(|obstacle| obstacle.kind != ObstacleKind::NoPage);
        let mut page_checks = 0..;
        let results = Check::all().map(|check| {
            let mut outcome = Outcome::settle(match (blinding, &check.run) {
                (Some(obstacle), _) if !check.judges_the_entry() => Err(obstacle.gap()),
                (_, Run::Site(run)) => run(evidence),
                (_, Run::Page(_)) => {
                    let index = page_checks.next().unwrap_or_default();
                    let outcome = evidence.each_page(|page| Ok(page.outcomes[index].clone()));
                    Ok(outcome.despite(obstacle.iter().filter(|_| evidence.entry_page().is_none()).map(Obstacle::gap)))
                }
            });
            cap_findings(&mut outcome.findings);
            CheckResult { check, outcome }
        });
        let whole_pages = evidence.pages().filter(|page| page.gap.is_none() && blinding.is_none());
        let settings = evidence.settings();
        let knows_origin = settings.scope.public_is_stated() || !settings.is_stand_in();
        Self {
            public_origin: knows_origin.then(|| settings.scope.public().clone()),
            profile: evidence.profile(),
            budget: settings.budget,
            usage: evidence.usage(),
            results: results.collect(),
            pages: whole_pages.map(|page| PageSummary { place: page.place.clone(), status: page.status }).collect(),
            survey: Survey::of(evidence),
            obstacle,
        }
    }

    pub fn findings(&self) -> impl Iterator<Item = (&'static Check, &Finding)> {
        self.results.iter().flat_map(|result| result.outcome.findings.iter().map(|finding| (result.check, finding)))
    }
}

/// Keeps one page from filling the report. Those kept are the same ones in every scan.
fn cap_findings(findings: &mut Vec<Finding>) {
    let mut per_page: BTreeMap<Place, usize> = BTreeMap::new();
    findings.retain(|finding| {
        let count = per_page.entry(finding.page.clone()).or_default();
        *count += 1;
        *count <= limits::FINDINGS_PER_PAGE
    });
}

impl Evidence {
    /// The places that were examined as pages and are pages, to be [required](Self::require) of another scan.
    pub fn examined_pages(&self) -> BTreeSet<Place> {
        let pages = self.visits().filter(|(_, visit)| matches!(visit, Visit::Page(_)));
        pages.map(|(place, _)| place.clone()).collect()
    }
}
