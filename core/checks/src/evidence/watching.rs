//! What watching a live site needs beyond a scan: whether a served response is news, and which pages to examine next.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::visits::page_checks;
use super::{Evidence, Page, PageRecord, Resource};
use crate::agents::PROBED;
use crate::facts::Facts;
use crate::{Agent, Ask, Baseline, Capture, Cause, Outcome, Place, Status};

/// A larger page is left to the scheduled scans: anyone can have it served, and its tree takes many times its size.
const OBSERVED_BYTES: usize = 2 << 20;

/// How a response is judged, as a few hashes. It holds none of the response's words, and lasts only as long as the
/// process.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Impression {
    kind: u64,
    /// `None` for what one response alone does not settle.
    aspects: Vec<Option<u64>>,
    links_somewhere_new: bool,
}

impl Impression {
    /// Whether a probe might now find something that it did not find in `earlier`.
    pub fn departs_from(&self, earlier: &Self) -> bool {
        let differs = |(now, before): (&Option<u64>, &Option<u64>)| now.is_some() && before.is_some() && now != before;
        self.kind != earlier.kind || self.links_somewhere_new || self.aspects.iter().zip(&earlier.aspects).any(differs)
    }

    fn of_kind(kind: impl Hash) -> Self {
        Self { kind: hash(kind), aspects: Vec::new(), links_somewhere_new: false }
    }

    /// A served redirect is seen without what it leads to, so only its first hop compares.
    fn of_answer(answer: &Resource) -> Self {
        let status = answer.redirects.first().map_or(answer.status, |hop| hop.status);
        if !(200..300).contains(&status) {
            return Self::of_kind(status);
        }
        let is_document = !answer.is_html && answer.place.extension().is_none_or(|extension| extension != "gz");
        let aspects = vec![(is_document && answer.decoded_bytes > 0).then_some(answer.fingerprint)];
        Self { aspects, ..Self::of_kind((status, &answer.media_type, answer.wall.is_some(), answer.cut.is_some())) }
    }

    fn with_page(mut self, record: &PageRecord) -> Self {
        let relations: Vec<_> = record.relations.iter().map(|(relation, place)| (&relation.rel, place)).collect();
        self.aspects.push(Some(hash((&record.noindex.header, &record.noindex.meta, relations))));
        self.aspects.push(record.facts.as_ref().ok().map(|facts| hash(claims(facts))));
        self.aspects.extend(record.outcomes.iter().map(|outcome| {
            let failing = outcome.findings.iter().filter(|finding| finding.is_failing());
            let identities: Vec<_> = failing.map(|finding| (&finding.code, &finding.subject)).collect();
            outcome
                .gaps
                .iter()
                .all(|gap| gap.request().is_none())
                .then(|| hash((outcome.status == Status::Absent, identities)))
        }));
        self
    }
}

/// What other pages, structured data and Markdown must agree with. A page's length and links are left out: on many
/// sites they differ with every response.
fn claims(facts: &Facts) -> String {
    let Facts { name, heading, channels, address, main_price, availability, return_days, declared, .. } = facts;
    format!("{:?}", (name, heading, channels, address, main_price, availability, return_days, declared))
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl Agent {
    /// The tokens under which a scan requests pages, and so the agents whose treatment a probe can confirm.
    pub fn probed() -> impl Iterator<Item = &'static str> {
        PROBED.iter().map(|(token, _)| *token)
    }
}

impl Evidence {
    /// The pages that the site lists or links, and that a scan would be willing to request.
    pub fn public_pages(&self) -> BTreeSet<Place> {
        let (links, rules) = (self.links(), &self.settings.rules);
        let linked = links.linked.iter().filter(|place| !place.has_query() && self.may_follow(place));
        let named = links.listed.iter().chain(linked).filter(|place| place.could_be_page() && rules.samples(place));
        let others = named.filter(|place| !self.visits.contains_key(place) && self.document_at(place).is_none());
        others.chain(self.pages().map(|page| &page.place)).cloned().collect()
    }

    /// Every place on the site that this scan read: its pages and its documents.
    pub fn places_read(&self) -> BTreeSet<Place> {
        let documents = self.responses().filter(|(request, _)| request.ask.is_document() && request.place.is_on_site());
        documents.map(|(request, _)| &request.place).chain(self.visits.keys()).cloned().collect()
    }

    /// Whether this scan asked for a place as a page, whatever came of it.
    pub fn has_visited(&self, place: &Place) -> bool {
        self.visits.contains_key(place)
    }

    pub(crate) fn document_at(&self, place: &Place) -> Option<&Resource> {
        let made = self.answers.range(Ask::FIRST.at(place)..).take_while(|(request, _)| request.place == *place);
        made.filter(|(request, _)| request.ask.is_document()).find_map(|(_, answer)| answer.as_deref().ok())
    }

    /// Of this scan's own answer from a place. `None` for a page that a check read without the page's own checks running.
    pub fn impression_on_record(&self, place: &Place) -> Option<Impression> {
        let answer =
            if self.has_visited(place) { self.answer(Ask::Page, place).ok() } else { self.document_at(place) }?;
        let impression = Impression::of_answer(answer);
        Some(match self.page(place) {
            Some(record) => impression.with_page(record),
            None => impression,
        })
    }

    /// Of a response that someone else received. `None` if it is too large to judge in passing.
    pub fn impression_of(&self, place: &Place, capture: &Capture) -> Option<Impression> {
        if capture.body.len() > OBSERVED_BYTES || matches!(capture.cut, Some(Cause::ParserLimit(_))) {
            return None;
        }
        let is_document = !self.visits.contains_key(place) && self.document_at(place).is_some();
        let ask = if is_document { Ask::Document } else { Ask::Page };
        let response = Resource::read(&ask.at(place), capture, self.scope(), None);
        let mut impression = Impression::of_answer(&response);
        if !is_document && response.is_success() && response.is_html && response.wall.is_none() {
            let page = Page { evidence: self, place, response: &response };
            let record = PageRecord::of(&page, page_checks().map(|run| Outcome::settle(run(&page))).collect());
            let is_new = |link: &Place| !link.has_query() && !self.is_public(link);
            impression.links_somewhere_new = self.page(place).is_some() && record.links.iter().any(is_new);
            impression = impression.with_page(&record);
        }
        Some(impression)
    }

    /// Makes the next collection fetch these places anew, along with whatever was judged by them.
    pub fn doubt(&mut self, places: &BTreeSet<Place>) {
        let mut doubted = places.clone();
        doubted.extend(self.answers.keys().filter_map(|request| match &request.ask {
            Ask::Twin(page) if places.contains(&request.place) => Some(page.clone()),
            _ => None,
        }));
        self.forget(&doubted);
    }

    /// Makes the next collection examine these pages besides the sample.
    pub fn examine_too(&mut self, pages: &BTreeSet<Place>) {
        // A check may have read one already, and that answer is as old as the scan.
        self.forget(&pages.iter().filter(|page| !self.has_visited(page)).cloned().collect());
        self.require(pages.iter().cloned());
    }

    /// The part of an accepted state that speaks of the documents and of the pages that this scan examines.
    /// A comparison with the whole would fetch every page that was ever seen.
    pub fn part_of(&self, accepted: &Baseline) -> Baseline {
        let pinned = &self.settings.pinned;
        accepted
            .narrowed(|page| self.visits.contains_key(page) || self.required.contains(page) || pinned.contains(page))
    }

    /// Up to `count` pages outside this scan, in the order of their paths, from after `last` and round again.
    pub fn next_in_rotation(&self, accepted: &Baseline, last: Option<&Place>, count: usize) -> Vec<Place> {
        let mut pages = self.public_pages();
        pages.extend(accepted.pages().filter(|page| !self.settings.rules.excludes(page)).cloned());
        let (later, earlier): (Vec<_>, Vec<_>) =
            pages.into_iter().filter(|page| !self.visits.contains_key(page)).partition(|page| Some(page) > last);
        later.into_iter().chain(earlier).take(count).collect()
    }

    /// The pages outside this scan that the site has begun to list or link since the accepted state.
    pub fn pages_new_since(&self, accepted: &Baseline) -> Vec<Place> {
        let is_new = |page: &Place| !self.visits.contains_key(page) && !accepted.mentions_any_spelling_of(page);
        self.public_pages().into_iter().filter(is_new).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::MaxPages;
    use crate::testing::{Response, Site, page};

    #[test]
    fn a_response_is_news_only_if_it_could_change_a_verdict() {
        let offer = |price: &str| {
            let data = format!(
                r#"{{"@context":"https://schema.org","@type":"Product","name":"Page /a","offers":{{"@type":"Offer","price":"{price}","priceCurrency":"EUR"}}}}"#
            );
            format!("<p>€14.50</p><a href=/old>Other teas</a><script type=application/ld+json>{data}</script>")
        };
        let tea = |price, extra: &str| Response::html(&page("Page /a", &format!("{}{extra}", offer(price))));
        let site = Site::healthy().with_listed_page("/a", &offer("14.50"));
        let evidence = site.with_listed_page("/old", "").with("/old", Response::redirect("/a")).evidence_with(|_| {});
        #[rustfmt::skip]
        let cases = [
            ("the same",        "/a",          tea("14.50", ""),                                     false),
            ("a nonce",         "/a",          tea("14.50", "<script nonce=x1></script>"),           false),
            ("a known link",    "/a",          tea("14.50", "<a href=/old>Older</a>"),               false),
            ("still moved",     "/old",        Response::redirect("/a"),                             false),
            ("the same file",   "/agents.md",  Response::text(crate::testing::AGENTS_MD),            false),
            ("a stale price",   "/a",          tea("12.50", ""),                                     true),
            ("a new link",      "/a",          tea("14.50", "<a href=/typo>More</a>"),               true),
            ("noindex",         "/a",          tea("14.50", "").header("x-robots-tag", "noindex"),   true),
            ("a shell",         "/a",          Response::html("<div id=root></div>"),                true),
            ("a challenge",     "/a",          Response::html("<title>Just a moment</title>"),       true),
            ("a false coding",  "/a",          tea("14.50", "").header("content-encoding", "gzip"),  true),
            ("no longer moved", "/old",        Response::text("").status(404),                       true),
            ("other rules",     "/robots.txt", Response::text("User-agent: *\nDisallow: /\n"),       true),
            ("a lost file",     "/llms.txt",   Response::text("").status(404),                       true),
        ];
        for (name, path, response, is_news) in cases {
            let place = Place::path(path);
            let served = evidence.impression_of(&place, &response.capture()).unwrap();
            assert_eq!(served.departs_from(&evidence.impression_on_record(&place).unwrap()), is_news, "{name}");
        }
    }

    #[test]
    fn only_what_a_crawler_would_follow_is_a_public_page() {
        let links = "<a href=/logout>Out</a><a href=/cart>Cart</a><a href=/a?page=2>Next</a><a href=/a.pdf>File</a><a href=/a>A</a>";
        let site = Site::healthy().with_listed_page("/", links);
        let evidence = site.evidence_with(|settings| settings.max_pages = MaxPages::Count(1));
        assert_eq!(evidence.public_pages(), ["/", "/a"].map(Place::path).into());
    }

    #[test]
    fn the_rotation_goes_round_the_pages_outside_the_sample() {
        let site = ["/a", "/b", "/c"].iter().fold(Site::healthy(), |site, path| site.with_listed_page(path, ""));
        let evidence = site.evidence_with(|settings| settings.max_pages = MaxPages::Count(1));
        let before = Site::healthy().with_listed_page("/a", "").with_listed_page("/gone", "").baseline();
        let next = evidence.next_in_rotation(&before, Some(&Place::path("/b")), 3);
        assert_eq!(next, ["/c", "/gone", "/a"].map(Place::path));
        assert_eq!(evidence.pages_new_since(&before), ["/b", "/c"].map(Place::path));
    }
}
