//! Whether agents may come in, and get an answer when they do.

pub(crate) mod crawl_rules;
pub(crate) mod fixture_limits;
pub(crate) mod links_resolve;
pub(crate) mod page_status;
pub(crate) mod robots_txt;
pub(crate) mod secure_entry;

use crate::Check;

pub(super) const CHECKS: &[Check] = &[
    crawl_rules::CHECK,
    fixture_limits::CHECK,
    links_resolve::CHECK,
    page_status::CHECK,
    robots_txt::CHECK,
    secure_entry::CHECK,
];
