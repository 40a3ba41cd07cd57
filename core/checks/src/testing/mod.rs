//! A site in a table, for tests that need no server.

mod corpus;

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::journey::{Journey, Step};
use crate::{
    Answer, Assessment, Baseline, Capture, Cause, Check, Comparison, Evidence, Headers, Limit, Outcome, Redirect,
    Reply, Request, Scope, Settings, Status, TargetKind, Usage, Wire,
};

pub const ORIGIN: &str = "https://shop.example";
pub const AGENTS_MD: &str =
    "# Harbour Tea\n\nHarbour Tea sells loose tea to people who brew at home.\n\n## Products\n\nGreen and black tea.\n";

pub fn scope() -> Scope {
    Scope::new(&ORIGIN.parse().unwrap(), TargetKind::Remote, None)
}

/// Exactly `chars` characters of words.
pub fn prose(chars: usize) -> String {
    let mut text: String = "Good leaves make good tea ".chars().cycle().take(chars - 1).collect();
    text.push('.');
    text
}

/// A sound page with `extra` at the end of its main content.
pub fn page(title: &str, extra: &str) -> String {
    format!(
        "<!doctype html><html lang=en><title>{title}</title><nav><a href=/>Home</a></nav><main><h1>{title}</h1><p>{}</p>{extra}</main>",
        prose(450)
    )
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn seeded_runner() -> TestRunner {
    TestRunner::new(Config { cases: 128, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })
}

/// A file of the outside test data, which lies beside the repository.
pub fn shared(path: &str) -> PathBuf {
    let default = || PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../../shared");
    std::env::var_os("PORCHLIGHT_TEST_DATA").map_or_else(default, PathBuf::from).join(path)
}

pub fn shared_lines(path: &str) -> Vec<serde_json::Value> {
    std::fs::read_to_string(shared(path)).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[derive(Clone, Debug)]
pub struct Response {
    status: u16,
    headers: Vec<(String, String)>,
    body: Vec<u8>,
    cut: Option<Cause>,
    failure: Option<Cause>,
}

impl Response {
    pub fn new(content_type: &str, body: impl AsRef<[u8]>) -> Self {
        let headers = vec![("content-type".to_owned(), content_type.to_owned())];
        Self { status: 200, headers, body: body.as_ref().to_vec(), cut: None, failure: None }
    }

    pub fn html(body: &str) -> Self {
        Self::new("text/html; charset=utf-8", body)
    }

    pub fn text(body: &str) -> Self {
        Self::new("text/plain; charset=utf-8", body)
    }

    pub fn redirect(to: &str) -> Self {
        Self::text("").status(301).header("location", to)
    }

    /// No response at all.
    pub fn failing(cause: Cause) -> Self {
        Self { failure: Some(cause), ..Self::text("") }
    }

    pub fn status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn cut(self, cause: Cause) -> Self {
        Self { cut: Some(cause), ..self }
    }

    fn wire(&self) -> Wire {
        Wire {
            url: ORIGIN.parse().unwrap(),
            status: self.status,
            headers: Headers::new(self.headers.iter().map(|(name, value)| (name.as_str(), value.as_bytes()))),
            body: self.body.clone().into(),
            redirects: Vec::new(),
            cut: self.cut.clone(),
        }
    }

    pub fn capture(&self) -> Capture {
        Capture::new(&crate::Ask::Page, self.wire())
    }
}

#[derive(Clone, Debug, Default)]
pub struct Site {
    routes: BTreeMap<String, Response>,
    listed: Vec<String>,
    unknown: Option<Response>,
}

impl Site {
    /// A home page, robots.txt, a sitemap, llms.txt and agents.md.
    pub fn healthy() -> Self {
        Self::default()
            .with_listed_page("/", "")
            .with(
                "/robots.txt",
                Response::text(&format!("User-agent: *\nDisallow: /cart\nSitemap: {ORIGIN}/sitemap.xml\n")),
            )
            .with("/llms.txt", Response::text("# Harbour Tea\n\n> Loose tea.\n\n## Pages\n\n- [Home](/): The shop\n"))
            .with("/agents.md", Response::text(AGENTS_MD))
    }

    pub fn with(mut self, path: &str, response: Response) -> Self {
        self.routes.insert(path.to_owned(), response);
        self
    }

    /// Adds or replaces a sound page with `extra` in its content, and lists it in the sitemap.
    pub fn with_listed_page(mut self, path: &str, extra: &str) -> Self {
        if !self.listed.iter().any(|listed| listed == path) {
            self.listed.push(path.to_owned());
        }
        let urls: String = self.listed.iter().map(|path| format!("<url><loc>{ORIGIN}{path}</loc></url>")).collect();
        let sitemap = format!("<urlset xmlns='http://www.sitemaps.org/schemas/sitemap/0.9'>{urls}</urlset>");
        self.with(path, Response::html(&page(&format!("Page {path}"), extra)))
            .with("/sitemap.xml", Response::new("application/xml", sitemap))
    }

    pub fn without(mut self, path: &str) -> Self {
        self.routes.remove(path);
        self
    }

    /// What every other path answers, in place of a 404.
    pub fn otherwise(self, response: Response) -> Self {
        Self { unknown: Some(response), ..self }
    }

    /// Follows redirects and holds to the budget's counts, as a collector does.
    fn answer(&self, request: &Request, settings: &Settings, used: &mut Usage) -> Answer {
        let (scope, total) = (settings.scope(), settings.budget.total(settings.max_pages.count()));
        let variant = |prefix: &str| self.routes.get(&format!("{prefix} {}", request.place));
        if request.ask == crate::Ask::Render {
            return Self::render(variant("rendered").or(self.routes.get(request.place.as_str())), variant("snapshot"));
        }
        if request.ask == crate::Ask::Journey {
            let route = &self.routes[request.place.as_str()];
            return route
                .failure
                .clone()
                .map_or_else(|| Ok(Reply::Walked(serde_json::from_slice(&route.body).unwrap())), Err);
        }
        if request.ask == crate::Ask::Dns {
            let answer =
                self.routes.get(request.place.as_str()).map(|route| serde_json::from_slice(&route.body).unwrap());
            return Ok(Reply::Dns(answer.unwrap_or_default()));
        }
        if let Some(server) = variant("mcp").filter(|_| request.ask == crate::Ask::Mcp) {
            return Ok(Reply::Mcp(serde_json::from_slice(&server.body).unwrap()));
        }
        let asked_as = match request.ask {
            crate::Ask::Markdown => variant("markdown"),
            crate::Ask::HtmlAfterMarkdown => variant("cached"),
            crate::Ask::RefusingMarkdown => variant("refusing"),
            crate::Ask::Agent(_) => variant("agent"),
            crate::Ask::Again(_) => variant("again"),
            _ => None,
        };
        let not_found = Response::html("<title>Not found</title>").status(404);
        let (mut place, mut redirects) = (request.place.clone(), Vec::<Redirect>::new());
        loop {
            if used.requests == total.requests || used.bytes == total.bytes {
                return Err(Cause::OverBudget(if used.bytes == total.bytes { Limit::Bytes } else { Limit::Requests }));
            }
            let response = asked_as
                .filter(|_| redirects.is_empty())
                .or(self.routes.get(place.as_str()))
                .or(self.unknown.as_ref())
                .unwrap_or(&not_found);
            response.failure.clone().map_or(Ok(()), Err)?;
            let mut wire = Wire { url: scope.public_url(&place), redirects: redirects.clone(), ..response.wire() };
            if wire.body.len() as u64 > total.bytes - used.bytes {
                wire.body.truncate((total.bytes - used.bytes) as usize);
                wire.cut = Some(Cause::OverBudget(Limit::Bytes));
            }
            *used = Usage { requests: used.requests + 1, bytes: used.bytes + wire.body.len() as u64 };
            if let Some(to) = wire.headers.get("location").map(|location| wire.url.join(location).unwrap()) {
                place = scope.locate(&to);
                wire.cut = match () {
                    () if redirects.iter().any(|earlier| earlier.to == to) => {
                        Some(Cause::Broken("redirects in a loop".into()))
                    }
                    () if !place.is_on_site() && !request.ask.may_leave_the_site() => {
                        Some(Cause::OffLimits("leaves the site".into()))
                    }
                    () if redirects.len() == settings.budget.redirects() => Some(Cause::OverBudget(Limit::Redirects)),
                    () => None,
                };
                redirects.push(Redirect { status: wire.status, to, bytes: 0 });
                wire.redirects = redirects.clone();
                if wire.cut.is_none() {
                    continue;
                }
            }
            return Ok(Reply::Http(Capture::new(&request.ask, wire)));
        }
    }

    /// The routes `rendered /a` and `snapshot /a` stand in for a browser: the markup, and the rest of a snapshot as JSON.
    fn render(markup: Option<&Response>, rest: Option<&Response>) -> Answer {
        let markup = markup.expect("only pages are rendered");
        markup.failure.clone().map_or(Ok(()), Err)?;
        let mut snapshot: crate::snapshot::Snapshot =
            rest.map(|rest| serde_json::from_slice(&rest.body).unwrap()).unwrap_or_default();
        snapshot.html = String::from_utf8_lossy(&markup.body).into_owned();
        Ok(Reply::Rendered(snapshot))
    }

    fn scan(&self, baseline: Option<&Baseline>, adjust: impl FnOnce(&mut Settings)) -> Evidence {
        let mut settings = Settings::new(scope(), "2026-06-15T12:00:00Z".parse().unwrap());
        settings.owner = true;
        let steps = vec![Step::Open(crate::Place::path("/")), Step::ExpectText("Tea".into())];
        let names = self.routes.keys().filter_map(|route| route.strip_prefix("journey:"));
        settings.journeys = names.map(|name| Journey::new(name.to_owned(), steps.clone())).collect();
        adjust(&mut settings);
        let mut evidence = Evidence::new(settings.clone());
        baseline.into_iter().for_each(|baseline| evidence.expect(Arc::new(baseline.clone())));
        let mut used = Usage::default();
        evidence.gather(|request, _| self.answer(request, &settings, &mut used));
        evidence.set_usage(used);
        evidence
    }

    pub fn evidence_with(&self, adjust: impl FnOnce(&mut Settings)) -> Evidence {
        self.scan(None, adjust)
    }

    pub fn baseline(&self) -> Baseline {
        Baseline::of(&Assessment::of(&self.evidence_with(|_| {})))
    }

    pub fn compared_with(&self, baseline: &Baseline, adjust: impl FnOnce(&mut Settings)) -> Comparison {
        Comparison::of(baseline, &Assessment::of(&self.scan(Some(baseline), adjust)))
    }

    pub fn against(&self, before: &Self) -> Comparison {
        self.compared_with(&before.baseline(), |_| {})
    }

    pub fn outcome_with(&self, check: &Check, adjust: impl FnOnce(&mut Settings)) -> Outcome {
        let results = Assessment::of(&self.evidence_with(adjust)).results;
        results.into_iter().find(|result| result.check.id == check.id).expect("the check is listed").outcome
    }
}

/// Holds a check to a table: a name, a site, the status, and the codes of the findings, separated by spaces.
pub fn assert_cases<'a>(check: &Check, cases: impl IntoIterator<Item = (&'a str, Site, Status, &'a str)>) {
    for (name, site, status, codes) in cases {
        let outcome = site.outcome_with(check, |_| {});
        let found: Vec<&str> = outcome.findings.iter().map(|finding| &*finding.code).collect();
        assert_eq!((outcome.status, found.join(" ").as_str()), (status, codes), "{name}: {}", outcome.reason);
    }
}

/// A healthy site whose home page is this markup.
pub fn home(html: &str) -> Site {
    Site::healthy().with("/", Response::html(html))
}
