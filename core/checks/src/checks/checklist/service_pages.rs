use super::{Note, Tally};
use crate::check::Run;
use crate::evidence::{Lookup, Reach};
use crate::protocols::api_catalog;
use crate::protocols::discovery::Stop;
use crate::{Ask, Cause, Check, Evidence, Gap, Level, Place};

pub const CHECK: Check = Check {
    id: "service-pages",
    revision: 1,
    level: Level::Warn,
    title: "A dated changelog, a status page and terms for agents can be found",
    why: "They tell an agent whether its knowledge is stale, whether an error is its own, and what it may do unattended.",
    fix: "Link to all three from llms.txt, and date each entry of the changelog.",
    run: Run::Site(|evidence| Ok(tally(evidence).outcome(CHECK.id))),
};

const POINTS: [&str; 3] = ["changelog", "status", "agent-terms"];
const CHANGELOG_NAMES: [&str; 6] = ["changelog", "change-log", "changes", "release-notes", "releases", "whats-new"];

/// The last segment in lower case, without its ending.
fn name(place: &Place) -> String {
    let last = place.page_key().split('?').next().unwrap_or("").trim_end_matches('/').rsplit('/').next().unwrap_or("");
    last.split('.').next().unwrap_or("").to_ascii_lowercase()
}

pub(super) fn is_changelog(place: &Place) -> bool {
    let is_its_feed =
        || ["/changelog/rss", "/changelog/feed", "/changelog/atom"].iter().any(|path| place.as_str().contains(path));
    CHANGELOG_NAMES.contains(&name(place).as_str()) || is_its_feed()
}

pub(super) fn is_status_page(place: &Place) -> bool {
    let host =
        place.as_str().split_once("://").filter(|_| !place.is_on_site()).and_then(|(_, rest)| rest.split('/').next());
    match host {
        Some(host) => {
            host.starts_with("status.")
                || [".statuspage.io", ".instatus.com", "status.com"].iter().any(|end| host.ends_with(end))
        }
        None => {
            matches!(place.page_key(), "/status" | "/status.html" | "/status.md" | "/system-status" | "/service-status")
        }
    }
}

/// Whether the text holds a year: the least that any way of writing a date has.
pub(super) fn has_date(text: &str) -> bool {
    let mut numbers = text.split(|character: char| !character.is_ascii_digit());
    numbers.any(|number| number.len() == 4 && number.parse().is_ok_and(|year: u16| (1990..2100).contains(&year)))
}

pub(super) fn tally(evidence: &Evidence) -> Tally {
    let mut tally = Tally::new("");
    tally.attempt(&POINTS, |tally| {
        let listed: Vec<(Place, &str)> = match evidence.llms_txt()? {
            Lookup::Found(file) => file
                .markdown()
                .map(|_| evidence.markdown_links(file).map(|(place, link)| (place, link.text.as_str())).collect())?,
            _ => Vec::new(),
        };
        let entry = evidence
            .entry_page()
            .ok_or_else(|| Gap::new(&evidence.entry(), Cause::Unsettled("the entry page was not read".to_owned())))?;
        entry.checklist.as_ref().map_err(Gap::clone)?;
        let on_pages =
            evidence.pages().filter_map(|page| page.checklist.as_ref().ok()).flat_map(|notes| &notes.service_links);
        let known: Vec<&Place> = listed
            .iter()
            .map(|(place, _)| place)
            .chain(entry.relations.iter().map(|(_, place)| place))
            .chain(on_pages)
            .collect();
        tally.attempt(&POINTS[..1], |tally| changelog(evidence, &known, tally));
        tally.attempt(&POINTS[1..2], |tally| status(evidence, &known, tally));
        tally.attempt(&POINTS[2..], |tally| {
            let terms = listed.iter().find(|(place, text)| names_agent_terms(text) || names_agent_terms(&name(place)));
            linked(
                evidence,
                POINTS[2],
                terms.map(|(place, _)| place),
                "llms.txt links to no working page of terms for agents",
                tally,
            )
        });
        Ok(())
    });
    tally
}

fn names_agent_terms(text: &str) -> bool {
    let text = text.to_lowercase();
    let has =
        |wanted: &[&str]| text.split(|character: char| !character.is_alphanumeric()).any(|word| wanted.contains(&word));
    has(&["agent", "agents", "ai", "bot", "bots", "automated", "llm", "llms"]) && has(&["terms", "tos", "policy"])
}

fn changelog(evidence: &Evidence, known: &[&Place], tally: &mut Tally) -> Result<(), Gap> {
    let examined = evidence.pages().map(|page| &page.place);
    let candidates = examined.chain(known.iter().copied()).filter(|place| is_changelog(place));
    let Some(place) = candidates.min_by_key(|place| (!place.is_on_site(), !place.as_str().contains("changelog")))
    else {
        tally.lacks(&evidence.entry(), &POINTS[..1], "no page examined links to a changelog");
        return Ok(());
    };
    let is_dated = match evidence.page(evidence.destination(place)) {
        Some(page) => page.checklist.as_ref().map_err(Gap::clone)?.has_date,
        None if !place.is_on_site() || place.could_be_page() => {
            evidence.unseen_pages().find(|gap| gap.place == *place).map_or(Ok(()), Err)?;
            tally.undecided(
                POINTS[0],
                format!("{} was not examined; if it is on this site, name it under `pin`", place.without_query()),
            );
            return Ok(());
        }
        None => match evidence.document(Ask::Document, place)? {
            Lookup::Found(file) => has_date(file.text()?),
            _ => {
                tally.lacks(place, &POINTS[..1], "the changelog is not there");
                return Ok(());
            }
        },
    };
    // A page called "changes" or "releases" may be about something else.
    let note = if place.as_str().contains("changelog") { Note::required } else { Note::extra };
    tally.add(place, note(POINTS[0], is_dated, "the changelog has no dates"));
    Ok(())
}

fn status(evidence: &Evidence, known: &[&Place], tally: &mut Tally) -> Result<(), Gap> {
    match api_catalog::find(evidence) {
        Ok(catalog) => {
            let targets = api_catalog::read(&mut catalog.review(evidence), &catalog.root);
            let status = targets.iter().find(|target| target.relation == "status").map(|target| &target.place);
            linked(evidence, POINTS[1], status, "the API catalog links to no working status page", tally)
        }
        Err(Stop::Unseen(gaps)) => gaps.into_iter().next().map_or(Ok(()), Err),
        Err(_) => linked(
            evidence,
            POINTS[1],
            known.iter().copied().find(|place| is_status_page(place)),
            "no page examined links to a working status page",
            tally,
        ),
    }
}

fn linked(
    evidence: &Evidence,
    point: &'static str,
    target: Option<&Place>,
    lacking: &'static str,
    tally: &mut Tally,
) -> Result<(), Gap> {
    let answers = match target {
        // A scan asks other hosts only for what a discovery document needs.
        Some(place) if !place.is_on_site() => true,
        Some(place) => matches!(evidence.linked_place(place)?, Reach::Alive(_)),
        None => false,
    };
    tally.add(&evidence.entry(), Note::extra(point, answers, lacking));
    Ok(())
}
