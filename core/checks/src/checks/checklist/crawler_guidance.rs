use std::collections::HashSet;

use super::{Note, Tally};
use crate::check::Run;
use crate::evidence::Lookup;
use crate::parse::content_signal;
use crate::parse::robots::Robots;
use crate::parse::sitemap::{Flaw, Format};
use crate::{Agent, Ask, Check, Evidence, Gap, Level, Purpose};

pub const CHECK: Check = Check {
    id: "crawler-guidance",
    revision: 1,
    level: Level::Warn,
    title: "robots.txt, its signals and the sitemap leave crawlers no doubt",
    why: "A crawler that is not named, or is told two things, decides for itself.",
    fix: "Name the main crawlers, say the same in robots.txt and in the Content-Signal header, and list every page with its date.",
    run: Run::Site(|evidence| Ok(tally(evidence).outcome(CHECK.id))),
};

const TRAINING: [&str; 6] = ["GPTBot", "ClaudeBot", "Google-Extended", "Applebot-Extended", "cohere-ai", "CCBot"];
const RETRIEVAL: [&str; 7] = [
    "OAI-SearchBot",
    "ChatGPT-User",
    "Claude-SearchBot",
    "Claude-User",
    "PerplexityBot",
    "Perplexity-User",
    "Googlebot",
];
const ROBOTS_POINTS: [&str; 5] =
    ["default-group", "training-named", "retrieval-allowed", "sitemap-line", "signals-agree"];
const SITEMAP_POINTS: [&str; 4] = ["sitemap-coverage", "lastmod", "some-lastmod", "sitemap-size"];

pub(super) fn tally(evidence: &Evidence) -> Tally {
    let mut tally = Tally::new("the site states no Content-Signal");
    tally.attempt(&ROBOTS_POINTS, |tally| robots(evidence, tally));
    tally.attempt(&SITEMAP_POINTS, |tally| sitemaps(evidence, tally));
    tally.attempt(&["sitemap-address"], |tally| {
        let place = evidence.scope().under_base("sitemap.xml");
        let is_read = evidence.sitemaps().files.iter().any(|(file, _)| file.place == place);
        let answers = is_read || matches!(evidence.document(Ask::Glance, &place)?, Lookup::Found(_));
        tally.add(&place, Note::extra("sitemap-address", answers, "no sitemap answers here"));
        Ok(())
    });
    tally
}

fn robots(evidence: &Evidence, tally: &mut Tally) -> Result<(), Gap> {
    let (file, entry, allows_all) = (Evidence::robots_place(), evidence.entry(), Robots::default());
    let robots = evidence.robots()?.unwrap_or(&allows_all);
    let has_default = robots.groups.iter().any(|group| group.agents.iter().any(|agent| agent == "*"));
    let unnamed: Vec<&str> = TRAINING.into_iter().filter(|token| !robots.names(token)).collect();
    let closed: Vec<&str> = RETRIEVAL.into_iter().filter(|token| !robots.allows(token, entry.as_str())).collect();
    let notes = [
        Note::extra(
            "default-group",
            has_default && robots.allows("*", entry.as_str()),
            "no `*` group opens the entry page",
        ),
        Note::extra("training-named", unnamed.is_empty(), "training crawlers go unnamed").showing(unnamed.join(", ")),
        Note::extra("retrieval-allowed", closed.is_empty(), "the entry page is closed to retrieval agents")
            .showing(closed.join(", ")),
        Note::extra("sitemap-line", !robots.sitemaps.is_empty(), "robots.txt names no sitemap"),
    ];
    notes.into_iter().for_each(|note| tally.add(&file, note));
    let in_header = evidence
        .entry_page()
        .and_then(|page| page.checklist.as_ref().ok())
        .and_then(|notes| notes.content_signal.as_deref());
    let in_header = content_signal::parse(in_header.unwrap_or(""));
    for (key, purpose) in content_signal::KEYS {
        let sent = in_header.iter().find(|signal| signal.purpose == purpose).and_then(|signal| signal.allowed);
        let written = robots.signal_for(purpose);
        if sent.zip(written).is_some_and(|(sent, written)| sent != written) {
            tally.add(
                &file,
                Note::required("signals-agree", false, "robots.txt and the entry page's header give opposite signals")
                    .showing(key),
            );
        } else if let Some(is_invited) = written.or(sent) {
            let agrees = !is_invited || lets_any_in(robots, purpose, entry.as_str());
            tally.add(
                &file,
                Note::extra("signals-agree", agrees, "a signal says yes to agents that the rules all shut out")
                    .showing(key),
            );
        }
    }
    Ok(())
}

fn lets_any_in(robots: &Robots, purpose: Purpose, path: &str) -> bool {
    Agent::all().iter().any(|agent| agent.purpose == purpose && robots.allows(agent.token, path))
}

fn sitemaps(evidence: &Evidence, tally: &mut Tally) -> Result<(), Gap> {
    let sitemaps = evidence.sitemaps();
    let unseen = sitemaps.gaps.iter().chain(&sitemaps.out_of_reach).next();
    let Some((first, _)) = sitemaps.files.first() else {
        evidence.robots()?;
        unseen.cloned().map_or(Ok(()), Err)?;
        tally.lacks(&evidence.scope().under_base("sitemap.xml"), &SITEMAP_POINTS, "there is no sitemap");
        return Ok(());
    };
    let (mut entries, mut dated) = (0, 0);
    for (file, sitemap) in &sitemaps.files {
        tally.add(
            &file.place,
            Note::extra(
                "sitemap-size",
                !sitemap.flaws.contains_key(&Flaw::TooManyEntries),
                "it has more than 50,000 entries",
            ),
        );
        if sitemap.format != Format::Index {
            (entries, dated) = (entries + sitemap.entries.len(), dated + sitemap.entries_with_lastmod);
        }
    }
    if !sitemaps.is_whole() || unseen.is_some() {
        SITEMAP_POINTS.iter().for_each(|point| tally.undecided(point, "not every sitemap file was read whole"));
        return Ok(());
    }
    let share = format!("{dated} of {entries} have one");
    tally.add(&first.place, Note::extra("lastmod", dated >= entries.max(1), "entries lack a lastmod").showing(share));
    tally.add(&first.place, Note::extra("some-lastmod", dated > 0, "no entry has a lastmod"));
    let listed: HashSet<&str> = sitemaps.pages().map(|(_, page)| evidence.destination(page).page_key()).collect();
    for page in evidence.pages().filter(|page| page.noindex == Default::default() && !page.place.has_query()) {
        let canonical = page.relations.iter().filter(|(link, _)| link.is("canonical")).map(|(_, place)| place);
        let is_listed = canonical.chain([&page.place]).any(|place| listed.contains(place.page_key()));
        if is_listed || evidence.may_follow(&page.place) {
            tally.add(&page.place, Note::extra("sitemap-coverage", is_listed, "the sitemap does not list this page"));
        }
    }
    if tally.decide("sitemap-coverage").0 == crate::checklist::ItemStatus::NotApplicable {
        tally.undecided("sitemap-coverage", "no page examined may be indexed");
    }
    Ok(())
}
