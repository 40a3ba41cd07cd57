use crate::check::Run;
use crate::evidence::Page;
use crate::outcome::Judged;
use crate::{Check, Finding, Level, Outcome};

pub const CHECK: Check = Check {
    id: "page-size",
    revision: 1,
    level: Level::Warn,
    title: "A page's content fits in what fetch tools keep",
    why: "Agents' fetch tools cut a page off, many at 100,000 characters of text and some at 5,000, and do not say that they did.",
    fix: "Split the page, or put its content before long menus in the markup.",
    run: Run::Page(run),
};

const MAX_TEXT_CHARS: usize = 100_000;
const MAX_CHARS_BEFORE_CONTENT: usize = 5_000;
const MAX_HTML_BYTES: usize = 5 << 20;

fn run(page: &Page<'_>) -> Judged {
    let (extent, bytes, place) = (page.served()?.extent, page.response.decoded_bytes, page.place);
    let findings = [
        (extent.content_ends > MAX_TEXT_CHARS).then(|| {
            let finding = Finding::failure(place, "ends-late", "the content runs past 100,000 characters of text");
            finding.observed(format!("it ends after {}", extent.content_ends)).fix("Split the page.")
        }),
        (extent.content_starts > MAX_CHARS_BEFORE_CONTENT).then(|| {
            let finding =
                Finding::shortfall(place, "starts-late", "over 5,000 characters of navigation come before the content");
            finding
                .observed(format!("it starts after {}", extent.content_starts))
                .fix("Put the content before long menus in the markup.")
        }),
        (bytes > MAX_HTML_BYTES).then(|| {
            let finding =
                Finding::failure(place, "heavy", "the HTML is larger than 5 MiB, past which fetchers refuse it");
            finding
                .observed(format!("{} KiB", bytes >> 10))
                .fix("Move inline data, scripts and images into files of their own.")
        }),
    ];
    Ok(Outcome::pass("the content starts early and fits").unless(findings.into_iter().flatten()))
}
