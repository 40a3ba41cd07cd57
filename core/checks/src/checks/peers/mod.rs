//! What other agent-readiness tools check and the methodology does not. `docs/peers.md` maps their checks to ours.

mod ai_catalog;
mod ap2;
mod aria_valid;
mod cache_lifetime;
mod indexes_complete;
mod layout_shift;
mod markdown_usable;
mod page_metadata;
mod pap_discovery;

use crate::Check;

pub(super) const CHECKS: &[Check] = &[
    ai_catalog::CHECK,
    ap2::CHECK,
    aria_valid::CHECK,
    cache_lifetime::CHECK,
    indexes_complete::CHECK,
    layout_shift::CHECK,
    markdown_usable::CHECK,
    page_metadata::CHECK,
    pap_discovery::CHECK,
];

#[cfg(test)]
mod tests {
    use super::*;

    /// The table writes each of ours as `check` or `check/code`, in its last column but one.
    #[test]
    fn the_table_of_peers_names_real_checks_and_tested_codes() {
        let root = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
        let page = std::fs::read_to_string(format!("{root}/docs/peers.md")).unwrap();
        let rows = page.lines().map(|line| line.split('|').collect::<Vec<_>>()).filter(|cells| cells.len() == 6);
        let named: Vec<&str> = rows.flat_map(|cells| cells[3].split('`').skip(1).step_by(2)).collect();
        assert!(named.len() > 60);
        let unknown = named.into_iter().filter(|name| {
            let (id, code) = name.split_once('/').unwrap_or((name, "pass"));
            let cases = std::fs::read_to_string(format!("{root}/fixtures/conformance/{id}.toml")).unwrap_or_default();
            Check::named(id).is_none() || !cases.contains(&format!("\"{code}\""))
        });
        assert_eq!(unknown.collect::<Vec<_>>(), [""; 0]);
    }
}
