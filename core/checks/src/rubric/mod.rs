//! The probe rubric: three tiers and five strict probes, as a view over the evidence. It asks for nothing itself.

mod markdown;
mod platform;

pub(crate) use markdown::{MarkdownProbes, stem};
pub use platform::{Platform, Subdomain};
use serde::Serialize;

use crate::checks::well_known::mcp_server_answers;
use crate::evidence::Lookup;
use crate::protocols::api_catalog;
use crate::protocols::discovery::Stop;
use crate::{Basis, CheckResult, Evidence, Operator, Purpose, Status};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Rubric {
    /// The highest that holds: 0 none, 1 declared, 2 a probe passed, 3 a journey completed.
    pub tier: u8,
    /// Whether robots.txt welcomes AI agents in so many words. `None` if it could not be read.
    pub declared: Option<bool>,
    pub probes: Probes,
    /// The hosted platform that serves the site, and may pass probes on its behalf.
    pub platform: Option<Platform>,
    pub subdomain: Option<Subdomain>,
}

/// `None` where the probe could not be asked, or its answer settles nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Probes {
    pub markdown_negotiation: Option<bool>,
    pub markdown_twin: Option<bool>,
    pub llms_txt: Option<bool>,
    pub api_catalog: Option<bool>,
    pub mcp_server: Option<bool>,
}

impl Probes {
    /// Each with its name for people.
    pub fn named(&self) -> [(&'static str, Option<bool>); 5] {
        [
            ("Markdown negotiation", self.markdown_negotiation),
            ("Markdown twin", self.markdown_twin),
            ("llms.txt", self.llms_txt),
            ("API catalog", self.api_catalog),
            ("MCP server", self.mcp_server),
        ]
    }

    fn of(evidence: &Evidence) -> Self {
        let on_any_page = |probe: fn(&MarkdownProbes) -> Option<bool>| {
            evidence.pages().next()?;
            any(evidence.pages().map(|page| probe(&page.markdown)))
        };
        Self {
            markdown_negotiation: on_any_page(|page| page.negotiates),
            markdown_twin: on_any_page(|page| page.has_twin),
            llms_txt: evidence.llms_txt().ok().and_then(|lookup| match lookup {
                Lookup::Found(file) => {
                    file.text().ok().map(|text| !text.trim().is_empty() && !matches!(file.json(), Ok(Ok(_))))
                }
                _ => Some(false),
            }),
            api_catalog: match api_catalog::find(evidence) {
                Ok(catalog) => Some(!api_catalog::read(&mut catalog.review(evidence), &catalog.root).is_empty()),
                Err(Stop::Unseen(_)) => None,
                Err(_) => Some(false),
            },
            mcp_server: mcp_server_answers::probe(evidence),
        }
    }
}

/// True if one is; false only if all are known to be.
pub(crate) fn any(answers: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut so_far = Some(false);
    for answer in answers {
        match answer {
            Some(true) => return answer,
            None => so_far = None,
            Some(false) => {}
        }
    }
    so_far
}

impl Rubric {
    pub(crate) fn of(evidence: &Evidence, results: &[CheckResult]) -> Self {
        let subdomain = Subdomain::of(evidence.scope());
        if evidence.obstacle().is_some_and(|obstacle| obstacle.kind != crate::ObstacleKind::NoPage) {
            return Self { subdomain, ..Self::default() };
        }
        let (probes, declared) = (Probes::of(evidence), welcomes_agents(evidence));
        let has_journey = results.iter().any(|CheckResult { check, outcome }| {
            check.id == "journey" && outcome.status == Status::Pass && outcome.basis == Basis::Verified
        });
        let tier = match () {
            () if has_journey => 3,
            () if probes.named().iter().any(|(_, answer)| *answer == Some(true)) => 2,
            () => u8::from(declared == Some(true)),
        };
        let platform = evidence.entry_page().and_then(|entry| entry.platform).or(Platform::by_host(evidence.scope()));
        Self { tier, declared, probes, platform, subdomain }
    }

    pub fn tier_name(&self) -> &'static str {
        match self.tier {
            0 => "nothing declared or verified",
            1 => "declared",
            2 => "probe-verified",
            _ => "behaviourally verified",
        }
    }
}

/// Silence is no welcome: an AI agent must be let in by name, or under a `Content-Signal` that says yes to an AI use.
fn welcomes_agents(evidence: &Evidence) -> Option<bool> {
    let robots = evidence.robots().ok()?;
    let says_yes = |purpose| robots.is_some_and(|robots| robots.signal_for(purpose) == Some(true));
    let is_signalled = says_yes(Purpose::User) || says_yes(Purpose::Training);
    Some(Operator::table(evidence).iter().any(|operator| {
        operator.agent.is_for_ai() && operator.allowed == Some(true) && (operator.is_named || is_signalled)
    }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Response, Site, page, prose};
    use crate::{Assessment, Budget, Cause, Check, Outcome};

    fn rubric(site: &Site) -> Rubric {
        Assessment::of(&site.evidence_with(|_| {})).rubric
    }

    #[test]
    fn only_a_stated_welcome_reaches_the_first_tier() {
        let cases = [
            ("User-agent: *\nAllow: /", 0),
            ("User-agent: Googlebot\nAllow: /", 0),
            ("User-agent: GPTBot\nDisallow: /", 0),
            ("User-agent: *\nContent-Signal: search=yes, ai-train=no", 0),
            ("User-agent: *\nContent-Signal: ai-input=yes\nDisallow: /", 0),
            ("User-agent: *\nContent-Signal: ai-input=yes", 1),
            ("User-agent: ClaudeBot\nAllow: /", 1),
        ];
        for (robots, tier) in cases {
            let site = Site::healthy().without("/llms.txt").with("/robots.txt", Response::text(robots));
            assert_eq!(rubric(&site).tier, tier, "{robots}");
        }
    }

    #[test]
    fn markdown_counts_by_its_body_and_a_twin_by_its_address() {
        let markdown = |body: &str| Response::new("text/markdown", body);
        let (real, html) = (markdown(&format!("# Tea\n\n{}", prose(450))), markdown(&page("Page /", "")));
        let advertising = Response::html(&page("Tea", "<link rel=alternate type=text/markdown href=/md/7.md>"));
        let with = |path, response: &Response| Site::healthy().with(path, response.clone());
        let cases = [
            (with("markdown /", &real), Some(true), Some(false)),
            (with("markdown /", &html), Some(false), Some(false)),
            (with("markdown /", &markdown(" ")), Some(false), Some(false)),
            (with("markdown /", &markdown("").status(429)), None, None),
            (with("/index.md", &real), Some(false), Some(true)),
            (with("/index.md", &html), Some(false), Some(false)),
            (with("/md/7.md", &real).with("/", advertising), Some(false), None),
        ];
        for (index, (site, negotiation, twin)) in cases.into_iter().enumerate() {
            let probes = rubric(&site).probes;
            assert_eq!((probes.markdown_negotiation, probes.markdown_twin), (negotiation, twin), "{index}");
        }
    }

    #[test]
    fn what_could_not_be_asked_is_neither_pass_nor_failure() {
        let strict = Assessment::of(&Site::healthy().evidence_with(|settings| settings.budget = Budget::Fixture));
        assert_eq!(strict.rubric.probes, Probes { llms_txt: Some(true), ..Probes::default() });
        assert_eq!(rubric(&Site::healthy().with("/", Response::failing(Cause::TimedOut))), Rubric::default());
        let catch_all = Site::healthy().without("/llms.txt").otherwise(Response::html(&page("Home", "")));
        assert_eq!(rubric(&catch_all).probes.named().map(|(_, answer)| answer), [Some(false); 5]);
    }

    #[test]
    fn only_a_verified_journey_reaches_the_third_tier() {
        static JOURNEY: Check = Check { id: "journey", ..mcp_server_answers::CHECK };
        let evidence = Site::healthy().evidence_with(|_| {});
        let tier = |status, basis| {
            let outcome = Outcome { basis, ..Outcome::new(status, "") };
            Rubric::of(&evidence, &[CheckResult { check: &JOURNEY, outcome }]).tier
        };
        assert_eq!(tier(Status::Pass, Basis::Verified), 3);
        assert_eq!([tier(Status::Pass, Basis::Observed), tier(Status::Fail, Basis::Verified)], [2, 2]);
    }

    #[test]
    fn a_platform_is_known_by_its_marks_and_not_by_prose() {
        let platform = |response| rubric(&Site::healthy().with("/", response)).platform.map(|platform| platform.name);
        let home = |extra| Response::html(&page("Tea", extra));
        assert_eq!(platform(home("<meta name=generator content=Mintlify>")), Some("Mintlify"));
        assert_eq!(platform(home("").header("X-Mintlify-Client-Version", "1")), Some("Mintlify"));
        assert_eq!(platform(home("<p>We left Mintlify.</p><meta name=generator content=Hugo>")), None);
    }
}
