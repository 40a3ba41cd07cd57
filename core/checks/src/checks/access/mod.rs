//! Whether agents may come in, and get an answer when they do.

pub(crate) mod agent_access;
pub(crate) mod ai_access_classes;
pub(crate) mod ai_crawler_group;
pub(crate) mod content_signal;
pub(crate) mod crawl_rules;
pub(crate) mod fixture_limits;
pub(crate) mod indexable;
pub(crate) mod links_resolve;
pub(crate) mod no_secrets;
pub(crate) mod page_status;
pub(crate) mod robots_access;
pub(crate) mod robots_txt;
pub(crate) mod secure_entry;
pub(crate) mod soft_404;

use crate::Check;

pub(super) const CHECKS: &[Check] = &[
    agent_access::CHECK,
    ai_access_classes::CHECK,
    ai_crawler_group::CHECK,
    content_signal::CHECK,
    crawl_rules::CHECK,
    fixture_limits::CHECK,
    indexable::CHECK,
    links_resolve::CHECK,
    no_secrets::CHECK,
    page_status::CHECK,
    robots_access::CHECK,
    robots_txt::CHECK,
    secure_entry::CHECK,
    soft_404::CHECK,
];
