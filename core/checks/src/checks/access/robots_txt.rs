use crate::check::Run;
use crate::evidence::Body;
use crate::finding::MISSING;
use crate::outcome::Judged;
use crate::parse::robots::{Line, Oddity, Robots};
use crate::{Ask, Check, Evidence, Finding, Level, Outcome, Place};

pub const CHECK: Check = Check {
    id: "robots-txt",
    revision: 1,
    level: Level::Block,
    title: "robots.txt is there and readable",
    why: "It is the first file that a crawler reads. Without it the site states no policy, and an error in its place closes the whole site.",
    fix: "Serve /robots.txt as UTF-8 text with at least one group, such as `User-agent: *` followed by `Allow: /`.",
    run: Run::Site(run),
};

fn run(evidence: &Evidence) -> Judged {
    let place = Evidence::robots_place();
    let file = match evidence.document(Ask::Robots, &place)?.required("robots.txt") {
        Ok(file) => file,
        Err(lost) => return Ok(Outcome::of(*lost)),
    };
    let Body::Robots(robots) = file.whole()? else { return Err(file.unreadable("a robots.txt")) };
    let mut findings = Vec::new();
    // Crawlers read bytes, so a Latin-1 comment harms nothing, while UTF-16 hides every rule.
    if file.is_utf16 {
        findings.push(Finding::failure(&place, "not-utf-8", "robots.txt is in UTF-16, so crawlers find no rule in it"));
    }
    if robots.groups.is_empty() {
        findings.push(Finding::failure(
            &place,
            "no-group",
            "robots.txt has no User-agent group: it is valid, but states no policy",
        ));
    }
    if file.media_type != "text/plain" {
        let advice =
            Finding::advice(&place, "media-type", "robots.txt is not served as text/plain").observed(&file.media_type);
        findings.push(advice.fix("Send `Content-Type: text/plain`."));
    }
    if robots.oversized {
        let advice = Finding::advice(&place, "oversized", "crawlers may ignore everything after the first 500 KiB");
        findings.push(advice.fix("Shorten the file with wildcards."));
    }
    findings.extend(robots.oddities.iter().map(|(oddity, line)| odd_line(&place, *oddity, line)));
    Ok(Outcome::pass("robots.txt is readable and has a User-agent group").unless(findings))
}

fn odd_line(place: &Place, oddity: Oddity, line: &Line) -> Finding {
    let (code, message, fix) = match oddity {
        Oddity::Typo => (
            "typo",
            "a misspelt line, which some crawlers obey and others ignore",
            "Correct the field's name, and put a colon after it.",
        ),
        Oddity::RuleOutsideGroup => {
            ("rule-outside-group", "a rule before any User-agent line does nothing", "Put a User-agent line above it.")
        }
        Oddity::MalformedToken => (
            "malformed-token",
            "crawlers disagree on what this User-agent line names",
            "Give the bare token, without a version or spaces.",
        ),
        Oddity::PatternNeverMatches => (
            "never-matches",
            "a pattern that starts with neither / nor * matches nothing",
            "Give a path, such as /private/.",
        ),
    };
    Finding::advice(place, code, message).observed(line.quoted()).fix(fix)
}

/// For the checks of what robots.txt says: the file, or the outcome of there being none.
pub(super) fn policy<'a>(evidence: &'a Evidence, lacking: &str) -> Result<Result<&'a Robots, Outcome>, crate::Gap> {
    let place = Evidence::robots_place();
    let missing = || {
        Finding::failure(&place, MISSING, format!("without a robots.txt, the site has no {lacking}")).caused_by(&place)
    };
    Ok(evidence.robots()?.ok_or_else(|| Outcome::of(missing())))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Cause;
    use crate::Status::*;
    use crate::testing::{Response, Site, assert_cases, page};

    #[test]
    fn fails_a_file_that_states_nothing_and_advises_on_oddities() {
        let robots = |response| Site::healthy().with("/robots.txt", response);
        let utf16: Vec<u8> = "\u{feff}User-agent: *\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
        let forbidden = || Response::text("Denied").status(403);
        #[rustfmt::skip]
        assert_cases(&CHECK, [
            ("healthy",      Site::healthy(),                                                  Pass,         ""),
            ("from Windows", robots(Response::text("\u{feff}user-agent: *\r\nallow: /\r\n")),  Pass,         ""),
            ("typo",         robots(Response::text("User-agent: *\nDisalow: /a")),             Pass,         "typo"),
            ("no group",     robots(Response::text("# nothing")),                              Fail,         "no-group"),
            ("UTF-16",       robots(Response::new("text/plain", utf16)),                       Fail,         "not-utf-8"),
            ("missing",      Site::healthy().without("/robots.txt"),                           Fail,         "missing"),
            ("catch-all",    robots(Response::html(&page("Home", ""))),                        Fail,         "missing"),
            ("object store", robots(forbidden()).otherwise(forbidden()),                       Fail,         "missing"),
            ("error",        robots(Response::text("").status(500)),                           Fail,         "broken"),
            ("refused",      robots(forbidden()),                                              Inconclusive, ""),
            ("cut short",    robots(Response::text("User-agent: *").cut(Cause::CutShort)),     Inconclusive, ""),
        ]);
    }
}
