use super::{Note, Tally, is_utf8_of_type, llms_files};
use crate::check::Run;
use crate::checklist::ItemStatus;
use crate::evidence::{Lookup, Page};
use crate::parse::html::HtmlDoc;
use crate::parse::html::traits::squeezed;
use crate::{Check, Evidence, Gap, Level};

pub const CHECK: Check = Check {
    id: "markdown-delivery",
    revision: 1,
    level: Level::Warn,
    title: "Markdown is announced, labelled and free of the page's frame",
    why: "An agent budgets by the token count, decodes by the label, and pays for every repeated menu.",
    fix: "Link to the Markdown from the page's head, and send it as `text/markdown; charset=utf-8` with a whole number in `x-markdown-tokens`.",
    run: Run::Site(|evidence| Ok(tally(evidence).outcome(CHECK.id))),
};

/// A shorter run of a menu may stand in the content by chance.
const MIN_CHROME_CHARS: usize = 20;

pub(super) fn tally(evidence: &Evidence) -> Tally {
    let mut tally = Tally::of_pages(evidence, "a folder has no response headers", |page| {
        page.markdown.as_deref().map_err(Gap::clone)
    });
    tally.attempt(&["token-count"], |tally| {
        let in_llms_txt = match evidence.llms_txt()? {
            Lookup::Found(file) => file.text()?.lines().any(llms_files::counts_tokens),
            _ => false,
        };
        match tally.decide("token-header") {
            _ if in_llms_txt => tally.add(&evidence.entry(), Note::extra("token-count", true, "")),
            (status @ (ItemStatus::Done | ItemStatus::NotDone), _) => {
                let message = "neither a header nor llms.txt gives token counts";
                tally.add(&evidence.entry(), Note::extra("token-count", status == ItemStatus::Done, message));
            }
            (_, why) => tally.undecided("token-count", why.unwrap_or_default()),
        }
        Ok(())
    });
    tally
}

pub(super) fn notes(page: &Page<'_>, html: &HtmlDoc) -> Result<Vec<Note>, Gap> {
    let search = page.markdown_search()?;
    let versions = search.versions();
    if versions.is_empty() {
        let points = ["alternate-link", "no-chrome", "content-type", "token-header"];
        return Ok(points.map(|point| Note::extra(point, false, "the page has no Markdown version")).into());
    }
    let mut relations = html.head.relations.iter();
    let is_linked = relations.any(|link| link.is_markdown_version());
    let mut notes = vec![Note::extra(
        "alternate-link",
        is_linked && search.dead_twin.is_none(),
        "the page's head has no working link to its Markdown",
    )];
    let mut has_chrome = false;
    for version in &versions {
        let text = squeezed(&version.markdown()?.text);
        let mut repeated = html.traits.chrome.iter().filter(|run| run.len() >= MIN_CHROME_CHARS && text.contains(*run));
        has_chrome |= repeated.any(|run| !squeezed(&html.substance.content).contains(run));
    }
    notes.push(Note::extra("no-chrome", !has_chrome, "the Markdown repeats the page's navigation or footer"));
    if page.evidence.is_folder() {
        return Ok(notes);
    }
    // Not `versions`, which counts equal bodies once: their headers may differ.
    let answers: Vec<_> = search.twin.into_iter().chain(search.negotiated()).collect();
    let mislabelled = answers.iter().find(|answer| !is_utf8_of_type(answer, "text/markdown"));
    let label = mislabelled.and_then(|answer| answer.headers.get("content-type")).unwrap_or("");
    notes.push(
        Note::extra("content-type", mislabelled.is_none(), "the Markdown has another Content-Type").showing(label),
    );
    let counts: Vec<&str> = answers.iter().filter_map(|answer| answer.headers.get("x-markdown-tokens")).collect();
    notes.push(match counts.iter().find(|count| count.trim().parse::<u64>().is_err()) {
        Some(count) => Note::required("token-header", false, "x-markdown-tokens is not a whole number").showing(count),
        None => {
            Note::extra("token-header", counts.len() == answers.len(), "the Markdown comes without x-markdown-tokens")
        }
    });
    Ok(notes)
}
