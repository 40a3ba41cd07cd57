//! Every check, one to a file, in families. Adding one touches its file, its family's list and its cases.

pub(crate) mod access;
pub(crate) mod checklist;
pub(crate) mod content;
pub(crate) mod interaction;
mod markdown;
pub(crate) mod meaning;
mod peers;
pub(crate) mod protocols;
mod reserved;
pub(crate) mod well_known;

use std::sync::LazyLock;

use crate::{Check, CheckResult, Status};

const FAMILIES: &[&[Check]] = &[
    access::CHECKS,
    content::CHECKS,
    interaction::CHECKS,
    markdown::CHECKS,
    meaning::CHECKS,
    peers::CHECKS,
    protocols::CHECKS,
    reserved::CHECKS,
    well_known::CHECKS,
    checklist::CHECKS,
];

/// The methodology's rows in their order, then the checks beyond them.
pub(crate) static CHECKS: LazyLock<Vec<&'static Check>> = LazyLock::new(|| {
    let mut all: Vec<&Check> = FAMILIES.iter().copied().flatten().collect();
    all.sort_by_key(|check| check.row().map_or(u8::MAX, |row| row.number));
    all
});

/// Whether a result forces the lowest band, whatever the score.
pub(crate) fn is_critical(result: &CheckResult) -> bool {
    let has = |code: &str| result.outcome.findings.iter().any(|finding| finding.code == code);
    match result.check.id {
        id if id == access::secure_entry::CHECK.id || id == access::no_secrets::CHECK.id => {
            result.outcome.status == Status::Fail
        }
        id if id == access::crawl_rules::CHECK.id => has(access::crawl_rules::ENTRY_CLOSED),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn every_file_that_declares_a_check_is_listed_once_under_its_name() {
        let families = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src/checks")).unwrap();
        let files = families
            .filter_map(|family| fs::read_dir(family.unwrap().path()).ok())
            .flatten()
            .map(|file| file.unwrap().path());
        let declaring =
            files.filter(|file| fs::read_to_string(file).is_ok_and(|source| source.contains("pub const CHECK: Check")));
        let mut names: Vec<String> =
            declaring.map(|file| file.file_stem().unwrap().to_string_lossy().replace('_', "-")).collect();
        let running = CHECKS.iter().filter(|check| check.row().is_none_or(|row| row.role != crate::Role::Reserved));
        let mut ids: Vec<&str> = running.map(|check| check.id).collect();
        names.sort();
        ids.sort_unstable();
        assert_eq!(names, ids);
    }
}
