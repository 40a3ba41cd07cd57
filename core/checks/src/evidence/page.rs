//! A page as its checks see it, and the little that is kept of it afterwards.

use std::sync::Arc;

use super::{Body, Evidence, Rendered, Resource};
use crate::checks::checklist::PageNotes;
use crate::facts::Facts;
use crate::parse::html::HtmlDoc;
use crate::parse::link_header::{self, Relation};
use crate::parse::noindex::Noindex;
use crate::rubric::{MarkdownProbes, Platform};
use crate::{Ask, Cause, Excerpts, Gap, Outcome, Place, Render};

/// Relations whose target describes the site to a program.
const DECLARING_RELATIONS: [&str; 2] = ["api-catalog", "service-desc"];

pub(crate) struct Page<'a> {
    pub evidence: &'a Evidence,
    pub place: &'a Place,
    pub response: &'a Resource,
}

impl<'a> Page<'a> {
    /// The page's HTML as served, before any script ran.
    pub fn served(&self) -> Result<&'a HtmlDoc, Gap> {
        self.response.html().map_err(|gap| Gap::new(self.place, gap.cause))
    }

    /// What the browser made of the page. `None` if it is not among the pages that this scan renders.
    pub fn rendered(&self) -> Result<Option<&'a Rendered>, Gap> {
        if !self.evidence.rendered.contains(self.place) {
            return Ok(None);
        }
        match &self.evidence.answer(Ask::Render, self.place)?.body {
            Body::Rendered(rendered) => Ok(Some(rendered)),
            _ => Err(Gap::new(self.place, Cause::NotRendered)),
        }
    }

    /// The page as a visitor gets it: rendered when there is a whole render, otherwise as served.
    ///
    /// # Errors
    /// A [`Gap`] for an empty app shell without a render as well: what its script would draw is unknown.
    pub fn html(&self) -> Result<&'a HtmlDoc, Gap> {
        let served = self.served()?;
        match self.rendered() {
            Ok(Some(rendered)) => match rendered.incompleteness(self.place) {
                None => Ok(&rendered.html),
                Some(gap) if served.substance.is_app_shell() => Err(gap),
                Some(_) => Ok(served),
            },
            Err(gap) if gap.request().is_some() || self.evidence.settings.render == Render::EveryPage => Err(gap),
            _ if served.substance.is_app_shell() => Err(Gap::new(self.place, Cause::AppShell)),
            _ => Ok(served),
        }
    }
}

impl Rendered {
    /// The gap that a render leaves when it lacked something that the page asked for.
    pub fn incompleteness(&self, place: &Place) -> Option<Gap> {
        let first = crate::finding::quote(self.snapshot.withheld.first()?);
        Some(Gap::new(
            place,
            Cause::OffLimits(format!("the page was rendered without {first}, which the scan could not fetch")),
        ))
    }
}

#[derive(Debug)]
pub(crate) struct PageRecord {
    pub place: Place,
    pub status: u16,
    /// Why the page could not be read, if it could not.
    pub gap: Option<Gap>,
    /// Of the page as a visitor gets it.
    pub facts: Result<Arc<Facts>, Gap>,
    /// One for each check that runs on a page, in the order of the list.
    pub outcomes: Vec<Outcome>,
    /// Places on the site that a crawler would follow from here. Sorted, without repeats.
    pub links: Vec<Place>,
    /// The typed links of its `Link` header and its head, without those that only style or speed up the page.
    pub relations: Vec<(Relation, Place)>,
    /// The typed links of its `Link` header alone. Kept for the entry page only.
    pub header_relations: Vec<(Relation, Place)>,
    /// An entry of that header which clients cannot read.
    pub malformed_link: Option<String>,
    pub declared_documents: Vec<Place>,
    pub noindex: Noindex,
    pub excerpts: Option<Arc<Excerpts>>,
    pub markdown: MarkdownProbes,
    pub platform: Option<Platform>,
    pub checklist: Result<PageNotes, Gap>,
    pub about: super::About,
}

impl PageRecord {
    pub(super) fn of(page: &Page<'_>, outcomes: Vec<Outcome>) -> Self {
        let mut links: Vec<Place> = match &page.response.body {
            Body::Html(html) => html
                .anchors
                .iter()
                .filter(|anchor| !anchor.nofollow)
                .filter_map(|anchor| anchor.place.clone())
                .collect(),
            Body::Links(links) => links.clone(),
            _ => Vec::new(),
        };
        links.retain(|place| page.evidence.scope().owns(place));
        links.sort_unstable();
        links.dedup();
        links.shrink_to_fit();
        let relations = page.evidence.relations_of(page.response);
        let declared = relations.iter().filter(|(relation, _)| DECLARING_RELATIONS.iter().any(|rel| relation.is(rel)));
        let (headers, scope) = (&page.response.headers, page.evidence.scope());
        let in_header = if *page.place == page.evidence.entry() { link_header::parse(headers) } else { Vec::new() };
        let in_header = in_header.into_iter().filter_map(|relation| {
            let place = scope.resolve(&page.response.url, &relation.href)?;
            Some((relation, place))
        });
        Self {
            header_relations: in_header.collect(),
            malformed_link: link_header::first_malformed(headers).map(crate::finding::quote),
            place: page.place.clone(),
            status: page.response.status,
            gap: page.served().err(),
            facts: page.html().map(|html| html.facts.clone()),
            excerpts: Excerpts::of(page, &outcomes).map(Arc::new),
            outcomes,
            checklist: PageNotes::of(page),
            about: super::About::of(page),
            links,
            declared_documents: declared.map(|(_, place)| place.clone()).collect(),
            relations,
            markdown: MarkdownProbes::of(page),
            platform: Platform::by_marks(page.response),
            noindex: Noindex::of(&page.response.headers, page.served().ok().map(|html| &html.head)),
        }
    }
}

impl Evidence {
    /// The typed links of a page, from its `Link` header and then its head.
    pub(crate) fn relations_of(&self, page: &Resource) -> Vec<(Relation, Place)> {
        const ONLY_FOR_BROWSERS: [&str; 9] = [
            "stylesheet",
            "icon",
            "apple-touch-icon",
            "preload",
            "modulepreload",
            "prefetch",
            "preconnect",
            "dns-prefetch",
            "manifest",
        ];
        if let (Body::Unread, Some(record)) = (&page.body, self.page(&page.landed)) {
            return record.relations.clone();
        }
        let in_header = link_header::parse(&page.headers).into_iter().map(|relation| (relation, &page.url));
        let html = page.html().ok();
        let in_head =
            html.into_iter().flat_map(|html| html.head.relations.iter().map(|relation| (relation.clone(), &html.base)));
        let relevant = in_header.chain(in_head).filter(|(relation, _)| {
            let is_translation =
                relation.rel == "alternate" && matches!(relation.media_type.as_str(), "" | "text/html");
            !is_translation && !ONLY_FOR_BROWSERS.iter().any(|rel| relation.is(rel))
        });
        let resolved = relevant.filter_map(|(relation, base)| {
            let place = self.scope().resolve(base, &relation.href)?;
            Some((relation, place))
        });
        resolved.take(64).collect()
    }
}
