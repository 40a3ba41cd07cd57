use super::robots_txt;
use crate::check::Run;
use crate::outcome::Judged;
use crate::{Check, Evidence, Finding, Level, Outcome};

pub const CHECK: Check = Check {
    id: "crawl-rules",
    revision: 1,
    level: Level::Block,
    title: "robots.txt lets crawlers reach the site",
    why: "Every crawler without a group of its own obeys the `*` group. If that closes the entry page, they never see the site.",
    fix: "Remove the rule from the `User-agent: *` group, or narrow it to the paths that are private.",
    run: Run::Site(run),
};

pub(crate) const ENTRY_CLOSED: &str = "entry-closed";

fn run(evidence: &Evidence) -> Judged {
    let robots = match robots_txt::policy(evidence, "crawl rules")? {
        Ok(robots) => robots,
        Err(missing) => return Ok(missing),
    };
    let (entry, file) = (evidence.entry(), Evidence::robots_place());
    let closing_rule = |path: &str| robots.deciding_rule("*", path).filter(|rule| !rule.allow);
    if let Some(rule) = closing_rule(entry.as_str()) {
        let closed = Finding::failure(
            &file,
            ENTRY_CLOSED,
            "robots.txt closes the entry page to every crawler that it does not name",
        );
        return Ok(Outcome::of(closed.observed(rule.line.quoted()).caused_by(&file)));
    }
    let listed = evidence.pages().filter(|page| evidence.links().lists(&page.place));
    let contradictions = listed.filter_map(|page| {
        let advice = Finding::advice(
            &page.place,
            "listed-but-closed",
            "the site lists this page for crawlers, and robots.txt closes it to them",
        );
        Some(
            advice
                .observed(closing_rule(page.place.as_str())?.line.quoted())
                .fix("Open the page in robots.txt, or stop listing it."),
        )
    });
    Ok(Outcome::pass("the `*` group leaves the entry page open").unless(contradictions))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Status::*;
    use crate::testing::{Response, Site, assert_cases};

    #[test]
    fn fails_when_the_entry_is_closed_to_everyone() {
        let robots = |text| Site::healthy().with("/robots.txt", Response::text(text));
        #[rustfmt::skip]
        assert_cases(&CHECK, [
            ("open",         Site::healthy(),                                                     Pass,         ""),
            ("closed",       robots("User-agent: *\nDisallow: /"),                                Fail,         "entry-closed"),
            ("one is shut",  robots("User-agent: GPTBot\nDisallow: /"),                           Pass,         ""),
            ("listed page",  Site::healthy().with_listed_page("/cart", ""),                       Pass,         "listed-but-closed"),
            ("missing",      Site::healthy().without("/robots.txt"),                              Fail,         "missing"),
            ("error",        Site::healthy().with("/robots.txt", Response::text("").status(500)), Inconclusive, ""),
        ]);
    }

    #[test]
    fn a_strangers_scan_stays_out_of_what_is_closed() {
        let site = Site::healthy().with_listed_page("/cart", "");
        let evidence = site.evidence_with(|settings| settings.owner = false);
        assert!(evidence.responses().all(|(request, _)| request.place.as_str() != "/cart"));

        let closed = site.with("/robots.txt", Response::text("User-agent: Porchlight\nDisallow: /"));
        let evidence = closed.evidence_with(|settings| settings.owner = false);
        assert_eq!(evidence.usage().requests, 1);
        assert!(evidence.obstacle().unwrap().message.contains("--owner"));
    }
}
