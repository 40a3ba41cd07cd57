//! Whether an agent can operate the page: its controls, forms and whatever stands in their way.

mod blockers;
mod control_names;
mod forms;
mod human_checkpoint;
pub(crate) mod journey;
mod link_destinations;
mod predictable_navigation;
mod raw_matches_rendered;
#[cfg(test)]
mod real_pages;
mod search_and_filters;
mod status_messages;
mod view;
mod webmcp;

use crate::Check;

pub(super) const CHECKS: &[Check] = &[
    raw_matches_rendered::CHECK,
    control_names::CHECK,
    forms::CHECK,
    status_messages::CHECK,
    link_destinations::CHECK,
    blockers::CHECK,
    search_and_filters::CHECK,
    human_checkpoint::CHECK,
    predictable_navigation::CHECK,
    webmcp::CHECK,
    journey::CHECK,
];
