//! A capture once it has been read: classified, decoded and parsed as its request calls for.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::OnceLock;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};
use url::Url;

use crate::capture::{EncodingFault, Text};
use crate::parse::html::HtmlDoc;
use crate::parse::markdown::Markdown;
use crate::parse::robots::Robots;
use crate::parse::sitemap::Sitemap;
use crate::parse::skim::{Skim, looks_like_html};
use crate::parse::wall::Wall;
use crate::{Ask, Capture, Cause, Gap, Headers, Place, Redirect, Request, Scope};

#[derive(Debug)]
pub(crate) struct Resource {
    /// What was asked for.
    pub place: Place,
    /// Where the redirects that were followed ended.
    pub landed: Place,
    /// The public address of `landed`, against which its references resolve.
    pub url: Url,
    pub is_https: bool,
    pub status: u16,
    pub headers: Headers,
    pub media_type: String,
    pub redirects: Vec<Redirect>,
    /// Body bytes as transferred, those of the redirects too.
    pub wire_bytes: u64,
    pub cut: Option<Cause>,
    pub wall: Option<Wall>,
    /// By its bytes, whatever its label says.
    pub is_html: bool,
    pub is_utf8: bool,
    pub is_utf16: bool,
    pub decoded_bytes: usize,
    pub encoding_fault: Option<EncodingFault>,
    /// Equal for equal bodies.
    pub fingerprint: u64,
    pub body: Body,
}

#[derive(Debug)]
pub(crate) enum Body {
    /// Not asked for, not worth parsing, or dropped once the page's checks had run.
    Unread,
    Html(Box<HtmlDoc>),
    /// The links of a page that was cut short or is past a parser's limit, so that the scan can go on.
    Links(Vec<Place>),
    Robots(Robots),
    Sitemap(Sitemap),
    Text(String, OnceLock<Markdown>),
}

impl Resource {
    pub fn read(request: &Request, capture: &Capture, scope: &Scope) -> Self {
        let media_type = capture.headers.media_type();
        let labelled_html = matches!(media_type.as_str(), "text/html" | "application/xhtml+xml");
        let starts_with_tag = || capture.body.trim_ascii_start().starts_with(b"<") && request.ask != Ask::Sitemap;
        let is_html = looks_like_html(&capture.body)
            || labelled_html && (matches!(request.ask, Ask::Page | Ask::Link) || starts_with_tag());
        let text = Text::of(capture, is_html || request.ask == Ask::Sitemap);
        let landed = if capture.redirects.is_empty() { request.place.clone() } else { scope.locate(&capture.url) };
        let mut hasher = DefaultHasher::new();
        capture.body.hash(&mut hasher);
        let mut resource = Self {
            place: request.place.clone(),
            url: scope.public_url(&landed),
            landed,
            is_https: capture.url.scheme() == "https",
            status: capture.status,
            headers: capture.headers.clone(),
            media_type,
            redirects: capture.redirects.clone(),
            wire_bytes: capture.wire_bytes + capture.redirects.iter().map(|redirect| redirect.bytes).sum::<u64>(),
            cut: capture.cut.clone(),
            wall: Wall::of(capture, is_html.then_some(&text.content), request.place.as_str()),
            is_html,
            is_utf8: text.encoding == UTF_8 && text.fault.is_none() || capture.body.is_ascii(),
            is_utf16: [UTF_16LE, UTF_16BE].contains(&text.encoding),
            decoded_bytes: capture.body.len(),
            encoding_fault: text.fault,
            fingerprint: hasher.finish(),
            body: Body::Unread,
        };
        if resource.is_success() && resource.wall.is_none() {
            resource.body = resource.parse(&request.ask, text.content, scope);
        }
        if request.ask == Ask::Link { resource.without_body() } else { resource }
    }

    fn parse(&mut self, ask: &Ask, text: String, scope: &Scope) -> Body {
        match (ask, self.is_html) {
            (Ask::Page, true) => self.parse_page(&text, scope),
            (Ask::Robots, false) => Body::Robots(Robots::parse(&text)),
            (Ask::Sitemap, false) => Body::Sitemap(Sitemap::parse(&text, scope)),
            (Ask::Document, false) => Body::Text(text, OnceLock::new()),
            _ => Body::Unread,
        }
    }

    fn parse_page(&mut self, html: &str, scope: &Scope) -> Body {
        if self.cut.is_none() {
            match HtmlDoc::parse(html, &self.url, scope) {
                Ok(document) => return Body::Html(Box::new(document)),
                Err(limit) => self.cut = Some(limit),
            }
        }
        Body::Links(Skim::of(html).links.iter().filter_map(|href| scope.resolve(&self.url, href)).collect())
    }

    /// What stays of a response when only its status and size still matter.
    pub fn without_body(&self) -> Self {
        Self {
            place: self.place.clone(),
            landed: self.landed.clone(),
            url: self.url.clone(),
            headers: Headers::default(),
            media_type: self.media_type.clone(),
            redirects: self.redirects.clone(),
            cut: self.cut.clone(),
            encoding_fault: self.encoding_fault.clone(),
            body: Body::Unread,
            ..*self
        }
    }

    /// 202 is left out: it promises a page rather than giving one.
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status) && self.status != 202
    }

    pub fn is_gone(&self) -> bool {
        matches!(self.status, 404 | 410)
    }

    /// A challenge, a rate limit or a redirect that was not followed: the answer says nothing about the resource.
    pub fn hindrance(&self) -> Option<Gap> {
        let cause = match (self.wall, self.status, &self.cut) {
            (Some(wall @ Wall::Challenge(_)), ..) => Cause::Blocked(format!("{wall} answered in its place")),
            (_, 202 | 408 | 425 | 429, _) => Cause::Blocked(format!("still HTTP {} after retries", self.status)),
            (None, 300..400, Some(cause)) if !matches!(cause, Cause::Broken(_)) => cause.clone(),
            _ => return None,
        };
        Some(Gap::new(&self.place, cause))
    }

    /// What is wrong with an answer that is no success, as in "`/a` answers HTTP 500".
    pub fn fault(&self) -> String {
        match (&self.cut, self.status) {
            (Some(Cause::Broken(why)), 300..400) => why.clone(),
            _ if self.landed != self.place => {
                format!("redirects to {}, which answers HTTP {}", self.landed, self.status)
            }
            _ => format!("answers HTTP {}", self.status),
        }
    }

    /// Where the last redirect leads when that is off the site and was not followed.
    pub fn leaves_for(&self) -> Option<&Url> {
        let refused = (300..400).contains(&self.status) && matches!(self.cut, Some(Cause::OffLimits(_)));
        self.redirects.last().map(|redirect| &redirect.to).filter(|_| refused)
    }

    /// # Errors
    /// A [`Gap`] if the body was cut short: half a file cannot prove anything absent.
    pub fn whole(&self) -> Result<&Body, Gap> {
        self.cut.clone().map_or(Ok(&self.body), |cause| Err(Gap::new(&self.place, cause)))
    }

    pub fn unreadable(&self, expected: &str) -> Gap {
        Gap::new(&self.place, Cause::Broken(format!("the answer is not {expected}")))
    }

    pub fn html(&self) -> Result<&HtmlDoc, Gap> {
        match self.whole()? {
            Body::Html(document) => Ok(document),
            _ => Err(self.unreadable("an HTML page")),
        }
    }

    pub fn markdown(&self) -> Result<&Markdown, Gap> {
        match self.whole()? {
            Body::Text(text, parsed) => Ok(parsed.get_or_init(|| Markdown::parse(text))),
            _ => Err(self.unreadable("text")),
        }
    }
}
