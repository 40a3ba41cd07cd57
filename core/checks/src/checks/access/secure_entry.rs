use crate::check::Run;
use crate::finding::BROKEN;
use crate::outcome::Judged;
use crate::{Ask, Cause, Check, Evidence, Finding, Gap, Level, Outcome, TargetKind, is_loopback};

pub const CHECK: Check = Check {
    id: "secure-entry",
    revision: 1,
    level: Level::Block,
    title: "The entry page loads over HTTPS",
    why: "Agents start here, and many refuse plain HTTP or give up on a redirect that goes nowhere.",
    fix: "Serve the entry page with status 200 over HTTPS, and redirect plain HTTP to it in one step.",
    run: Run::Site(run),
};

fn run(evidence: &Evidence) -> Judged {
    let entry = evidence.entry();
    let page = evidence.answer(Ask::Page, &entry)?;
    if let Some(wall) = page.wall {
        return Err(Gap::new(&entry, Cause::Blocked(format!("{wall} answered in its place"))));
    }
    page.hindrance().map_or(Ok(()), Err)?;
    if !page.is_success() {
        return Ok(Outcome::of(Finding::failure(&entry, BROKEN, format!("the entry page {}", page.fault()))));
    }
    let public = evidence.scope().public();
    Ok(match evidence.scope().kind() {
        TargetKind::Remote if page.is_https => Outcome::pass("the entry page answers over HTTPS"),
        TargetKind::Remote => {
            Outcome::of(Finding::failure(&entry, "plain-http", "the entry page is served over plain HTTP"))
        }
        _ if public.scheme() == "https" || is_loopback(public) => {
            Outcome::pass("the entry page answers; HTTPS is left to the host that will serve it")
        }
        _ => Outcome::of(
            Finding::shortfall(&entry, "plain-http", "the site's public address is plain HTTP").observed(public),
        ),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Scope;
    use crate::Status::*;
    use crate::testing::{Response, Site, assert_cases, home};

    #[test]
    fn fails_only_an_entry_that_leads_nowhere() {
        let entry = |response| Site::healthy().with("/", response);
        #[rustfmt::skip]
        assert_cases(&CHECK, [
            ("healthy",   Site::healthy(),                                             Pass,         ""),
            ("redirect",  entry(Response::redirect("/en")).with_listed_page("/en", ""), Pass,         ""),
            ("loop",      entry(Response::redirect("/")),                              Fail,         "broken"),
            ("error",     entry(Response::text("").status(500)),                       Fail,         "broken"),
            ("challenge", home("<title>Just a moment...</title>"),                     Inconclusive, ""),
            ("timed out", entry(Response::failing(Cause::TimedOut)),                   Inconclusive, ""),
        ]);
    }

    #[test]
    fn plain_http_is_a_defect_everywhere_but_on_loopback() {
        for (target, kind, status) in
            [("http://shop.example", TargetKind::Remote, Fail), ("http://localhost", TargetKind::Loopback, Pass)]
        {
            let scope = Scope::new(&target.parse().unwrap(), kind, None);
            assert_eq!(Site::healthy().outcome_with(&CHECK, |settings| settings.scope = scope).status, status);
        }
    }
}
