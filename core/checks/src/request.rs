//! What the planner asks of a collector, and what comes back.

use serde::{Deserialize, Serialize};

use crate::snapshot::Snapshot;
use crate::{Capture, Cause, Place, limits};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Request {
    pub place: Place,
    pub ask: Ask,
}

/// Why a place is requested. It decides the request's headers, its caps, and how the answer is parsed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ask {
    /// An HTML page, asked for as a browser would.
    Page,
    Robots,
    Sitemap,
    /// Any other file that is read: text, Markdown or JSON.
    Document,
    /// Only whether the place answers. No body is kept.
    Link,
    /// The page as a browser shows it once its scripts have run.
    Render,
}

impl Ask {
    pub(crate) const FIRST: Self = Self::Page;

    pub(crate) fn at(self, place: &Place) -> Request {
        Request { place: place.clone(), ask: self }
    }

    /// The value of the `Accept` header.
    pub fn accept(&self) -> &'static str {
        match self {
            Self::Page | Self::Render => "text/html, application/xhtml+xml, */*;q=0.8",
            Self::Robots | Self::Sitemap | Self::Document | Self::Link => "*/*",
        }
    }

    /// Whether a redirect may lead to another host. Documents move to CDNs; a page that leaves is no longer the site's.
    pub fn may_leave_the_site(&self) -> bool {
        matches!(self, Self::Robots | Self::Sitemap | Self::Document)
    }

    /// Whether the request is one that any client might make, so that its status speaks for the place.
    pub(crate) fn is_plain(&self) -> bool {
        matches!(self, Self::Page | Self::Robots | Self::Sitemap | Self::Document | Self::Link)
    }

    pub(crate) fn decoded_bytes(&self) -> usize {
        if *self == Self::Sitemap { limits::SITEMAP_BYTES } else { limits::BODY_BYTES }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reply {
    Http(Capture),
    Rendered(Snapshot),
}

/// What came back, or why nothing did.
pub type Answer = Result<Reply, Cause>;
