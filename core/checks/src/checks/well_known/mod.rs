//! Files under `/.well-known/` that the methodology does not score, and the server behind an MCP card.

mod ai_plugin;
mod change_password;
pub(crate) mod mcp_server_answers;
mod mta_sts;
mod security_txt;

use crate::{Check, Evidence, Outcome};

pub(super) const CHECKS: &[Check] =
    &[ai_plugin::CHECK, change_password::CHECK, mcp_server_answers::CHECK, mta_sts::CHECK, security_txt::CHECK];

/// The outcome for a site under a path, since these files exist only at a host's root (RFC 8615).
fn not_at_the_root(evidence: &Evidence) -> Option<Outcome> {
    evidence
        .scope()
        .is_under_a_path()
        .then(|| Outcome::not_applicable("it belongs to the host's root, not to the site"))
}
