//! Readers for discovery documents, each from JSON or Markdown to what the document declares and what is wrong with it.

pub(crate) mod a2a;
pub(crate) mod acp;
pub(crate) mod agent_json;
mod ai_catalog;
pub(crate) mod api_catalog;
pub(crate) mod channels;
pub(crate) mod discovery;
pub(crate) mod feed;
pub(crate) mod follow;
pub(crate) mod jwk;
pub(crate) mod mcp;
pub(crate) mod node;
pub(crate) mod oauth;
pub(crate) mod openapi;
pub(crate) mod payments;
pub(crate) mod prose;
pub(crate) mod review;
#[cfg(test)]
mod samples;
pub(crate) mod skills;
pub(crate) mod ucp;
mod yaml;

use crate::{Evidence, Place};

/// Links of one document that are followed. The rest leave its check inconclusive.
pub(crate) const FOLLOWED_LINKS: usize = 100;

impl Evidence {
    /// Each catalog of the site, with each place on the site that it names and that must answer a GET.
    /// API endpoints are left out, since a base URL may well answer 404.
    pub(crate) fn catalog_links(&self) -> Vec<(Place, Place)> {
        let mut links = Vec::new();
        let mut add = |source: &Place, targets: Vec<Place>| {
            let own = targets.into_iter().filter(|target| target.is_on_site() && !self.needs_the_real_host(target));
            links.extend(own.take(FOLLOWED_LINKS).map(|target| (source.clone(), target)));
        };
        if let Ok(catalog) = api_catalog::find(self) {
            let targets = api_catalog::read(&mut catalog.review(self), &catalog.root);
            let documents = targets.into_iter().filter(api_catalog::Target::must_answer);
            add(&catalog.file.place, documents.map(|target| target.place).collect());
        }
        if let Ok(index) = skills::find(self) {
            let listed = skills::read(&mut index.review(self), &index.root).skills;
            add(&index.file.place, listed.into_iter().map(|skill| skill.place).collect());
        }
        for entry in ai_catalog::entries(self).unwrap_or_default() {
            add(&entry.catalog.place, entry.place.into_iter().collect());
        }
        links.sort();
        links.dedup();
        links
    }
}

#[cfg(test)]
mod tests {
    use crate::Problem;
    use crate::testing::{Response, Site};

    const CARD: &str = "/.well-known/agent-card.json";
    const CATALOG: &str = "/.well-known/api-catalog";

    fn json(body: &str) -> Response {
        Response::new("application/json", body)
    }

    fn site() -> Site {
        let card = r#"{"name": "Guide", "description": "Picks tea.", "version": "1", "capabilities": {},
            "supportedInterfaces": [{"url": "https://shop.example/a2a", "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}],
            "defaultInputModes": ["text/plain"], "defaultOutputModes": ["text/plain"],
            "skills": [{"id": "a", "name": "Pick", "description": "Picks.", "tags": ["tea"]}]}"#;
        let catalog = r#"{"linkset": [{"anchor": "https://shop.example/api", "item": [{"href": "/api"}],
            "service-desc": [{"href": "/api.json"}], "service-doc": [{"href": "https://docs.example/"}]}]}"#;
        let api = r#"{"openapi": "3.1.0", "info": {"title": "Tea", "version": "1"},
            "paths": {"/api": {"get": {"summary": "List", "responses": {"200": {}}}}}}"#;
        let documents = [(CARD, card), ("/a2a", "{}"), (CATALOG, catalog), ("/api.json", api)];
        documents.into_iter().fold(Site::healthy(), |site, (path, body)| site.with(path, json(body)))
    }

    #[test]
    fn a_catalog_vouches_for_its_documents_on_the_site() {
        let links = site().evidence_with(|_| {}).catalog_links();
        let links: Vec<_> = links.iter().map(|(source, target)| (source.as_str(), target.as_str())).collect();
        assert_eq!(links, [(CATALOG, "/api.json")]);
    }

    #[test]
    fn a_lost_or_broken_document_is_one_problem() {
        let changes = [
            site().without(CARD),
            site().with(CARD, json("{")),
            site().with(CARD, json("{}")),
            site().with(CARD, json("").status(500)),
            site().without("/a2a"),
            site().without("/api.json"),
            site().with("/api.json", json("{")),
            site().with(CATALOG, json("[]")),
        ];
        for (index, after) in changes.iter().enumerate() {
            let regressions = after.against(&site()).regressions;
            let problems = Problem::gather(regressions.iter().map(|change| (change.check, &change.finding, None)));
            assert_eq!(problems.len(), 1, "change {index}: {regressions:?}");
        }
    }
}
