use crate::check::Run;
use crate::evidence::Page;
use crate::outcome::Judged;
use crate::parse::html::substance::{MIN_CHARS, Substance};
use crate::{Check, Finding, Level, Outcome, Place};

pub const CHECK: Check = Check {
    id: "raw-content",
    revision: 1,
    level: Level::Block,
    title: "Pages have their content without JavaScript",
    why: "Most AI crawlers and fetchers run no scripts. They see only the HTML that the server sends.",
    fix: "Render the page on the server or at build time, so that its text is in the HTML.",
    run: Run::Page(run),
};

/// A main landmark with less than this holds a spinner's caption at most.
const MIN_MAIN_CHARS: usize = 20;

fn run(page: &Page<'_>) -> Judged {
    Ok(Outcome::pass("the served HTML holds the page's text").unless(lack(page.place, &page.served()?.substance)))
}

/// `raw-matches-rendered` reports the same finding, so that the two read as one problem.
pub(crate) fn lack(place: &Place, substance: &Substance) -> Option<Finding> {
    let (chars, content_chars) = (substance.chars + substance.fallback_chars, substance.content_chars());
    let finding = match &substance.empty_mount {
        _ if substance.fallback_chars >= MIN_CHARS => None,
        Some(mount) if substance.is_app_shell() => Some(
            Finding::failure(place, "app-shell", "the served HTML is an empty app shell")
                .observed(format!("{mount} is empty, and the page has {content_chars} characters of content")),
        ),
        _ if chars < MIN_CHARS => Some(
            Finding::failure(place, "too-short", format!("the served HTML has under {MIN_CHARS} characters of text"))
                .observed(format!("{chars} characters: {}", substance.content))
                .fix("If a script adds the content, render it on the server. If the page is simply short, say more about its subject."),
        ),
        _ if content_chars < MIN_MAIN_CHARS => Some(
            Finding::failure(place, "no-content", "the served HTML has navigation, but no content of its own")
                .observed(format!("{content_chars} characters outside navigation, header and footer")),
        ),
        _ => None,
    };
    finding.map(|finding| if finding.fix.is_some() { finding } else { finding.fix(CHECK.fix) })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Cause;
    use crate::Status::*;
    use crate::testing::{Response, Site, assert_cases, home, page, prose};

    #[test]
    fn needs_400_characters_and_no_empty_mount() {
        let frame = |inner: &str| home(&format!("<nav>{}</nav>{inner}", prose(600)));
        let cut = Site::healthy().with("/", Response::html(&page("Tea", "")).cut(Cause::CutShort));
        #[rustfmt::skip]
        assert_cases(&CHECK, [
            ("400",            home(&prose(400)),                                                Pass,         ""),
            ("399",            home(&format!("{}<script>{}</script>", prose(399), prose(900))),  Fail,         "too-short"),
            ("399 composed",   home(&"e\u{301}".repeat(399)),                                    Fail,         "too-short"),
            ("a widget",       home(&page("Tea", "<div id=app></div>")),                         Pass,         ""),
            ("filled mount",   home(&format!("<div id=root>{}</div>", prose(400))),              Pass,         ""),
            ("noscript",       home(&format!("<div id=app></div><noscript><p>{}</noscript>", prose(900))), Pass, ""),
            ("shell",          home("<div id=root></div>"),                                      Fail,         "app-shell"),
            ("framed shell",   frame("<app-root>Loading…</app-root>"),                           Fail,         "app-shell"),
            ("empty main",     frame("<main><p>Loading…</main>"),                                Fail,         "no-content"),
            ("cut short",      cut,                                                              Inconclusive, ""),
        ]);
    }
}
