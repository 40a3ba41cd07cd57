//! What the checklist asks that no other check covers. Most of it is extras: leaving one out is no finding.

mod agent_analytics;
mod agent_view;
mod agents_json;
mod ai_manifest;
mod api_docs;
mod ask_endpoint;
mod content_structure;
mod crawler_guidance;
mod llms_files;
mod localisation;
mod markdown_delivery;
mod open_graph;
mod page_kind;
mod repository_guide;
mod rsl_licence;
mod schema_types;
mod service_pages;
mod tally;

use std::collections::BTreeMap;

use self::tally::Note;
pub(crate) use self::tally::{Decision, Tally};
use crate::evidence::{Lookup, Page, Resource};
use crate::protocols::node::Node;
use crate::{Ask, Check, Evidence, Gap, Place};

pub(super) const CHECKS: &[Check] = &[
    agent_analytics::CHECK,
    agent_view::CHECK,
    agents_json::CHECK,
    ai_manifest::CHECK,
    api_docs::CHECK,
    ask_endpoint::CHECK,
    content_structure::CHECK,
    crawler_guidance::CHECK,
    llms_files::CHECK,
    localisation::CHECK,
    markdown_delivery::CHECK,
    open_graph::CHECK,
    repository_guide::CHECK,
    rsl_licence::CHECK,
    schema_types::CHECK,
    service_pages::CHECK,
];

/// The points behind each check's outcome, by the check's id.
pub(crate) fn tallies(evidence: &Evidence) -> BTreeMap<&'static str, Tally> {
    BTreeMap::from([
        (agent_analytics::CHECK.id, agent_analytics::tally(evidence)),
        (agent_view::CHECK.id, agent_view::tally(evidence)),
        (agents_json::CHECK.id, agents_json::tally(evidence)),
        (ai_manifest::CHECK.id, ai_manifest::tally(evidence)),
        (api_docs::CHECK.id, api_docs::tally(evidence)),
        (ask_endpoint::CHECK.id, ask_endpoint::tally(evidence)),
        (content_structure::CHECK.id, content_structure::tally(evidence)),
        (crawler_guidance::CHECK.id, crawler_guidance::tally(evidence)),
        (llms_files::CHECK.id, llms_files::tally(evidence)),
        (localisation::CHECK.id, localisation::tally(evidence)),
        (markdown_delivery::CHECK.id, markdown_delivery::tally(evidence)),
        (open_graph::CHECK.id, open_graph::tally(evidence)),
        (repository_guide::CHECK.id, repository_guide::tally(evidence)),
        (rsl_licence::CHECK.id, rsl_licence::tally(evidence)),
        (schema_types::CHECK.id, schema_types::tally(evidence)),
        (service_pages::CHECK.id, service_pages::tally(evidence)),
    ])
}

/// Links of one page to a changelog, a status page or an agent view that are kept.
const MAX_SERVICE_LINKS: usize = 6;

/// What these checks keep of a page once its parsed form is dropped.
#[derive(Debug)]
pub(crate) struct PageNotes {
    open_graph: Vec<Note>,
    structure: Vec<Note>,
    schema: Vec<Note>,
    markdown: Result<Vec<Note>, Gap>,
    has_twin: Option<bool>,
    /// The primary subtag, as in `pt`.
    language: Box<str>,
    translations: localisation::Translations,
    service_links: Vec<Place>,
    has_date: bool,
    content_signal: Option<Box<str>>,
}

impl PageNotes {
    pub fn of(page: &Page<'_>) -> Result<Self, Gap> {
        let html = page.html()?;
        let is_wanted = |place: &&Place| {
            service_pages::is_changelog(place) || service_pages::is_status_page(place) || agent_view::is_view(place)
        };
        let links = html.anchors.iter().filter_map(|anchor| anchor.place.as_ref());
        Ok(Self {
            open_graph: open_graph::notes(page, html),
            structure: content_structure::notes(page, html),
            schema: schema_types::notes(page, html),
            markdown: markdown_delivery::notes(page, html),
            has_twin: page.markdown_search().ok().map(|search| search.twin.is_some()),
            language: localisation::primary(&html.head.language).into(),
            translations: localisation::read(page, html),
            service_links: links.filter(is_wanted).take(MAX_SERVICE_LINKS).cloned().collect(),
            has_date: !html.traits.times.is_empty() || service_pages::has_date(&html.substance.content),
            content_signal: page
                .response
                .headers
                .get("content-signal")
                .map(|value| crate::finding::quote(value).into()),
        })
    }
}

/// A day, or a day with a time and its zone.
fn is_w3c_date(text: &str) -> bool {
    crate::protocols::node::is_date(text)
        || text.as_bytes().get(10) == Some(&b'T') && text.parse::<jiff::Timestamp>().is_ok()
}

fn is_utf8_of_type(file: &Resource, media_type: &str) -> bool {
    file.media_type == media_type && file.headers.charset().is_some_and(|name| name.eq_ignore_ascii_case("utf-8"))
}

/// An optional JSON file. One that is there and is no object fails `point`.
fn json_object<'a>(
    evidence: &'a Evidence,
    place: &Place,
    point: &'static str,
    tally: &mut Tally,
) -> Result<Option<(&'a Resource, Node<'a>)>, Gap> {
    let fault = match evidence.document(Ask::Document, place)? {
        Lookup::Absent(_) => return Ok(None),
        Lookup::Broken(answer) => answer.fault(),
        Lookup::Found(file) => match file.json()? {
            Ok(value) if value.is_object() => return Ok(Some((file, Node::root(value)))),
            other => other.err().unwrap_or_default().to_owned(),
        },
    };
    tally.add(place, Note::required(point, false, "the answer is not a JSON object").showing(fault));
    Ok(None)
}
