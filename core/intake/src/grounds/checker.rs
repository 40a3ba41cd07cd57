//! Criterion 8: the checker is pinned, and says how it is related to the reference.

use super::pins;
use crate::digest;
use crate::error::Result;
use crate::field::Shape::{Commit, Digest, NonEmptyListOf, OneOf, SafePath, Text};
use crate::field::{Field, SOME_TEXTS, TEXTS, quoted};
use crate::ground::Refusals;
use crate::record::Record;
use crate::root::Root;

pub fn declared(record: &Record<'_>, out: &mut Refusals) {
    let (checker, revision) = (record.get("checker"), record.get("checker.revision"));
    out.require(25, &checker, &[("commands", SOME_TEXTS), ("revision.kind", OneOf(&["git-commit", "source-listing"]))]);
    if revision.get("kind").is("git-commit") {
        out.require(25, &revision, &[("value", Commit)]);
    } else if revision.get("kind").is("source-listing") {
        out.require(25, &revision, &[("paths", NonEmptyListOf(&SafePath)), ("sha256", Digest)]);
    }
    out.require(26, &checker, &[("runtime.name", Text), ("runtime.version", Text)]);
    out.require_each(26, &checker, "dependencies", &[("path", SafePath), ("sha256", Digest)]);
    out.require_each(27, &checker, "helpers", &[("uri", Text), ("sha256", Digest)]);
    out.require_each(31, record, "specification-readers", &[("reader", Text)]);
}

pub fn relationships(record: &Record<'_>, out: &mut Refusals) {
    let kinds = OneOf(&["same-implementation", "reference-derived", "written-from-specification"]);
    for runner in [record.get("checker")].into_iter().chain(record.each("non-author-runs")) {
        if !(out.require(29, &runner, &[("relationship", kinds)])
            && out.require(30, &runner, &[("shared-verification-code", TEXTS)]))
        {
            continue;
        }
        let (relationship, shared) = (runner.get("relationship"), runner.get("shared-verification-code"));
        let shares_code = shared.elements().next().is_some();
        if relationship.is(if shares_code { "written-from-specification" } else { "same-implementation" }) {
            out.raise(30, &shared.at, format!("is {shared}, which contradicts the relationship {relationship}"));
        }
    }
}

pub fn files_match(record: &Record<'_>, root: &Root, out: &mut Refusals) -> Result<()> {
    let revision = record.get("checker.revision");
    if let Some(reason) = source_mismatch(&revision, root)? {
        out.raise(25, &revision.at, reason);
    }
    let dependencies = record.each("checker.dependencies").filter(|pin| pin.get("path").safe_path().is_some());
    let helpers = record.each("checker.helpers").filter(|helper| helper.value.is_object());
    for (ground, pin) in dependencies.map(|pin| (26, pin)).chain(helpers.map(|pin| (28, pin))) {
        if let Some(reason) = pins::mismatch(&pin, root)? {
            out.raise(ground, &pin.at, reason);
        }
    }
    Ok(())
}

fn source_mismatch(revision: &Field<'_>, root: &Root) -> Result<Option<String>> {
    let Some(paths) = revision.get("paths").texts().filter(|_| revision.get("kind").is("source-listing")) else {
        return Ok(None);
    };
    let pinned = revision.get("sha256");
    Ok(match root.listing(&paths)?.map(digest::of_listing) {
        Ok(found) if pinned.is(&found) => None,
        Ok(found) => Some(format!("the checker's source files hash to {found}, but their pin is {pinned}")),
        Err(path) => Some(format!("{} {}", quoted(&path), root.why_unresolved(&path))),
    })
}
