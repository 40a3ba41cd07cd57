//! The documents by which a site offers its APIs, agents and commerce to programs.

mod acp;
mod agent_card_discoverable;
mod agent_card_identity;
mod agent_card_valid;
mod agent_interfaces_reachable;
mod agent_json;
mod agent_skills;
mod agents_md;
mod api_catalog;
mod attributable_surfaces;
mod auth_md;
mod channels_documented;
mod channels_findable;
mod link_header;
mod mcp_access_rules;
mod mcp_discoverable;
mod mcp_server_card;
mod mpp;
mod oauth_discovery;
mod protected_resource;
mod signature_directory;
mod ucp_coherent;
mod ucp_profile;
mod x402;

use crate::Check;

pub(super) const CHECKS: &[Check] = &[
    acp::CHECK,
    agent_card_discoverable::CHECK,
    agent_card_identity::CHECK,
    agent_card_valid::CHECK,
    agent_interfaces_reachable::CHECK,
    agent_json::CHECK,
    agent_skills::CHECK,
    agents_md::CHECK,
    api_catalog::CHECK,
    attributable_surfaces::CHECK,
    auth_md::CHECK,
    channels_documented::CHECK,
    channels_findable::CHECK,
    link_header::CHECK,
    mcp_access_rules::CHECK,
    mcp_discoverable::CHECK,
    mcp_server_card::CHECK,
    mpp::CHECK,
    oauth_discovery::CHECK,
    protected_resource::CHECK,
    signature_directory::CHECK,
    ucp_coherent::CHECK,
    ucp_profile::CHECK,
    x402::CHECK,
];
