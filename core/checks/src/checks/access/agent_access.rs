use crate::agents::PROBED;
use crate::check::Run;
use crate::evidence::{Page, Resource};
use crate::outcome::Judged;
use crate::parse::html::HtmlDoc;
use crate::place::stable_hash;
use crate::{Access, Agent, Ask, Cause, Check, Finding, Gap, Level, Outcome, TargetKind};

pub const CHECK: Check = Check {
    id: "agent-access",
    revision: 1,
    level: Level::Block,
    title: "Agents that robots.txt lets in get the page",
    why: "A firewall or middleware can turn an agent away by its name while every browser, and so every person on the team, sees a working site.",
    fix: "Let these user agents through the firewall's bot rules. If it admits them only from their operators' addresses, which this scan cannot imitate, waive this check.",
    run: Run::Page(run),
};

/// In a larger sample each page is tried under one name, so that the scan does not grow sixfold.
const MAX_PAGES_FOR_EVERY_AGENT: usize = 100;

fn run(page: &Page<'_>) -> Judged {
    let (evidence, place) = (page.evidence, page.place);
    let settings = evidence.settings();
    if evidence.scope().kind() == TargetKind::Folder {
        return Ok(Outcome::not_applicable(
            "a folder has no firewall; scan the deployment to see how it treats agents",
        ));
    }
    if !settings.owner {
        return Err(Gap::new(
            place,
            Cause::Unsettled("only a site's owner may use other agents' names (use --owner)".to_owned()),
        ));
    }
    let (served, robots) = (page.served()?, evidence.robots()?);
    let is_welcome = |token: &&str| {
        let stated =
            Agent::all().iter().find(|agent| agent.token == *token).and_then(|agent| settings.rules.access(agent));
        stated != Some(Access::Deny) && robots.is_none_or(|robots| robots.allows(token, place.as_str()))
    };
    let mut tokens: Vec<&str> = PROBED.iter().map(|(token, _)| *token).collect();
    if settings.max_pages.count() > MAX_PAGES_FOR_EVERY_AGENT
        && *place != evidence.entry()
        && !settings.pinned.contains(place)
    {
        tokens = vec![tokens[stable_hash(place.page_key()) as usize % tokens.len()]];
    }
    tokens.retain(is_welcome);
    if tokens.is_empty() {
        return Ok(Outcome::not_applicable("robots.txt lets no search or user agent in"));
    }
    let (mut findings, mut gaps) = (Vec::new(), Vec::new());
    for token in &tokens {
        match evidence.answer(Ask::Agent((*token).to_owned()), place).and_then(|answer| treatment(page, served, answer))
        {
            Ok(fault) => {
                findings.extend(fault.map(|(finding, detail)| finding.observed(format!("as {token}: {detail}"))))
            }
            Err(gap) => gaps.push(gap),
        }
    }
    Ok(Outcome::pass(format!("{} get the same page as a browser", tokens.join(", "))).unless(findings).despite(gaps))
}

fn treatment(page: &Page<'_>, served: &HtmlDoc, answer: &Resource) -> Result<Option<(Finding, String)>, Gap> {
    let turned_away = |detail| {
        Some((Finding::failure(page.place, "turned-away", "an agent that robots.txt allows is turned away"), detail))
    };
    let told_otherwise = |detail| {
        let finding = Finding::failure(
            page.place,
            "other-content",
            "an agent that robots.txt allows gets other content than a browser",
        );
        Some((finding.fix("Serve agents the same facts as people, in HTML or in Markdown."), detail))
    };
    if let Some(wall) = answer.wall {
        return Ok(turned_away(format!("{wall}, with HTTP {}", answer.status)));
    }
    if let Some(destination) = answer.leaves_for() {
        return Ok(turned_away(format!("redirected to {}", destination.host_str().unwrap_or("another site"))));
    }
    answer.hindrance().map_or(Ok(()), Err)?;
    if !answer.is_success() {
        return Ok(turned_away(answer.fault()));
    }
    if answer.fingerprint == page.response.fingerprint {
        return Ok(None);
    }
    let (chars, differences) = if answer.is_html {
        let theirs = answer.html()?;
        (theirs.substance.content.len(), served.facts.differences_from(&theirs.facts))
    } else {
        let text = &answer.markdown()?.text;
        (text.len(), served.facts.contradictions_in(text))
    };
    Ok(match differences.first() {
        _ if 3 * chars < served.substance.content.len() => {
            told_otherwise("less than a third of the page's text".to_owned())
        }
        Some(fact) => told_otherwise(format!(
            "{} is {}, not {}",
            fact.fact,
            fact.there.as_deref().unwrap_or("missing"),
            fact.here
        )),
        None => None,
    })
}
