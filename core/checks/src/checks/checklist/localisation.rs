use std::collections::{BTreeMap, BTreeSet};

use super::{Note, Tally};
use crate::check::Run;
use crate::evidence::{Lookup, Page};
use crate::parse::html::HtmlDoc;
use crate::{Ask, Check, Evidence, Gap, Level, Place};

pub const CHECK: Check = Check {
    id: "localisation",
    revision: 1,
    level: Level::Warn,
    title: "Each language of the site has addresses of its own",
    why: "An agent sends no cookie and seldom a language, so it reaches a translation only by a link to its path.",
    fix: "Put the locale in the path, name the translations with hreflang, and publish an llms.txt for each.",
    run: Run::Site(|evidence| Ok(tally(evidence).outcome(CHECK.id))),
};

const MAX_LOCALES: usize = 12;
const POINTS: [&str; 3] = ["hreflang", "markdown-paths", "llms-txt"];

/// What a page says of its translations.
#[derive(Debug, Default)]
pub(super) struct Translations {
    names_another_language: bool,
    bad_code: Option<String>,
    /// A translation or Markdown whose address differs from the page's by no more than a query.
    shares_its_path: Option<Place>,
    has_markdown: Option<bool>,
    /// The paths, such as `/de/`, under which the page and its translations live.
    roots: Vec<Place>,
}

pub(super) fn read(page: &Page<'_>, html: &HtmlDoc) -> Translations {
    let own = primary(&html.head.language);
    let versions = page.markdown_versions().ok();
    let mut found =
        Translations { has_markdown: versions.as_ref().map(|all| !all.is_empty()), ..Translations::default() };
    found.roots.extend(root(page.place, &html.head.language));
    let mut paths = BTreeMap::new();
    for (written, href) in &html.traits.translations {
        let code = written.to_ascii_lowercase();
        if code == "x-default" {
            continue;
        }
        if !is_language_tag(&code) {
            found.bad_code.get_or_insert_with(|| written.clone());
        }
        found.names_another_language |= primary(&code) != own && !own.is_empty() || html.traits.translations.len() > 2;
        let Some(place) = page.evidence.scope().resolve(&html.base, href).filter(Place::is_on_site) else { continue };
        let first = paths.entry(place.without_query().to_owned()).or_insert_with(|| primary(&code).to_owned());
        let is_this_page = place.without_query() == page.place.without_query() && !own.is_empty();
        if first != primary(&code) || is_this_page && primary(&code) != own {
            found.shares_its_path.get_or_insert_with(|| place.clone());
        }
        found
            .roots
            .extend(root(&place, &code).filter(|root| !found.roots.contains(root) && found.roots.len() <= MAX_LOCALES));
    }
    let has_locale_query = |place: &Place| {
        ["?lang=", "?locale=", "&lang=", "&locale=", "?hl="].iter().any(|key| place.as_str().contains(key))
    };
    let by_query = versions.into_iter().flatten().map(|version| &version.place).find(|place| has_locale_query(place));
    found.shares_its_path = found.shares_its_path.or(by_query.cloned());
    found
}

pub(super) fn primary(tag: &str) -> &str {
    tag.split(['-', '_']).next().unwrap_or("")
}

fn is_language_tag(tag: &str) -> bool {
    let is_subtag = |part: &str| (1..=8).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_alphanumeric());
    tag.split('-').all(is_subtag) && (2..=3).contains(&primary(tag).len())
}

/// The path up to the segment that names the language.
fn root(place: &Place, language: &str) -> Option<Place> {
    let segments: Vec<&str> = place.without_query().split('/').collect();
    let names_it = |segment: &&str| {
        let segment = segment.to_ascii_lowercase();
        !language.is_empty() && (segment == language || segment.len() <= 5 && primary(&segment) == primary(language))
    };
    let at = segments.iter().position(names_it)?;
    Some(Place::path(&format!("{}/", segments[..=at].join("/"))))
}

pub(super) fn tally(evidence: &Evidence) -> Tally {
    let mut tally = Tally::of_pages(evidence, "the pages examined are in one language", |_| Ok(&[]));
    let pages: Vec<_> =
        evidence.pages().filter_map(|page| Some((&page.place, page.checklist.as_ref().ok()?))).collect();
    let languages: BTreeSet<&str> =
        pages.iter().map(|(_, notes)| &*notes.language).filter(|tag| !tag.is_empty()).collect();
    let has_alternates = pages.iter().any(|(_, notes)| notes.translations.names_another_language);
    if languages.len() < 2 && !has_alternates {
        return tally;
    }
    // A page that was never translated has no alternates to name.
    tally
        .add(&evidence.entry(), Note::extra(POINTS[0], has_alternates, "no page names its translations with hreflang"));
    let mut roots = BTreeSet::new();
    for (place, notes) in pages {
        let own = &notes.translations;
        roots.extend(&own.roots);
        if let Some(code) = &own.bad_code {
            tally.add(
                place,
                Note::required(POINTS[0], false, "an hreflang is no language tag, so it is ignored").showing(code),
            );
        }
        match (&own.shares_its_path, own.has_markdown) {
            (Some(other), _) => tally.add(
                place,
                Note::extra(POINTS[1], false, "a translation has no path of its own").showing(other.as_str()),
            ),
            (None, Some(has_it)) => {
                tally.add(place, Note::extra(POINTS[1], has_it, "the page has no Markdown version"))
            }
            (None, None) => tally.undecided(POINTS[1], format!("the Markdown of {place} was not seen")),
        }
    }
    if roots.is_empty() {
        tally.undecided(POINTS[2], "no locale has a path on this host; scan each locale's own address");
    } else if roots.len() > MAX_LOCALES {
        tally.undecided(POINTS[2], format!("only {MAX_LOCALES} locales were looked into"));
    }
    for root in roots.into_iter().take(MAX_LOCALES) {
        tally.attempt(&POINTS[2..], |tally| llms_txt_under(evidence, root, tally));
    }
    tally
}

fn llms_txt_under(evidence: &Evidence, root: &Place, tally: &mut Tally) -> Result<(), Gap> {
    let place = Place::path(&format!("{root}llms.txt"));
    let is_found = |lookup| matches!(lookup, Lookup::Found(_));
    // The site's own llms.txt speaks for the language of its entry page.
    let entry = evidence.entry_page().and_then(|entry| entry.checklist.as_ref().ok());
    let is_main = entry.is_some_and(|entry| self::root(root, &entry.language).is_some());
    let has_it = is_main && is_found(evidence.llms_txt()?) || is_found(evidence.document(Ask::Glance, &place)?);
    tally.add(&place, Note::extra(POINTS[2], has_it, "this locale has no llms.txt"));
    Ok(())
}
