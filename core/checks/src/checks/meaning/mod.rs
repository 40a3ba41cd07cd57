//! Whether the facts that a customer needs are stated, and agree wherever they appear.

mod clear_continuation;
mod clear_prices;
mod extractable_facts;
mod facts_agree;
mod freshness;
mod human_support;
mod identity_and_contact;
mod key_pages_reachable;
mod main_offering;
mod offer_and_action;
mod policies;
mod product_catalog;
mod purchase_terms;
mod reading;
mod structured_data;

use crate::Check;

pub(super) const CHECKS: &[Check] = &[
    key_pages_reachable::CHECK,
    identity_and_contact::CHECK,
    offer_and_action::CHECK,
    clear_prices::CHECK,
    structured_data::CHECK,
    facts_agree::CHECK,
    freshness::CHECK,
    product_catalog::CHECK,
    policies::CHECK,
    human_support::CHECK,
    purchase_terms::CHECK,
    main_offering::CHECK,
    extractable_facts::CHECK,
    clear_continuation::CHECK,
];
