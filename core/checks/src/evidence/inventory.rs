//! What a site holds, for whoever writes its indexes: the pages that belong in one, and the files that it has.

use jiff::civil::Date;

use super::sample::{is_error_page, is_tool_page};
use super::{Evidence, Lookup, Page, PageRecord, Resource};
use crate::facts::Source;
use crate::finding::quote;
use crate::parse::sitemap::Format;
use crate::rubric::stem;
use crate::{Ask, Gap, Place, limits};

/// Below this, a file without a title is a token for a search console, or a piece of another page.
const MIN_UNTITLED_CHARS: usize = 200;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Inventory {
    /// The entry page first, and the rest by path.
    pub pages: Vec<InventoryPage>,
    /// Pages that were asked for and gave no usable answer.
    pub unseen: Vec<Gap>,
    /// Whether the scan stopped at its limit on pages.
    pub is_cut: bool,
    /// The site's sitemaps, without the children of an index. `None` when the scan cannot tell whether it has any.
    pub sitemaps: Option<Vec<Place>>,
    /// What pages name as `service-desc`.
    pub api_descriptions: Vec<Place>,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct InventoryPage {
    /// Where it was fetched.
    pub place: Place,
    /// The spelling of that address which its canonical link prefers.
    pub canonical: Place,
    /// What its relative links resolve against: a folder serves `/a` from `/a/`.
    pub served: Place,
    pub about: About,
    pub left_out: Option<LeftOut>,
}

/// What a page says of itself. Each text is empty when the page does not state it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct About {
    pub title: String,
    pub description: String,
    pub site_name: String,
    pub language: String,
    /// Only from markup that names the day of the last change.
    pub modified: Option<Date>,
    pub twin: Twin,
    /// Its text is drawn by a script.
    pub is_app_shell: bool,
    is_fragment: bool,
    is_private: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Twin {
    Found(Place),
    /// The page advertises one at an address that has none.
    Promised(Place),
    Absent,
    #[default]
    Unknown,
}

/// Why a page does not belong in an index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum LeftOut {
    Unreadable,
    Excluded,
    Noindex,
    ClosedByRobots,
    Private,
    HoldsSecret,
    ErrorPage,
    Fragment,
    HasQuery,
    Tool,
    NotCanonical,
}

impl LeftOut {
    /// As in "3 pages are left out: …".
    pub fn reason(self) -> &'static str {
        match self {
            Self::Unreadable => "could not be read whole",
            Self::Excluded => "excluded by the config",
            Self::Noindex => "marked noindex",
            Self::ClosedByRobots => "closed by robots.txt",
            Self::Private => "sent as private",
            Self::Tool => "a tool, such as a sign-in or a basket",
            Self::HoldsSecret => "holds a credential",
            Self::ErrorPage => "an error page",
            Self::Fragment => "no title and next to no text",
            Self::HasQuery => "the address has a query",
            Self::NotCanonical => "the canonical link names another address",
        }
    }
}

impl About {
    pub(super) fn of(page: &Page<'_>) -> Self {
        let Ok(html) = page.served() else { return Self::default() };
        let meta = |names: &[&'static str]| {
            names.iter().flat_map(|name| html.head.meta(name)).map(quote).find(|text| !text.is_empty())
        };
        let modified = html.facts.updated.as_ref().filter(|stated| {
            let name = stated.quotation.to_ascii_lowercase();
            stated.source != Source::Text && (name.contains("modified") || name.contains("updated"))
        });
        let twin = page.markdown_search().map_or(Twin::Unknown, |search| match (search.twin, search.dead_twin) {
            (Some(twin), _) => Twin::Found(twin.place.clone()),
            (None, Some(dead)) => Twin::Promised(dead.place.clone()),
            (None, None) => Twin::Absent,
        });
        Self {
            title: html.head.title.clone(),
            description: meta(&["description", "og:description"]).unwrap_or_default(),
            site_name: meta(&["og:site_name", "application-name"]).unwrap_or_default(),
            language: quote(&html.head.language),
            modified: modified.map(|stated| stated.value),
            twin,
            is_app_shell: html.substance.is_app_shell(),
            is_fragment: html.head.title.is_empty() && html.substance.chars < MIN_UNTITLED_CHARS,
            is_private: page.response.headers.list("cache-control").any(|rule| rule.eq_ignore_ascii_case("private")),
        }
    }
}

impl Evidence {
    pub fn inventory(&self) -> Inventory {
        let preview = self.noindex_by_preview();
        let describe = |page: &PageRecord| {
            let response = self.answer(Ask::Page, &page.place).ok()?;
            let named = page.relations.iter().find(|(relation, _)| relation.is("canonical")).map(|(_, place)| place);
            let is_itself = |named: &&Place| {
                // A canonical that redirects is still this page, but no address to list.
                stem(self.destination(named)) == stem(&page.place)
            };
            let left_out = match () {
                () if page.gap.is_some() => Some(LeftOut::Unreadable),
                () if preview.own_directive(&page.noindex).is_some() => Some(LeftOut::Noindex),
                () => self.unfit(page, response),
            };
            let is_usable = |named: &&Place| self.destination(named) == *named && !named.has_query();
            Some(InventoryPage {
                place: page.place.clone(),
                canonical: named.filter(is_itself).filter(is_usable).unwrap_or(&page.place).clone(),
                served: Place::path(response.url.path()),
                about: page.about.clone(),
                left_out: left_out.or(named.filter(|named| !is_itself(named)).map(|_| LeftOut::NotCanonical)),
            })
        };
        let relations = self.entry_page().into_iter().flat_map(|page| &page.relations);
        let descriptions = relations.filter(|(relation, _)| relation.is("service-desc"));
        Inventory {
            pages: self.pages().filter_map(describe).collect(),
            unseen: self.unseen_pages().collect(),
            is_cut: self.pages().count() >= limits::PAGES,
            sitemaps: self.top_sitemaps(),
            api_descriptions: descriptions.map(|(_, place)| place.clone()).collect(),
        }
    }

    fn unfit(&self, page: &PageRecord, response: &Resource) -> Option<LeftOut> {
        let (place, entry) = (&page.place, self.entry_page());
        let is_entry = entry.is_some_and(|entry| entry.place == *place);
        let is_closed = self.robots().is_ok_and(|file| file.is_some_and(|file| !file.allows("*", place.as_str())));
        // Some frameworks call every page private.
        let is_private = page.about.is_private && entry.is_some_and(|entry| !entry.about.is_private);
        let is_catch_all = self
            .answer(Ask::Document, &self.unknown_place())
            .is_ok_and(|unknown| unknown.fingerprint == response.fingerprint && !page.about.is_app_shell && !is_entry);
        let relative = place.as_str().strip_prefix(self.scope().public().path()).unwrap_or("");
        // Further down, `search` and `register` are as often the subjects of a manual.
        let is_tool = is_tool_page(place) && !relative.trim_end_matches('/').contains('/');
        let is_wanted = || self.links().lists(place) || self.settings.pinned.contains(place);
        Some(match () {
            () if self.settings.rules.excludes(place) => LeftOut::Excluded,
            () if is_closed => LeftOut::ClosedByRobots,
            () if is_private => LeftOut::Private,
            () if !response.secrets.is_empty() => LeftOut::HoldsSecret,
            () if is_catch_all || is_error_page(relative) => LeftOut::ErrorPage,
            () if page.about.is_fragment && !is_entry => LeftOut::Fragment,
            () if place.has_query() => LeftOut::HasQuery,
            () if is_tool && !is_wanted() => LeftOut::Tool,
            () => return None,
        })
    }

    fn top_sitemaps(&self) -> Option<Vec<Place>> {
        let sitemaps = self.sitemaps();
        let indexes = || sitemaps.files.iter().filter(|(_, sitemap)| sitemap.format == Format::Index);
        let files = sitemaps.files.iter().map(|(file, _)| &file.place);
        let top: Vec<Place> =
            files.filter(|file| !indexes().any(|(_, index)| index.entries.contains(file))).cloned().collect();
        let all_absent = sitemaps.lost.iter().all(|lost| matches!(lost, Lookup::Absent(_)));
        (!top.is_empty() || all_absent && sitemaps.gaps.is_empty()).then_some(top)
    }

    /// Whether the answer to this request is a file of its own, and not what the site says to any unknown path.
    /// `None` when it was not asked, or when an error or a wall leaves that open.
    pub fn has_file(&self, request: &crate::Request) -> Option<bool> {
        match self.document(request.ask.clone(), &request.place).ok()? {
            Lookup::Found(_) => Some(true),
            Lookup::Absent(_) => Some(false),
            Lookup::Broken(_) => None,
        }
    }

    /// Whether a page or file is there, by the answer to [`Ask::Link`].
    pub fn answers_at(&self, place: &Place) -> Option<bool> {
        self.out_of_reach(place).is_none().then(|| self.answer(Ask::Link, place).is_ok_and(Resource::is_success))
    }
}
