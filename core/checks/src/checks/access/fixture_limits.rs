use crate::check::Run;
use crate::outcome::Judged;
use crate::{Assessment, Baseline, Budget, Cause, Check, Evidence, Finding, Gap, Level, Limit, Outcome, Place};

pub const CHECK: Check = Check {
    id: "fixture-limits",
    revision: 1,
    level: Level::Block,
    title: "The six first resources fit 6 requests, 64 KiB and 2 redirects",
    why: "An agent on a tight budget reads the entry page, robots.txt, agents.md, agent.json, the sitemap and llms.txt. What does not fit goes unread.",
    fix: "Serve these six without redirects, compress them, move inline data out of the entry page, and split a large sitemap under an index.",
    run: Run::Site(run),
};

const BYTES: &str = "bytes";

#[derive(Default)]
struct Measure {
    requests: u64,
    sizes: Vec<(Place, u64)>,
    /// Resources that redirect, with the length of each chain.
    chains: Vec<(Place, usize)>,
    /// The limit that stopped a request, under the fixture budget itself.
    stopped_by: Vec<Limit>,
    gaps: Vec<Gap>,
}

impl Measure {
    fn of(evidence: &Evidence) -> Self {
        let mut measure = Self::default();
        for request in
            evidence.first_resources().into_iter().filter(|request| evidence.out_of_reach(&request.place).is_none())
        {
            measure.requests += 1;
            let gap = match evidence.answer(request.ask, &request.place) {
                Ok(answer) => {
                    measure.requests += answer.redirects.len() as u64;
                    measure.sizes.push((request.place.clone(), answer.wire_bytes));
                    measure.chains.extend(
                        (!answer.redirects.is_empty()).then(|| (request.place.clone(), answer.redirects.len())),
                    );
                    answer.hindrance().or_else(|| answer.whole().err().filter(|gap| gap.cause.is_failure_to_collect()))
                }
                Err(gap) => Some(gap),
            };
            if let Some(Gap { cause: Cause::OverBudget(limit), .. }) = gap {
                measure.stopped_by.extend((evidence.settings().budget == Budget::Fixture).then_some(limit));
            }
            measure.gaps.extend(gap);
        }
        measure
    }

    fn bytes(&self) -> u64 {
        self.sizes.iter().map(|(_, bytes)| bytes).sum()
    }
}

fn run(evidence: &Evidence) -> Judged {
    let (measure, entry) = (Measure::of(evidence), evidence.scope().entry());
    let (allowed, bytes) = (Budget::Fixture.total(0), measure.bytes());
    let sizes =
        measure.sizes.iter().map(|(place, bytes)| format!("{place} {}", kib(*bytes))).collect::<Vec<_>>().join(", ");
    let mut findings = Vec::new();
    // Being stopped proves the site too large only if its own bytes filled the budget, and not those of retries.
    if bytes > allowed.bytes || bytes == allowed.bytes && measure.stopped_by.contains(&Limit::Bytes) {
        let total = if bytes > allowed.bytes { format!("{}, which is more", kib(bytes)) } else { "more".to_owned() };
        let finding = Finding::failure(&entry, BYTES, format!("the six first resources weigh {total} than 64 KiB"))
            .observed(&sizes);
        findings.push(
            finding.fix(
                "Compress them, move inline data out of the entry page, and split a large sitemap under an index.",
            ),
        );
    }
    for (place, length) in measure.chains.iter().filter(|_| measure.requests > allowed.requests) {
        let (code, message) = match length {
            ..=2 => (
                "requests",
                format!("its redirect takes the six first resources to {} requests, more than 6", measure.requests),
            ),
            _ => ("redirects", "it is behind more than 2 redirects".to_owned()),
        };
        findings
            .push(Finding::failure(place, code, message).fix("Serve the file at this address, without a redirect."));
    }
    let room = format!(
        "{} and {} of 6 requests used, {} left: {sizes}",
        kib(bytes),
        measure.requests,
        kib(allowed.bytes.saturating_sub(bytes))
    );
    Ok(Outcome::pass(room).unless(findings).despite(measure.gaps))
}

fn kib(bytes: u64) -> String {
    format!("{:.1} KiB", bytes as f64 / 1024.0)
}

pub(crate) fn total_bytes(evidence: &Evidence) -> u64 {
    Measure::of(evidence).bytes()
}

fn growth_factor(baseline: &Baseline, assessment: &Assessment) -> f64 {
    assessment.survey.first_resources_bytes as f64 / (baseline.first_resources_kib.max(1) * 1024) as f64
}

/// The change that happens to add the last few bytes is not the one that made the site heavy.
pub(crate) fn excuse(
    check: &Check,
    finding: &Finding,
    baseline: &Baseline,
    assessment: &Assessment,
) -> Option<&'static str> {
    let crept = assessment.budget != Budget::Fixture && growth_factor(baseline, assessment) < 1.1;
    (check.id == CHECK.id && finding.code == BYTES && crept)
        .then_some("they crept past the limit, growing by less than a tenth")
}

/// A site that is over the limit already cannot regress on it, so steep growth is pointed out instead.
pub(crate) fn growth(baseline: &Baseline, assessment: &Assessment) -> Option<Finding> {
    let was_over = baseline.checks.get(CHECK.id)?.findings.values().flatten().any(|known| known.code == BYTES);
    let (_, over) = assessment.findings().find(|(check, finding)| check.id == CHECK.id && finding.code == BYTES)?;
    let message = format!(
        "the six first resources grew from {} KiB to {}",
        baseline.first_resources_kib,
        kib(assessment.survey.first_resources_bytes)
    );
    (was_over && growth_factor(baseline, assessment) >= 1.5).then(|| Finding { message, ..over.clone() })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Status::*;
    use crate::testing::{Response, Site, prose};

    #[test]
    fn the_verdict_is_the_same_under_every_budget() {
        let behind = |hops: usize| {
            let chain = (0..hops).fold(Site::healthy(), |site, hop| {
                site.with(
                    &format!("/llms.txt{}", "x".repeat(hop)),
                    Response::redirect(&format!("/llms.txt{}", "x".repeat(hop + 1))),
                )
            });
            chain.with(&format!("/llms.txt{}", "x".repeat(hops)), Response::text("# Tea"))
        };
        let cases = [
            ("light", Site::healthy(), Pass),
            ("heavy", Site::healthy().with_listed_page("/", &prose(70_000)), Fail),
            ("slow", Site::healthy().with("/agents.md", Response::failing(Cause::TimedOut)), Inconclusive),
        ];
        for budget in [Budget::Fixture, Budget::Methodology, Budget::Site] {
            for (name, site, status) in &cases {
                assert_eq!(
                    site.outcome_with(&CHECK, |settings| settings.budget = budget).status,
                    *status,
                    "{name} {budget}"
                );
            }
        }
        for (hops, code) in [(1, "requests"), (3, "redirects")] {
            assert_eq!(behind(hops).outcome_with(&CHECK, |_| {}).findings[0].code, code);
        }
    }
}
