//! robots.txt, a sitemap, llms.txt and the like, generated from the site's pages for an origin that lacks them.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use arc_swap::ArcSwapOption;
use http::HeaderValue;
use http::header::{CACHE_CONTROL, CONTENT_LENGTH, RETRY_AFTER};
use pingora::Result;
use pingora::http::ResponseHeader;
use porchlight_collect::Options;
use porchlight_fix::{Kind, Site, generate};
use tokio::sync::watch;

use super::headers::Made;
use super::origin::Response;
use crate::Watch;

/// Of the Markdown of all pages, which is held while the files are generated.
const MAX_TEXT_BYTES: usize = 128 << 20;
/// The whole site is read again after this many pauses between scans, and spends a twentieth of its time on it at most.
const SCANS_BETWEEN: u32 = 12;
const REST_FACTOR: u32 = 20;
const FIRST_RETRY: Duration = Duration::from_secs(1);
/// While there are no files at all. A site that was down at the start must not stay without them for long.
const SLOWEST_FIRST_RETRY: Duration = Duration::from_secs(15);
/// How long a request waits for the first files.
const PATIENCE: Duration = Duration::from_secs(10);
/// The endings of the files that are known before the site has been read.
const USUAL: [&str; 5] = ["/robots.txt", "/sitemap.xml", "/llms.txt", "/llms-full.txt", "/agents.md"];

pub struct Discovery {
    files: ArcSwapOption<Files>,
    /// True once the site has been read for the first time, or that has failed.
    has_tried: watch::Sender<bool>,
}

#[derive(Default)]
struct Files {
    by_path: HashMap<String, (Kind, Made)>,
    /// For the `Link` header of pages.
    links: Option<HeaderValue>,
}

impl Discovery {
    pub fn new() -> Self {
        Self { files: ArcSwapOption::empty(), has_tried: watch::Sender::new(false) }
    }

    /// `unaided` is the site without the proxy's additions.
    pub fn start(self: &Arc<Self>, unaided: Watch) -> std::io::Result<()> {
        let (this, options) = (self.clone(), unaided.options()?);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let (unaided, mut retry) = (Arc::new(unaided), FIRST_RETRY);
        let work = async move {
            loop {
                let started = Instant::now();
                // As a task, so that a panic ends one reading and not all later ones.
                let read = tokio::task::spawn_local(Files::of(unaided.clone(), options.clone())).await;
                let usual_pause = unaided.probe_every.saturating_mul(SCANS_BETWEEN);
                let pause = match read.map_err(|panic| panic.to_string()).flatten() {
                    Ok(files) => {
                        this.files.store(Some(Arc::new(files)));
                        retry = FIRST_RETRY;
                        usual_pause
                    }
                    Err(why) => {
                        let why = porchlight_report::plain(&why.replace("\nhelp:", ";"));
                        log::warn!("{}: no new discovery files: {why}", unaided.name);
                        let slowest = if this.files.load().is_some() { usual_pause } else { SLOWEST_FIRST_RETRY };
                        retry = retry.saturating_mul(2).min(slowest).min(usual_pause);
                        retry
                    }
                };
                this.has_tried.send_replace(true);
                tokio::time::sleep(pause.max(REST_FACTOR * started.elapsed())).await;
            }
        };
        let thread = std::thread::Builder::new().name("discovery".to_owned()).stack_size(crate::monitor::STACK_BYTES);
        thread.spawn(move || tokio::task::LocalSet::new().block_on(&runtime, work)).map(drop)
    }

    pub fn has_tried(&self) -> watch::Receiver<bool> {
        self.has_tried.subscribe()
    }

    /// Whether there is a file at this path, or may be one soon.
    pub fn may_have(&self, path: &str) -> bool {
        if !path.starts_with("/.well-known/") && ![".txt", ".xml", ".md"].iter().any(|end| path.ends_with(end)) {
            return false;
        }
        self.has(path) || USUAL.iter().any(|end| path.ends_with(end)) && !*self.has_tried.borrow()
    }

    pub fn has(&self, path: &str) -> bool {
        self.files.load().as_ref().is_some_and(|files| files.by_path.contains_key(path))
    }

    pub fn count(&self) -> usize {
        self.files.load().as_ref().map_or(0, |files| files.by_path.len())
    }

    pub fn links(&self) -> Option<HeaderValue> {
        self.files.load().as_ref()?.links.clone()
    }

    /// Until the files are there, a 404 would tell crawlers that the site has no rules.
    pub async fn answer(&self, path: &str) -> Result<Option<Response>> {
        if tokio::time::timeout(PATIENCE, self.has_tried().wait_for(|has_tried| *has_tried)).await.is_err() {
            let mut head = ResponseHeader::build(503, None)?;
            for (name, value) in [(RETRY_AFTER, "30"), (CACHE_CONTROL, "no-store"), (CONTENT_LENGTH, "0")] {
                head.insert_header(name, value)?;
            }
            return Ok(Some(Response::whole(head, Default::default())));
        }
        let files = self.files.load();
        let Some((kind, file)) = files.as_ref().and_then(|files| files.by_path.get(path)) else { return Ok(None) };
        let mut head = ResponseHeader::build(200, None)?;
        head.insert_header(CACHE_CONTROL, "public, max-age=3600")?;
        file.label(&mut head, kind.media_type())?;
        Ok(Some(Response::whole(head, file.body.clone())))
    }
}

impl Files {
    async fn of(unaided: Arc<Watch>, options: Options) -> Result<Self, String> {
        let (settings, facts) = (unaided.settings(&unaided.target, None), unaided.checks.fix.clone());
        let site = Site::read(&settings, &options, facts.unwrap_or_default(), MAX_TEXT_BYTES).await;
        let site = site.map_err(|error| error.to_string())?;
        if !site.has_indexable_page() {
            let help = "check the public origin against the pages' canonical links";
            log::warn!("{}: no page may be indexed, so no index is generated; {help}", unaided.name);
        }
        let generated = generate(site);
        let (mut files, mut links) = (Self::default(), Vec::new());
        // Twins are converted when they are asked for, from the page as it is then.
        for file in generated.files {
            let Some(path) = file.path.filter(|_| file.kind != Kind::Twin) else { continue };
            match file.kind {
                Kind::LlmsTxt => links.push(format!("<{path}>; rel=\"describedby\"")),
                Kind::ApiCatalog => links.push(format!("<{path}>; rel=\"api-catalog\"")),
                _ => {}
            }
            files.by_path.insert(path, (file.kind, Made::new(file.text)));
        }
        files.links = HeaderValue::try_from(links.join(", ")).ok().filter(|links| !links.is_empty());
        Ok(files)
    }
}
