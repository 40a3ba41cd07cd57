//! Parsers, each from text to a small model. Checks read the models, never markup.

pub(crate) mod content_signal;
pub(crate) mod html;
pub(crate) mod link_header;
pub(crate) mod markdown;
pub(crate) mod noindex;
pub(crate) mod parked;
pub(crate) mod robots;
pub(crate) mod robots_pattern;
pub(crate) mod rsl;
pub(crate) mod sitemap;
pub(crate) mod skim;
pub(crate) mod wall;
